package memory

import (
	"context"
	"fmt"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
)

// markingSink is the engine.TransactionalSink of a table that has a journal.
type markingSink struct{ *Sink }

func (s markingSink) Recover(_ context.Context, from engine.Recovery) (int64, error) {
	s.writer = from.ID
	held := s.Held()
	if from.Held != nil && held < *from.Held {
		return 0, fmt.Errorf("%s has lost rows that this job wrote, up to batch %d; restore the workspace from a copy, or DROP the table", s.table.name, *from.Held)
	}
	s.overwrite = s.overwrite && held == 0
	return held, nil
}

func (s markingSink) Held() int64 { return s.table.Marker(s.writer) }

func (s markingSink) Commit(b *engine.Batch) error {
	defer s.noteBatch(b)
	if s.pending.len() == 0 && !s.overwrite {
		return nil
	}
	s.batch = b.Number
	return s.apply()
}

// OpenView returns the sink of a materialized view. A job with a checkpoint begins each run with its whole result. If the table has
// a journal it has rows already, and takes only the difference, so that those who read it see no more than what has changed.
// If the job startsOver, the table keeps its rows until the job has read its backlog.
func (t *Table) OpenView(w connectors.Write, startsOver bool) (engine.Sink, error) {
	if t.journal == nil || !w.Checkpointed {
		return t.Writer("").Open(w)
	}
	return &viewSink{Sink: t.jobSink(w), startsOver: startsOver}, nil
}

type viewSink struct {
	*Sink
	startsOver bool
	replaced   bool // the rows that the table had
}

func (s *viewSink) Commit(b *engine.Batch) error {
	if s.startsOver && !s.catchUp.Done(b, s.how) {
		return nil
	} else if !s.replaced && (!b.Replayed || b.Final) {
		result, err := s.pending.finish()
		if err == nil { // the job is the table's only writer
			result, err = s.table.store.net(concat(s.table.Latest().list().inverse(), result), anyOrder)
		}
		if err != nil {
			return err
		}
		s.pending.share(result.blocks...)
		s.replaced = true
	}
	return s.Sink.Commit(b)
}
