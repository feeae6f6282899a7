// Package bind resolves the names and types of a syntax tree, and yields a logical plan.
package bind

import (
	"errors"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// Binder binds one statement, or all those of a statement set, so that they share their tables.
// Every error that it returns is an *ast.Error, after which it must not be used.
type Binder struct{}

// New returns a binder that looks names up in catalog and binds functions under env.
func New(catalog Catalog, env function.Env) *Binder { return &Binder{} }

var errPending = errors.New("the binder is not written yet")

// Query binds a query. The caller sets EmitChanges.
func (b *Binder) Query(q *ast.Query) (*plan.Query, error) { return nil, errPending }

// Insert binds the query of an INSERT so that it yields exactly the target's columns.
func (b *Binder) Insert(insert *ast.Insert, target []column.Field) (*plan.Query, error) {
	return nil, errPending
}

// Edit is an UPDATE or a DELETE, as expressions over the columns of the table's engine.Table.
type Edit struct {
	Where *expr.Expr // never nil
	// Row has the new value of each column that is not hidden. It is nil for a DELETE.
	Row []*expr.Expr
}

// Update binds an UPDATE.
func (b *Binder) Update(update *ast.Update) (*Edit, error) { return nil, errPending }

// Delete binds a DELETE.
func (b *Binder) Delete(del *ast.Delete) (*Edit, error) { return nil, errPending }

// Constant returns, as a literal, the value of an expression that reads no column and no clock.
func (b *Binder) Constant(e ast.Expr) (*expr.Expr, error) { return nil, errPending }

// Describe returns the columns of an item of FROM, less the hidden ones.
func (b *Binder) Describe(from ast.From) ([]column.Field, error) { return nil, errPending }

// CheckRelation binds a table or a view that is about to be declared, and returns its columns.
func (b *Binder) CheckRelation(r *Relation) ([]column.Field, error) { return nil, errPending }

// CheckFunction binds a function that is about to be declared, and returns the type of its result.
func (b *Binder) CheckFunction(f *ast.CreateFunction) (column.Type, error) {
	return column.Type{}, errPending
}

// CheckAggregate binds an aggregate that is about to be declared.
func (b *Binder) CheckAggregate(a *ast.CreateAggregate) error { return errPending }
