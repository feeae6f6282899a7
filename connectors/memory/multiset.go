package memory

import "sync/atomic"

// multiset keeps rows in order, and finds them by key. Rows with equal keys must be equal.
// Readers share its entries: see Rows. So an entry is only ever appended or marked as removed, until compact copies the others.
// Its methods know only the rows in memory, which come after those on disk.
type multiset struct {
	disk *diskRows
	// diskShared is set if readers may have disk.
	diskShared bool
	diskKeys   *diskIndex // which, like latest, catches up only when a row is sought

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

func newMultiset(version int64) multiset {
	return multiset{disk: new(diskRows), diskKeys: newKeyIndexOnDisk(), version: version, indexes: new(indexSet)}
}

// multisetOf returns one that has some rows, given the index of the keys of those on disk.
func multisetOf(r Rows, diskKeys *diskIndex) multiset {
	m := multiset{disk: r.disk, diskShared: true, diskKeys: diskKeys, version: r.version, indexes: r.indexes.rebuilt(r)}
	for place := range r.entries.len {
		if e := r.entries.at(place); r.holds(place) {
			m.add(e.row, e.key)
		}
	}
	return m
}

func (m *multiset) len() int { return m.disk.len() + m.entries.len - m.removed }

// editDisk returns the rows on disk, for a change.
func (m *multiset) editDisk() *diskRows {
	if m.diskShared {
		m.disk, m.diskShared = m.disk.nextEdition(), false
	}
	return m.disk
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

// remove drops the latest copy of the row that has a key, and reports whether there is one.
func (m *multiset) remove(key string) bool {
	m.index()
	i := m.latest.find(m.entries, key)
	if m.latest.slots[i].link == 0 {
		return false
	}
	e := m.entries.at(int(m.latest.slots[i].link - 1))
	if m.latest.slots[i].link = e.earlier; e.earlier == 0 {
		m.latest.free(i)
	}
	m.removedBytes += int64(len(e.row))
	atomic.StoreInt64(&e.removedIn, m.version+1)
	m.removed++
	return true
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
