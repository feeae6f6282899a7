package function

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
)

func arrayFunctions() []*Function {
	const one, two, element = "a ARRAY -> ARRAY", "a ARRAY, b ARRAY -> ARRAY", "a ARRAY, element ANY -> "
	return []*Function{{
		Name: "array", Aliases: []string{"list_value", "list_pack"}, Signature: "elements T... -> ARRAY", bind: bindFunc(bindArray),
		Doc:     "Makes an array.",
		Example: "ARRAY[1, 2, 3]", Want: "[1, 2, 3]",
	}, {
		Name: "[]", Aliases: []string{"list_extract", "list_element", "array_extract", "struct_extract", "map_extract_value"},
		Signature: "a ARRAY, position INT -> ANY | m MAP, key ANY -> ANY | r ROW, field STRING -> ANY | s STRING, position ANY -> STRING",
		Doc: "An array's element, counted from 1, a map's value or a row's field. NULL if there is none. A negative position counts from the end. " +
			"On a string it returns one character, and on JSON it works as `->` does.",
		bind:    total(byOverload{bindFunc(bindIndex), bindFunc(bindMapLookup), bindFunc(bindFieldLookup), bindFunc(bindTextIndex)}),
		Example: "ARRAY['a', 'b'][2]", Want: "b",
	}, {
		Name: "cardinality", Signature: "a ARRAY -> INT | m MAP -> INT",
		Doc:     "The number of elements or entries.",
		Example: "CARDINALITY(ARRAY[1, 2])", Want: "2",
		bind: total(eachRow(func(args []*column.Vector, row int, out *column.Vector) error {
			out.Ints[row] = int64(args[0].Spans[row].Len())
			return nil
		})),
	}, {
		Name: "array_length", Signature: "a ARRAY, dimension INT = 1 -> INT | m MAP -> INT",
		Doc:     "The number of elements. PostgreSQL's dimension argument is accepted, and must be 1.",
		Example: "ARRAY_LENGTH(ARRAY[7, 8], 1)", Want: "2",
		bind: bindFunc(func(c *call) *expr.Expr {
			if c.overload == 0 && constant[int64](c, 1, "dimension") != 1 {
				return c.fail("the dimension of ARRAY_LENGTH must be 1; use CARDINALITY(a[1]) for an array within it")
			}
			return c.call("cardinality", c.args[0])
		}),
	}, {
		Name: "element", Signature: "a ARRAY -> ANY", bind: selectElement(0, onlyElement),
		Doc:     "The only element, or NULL if there is none. More than one is an error.",
		Example: "ELEMENT(ARRAY[7])", Want: "7",
	}, {
		Name: "array_contains", Signature: element + "BOOLEAN",
		Doc:     "Whether an array holds a value, which may be NULL.",
		Example: "ARRAY_CONTAINS(ARRAY[1, 2], 2)", Want: "TRUE",
		bind: total(seeingNulls(searchArray(func(position int, out *column.Vector, row int) { out.Bools[row] = position > 0 }))),
	}, {
		Name: "array_position", Signature: element + "INT",
		Doc:     "Where a value first occurs, counted from 1, or 0 if it does not.",
		Example: "ARRAY_POSITION(ARRAY['a', 'b'], 'b')", Want: "2",
		bind: searchArray(func(position int, out *column.Vector, row int) { out.Ints[row] = int64(position) }),
	}, {
		Name: "array_min", Aliases: []string{"list_min"}, Signature: "a ARRAY -> ANY", bind: selectElement(0, extremeElement(less)),
		Doc:     "The least element that is not NULL.",
		Example: "ARRAY_MIN(ARRAY[2, NULL, 1])", Want: "1",
	}, {
		Name: "array_max", Aliases: []string{"list_max"}, Signature: "a ARRAY -> ANY", bind: selectElement(0, extremeElement(greater)),
		Doc:     "The greatest element that is not NULL.",
		Example: "ARRAY_MAX(ARRAY[2, NULL, 1])", Want: "2",
	}, {
		Name: "array_concat", Signature: "first ARRAY, more ARRAY... -> ARRAY", bind: withUnifiedArgs(buildArray(concatArrays)),
		Doc:     "Joins arrays.",
		Example: "ARRAY_CONCAT(ARRAY[1], ARRAY[2, 3])", Want: "[1, 2, 3]",
	}, {
		Name: "array_append", Signature: element + "ARRAY",
		Doc:     "Adds an element at the end.",
		Example: "ARRAY_APPEND(ARRAY[1], 2)", Want: "[1, 2]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("array_concat", c.args[0], c.call("array", c.args[1])) }),
	}, {
		Name: "array_prepend", Signature: element + "ARRAY",
		Doc:     "Adds an element at the start.",
		Example: "ARRAY_PREPEND(ARRAY[1], 2)", Want: "[2, 1]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("array_concat", c.call("array", c.args[1]), c.args[0]) }),
	}, {
		Name: "array_remove", Signature: element + "ARRAY", bind: bindFunc(bindRemove),
		Doc:     "Removes every occurrence of a value, which may be NULL.",
		Example: "ARRAY_REMOVE(ARRAY[1, 2, 1], 1)", Want: "[2]",
	}, {
		Name: "array_slice", Signature: "a ARRAY, from INT, to INT = -1 -> ARRAY", bind: pickElements((*elementPicker).slice),
		Doc:     "The elements between two positions, both included. Negative positions count from the end.",
		Example: "ARRAY_SLICE(ARRAY[1, 2, 3, 4], 2, -2)", Want: "[2, 3]",
	}, {
		Name: "array_reverse", Aliases: []string{"list_reverse"}, Signature: one,
		Doc:     "Reverses the elements.",
		Example: "ARRAY_REVERSE(ARRAY[1, 2])", Want: "[2, 1]",
		bind: pickElements(func(e *elementPicker, _ []*column.Vector, _ int) { slices.Reverse(e.picked) }),
	}, {
		Name:      "array_sort",
		Signature: "a ARRAY, ascending BOOLEAN = TRUE -> ARRAY | a ARRAY, ascending BOOLEAN, nulls_first BOOLEAN -> ARRAY",
		Doc:       "Sorts the elements. NULL counts as the smallest, unless the last argument says where it goes.",
		Example:   "ARRAY_SORT(ARRAY[2, NULL, 1], FALSE)", Want: "[2, 1, NULL]",
		bind: pickElements(func(e *elementPicker, args []*column.Vector, row int) {
			e.sort(tuple.SortKey{Descending: !args[1].Bools[row], NullsFirst: args[len(args)-1].Bools[row]})
		}),
	}, {
		Name: "array_distinct", Signature: one,
		Doc:     "Removes duplicates, keeping the first of each.",
		Example: "ARRAY_DISTINCT(ARRAY[2, 1, 2])", Want: "[2, 1]",
		bind: pickElements(func(e *elementPicker, _ []*column.Vector, _ int) { e.distinct() }),
	}, {
		Name: "array_union", Signature: two,
		Doc:     "The distinct elements of either array.",
		Example: "ARRAY_UNION(ARRAY[1, 2], ARRAY[2, 3])", Want: "[1, 2, 3]",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("array_distinct", c.call("array_concat", c.args...)) }),
	}, {
		Name: "array_intersect", Signature: two, bind: filteredBy(inSecond),
		Doc:     "The distinct elements of a that are in b.",
		Example: "ARRAY_INTERSECT(ARRAY[1, 2], ARRAY[2, 3])", Want: "[2]",
	}, {
		Name: "array_except", Signature: two, bind: filteredBy(notInSecond),
		Doc:     "The distinct elements of a that are not in b.",
		Example: "ARRAY_EXCEPT(ARRAY[1, 2], ARRAY[2, 3])", Want: "[1]",
	}, {
		Name: "array_join", Aliases: []string{"array_to_string"},
		Signature: "a ARRAY, separator STRING -> STRING | a ARRAY, separator STRING, for_null STRING -> STRING",
		Doc:       "Joins the elements as text. NULLs are left out, unless text is given for them.",
		Example:   "ARRAY_JOIN(ARRAY['a', NULL, 'b'], '-')", Want: "a-b",
		bind: bindFunc(func(c *call) *expr.Expr {
			c.args[0] = c.cast(c.args[0], column.ArrayOf(c.result))
			return buildStringRow(joinElements).bind(c)
		}),
	}, {
		Name: "array_range", Signature: "n INT -> ARRAY<BIGINT>", bind: buildArray(countUpTo),
		Doc:     "The numbers from 0 to n - 1.",
		Example: "ARRAY_RANGE(3)", Want: "[0, 1, 2]",
	}}
}

