package join

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// condition is a join's condition, with the ways in which an index can narrow down the pairs to try. Those
// may let through any pair, since the residual is evaluated whole. So they decide speed, and never the result.
type condition struct {
	types      [2][]column.Type
	keys       [2][]int
	nullsMatch []bool
	residual   *expr.Expr // nil if there is none

	// paths has one that finds all pairs. If the residual has an OR, one more may follow for each of its branches.
	paths []accessPath
	// branch, if there are such paths, gives the number of the first that is to find a pair.
	branch *expr.Expr
}

// accessPath has, for each side, what must hold of the rows of a pair besides equal keys.
type accessPath [2]access

// access is one side's part in a path. Its expressions are over that side's columns alone.
type access struct {
	filter *expr.Expr // nil if all rows take part
	// An index sorts each key's rows by the first bound, and searches them by the second too.
	bounds []bound
}

// bound is a comparison of a value of one side with a value of the other.
type bound struct {
	value *expr.Expr
	holds orderings // of this side's value against the other's
}

// orderings is a set of the results of a comparison: <= is less|equal.
type orderings uint8

const (
	less orderings = 1 << iota
	equal
	greater
)

var comparisons = map[string]orderings{"=": equal, "<>": less | greater, "<": less, "<=": less | equal, ">": greater, ">=": greater | equal}

// has reports whether the set holds a result of cmp.Compare.
func (o orderings) has(order int) bool { return o>>uint(order+1)&1 != 0 }

func (o orderings) flipped() orderings { return o&equal | o&less<<2 | o&greater>>2 }

// isOneSided reports whether o is <, <=, > or >=.
func (o orderings) isOneSided() bool { return o&less != 0 != (o&greater != 0) }

// mostBranches bounds the indexes of one side.
const mostBranches = 16

func newCondition(types [2][]column.Type, keys [2][]int, nullsMatch []bool, residual *expr.Expr) *condition {
	c := &condition{types: types, keys: keys, residual: residual, nullsMatch: make([]bool, len(keys[Left]))}
	copy(c.nullsMatch, nullsMatch)
	terms := residual.Terms(expr.And)
	c.paths = []accessPath{c.pathOf(terms, nil)}
	if bounds := c.paths[0][Left].bounds; len(bounds) == 2 || len(bounds) == 1 && bounds[0].holds == equal || residual.Volatility() != expr.Immutable {
		return c
	}
	for _, term := range terms {
		if c.splitOr(term.Terms(expr.Or), terms) {
			break
		}
	}
	return c
}

// splitOr gives each branch a path, and reports whether each has something to narrow by.
func (c *condition) splitOr(branches, terms []*expr.Expr) bool {
	if len(branches) < 2 || len(branches) > mostBranches {
		return false
	}
	paths, number := []accessPath{{}}, []*expr.Expr(nil)
	for i, branch := range branches {
		own := branch.Terms(expr.And)
		if p := c.pathOf(own, own); len(p[Left].bounds) == 0 && p[Left].filter == nil && p[Right].filter == nil {
			return false
		}
		paths = append(paths, c.pathOf(slices.Concat(own, terms), own))
		number = append(number, branch, expr.Const(column.Int.Type(), int64(i+1)))
	}
	c.paths, c.branch = paths, expr.NewCase(append(number, expr.Const(column.Int.Type(), int64(0)))...)
	return true
}

// pathOf takes its bounds from some terms, and its filters from others.
func (c *condition) pathOf(terms, filters []*expr.Expr) (p accessPath) {
	for _, term := range filters {
		if s, own, ok := c.ofOneSide(term); ok && !term.CanFail() {
			p[s].filter = expr.NewAnd(p[s].filter, own)
		}
	}
	var bounds [][2]bound
	for _, term := range terms {
		if b, ok := c.boundsOf(term); ok {
			bounds = append(bounds, b)
		}
	}
	for _, b := range bestBounds(bounds) {
		p[Left].bounds, p[Right].bounds = append(p[Left].bounds, b[Left]), append(p[Right].bounds, b[Right])
	}
	return p
}

// bestBounds prefers an equality, then the two ends of one range, then any inequalities, and last a <>.
func bestBounds(all [][2]bound) [][2]bound {
	oneSided := xslices.Filter(all, func(b [2]bound) bool { return b[Left].holds.isOneSided() })
	if i := slices.IndexFunc(all, func(b [2]bound) bool { return b[Left].holds == equal }); i >= 0 {
		return append([][2]bound{all[i]}, oneSided[:min(len(oneSided), 1)]...)
	}
	for i, a := range oneSided {
		for _, b := range oneSided[i+1:] {
			alike := func(s Side) bool { return slices.Equal(a[s].value.Columns(), b[s].value.Columns()) }
			if alike(Left) || alike(Right) {
				return [][2]bound{a, b}
			}
		}
	}
	if len(oneSided) > 0 {
		return oneSided[:min(len(oneSided), 2)]
	}
	return all[:min(len(all), 1)]
}

// boundsOf recognises a comparison of the two sides.
func (c *condition) boundsOf(term *expr.Expr) (b [2]bound, ok bool) {
	var negation orderings
	if term.IsCall("not") {
		term, negation = term.Args[0], less|equal|greater
	}
	holds, ok := comparisons[term.Name]
	if !ok || term.Op != expr.Call {
		return b, false
	}
	s, first, ok := c.ofOneSide(term.Args[0])
	other, second, otherOK := c.ofOneSide(term.Args[1])
	if !ok || !otherOK || s == other {
		return b, false
	}
	b[s], b[other] = bound{first, holds ^ negation}, bound{second, (holds ^ negation).flipped()}
	return b, true
}

// ofOneSide reports whether e depends on the row of one side and on nothing else. It returns e over that side's columns.
func (c *condition) ofOneSide(e *expr.Expr) (s Side, own *expr.Expr, ok bool) {
	columns, lefts := e.Columns(), len(c.types[Left])
	switch {
	case len(columns) == 0 || e.Volatility() != expr.Immutable:
		return Left, nil, false
	case columns[0] < lefts:
		return Left, e, columns[len(columns)-1] < lefts
	}
	return Right, e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.Column {
			return expr.NewColumn(e.Index-lefts, e.Name, e.Type)
		}
		return e
	}), true
}

// reads returns the columns of a side that its index needs.
func (c *condition) reads(s Side) []int {
	columns := slices.Clone(c.keys[s])
	for _, p := range c.paths {
		columns = append(columns, p[s].filter.Columns()...)
		for _, b := range p[s].bounds {
			columns = append(columns, b.value.Columns()...)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// matchable returns those of a side's rows that have no NULL where it would keep their keys from matching. It may use scratch for them.
func (c *condition) matchable(s Side, in *column.Chunk, rows []int32, scratch *[]int32) []int32 {
	for k, key := range c.keys[s] {
		if v := in.Columns[key]; len(v.Nulls) > 0 && !c.nullsMatch[k] {
			*scratch = column.Where(*scratch, rows, v.Nulls, false)
			rows = *scratch
		}
	}
	return rows
}
