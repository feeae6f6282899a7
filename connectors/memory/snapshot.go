package memory

import (
	"context"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
)

// Rows is the rows that a table held after one transaction, as a finite engine.Table. It never changes, and
// shares the table's entries, so taking it costs nothing. Reading it takes no lock that a writer waits for.
type Rows struct {
	table   *Table
	version int64
	disk    *diskRows
	entries entries // the later rows, which are in memory
	count   int
	indexes *indexSet
}

// holds reports whether the entry at a place had not been removed yet.
func (r Rows) holds(place int) bool {
	removedIn := atomic.LoadInt64(&r.entries.at(place).removedIn)
	return removedIn == 0 || removedIn > r.version
}

// list returns the changes that add every row.
func (r Rows) list() list { return concat(r.disk.list(), r.listInMemory()) }

func (r Rows) listInMemory() (rows list) {
	for place := 0; place < r.entries.len; {
		var held counts
		first := place
		for ; place < r.entries.len && held.len < segmentRows && held.bytes < segmentBytes; place++ {
			if r.holds(place) {
				held.count(change{row: r.entries.at(place).row})
			}
		}
		end := place
		rows.add(block{counts: held, load: func(dst []change, _ bool) ([]change, error) {
			for place := first; place < end; place++ {
				if e := r.entries.at(place); r.holds(place) {
					dst = append(dst, change{row: e.row, key: e.key})
				}
			}
			return dst, nil
		}})
	}
	return rows
}

// Len returns the number of rows.
func (r Rows) Len() int { return r.count }

// Describe implements engine.Table.
func (r Rows) Describe() engine.TableInfo { return r.table.Snapshot().Describe() }

// Open implements engine.Table.
func (r Rows) Open(columns []int) (engine.Source, error) {
	return &rowsSource{source: view{table: r.table}.newSource(columns), rows: r, onDisk: r.disk.list()}, nil
}

// rowsSource reads Rows. It uses only the decoders of its source.
type rowsSource struct {
	*source
	rows Rows
	// What no range has taken is onDisk, and then the entries from the place next.
	onDisk list
	next   int
}

func (*rowsSource) Start(context.Context) error { return nil }
func (*rowsSource) Close() error                { return nil }

func (s *rowsSource) Partitions() ([]engine.Partition, error) {
	p := engine.Partition{Name: s.table.name, State: engine.Ended}
	if s.onDisk.len > 0 || s.next < s.rows.entries.len {
		p.State = engine.Ready
	}
	return []engine.Partition{p}, nil
}

func (s *rowsSource) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (r engine.Range, err error) {
	if len(partitions) == 0 {
		return r, nil
	} else if s.onDisk.len > 0 {
		var taken list
		if taken, s.onDisk, err = s.onDisk.cut(connectors.RoomOf(limit)); err != nil {
			return r, err
		}
		return s.rangeOf(b, taken)
	}
	first := s.next
	s.next += int(min(connectors.RoomOf(limit).Rows, int64(s.rows.entries.len-first)))
	return s.rangeOfEntries(b, first, s.next), nil
}

// rangeOfEntries returns the range of the rows between two places. Unlike a list of them, it costs nothing until it is read.
func (s *rowsSource) rangeOfEntries(b *engine.Batch, first, end int) engine.Range {
	rows, before := s.rows, int64(s.rows.disk.len())
	from := &origin{s.table, func(position int64) string {
		if place := int(position - before); first <= place && place < end {
			return rows.entries.at(place).row
		}
		return ""
	}}
	return s.rangeOfParts(b, end-first, from, func(d *decoder, start, stop int) error {
		for place := first + start; place < first+stop; place++ {
			if rows.holds(place) && d.add(rows.entries.at(place).row, false, before+int64(place)) {
				if err := d.flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
