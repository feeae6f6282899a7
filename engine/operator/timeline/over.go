package timeline

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Over emits over(old+Δ) - over(old) for the rows of each partition that a change can
// affect, and keeps every row until it is removed. With Release it emits each row once, when
// that frontier is past it, and keeps only what later rows need: an accumulator, and the rows
// of a frame or a LAG. The output has the input's columns that are not Unread, then one for each call.
type Over struct {
	Input     []column.Type
	Unread    []int
	Partition []int
	// Ties sorts the rows that Order finds equal, but leaves them peers.
	Order, Ties []tuple.SortKey
	Calls       []OverCall
	// Release, if set, is the frontier of Order[0], an ascending time. It is ignored if a call LooksAhead.
	Release engine.Frontier
	// Retention frees partitions. Without Release, it also says when their rows are emitted.
	Retention operator.Retention
	// InputEnd is as in groupby.Spec. It must be nil unless the result updates and nothing frees a partition.
	InputEnd engine.Frontier
	// Once is as in groupby.Spec.
	Once bool
}

// OverCall is one function of an Over. Unless it is an Aggregated, its Call has only Args.
// The Call's Order is its own ORDER BY alone.
type OverCall struct {
	aggregate.Call
	Kind  algebra.OverKind
	N     int64
	Frame algebra.Frame
}

// LooksAhead reports whether a row's value may depend on rows after its peers.
func (c OverCall) LooksAhead() bool { return c.dependsOn().To > 0 }

// dependsOn returns the rows that a row's value depends on.
func (c OverCall) dependsOn() algebra.Frame {
	switch c.Kind {
	case algebra.RowNumber, algebra.Rank, algebra.DenseRank:
		return algebra.Frame{From: algebra.UnboundedPreceding}
	case algebra.Ntile, algebra.PercentRank, algebra.CumeDist:
		return algebra.Frame{From: algebra.UnboundedPreceding, To: algebra.UnboundedFollowing}
	case algebra.Lag:
		return algebra.Frame{From: -c.N}
	case algebra.Lead:
		return algebra.Frame{To: c.N}
	}
	return c.Frame
}

// NewOver returns the operator that spec describes.
func NewOver(spec Over) engine.Operator {
	if slices.ContainsFunc(spec.Calls, OverCall.LooksAhead) {
		spec.Release = nil
	}
	p := newOverPlan(spec)
	op := newTimelineOperator("over", 1, xslices.Pick(p.output, p.emittedColumns), operator.Retention{Frontier: spec.Release}, spec.Retention, p.newState, p.newEvaluator)
	op.forkable, op.windowed, op.deferUntil, op.once = true, spec.Retention.Frontier != nil, spec.InputEnd, spec.Once
	op.partitioning = partitionedBy(spec.Partition)
	return op
}

// overState is one key group's rows, and how far each function has come through them.
type overState struct {
	timeline
	aggregates []*slidingAggregate // by frame
	ranks      []denseRank
}

func (p *overPlan) newState() *overState {
	s := new(overState)
	for _, f := range p.frames {
		s.aggregates = append(s.aggregates, newSlidingAggregate(f.calls, f.mode))
	}
	return s
}

func (s *overState) forget(key int32) {
	s.timeline.forget(key)
	for _, a := range s.aggregates {
		a.clear(key)
	}
	if int(key) < len(s.ranks) {
		s.ranks[key] = denseRank{}
	}
}

func (s *overState) DeclareState(schema *state.Schema) {
	keys, _ := s.declareTimeline(schema)
	keys.With("dense_rank", state.Slice(&s.ranks, func(c *state.Codec, d *denseRank) {
		c.Int("end", &d.end)
		c.Int("groups", &d.groups)
	}))
	for _, a := range s.aggregates {
		a.declare(keys)
	}
}
