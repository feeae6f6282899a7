// Package plan defines the bound logical plan: a graph of typed relational steps, with
// every name resolved and every subquery turned into joins.
//
// Columns are identified by ID, never by position, and a column expression's Index is such an ID. A column keeps its
// ID as it passes downstream. No step sees an ID twice among its inputs. A subplan may still have several readers:
// each further one reads it through a Project that gives its columns new IDs.
//
// Nodes are never changed once built. Copy one to alter it.
package plan

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// None stands where a column's ID is optional and absent.
const None = 0

// Column is one column of a plan. Its name is only a label.
type Column struct {
	ID   int
	Name string
	Type column.Type
}

// Ref returns an expression that reads the column.
func (c Column) Ref() *expr.Expr { return expr.NewColumn(c.ID, c.Name, c.Type) }

// IDsOf returns the ID of each column.
func IDsOf(columns []Column) []int {
	return xslices.Map(columns, func(c Column) int { return c.ID })
}

// IndexOf returns the position of the column with the given ID, or -1.
func IndexOf(columns []Column, id int) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// Find returns the column with the given ID, which must be there.
func Find(columns []Column, id int) Column { return columns[IndexOf(columns, id)] }

// IDs makes columns whose IDs differ. Its zero value is ready to use.
type IDs struct{ last int }

// New returns a column with an ID not given before.
func (ids *IDs) New(name string, t column.Type) Column {
	ids.last++
	return Column{ID: ids.last, Name: name, Type: t}
}

// NewOutput returns a new column that holds e.
func (ids *IDs) NewOutput(name string, e *expr.Expr) Output { return Output{ids.New(name, e.Type), e} }

// SortKey is one term of an order. Its Column is an ID.
type SortKey = tuple.SortKey

// Query is a whole bound query.
type Query struct {
	// Root yields one column for each of Names, then any that only Order reads.
	Root  Node
	Names []string
	// Order is the outermost ORDER BY, in which the result is to be shown.
	Order       []SortKey
	EmitChanges bool
	// Written is set if the sink takes the rows as they come, so that the plan itself must sort them by
	// Order. Final asks for only the last state of an updating result, if its input ends.
	Written, Final bool
	// Key, if set, indexes the columns by which the sink holds one row.
	Key []int
	// Upserts asks that the plan itself have a row replace the last with its Key, even if rows are only added.
	Upserts bool
	// AllFieldsOf has the labels of the tables with inferred columns from which * takes every field.
	AllFieldsOf []string
	// IDs makes further columns. The queries of a statement set share it.
	IDs *IDs
}

// Finite reports whether every table that the query reads has an end.
func (q *Query) Finite() bool {
	for n := range Nodes(q.Root) {
		if scan, ok := n.(*Scan); ok && !scan.Table.Info.Finite {
			return false
		}
	}
	return true
}

// Fields returns the columns of the result.
func (q *Query) Fields() []column.Field {
	fields := make([]column.Field, len(q.Names))
	for i, c := range q.Root.Columns()[:len(q.Names)] {
		fields[i] = column.Field{Name: q.Names[i], Type: c.Type}
	}
	return fields
}
