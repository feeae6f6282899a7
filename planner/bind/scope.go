package bind

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// relation is a plan with the names by which SQL knows its columns. The plan may yield others too.
type relation struct {
	node    plan.Node
	columns []binding
	order   []plan.SortKey // from an ORDER BY that nothing has since undone
	// carried has, for a query's result, the hidden columns of each table that its * covers. A column.Rest is one of them.
	carried []binding
}

// binding gives a value a name. In a relation, the value is always one of its plan's columns.
type binding struct {
	table, name string
	value       *expr.Expr
	hidden      bool // * leaves it out
	carried     bool // it is hidden, and has come out of a view or a subquery through a *
	merged      bool // USING has replaced it by a merged column, so it needs its table's name
	// definition is set for an event time that was given as an expression, and is that expression.
	definition *expr.Expr
}

func (c binding) column() plan.Column {
	return plan.Column{ID: c.value.Index, Name: c.name, Type: c.value.Type}
}

func bindingOf(c plan.Column) binding { return binding{name: c.Name, value: c.Ref()} }

// visible returns the columns that * stands for.
func visible(columns []binding) []binding {
	return xslices.Filter(columns, func(c binding) bool { return !c.hidden && !c.merged && !c.isRest() })
}

func nameOfBinding(c binding) string { return c.name }

func namesOf(columns []binding) []string {
	return xslices.Map(slices.DeleteFunc(slices.Clone(columns), binding.isRest), nameOfBinding)
}

func fieldsOf(columns []binding) []column.Field {
	return xslices.Map(visible(columns), func(c binding) column.Field { return column.Field{Name: c.name, Type: c.value.Type} })
}

// named returns r with all its columns under one table's name.
func (r relation) named(table string) relation {
	r = r.asTable()
	r.columns = xslices.Map(unqualified(r.columns), func(c binding) binding {
		c.table = table
		return c
	})
	return r
}

// withNames returns r with its first columns renamed.
func (r relation) withNames(names []ast.Ident) relation {
	if have := len(visible(r.columns)); len(names) > have {
		fail(names[have], "there are %d names for %s; give one name to each column", len(names), plural(have, "column"))
	}
	checkDistinct(names)
	r.columns = slices.Clone(r.columns)
	for i, c := range r.columns {
		if len(names) > 0 && !c.hidden && !c.merged && !c.isRest() {
			c.name, names = names[0].Name, names[1:]
			c.value = c.column().Ref()
			r.columns[i] = c
		}
	}
	return r
}

// feature is a set of the constructs that only some clauses allow.
type feature uint8

const (
	subqueries feature = 1 << iota
	aggregates
	windowFunctions
	unnests
)

// scope is the names that an expression can see, and the features that it may use. A nil scope is empty.
type scope struct {
	outer      *scope
	columns    []binding
	cte        *cte
	parameters []binding // of the lambdas around an expression, the innermost last

	clause  string // as errors name it
	allowed feature
	block   *queryBlock  // the SELECT that takes its aggregates and window functions
	match   *matchBinder // set within MEASURES and DEFINE

	eachColumn *expr.Expr // what COLUMNS(…) stands for

	aliases []*selectItem
	// prefersAlias reports whether a select item's alias takes precedence over a column of the same name. Nil means never.
	prefersAlias func(*expr.Expr) bool
}

// in returns the scope as a clause sees it.
func (s scope) in(clause string, allowed feature) *scope {
	s.clause, s.allowed, s.prefersAlias = clause, allowed, nil
	return &s
}

// require fails unless the clause allows a feature. what names it in the error.
func (s *scope) require(at ast.Node, f feature, what string) {
	if s.allowed&f != 0 {
		return
	}
	advice := ""
	switch {
	case f == aggregates && s.clause == "WHERE":
		advice = "; use HAVING"
	case f == windowFunctions && (s.clause == "WHERE" || s.clause == "HAVING"):
		advice = "; use QUALIFY"
	case f == unnests:
		advice = "; write FROM ... CROSS JOIN UNNEST(list) AS t (element)"
	case f != subqueries && s.block != nil:
		advice = "; compute it in a subquery"
	}
	fail(at, "%s cannot be used in %s%s", what, s.clause, advice)
}

// has reports whether one of the scope's own columns has the given ID.
func (s *scope) has(id int) bool {
	return slices.ContainsFunc(s.columns, func(c binding) bool { return c.value.Op == expr.Column && c.value.Index == id })
}

// matching returns the items of the given name: those spelled exactly so or, if none is, in any case.
func matching[T any](items []T, name string, nameOf func(T) string) []T {
	if exact := xslices.Filter(items, func(item T) bool { return nameOf(item) == name }); len(exact) > 0 {
		return exact
	}
	return xslices.Filter(items, func(item T) bool { return strings.EqualFold(nameOf(item), name) })
}

// checkDistinct fails if a list has a name twice.
func checkDistinct(names []ast.Ident) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name.Name] {
			fail(name, "the name %q is given twice", name.Name)
		}
		seen[name.Name] = true
	}
}
