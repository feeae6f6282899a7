package runtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// Output is a query and the sink that its rows go to.
type Output struct {
	// Label, TakesRemovals and Remedy are as in connectors.Writer.
	Label         string
	TakesRemovals bool
	Remedy        string
	// Table is the declared target, if any.
	Table *Object

	at        ast.Span
	query     *plan.Query
	isResult  bool // its rows go to Results
	creates   bool // the statement declares Table
	takesRest bool // its sink writes a column.Rest
	mirrors   bool // as in connectors.Writer
	open      opener
	// vet, if set, refuses a plan that its sink cannot take.
	vet   func(physical.Output) error
	check engine.Operator // is just upstream of the sink, or nil

	place connectors.Place
	// key is what a checkpoint knows it by, and resumed is set if an earlier run had it.
	key     string
	resumed bool
	// reconcile is nil unless a checkpoint records what its sink holds.
	reconcile *materialize.Reconcile
}

func (o Output) inMemory() bool { return o.Table != nil && o.Table.Rows != nil }

// Tee returns another output of the same query, into the sink that open returns.
func (o Output) Tee(open func(physical.Output) (engine.Sink, error)) Output {
	o.check, o.open = nil, func(planned physical.Output, _ openMode) (engine.Sink, error) { return open(planned) }
	return o
}

type opener func(physical.Output, openMode) (engine.Sink, error)

// openMode is what a sink is told of its job.
type openMode struct {
	ends, checkpointed, resumed bool
	ordinal                     int
}

// result describes a query's rows for Results. Those that no checkpoint keeps must be shown as they come.
func (x *Execution) result(o physical.Output, mode openMode) Result {
	return Result{Output: o, Settings: x.Settings, Ends: mode.ends && (o.Finite || !mode.checkpointed || !showsAsItComes(o))}
}

func showsAsItComes(o physical.Output) bool { return !o.Updating && o.Order != physical.SortedWhole }

// BindOutputs binds a statement's queries, and finds where each one's rows go. It opens no sink.
func (sc *Scope) BindOutputs(statement ast.Statement) ([]Output, error) {
	b := sc.binder()
	switch st := statement.(type) {
	case *ast.QueryStatement:
		return sc.bindQuery(b, st)
	case *ast.Insert:
		return sc.bindInserts(b, st)
	case *ast.StatementSet:
		return sc.bindInserts(b, st.Inserts...)
	case *ast.Copy:
		return sc.bindCopy(b, st)
	case *ast.CreateTable:
		return sc.bindCreateAs(b, st)
	case *ast.CreateView:
		return sc.bindMaterialized(b, st)
	case *ast.CreateAlert:
		return sc.bindAlert(b, st)
	}
	return nil, statement.Pos().Errorf("this statement is not supported here")
}

func (sc *Scope) bindQuery(b *bind.Binder, st *ast.QueryStatement) ([]Output, error) {
	q, err := b.Query(st.Query)
	if err != nil {
		return nil, err
	}
	q.EmitChanges = st.EmitChanges
	open := func(o physical.Output, mode openMode) (engine.Sink, error) {
		sc.noteStaleViews()
		result := sc.result(sc.shapedLikeView(o, st.Query), mode)
		result.HoldsBack = sc.startsAgainForFields(Output{query: q, isResult: true}, o, mode.checkpointed)
		if result.ReadsKeyboard = sc.readsKeyboard(); !mode.ends && !sc.rt.waitsFor(st) {
			result.Title = fmt.Sprintf("Job %d", sc.rt.jobs.lastID.Load()+1)
		}
		return sc.Results.Open(result)
	}
	takesRest := sc.Results.TakesRest(Result{Settings: sc.Settings, ReadsKeyboard: sc.readsKeyboard()})
	return []Output{{at: st.Span, query: q, Label: "stdout", place: resultPlace, isResult: true, TakesRemovals: true, takesRest: takesRest, open: open}}, nil
}

// noteStaleViews tells the shell's user of the materialized views that are read, but no longer kept up to date.
func (sc *Scope) noteStaleViews() {
	if sc.Interactive {
		sc.notifyAll(xslices.Map(sc.rt.StaleViews(sc.inMemory...), (*Job).Staleness))
	}
}

func (sc *Scope) bindInserts(b *bind.Binder, inserts ...*ast.Insert) (outputs []Output, _ error) {
	for _, st := range inserts {
		o, err := sc.Writable(st.Table)
		if err != nil {
			return nil, err
		}
		if o.Mock != nil {
			st = sc.rt.config.Mocks.Insert(sc.Execution, o, st)
		}
		sc.wantKeysFor(o.Table())
		q, err := b.Insert(st, sc.WrittenFields(o))
		if err != nil {
			return nil, err
		}
		more, err := sc.outputsOf(Write{o, q, st.Table.Span, st})
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, more...)
	}
	return outputs, nil
}

