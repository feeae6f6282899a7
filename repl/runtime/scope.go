package runtime

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/stateid"
	"github.com/streamsql/streamsql/repl/runtime/reject"
	"github.com/streamsql/streamsql/repl/runtime/workspace"
)

// Scope is the catalog as one attempt at a statement sees it: a bind.Catalog that records what is read.
type Scope struct {
	*Execution
	// Substitutes are read in place of some objects.
	Substitutes map[*Object]*bind.Relation

	// read gives the rows of a table in memory.
	read     func(*Object) engine.Table
	inMemory []*Object
	// external has the tables that connectors have given, by the position of their declaration or call.
	external map[ast.Span]externalTable
	// inferred lists the calls of sources that leave their format to be inferred.
	inferred []ast.Span
	// inspecting is set for a test's own SELECT, which looks at what a mocked sink or file holds now.
	inspecting bool
	// viewsAsDeclared makes each view an empty table of the columns that it was declared with, if those still hold.
	viewsAsDeclared bool
	// wantsKeys is set if the statement's sink goes by the result's key. Only then are materialized views read with
	// theirs, which could change the plans that checkpoints have.
	wantsKeys bool
	// bound is its latest binder.
	bound *bind.Binder
	// planned is set once the statement has a plan, so that a later error is one of running it.
	planned bool
}

type externalTable struct {
	engine.Table
	path string // if it is a file or folder
}

// NewScope returns a scope that has read nothing.
func (x *Execution) NewScope() *Scope {
	x.prepareInference()
	return &Scope{Execution: x, read: x.rt.snapshot, external: map[ast.Span]externalTable{}}
}

func (sc *Scope) binder() *bind.Binder {
	if sc.bound = bind.New(evaluatingScope{sc}, sc.env()); sc.learnt.rest == restCarried {
		sc.bound.CarryRest()
	}
	return sc.bound
}

// Relation implements bind.Catalog.
func (sc *Scope) Relation(name string) (*bind.Relation, error) {
	o := sc.lookUp(ast.TableObject, name)
	r, err := sc.relation(o, name)
	if r != nil && o != nil {
		r.Env = sc.envOf(o)
	}
	return r, err
}

// lookUp returns the object that a name in the statement means, or nil.
func (x *Execution) lookUp(kind ast.ObjectKind, name string) *Object {
	x.noteUse(kind, name)
	return x.rt.Catalog.namespace(kind).Find(name)
}

// noteUse records that the statement has looked up a name.
func (x *Execution) noteUse(kind ast.ObjectKind, name string) {
	if key := workspace.Key(kind, name); !slices.Contains(x.uses, key) {
		x.uses = append(x.uses, key)
	}
}

func (sc *Scope) relation(o *Object, name string) (*bind.Relation, error) {
	switch {
	case o == nil && sc.Interactive && strings.EqualFold(name, skippedTable):
		return sc.skippedRelation()
	case o == nil:
		return nil, nil
	case o.unusable != nil:
		return nil, o.unusable
	case sc.Substitutes[o] != nil:
		return sc.Substitutes[o], nil
	case o.Kind == ast.ViewObject && sc.viewsAsDeclared && o.viewEpoch == sc.rt.Catalog.Epoch():
		return &bind.Relation{Name: o.Name, Table: memory.New(o.Name, o.viewFields, nil).Snapshot()}, nil
	case o.Kind == ast.ViewObject:
		return &bind.Relation{Name: o.Name, View: o.Declaration.(*ast.CreateView)}, nil
	case o.Rows != nil:
		sc.inMemory = append(sc.inMemory, o)
		r := o.relation(sc.withPlace(sc.read(o), memoryPlace(o)))
		if sc.wantsKeys {
			r.Unique = o.viewKeys
		}
		return r, nil
	}
	table, err := sc.open(o.Declaration.Pos(), func() (connectors.Table, error) { return sc.Connect(sc.redeclared(o)) })
	return o.relation(table), err
}

// Overridden implements bind.Catalog.
func (sc *Scope) Overridden(name string, options []ast.Option) (*bind.Relation, error) {
	o := sc.lookUp(ast.TableObject, name)
	if o == nil || o.unusable != nil || o.Mock != nil { // a mock has no use for options
		return sc.Relation(name)
	}
	if o.Table() == nil || o.Rows != nil {
		return nil, fmt.Errorf("OPTIONS apply to a table with a connector, and %s has none", o.Name)
	}
	st := *o.Table()
	st.Options = slices.Concat(slices.DeleteFunc(slices.Clone(st.Options), func(own ast.Option) bool {
		return slices.ContainsFunc(options, func(other ast.Option) bool { return other.Key == own.Key })
	}), options)
	o = &Object{Name: o.Name, Declaration: &st, Fields: o.Fields, origin: o.origin}
	table, err := sc.open(options[0].KeySpan, func() (connectors.Table, error) { return sc.Connect(sc.redeclared(o)) })
	r := o.relation(table)
	r.Env = sc.envOf(o)
	return r, err
}

// Source implements bind.Catalog.
func (sc *Scope) Source(call bind.SourceCall) (engine.Table, error) {
	schema := connectors.Schema{Keyed: call.Keyed}
	return sc.open(call.Span, func() (connectors.Table, error) { return sc.call(sc.ResolveCall(call), schema) })
}

