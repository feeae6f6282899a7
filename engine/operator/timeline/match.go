package timeline

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Match emits matches(old+Δ) - matches(old), from the first attempt that read a changed row, and keeps every row
// until it is removed. An attempt is the search for a match that starts at one row. With a Frontier it emits each
// match once, when no later row can alter it, and frees the rows before the earliest undecided attempt.
// The output has the partition's columns, then the measures.
//
// As in Flink, the match that starts first wins, of those the one that ends first, and of those the
// one whose earlier variables take the most rows. An attempt that is undecided at the end of
// the input holds back all later ones, unless Within ends it.
type Match struct {
	Input     []column.Type
	Partition []int
	Order     []tuple.SortKey // the first is a time, ascending
	// Pattern is a sequence of variables. It never matches no rows.
	Pattern []algebra.Variable
	Skip    algebra.SkipKind
	SkipTo  int // an index of Pattern, for SkipToFirst and SkipToLast
	// Within, unless zero, is an exclusive bound on the time from a match's first row to its last.
	Within int64
	// Conditions and measures read References as their columns.
	References []Reference
	Measures   []*expr.Expr
	// Frontier, if set, is that of Order[0].
	Frontier engine.Frontier
	// TTL forgets a partition that has had no input for this long.
	TTL time.Duration
}

// Reference is a value taken from the rows that one variable has matched. Unless it is
// a ReferSummary, its Call has only Args. The Call's Order is its own ORDER BY alone.
type Reference struct {
	aggregate.Call
	Kind     algebra.ReferenceKind
	Variable int // an index of Pattern, or AllVariables
	Offset   int
}

// NewMatch returns the operator that spec describes.
func NewMatch(spec Match) engine.Operator {
	p := newMatchPlan(spec)
	retention := operator.Retention{Frontier: spec.Frontier, TTL: spec.TTL}
	matches := newTimelineOperator("match", 1, slices.Concat(p.keys, p.references), retention, operator.Retention{TTL: spec.TTL}, p.newState, p.newEvaluator)
	measure := p.measure()
	if _, stateful := measure[0].(engine.Stateful); stateful || len(measure) > 1 {
		return operator.NewChain(append([]engine.Operator{matches}, measure...)...)
	}
	matches.partitioning = partitionedBy(spec.Partition)
	return measuredMatches{matches, p, measure[0]}
}

// measuredMatches is a Match whose measures need no state, so that it can spill.
type measuredMatches struct {
	*timelineOperator[*matchState]
	plan    *matchPlan
	measure engine.Operator
}

func (op measuredMatches) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	return operator.Pipeline{op.timelineOperator, op.measure}.Compute(b, parents)
}

// Spawn implements spill.Spillable.
func (op measuredMatches) Spawn() spill.Spillable {
	return measuredMatches{op.remake(), op.plan, op.plan.measure()[0]}
}

// matchState is one key group's rows, and how far matching has come through them.
type matchState struct {
	timeline
	summaries []*slidingAggregate // by reference, or nil
	// With a frontier: by key, the partial matches of the attempt that starts at its first row.
	pending state.Blobs
	// Without one: by entry, the end of the rows that earlier attempts read,
	// or noAttempt if no attempt starts at the entry's first copy.
	seen []int64
}

const noAttempt = engine.EndOfTime

func (p *matchPlan) newState() *matchState {
	s := &matchState{summaries: make([]*slidingAggregate, len(p.References))}
	for i, ref := range p.References {
		if ref.Kind == algebra.ReferSummary {
			ref.Order = slices.Concat(ref.Order, p.Order)
			s.summaries[i] = newSlidingAggregate([]aggregate.Call{ref.Call}, aggregate.Mode{Updating: true})
		}
	}
	return s
}

func (s *matchState) eachSummary(yield func(*slidingAggregate) bool) {
	for _, a := range s.summaries {
		if a != nil && !yield(a) {
			return
		}
	}
}

func (s *matchState) forget(key int32) {
	s.pending.Grow(s.keys.IDs())
	s.pending.Set(key, nil)
	s.timeline.forget(key)
	for a := range s.eachSummary {
		a.clear(key)
	}
}

func (s *matchState) DeclareState(schema *state.Schema) {
	keys, rows := s.declareTimeline(schema)
	keys.With("pending", &s.pending)
	rows.With("seen", state.Slice(&s.seen, state.Integer))
	for a := range s.eachSummary {
		a.declare(keys)
	}
}
