package plan

import (
	"slices"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Project computes its outputs, and yields nothing else.
type Project struct {
	Input   Node
	Outputs []Output
}

func (n *Project) Inputs() []Node    { return []Node{n.Input} }
func (n *Project) Columns() []Column { return ColumnsOf(n.Outputs) }

func (n *Project) with(m *mapper) Node {
	return &Project{m.input(n.Input), xslices.Map(n.Outputs, m.output)}
}

// Filter keeps the rows for which Condition is TRUE.
type Filter struct {
	Input     Node
	Condition *expr.Expr
}

// NewFilter returns the rows of input that meet all of terms: input itself if there are none.
func NewFilter(input Node, terms ...*expr.Expr) Node {
	condition := expr.NewAnd(terms...)
	if condition.IsBool(true) {
		return input
	}
	return &Filter{input, condition}
}

func (n *Filter) Inputs() []Node      { return []Node{n.Input} }
func (n *Filter) Columns() []Column   { return n.Input.Columns() }
func (n *Filter) with(m *mapper) Node { return &Filter{m.input(n.Input), m.expr(n.Condition)} }

// Unnest repeats each row once for each element of its lists, which run side by side, the shorter
// padded with NULL. It yields the input's columns, then each list's, then Ordinality.
type Unnest struct {
	Input Node
	Lists []List
	// Ordinality is an INT that counts a row's elements from 1. Its ID is None if it is not wanted.
	Ordinality Column
	// Outer keeps a row that has no elements, with NULL in the new columns.
	Outer bool
}

// List is an ARRAY or a MAP to unnest.
type List struct {
	Expr *expr.Expr
	// Outputs are a MAP's key and value, the fields of an ARRAY's ROW element, or else its element.
	Outputs []Column
}

func (n *Unnest) Inputs() []Node { return []Node{n.Input} }

func (n *Unnest) Columns() []Column {
	columns := slices.Clone(n.Input.Columns())
	for _, list := range n.Lists {
		columns = append(columns, list.Outputs...)
	}
	if n.Ordinality.ID != None {
		columns = append(columns, n.Ordinality)
	}
	return columns
}

func (n *Unnest) with(m *mapper) Node {
	lists := xslices.Map(n.Lists, func(l List) List { return List{m.expr(l.Expr), l.Outputs} })
	return &Unnest{m.input(n.Input), lists, n.Ordinality, n.Outer}
}

// Union yields all rows of all its branches.
type Union struct {
	Branches []Branch
	Outputs  []Column
}

// Branch is one input of a Union.
type Branch struct {
	Input Node
	// Columns gives, for each of the union's outputs, the ID of a column of the same type.
	Columns []int
}

func (n *Union) Inputs() []Node {
	return xslices.Map(n.Branches, func(b Branch) Node { return b.Input })
}
func (n *Union) Columns() []Column { return n.Outputs }

func (n *Union) with(m *mapper) Node {
	branch := func(b Branch) Branch { return Branch{m.input(b.Input), xslices.Map(b.Columns, m.id)} }
	return &Union{xslices.Map(n.Branches, branch), n.Outputs}
}

// Unlimited is the Count of a Limit that only skips rows.
const Unlimited = -1

// Limit keeps Count rows after the first Offset, by Order and then by their place in the input.
type Limit struct {
	Input         Node
	Order         []SortKey
	Count, Offset int64
}

func (n *Limit) Inputs() []Node    { return []Node{n.Input} }
func (n *Limit) Columns() []Column { return n.Input.Columns() }

func (n *Limit) with(m *mapper) Node {
	return &Limit{m.input(n.Input), xslices.Map(n.Order, m.key), n.Count, n.Offset}
}
