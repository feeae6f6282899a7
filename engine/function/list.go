package function

import (
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// listFunctions are DuckDB's functions of arrays. Where Flink has the same but for NULLs, they are written in terms of Flink's.
func listFunctions() []*Function {
	const one, element = "a ARRAY -> ", "a ARRAY, element ANY -> "
	return []*Function{{
		Name: "list_slice", Signature: "s STRING, from INT, to INT -> STRING | a ARRAY, from INT, to INT -> ARRAY",
		Doc: "The characters or elements between two positions, both included. Negative positions count from the end. " +
			"Write `x[from:to]`, where either may be left out.",
		Example: "'abcdef'[2:-3]", Want: "bcd",
		bind: byOverload{bindFunc(bindTextSlice), bindFunc(func(c *call) *expr.Expr {
			// ARRAY_SLICE takes 0 for 1, so an end of 0 needs a start beyond that.
			return c.call("array_slice", c.args[0], c.choose(c.call("=", c.args[2], intConst(0)), intConst(2), c.args[1]), c.args[2])
		})},
	}, {
		Name: "list_contains", Aliases: []string{"list_has", "array_has"}, Signature: element + "BOOLEAN",
		Doc:     "Whether an array holds a value, or NULL if the value is NULL.",
		Example: "LIST_CONTAINS(['a', 'b'], 'b')", Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr { return c.unlessNull(c.args[1], c.call("array_contains", c.args...)) }),
	}, {
		Name: "list_position", Aliases: []string{"list_indexof", "array_indexof"}, Signature: element + "INT",
		Doc:     "Where a value first occurs, counted from 1, or NULL if it does not.",
		Example: "LIST_POSITION(['a', 'b'], 'c')", Want: "NULL",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("nullif", c.call("array_position", c.args...), intConst(0)) }),
	}, {
		Name: "list_has_any", Aliases: []string{"array_has_any", "arrays_overlap"}, Signature: "a ARRAY, b ARRAY -> BOOLEAN",
		Doc:     "Whether two arrays share an element other than NULL. Also `a && b`.",
		Example: "[1, 2] && [2, 3]", Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("not", c.isEmpty(c.call("list_intersect", c.args...))) }),
	}, {
		Name: "list_has_all", Aliases: []string{"array_has_all"}, Signature: "a ARRAY, b ARRAY -> BOOLEAN",
		Doc:     "Whether a holds each element of b other than NULL.",
		Example: "LIST_HAS_ALL([1, 2, 3], [3, 1])", Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.isEmpty(c.call("array_except", c.withoutNulls(c.args[1]), c.args[0]))
		}),
	}, {
		Name: "any of", Signature: "x ANY, a ARRAY, operator STRING -> BOOLEAN", bind: quantified(true),
		Doc:     "Whether a comparison or a pattern match holds for some element. `x IN a` is `x = ANY (a)`.",
		Example: "503 = ANY ([502, 503])", Want: "TRUE",
	}, {
		Name: "all of", Signature: "x ANY, a ARRAY, operator STRING -> BOOLEAN", bind: quantified(false),
		Doc:     "Whether a comparison or a pattern match holds for every element.",
		Example: "'/api' NOT LIKE ALL (['%.css', '%.js'])", Want: "TRUE",
	}, {
		Name: "list_concat", Aliases: []string{"list_cat", "array_cat"}, Signature: "first ARRAY, more ARRAY... -> ARRAY",
		Doc:     "Joins the arrays that are not NULL.",
		Example: "LIST_CONCAT([1], NULL, [2])", Want: "[1, 2]",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.call("array_concat", xslices.Map(c.args, func(a *expr.Expr) *expr.Expr { return c.call("coalesce", a, c.call("array")) })...)
		}),
	}, {
		Name: "list_append", Signature: element + "ARRAY",
		Doc:     "Adds an element at the end. A NULL array counts as empty.",
		Example: "LIST_APPEND([1], 2)", Want: "[1, 2]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("list_concat", c.args[0], c.call("array", c.args[1])) }),
	}, {
		Name: "list_prepend", Signature: "element ANY, a ARRAY -> ARRAY",
		Doc:     "Adds an element at the start. A NULL array counts as empty.",
		Example: "LIST_PREPEND(0, [1])", Want: "[0, 1]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("list_concat", c.call("array", c.args[0]), c.args[1]) }),
	}, {
		Name: "flatten", Signature: one + "ARRAY", bind: bindFunc(bindFlatten),
		Doc:     "Joins the arrays within an array.",
		Example: "FLATTEN([[1, 2], NULL, [3]])", Want: "[1, 2, 3]",
	}, {
		Name: "list_sort", Signature: "a ARRAY, order STRING = 'ASC', nulls STRING = 'NULLS LAST' -> ARRAY",
		Doc:     "Sorts the elements, `'ASC'` or `'DESC'`, with `'NULLS FIRST'` or `'NULLS LAST'`.",
		Example: "LIST_SORT([2, NULL, 1])", Want: "[1, 2, NULL]",
		bind: bindFunc(func(c *call) *expr.Expr {
			order, nulls := c.keywordArg(1, "order", "asc", "desc"), c.keywordArg(2, "place of NULLs", "nulls first", "nulls last")
			return c.call("array_sort", c.args[0], expr.Bool(order == "asc"), expr.Bool(nulls == "nulls first"))
		}),
	}, {
		Name: "list_reverse_sort", Aliases: []string{"array_reverse_sort"}, Signature: "a ARRAY, nulls STRING = 'NULLS LAST' -> ARRAY",
		Doc:     "Sorts the elements, the greatest first.",
		Example: "LIST_REVERSE_SORT([1, NULL, 2])", Want: "[2, 1, NULL]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("list_sort", c.args[0], stringConst("desc"), c.args[1]) }),
	}, {
		Name: "list_distinct", Signature: one + "ARRAY",
		Doc:     "The distinct elements other than NULL.",
		Example: "LIST_DISTINCT([2, NULL, 2])", Want: "[2]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("array_distinct", c.withoutNulls(c.args[0])) }),
	}, {
		Name: "list_intersect", Signature: "a ARRAY, b ARRAY -> ARRAY",
		Doc:     "The distinct elements of a, other than NULL, that are in b.",
		Example: "LIST_INTERSECT([1, 2, NULL], [2, NULL])", Want: "[2]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("array_intersect", c.withoutNulls(c.args[0]), c.args[1]) }),
	}, {
		Name: "list_count", Signature: one + "INT",
		Doc:     "The number of elements other than NULL.",
		Example: "LIST_COUNT([1, NULL, 1])", Want: "2",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("cardinality", c.withoutNulls(c.args[0])) }),
	}, {
		Name: "list_unique", Aliases: []string{"array_unique"}, Signature: one + "INT",
		Doc:     "The number of distinct elements other than NULL.",
		Example: "LIST_UNIQUE([1, NULL, 1])", Want: "1",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("cardinality", c.call("list_distinct", c.args[0])) }),
	}, {
		Name: "list_sum", Signature: one + "NUMBER", bind: bindFunc(bindListSum),
		Doc:     "The sum of the elements other than NULL, or NULL if there are none.",
		Example: "LIST_SUM([1, NULL, 2])", Want: "3",
	}, {
		Name: "list_avg", Signature: one + "DOUBLE",
		Doc:     "The mean of the elements other than NULL.",
		Example: "LIST_AVG([1, NULL, 2])", Want: "1.5",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.call("/", c.cast(c.call("list_sum", c.args[0]), c.result), c.call("list_count", c.args[0]))
		}),
	}, {
		Name: "list_first", Signature: one + "ANY",
		Doc:     "The first element.",
		Example: "LIST_FIRST([7, 8])", Want: "7",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("[]", c.args[0], intConst(1)) }),
	}, {
		Name: "list_last", Signature: one + "ANY",
		Doc:     "The last element.",
		Example: "LIST_LAST([7, 8])", Want: "8",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("[]", c.args[0], intConst(-1)) }),
	}, {
		Name: "list_aggregate", Aliases: []string{"list_aggr", "array_aggregate"}, Signature: "a ARRAY, name STRING, separator STRING = ',' -> ANY",
		Doc:     "Applies `'count'`, `'sum'`, `'avg'`, `'min'`, `'max'`, `'first'`, `'last'` or `'string_agg'` to the elements.",
		Example: "LIST_AGGREGATE([1, 3], 'max')", Want: "3",
		bind: bindFunc(func(c *call) *expr.Expr {
			if name := c.keywordArg(1, "aggregate", "count", "sum", "avg", "min", "max", "first", "last", "string_agg"); name != "string_agg" {
				return c.call("list_"+name, c.args[0])
			}
			return c.choose(c.call(">", c.call("list_count", c.args[0]), intConst(0)), c.call("array_join", c.args[0], c.args[2]), null())
		}),
	}}
}

