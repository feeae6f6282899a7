package timeline

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/xslices"
)

// matchPlan is a Match with what follows from its pattern worked out.
type matchPlan struct {
	Match
	keys, references []column.Type
	variables        []matchVariable
	measured         []bool // by reference
}

type matchVariable struct {
	algebra.Variable
	// ofRow is the condition over the input's columns, if it reads only the row in question.
	ofRow *expr.Expr
	reads []int // the references of the condition
	// looksBack is set if it reads other rows too, and lookbacks can evaluate it.
	looksBack bool
	// possessive is set if the variable gives up no row that it could take.
	possessive bool
	// yields is set if, other things being equal, a row that it could take goes to a later variable.
	// Only a pattern that ends in a greedy variable, which Flink does not allow, needs that.
	yields bool
	// mayEnd is set if a match can end here, because all later variables are optional and none is possessive.
	mayEnd bool
	// memoryless is set if it can take any number of rows, and neither its condition nor a later one
	// reads earlier rows. All partial matches that have reached it then have the same future.
	memoryless bool
}

func newMatchPlan(spec Match) *matchPlan {
	p := &matchPlan{
		Match: spec, keys: xslices.Pick(spec.Input, spec.Partition),
		variables: make([]matchVariable, len(spec.Pattern)), measured: make([]bool, len(spec.References)),
	}
	for _, ref := range spec.References {
		p.references = append(p.references, ref.resultType(spec.Input))
	}
	for _, measure := range spec.Measures {
		for _, ref := range measure.Columns() {
			p.measured[ref] = true
		}
	}
	mayEnd, memoryless := true, true
	for i, v := range slices.Backward(spec.Pattern) {
		planned := matchVariable{Variable: v, ofRow: p.overRow(i), reads: v.Condition.Columns(), mayEnd: mayEnd}
		planned.looksBack = planned.ofRow == nil && v.Condition.Volatility() == expr.Immutable && len(planned.reads) <= maxDistances &&
			xslices.Every(planned.reads, func(ref int) bool { return spec.References[ref].readsOneRow() })
		planned.possessive = !v.Reluctant && v.Min != v.Max && v.Max != 1
		planned.yields = v.Reluctant && p.variables[len(p.variables)-1].possessive
		mayEnd, memoryless = mayEnd && v.Min == 0 && !planned.possessive, memoryless && planned.ofRow != nil
		planned.memoryless = memoryless && v.Max < 0
		p.variables[i] = planned
	}
	return p
}

func (r Reference) readsOneRow() bool {
	return r.Kind == algebra.ReferFirst || r.Kind == algebra.ReferLast
}

func (r Reference) resultType(input []column.Type) column.Type {
	switch r.Kind {
	case algebra.ReferSummary:
		return r.Function.Type
	case algebra.ReferClassifier:
		return column.String.Type()
	}
	return input[r.Args[0]]
}

// overRow returns a variable's condition over the input's columns, or nil if it needs more than one row.
func (p *matchPlan) overRow(variable int) *expr.Expr {
	condition := p.Pattern[variable].Condition
	needsMore := slices.ContainsFunc(condition.Columns(), func(i int) bool {
		ref := p.References[i]
		ofOther := ref.Variable != variable && ref.Variable != algebra.AllVariables
		return ofOther || ref.Kind != algebra.ReferLast || ref.Offset != 0
	})
	if needsMore || condition.Volatility() != expr.Immutable {
		return nil
	}
	return renumbered(condition, func(ref int) int { return p.References[ref].Args[0] })
}

func renumbered(e *expr.Expr, index func(int) int) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Op != expr.Column {
			return e
		}
		return expr.NewColumn(index(e.Index), e.Name, e.Type)
	})
}

// measure returns the operators that turn each match's keys and references into the output.
func (p *matchPlan) measure() []engine.Operator {
	found := slices.Concat(p.keys, p.references)
	var measures []*expr.Expr
	types := slices.Clone(found)
	for _, e := range p.Measures {
		measures = append(measures, renumbered(e, func(ref int) int { return len(p.keys) + ref }))
		types = append(types, e.Type)
	}
	columns := make([]*expr.Expr, len(types))
	for i, t := range types {
		columns[i] = expr.NewColumn(i, "", t)
	}
	keys := columns[:len(p.keys)]
	volatility := (&expr.Expr{Op: expr.Coalesce, Args: measures}).Volatility()
	beside := func(others []*expr.Expr) engine.Operator {
		calc := operator.NewCalc(nil, slices.Concat(others, measures), 0)
		if volatility == expr.PerRow {
			return materialize.WithSortedInput(found, calc)
		}
		return calc
	}
	if p.Frontier != nil || volatility == expr.Immutable {
		return []engine.Operator{beside(keys)}
	}
	return []engine.Operator{
		beside(columns[:len(found)]),
		materialize.NewRemember(materialize.Remember{Input: types, Stable: len(found)}),
		operator.NewCalc(nil, slices.Concat(keys, columns[len(found):]), 0),
	}
}
