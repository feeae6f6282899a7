package memory

import "sync/atomic"

// multiset keeps rows in order, and finds them by key. Rows with equal keys must be equal.
// Readers share its entries: see Rows. So an entry is only ever appended or marked as removed, until compact copies the others.
type multiset struct {
	entries             entries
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

func (m *multiset) add(row, key string) {
	m.entries.add(entry{row: row, key: key})
	m.bytes += int64(len(row))
}

// find returns the row that has a key, and how many times it is held.
func (m *multiset) find(key string) (row string, copies int) {
	m.index()
	if link := m.latest.slots[m.latest.find(m.entries, key)].link; link != 0 {
		return m.entries.at(int(link - 1)).row, int(m.entries.at(int(link - 1)).copies)
	}
	return "", 0
}

// remove drops the latest copy of a row that is held.
func (m *multiset) remove(key string) {
	m.index()
	i := m.latest.find(m.entries, key)
	e := m.entries.at(int(m.latest.slots[i].link - 1))
	if m.latest.slots[i].link = e.earlier; e.earlier == 0 {
		m.latest.free(i)
	}
	m.removedBytes += int64(len(e.row))
	atomic.StoreInt64(&e.removedIn, m.version+1)
	m.removed++
}

func (m *multiset) index() {
	m.latest.reserve(m.entries.len - m.indexed)
	for ; m.indexed < m.entries.len; m.indexed++ {
		e := m.entries.at(m.indexed)
		s := &m.latest.slots[m.latest.find(m.entries, e.key)]
		if e.copies, e.earlier = 1, s.link; s.link == 0 {
			m.latest.used++
		} else {
			e.copies += m.entries.at(int(s.link - 1)).copies
		}
		s.link = uint32(m.indexed + 1)
	}
}

// compact frees the removed rows once they are the greater part, by number or by size. It reports whether it has.
func (m *multiset) compact() bool {
	if 2*m.removed <= m.entries.len && 2*m.removedBytes <= m.bytes+int64(m.entries.len)*indexBytes {
		return false
	}
	var held entries
	moved := make([]uint32, m.entries.len+1) // the new link for each old one
	for i := range m.entries.len {
		if e := *m.entries.at(i); e.removedIn == 0 {
			e.earlier = moved[e.earlier]
			held.add(e)
			moved[i+1] = uint32(held.len)
		}
	}
	for i, s := range m.latest.slots {
		m.latest.slots[i].link = moved[s.link]
	}
	m.indexed -= m.removed // only indexed entries are removed
	m.entries, m.removed, m.bytes, m.removedBytes = held, 0, m.bytes-m.removedBytes, 0
	if len(m.latest.slots) > 8*held.len {
		m.latest, m.indexed = keyIndex{}, 0
	}
	return true
}

// all returns the changes that add every row, or that remove every row.
func (m *multiset) all(removes bool) []change {
	changes := make([]change, 0, m.entries.len-m.removed)
	for i := range m.entries.len {
		if e := m.entries.at(i); e.removedIn == 0 {
			changes = append(changes, change{e.row, e.key, removes})
		}
	}
	return changes
}
