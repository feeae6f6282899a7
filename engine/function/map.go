package function

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function/regex"
)

func mapFunctions() []*Function {
	return []*Function{{
		Name: "map", Signature: "keys_and_values ANY... -> MAP", bind: bindFunc(bindMap),
		Doc:     "Makes a map from alternating keys and values. The last value of a repeated key wins.",
		Example: "MAP['a', 1, 'b', 2]['b']", Want: "2",
	}, {
		Name: "map_from_arrays", Signature: "keys ARRAY, values ARRAY -> MAP",
		Doc:     "Makes a map from an array of keys and an array of values of the same length.",
		Example: "MAP_FROM_ARRAYS(ARRAY['a', 'b'], ARRAY[1, 2])", Want: "{a=1, b=2}",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.returning(column.MapOf(c.args[0].Type.Fields[0].Type, c.args[1].Type.Fields[0].Type), perWorker(zipMap))
		}),
	}, {
		Name: "str_to_map", Signature: "s STRING, between_pairs STRING = ',', within_pair STRING = '=' -> MAP<STRING, STRING>",
		Doc:     "Splits text into keys and values. Both separators are regular expressions.",
		Example: "STR_TO_MAP('a=1,b=2')", Want: "{a=1, b=2}",
		bind: bindFunc(func(c *call) *expr.Expr {
			return byRegex(splitPairs)(c.withArgs(c.call("regexp_split_to_array", c.args[:2]...), c.args[2]))
		}),
	}, {
		Name: "map_keys", Signature: "m MAP -> ARRAY", bind: mapSide(0),
		Doc:     "The keys.",
		Example: "MAP_KEYS(MAP['a', 1, 'b', 2])", Want: "[a, b]",
	}, {
		Name: "map_values", Signature: "m MAP -> ARRAY", bind: mapSide(1),
		Doc:     "The values.",
		Example: "MAP_VALUES(MAP['a', 1, 'b', 2])", Want: "[1, 2]",
	}, {
		Name: "map_entries", Signature: "m MAP -> ARRAY", bind: bindFunc(bindEntries),
		Doc:     "The entries, as rows with the fields `key` and `value`.",
		Example: "MAP_ENTRIES(MAP['a', 1])", Want: "[(a, 1)]",
	}, {
		Name: "map_contains", Signature: "m MAP, key ANY -> BOOLEAN",
		Doc:     "Whether a map has a key.",
		Example: "MAP_CONTAINS(MAP {'a': 1}, 'b')", Want: "FALSE",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("list_contains", c.call("map_keys", c.args[0]), c.args[1]) }),
	}, {
		Name: "map_union", Aliases: []string{"map_concat"}, Signature: "first MAP, more MAP... -> MAP", bind: bindFunc(bindMapUnion),
		Doc:     "Merges maps. The last value of a repeated key wins.",
		Example: "MAP_UNION(MAP['a', 1], MAP['a', 2, 'b', 3])", Want: "{a=2, b=3}",
	}, {
		Name: "row", Signature: "first ANY, more ANY... -> ROW", bind: bindFunc(bindRow),
		Doc:     "Makes a row. CAST it to name its fields.",
		Example: "ROW(1, 'a')", Want: "(1, a)",
	}, {
		Name: "named_struct", Aliases: []string{"struct_pack"}, Signature: "names_and_values ANY... -> ROW", bind: bindFunc(bindNamedRow),
		Doc:     "Makes a row with named fields. Write `{'name': value, …}` or `STRUCT_PACK(name := value, …)`.",
		Example: "{'id': 7, 'tag': 'a'}.tag", Want: "a",
	}}
}

func bindMap(c *call) *expr.Expr {
	if len(c.args)%2 != 0 {
		return c.fail("MAP needs a value for each key, as in MAP['a', 1, 'b', 2]")
	}
	var keys, values []*expr.Expr
	for pair := range slices.Chunk(c.args, 2) {
		keys, values = append(keys, pair[0]), append(values, pair[1])
	}
	return c.call("map_from_arrays", c.call("array", keys...), c.call("array", values...))
}

func bindMapLookup(c *call) *expr.Expr {
	c.matchElement()
	if c.err != nil {
		return c.mismatch()
	}
	return selectElement(1, (*elementFinder).find)(c)
}