func withUnifiedArgs(b binder) bindFunc {
	return func(c *call) *expr.Expr {
		c.withArgs(c.unify(c.args...)...)
		return c.returning(c.args[0].Type, b)
	}
}

// spanRows returns the child rows in a span. Callers must not change the slice.
func spanRows(span column.Span) []int32 { return column.AllRows(int(span.End))[span.Start:] }

func bindArray(c *call) *expr.Expr {
	return c.returning(column.ArrayOf(c.result), seeingNulls(perWorker(func() kernel {
		var places []int32
		return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			child, width := out.Children[0], int32(len(args))
			start := int32(child.Len)
			child.Resize(child.Len + len(rows)*len(args))
			places = column.Resized(places, len(rows))
			for i, row := range rows {
				places[i] = start + int32(i)*width
				out.Spans[row] = column.Span{Start: places[i], End: places[i] + width}
			}
			for _, v := range args {
				reserveCopy(v)
				child.Scatter(places, v, rows)
				for i := range places {
					places[i]++
				}
			}
		}
	})))
}

// selector returns the index of one element of the ARRAY or MAP in args[0] at a row, or errNull.
type selector func(finder *elementFinder, args []*column.Vector, row int) (int32, error)

// selectElement binds a function that returns the element that find picks. child is 0 for elements or keys, and 1 for a MAP's values.
func selectElement(child int, find selector) bindFunc {
	return func(c *call) *expr.Expr {
		return c.returning(c.args[0].Type.Fields[child].Type, perWorker(func() kernel {
			var finder elementFinder
			var to, from []int32
			return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
				to, from, finder.constant = to[:0], from[:0], c.IsConstant(0)
				for _, row := range rows {
					if i, err := find(&finder, args, int(row)); err != nil {
						failOrNull(c, out, row, err)
					} else {
						to, from = append(to, row), append(from, i)
					}
				}
				out.Scatter(to, args[0].Children[child], from)
			}
		}))
	}
}

