// Package bind resolves the names and types of a syntax tree, and yields a logical plan.
//
// An expression is bound before the steps that it needs exist. Each aggregate, window function and subquery in it
// becomes a placeholder column, and the enclosing SELECT then builds the steps that yield those columns. Until a
// correlated subquery is joined in, it reads outer columns by ID like any others.
package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// These limit a statement with its views, functions and subqueries expanded. If each
// uses the previous one twice, it grows exponentially.
const (
	maxSteps       = 50_000
	maxExpressions = 1_000_000
)

// Binder binds one statement, or all those of a statement set, so that they share their tables.
// Every error that it returns is an *ast.Error, after which it must not be used.
type Binder struct {
	catalog Catalog
	env     function.Env
	ids     plan.IDs
	client  *Client // nil unless the statement comes from the network

	relations map[string]*Relation    // by the name as written
	tables    map[string]*table       // by the declared name, or by the whole call
	sources   map[string]engine.Table // by the call that the catalog saw

	scanned map[int]*table // by the ID of each stored column
	carries bool           // see CarryRest

	subqueries map[int]subquery        // by the ID of each one's placeholder
	implied    map[int][]int           // for the ID of a window's bound, the other bounds that determine it
	spans      map[*expr.Expr]ast.Span // where each column was named
	origins    map[plan.Node]plan.Node // for a step that joins a subquery in, its input before that join
	expanding  []string                // the views and functions being expanded, to detect recursion

	steps, expressions int
}

// New returns a binder that looks names up in catalog and binds functions under env.
func New(catalog Catalog, env function.Env) *Binder {
	return &Binder{
		catalog: catalog, env: env,
		relations: map[string]*Relation{}, tables: map[string]*table{}, sources: map[string]engine.Table{},
		subqueries: map[int]subquery{}, implied: map[int][]int{}, spans: map[*expr.Expr]ast.Span{},
		scanned: map[int]*table{}, origins: map[plan.Node]plan.Node{},
	}
}

// Query binds a query. The caller sets EmitChanges.
func (b *Binder) Query(q *ast.Query) (_ *plan.Query, err error) {
	defer ast.Recover(&err)
	return b.finish(q, b.query(q, nil)), nil
}

// Describe returns the columns of an item of FROM, less the hidden ones.
func (b *Binder) Describe(from ast.From) (_ []column.Field, err error) {
	defer ast.Recover(&err)
	return fieldsOf(b.from(from, nil, nil).columns), nil
}

// CheckRelation binds a table or a view that is about to be declared, and returns its columns.
func (b *Binder) CheckRelation(r *Relation) (_ []column.Field, err error) {
	defer ast.Recover(&err)
	if r.View == nil {
		return fieldsOf(b.declare(r).columns), nil
	}
	columns := b.view(r.View.Name, r).columns
	for i, c := range columns {
		if slices.ContainsFunc(columns[:i], func(earlier binding) bool { return earlier.name == c.name }) {
			fail(r.View.Name, "%s has two columns named %q; rename one with AS", r.Name, c.name)
		}
	}
	return fieldsOf(columns), nil
}

// finish turns a relation into a query, whose root yields only the result's columns and those that ORDER BY needs.
func (b *Binder) finish(at ast.Node, r relation) *plan.Query {
	q := &plan.Query{Root: r.node, Order: r.order, IDs: &b.ids}
	var columns []plan.Column
	for _, c := range b.withRest(q, r) {
		q.Names, columns = append(q.Names, c.name), append(columns, c.column())
	}
	all := r.node.Columns()
	for _, key := range r.order {
		if plan.IndexOf(columns, key.Column) < 0 {
			columns = append(columns, plan.Find(all, key.Column))
		}
	}
	if !slices.Equal(plan.IDsOf(columns), plan.IDsOf(all)) {
		q.Root = &plan.Project{Input: r.node, Outputs: plan.Keep(columns)}
	}
	checkSteps(at, countSteps(q.Root, map[plan.Node]int{}))
	return q
}

// countSteps counts a shared step once for each use, and stops counting past the limit.
func countSteps(n plan.Node, counts map[plan.Node]int) int {
	if counts[n] == 0 {
		count := 1
		for _, input := range n.Inputs() {
			count += countSteps(input, counts)
		}
		counts[n] = min(count, maxSteps+1)
	}
	return counts[n]
}

// countStep counts one more step against maxSteps.
func (b *Binder) countStep(at ast.Node) {
	b.steps++
	checkSteps(at, b.steps)
}

func checkSteps(at ast.Node, steps int) {
	if steps > maxSteps {
		fail(at, "with its views and subqueries written out, the query has over %d steps; store a part of it in a table", maxSteps)
	}
}

// expand marks a view or function as being expanded until done is called, and fails if it is already.
func (b *Binder) expand(at ast.Node, what string) (done func()) {
	if slices.Contains(b.expanding, what) {
		fail(at, "%s is defined in terms of itself", what)
	}
	b.expanding = append(b.expanding, what)
	return func() { b.expanding = b.expanding[:len(b.expanding)-1] }
}
