package memory

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Sink returns a sink that applies each batch as a whole, when it is committed.
func (t *Table) Sink() engine.Sink { return &Sink{table: t} }

// Transaction returns a sink that applies all its batches as a whole, when it is closed with no
// failure. UPDATE and DELETE send their changes to one. If a writer is named, the table's journal gets its Marker.
func (t *Table) Transaction(writer string) engine.Sink {
	return &Sink{table: t, untilClose: true, writer: writer, batch: 1}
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
	return &Sink{table: t, overwrite: w.Overwrite, how: w, behind: w.Endless}
}

// Sink writes to a table. It takes no rows for which the memory limit leaves no room.
type Sink struct {
	table      *Table
	untilClose bool
	overwrite  bool // until the first changes are applied
	pending    []change
	bytes      int64 // of pending
	// writer, if it is set, is the name under which a journal records the batch.
	writer string
	batch  int64

	how     connectors.Write
	catchUp connectors.CatchUp
	behind  bool // it counts among the table's writersBehind
}

// NewWriter implements engine.Sink. Each row is a string of its own, so that one which stays keeps no others alive.
func (s *Sink) NewWriter() engine.Writer {
	var rows, keys tuple.Encoder
	var keyColumns []*column.Vector
	return func(out *engine.WriteQueue, c *column.Chunk) error {
		all, changes, bytes := column.AllRows(c.Len), make([]change, c.Len), 0
		keyColumns = c.Pick(keyColumns[:0], s.table.key)
		keyOf, weights := keys.Encode(keyColumns, all), column.Chunk{Weights: slices.Clone(c.Weights)}
		for i, encoded := range rows.Encode(c.Columns, all) {
			row := string(encoded)
			changes[i], bytes = change{row, cmp.Or(string(keyOf[i]), row), c.Weight(i) < 0}, bytes+len(row)
		}
		out.Defer(bytes+int(state.SliceBytes(changes)), func(*engine.Batch) error {
			for i, change := range changes {
				s.add(change, max(weights.Weight(i), -weights.Weight(i)))
			}
			return nil
		})
		return nil
	}
}

func (s *Sink) add(c change, copies int64) {
	for range copies {
		s.pending = state.Extended(s.pending, 1) // which checks the memory limit
		s.pending[len(s.pending)-1], s.bytes = c, s.bytes+int64(len(c.row))
	}
}

// StateSize measures the table, and the rows that wait to enter it.
func (s *Sink) StateSize() engine.StateSize {
	return s.table.size().Plus(engine.StateSize{Rows: int64(len(s.pending)), Bytes: s.bytes + state.SliceBytes(s.pending)})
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

func (s *Sink) Close(failure error) error {
	if s.leaveBacklog(); s.untilClose && failure == nil {
		return s.apply()
	}
	return nil
}

func (s *Sink) apply() error {
	var markers map[string]int64
	if s.writer != "" {
		markers = map[string]int64{s.writer: s.batch}
	}
	if err := s.table.apply(s.pending, s.overwrite, markers); err != nil {
		return err
	}
	s.pending, s.bytes, s.overwrite = nil, 0, false
	return nil
}
