package memory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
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
	// missed has the changes of the transactions from before it started that it has yet to read. Later changes are in unread.
	missed list
	ends   []transactionEnd // of those transactions
	floods bool
}

// transactionEnd is a version, and how many missed changes come after it.
type transactionEnd struct {
	version int64
	later   int
}

func (s *journalSource) Seek(marks []engine.Mark) error {
	if len(marks) > 0 {
		s.version, s.taken = marks[0].Offset, marks[0].Line
	}
	return nil
}

func (s *journalSource) Start(context.Context) error {
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	read := spool{store: t.store}
	found, err := t.journal.Since(s.version, t.copierTo(&read, false), func(version int64) {
		s.ends = append(s.ends, transactionEnd{version, -read.len()})
	})
	missed, writeErr := read.finish()
	if err = cmp.Or(err, writeErr); err != nil {
		return err
	} else if !found {
		return s.gapLacks(s.version)
	}
	for i := range s.ends {
		s.ends[i].later += missed.len
	}
	s.missed, t.readers = missed, append(t.readers, s.source)
	return nil
}

// takeMissed removes the missed changes through a version, which must be among those of their transactions.
func (s *journalSource) takeMissed(through int64) (taken list, err error) {
	last := slices.IndexFunc(s.ends, func(end transactionEnd) bool { return end.version == through })
	if last < 0 {
		return taken, s.gapLacks(through)
	}
	taken, s.missed, err = s.missed.cut(connectors.Room{Rows: int64(s.missed.len - s.ends[last].later), Bytes: math.MaxInt64})
	s.ends = s.ends[last+1:]
	return taken, err
}

func (s *journalSource) gapLacks(version int64) error {
	return connectors.Gapf(s.table.name, "its stored rows lack version %d, which the query had read", version)
}

// Floods implements spill.Flooder, since a batch takes all that has changed.
func (s *journalSource) Floods() bool { return s.floods }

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
	if s.floods = false; len(partitions) == 0 {
		return engine.Range{}, nil
	}
	s.table.mu.Lock()
	changes := concat(s.missed, s.unread.list)
	s.missed, s.ends, s.unread, s.version = list{}, nil, backlog{}, s.journalVersion()
	s.table.mu.Unlock()
	return s.markedRange(b, changes)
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
	r, err = s.markedRange(b, missed)
	s.taken = ends[0].Line // a rebuild does not read the rows that came and went
	return r, true, err
}

// markedRange returns the range of the net of some changes.
func (s *journalSource) markedRange(b *engine.Batch, changes list) (r engine.Range, err error) {
	if changes, err = s.table.store.net(changes, inOrder); err != nil {
		return r, err
	} else if s.mode == AppendOnly && changes.removals > 0 {
		return r, connectors.Gapf(s.table.name, "rows were removed from it while the query, which expects it only to grow, was not running")
	}
	s.floods = changes.footprint() > 4*s.table.store.share()
	if r, err = s.rangeOf(b, changes); err == nil {
		r.Ends, err = s.Marks()
	}
	return r, err
}

func (s *journalSource) Marks() ([]engine.Mark, error) {
	return []engine.Mark{{Partition: s.table.JournalName(), Name: s.table.name, Offset: s.version, Line: s.taken}}, nil
}
