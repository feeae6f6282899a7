package memory

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Mode says what a query that follows a table is planned to take.
type Mode uint8

// The modes. While an AppendOnly query runs, the table refuses to remove or replace a row.
const (
	snapshot Mode = iota
	AppendOnly
	Updating
)

const morselRows = 16 * column.ChunkRows

// Snapshot returns the finite table of the rows that t holds when a query starts.
func (t *Table) Snapshot() engine.Table { return view{table: t, mode: snapshot} }

// Live returns the endless table of the rows that t holds when a query starts, and of each later change.
func (t *Table) Live(mode Mode) engine.Table { return view{table: t, mode: mode} }

// LiveUntil is Live, but a source ends once it has caught up and settled reports that no more changes can come.
func (t *Table) LiveUntil(mode Mode, settled func() bool) engine.Table { return view{t, mode, settled} }

type view struct {
	table   *Table
	mode    Mode
	settled func() bool // or nil
}

func (v view) Describe() engine.TableInfo {
	return engine.TableInfo{Label: v.table.name, Columns: v.table.columns, Finite: v.mode == snapshot, Updating: v.mode == Updating}
}

func (v view) Open(columns []int) (engine.Source, error) { return v.newSource(columns), nil }

func (v view) newSource(columns []int) *source {
	s := &source{view: v, columns: columns}
	s.decoders.New = func() *decoder { return &decoder{whole: column.NewChunk(column.TypesOf(v.table.columns))} }
	return s
}

type source struct {
	view
	columns  []int
	decoders engine.PerWorker[decoder]
	taken    int64
	unread   backlog // guarded by the table's lock
	version  int64   // of the table's journal, that a journalSource has read; likewise guarded
	frozen   *freeze // or nil; likewise guarded

	tracked, rebuilding bool
	read                digest      // if it is tracked by a checkpoint
	saved               *markDetail // to start from
}

func (s *source) Start(context.Context) (err error) {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	s.unread = backlog{changes: t.rows.all(false)}
	switch {
	case s.saved == nil:
	case s.mode == snapshot && s.saved.Table == t.id && s.saved.Read == s.saved.Whole:
		s.unread = backlog{} // it was read to its end, and may have changed since
	default:
		if _, s.unread.changes, err = s.splitAtMark(s.unread.changes, *s.saved); err != nil {
			return err
		}
	}
	if s.mode != snapshot {
		t.readers = append(t.readers, s)
	}
	return nil
}

func (s *source) Close() error {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readers = slices.DeleteFunc(t.readers, func(reader *source) bool { return reader == s })
	s.unread = backlog{}
	return nil
}

func (s *source) Partitions() ([]engine.Partition, error) {
	ends := s.mode == snapshot || s.settled != nil && s.settled() // asked first, so that the last write is not missed
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	state := engine.CaughtUp
	if len(s.unread.changes) > 0 {
		state = engine.Ready
	} else if ends && s.frozen == nil {
		state = engine.Ended
	}
	return []engine.Partition{{Name: s.table.name, State: state}}, nil
}

// UpstreamBacklog implements engine.DerivedSource.
func (s *source) UpstreamBacklog() bool {
	return s.mode != snapshot && s.table.writersBehind.Load() > 0
}

func (s *source) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (r engine.Range, err error) {
	if len(partitions) == 0 {
		return r, nil
	}
	if r = s.rangeOf(b, s.take(connectors.RoomOf(limit))); s.tracked && r.Parts > 0 {
		r.Ends, err = s.marks(markDetail{Read: s.read})
	}
	return r, err
}

// rangeOf returns the range of the next changes.
func (s *source) rangeOf(b *engine.Batch, changes []change) engine.Range {
	if s.tracked {
		s.read = s.read.plus(changes...)
	}
	cut := &changeRange{s.table, s.taken, changes}
	s.taken += int64(len(cut.changes))
	s.decoders.Prepare(b)
	parts := (len(cut.changes) + morselRows - 1) / morselRows
	read := func(t engine.Task, emit engine.Emit) error {
		end := min((t.Part+1)*morselRows, len(cut.changes))
		for from := t.Part * morselRows; from < end; from += column.ChunkRows {
			if err := emit(s.decoders.Of(t).decode(cut, from, min(from+column.ChunkRows, end), s.columns)); err != nil {
				return err
			}
		}
		return nil
	}
	return engine.Range{Delta: engine.Delta{Parts: parts, Read: read}, Partitions: make([]int, parts)}
}

func (s *source) take(room connectors.Room) []change {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	return s.unread.take(room)
}

// changeRange is the changes of one range, and their origin.
type changeRange struct {
	table   *Table
	first   int64
	changes []change
}

func (s *changeRange) Locate(position int64) (place, text string) {
	place = fmt.Sprintf("%s:%d", s.table.name, position+1)
	if i := position - s.first; 0 <= i && i < int64(len(s.changes)) {
		text = s.table.describe(s.changes[i].row)
	}
	return place, text
}

// describe returns a row for a message.
func (t *Table) describe(row string) string {
	c := column.NewChunk(column.TypesOf(t.columns))
	tuple.Decode(c.Columns, [][]byte{column.AsBytes(row)})
	return string(connectors.AppendRow(nil, c.Columns, 0, time.UTC))
}

type decoder struct {
	tuples [][]byte
	whole  *column.Chunk
	out    column.Chunk
}

func (d *decoder) decode(s *changeRange, from, to int, columns []int) *column.Chunk {
	changes := s.changes[from:to]
	weighted := slices.ContainsFunc(changes, func(c change) bool { return c.removes })
	out := &d.out
	d.tuples, out.Weights, out.Positions = d.tuples[:0], out.Weights[:0], out.Positions[:0]
	for i, c := range changes {
		d.tuples = append(d.tuples, column.AsBytes(c.row))
		out.Positions = append(out.Positions, s.first+int64(from+i))
		if c.removes {
			out.Weights = append(out.Weights, -1)
		} else if weighted {
			out.Weights = append(out.Weights, 1)
		}
	}
	tuple.Decode(d.whole.Columns, d.tuples)
	out.Len, out.Origin, out.Columns = len(changes), s, d.whole.Pick(out.Columns[:0], columns)
	return out
}