// zipMap makes a map of an array of keys and one of values.
func zipMap() kernel {
	var first, sorted elementPicker
	var values []int32
	return eachRow(func(args []*column.Vector, row int, out *column.Vector) error {
		keySpan, valueSpan := args[0].Spans[row], args[1].Spans[row]
		if keySpan.Len() != valueSpan.Len() {
			return fmt.Errorf("a map cannot be made of %d keys and %d values; give arrays of one length", keySpan.Len(), valueSpan.Len())
		}
		first.load(args[0], row)
		first.distinct()
		values = append(values[:0], spanRows(valueSpan)...)
		if len(first.picked) < len(values) {
			sorted.load(args[0], row)
			sorted.sortForSearch()
			values = values[:len(first.picked)]
			for i, key := range first.picked {
				last, _ := sorted.findLast(first.key(key))
				values[i] = last - keySpan.Start + valueSpan.Start
			}
		}
		start := int32(out.Children[0].Len)
		out.Spans[row] = column.Span{Start: start, End: start + int32(len(values))}
		out.Children[0].Append(args[0].Children[0], first.picked)
		out.Children[1].Append(args[1].Children[0], values)
		return nil
	})
}

// splitPairs makes a map of an array of strings, each cut at its first match. Empty ones are left out.
func splitPairs(m *regex.Matcher) kernel {
	list, makeMap := column.ArrayOf(column.String.Type()), zipMap()
	keys, values := column.NewVector(list, 0), column.NewVector(list, 0)
	sides := []*column.Vector{keys, values}
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		keys.Reset(out.Len)
		values.Reset(out.Len)
		for _, row := range rows {
			start := int32(keys.Children[0].Len)
			for _, i := range spanRows(args[0].Spans[row]) {
				pair := args[0].Children[0].Strings[i]
				if pair == "" {
					continue
				}
				keyEnd, valueStart, found := len(pair), 0, m.Find(pair)
				if found {
					keyEnd, valueStart = m.Bounds()
				}
				pushString(keys.Children[0], pair[:keyEnd])
				pushOrNull(values.Children[0], pair[valueStart:], found)
			}
			keys.Spans[row] = column.Span{Start: start, End: int32(keys.Children[0].Len)}
			values.Spans[row] = keys.Spans[row]
		}
		makeMap(c, sides, rows, out)
	}
}

func mapSide(child int) bindFunc {
	return func(c *call) *expr.Expr {
		return c.returning(column.ArrayOf(c.result.Fields[child].Type), buildArray(func(args []*column.Vector, row int, side *column.Vector) error {
			side.Append(args[0].Children[child], spanRows(args[0].Spans[row]))
			return nil
		}))
	}
}

func bindEntries(c *call) *expr.Expr {
	key, value := c.result.Fields[0].Type, c.result.Fields[1].Type
	entry := column.RowOf(column.Field{Name: "key", Type: key}, column.Field{Name: "value", Type: value})
	return c.returning(column.ArrayOf(entry), buildArray(func(args []*column.Vector, row int, entries *column.Vector) error {
		entries.Append(&column.Vector{Children: args[0].Children}, spanRows(args[0].Spans[row]))
		return nil
	}))
}

func bindMapUnion(c *call) *expr.Expr {
	var keys, values []*expr.Expr
	for _, m := range c.args {
		keys, values = append(keys, c.call("map_keys", m)), append(values, c.call("map_values", m))
	}
	return c.call("map_from_arrays", c.call("array_concat", keys...), c.call("array_concat", values...))
}

func bindRow(c *call) *expr.Expr {
	fields := make([]column.Field, len(c.args))
	for i, arg := range c.args {
		fields[i] = column.Field{Name: fmt.Sprint("EXPR$", i), Type: arg.Type}
	}
	return c.makeRow(fields)
}

func bindNamedRow(c *call) *expr.Expr {
	if len(c.args) == 0 || len(c.args)%2 != 0 {
		return c.fail("a row needs a name and a value for each field, as in {'a': 1, 'b': 2}")
	}
	var fields []column.Field
	var values []*expr.Expr
	taken := map[string]bool{}
	for i := 0; i < len(c.args); i += 2 {
		if name := c.args[i]; !isStringLiteral(name) || name.Name != "" || taken[name.Value.Strings[0]] {
			return c.fail("each field of a row needs a name of its own, as in {'a': 1, 'b': 2}")
		}
		name, value := c.args[i].Value.Strings[0], c.args[i+1]
		taken[name], fields, values = true, append(fields, column.Field{Name: name, Type: value.Type}), append(values, value)
	}
	c.function, _ = Lookup("row")
	return c.withArgs(values...).makeRow(fields)
}

func bindFieldLookup(c *call) *expr.Expr { return c.field(c.args[0], constant[string](c, 1, "field")) }

func (c *call) makeRow(fields []column.Field) *expr.Expr {
	return c.returning(column.RowOf(fields...), seeingNulls(kernel(func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		for i, v := range args {
			out.Children[i].Scatter(rows, v, rows)
		}
	})))
}
