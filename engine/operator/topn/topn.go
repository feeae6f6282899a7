// Package topn keeps the first rows of each partition, for ORDER BY with LIMIT, ranking filters and deduplication.
package topn

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Spec describes a top-N. It emits top(old+Δ) - top(old) for each partition that a batch changes or, if partitions
// close, top(final) once, where top is the rows ranked above Offset and up to Offset+Count.
// On append-only input a row leaves the state as soon as it falls out of the top; otherwise
// when it is removed. The output has the input's columns, then a BIGINT rank if asked for.
type Spec struct {
	Input         []column.Type
	Partition     []int
	Order         []tuple.SortKey
	Ranking       algebra.OverKind // one that IsRanking
	Offset, Count int64
	WithRank      bool
	Updating      bool
	// Net is set if no batch removes a row that it adds. The last batch then need not store rows that rank below the top.
	Net bool
	// OneRow stores a partition's row without a tree, and without the columns of its key. It needs Deduplicates.
	OneRow bool
	operator.Retention
}

type ranker struct {
	Spec
	// isLocal marks the first stage of a local-global top-N, which partitions the rows by their hashes.
	isLocal bool
	// unordered lists the columns that a stored row has behind its sort key.
	unordered []int
	// bound is that of the one partition, if there is only one.
	bound sharedBound
	operator.KeyedState[*rankState]
	exchange.Exchange
	routers engine.PerWorker[rankRouter]
	workers engine.PerWorker[rankWorker]
}

// rankState holds each partition's rows behind their sort keys.
type rankState struct {
	keys   state.Table
	rows   state.LazyTrees
	first  *state.Blobs // in place of rows, with OneRow
	timers state.Timers
}

func (s *rankState) DeclareState(schema *state.Schema) {
	keys := schema.Keys(&s.keys).With("expiry", &s.timers)
	if s.first != nil {
		keys.With("row", s.first)
		return
	}
	front, rest := keys.LazyTrees("rows", &s.rows)
	front.CountsAsRows()
	rest.CountsAsRows()
}

func (s *rankState) remove(key int32) {
	if s.first != nil {
		s.first.Set(key, nil)
	}
	s.rows.Clear(key)
	s.keys.Remove(key)
	s.timers.Cancel(key)
}

// New returns the operator that spec describes.
func New(spec Spec) engine.Operator {
	if !spec.Updating || len(spec.Partition) > 0 || spec.TTL > 0 || spec.last() > maxLocalTop {
		return newRanker(spec)
	}
	// A single partition would keep only one worker busy. So a local stage finds the top of each
	// key group, and a global stage finds the top of those.
	local := spec
	local.Offset, local.Count, local.WithRank = 0, spec.last(), false
	first := newRanker(local)
	first.isLocal, spec.Net = true, false
	return operator.NewChain(first, newRanker(spec))
}

// maxLocalTop is the longest top that is worth keeping once for each key group.
const maxLocalTop = 10_000

func newRanker(spec Spec) *ranker {
	op := &ranker{Spec: spec}
	for i := range spec.Input {
		inKey := spec.OneRow && slices.Contains(spec.Partition, i)
		if !inKey && !slices.ContainsFunc(spec.Order, func(key tuple.SortKey) bool { return key.Column == i }) {
			op.unordered = append(op.unordered, i)
		}
	}
	op.ExpireBy(spec.Retention, func(shard *rankState) *state.Timers { return &shard.timers })
	if spec.OneRow {
		op.Init("deduplicate", 1, func() *rankState { return &rankState{first: new(state.Blobs)} })
	} else {
		op.Init("top-n", 1, func() *rankState { return &rankState{rows: state.LazyTrees{ClampsAtZero: true}} })
	}
	op.routers.New = func() *rankRouter { return &rankRouter{op: op} }
	op.workers.New = func() *rankWorker { return &rankWorker{op: op, out: newRankWriter(op)} }
	return op
}

// last returns the greatest rank that is emitted.
func (spec *Spec) last() int64 { return spec.Offset + min(spec.Count, engine.EndOfTime-spec.Offset) }

func (op *ranker) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.routers.Prepare(b)
	op.workers.Prepare(b)
	err := op.Fill(b, parents[0], func(t engine.Task, o *exchange.Outbox, c *column.Chunk) error {
		op.routers.Of(t).route(o, c, !op.Updating || (op.Net && b.Final && len(c.Weights) == 0))
		return nil
	})
	if err != nil {
		return engine.Delta{}, err
	}
	horizon := op.Horizon(b)
	due := func(shard *rankState) bool { return horizon == engine.EndOfTime || shard.timers.MayBeDue(horizon) }
	return op.Delta(op.HasChanges, due, func(t engine.Task, group int, shard *rankState, emit engine.Emit) error {
		return op.workers.Of(t).apply(b, group, shard, horizon, emit)
	}), nil
}

func (op *ranker) Partitioning() (spill.Partitioning, bool) {
	partitioning, keyed := spill.ByColumns(op.Partition)
	return partitioning, keyed && (op.Frontier == nil || len(op.Partition) > 1) // a window by itself is as good as one key
}

func (op *ranker) Spawn() spill.Spillable { return newRanker(op.Spec) }

func (op *ranker) EnablePreview(downstream bool) bool { return op.TrackIf(op.NeedsPreview(downstream)) }

func (op *ranker) Fork() (engine.Operator, error) {
	fork := newRanker(op.Spec)
	fork.isLocal = op.isLocal
	return op.ForkInto(fork)
}
