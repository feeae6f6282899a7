package memory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/text"
)

// transaction changes a table's rows a slice at a time, so it may be larger than memory.
// Readers see none of that until it ends, and a failure puts back the rows that they have.
type transaction struct {
	*Table
	onlyGrows bool
	changed   bool
	// effects records the changes as they are made, so a replaced row appears as a removal and then an addition.
	// It is nil if the table has no journal, watcher or reader to pass them to.
	effects *spool
	fetched fetchedRows // for the present slice
}

// apply makes all of the changes or, after an error, none. Removals go first, wherever they stand. A journal gets the markers with them.
func (t *Table) apply(changes list, overwrite bool, markers map[string]int64) error {
	t.held.RLock()
	defer t.held.RUnlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if changes.onDisk() { // spill the table first, or its published version would hold its rows in memory until this large transaction ends
		if err := t.spillIdle(); err != nil {
			return err
		}
	}
	x := transaction{Table: t, onlyGrows: slices.ContainsFunc(t.readers, func(s *source) bool { return s.mode == AppendOnly })}
	if t.journal != nil || t.watcher != nil || len(t.readers) > 0 {
		x.effects = &spool{store: t.store}
	}
	var effects list
	keys, keyRuns := t.rows.diskKeys, t.rows.diskKeys.runs.Load()
	err := engine.Guard(func() error { return x.run(changes, overwrite) })
	if x.effects != nil {
		var writeErr error
		effects, writeErr = x.effects.finish()
		err = cmp.Or(err, writeErr)
	}
	if err == nil {
		err = t.writeAhead(effects, markers)
	}
	switch {
	case !x.changed:
	case err == nil:
		t.endTransaction(effects)
	default:
		keys.runs.Store(keyRuns)
		t.rows = multisetOf(t.Latest().Rows, keys)
		t.announce()
		t.mustSpill()
	}
	return err
}

func (x *transaction) run(changes list, overwrite bool) (err error) {
	if err := memlimit.Reserve(changes.memory / changeBytes * entryBytes / 2); err != nil {
		return err
	}
	if old := x.Latest().Rows; overwrite && old.count > 0 {
		if x.onlyGrows {
			return x.errOnlyGrows()
		}
		x.recordAll(old.list().inverse())
		x.rows = newMultiset(x.rows.version)
	}
	if changes.removals > 0 {
		if changes, err = x.removeAll(changes); err != nil {
			return err
		}
	}
	if changes.removals == changes.len {
		return nil
	} else if len(x.key) > 0 || changes.removals > 0 {
		return x.each(changes, false, x.add)
	}
	x.recordAll(changes)
	return x.fill(changes)
}

// removeAll matches each removal with a row of the table, or else cancels it against an addition.
// The additions of the list that it returns are those that are left.
func (x *transaction) removeAll(changes list) (list, error) {
	unmatched := spool{store: x.store}
	err := x.each(changes, true, func(c change) error {
		if x.find(c.key) == c.row {
			return x.remove(c)
		}
		unmatched.add(c)
		return unmatched.err
	})
	if err == nil && unmatched.len() == 0 {
		return changes, nil
	} else if err == nil {
		err = changes.each(true, func(some []change) error {
			for _, c := range some {
				if !c.removes {
					unmatched.add(c)
				}
			}
			return unmatched.err
		})
	}
	left, writeErr := unmatched.finish()
	if err = cmp.Or(err, writeErr); err == nil {
		left, err = x.store.net(left, anyOrder)
	}
	if err != nil || left.removals == 0 {
		return left, err
	}
	return left, left.each(false, func(some []change) error { // the removals are first
		return fmt.Errorf("cannot remove the row %s from %s, which does not hold it; another statement may have changed it first", text.Quote(x.describe(some[0].row)), x.name)
	})
}

// each applies the removals among some changes, or the additions. It first fetches the rows that a slice of them needs from disk.
func (x *transaction) each(changes list, removals bool, apply func(change) error) (err error) {
	starts := probeStarts{}
	for share := x.store.share(); changes.len > 0 && err == nil; {
		var slice list
		if slice, changes, err = changes.cut(connectors.Room{Rows: share / 128, Bytes: share / 4}); err != nil {
			return err
		}
		if x.fetched = nil; x.rows.disk.len() > 0 && (removals || len(x.key) > 0) {
			if x.fetched, err = x.fetch(slice, removals, starts); err != nil {
				return err
			}
		}
		err = slice.each(true, func(some []change) (err error) {
			for i := 0; i < len(some) && err == nil; i++ {
				if some[i].removes == removals {
					err = apply(some[i])
				}
			}
			return err
		})
		if err == nil && !removals && x.changed {
			clear(starts)
			err = x.makeRoom()
		}
	}
	return err
}

// find returns the row that has a key, or "".
func (x *transaction) find(key string) string {
	row, copies := x.rows.find(key)
	if copies == 0 && x.fetched != nil {
		if f := x.fetched[key]; f != nil && len(f.places) > 0 {
			return f.row
		}
	}
	return row
}

// remove drops the latest copy of a row that find has returned.
func (x *transaction) remove(c change) error {
	if x.onlyGrows {
		return x.errOnlyGrows()
	} else if !x.rows.remove(c.key) {
		x.rows.editDisk().remove(x.fetched[c.key].takeLatest(), c.row)
	}
	return x.record(c)
}

func (x *transaction) add(c change) error {
	if len(x.key) > 0 {
		if old := x.find(c.key); old == c.row {
			return nil
		} else if old != "" {
			if err := x.remove(change{old, c.key, true}); err != nil {
				return err
			}
		}
	}
	x.rows.add(c.row, c.key)
	return x.record(c)
}

func (x *transaction) record(c change) error {
	if x.changed = true; x.effects == nil {
		return nil
	}
	x.effects.add(c)
	return x.effects.err
}

func (x *transaction) recordAll(changes list) {
	if x.changed = x.changed || changes.len > 0; x.effects != nil {
		x.effects.share(changes.blocks...)
	}
}

func (x *transaction) errOnlyGrows() error {
	return fmt.Errorf("cannot remove or replace a row of %s while a query that expects it only to grow is running; stop that query first", x.name)
}
