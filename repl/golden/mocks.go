package golden

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format/confluent"
	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/setting"
)

// mocks is the runtime.Mocks of a test: the names that .mock has been given.
type mocks struct {
	names []*mockName
	// feeding is set during .feed, whose rows are the test's input.
	feeding bool
}

type mockName struct {
	ast.Ident
	used bool // a table has had it
}

func (m *mocks) find(name string) *mockName {
	if i := slices.IndexFunc(m.names, func(n *mockName) bool { return strings.EqualFold(n.Name, name) }); i >= 0 {
		return m.names[i]
	}
	return nil
}

func (h *Harness) mock(x *runtime.Execution, st *ast.Command) error {
	for _, name := range st.Args {
		if h.mocks.find(name) != nil {
			continue
		}
		h.mocks.names = append(h.mocks.names, &mockName{Ident: ast.Ident{Span: st.Span, Name: name}})
		if o := h.Runtime.Catalog.Relations.Find(name); o.Table() != nil {
			if err := h.mocks.Declare(x, o); err != nil {
				return err
			}
		}
	}
	return nil
}

// unusedMocks returns an error for each name given to .mock that no table has had.
func (h *Harness) unusedMocks() error {
	var unused []error
	for _, n := range h.mocks.names {
		if !n.used && h.Runtime.Catalog.Alerts.Find(n.Name) == nil { // an alert needs no mock, but may have one
			unused = append(unused, n.Errorf("no table %q was declared, so nothing was mocked%s",
				n.Name, suggest.HintOr(n.Name, h.Runtime.Catalog.Relations.Names(), "check its spelling")))
		}
	}
	return errors.Join(unused...)
}

// Declare moves a table into memory if it is mocked. It is as updating there as it really is.
func (m *mocks) Declare(x *runtime.Execution, o *runtime.Object) error {
	name := m.find(o.Name)
	if name == nil {
		return nil
	}
	if name.used, o.Mock = true, new(runtime.Mock); o.Rows != nil {
		return nil
	}
	key, err := o.KeyAmong(o.Fields)
	if err != nil {
		return err
	}
	actual, err := x.Connect(o)
	if err != nil {
		return err
	}
	o.Rows, o.AppendOnly = memory.New(o.Name, o.Fields, key), key == nil
	if table, err := actual.Reader(); err == nil {
		info := table.Describe()
		o.AppendOnly, o.Mock.Endless = o.AppendOnly && !info.Updating, !info.Finite
	} else if w, err := actual.Writer(); err == nil {
		o.AppendOnly = o.AppendOnly && !w.TakesRemovals
	}
	return nil
}

// isInput reports whether an INSERT gives a mocked source its rows, rather than using the table as a sink.
func (m *mocks) isInput(st *ast.Insert) bool {
	_, values := st.Query.Body.(*ast.Values)
	return values || m.feeding
}

// Insert has a query fill only the columns of a mocked sink that the real one takes.
func (m *mocks) Insert(x *runtime.Execution, o *runtime.Object, st *ast.Insert) *ast.Insert {
	if m.isInput(st) {
		return st
	}
	return withColumns(st, x.ConnectorFields(o))
}

// withColumns returns an INSERT that names its columns.
func withColumns(st *ast.Insert, fields []column.Field) *ast.Insert {
	named := *st
	if named.Columns == nil {
		for _, f := range fields {
			named.Columns = append(named.Columns, ast.Ident{Span: st.Table.Span, Name: f.Name, Quoted: true})
		}
	}
	return &named
}

// Outputs prints what goes to a mocked sink, beside storing it, and refuses what the real sink would.
func (m *mocks) Outputs(sc *runtime.Scope, w runtime.Write) ([]runtime.Output, error) {
	o, order := w.Table, w.Query.Order
	for _, n := range m.names { // a misspelt .mock may have been meant to spare a real table
		if _, near := suggest.Closest(n.Name, []string{o.Name}); near && !n.used && o.Rows == nil {
			return nil, w.At.Errorf("%s is not mocked, but .mock names %q; correct that, or declare %[2]q before this write", o.Name, n.Name)
		}
	}
	stored, err := sc.OutputOf(w)
	if err != nil || o.Mock == nil || w.Insert != nil && m.isInput(w.Insert) {
		return []runtime.Output{stored}, err
	}
	printed := stored.Tee(func(planned physical.Output) (engine.Sink, error) {
		emit := option.Given{Name: setting.Emit.Name, Value: setting.Emit.Default}
		if planned.Updating {
			emit.Value = "changes"
		}
		settings, _ := sc.Settings.With(emit) // both values are valid
		return sc.Results.Open(runtime.Result{Output: planned, Settings: settings, Title: o.Name})
	})
	if o.Table().Options != nil {
		actual, _, err := sc.WriterOf(o, w.At)
		if err != nil {
			return nil, err
		}
		printed.Label, printed.TakesRemovals, printed.Remedy = actual.Label, actual.TakesRemovals, actual.Remedy
	}
	if !printed.TakesRemovals {
		w.Query.Order, w.Query.Final = order, false // which the real table would keep, or refuse
	}
	return []runtime.Output{stored, printed}, nil
}

// feed inserts into a mocked table what its format reads from a file.
func (h *Harness) feed(x *runtime.Execution, st *ast.Command) error {
	name := ast.Ident{Span: st.Span, Name: st.Args[0]}
	o, err := x.Writable(name)
	if err != nil {
		return err
	}
	if o.Mock == nil {
		return st.Errorf("%s is not mocked; put .mock %[1]s before this line", o.Name)
	}
	formatName, options := formatOptions(o.Table().Options)
	if strings.EqualFold(formatName, confluent.Name) {
		return st.Errorf("%s is in %s, whose messages cannot be read without their registry; give it rows with INSERT INTO %[1]s VALUES", o.Name, confluent.Name)
	}
	sc := x.NewScope()
	onFile := ast.CreateTable{Create: ast.Create{Name: name}, PrimaryKey: o.Table().PrimaryKey, Options: append(options,
		ast.Option{Key: "connector", Value: "filesystem"}, ast.Option{Key: "path", Value: st.Args[1], ValueSpan: st.Span})}
	file, err := x.Connect(&runtime.Object{Name: o.Name, Declaration: &onFile, Fields: o.PhysicalFields()})
	if err != nil {
		return err
	}
	table, err := file.Reader()
	if err != nil {
		return st.Errorf("%w", err)
	}
	everything := &ast.Select{Span: st.Span, From: &ast.Table{Span: st.Span, Name: name},
		Items: []ast.SelectItem{{Span: st.Span, Star: &ast.Star{Span: st.Span}}}}
	sc.Substitutes, h.mocks.feeding = map[*runtime.Object]*bind.Relation{o: {Name: o.Name, Table: table}}, true
	defer func() { h.mocks.feeding = false }()
	return sc.Launch(withColumns(&ast.Insert{Span: st.Span, Table: name, Query: &ast.Query{Span: st.Span, Body: everything}}, o.PhysicalFields()))
}

// formatOptions returns a table's format, and those of its options that say how its records are written.
func formatOptions(options []ast.Option) (name string, _ []ast.Option) {
	options = slices.Clone(options)
	for i, o := range options {
		if options[i].Key = strings.TrimPrefix(o.Key, "value."); options[i].Key == "format" {
			name = o.Value
		}
	}
	return name, slices.DeleteFunc(options, func(o ast.Option) bool { return o.Key != "format" && !strings.HasPrefix(o.Key, name+".") })
}
