package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// listMaker says how a function that yields rows makes their list: by a scalar function, and any further argument of that.
type listMaker struct{ function, argument string }

// rowFunctions are the functions that yield a row for each element of a list.
var rowFunctions = map[string]listMaker{
	"unnest":                    {},
	"explode":                   {},
	"json_array_elements":       {"json_extract", "$[*]"},
	"jsonb_array_elements":      {"json_extract", "$[*]"},
	"json_array_elements_text":  {"json_extract_string", "$[*]"},
	"jsonb_array_elements_text": {"json_extract_string", "$[*]"},
	"json_object_keys":          {function: "json_keys"},
	"jsonb_object_keys":         {function: "json_keys"},
	"regexp_split_to_table":     {function: "regexp_split_to_array"},
	"string_to_table":           {function: "split"},
}

// unnestCall binds UNNEST in a select list, or another of rowFunctions.
func (b *Binder) unnestCall(e *ast.Call, s *scope) *expr.Expr {
	return b.element(e, b.unnestOperand(e, s), isRecursive(e), s.block)
}

// unnestOperand binds what a call unnests.
func (b *Binder) unnestOperand(e *ast.Call, s *scope) *expr.Expr {
	s.require(e, unnests, upperName(e))
	checkNoModifiers(e)
	args, maker := b.exprs(e.Args, s.in("the argument of "+upperName(e), s.allowed&^unnests)), rowFunctions[e.Name]
	if maker.function == "" || maker.argument != "" {
		checkArity(e, 1, 1)
	}
	if maker.argument != "" {
		args = append(args, expr.Const(column.String.Type(), maker.argument))
	}
	if maker.function == "" {
		return args[0]
	}
	return b.call(e, maker.function, args...)
}

func isRecursive(e *ast.Call) (recursive bool) {
	for _, arg := range e.Named {
		flag, ok := arg.Value.(*ast.Literal)
		if !ok || flag.Kind != ast.BoolLiteral || !strings.EqualFold(arg.Name.Name, "recursive") {
			fail(arg.Name, "the only option of %s is recursive := TRUE", upperName(e))
		}
		recursive = flag.Value == "true"
	}
	return recursive
}

// element returns the placeholder for each element of a list. If recursive is set, lists within it are flattened first.
func (b *Binder) element(e *ast.Call, list *expr.Expr, recursive bool, qb *queryBlock) *expr.Expr {
	if list.Type.Kind != column.Array {
		fail(e.Args[0], "in a select list, %s needs an ARRAY, and this is %s; SPLIT makes one of text, MAP_ENTRIES of a MAP, and ::JSON[] of JSON",
			upperName(e), list.Type)
	}
	for recursive && list.Type.Fields[0].Type.Kind == column.Array {
		list = b.call(e, "flatten", list)
	}
	output := b.ids.New(e.Name, list.Type.Fields[0].Type)
	element, isNew := qb.placeholder(fmt.Sprint("unnest ", qb.grouping.ids.Of(list)), output, unnests)
	if isNew {
		qb.unnested = append(qb.unnested, plan.List{Expr: list, Outputs: []plan.Column{output}})
	}
	return element
}

// unnestedItems returns the items of a call of UNNEST: one for each field of a ROW, or else one. It returns nil for any other item.
func (b *Binder) unnestedItems(item ast.SelectItem, s *scope) []*selectItem {
	e, ok := item.Expr.(*ast.Call)
	if !ok || e.Name != "unnest" || e.Over != nil || b.catalog.Function(e.Name) != nil {
		return nil
	}
	value, recursive := b.unnestOperand(e, s), isRecursive(e)
	if value.Type.Kind != column.Row {
		if value = b.element(e, value, recursive, s.block); !recursive || value.Type.Kind != column.Row {
			return []*selectItem{{name: cmp.Or(item.Alias.Name, e.Text()), alias: item.Alias.Name, scope: s, value: value}}
		}
	}
	if item.Alias.Name != "" {
		fail(item.Alias, "this makes a column of each field, so it takes no name")
	}
	return xslices.Map(spreadFields(value, recursive), func(f binding) *selectItem {
		return &selectItem{name: f.name, alias: f.name, scope: s, value: f.value}
	})
}

func spreadFields(row *expr.Expr, recursive bool) (fields []binding) {
	for _, f := range rowFields(row) {
		if recursive && f.value.Type.Kind == column.Row {
			fields = append(fields, spreadFields(f.value, recursive)...)
		} else {
			fields = append(fields, f)
		}
	}
	return fields
}

// withListsForElements returns e with each unnested element replaced by its list, to show which columns it depends on.
func (qb *queryBlock) withListsForElements(e *expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		for _, list := range qb.unnested {
			if part.Op == expr.Column && part.Index == list.Outputs[0].ID {
				return list.Expr
			}
		}
		return nil
	})
}

// unnestGroupKeys unnests the lists whose elements are grouped by. As in PostgreSQL, that comes before the grouping, and others after it.
func (b *Binder) unnestGroupKeys(qb *queryBlock, input plan.Node) plan.Node {
	var early []plan.List
	qb.unnested = slices.DeleteFunc(qb.unnested, func(list plan.List) bool {
		id := list.Outputs[0].ID
		if !slices.ContainsFunc(qb.grouping.keys, func(key *groupKey) bool { return slices.Contains(key.value.Columns(), id) }) {
			return false
		}
		if slices.ContainsFunc(b.reads(list.Expr), func(id int) bool { return qb.features[id] != 0 }) {
			fail(qb.GroupBy, "the elements of an aggregate or a window function cannot be grouped by; unnest them in a subquery")
		}
		early, qb.scope.columns = append(early, list), append(slices.Clip(qb.scope.columns), bindingOf(list.Outputs[0]))
		return true
	})
	return b.unnestLists(input, early)
}

// unnestLists repeats each row for the elements of the lists, which run side by side.
func (b *Binder) unnestLists(input plan.Node, lists []plan.List) plan.Node {
	if len(lists) == 0 {
		return input
	}
	for _, list := range lists {
		input = b.joinSubqueries(input, list.Expr)
	}
	return &plan.Unnest{Input: input, Lists: lists}
}
