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
	latest  map[string]int
	indexed int
	indexes *indexSet // those of its readers
}

type entry struct {
	row, key  string
	removedIn int64 // the version that lacks it first, or zero. Readers load it atomically
	copies    int   // of this row, up to and including this one
	earlier   int   // the copy before
}

func (m *multiset) add(row, key string) {
	m.entries, m.bytes = append(m.entries, entry{row: row, key: key}), m.bytes+int64(len(row))
}

// find returns the row that has a key, and how many times it is held.
func (m *multiset) find(key string) (row string, copies int) {
	m.index()
	if i, ok := m.latest[key]; ok {
		return m.entries[i].row, m.entries[i].copies
	}
	return "", 0
}

// remove drops the latest copy of a row that is held.
func (m *multiset) remove(key string) {
	m.index()
	e := &m.entries[m.latest[key]]
	if e.copies > 1 {
		m.latest[key] = e.earlier
	} else {
		delete(m.latest, key)
	}
	m.removedBytes += int64(len(e.row))
	atomic.StoreInt64(&e.removedIn, m.version+1)
	m.removed++
}

func (m *multiset) index() {
	if m.latest == nil {
		m.latest = make(map[string]int, len(m.entries))
	}
	for ; m.indexed < len(m.entries); m.indexed++ {
		e := &m.entries[m.indexed]
		e.copies = 1
		if i, ok := m.latest[e.key]; ok {
			e.copies, e.earlier = m.entries[i].copies+1, i
		}
		m.latest[e.key] = m.indexed
	}
}

// compact frees the removed rows once they are the greater part, by number or by size. It reports whether it has.
func (m *multiset) compact() bool {
	if 2*m.removed <= len(m.entries) && 2*m.removedBytes <= m.bytes+int64(len(m.entries))*indexBytes {
		return false
	}
	held := make([]entry, 0, len(m.entries)-m.removed/2)
	for _, e := range m.entries {
		if e.removedIn == 0 {
			held = append(held, e)
		}
	}
	*m = multiset{entries: held, bytes: m.bytes - m.removedBytes, version: m.version, indexes: m.indexes}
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
