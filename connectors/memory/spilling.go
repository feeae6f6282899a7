package memory

import (
	"runtime"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// This file decides when a table's rows leave memory, and when they come back.

// indexBytes is about what a row takes in an index.
const indexBytes = 48

// AllowSpilling lets the table move its rows to disk once memory is short. A table that has a journal uses the journal's folder.
func (t *Table) AllowSpilling(config spill.Config) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.journal != nil {
		config.Dir = t.journal.Dir()
	}
	if t.store.config.Store(&config); t.account == nil {
		t.account = new(spill.Account)
		runtime.AddCleanup(t, (*spill.Account).Release, t.account)
	}
	t.account.Config = config
}

// Yield moves the rows to disk if memory is short and no writer is at work, so that an idle table does not crowd out the jobs.
func (t *Table) Yield() {
	if !t.mu.TryLock() {
		return
	}
	defer t.mu.Unlock()
	if t.mustSpill() {
		_ = t.spillIdle() // they stay where they are, and the next writer reports why
	}
}

func (t *Table) size() engine.StateSize {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := &t.rows
	size := engine.StateSize{Rows: int64(m.len()), Bytes: t.spillableBytes() + m.disk.memory + m.diskKeys.memory(), Disk: t.store.diskBytes()}
	for _, x := range m.indexes.all() {
		size.Bytes += x.onDisk.memory()
	}
	return size
}

// spillableBytes returns the memory that spill would free. The caller holds the lock, as for all that follows.
func (t *Table) spillableBytes() int64 {
	m := &t.rows
	bytes := m.bytes + int64(m.entries.len)*entryBytes + state.SliceBytes(m.latest.slots) + int64(len(m.indexes.all())*m.entries.len)*indexBytes
	for b := range t.backlogs {
		bytes += b.memory
	}
	return bytes
}

func (t *Table) backlogs(yield func(*backlog) bool) {
	for _, s := range t.readers {
		if !yield(&s.unread) || s.frozen != nil && !yield(&s.frozen.withheld) {
			return
		}
	}
}

// mustSpill also tells the pool what the table holds. One that is on disk keeps little in memory, since readers may hold on to that.
func (t *Table) mustSpill() bool {
	bytes := t.spillableBytes()
	if bytes <= leastShare {
		t.account.Release()
		return false
	}
	return t.account.MustSpill(bytes) || bytes > t.store.share() && t.store.diskBytes() > 0
}

func (t *Table) makeRoom() error {
	if !t.mustSpill() {
		return nil
	}
	return t.spill()
}

// spill moves to disk the rows that are in memory, and the changes that queries have yet to read.
func (t *Table) spill() (err error) {
	for b := range t.backlogs {
		if b.list, err = t.store.spill(b.list); err != nil {
			return err
		}
	}
	if m := &t.rows; m.entries.len > 0 {
		rows, err := t.store.spill(Rows{version: m.version + 1, entries: m.entries}.listInMemory())
		if err != nil {
			return err
		}
		disk := m.disk.nextEdition()
		for _, b := range rows.blocks {
			if err := disk.add(b.segment); err != nil {
				return err
			}
		}
		*m = multiset{version: m.version, disk: disk, diskKeys: m.diskKeys, indexes: m.indexes.rebuilt(Rows{table: t, disk: new(diskRows)})}
	}
	t.account.Release()
	return nil
}

// spillIdle is spill between transactions.
func (t *Table) spillIdle() error {
	large := t.spillableBytes() > max(2*t.store.share(), 4<<20)
	err := t.spill()
	if t.announce(); large { // or the next holder would find the heap as full
		runtime.GC()
	}
	return err
}

// fill adds rows that replace none. Those that are on disk already stay there.
func (t *Table) fill(rows list) (err error) {
	var buffer []change
	var unchecked int64
	for _, b := range rows.blocks {
		if b.segment != nil {
			if t.rows.entries.len > 0 { // they come first
				err = t.spill()
			}
			if err == nil {
				err = t.rows.editDisk().add(b.segment)
			}
		} else {
			var changes []change
			changes, err = b.read(&buffer, true)
			for _, c := range changes {
				t.rows.add(c.row, c.key)
			}
			if unchecked += b.footprint(); err == nil && unchecked > t.store.share()/4 {
				unchecked, err = 0, t.makeRoom()
			}
		}
		if err != nil {
			return err
		}
	}
	if unchecked == 0 {
		return nil
	}
	return t.makeRoom()
}

// compactDisk writes the rows again without the removed ones, once those are the greater part. A few rows then stay in memory.
// If that fails the table is as it was, and it tries again once it has lost half as many more.
func (t *Table) compactDisk() {
	old := t.rows
	if !old.disk.mostlyRemoved() || old.disk.removed.len < t.compactsAt {
		return
	}
	t.rows, t.compactsAt = newMultiset(old.version), 0
	if t.fill(t.Latest().list()) != nil {
		t.rows, t.compactsAt = old, old.disk.removed.len*3/2
		t.store.reclaim()
		return
	}
	for _, x := range old.indexes.all() {
		t.rows.indexes.indexBy(x.by, t)
	}
	t.announce()
}
