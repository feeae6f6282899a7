package memory

import "sync/atomic"

// multiset keeps rows in order, and finds them by key. Rows with equal keys must be equal.
// Readers share its entries: see Rows. So an entry is only ever appended or marked as removed, until compact copies the others.
type multiset struct {
	entries             []entry
	removed             int
	bytes, removedBytes int64 // of the rows
	// version counts the transactions that have ended.
	version int64
	// latest indexes entries[:indexed]. It catches up only when a row is sought,
	// so a table that just grows never pays for it.
	latest  keyIndex
	indexed int
	indexes *indexSet // those of its readers
}

type entry struct {
	row, key  string
	removedIn int64  // the version that lacks it first, or zero. Readers load it atomically
	copies    uint32 // of this row, up to and including this one
	earlier   uint32 // the place of the copy before, plus one
}

func (m *multiset) add(row, key string) {
	m.entries, m.bytes = append(m.entries, entry{row: row, key: key}), m.bytes+int64(len(row))
}

// find returns the row that has a key, and how many times it is held.
func (m *multiset) find(key string) (row string, copies int) {
	m.index()
	if link := m.latest.slots[m.latest.find(m.entries, key)].link; link != 0 {
		return m.entries[link-1].row, int(m.entries[link-1].copies)
	}
	return "", 0
}

// remove drops the latest copy of a row that is held.
func (m *multiset) remove(key string) {
	m.index()
	i := m.latest.find(m.entries, key)
	e := &m.entries[m.latest.slots[i].link-1]
	if m.latest.slots[i].link = e.earlier; e.earlier == 0 {
		m.latest.free(i)
	}
	m.removedBytes += int64(len(e.row))
	atomic.StoreInt64(&e.removedIn, m.version+1)
	m.removed++
}

func (m *multiset) index() {
	m.latest.reserve(len(m.entries) - m.indexed)
	for ; m.indexed < len(m.entries); m.indexed++ {
		e := &m.entries[m.indexed]
		s := &m.latest.slots[m.latest.find(m.entries, e.key)]
		if e.copies, e.earlier = 1, s.link; s.link == 0 {
			m.latest.used++
		} else {
			e.copies += m.entries[s.link-1].copies
		}
		s.link = uint32(m.indexed + 1)
	}
}

// compact frees the removed rows once they are the greater part, by number or by size. It reports whether it has.
func (m *multiset) compact() bool {
	if 2*m.removed <= len(m.entries) && 2*m.removedBytes <= m.bytes+int64(len(m.entries))*indexBytes {
		return false
	}
	// The rows of a busy view would otherwise be copied several times more on their way to the next compaction.
	held := make([]entry, 0, (len(m.entries)-m.removed)*17/8)
	moved := make([]uint32, len(m.entries)+1) // the new link for each old one
	for i, e := range m.entries {
		if e.removedIn == 0 {
			e.earlier = moved[e.earlier]
			held = append(held, e)
			moved[i+1] = uint32(len(held))
		}
	}
	for i, s := range m.latest.slots {
		m.latest.slots[i].link = moved[s.link]
	}
	m.indexed -= m.removed // only indexed entries are removed
	m.entries, m.removed, m.bytes, m.removedBytes = held, 0, m.bytes-m.removedBytes, 0
	if len(m.latest.slots) > 8*len(held) {
		m.latest, m.indexed = keyIndex{}, 0
	}
	return true
}

// all returns the changes that add every row, or that remove every row.
func (m *multiset) all(removes bool) []change {
	changes := make([]change, 0, len(m.entries)-m.removed)
	for _, e := range m.entries {
		if e.removedIn == 0 {
			changes = append(changes, change{e.row, e.key, removes})
		}
	}
	return changes
}