// Function implements bind.Catalog.
func (sc *Scope) Function(name string) *ast.CreateFunction {
	return declarationOf[*ast.CreateFunction](sc.lookUp(ast.FunctionObject, name))
}

// Aggregate implements bind.Catalog.
func (sc *Scope) Aggregate(name string) *ast.CreateAggregate {
	return declarationOf[*ast.CreateAggregate](sc.lookUp(ast.AggregateObject, name))
}

// Names implements bind.Catalog.
func (sc *Scope) Names() (relations, functions []string) {
	return sc.rt.Catalog.Relations.Names(), sc.rt.Catalog.Functions.Names()
}

// relation returns a table or materialized view for the binder, with its rows coming from table.
func (o *Object) relation(table engine.Table) *bind.Relation {
	r := &bind.Relation{Name: o.Name, Table: table}
	if st := o.Table(); st != nil {
		r.Columns, r.Watermark, r.PrimaryKey = st.Columns, st.Watermark, st.PrimaryKey
		if o.Rows == nil { // a mock is never reloaded
			r.Refresh, _ = refreshOf(st) // Connect has checked it
		}
	}
	return r
}

// emptyRelation has an object's columns and no rows, so it serves even for a sink that cannot be read.
func (o *Object) emptyRelation() *bind.Relation {
	return o.relation(memory.New(o.Name, o.Fields, nil).Snapshot())
}

// open asks a connector for a table, unless it has already: describing one may sample its input.
func (sc *Scope) open(at ast.Span, connect func() (connectors.Table, error)) (engine.Table, error) {
	if opened, ok := sc.external[at]; ok {
		return opened.Table, nil
	}
	t, err := connect()
	if err != nil {
		return nil, err
	}
	table, err := t.Reader()
	if err == nil {
		table = sc.withPlace(table, t.Place)
		sc.external[at] = externalTable{table, t.Place.Path}
	} else if _, ok := errors.AsType[*connectors.UnknownError](err); ok {
		err = WithSpan(err, at)
	}
	return table, err
}

// Forget has the next table described afresh, so that Inference is about that one.
func (sc *Scope) Forget() {
	clear(sc.external)
	sc.Inference.Options, sc.Inference.Keys = nil, nil
}

func (sc *Scope) withPlace(table engine.Table, place connectors.Place) engine.Table {
	if sc.checkpointDir() == "" {
		return table
	}
	return stateid.Placed{Table: table, Place: placeDigest(place), Extent: stateid.Digest(place.Extent...)}
}

// ReadsExternal reports whether the statement reads any table through a connector.
func (sc *Scope) ReadsExternal() bool { return len(sc.external) > 0 }

func (sc *Scope) readsAny(test func(engine.TableInfo) bool) bool {
	for _, table := range sc.external {
		if test(table.Describe()) {
			return true
		}
	}
	return false
}

// readsStream reports whether the statement reads endless input itself, or a mock of some.
func (sc *Scope) readsStream() bool {
	return sc.readsAny(func(t engine.TableInfo) bool { return !t.Finite }) ||
		slices.ContainsFunc(sc.inMemory, func(o *Object) bool { return o.Mock != nil && (o.Mock.Endless || !sc.inspecting) })
}

// streaming reports whether its rows come from a stream, directly or through a table that a running job feeds.
func (sc *Scope) streaming() bool {
	return sc.readsStream() || slices.ContainsFunc(sc.inMemory, sc.rt.jobs.feeds)
}

func (sc *Scope) readsKeyboard() bool {
	in, ok := sc.Stdin.(*os.File)
	return ok && term.IsTerminal(int(in.Fd())) && sc.readsStdin()
}

func (sc *Scope) readsStdin() bool { return sc.readsAny(isStdin) }

func isStdin(t engine.TableInfo) bool { return t.Label == "stdin" }

// Columns returns those of a table or view, without reading anything.
func (x *Execution) Columns(o *Object) ([]column.Field, error) {
	if o.Kind == ast.ViewObject {
		return o.viewFields, nil
	}
	return x.NewScope().binder().CheckRelation(o.emptyRelation())
}

// Describe returns the columns of anything that FROM can name, and of a sink.
func (x *Execution) Describe(target ast.From) (fields []column.Field, err error) {
	err = x.Retry(func(sc *Scope) (err error) {
		fields, err = sc.describe(target)
		return err
	})
	return fields, err
}

func (sc *Scope) describe(target ast.From) ([]column.Field, error) {
	if table, ok := target.(*ast.Table); ok {
		if o := sc.rt.Catalog.Relations.Find(table.Name.Name); o != nil && len(o.Fields) > 0 {
			sc.Substitutes = map[*Object]*bind.Relation{o: o.emptyRelation()}
		}
	}
	return sc.binder().Describe(target)
}

// skippedTable is the shell's table of the last skipped records, unless the user declares another of that name.
const skippedTable = "skipped"

func (x *Execution) skippedRelation() (*bind.Relation, error) {
	table := memory.New(skippedTable, reject.RecentColumns, nil)
	sink := table.Sink()
	return &bind.Relation{Name: skippedTable, Table: table.Snapshot()}, errors.Join(new(engine.Batch).Write(sink, x.skipped.Rows()), sink.Commit(nil))
}
