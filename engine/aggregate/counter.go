package aggregate

import (
	"bytes"
	"iter"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/tuple"
)

func counterFunctions() []*Function {
	return []*Function{{
		Name: "counter_increase", Signature: "COUNTER_INCREASE(timestamp, number)",
		Doc: "Returns how much a counter grew from its first sample to its last, in order of time. " +
			"A fall is a reset to zero. It is NULL for one sample, and keeps every sample.",
		Example: "counter_increase(TO_TIMESTAMP(n), n * 10 % 65)", Want: "15", arity: 2, bind: bindCounter(false),
	}, {
		Name: "counter_rate", Signature: "COUNTER_RATE(timestamp, number)",
		Doc:     "Returns COUNTER_INCREASE per second between the first sample and the last, or NULL if no time has passed.",
		Example: "counter_rate(TO_TIMESTAMP(n), n * 10 % 65)", Want: "2.5", arity: 2, bind: bindCounter(true),
	}}
}

func bindCounter(perSecond bool) binder {
	return func(env function.Env, args []*expr.Expr) (_ *Bound, err error) {
		time, value := args[0], args[1]
		if !time.Type.Kind.IsTimestamp() || !value.Type.Kind.IsNumeric() {
			return nil, nil
		}
		if perSecond {
			if value, err = env.Cast(value, column.Double.Type()); err != nil {
				return nil, err
			}
		}
		sum, err := summing(env, []*expr.Expr{value}, false)
		if err != nil {
			return nil, err
		}
		zero := tuple.AppendValue(nil, column.NewVector(value.Type, 1), 0)
		return &Bound{Args: []*expr.Expr{time, value}, Type: sum.Type, new: func(mode Mode) Accumulator {
			if mode.Partial {
				return new(valueBuffer)
			}
			return &counter{perSecond: perSecond, steps: sum.new(mode), zero: zero, decoded: []*column.Vector{column.NewVector(value.Type, 0)}}
		}}, nil
	}
}

// counter keeps Σ step(a, b) over neighbouring samples, where step is b - a, or b if that is less than a.
// A sample that comes or goes changes only the steps beside it, and the sum is exact, so arrival order leaves no trace.
type counter struct {
	entryEncoder
	perSecond bool
	samples   state.Trees // a time, then a value
	// steps is a SUM. Each step counts as one of its rows, so it is NULL if there is none.
	steps Accumulator
	zero  []byte

	// The terms that have yet to be added to steps.
	terms   [][]byte
	pending Input
	copies  column.Arena
	decoded []*column.Vector
}

func (a *counter) change(group int32, sample []byte, count int64) {
	if count == 0 {
		return
	}
	// While a batch is being applied, a sample may be here with a negative count.
	entry, weight := a.samples.Add(group, sample, count), int64(1)
	if entry == state.None {
		weight = -1
	} else if a.samples.Count(entry) != count {
		return
	}
	before, after := a.neighbour(a.samples.Descend(group, sample), entry), a.neighbour(a.samples.Ascend(group, sample), entry)
	a.step(group, before, after, -weight)
	a.step(group, before, sample, weight)
	a.step(group, sample, after, weight)
	if len(a.terms) >= column.ChunkRows-9 { // three terms for each of those steps
		a.flush()
	}
}

// neighbour returns the first of some samples other than self, or nil.
func (a *counter) neighbour(entries iter.Seq[int32], self int32) []byte {
	for entry := range entries {
		if entry != self {
			return a.samples.Value(entry)
		}
	}
	return nil
}

func (a *counter) step(group int32, from, to []byte, weight int64) {
	if from == nil || to == nil {
		return
	}
	from, to = skipInt(from), skipInt(to)
	if a.term(group, to, weight); bytes.Compare(from, to) <= 0 {
		a.term(group, from, -weight)
		a.term(group, a.zero, weight)
	}
}

func (a *counter) term(group int32, value []byte, weight int64) {
	a.terms = append(a.terms, a.copies.CopyBytes(value))
	a.pending.Groups, a.pending.Weights = append(a.pending.Groups, group), append(a.pending.Weights, weight)
}

func (a *counter) flush() {
	tuple.Decode(a.decoded, a.terms)
	a.pending.Rows, a.pending.Args = column.AllRows(len(a.terms)), a.decoded
	a.steps.Add(a.pending)
	a.terms, a.pending.Groups, a.pending.Weights = a.terms[:0], a.pending.Groups[:0], a.pending.Weights[:0]
	a.copies.Reset()
}

func (a *counter) Add(in Input) {
	for i, sample := range a.encode(in) {
		a.change(in.Groups[in.Rows[i]], sample, in.weight(in.Rows[i]))
	}
	a.flush()
}

func (a *counter) Merge(into []int32, other Accumulator, from []int32) {
	mergeEntries(into, other, from, func(group int32, samples []state.Counted) {
		for _, sample := range samples {
			a.change(group, sample.Value, sample.Count)
		}
	})
	a.flush()
}

func (a *counter) appendEntries(dst []state.Counted, group int32) []state.Counted {
	return appendTree(dst, &a.samples, group)
}

func (a *counter) Result(groups []int32, out *column.Vector) error {
	if err := a.steps.Result(groups, out); err != nil || !a.perSecond {
		return err
	}
	for i, group := range groups {
		if out.IsNull(i) {
			continue
		}
		start, _ := tuple.ReadInt(a.samples.Value(a.samples.First(group)))
		if end, _ := tuple.ReadInt(a.samples.Value(a.samples.Last(group))); end > start {
			out.Floats[i] /= float64(end-start) / float64(text.Second)
		} else {
			out.SetNull(i)
		}
	}
	return nil
}

func (a *counter) Grow(n int) { a.steps.Grow(n) }

func (a *counter) Clear(groups []int32) {
	a.steps.Clear(groups)
	for _, group := range groups {
		a.samples.Clear(group)
	}
}

func (a *counter) Reset() {
	a.steps.Reset()
	a.samples.Reset()
}

func (a *counter) Declare(groups *state.Set) {
	a.steps.Declare(groups)
	groups.Trees("samples", &a.samples)
}
