package guest

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/plan"
)

// Statement is a prepared query. A lookup by key keeps its plan. Any other is planned for each execution, with its parameters as constants.
type Statement struct {
	// Parameters has their types. One that neither the client nor its use has given a type is a STRING.
	Parameters []column.Type

	session *Session
	parsed  *ast.QueryStatement

	// The rest hold for one epoch of the catalog and one generation of the settings.
	epoch, generation int64
	fields            []column.Field
	lookup            *lookup // or nil
	// err is from binding without values. It may not recur with them, since some functions need a constant.
	err error
}

// Prepare returns a statement whose parameters have some types, of which those of kind Null are to be inferred.
func (s *Session) Prepare(parsed *ast.QueryStatement, types []column.Type) *Statement {
	st := &Statement{Parameters: types, session: s, parsed: parsed}
	isUnknown := func(t column.Type) bool { return t.Kind == column.Null }
	if slices.ContainsFunc(types, isUnknown) {
		_, _ = s.bind(parsed, &bind.Client{Types: types}) // it fills them in; the next binding gives any error
	}
	for i, t := range types {
		if isUnknown(t) {
			types[i] = column.String.Type()
		}
	}
	st.plan()
	return st
}

func (st *Statement) plan() {
	s := st.session
	st.epoch, st.generation, st.fields, st.lookup = s.Runtime.Catalog.Epoch(), s.generation, nil, nil
	client := &bind.Client{Types: st.Parameters}
	var q *plan.Query
	if q, st.err = s.bind(st.parsed, client); st.err == nil {
		st.fields, st.lookup = fieldsOf(q), newLookup(q, client, st.epoch)
	}
}

func (st *Statement) isCurrent() bool {
	return st.epoch == st.session.Runtime.Catalog.Epoch() && st.generation == st.session.generation
}

func (st *Statement) refresh() {
	if !st.isCurrent() || st.err != nil {
		st.plan()
	}
}

// Fields returns the columns of its result.
func (st *Statement) Fields() ([]column.Field, error) {
	st.refresh()
	return st.fields, st.err
}

// IsLookup reports whether it finds its rows through an index, with the plan that it has.
func (st *Statement) IsLookup() bool { return st.lookup != nil && st.isCurrent() }

// Bind returns the query for some values of the parameters, which are literals.
func (st *Statement) Bind(values []*expr.Expr) (*Query, error) {
	if st.lookup != nil {
		st.refresh()
	}
	if st.lookup != nil && slices.EqualFunc(values, st.Parameters, func(v *expr.Expr, t column.Type) bool { return v.Type.Equal(t) }) {
		return &Query{Fields: st.fields, session: st.session, parsed: st.parsed, values: values, lookup: st.lookup}, nil
	}
	return st.session.Query(st.parsed, values)
}

// Query is a statement with its values, which may be run once.
type Query struct {
	// Fields are the columns of the result.
	Fields []column.Field

	session *Session
	parsed  *ast.QueryStatement
	values  []*expr.Expr
	lookup  *lookup     // or nil
	bound   *plan.Query // nil if the lookup is a Statement's
}

// Query is Prepare and Bind in one step.
func (s *Session) Query(parsed *ast.QueryStatement, values []*expr.Expr) (*Query, error) {
	client, epoch := &bind.Client{Values: values}, s.Runtime.Catalog.Epoch()
	q, err := s.bind(parsed, client)
	if err != nil {
		return nil, err
	}
	return &Query{Fields: fieldsOf(q), session: s, parsed: parsed, values: values, lookup: newLookup(q, client, epoch), bound: q}, nil
}

// IsLookup reports whether it has the form that an index answers.
func (q *Query) IsLookup() bool { return q.lookup != nil }

func (s *Session) bind(parsed *ast.QueryStatement, client *bind.Client) (*plan.Query, error) {
	q, err := s.binder(client, parsed.EmitChanges).Query(parsed.Query)
	if err == nil {
		q.EmitChanges = parsed.EmitChanges
	}
	return q, err
}

func fieldsOf(q *plan.Query) []column.Field {
	if q.EmitChanges {
		return slices.Insert(q.Fields(), 0, column.Field{Name: "_op", Type: column.String.Type()})
	}
	return q.Fields()
}
