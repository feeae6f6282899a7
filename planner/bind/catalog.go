package bind

import (
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// Catalog resolves the names that a statement does not define itself. A Binder asks for each relation and
// source once. It gives any error that is not an *ast.Error the position of the name.
type Catalog interface {
	// Relation returns the table or view that a name means, or nil if there is none.
	Relation(name string) (*Relation, error)
	// Overridden is Relation for a table as it would be with other options.
	Overridden(name string, options []ast.Option) (*Relation, error)
	// Source returns what a table function reads. FROM 'path' arrives as file('path'), and
	// FROM stdin, unless a relation has that name, as stdin(). An unknown name is an error.
	Source(call SourceCall) (engine.Table, error)
	// Function and Aggregate return the user-defined one with a lower-case name, or nil.
	Function(name string) *ast.CreateFunction
	Aggregate(name string) *ast.CreateAggregate
	// Names lists the relations, and the user's functions and aggregates, for suggestions.
	Names() (relations, functions []string)
}

// Evaluator is a Catalog that can run a query while another is being bound, as PIVOT needs in order to find its columns.
type Evaluator interface {
	// Evaluate returns the distinct rows of a finite query, in rising order.
	Evaluate(*plan.Query) (*column.Chunk, error)
}

// Relation is a view, if View is set, or else a table.
type Relation struct {
	// Name is the declared spelling, which tells relations apart.
	Name string
	View *ast.CreateView
	// Env, if set, is what functions mean in the view's query or the table's computed columns.
	Env *function.Env

	Table engine.Table
	// Columns are those declared, in order. Table must have each one that is not computed, under exactly that name. If no
	// stored column is declared, the relation has Table's columns, and then any computed ones.
	Columns    []ast.Column
	Watermark  *ast.Watermark
	PrimaryKey []ast.Ident
	Refresh    time.Duration // as in plan.Table
	Unique     [][]int       // likewise
}

// SourceCall is a table function with its constant arguments as text. An INTERVAL is written as a
// time.Duration is. The options event_time, delay, primary_key and refresh are not among them.
type SourceCall struct {
	ast.Span
	Name    string       // in lower case
	Args    []ast.Option // those given by position, which have no Key
	Options []ast.Option // those given by name, with distinct keys in lower case
	Keyed   bool         // is set if it was given a primary_key
	Series  bool         // is set for the generate() that counts out a long series
}
