// Package memory holds the tables that have no connector, and materialized views.
//
// A table keeps its latest rows in memory, and moves older ones to disk when memory is short. Whatever else
// may grow with a table, such as a transaction or what a query has yet to read, is a list, which can be on disk too.
package memory

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
)

// Table is a multiset of rows in the order of their insertion. With a primary key,
// a row replaces the last with its key. Any number of queries may use it at once.
type Table struct {
	name    string
	columns []column.Field
	key     []int
	id      uint64 // tells a checkpoint this table from one that another process filled
	store   *store

	// held keeps writers out, but not readers: see Hold.
	held sync.RWMutex
	// writersBehind counts the jobs that write to it and have yet to catch up with their input.
	writersBehind atomic.Int32

	mu      sync.Mutex
	rows    multiset
	account *spill.Account // nil unless the rows may spill
	// compactsAt is how many rows on disk must have been removed before a compaction that has failed is tried again.
	compactsAt int
	journal    *checkpoint.Journal // or nil
	readers    []*source           // those that follow changes
	// watcher is nil unless the table is watched. pending is then the log's record of the next transaction.
	watcher chan<- struct{}
	pending *commit

	latest atomic.Pointer[Version]
}

// New returns an empty table. key indexes the columns of its primary key, if it has one.
func New(name string, columns []column.Field, key []int) *Table {
	t := &Table{name: name, columns: columns, key: key, id: rand.Uint64(), store: new(store), rows: newMultiset(0), pending: new(commit)}
	t.latest.Store(t.version())
	return t
}

// Hold keeps the rows as they are until release is called.
func (t *Table) Hold() (release func()) {
	t.held.Lock()
	return t.held.Unlock
}
