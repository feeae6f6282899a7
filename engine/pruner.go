package engine

import "github.com/streamsql/streamsql/engine/column"

// Pruner is a Source that can pass over input that a query has no use for.
type Pruner interface {
	// Prune is called at most once, before Start. The source may then leave out any row that
	// fails one of the comparisons, or none. It returns those that it will try to use.
	Prune([]Comparison) ([]Comparison, error)
}

// Comparison holds for a row whose value is not NULL, and compares with one of Values in a way that is set.
type Comparison struct {
	// Column is an index of the source's columns. It is a number, a time or a string.
	Column               int
	Less, Equal, Greater bool
	// Values has no NULL, and is stored as the column is. It has one row if Less or Greater is set.
	Values *column.Vector
}
