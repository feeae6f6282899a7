package column

import "slices"

// Memo caches a number for each combination of some columns' codes, so that work is done once for each distinct value and not for
// each row. A code is that of a dictionary or, where integers lie close together, the distance from the least. Its zero value is ready to use.
type Memo struct {
	domains []domain
	known   []int32 // a number plus one, or zero
	// credit is how many numbers the rows so far have paid for clearing. After integers were too far apart, it is negative for a while.
	credit int
	// steady counts the chunks that have fitted the domains, unless those had to grow.
	steady int

	slots, unknown []int32
}

// domain is the values of one column that have codes.
type domain struct {
	dictionary *Dictionary // nil for integers
	least      int64
	size       int
}

const (
	largestMemo   = 1 << 19 // which stays in the cache
	creditPerRow  = 32      // numbers are cleared in less time than one row is hashed
	restingChunks = 16      // are not tried after one whose integers were too far apart
	steadyChunks  = 4       // in the same domains suggest that the rest will be too
	grew          = -1      // is the value of steady once the domains have had to grow
)

// booleans gives FALSE and TRUE the codes 0 and 1.
var booleans = &Dictionary{Len: 2}

func dictionaryOf(v *Vector) *Dictionary {
	if v.Type.Kind == Boolean && len(v.Nulls) == 0 {
		return booleans
	}
	return v.Dictionary
}

func hasCodes(v *Vector) bool {
	return dictionaryOf(v) != nil || v.Type.Kind.Layout() == Ints && len(v.Nulls) == 0
}

// Load reports whether all the columns have codes, and few enough to pay for these rows. If so, it returns one
// row for each combination that is not cached yet. Call Learn for each of those before Recall.
func (m *Memo) Load(columns []*Vector, rows []int32) (unknown []int32, ok bool) {
	if len(rows) == 0 || slices.ContainsFunc(columns, func(v *Vector) bool { return !hasCodes(v) }) {
		return nil, false
	}
	m.slots, m.credit = Resized(m.slots, int(rows[len(rows)-1])+1), min(m.credit+creditPerRow*len(rows), 2*largestMemo)
	if !m.combine(columns) && (!m.fit(columns) || !m.combine(columns)) {
		return nil, false
	}
	if m.steady != grew {
		m.steady++
	}
	m.unknown = Resized(m.unknown, len(rows))
	return m.unknown[:claim(m.unknown, m.known, m.slots, rows)], true
}

// claim lists the first row of each slot that has no number, and returns how many those are.
//
//go:noinline
func claim(unknown, known, slots, rows []int32) (count int) {
	for _, row := range rows {
		if number := &known[slots[row]]; *number == 0 {
			*number, unknown[count], count = -1, row, count+1
		}
	}
	return count
}

// Bound returns how many combinations there can be, if the last few chunks suggest that the values keep to their domains, and else zero.
func (m *Memo) Bound() int {
	if len(m.domains) == 0 || m.steady < steadyChunks {
		return 0
	}
	return len(m.known)
}

// combine sets the slots, and reports whether all values are in their domains.
func (m *Memo) combine(columns []*Vector) bool {
	if len(m.domains) != len(columns) {
		return false
	}
	slots := m.slots
	clear(slots)
	for i, v := range columns {
		switch d := m.domains[i]; {
		case d.dictionary != dictionaryOf(v):
			return false
		case d.dictionary == nil:
			if !addDistances(slots, v.Ints, d.least, uint64(d.size)) {
				return false
			}
		case d.dictionary == booleans:
			for row, value := range v.Bools[:len(slots)] {
				slots[row] = 2*slots[row] + int32(asInt(value))
			}
		case i == 0:
			copy(slots, v.Codes)
		default:
			for row, code := range v.Codes[:len(slots)] {
				slots[row] = slots[row]*int32(d.size) + code
			}
		}
	}
	return true
}

//go:noinline
func addDistances(slots []int32, values []int64, least int64, size uint64) (within bool) {
	for row, value := range values[:len(slots)] {
		if uint64(value-least) >= size {
			return false
		}
		slots[row] = slots[row]*int32(size) + int32(value-least)
	}
	return true
}

// fit forgets every number, and chooses domains for a chunk. Those of integers take in the old ones and more if they can, so that they seldom change.
func (m *Memo) fit(columns []*Vector) bool {
	old := slices.Clone(m.domains)
	if m.Forget(); m.credit < 0 {
		return false
	}
	size := m.choose(columns, old)
	if size > largestMemo {
		size = m.choose(columns, nil)
	}
	if size > largestMemo {
		m.credit = -restingChunks * creditPerRow * len(m.slots)
	}
	if size > min(m.credit, largestMemo) {
		m.Forget()
		return false
	}
	m.known, m.credit = Resized(m.known, size), m.credit-size
	clear(m.known)
	return true
}

// choose sets the domains, and returns the number of combinations, or any that is too large.
func (m *Memo) choose(columns []*Vector, old []domain) (size int) {
	m.domains, m.steady, size = m.domains[:0], 0, 1
	for i, v := range columns {
		d := domain{dictionary: dictionaryOf(v)}
		if d.dictionary != nil {
			d.size = d.dictionary.Len
		} else if d = rangeOf(v.Ints[:len(m.slots)]); i >= len(old) || old[i].dictionary != nil {
			d = d.widened(d.size / 16)
		} else if both := d.union(old[i]); both == old[i] {
			d = both
		} else {
			d, m.steady = both.widened(both.size/2), grew
		}
		m.domains, size = append(m.domains, d), min(size*d.size, largestMemo+1)
	}
	return size
}

// rangeOf returns the domain of some integers. Its size stops above largestMemo.
func rangeOf(values []int64) domain {
	least, greatest := slices.Min(values), slices.Max(values)
	return domain{least: least, size: int(min(uint64(greatest-least), largestMemo)) + 1}
}

func (d domain) union(e domain) domain {
	return rangeOf([]int64{d.least, d.least + int64(d.size-1), e.least, e.least + int64(e.size-1)})
}

// widened may wrap around the ends of int64, as the distances then do.
func (d domain) widened(by int) domain {
	return domain{least: d.least - int64(by), size: d.size + 2*by}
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
func (m *Memo) Forget() { m.domains = m.domains[:0] }
