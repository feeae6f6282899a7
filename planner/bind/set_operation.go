package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// setOperation binds UNION, INTERSECT or EXCEPT. All begin as one union of both sides.
func (b *Binder) setOperation(op *ast.SetOp, outer *scope) relation {
	left, right := b.queryBody(op.Left, outer), b.queryBody(op.Right, outer)
	if op.ByName {
		sides := b.alignByName(op, left, right)
		left, right = sides[0], sides[1]
	}
	width := len(left.columns)
	if len(right.columns) != width {
		fail(op.Right, "this side has %s and the other has %d; both must have as many", plural(len(right.columns), "column"), width)
	}
	union := &plan.Union{}
	var lefts, rights []*expr.Expr
	for i, c := range left.columns {
		pair, err := b.env.UnifyColumns(c.value, right.columns[i].value)
		if err != nil {
			fail(op.Right, "in column %d, %s: %w", i+1, column.QuoteName(c.name), err)
		}
		lefts, rights = append(lefts, pair[0]), append(rights, pair[1])
		union.Outputs = append(union.Outputs, b.ids.New(c.name, pair[0].Type))
	}
	r := relation{node: union, columns: xslices.Map(union.Outputs, bindingOf)}
	keys := plan.IDsOf(union.Outputs)
	if op.Op != ast.Union {
		yes, no := expr.Bool(true), expr.Bool(false)
		lefts, rights = append(lefts, yes, no), append(rights, no, yes)
		union.Outputs = append(union.Outputs, b.ids.New("is_left", yes.Type), b.ids.New("is_right", yes.Type))
	}
	union.Branches = []plan.Branch{b.branch(left.node, lefts), b.branch(right.node, rights)}
	switch {
	case op.Op != ast.Union:
		r.node = b.compareCounts(op, &plan.Aggregate{Input: union, Keys: keys, Calls: []plan.Call{
			b.countWhere(op, "lefts", union.Outputs[width]), b.countWhere(op, "rights", union.Outputs[width+1]),
		}})
	case !op.All:
		r.node = &plan.Aggregate{Input: union, Keys: keys}
	}
	return r
}

// alignByName gives each relation the columns of all, in the order of their first appearance. The values of those that it lacks are NULL.
func (b *Binder) alignByName(at ast.Node, sides ...relation) []relation {
	var all []binding
	places := map[string]int{}
	own := make([]map[int]*expr.Expr, len(sides))
	for i, side := range sides {
		own[i] = map[int]*expr.Expr{}
		for _, c := range side.columns {
			name := strings.ToLower(c.name)
			if len(matching(side.columns, name, func(c binding) string { return strings.ToLower(c.name) })) > 1 {
				name = c.name // only its case tells it from another
			}
			place, ok := places[name]
			if !ok {
				place, places[name], all = len(all), len(all), append(all, c)
			}
			if own[i][place] != nil {
				fail(at, "one side has two columns named %q; rename one with AS", c.name)
			}
			own[i][place] = c.value
		}
	}
	checkWidth(at, len(all))
	aligned := make([]relation, len(sides))
	for i, side := range sides {
		aligned[i] = relation{node: side.node, columns: slices.Clone(all)}
		for place := range all {
			aligned[i].columns[place].value = cmp.Or(own[i][place], expr.Null(column.Null.Type()))
		}
	}
	return aligned
}

func (b *Binder) countWhere(at ast.Node, name string, condition plan.Column) plan.Call {
	bound := b.builtinAggregate(at, "count")
	return plan.Call{Output: b.ids.New(name, bound.Type), Function: bound, Filter: condition.ID}
}

// compareCounts yields each row as often as INTERSECT or EXCEPT does, given its count on each side.
func (b *Binder) compareCounts(op *ast.SetOp, counts *plan.Aggregate) plan.Node {
	left, right, zero := counts.Calls[0].Output.Ref(), counts.Calls[1].Output.Ref(), bigint(0)
	times := b.call(op, "least", left, right)
	switch {
	case op.Op == ast.Except && !op.All:
		return plan.NewFilter(counts, b.call(op, "=", right, zero))
	case op.Op == ast.Except:
		times = b.call(op, "-", left, right)
	}
	present := plan.NewFilter(counts, b.call(op, ">", times, zero))
	if !op.All {
		return present
	}
	return &plan.Unnest{Input: present, Lists: []plan.List{b.rangeList(op, "copy", times)}}
}

// rangeList returns the list from 0 up to, but not including, n.
func (b *Binder) rangeList(at ast.Node, name string, n *expr.Expr) plan.List {
	list := b.call(at, "array_range", n)
	return plan.List{Expr: list, Outputs: []plan.Column{b.ids.New(name, list.Type.Fields[0].Type)}}
}
