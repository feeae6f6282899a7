package estimate

import (
	"maps"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// The shares of rows that are taken to pass a term, when nothing better is known.
const (
	usualShare = 0.3
	nullShare  = 0.1
)

// Selectivity returns the share of r's rows that meet a condition.
func (r Relation) Selectivity(condition *expr.Expr) float64 {
	return r.filtered(condition.Terms(expr.And)).Rows / r.Rows
}

// filtered returns the rows of r that meet all terms.
func (r Relation) filtered(terms []*expr.Expr) Relation {
	f, after := filter{r, map[origin][]int32{}, map[int]span{}}, r
	after.columns = maps.Clone(r.columns)
	for _, term := range terms {
		share := f.pass(term)
		after.Rows *= share
		if ids := term.Columns(); len(ids) == 1 && after.columns != nil {
			c := after.column(ids[0])
			c.domain = max(c.domain*share, 1)
			after.columns[ids[0]] = c
		}
	}
	return after
}

// filter holds what the earlier terms of a condition have left, so that terms which go together are not taken for independent.
type filter struct {
	Relation
	sampled map[origin][]int32
	spans   map[int]span // by column
}

// pass returns the share of the rows that met the earlier terms which meet this one too.
func (f filter) pass(term *expr.Expr) float64 {
	t, value := f.overSample(term)
	if value == nil || !t.represents(value) {
		return f.guess(term)
	}
	before, ok := f.sampled[t]
	if !ok {
		before = column.AllRows(t.Sample.Len)
	}
	if len(before) == 0 {
		return f.guess(term)
	}
	f.sampled[t] = t.selected(value, before)
	if passed := len(f.sampled[t]); passed > 0 {
		return float64(passed) / float64(len(before))
	}
	return min(0.5/float64(len(before)), f.guess(term))
}

// guess is pass for a term that no sample can judge.
func (f filter) guess(term *expr.Expr) float64 {
	switch c, compares := plan.ComparisonOf(term); {
	case term.Op == expr.Literal && term.IsBool(true):
		return 1
	case term.Op == expr.Literal:
		return 0
	case term.Op == expr.Or:
		fails := 1.0
		for _, branch := range term.Args {
			fails *= 1 - f.guessAlone(branch)
		}
		return 1 - fails
	case compares && c.IsEquality():
		return 1 / max(f.Column(c.Left).domain, f.Column(c.Right).domain, 1)
	case compares:
		return f.guessRange(c)
	case term.IsCall("<>"):
		return 1 - 1/max(f.Column(term.Args[0]).domain, f.Column(term.Args[1]).domain, 2)
	case term.IsCall("in"):
		return min(float64(len(term.Args)-1)/max(f.Column(term.Args[0]).domain, 1), 1)
	case term.IsCall("not"):
		return max(1-f.guessAlone(term.Args[0]), nullShare)
	case term.IsCall("is null"):
		return nullShare
	}
	return usualShare
}

// guessAlone is guess for a part of a term, which has no bearing on other terms.
func (f filter) guessAlone(condition *expr.Expr) float64 {
	f.spans = map[int]span{}
	share := 1.0
	for _, term := range condition.Terms(expr.And) {
		share *= f.guess(term)
	}
	return share
}

// span is the range of a column's values.
type span struct{ low, high float64 }

// guessRange takes the values of a column to be spread evenly between its bounds.
func (f filter) guessRange(c plan.Comparison) float64 {
	if c.Left.Op == expr.Literal {
		c = c.Flipped()
	}
	subject := f.Column(c.Left)
	if c.Left.Op != expr.Column || c.Right.Op != expr.Literal || subject.value == nil || subject.value.Op != expr.Column {
		return usualShare
	}
	before, ok := f.spans[c.Left.Index]
	if !ok {
		before = subject.spans[subject.value.Index]
	}
	bound, isNumber := number(c.Right.Value, 0)
	if !isNumber || !(before.low < before.high) {
		return usualShare
	}
	after := span{max(before.low, bound), before.high}
	if c.Op == "<" || c.Op == "<=" {
		after = span{before.low, min(before.high, bound)}
	}
	f.spans[c.Left.Index] = after
	return max((after.high-after.low)/(before.high-before.low), 1/float64(subject.Sample.Len))
}
