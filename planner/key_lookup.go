package planner

import (
	"maps"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// LookupKeys returns the columns that a condition fixes by = or IN, and the rows of values that they may have. If the
// condition fixes the whole of primaryKey, those are the columns. There are none if it fixes nothing.
func LookupKeys(condition *expr.Expr, primaryKey []int) (columns []int, keys *column.Chunk) {
	values := map[int]*column.Vector{}
	for _, term := range condition.Terms(expr.And) {
		if c, ok := equalsOneOf(term); ok {
			values[c.Column] = c.Values
		}
	}
	candidates := primaryKey
	if len(primaryKey) == 0 || !xslices.Every(primaryKey, func(i int) bool { return values[i] != nil }) {
		candidates = slices.Sorted(maps.Keys(values))
	}
	keys = &column.Chunk{Len: 1}
	for _, i := range candidates {
		if keys.Len == 1 || values[i].Len == 1 { // two lists would multiply
			columns, keys.Len = append(columns, i), max(keys.Len, values[i].Len)
		}
	}
	for _, i := range columns {
		v := values[i]
		if v.Len < keys.Len {
			v = column.NewVector(v.Type, 0)
			v.Gather(values[i], make([]int32, keys.Len))
		}
		keys.Columns = append(keys.Columns, v)
	}
	return columns, keys
}

// equalsOneOf recognises = or IN of one column with constants, or an OR of those.
func equalsOneOf(term *expr.Expr) (all engine.Comparison, ok bool) {
	for i, choice := range term.Terms(expr.Or) {
		switch c, ok := withConstants(choice); {
		case !ok || c.Less || c.Greater || i > 0 && c.Column != all.Column:
			return all, false
		case i == 0:
			all = c
		default:
			all.Values.Append(c.Values, column.AllRows(c.Values.Len))
		}
	}
	return all, all.Values != nil
}