// Writable returns the table that a statement may change.
func (x *Execution) Writable(name ast.Ident) (*Object, error) {
	o, err := x.rt.Catalog.Get(ast.TableObject, name)
	if err != nil {
		return nil, err
	} else if o.Kind != ast.TableObject {
		return nil, name.Errorf("%s is a %s, which cannot be written to; write to a table that it reads", o.Name, o.Kind)
	} else if x.noteUse(o.Kind, o.Name); o.unusable != nil {
		return nil, name.Errorf("%w", o.unusable)
	}
	if jobs := x.rt.jobs.where(func(j *Job) bool { return j.Running() && slices.Contains(j.pinned, o) }); len(jobs) > 0 {
		return nil, name.Errorf("job %s has a checkpoint, so it reads %s as it was when the job started; fill the table before that statement",
			jobs[0].Name, o.Name)
	}
	return x.redeclared(o), nil
}

// WrittenFields returns the columns that an INSERT fills. In memory, a test may give METADATA too.
func (x *Execution) WrittenFields(o *Object) []column.Field {
	if o.Rows != nil {
		return o.Fields
	}
	return x.ConnectorFields(o)
}

// Write is a query whose rows are to go to a declared table.
type Write struct {
	Table  *Object
	Query  *plan.Query
	At     ast.Span
	Insert *ast.Insert // nil for CREATE TABLE AS
}

// outputsOf returns the output that does a write, or those that a test puts in its place.
func (sc *Scope) outputsOf(w Write) ([]Output, error) {
	if mocks := sc.rt.config.Mocks; mocks != nil {
		return mocks.Outputs(sc, w)
	}
	out, err := sc.OutputOf(w)
	return []Output{out}, err
}

// OutputOf returns the output that does a write.
func (sc *Scope) OutputOf(w Write) (_ Output, err error) {
	var writer connectors.Writer
	o, place := w.Table, memoryPlace(w.Table)
	if o.Rows != nil {
		writer = o.Rows.Writer(sc.markers[w.At].name)
	} else if writer, place, err = sc.WriterOf(o, w.At); err != nil {
		return Output{}, err
	}
	if w.Query.Key, err = o.KeyAmong(sc.WrittenFields(o)); err != nil {
		return Output{}, err
	}
	out := outputTo(writer, place, w.Query, w.At, w.Insert != nil && w.Insert.Overwrite)
	out.Table, out.creates, out.check = o, w.Insert == nil, o.nullCheck(sc.WrittenFields(o), false)
	return out, nil
}

// WriterOf returns the connector's writer behind a table, for a statement that names it at some span.
func (x *Execution) WriterOf(o *Object, at ast.Span) (w connectors.Writer, _ connectors.Place, err error) {
	t, err := x.Connect(o)
	if err == nil {
		w, err = t.Writer()
	}
	return w, t.Place, WithSpan(err, at)
}

func outputTo(w connectors.Writer, place connectors.Place, q *plan.Query, at ast.Span, overwrite bool) Output {
	if q.Written = true; w.TakesRemovals && !q.Finite() {
		q.Order = nil // rows that may be replaced at any time have none
	}
	q.Final, q.Upserts = w.TakesRemovals && len(q.Order) > 0, w.Mirrors
	open := func(o physical.Output, mode openMode) (engine.Sink, error) {
		endless := !mode.ends || mode.checkpointed && !o.Finite // a later run goes on with it
		how := connectors.Write{
			Endless: endless, Overwrite: overwrite, Updating: o.Updating, AtEnd: o.AtEnd,
			Checkpointed: mode.checkpointed, Resumed: mode.resumed, Ordinal: mode.ordinal,
		}
		if how.Keyed = len(o.Keys) > 0; how.Keyed {
			how.Key = o.Keys[0]
		}
		return w.Open(how)
	}
	return Output{at: at, query: q, Label: w.Label, place: place, TakesRemovals: w.TakesRemovals, Remedy: w.Remedy, mirrors: w.Mirrors, open: open}
}

// CopyTarget returns the file that a COPY writes to, as the call of a table function.
func CopyTarget(st *ast.Copy) bind.SourceCall {
	path := ast.Option{Value: st.Path.Path, ValueSpan: st.Path.Span, Secret: st.Path.Secret}
	return bind.SourceCall{Span: st.Path.Span, Name: "file", Args: []ast.Option{path}, Options: st.Options}
}