func bindIndex(c *call) *expr.Expr {
	if i := c.args[1]; i.Op == expr.Literal && !i.IsNull() && i.Value.Ints[0] == 0 {
		return c.fail("an array has no element 0; the first is [1]")
	}
	return selectElement(0, func(_ *elementFinder, args []*column.Vector, row int) (int32, error) {
		span, position := args[0].Spans[row], args[1].Ints[row]
		if position < 0 {
			position += int64(span.Len()) + 1
		}
		return orNull(span.Start+int32(position)-1, 1 <= position && position <= int64(span.Len()))
	})(c)
}

func bindTextIndex(c *call) *expr.Expr {
	if isJSON(c.args[0]) || c.kind(1) == column.String {
		return c.call("json_extract", c.args...)
	}
	return c.call("list_slice", c.args[0], c.args[1], c.args[1])
}

func onlyElement(_ *elementFinder, args []*column.Vector, row int) (int32, error) {
	span := args[0].Spans[row]
	if span.Len() > 1 {
		return 0, fmt.Errorf("ELEMENT was given %d elements, not one; [1] takes the first", span.Len())
	}
	return orNull(span.Start, span.Len() == 1)
}

func extremeElement(want orderings) selector {
	return func(order *elementFinder, args []*column.Vector, row int) (int32, error) {
		child, best := args[0].Children[0], -1
		span := args[0].Spans[row]
		for i := int(span.Start); i < int(span.End); i++ {
			if !child.IsNull(i) && (best < 0 || want.has(order.compare(child, i, child, best))) {
				best = i
			}
		}
		return orNull(int32(best), best >= 0)
	}
}

// matchElement casts the second argument and the first argument's elements or keys to types that can be compared.
func (c *call) matchElement() *call {
	t := c.args[0].Type
	pair := c.comparable(expr.NewColumn(0, "", t.Fields[0].Type), c.args[1])
	t.Fields = slices.Clone(t.Fields)
	t.Fields[0].Type = pair[0].Type
	return c.withArgs(c.cast(c.args[0], t), pair[1])
}

func searchArray(report func(position int, out *column.Vector, row int)) bindFunc {
	return func(c *call) *expr.Expr {
		return perWorker(func() kernel {
			var finder elementFinder
			return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
				finder.constant = c.IsConstant(0)
				for _, row := range rows {
					if args[0].IsNull(int(row)) {
						out.SetNull(int(row))
						continue
					}
					i, err := finder.find(args, int(row))
					report(int(i-args[0].Spans[row].Start+1)*bit(err == nil), out, int(row))
				}
			}
		}).bind(c.matchElement())
	}
}

func concatArrays(args []*column.Vector, row int, elements *column.Vector) error {
	for _, v := range args {
		elements.Append(v.Children[0], spanRows(v.Spans[row]))
	}
	return nil
}

func joinElements(dst []byte, args []*column.Vector, row int) ([]byte, error) {
	child, separator, allowed := args[0].Children[0], "", maxBuiltBytes
	for _, i := range spanRows(args[0].Spans[row]) {
		switch {
		case !child.IsNull(int(i)):
			dst, allowed = append(append(dst, separator...), child.Strings[i]...), allowed+len(child.Strings[i])
		case len(args) > 2:
			dst = append(append(dst, separator...), args[2].Strings[row]...)
		default:
			continue
		}
		separator = args[1].Strings[row]
		if len(dst) > allowed {
			return nil, errTooLong
		}
	}
	return dst, nil
}

// maxRangeElements bounds the elements that ARRAY_RANGE makes for one chunk.
const maxRangeElements = 1 << 24

func countUpTo(args []*column.Vector, row int, numbers *column.Vector) error {
	n, start := max(args[0].Ints[row], 0), numbers.Len
	if n > int64(maxRangeElements-start) {
		return fmt.Errorf("a range of %d, with those of the rows beside it, exceeds %d elements; use generate(rows => n)",
			n, maxRangeElements)
	}
	numbers.Resize(start + int(n))
	for i := range n {
		numbers.Ints[start+int(i)] = i
	}
	return nil
}
