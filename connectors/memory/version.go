package memory

import (
	"unsafe"

	"github.com/streamsql/streamsql/engine/xslices"
)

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
	changes []change
	next    *commit
}

// Latest returns the table as its last transaction left it.
func (t *Table) Latest() *Version { return t.latest.Load() }

// BytesSince returns the memory that the changes since an earlier version take.
func (v *Version) BytesSince(earlier *Version) int64 { return v.next.offset - earlier.next.offset }

// Watch starts the table's log. After each later transaction, changed is sent a value if it has room for one.
func (t *Table) Watch(changed chan<- struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watcher = changed
}

func (t *Table) version() *Version {
	m := &t.rows
	return &Version{Rows{t, m.version, m.entries, m.entries.len - m.removed, m.indexes}, t.pending}
}

// endTransaction shows readers all its changes at once. The caller holds the lock.
func (t *Table) endTransaction() {
	if done := t.pending; len(done.changes) > 0 {
		done.next = &commit{offset: done.offset}
		for _, c := range done.changes {
			done.next.offset += int64(len(c.row)) + int64(unsafe.Sizeof(c))
		}
		t.pending = done.next
	}
	t.rows.version++
	t.announce()
	if before := t.Latest().Rows; t.rows.compact() { // readers go on with the old entries and indexes meanwhile
		t.rows.indexes = before.indexes.rebuilt(before)
		t.announce()
	}
}

func (t *Table) announce() {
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
		for _, c := range s.frozen.withheld.changes {
			s.unread.add(c)
		}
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
