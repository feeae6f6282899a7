package memory

import (
	"context"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Rows is the rows that a table held after one transaction, as a finite engine.Table. It never changes, and
// shares the table's entries, so taking it costs nothing. Reading it takes no lock that a writer waits for.
type Rows struct {
	table   *Table
	version int64
	entries entries
	count   int
	indexes *indexSet
}

// holds reports whether the entry at a place had not been removed yet.
func (r Rows) holds(place int) bool {
	removedIn := atomic.LoadInt64(&r.entries.at(place).removedIn)
	return removedIn == 0 || removedIn > r.version
}

// Len returns the number of rows.
func (r Rows) Len() int { return r.count }

// Describe implements engine.Table.
func (r Rows) Describe() engine.TableInfo { return r.table.Snapshot().Describe() }

// Open implements engine.Table.
func (r Rows) Open(columns []int) (engine.Source, error) {
	return &rowsSource{source: view{table: r.table}.newSource(columns), rows: r}, nil
}

// rowsSource reads Rows. It uses only the decoders of its source.
type rowsSource struct {
	*source
	rows Rows
	next int // the first place that no range has taken
}

func (*rowsSource) Start(context.Context) error { return nil }
func (*rowsSource) Close() error                { return nil }

func (s *rowsSource) Partitions() ([]engine.Partition, error) {
	p := engine.Partition{Name: s.table.name, State: engine.Ended}
	if s.next < s.rows.entries.len {
		p.State = engine.Ready
	}
	return []engine.Partition{p}, nil
}

func (s *rowsSource) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	if len(partitions) == 0 {
		return engine.Range{}, nil
	}
	first := s.next
	s.next += int(min(connectors.RoomOf(limit).Rows, int64(s.rows.entries.len-first)))
	return s.rangeOfRows(b, s.rows, first, s.next), nil
}

// rangeOfRows returns the range of the rows between two places.
func (s *source) rangeOfRows(b *engine.Batch, rows Rows, first, end int) engine.Range {
	s.decoders.Prepare(b)
	s.taken = int64(end)
	parts := (end - first + morselRows - 1) / morselRows
	read := func(t engine.Task, emit engine.Emit) error {
		place := first + t.Part*morselRows
		for end := min(place+morselRows, end); place < end; {
			cut := &changeRange{s.table, int64(place), make([]change, 0, min(end-place, column.ChunkRows))}
			for ; place < end && len(cut.changes) < column.ChunkRows; place++ {
				if rows.holds(place) {
					cut.changes = append(cut.changes, change{row: rows.entries.at(place).row})
				}
			}
			if err := emit(s.decoders.Of(t).decode(cut, 0, len(cut.changes), s.columns)); err != nil {
				return err
			}
		}
		return nil
	}
	return engine.Range{Delta: engine.Delta{Parts: parts, Read: read}, Partitions: make([]int, parts)}
}
