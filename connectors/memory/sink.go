package memory

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Sink returns a sink that applies each batch as a whole, when it is committed.
func (t *Table) Sink() engine.Sink { return t.newSink() }

func (t *Table) newSink() *Sink { return &Sink{table: t, pending: spool{store: t.store}} }

// Transaction returns a sink that applies all its batches as a whole, when it is closed with no
// failure. UPDATE and DELETE send their changes to one. If a writer is named, the table's journal gets its Marker.
func (t *Table) Transaction(writer string) engine.Sink {
	s := t.newSink()
	s.untilClose, s.writer, s.batch = true, writer, 1
	return s
}

// Writer describes the table as the target of INSERT, which is a Transaction if its input is finite.
func (t *Table) Writer(writer string) connectors.Writer {
	return connectors.Writer{Label: t.name, TakesRemovals: true, Open: func(w connectors.Write) (engine.Sink, error) {
		s := t.jobSink(w)
		if t.journal != nil && w.Checkpointed {
			return markingSink{s}, nil
		} else if !w.Endless {
			s.untilClose, s.writer, s.batch = true, writer, 1
		}
		return s, nil
	}}
}

func (t *Table) jobSink(w connectors.Write) *Sink {
	if w.Endless {
		t.writersBehind.Add(1)
	}
	s := t.newSink()
	s.overwrite, s.how, s.behind = w.Overwrite, w, w.Endless
	return s
}

// IsBehind reports whether a job that writes to the table has yet to catch up with its input.
func (t *Table) IsBehind() bool { return t.writersBehind.Load() > 0 }

// Sink writes to a table.
type Sink struct {
	table      *Table
	untilClose bool
	overwrite  bool // until the first changes are applied
	pending    spool
	dropped    engine.StateSize // what was pending at Close, for explaining a lack of memory
	// writer, if it is set, is the name under which a journal records the batch.
	writer string
	batch  int64

	how     connectors.Write
	catchUp connectors.CatchUp
	behind  bool // it counts among the table's writersBehind
}

// UseAccount implements spill.Holder. The table has an account of its own, since it outlives the job.
func (s *Sink) UseAccount(a *spill.Account) { s.table.AllowSpilling(a.Config) }

// TableSink marks it as an engine.TableSink.
func (*Sink) TableSink() {}

// NewWriter implements engine.Sink. Each row is a string of its own, so that one which stays keeps no others alive.
func (s *Sink) NewWriter() engine.Writer {
	var rows, keys tuple.Encoder
	var keyColumns []*column.Vector
	return func(out *engine.WriteQueue, c *column.Chunk) error {
		all, changes := column.AllRows(c.Len), block{changes: make([]change, c.Len)}
		keyColumns = c.Pick(keyColumns[:0], s.table.key)
		keyOf := keys.Encode(keyColumns, all)
		for i, encoded := range rows.Encode(c.Columns, all) {
			row := string(encoded)
			changes.changes[i] = change{row, cmp.Or(string(keyOf[i]), row), c.Weight(i) < 0}
			changes.count(changes.changes[i])
		}
		var weights []int64
		if slices.ContainsFunc(c.Weights, func(weight int64) bool { return weight != 1 && weight != -1 }) {
			weights = slices.Clone(c.Weights[:c.Len])
		}
		out.Defer(1+int(changes.footprint()), func(*engine.Batch) error { return s.add(changes, weights) })
		return nil
	}
}

// add takes one copy of each change, unless there are weights.
func (s *Sink) add(b block, weights []int64) error {
	if weights == nil {
		s.pending.addBlocks(b)
	}
	for i, weight := range weights {
		for copies := max(weight, -weight); copies > 0 && s.pending.err == nil; copies-- {
			s.pending.add(b.changes[i])
		}
	}
	return s.pending.err
}

// StateSize measures the table, and the rows that wait to enter it.
func (s *Sink) StateSize() engine.StateSize {
	return s.table.size().Plus(s.pending.size()).Plus(s.dropped)
}

func (s *Sink) Commit(b *engine.Batch) error {
	defer s.noteBatch(b)
	if s.untilClose {
		return nil
	}
	return s.apply()
}

// noteBatch comes after the batch's changes, so that a reader that is told of no backlog finds them.
func (s *Sink) noteBatch(b *engine.Batch) {
	if s.behind && s.catchUp.Done(b, s.how) {
		s.leaveBacklog()
	}
}

func (s *Sink) leaveBacklog() {
	if s.behind {
		s.behind = false
		s.table.writersBehind.Add(-1)
	}
}

// FirstWithheld implements engine.DelayedPublisher.
func (s *Sink) FirstWithheld() int64 {
	if s.untilClose {
		return 1
	}
	return engine.NoneWithheld
}

func (s *Sink) Close(failure error) (err error) {
	if s.leaveBacklog(); s.untilClose && failure == nil {
		err = s.apply()
	}
	s.dropped = s.pending.size()
	if _, _ = s.pending.finish(); failure != nil || err != nil {
		s.table.store.reclaim()
	}
	return err
}

func (s *Sink) apply() error {
	var markers map[string]int64
	if s.writer != "" {
		markers = map[string]int64{s.writer: s.batch}
	}
	changes, err := s.pending.finish()
	if err == nil {
		err = s.table.apply(changes, s.overwrite, markers)
	}
	s.overwrite = s.overwrite && err != nil
	return err
}
