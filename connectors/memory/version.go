package memory

import "github.com/streamsql/streamsql/engine/xslices"

// Version is a table after one transaction: its rows, and its place in the table's log.
// Whoever keeps one keeps every later change alive, so those who only read the rows keep Rows.
type Version struct {
	Rows
	next *commit
}

// commit is one record of the log of a watched table, which is a linked list. A Version points at the record of
// the transaction after it, which that transaction fills in. The collector frees the records that no Version leads to.
type commit struct {
	offset  int64 // the bytes of all earlier records
	changes list
	next    *commit
}

// Latest returns the table as its last transaction left it.
func (t *Table) Latest() *Version { return t.latest.Load() }

// BytesSince returns the size of the changes since an earlier version.
func (v *Version) BytesSince(earlier *Version) int64 { return v.next.offset - earlier.next.offset }

// Watch starts the table's log. After each later transaction, changed is sent a value if it has room for one.
func (t *Table) Watch(changed chan<- struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watcher = changed
}

func (t *Table) version() *Version {
	m := &t.rows
	m.diskShared = true
	return &Version{Rows{t, m.version, m.disk, m.entries, m.len(), m.indexes}, t.pending}
}

// endTransaction shows readers all its effects at once. The caller holds the lock.
func (t *Table) endTransaction(effects list) {
	for _, s := range t.readers {
		if s.frozen != nil {
			s.frozen.withheld.extend(t.store, effects)
		} else {
			s.unread.extend(t.store, effects)
		}
	}
	if done := t.pending; t.watcher != nil {
		done.changes, done.next = effects, &commit{offset: done.offset + effects.bytes + int64(effects.len)*(changeBytes-entryBytes)}
		t.pending = done.next
	}
	t.rows.version++
	t.announce()
	if before := t.Latest().Rows; t.rows.compact() { // readers go on with the old entries and indexes meanwhile
		t.rows.indexes = before.indexes.rebuilt(before)
		t.announce()
	}
	if t.compactDisk(); t.mustSpill() {
		_ = t.spillIdle() // the next transaction reports a failure
	}
}

func (t *Table) announce() {
	if t.rows.disk.len() > 0 {
		t.rows.indexes.extend(t.store, t.rows.disk)
	}
	t.latest.Store(t.version())
	select {
	case t.watcher <- struct{}{}:
	default:
	}
}

// freeze is what a query that follows a frozen table is not to see yet.
type freeze struct {
	withheld       backlog
	journalVersion int64
}

// Freeze keeps later changes from the queries that now follow the table, until thaw is called, and returns
// the version that they will have reached. Writers go on. A table must be thawed before it is frozen again.
func (t *Table) Freeze() (_ *Version, thaw func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.readers {
		if s.frozen = new(freeze); t.journal != nil {
			s.frozen.journalVersion = t.journal.Version()
		}
	}
	return t.Latest(), t.thaw
}

func (t *Table) thaw() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range xslices.Filter(t.readers, func(s *source) bool { return s.frozen != nil }) {
		s.unread.extend(t.store, s.frozen.withheld.list)
		s.frozen = nil
	}
}

// journalVersion returns the last version of the journal that the source may see. The caller holds the lock.
func (s *source) journalVersion() int64 {
	if s.frozen != nil {
		return s.frozen.journalVersion
	}
	return s.table.journal.Version()
}

// readersVersions returns the versions of the journal at which its readers' batches have ended, or are about to.
func (t *Table) readersVersions() (versions []int64) {
	for _, s := range t.readers {
		if versions = append(versions, s.version); s.frozen != nil {
			versions = append(versions, s.frozen.journalVersion)
		}
	}
	return versions
}