func null() *expr.Expr { return expr.Null(column.Null.Type()) }

// choose is IF, decided now if the condition is a constant.
func (s *builder) choose(condition, then, otherwise *expr.Expr) *expr.Expr {
	e := s.call("if", condition, then, otherwise)
	if e.Op == expr.Case && condition.Op == expr.Literal {
		return e.Args[1+bit(!condition.IsBool(true))]
	}
	return e
}

// unlessNull returns value, or NULL where x is NULL.
func (s *builder) unlessNull(x, value *expr.Expr) *expr.Expr {
	return s.choose(s.call("is null", x), null(), value)
}

func (s *builder) withoutNulls(list *expr.Expr) *expr.Expr {
	return s.call("array_remove", list, null())
}

func (s *builder) isEmpty(list *expr.Expr) *expr.Expr {
	return s.call("=", s.call("cardinality", list), intConst(0))
}

// constantTexts returns the elements of an argument, and fails unless it is a constant array of strings.
func (c *call) constantTexts(arg int, what string) (texts []string) {
	if e := c.args[arg]; e.Op == expr.Literal && !e.IsNull() && e.Name == "" && e.Type.Fields[0].Type.Kind == column.String {
		elements, rows := e.Value.Children[0], spanRows(e.Value.Spans[0])
		for _, i := range elements.NotNull(nil, rows) {
			texts = append(texts, elements.Strings[i])
		}
		if len(texts) == len(rows) && len(texts) > 0 {
			return texts
		}
	}
	c.fail("the %s of %s must be a constant array of strings", what, c.function.upperName())
	return nil
}

