package memory

import (
	"context"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/checkpoint"
)

// Resumable is Live for a table that has a journal, and a job that has a checkpoint. Each batch takes
// the net change up to the table's latest version, so its mark is a version, which a later run can go on from.
func (t *Table) Resumable(mode Mode) engine.Table { return journalView{view{table: t, mode: mode}} }

type journalView struct{ view }

func (v journalView) Open(columns []int) (engine.Source, error) {
	return &journalSource{source: v.newSource(columns)}, nil
}

type journalSource struct {
	*source
	// missed has the transactions from before it started that it has yet to read. Later changes are in unread.
	missed []checkpoint.Transaction
}

func (s *journalSource) Seek(marks []engine.Mark) error {
	if len(marks) > 0 {
		s.version, s.taken = marks[0].Offset, marks[0].Line
	}
	return nil
}

func (s *journalSource) Start(context.Context) (err error) {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.missed, err = t.journal.Since(s.version - 1); err == nil && s.version > 0 {
		_, err = s.takeMissed(s.version)
	}
	if err == nil {
		t.readers = append(t.readers, s.source)
	}
	return err
}

// takeMissed removes the missed transactions through a version, which must be among them.
func (s *journalSource) takeMissed(through int64) ([]checkpoint.Transaction, error) {
	last := slices.IndexFunc(s.missed, func(t checkpoint.Transaction) bool { return t.Version == through })
	if last < 0 {
		return nil, connectors.Gapf(s.table.name, "its stored rows lack version %d, which the query had read", through)
	}
	taken := slices.Clone(s.missed[:last+1])
	s.missed = slices.Delete(s.missed, 0, last+1)
	return taken, nil
}

func (s *journalSource) Partitions() ([]engine.Partition, error) {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	p := engine.Partition{ID: t.journal.Name(), Name: t.name, State: engine.CaughtUp}
	if s.version < s.journalVersion() {
		p.State = engine.Ready
	}
	return []engine.Partition{p}, nil
}

func (s *journalSource) Cut(b *engine.Batch, partitions []int, _ engine.Limit) (engine.Range, error) {
	if len(partitions) == 0 {
		return engine.Range{}, nil
	}
	s.table.mu.Lock()
	missed, unread := s.missed, s.unread.changes
	s.missed, s.unread, s.version = nil, backlog{}, s.journalVersion()
	s.table.mu.Unlock()
	return s.markedRange(b, netOf(missed, unread...))
}

func (s *journalSource) Reread(b *engine.Batch, ends []engine.Mark, _ engine.Limit) (r engine.Range, reached bool, err error) {
	if len(ends) == 0 || ends[0].Offset == s.version {
		return r, true, nil
	}
	missed, err := s.takeMissed(ends[0].Offset)
	if err != nil {
		return r, false, err
	}
	s.table.mu.Lock()
	s.version = ends[0].Offset
	s.table.mu.Unlock()
	r, err = s.markedRange(b, netOf(missed))
	s.taken = ends[0].Line // a rebuild does not read the rows that came and went
	return r, true, err
}

func (s *journalSource) markedRange(b *engine.Batch, changes []change) (r engine.Range, err error) {
	if s.mode == AppendOnly && slices.ContainsFunc(changes, change.isRemoval) {
		return r, connectors.Gapf(s.table.name, "rows were removed from it while the query, which expects it only to grow, was not running")
	}
	r = s.rangeOf(b, changes)
	r.Ends, err = s.Marks()
	return r, err
}

func (s *journalSource) Marks() ([]engine.Mark, error) {
	return []engine.Mark{{Partition: s.table.JournalName(), Name: s.table.name, Offset: s.version, Line: s.taken}}, nil
}
