// Package memory holds the tables that have no connector, and materialized views.
package memory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/text"
)

// Table is a multiset of rows in the order of their insertion. With a primary key,
// a row replaces the last with its key. Any number of queries may use it at once.
type Table struct {
	name    string
	columns []column.Field
	key     []int
	id      uint64 // tells a checkpoint this table from one that another process filled

	// held keeps writers out, but not readers: see Hold.
	held sync.RWMutex
	// writersBehind counts the jobs that write to it and have yet to catch up with their input.
	writersBehind atomic.Int32

	mu      sync.Mutex
	rows    multiset
	journal *checkpoint.Journal // or nil
	readers []*source           // those that follow changes
	// watcher is nil unless the table is watched. pending is then the log's record of the next transaction.
	watcher chan<- struct{}
	pending *commit

	latest atomic.Pointer[Version]
}

// change adds or removes one row.
type change struct {
	row     string // a tuple
	key     string // the tuple of the primary key, or else the row again
	removes bool
}

// New returns an empty table. key indexes the columns of its primary key, if it has one.
func New(name string, columns []column.Field, key []int) *Table {
	t := &Table{name: name, columns: columns, key: key, id: rand.Uint64(), rows: multiset{indexes: new(indexSet)}, pending: new(commit)}
	t.latest.Store(t.version())
	return t
}

// Hold keeps the rows as they are until release is called.
func (t *Table) Hold() (release func()) {
	t.held.Lock()
	return t.held.Unlock
}

// apply makes all of the changes or, after an error, none. Removals go first, wherever they stand. A journal gets the markers with them.
func (t *Table) apply(changes []change, overwrite bool, markers map[string]int64) error {
	t.held.RLock()
	defer t.held.RUnlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := memlimit.Reserve(t.bytesToApply(changes, overwrite)); err != nil {
		return err
	}
	if overwrite {
		changes = append(t.rows.all(true), changes...)
	}
	removals, additions, err := t.matchRemovals(changes)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(t.readers, func(s *source) bool { return s.mode == AppendOnly }) &&
		(len(removals) > 0 || t.replaces(additions)) {
		return fmt.Errorf("cannot remove or replace a row of %s while a query that expects it only to grow is running; stop that query first", t.name)
	}
	if err := t.writeAhead(removals, additions, markers); err != nil {
		return err
	}
	if len(removals)+len(additions) == 0 {
		return nil
	}
	for _, c := range removals {
		t.rows.remove(c.key)
		t.publish(c)
	}
	for _, c := range additions {
		t.add(c)
	}
	t.endTransaction()
	return nil
}

// matchRemovals matches each removal with a row of the table, or else cancels it against an addition.
func (t *Table) matchRemovals(changes []change) (removals, additions []change, err error) {
	if !slices.ContainsFunc(changes, func(c change) bool { return c.removes }) {
		return nil, changes, nil
	}
	taken, unmatched := map[string]int{}, map[string]int{}
	for _, c := range changes {
		if !c.removes {
			continue
		}
		if row, copies := t.rows.find(c.key); row == c.row && taken[row] < copies {
			taken[row]++
			removals = append(removals, c)
		} else {
			unmatched[c.row]++
		}
	}
	for _, c := range changes {
		if c.removes {
			continue
		}
		if unmatched[c.row] > 0 {
			unmatched[c.row]--
		} else {
			additions = append(additions, c)
		}
	}
	for _, c := range changes {
		if unmatched[c.row] > 0 {
			return nil, nil, fmt.Errorf("cannot remove the row %s from %s, which does not hold it; another statement may have changed it first", text.Quote(t.describe(c.row)), t.name)
		}
	}
	return removals, additions, nil
}

// replaces reports whether any of the additions would take the place of another row.
func (t *Table) replaces(additions []change) bool {
	if len(t.key) == 0 {
		return false
	}
	added := make(map[string]string, len(additions))
	for _, c := range additions {
		old, held := added[c.key]
		if !held {
			old, _ = t.rows.find(c.key)
		}
		if old != "" && old != c.row {
			return true
		}
		added[c.key] = c.row
	}
	return false
}

func (t *Table) add(c change) {
	if len(t.key) > 0 {
		old, copies := t.rows.find(c.key)
		if old == c.row {
			return
		}
		if copies > 0 {
			t.rows.remove(c.key)
			t.publish(change{old, c.key, true})
		}
	}
	t.rows.add(c.row, c.key)
	t.publish(c)
}

func (t *Table) publish(c change) {
	for _, s := range t.readers {
		if s.frozen != nil {
			s.frozen.withheld.add(c)
		} else {
			s.unread.add(c)
		}
	}
	if t.watcher != nil {
		t.pending.changes = append(t.pending.changes, c)
	}
}
