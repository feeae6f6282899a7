package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

const (
	// inferenceRounds bounds how far a filter travels against the order of a chain of joins.
	inferenceRounds = 4
	// maxKnownTerms keeps what is known of a deep plan from growing with its depth.
	maxKnownTerms = 32
)

// inferFilters gives each side of a join the filters that its condition implies. From a.k = b.k AND a.k < 5 follows b.k < 5, and from
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) follows a.x = 1 OR a.x = 3. In an editable plan, an edit of one filter would change others.
func (o Options) inferFilters(f forest) forest {
	if o.Editable || o.Expires {
		return f
	}
	var ids expr.Identities
	added := map[int]bool{}
	for range inferenceRounds {
		known, time, before := knownTerms{}, timing{}, len(added)
		inferred := f.rewrite(func(n plan.Node, _ uses) plan.Node {
			join, ok := n.(*plan.Join)
			if !ok || time.matters(n) {
				return n
			}
			sides := slices.Clone(n.Inputs())
			for i, keepsUnmatched := range []bool{join.Kind.KeepsUnmatchedLeft(), join.Kind.KeepsUnmatchedRight()} {
				if keepsUnmatched {
					continue
				}
				for _, term := range impliedTerms(join.Condition, sides[i], known.of(sides[1-i])) {
					if id := ids.Of(term); !added[id] && !slices.ContainsFunc(known.of(sides[i]), term.Equal) {
						added[id], sides[i] = true, plan.NewFilter(sides[i], term)
					}
				}
			}
			return plan.WithInputs(n, sides...)
		})
		if len(added) == before {
			break
		}
		f = o.pushFilters(inferred)
	}
	return f
}

// impliedTerms returns what holds of each row of one side that has a match, given what holds of the other side.
func impliedTerms(condition *expr.Expr, side plan.Node, ofOther []*expr.Expr) (implied []*expr.Expr) {
	own := outputIDs(side)
	for _, term := range condition.Terms(expr.And) {
		if term.Op == expr.Or {
			implied = append(implied, impliedByEach(term, own).Terms(expr.And)...)
		}
		mine, theirs, ok := equalColumns(term, own)
		if !ok {
			continue
		}
		for _, known := range ofOther {
			if known.Columns()[0] == theirs.Index {
				implied = append(implied, plan.Substitute(known, map[int]*expr.Expr{theirs.Index: mine}))
			}
		}
	}
	return implied
}

// impliedByEach returns what an OR says of some columns alone. That is nothing, unless each of its branches says something.
func impliedByEach(or *expr.Expr, columns idSet) *expr.Expr {
	return connect(expr.Or, xslices.Map(or.Args, func(branch *expr.Expr) *expr.Expr {
		return expr.NewAnd(xslices.Filter(branch.Terms(expr.And), func(term *expr.Expr) bool { return columns.covers(term) && isHarmless(term) })...)
	}))
}

// equalColumns takes apart a term that equates one of some columns with another, if nothing can tell two equal values apart. 0.0 and -0.0 can be.
func equalColumns(term *expr.Expr, columns idSet) (inside, outside *expr.Expr, ok bool) {
	if !term.IsCall("=") || term.Args[0].Op != expr.Column || term.Args[1].Op != expr.Column {
		return nil, nil, false
	}
	inside, outside = term.Args[0], term.Args[1]
	if !columns[inside.Index] {
		inside, outside = outside, inside
	}
	t := inside.Type
	return inside, outside, columns[inside.Index] && !columns[outside.Index] && t.Equal(outside.Type) && t.Kind.Layout() != column.Floats && len(t.Fields) == 0
}

// knownTerms remembers, for each node, some conditions on one column each that all its rows meet.
type knownTerms map[plan.Node][]*expr.Expr

func (known knownTerms) of(n plan.Node) []*expr.Expr {
	terms, ok := known[n]
	if !ok {
		has := outputIDs(n)
		terms = xslices.Filter(known.derive(n), has.covers)
		terms = slices.Clip(terms[:min(len(terms), maxKnownTerms)])
		known[n] = terms
	}
	return terms
}

func (known knownTerms) derive(n plan.Node) (terms []*expr.Expr) {
	switch n := n.(type) {
	case *plan.Filter:
		return append(xslices.Filter(n.Condition.Terms(expr.And), func(term *expr.Expr) bool {
			return len(term.Columns()) == 1 && isHarmless(term) && (!term.IsCall("not") || !term.Args[0].IsCall("is null")) // which a key implies
		}), known.of(n.Input)...)
	case *plan.Project:
		for _, term := range known.of(n.Input) {
			id := term.Columns()[0]
			if i := slices.IndexFunc(n.Outputs, func(o plan.Output) bool { return o.Expr.Op == expr.Column && o.Expr.Index == id }); i >= 0 {
				terms = append(terms, plan.Substitute(term, map[int]*expr.Expr{id: n.Outputs[i].Ref()}))
			}
		}
	case *plan.Join:
		if !n.Kind.KeepsUnmatchedRight() {
			terms = known.of(n.Left)
		}
		if !n.Kind.KeepsUnmatchedLeft() && n.Kind.EmitsPairs() {
			terms = append(terms, known.of(n.Right)...)
		}
	case *plan.Aggregate:
		if len(n.Sets) == 0 {
			return known.of(n.Input)
		}
	case *plan.Over, *plan.Limit, *plan.Unnest:
		return known.of(n.Inputs()[0])
	}
	return terms
}
