package plan

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Join pairs the rows for which Condition is TRUE; in a cross join it is that constant.
// It yields the left columns then, if its Kind EmitsPairs, the right ones.
//
// Besides a = b, a term NOT (a IS DISTINCT FROM b) makes a key: one on which NULLs match.
type Join struct {
	Kind        algebra.JoinKind
	Left, Right Node
	Condition   *expr.Expr
	// Rows estimates those of the left and the right side. It is zero unless both are finite, their sizes
	// are known and one is large. Under a checkpoint it stays as it was when the job began.
	Rows [2]int64
}

func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

func (n *Join) Columns() []Column { return slices.Clip(appendColumns(nil, n)) }

// appendColumns avoids the quadratic copying that calling Columns on each join of a long chain would take.
func appendColumns(dst []Column, n Node) []Column {
	join, ok := n.(*Join)
	switch {
	case !ok:
		return append(dst, n.Columns()...)
	case join.Kind.EmitsPairs():
		return appendColumns(appendColumns(dst, join.Left), join.Right)
	}
	return appendColumns(dst, join.Left)
}

func (n *Join) with(m *mapper) Node {
	return &Join{n.Kind, m.input(n.Left), m.input(n.Right), m.expr(n.Condition), n.Rows}
}

// TemporalJoin pairs each left row with the right rows as they were at that row's Time, which is a
// timestamp among the left columns and may be the processing time. It is an inner or a left join.
// In an ASOF JOIN, Time may be of any type that has an order.
type TemporalJoin struct {
	Kind        algebra.JoinKind
	Left, Right Node
	Condition   *expr.Expr
	Time        int
	// Versions is set by package rewrite, once it has made Right yield every version of the table's rows. An ASOF JOIN is bound with it.
	Versions *Versions
}

// Versions says how to read a table's history: from its Time on, each row replaces the previous one with its Key.
type Versions struct {
	Key  []int
	Time int
	// Ties orders versions that have the same time. The last one wins.
	Ties []SortKey
	// Inequality is set for an ASOF JOIN, to the "<", "<=", ">" or ">=" by which a left row's time compares with
	// that of its version. A removal then takes a version back, where in a history it would end one.
	Inequality string
}

// IsAsOf reports whether the join is an ASOF JOIN.
func (n *TemporalJoin) IsAsOf() bool { return n.Versions != nil && n.Versions.Inequality != "" }

func (n *TemporalJoin) Inputs() []Node    { return []Node{n.Left, n.Right} }
func (n *TemporalJoin) Columns() []Column { return slices.Concat(n.Left.Columns(), n.Right.Columns()) }

func (n *TemporalJoin) with(m *mapper) Node {
	c := &TemporalJoin{n.Kind, m.input(n.Left), m.input(n.Right), m.expr(n.Condition), m.id(n.Time), nil}
	if v := n.Versions; v != nil {
		c.Versions = &Versions{xslices.Map(v.Key, m.id), m.id(v.Time), xslices.Map(v.Ties, m.key), v.Inequality}
	}
	return c
}
