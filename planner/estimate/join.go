package estimate

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// Match is a join's condition, as far as it decides the number of rows.
type Match struct {
	Keys []Key
	// Residual is the share of the pairs with equal keys that meet the other terms.
	Residual float64
}

// Key is an equality between the sides of a join. It lists, for the left and then the right, columns that are all equal.
type Key [2][]Column

// Match takes apart the terms of a join, given a relation with the columns of both its sides.
func (r Relation) Match(terms []*expr.Expr, right plan.Node) Match {
	columns := right.Columns()
	isRight := func(id int) bool { return plan.IndexOf(columns, id) >= 0 }
	m := Match{Residual: 1}
	for _, term := range terms {
		c, ok := plan.ComparisonOf(term)
		if ok && slices.ContainsFunc(c.Left.Columns(), isRight) {
			c = c.Flipped()
		}
		if ok && c.IsEquality() && !slices.ContainsFunc(c.Left.Columns(), isRight) && xslices.Every(c.Right.Columns(), isRight) {
			m.Keys = append(m.Keys, Key{{r.Column(c.Left)}, {r.Column(c.Right)}})
		} else {
			m.Residual *= r.Selectivity(term)
		}
	}
	return m
}

// leastUnmatched is the share of rows that an anti join is taken to keep at least, or nobody would ask for them.
const leastUnmatched = 0.1

// JoinRows returns the number of rows that a join makes of sides with so many.
func JoinRows(kind algebra.JoinKind, left, right float64, m Match) float64 {
	values, rightValues := m.values()
	pairs := left * right * m.Residual / values
	matched := min(drawn(right, rightValues)/values, pairs/left, 1)
	rows := pairs
	switch kind {
	case algebra.SemiJoin:
		rows = left * matched
	case algebra.AntiJoin:
		rows = left * max(1-matched, leastUnmatched)
	case algebra.LeftJoin:
		rows = max(pairs, left)
	case algebra.RightJoin:
		rows = max(pairs, right)
	case algebra.FullJoin:
		rows = max(pairs, left, right)
	}
	return min(max(rows, 1), mostRows)
}

// values returns how many values the keys together draw on: in both sides, and in the right.
func (m Match) values() (both, right float64) {
	both, right = 1, 1
	widest := 1.0
	for _, key := range m.Keys {
		l, r := narrowest(key[0]), narrowest(key[1])
		both, right, widest = min(both*max(l, r), mostRows), min(right*r, mostRows), max(widest, l, r)
	}
	// Several keys between the same two tables are likely to be the primary key of the smaller, and so far from independent.
	if len(m.Keys) > 1 {
		if l, r := m.commonTable(0), m.commonTable(1); l != nil && r != nil {
			both = max(widest, min(both, l.rows, r.rows))
		}
	}
	return both, right
}

func narrowest(columns []Column) float64 {
	least := float64(mostRows)
	for _, c := range columns {
		least = min(least, c.domain)
	}
	return max(least, 1)
}

// commonTable returns a table that has a column of every key, on one side.
func (m Match) commonTable(side int) *table {
	for _, first := range m.Keys[0][side] {
		hasColumn := func(key Key) bool {
			return slices.ContainsFunc(key[side], func(c Column) bool { return c.table == first.table })
		}
		if first.table != nil && xslices.Every(m.Keys, hasColumn) {
			return first.table
		}
	}
	return nil
}