func (sc *Scope) bindCopy(b *bind.Binder, st *ast.Copy) ([]Output, error) {
	q, err := b.Query(st.Query)
	if err != nil {
		return nil, err
	}
	var t connectors.Table
	var w connectors.Writer
	if err := settling(b, st.Path, q, func() (err error) {
		if t, err = sc.call(CopyTarget(st), connectors.Schema{Columns: q.Fields()}); err == nil {
			w, err = t.Writer()
		}
		return WithSpan(err, st.Path.Span, st.Options...)
	}); err != nil {
		return nil, err
	}
	if w.TakesRemovals && !q.Finite() && len(q.Order) > 0 && st.Query.Limit == nil {
		return nil, st.Path.Errorf("a log of changes over endless input has no order; leave out ORDER BY")
	}
	out := outputTo(w, t.Place, q, st.Path.Span, false)
	q.Final, out.takesRest = q.Final || !w.TakesRemovals, w.TakesRest
	return []Output{out}, nil
}

// settling connects a sink that takes its columns from a query. If it needs one type for each, they get those that their samples showed.
func settling(b *bind.Binder, at ast.Node, q *plan.Query, connect func() error) error {
	if err := connect(); !errors.Is(err, connectors.ErrVariant) {
		return err
	} else if err := b.Settle(at, q); err != nil {
		return err
	}
	return connect()
}

func (sc *Scope) bindCreateAs(b *bind.Binder, st *ast.CreateTable) (outputs []Output, _ error) {
	if _, ok, err := sc.rt.Catalog.admits(ast.TableObject, st.Create); !ok {
		return nil, err
	}
	if len(st.Columns) > 0 || st.Like != nil {
		return nil, st.Name.Errorf("a table made with AS takes its columns from the query; name them there, or CREATE it and then INSERT")
	}
	sc.wantKeysFor(st)
	q, err := b.Query(st.Query)
	if err != nil {
		return nil, err
	}
	if err := CheckDistinct(q.Names, st.Name); err != nil {
		return nil, err
	}
	err = settling(b, st.Name, q, func() (err error) {
		o := &Object{Kind: ast.TableObject, Name: st.Name.Name, Declaration: st, Fields: q.Fields(), create: st.Create}
		if err = sc.initTable(o); err == nil {
			outputs, err = sc.outputsOf(Write{Table: o, Query: q, At: st.Name.Span})
		}
		return err
	})
	return outputs, err
}

// CheckDistinct refuses two columns of a table that have the same name.
func CheckDistinct(columns []string, table ast.Ident) error {
	for i, name := range columns {
		if slices.ContainsFunc(columns[:i], func(other string) bool { return strings.EqualFold(name, other) }) {
			return table.Errorf("%s would have two columns called %q; rename one with AS", table.Name, name)
		}
	}
	return nil
}

func (sc *Scope) bindMaterialized(b *bind.Binder, st *ast.CreateView) ([]Output, error) {
	if _, ok, err := sc.rt.Catalog.admits(ast.MaterializedViewObject, st.Create); !ok {
		return nil, err
	}
	sc.wantsKeys = sc.keeping != nil || sc.checkpointDir() == "" // so that it has a key for an alert, through any layers
	q, err := b.Query(st.Query)
	if err != nil {
		return nil, err
	}
	if st.Columns != nil && len(st.Columns) != len(q.Names) {
		return nil, st.Name.Errorf("%s names %d columns, but its query has %d", st.Name.Name, len(st.Columns), len(q.Names))
	}
	for i, name := range st.Columns {
		q.Names[i] = name.Name
	}
	if err := CheckDistinct(q.Names, st.Name); err != nil {
		return nil, err
	}
	o := &Object{Kind: ast.MaterializedViewObject, Name: st.Name.Name, Declaration: st, Fields: q.Fields(), create: st.Create}
	o.Rows, o.viewOrder = memory.New(o.Name, o.Fields, nil), visibleOrder(q)
	// The sink's place has no journal in it, and its table is chosen when it opens, since the view may yet inherit another's.
	writer, place := o.Rows.Writer(""), memoryPlace(o)
	writer.Open = func(w connectors.Write) (engine.Sink, error) {
		return o.Rows.OpenView(w, sc.keeping != nil && sc.keeping.startsOver)
	}
	out := outputTo(writer, place, q, st.Name.Span, false)
	write := out.open
	out.Table, out.creates = o, true
	out.open = func(planned physical.Output, mode openMode) (engine.Sink, error) {
		o.AppendOnly, o.viewKeys = !planned.Updating, planned.Keys
		return write(planned, mode)
	}
	return []Output{out}, sc.startJournal(o)
}
