package runtime

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// evaluatingScope is a Scope that is also a bind.Evaluator.
type evaluatingScope struct{ *Scope }

// Evaluate runs a query as a job of its own. If that finds a wider type, the whole statement starts again.
func (sc evaluatingScope) Evaluate(q *plan.Query) (*column.Chunk, error) {
	rows := &rowSet{weights: map[string]int64{}}
	open := func(physical.Output, openMode) (engine.Sink, error) { return rows, nil }
	p := &pipeline{scope: sc.Scope, outputs: []Output{{query: q, Label: "PIVOT", isResult: true, TakesRemovals: true, open: open}}}
	if err := p.prepare(); err != nil {
		return nil, err
	}
	sc.learnt.untried = nil
	job := &Job{Finite: true, widening: newWidening(sc.Results, p, sc.learnt.refused)}
	if err := cmp.Or(sc.start(job, p), sc.Context.Err()); err != nil {
		return nil, err
	}
	result := column.NewChunk(column.TypesOf(q.Fields()))
	result.Len = len(rows.weights)
	tuple.Decode(result.Columns, xslices.Map(slices.Sorted(maps.Keys(rows.weights)), column.AsBytes))
	return result, nil
}

// rowSet is a sink that keeps each distinct row of a result, as a tuple.
type rowSet struct {
	mu      sync.Mutex
	weights map[string]int64
}

func (s *rowSet) NewWriter() engine.Writer {
	var encoder tuple.Encoder
	return func(_ *engine.WriteQueue, c *column.Chunk) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for row, encoded := range encoder.Encode(c.Columns, column.AllRows(c.Len)) {
			key := string(encoded)
			if s.weights[key] += c.Weight(row); s.weights[key] == 0 {
				delete(s.weights, key)
			}
		}
		return nil
	}
}

func (*rowSet) Commit(*engine.Batch) error { return nil }
func (*rowSet) Close(error) error          { return nil }
