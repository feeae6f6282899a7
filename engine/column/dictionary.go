package column

// Dictionary gives a Vector's Codes their meaning: rows that have the same code under
// the same *Dictionary have the same value, in any chunk. Codes are less than Len.
type Dictionary struct{ Len int }

// Memo caches a number for each combination of some columns' dictionary codes, so that work is
// done once for each distinct value and not for each row. Its zero value is ready to use.
type Memo struct {
	dictionaries []*Dictionary
	known        []int32 // a number plus one, or zero

	slots, unknown []int32
}

// largestMemo keeps a Memo in cache, and cheap to clear.
const largestMemo = 1 << 16

// booleans gives FALSE and TRUE the codes 0 and 1.
var booleans = &Dictionary{Len: 2}

func dictionaryOf(v *Vector) *Dictionary {
	if v.Type.Kind == Boolean && len(v.Nulls) == 0 {
		return booleans
	}
	return v.Dictionary
}

// Load reports whether all the columns have dictionaries, and small enough ones. If so, it returns one
// row for each combination that is not cached yet. Call Learn for each of those before Recall.
func (m *Memo) Load(columns []*Vector, rows []int32) (unknown []int32, ok bool) {
	size, same := 1, len(m.dictionaries) == len(columns)
	for i, v := range columns {
		d := dictionaryOf(v)
		if d == nil || size*d.Len > largestMemo {
			return nil, false
		}
		size *= d.Len
		same = same && m.dictionaries[i] == d
	}
	if !same {
		m.Forget()
		for _, v := range columns {
			m.dictionaries = append(m.dictionaries, dictionaryOf(v))
		}
		m.known = Resized(m.known, size)
		clear(m.known)
	}
	m.unknown = m.unknown[:0]
	if len(rows) == 0 {
		return m.unknown, true
	}
	known, slots := m.known, m.combine(columns, int(rows[len(rows)-1])+1)
	for _, row := range rows {
		if number := &known[slots[row]]; *number == 0 {
			*number, m.unknown = -1, append(m.unknown, row)
		}
	}
	return m.unknown, true
}

// combine sets the slots of the first n rows.
func (m *Memo) combine(columns []*Vector, n int) []int32 {
	m.slots = Resized(m.slots, n)
	slots := m.slots
	clear(slots)
	for i, v := range columns {
		switch d := m.dictionaries[i]; {
		case d == booleans:
			for row, value := range v.Bools[:len(slots)] {
				slots[row] = 2*slots[row] + int32(asInt(value))
			}
		case i == 0:
			copy(slots, v.Codes)
		default:
			size := int32(d.Len)
			for row, code := range v.Codes[:len(slots)] {
				slots[row] = slots[row]*size + code
			}
		}
	}
	return slots
}

// Learn sets the number, which must not be negative, of a row's combination.
func (m *Memo) Learn(row, number int32) { m.known[m.slots[row]] = number + 1 }

// Recall returns the number of a row's combination.
func (m *Memo) Recall(row int32) int32 { return m.known[m.slots[row]] - 1 }

// RecallAll sets the numbers of all the rows that were loaded, which must have had no gaps.
func (m *Memo) RecallAll(numbers []int32) {
	known := m.known
	for row, slot := range m.slots[:len(numbers)] {
		numbers[row] = known[slot] - 1
	}
}

// Forget drops every number.
func (m *Memo) Forget() { m.dictionaries = m.dictionaries[:0] }
