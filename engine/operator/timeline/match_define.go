package timeline

import (
	"cmp"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// The verdicts of a condition that is evaluated before matching asks for it.
const (
	rejected byte = iota
	accepted
	undecided
)

// defineEvaluator evaluates the DEFINE conditions, and the references of DEFINE and MEASURES, over one key's rows.
// Once err is set, its results are meaningless.
type defineEvaluator struct {
	plan *matchPlan
	b    *engine.Batch
	own  *matchState
	s    *rowRange
	err  error

	lookbacks  lookbacks
	conditions []*expr.Program
	values     *column.Chunk // one row of references
	row        *column.Chunk
	mover      frameMover
	names      [][]byte
	null       []byte
	summary    []byte
	valid      []int32
}

func newDefineEvaluator(p *matchPlan) *defineEvaluator {
	r := &defineEvaluator{
		plan: p, values: column.NewChunk(p.references), null: tuple.Nulls(1),
		row: column.NewChunk(p.Input), mover: frameMover{layout: timedLayout{rest: xslices.Range(0, len(p.Input))}, chunk: column.NewChunk(p.Input)},
	}
	r.values.Reset(1)
	r.lookbacks.init(p)
	for _, v := range p.Pattern {
		r.conditions = append(r.conditions, expr.Compile(v.Condition))
		r.names = append(r.names, tuple.AppendValue(nil, column.VectorOf(column.String.Type(), v.Name), 0))
	}
	return r
}

// begin starts on the ranges of some keys. nextKey must be called with each in turn.
func (r *defineEvaluator) begin(b *engine.Batch, own *matchState, ranges []rowRange) {
	r.b, r.own = b, own
	r.lookbacks.begin(ranges)
}

func (r *defineEvaluator) nextKey(s *rowRange) {
	r.s = s
	r.lookbacks.nextKey(s)
}

// holds reports whether the last row of a partial match meets its variable's condition.
func (r *defineEvaluator) holds(m partialMatch) bool {
	verdict := undecided
	if v := &r.plan.variables[m.variable()]; v.ofRow != nil {
		verdict = r.s.at(m.end - 1).ties()[m.variable()]
	} else if v.looksBack {
		verdict = r.lookbacks.verdict(m, r.conditions[m.variable()])
	}
	return verdict == accepted || verdict == undecided && r.evaluate(m)
}

// evaluate is holds for a row whose verdict is not known.
func (r *defineEvaluator) evaluate(m partialMatch) bool {
	for _, ref := range r.plan.variables[m.variable()].reads {
		value, into := r.valueOf(ref, m), r.values.Columns[ref]
		if r.plan.References[ref].Kind != algebra.ReferSummary { // whose value is there already
			into.Reset(1)
			tuple.ReadValue(value, into, 0)
		}
	}
	condition := r.conditions[m.variable()]
	condition.Seed(r.b.Time.UnixMicro(), r.b.Seed, uint64(m.end))
	condition.Load(r.values)
	rows, err := operator.RejectFaults(r.b, condition, r.values, condition.Select(0, column.AllRows(1)), &r.valid)
	r.err = cmp.Or(r.err, err)
	return len(rows) > 0
}

// valueOf returns a reference's value as a tuple, which is valid until the next call.
func (r *defineEvaluator) valueOf(index int, m partialMatch) []byte {
	ref := &r.plan.References[index]
	if ref.Kind == algebra.ReferClassifier {
		last := m.variable()
		for m.rows(last).len() == 0 {
			last--
		}
		return r.names[last]
	}
	if ref.Kind == algebra.ReferSummary {
		return r.summarize(index, m.rows(ref.Variable))
	} else if ordinal := ref.ordinalIn(m.rows(ref.Variable)); ordinal != noOrdinal {
		return r.field(ordinal, ref.Args[0])
	}
	return r.null
}

// ordinalIn returns which of its variable's rows a ReferFirst or a ReferLast reads, or noOrdinal.
func (r *Reference) ordinalIn(rows span) int64 {
	switch offset := int64(r.Offset); {
	case offset >= rows.len():
		return noOrdinal
	case r.Kind == algebra.ReferFirst:
		return rows.from + offset
	default:
		return rows.to - 1 - offset
	}
}

// field returns the tuple of one column of the row at an ordinal.
func (r *defineEvaluator) field(ordinal int64, index int) []byte {
	var value []byte
	rest := r.s.at(ordinal).row()
	for _, v := range r.row.Columns[:index+1] {
		v.Reset(1)
		value, rest = rest, tuple.ReadValue(rest, v, 0)
	}
	return value[:len(value)-len(rest)]
}

// summarize slides a reference's aggregate to some rows, and leaves its result in r.values too.
func (r *defineEvaluator) summarize(index int, rows span) []byte {
	a, result := r.own.summaries[index], r.values.Columns[index:index+1]
	r.mover.move(a, r.s, rows)
	r.mover.apply(a)
	if err := a.groups.Result(onlyKey(r.s.key), result); err != nil {
		r.err = cmp.Or(r.err, err)
		result[0].SetNull(0)
	}
	r.summary = tuple.AppendValue(r.summary[:0], result[0], 0)
	return r.summary
}
