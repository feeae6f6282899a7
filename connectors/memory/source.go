package memory

import (
	"context"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Mode says what a query that follows a table is planned to take.
type Mode uint8

// The modes. While an AppendOnly query runs, the table refuses to remove or replace a row.
const (
	snapshot Mode = iota
	AppendOnly
	Updating
)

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
	s := &source{view: v}
	s.decoders.New = func() *decoder {
		return &decoder{columns: columns, whole: column.NewChunk(column.TypesOf(v.table.columns))}
	}
	return s
}

type source struct {
	view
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
	s.unread = backlog{list: t.Latest().list()}
	switch {
	case s.saved == nil:
	case s.mode == snapshot && s.saved.Table == t.id && s.saved.Read == s.saved.Whole:
		s.unread = backlog{} // it was read to its end, and may have changed since
	default:
		if _, s.unread.list, err = s.splitAtMark(s.unread.list, *s.saved); err != nil {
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
	if s.unread.len > 0 {
		state = engine.Ready
	} else if ends && s.frozen == nil {
		state = engine.Ended
	}
	return []engine.Partition{{Name: s.table.name, State: state}}, nil
}

// UpstreamBacklog implements engine.DerivedSource.
func (s *source) UpstreamBacklog() bool {
	return s.mode != snapshot && s.table.IsBehind()
}

func (s *source) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (r engine.Range, err error) {
	if len(partitions) == 0 {
		return r, nil
	}
	changes, err := s.take(connectors.RoomOf(limit))
	if err != nil {
		return r, err
	}
	if r, err = s.rangeOf(b, changes); err == nil && s.tracked && r.Parts > 0 {
		r.Ends, err = s.marks(markDetail{Read: s.read})
	}
	return r, err
}

func (s *source) take(room connectors.Room) (taken list, err error) {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if taken, s.unread.list, err = s.unread.cut(room); s.unread.len == 0 {
		s.unread = backlog{}
	}
	return taken, err
}