func bindTextSlice(c *call) *expr.Expr {
	position := func(p *expr.Expr) *expr.Expr {
		p = c.cast(p, column.BigInt.Type())
		return c.choose(c.call("<", p, intConst(0)), c.call("+", c.call("char_length", c.args[0]), c.call("+", p, intConst(1))), p)
	}
	from := c.call("greatest", position(c.args[1]), intConst(1))
	if to := c.args[2]; to.Op == expr.Literal && !to.IsNull() && to.Value.Ints[0] == -1 {
		return c.call("substring", c.args[0], from)
	}
	length := c.call("+", c.call("-", position(c.args[2]), from), intConst(1))
	return c.call("substring", c.args[0], from, c.call("greatest", length, intConst(0)))
}

// quantified binds x operator ANY (a), which one TRUE decides, or ALL (a), which one FALSE does.
func quantified(deciding bool) bindFunc {
	return func(c *call) *expr.Expr {
		x, list := c.args[0], c.args[1]
		operator, negated := strings.CutPrefix(c.keywordArg(2, "operator",
			"=", "<>", "<", "<=", ">", ">=", "like", "not like", "ilike", "not ilike", "~", "not ~", "~*", "not ~*"), "not ")
		var decided, unknown *expr.Expr
		if operator == "=" && deciding || operator == "<>" && !deciding { // a search needs no lambda, so Flink can do it
			decided = c.call("list_contains", list, x)
			unknown = c.call("or", c.call("array_contains", list, null()), c.call("and", c.call("is null", x), c.call("not", c.isEmpty(list))))
		} else {
			outcomes := c.overElements("list_transform", list, func(e *expr.Expr) *expr.Expr { return c.call(operator, x, e) })
			decided, unknown = c.call("array_contains", outcomes, expr.Bool(deciding != negated)), c.call("array_contains", outcomes, null())
		}
		return c.choose(decided, expr.Bool(deciding), c.choose(c.call("is false", unknown), expr.Bool(!deciding), null()))
	}
}

func bindFlatten(c *call) *expr.Expr {
	inner := c.result.Fields[0].Type
	if inner.Kind != column.Array {
		return c.fail("FLATTEN takes an array of arrays, and this is %s", c.result)
	}
	return c.returning(inner, buildArray(func(args []*column.Vector, row int, elements *column.Vector) error {
		lists := args[0].Children[0]
		for _, i := range spanRows(args[0].Spans[row]) {
			if !lists.IsNull(int(i)) {
				elements.Append(lists.Children[0], spanRows(lists.Spans[i]))
			}
		}
		return nil
	}))
}

func bindListSum(c *call) *expr.Expr {
	t := c.result.Fields[0].Type
	switch {
	case t.Kind <= column.BigInt:
		t = column.BigInt.Type()
	case t.Kind == column.Decimal:
		t.Precision = column.MaxDecimalDigits
	case t.Kind.IsNumeric():
		t = column.Double.Type()
	case t.Kind != column.Variant && !isInterval(t.Kind):
		return c.fail("%s cannot be summed; CAST it to an array of numbers", c.result)
	}
	params := []*expr.Expr{ownParam(0, "sum", t), ownParam(1, "x", t)}
	return c.call("list_reduce", c.withoutNulls(c.cast(c.args[0], column.ArrayOf(t))), Lambda(params, c.call("+", params...)))
}
