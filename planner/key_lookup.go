package planner

import (
	"maps"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// KeyLookup is the part of a condition that an index can answer.
type KeyLookup struct {
	// By are the columns that the condition fixes, each as the condition converts it. There are none if it fixes nothing.
	By []*expr.Expr
	// Values has, for each of By, what it may equal. They read no column, and at most one of the lists has several.
	Values [][]*expr.Expr
}

// LookupKeys finds the columns that a condition fixes by = or IN. If it fixes the whole of a table's key, those are the columns.
func LookupKeys(condition *expr.Expr, key []int) (l KeyLookup) {
	fixed := map[int][]*expr.Expr{} // by column: its conversion, then its values
	for _, term := range condition.Terms(expr.And) {
		if args := equalsOneOf(term); args != nil {
			if i, ok := convertedColumn(args[0]); ok {
				fixed[i] = args
			}
		}
	}
	if len(key) == 0 || !xslices.Every(key, func(i int) bool { return fixed[i] != nil }) {
		key = slices.Sorted(maps.Keys(fixed))
	}
	for _, i := range key {
		if l.Rows() == 1 || len(fixed[i]) == 2 { // two lists would multiply
			l.By, l.Values = append(l.By, fixed[i][0]), append(l.Values, fixed[i][1:])
		}
	}
	return l
}

// equalsOneOf recognises = or IN of one expression with values, or an OR of those. It returns the expression and then the values, or nil.
func equalsOneOf(term *expr.Expr) (all []*expr.Expr) {
	for _, choice := range term.Terms(expr.Or) {
		args := choice.Args
		if choice.IsCall("=") && isSameForAllRows(args[0]) {
			args = []*expr.Expr{args[1], args[0]}
		}
		switch {
		case !choice.IsCall("=") && !choice.IsCall("in"), !xslices.Every(args[1:], isSameForAllRows), all != nil && !all[0].Equal(args[0]):
			return nil
		case all == nil:
			all = slices.Clip(args)
		default:
			all = append(all, args[1:]...)
		}
	}
	return all
}

func isSameForAllRows(e *expr.Expr) bool {
	return len(e.Columns()) == 0 && e.Volatility() != expr.PerRow
}

// convertedColumn recognises a column within a few calls of one argument, such as those that compare an inferred column with a number.
func convertedColumn(e *expr.Expr) (index int, ok bool) {
	const mostCalls = 3
	if e.Type.Kind.Layout() == column.Bools || e.Type.Kind.IsNested() || e.Volatility() != expr.Immutable {
		return 0, false
	}
	for calls := 0; calls < mostCalls && e.Op == expr.Call && len(e.Args) == 1; calls++ {
		e = e.Args[0]
	}
	return e.Index, e.Op == expr.Column
}

// Rows returns how many keys it looks up.
func (l KeyLookup) Rows() int {
	return slices.Max(append(xslices.Map(l.Values, func(values []*expr.Expr) int { return len(values) }), 1))
}

// Constants returns those keys, or nil unless there are some and all their values are literals.
func (l KeyLookup) Constants() *column.Chunk {
	if len(l.By) == 0 || !xslices.Every(l.Values, expr.AllLiterals) {
		return nil
	}
	keys := &column.Chunk{Len: l.Rows()}
	for i, values := range l.Values {
		v := column.NewVector(l.By[i].Type, keys.Len)
		for row := range keys.Len {
			if value := values[row%len(values)]; value.IsNull() {
				v.SetNull(row)
			} else {
				v.Set(row, value.Value, 0)
			}
		}
		keys.Columns = append(keys.Columns, v)
	}
	return keys
}
