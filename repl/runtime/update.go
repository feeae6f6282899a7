package runtime

import (
	"context"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/planner/bind"
)

// edit changes the rows of a table in memory: all that the statement picks or, if one fails, none.
func (x *Execution) edit(name ast.Ident, bindEdit func(*bind.Binder) (*bind.Edit, error)) error {
	o, err := x.Writable(name)
	if err != nil {
		return err
	}
	if o.Rows == nil {
		return name.Errorf("UPDATE and DELETE change only tables in memory, and %s has a connector; CREATE TABLE copy AS SELECT * FROM %[1]s makes one", o.Name)
	}
	edit, err := bindEdit(x.NewScope().binder())
	if err != nil || x.rt.config.Preview != nil {
		return err
	}
	o.editing.Lock()
	defer o.editing.Unlock()
	snapshot := o.Rows.Snapshot()
	if l := planner.LookupKeys(edit.Where, o.Rows.Key()); l.Constants() != nil {
		snapshot = memory.NewLookup(l.By...).Narrow(o.Rows.Latest().Rows, l.Constants())
	}
	err = x.run(context.WithoutCancel(x.Context), &Job{Name: o.Name, Finite: true}, func() (*engine.Graph, error) {
		source, err := snapshot.Open(xslices.Range(0, len(snapshot.Describe().Columns)))
		if err != nil {
			return nil, err
		}
		rows := engine.NewDStream(o.Name, &engine.InputStream{Name: o.Name, Source: source, Finite: true})
		changes := engine.NewDStream("edit", editor{edit, column.TypesOf(o.Fields)}, rows)
		if check := o.nullCheck(o.Fields, true); check != nil {
			changes = engine.NewDStream("check", check, changes)
		}
		return engine.NewGraph(&engine.OutputStream{Label: o.Name, Parent: changes, Sink: o.Rows.Transaction("")}), nil
	})
	return WithSpan(err, name.Span)
}

// editor maps each row that an edit picks to its removal and, for an UPDATE, its replacement.
type editor struct {
	*bind.Edit
	types []column.Type
}

func (e editor) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	in := parents[0]
	return engine.Delta{Parts: in.Parts, Read: func(t engine.Task, emit engine.Emit) error {
		program := expr.Compile(append([]*expr.Expr{e.Where}, e.Row...)...)
		program.Seed(b.Time.UnixMicro(), b.Seed, uint64(t.Part))
		return in.Read(t, func(c *column.Chunk) error { return e.apply(program, c, emit) })
	}}, nil
}

func (e editor) apply(program *expr.Program, c *column.Chunk, emit engine.Emit) error {
	program.Load(c)
	rows := program.Select(0, column.AllRows(c.Len))
	removed, added := column.NewChunk(e.types), column.NewChunk(e.types)
	removed.Follow(c, rows)
	added.Follow(c, rows)
	removed.Weights = make([]int64, len(rows))
	for i, row := range rows {
		removed.Weights[i] = -c.Weight(int(row))
	}
	for i, v := range removed.Columns {
		v.Gather(c.Columns[i], rows)
	}
	for i := range e.Row {
		added.Columns[i].Gather(program.Eval(1+i, rows), rows)
	}
	if faults := program.Faults(); len(faults) > 0 {
		return faults[0].Err
	}
	if err := emit(removed); err != nil || e.Row == nil {
		return err
	}
	return emit(added)
}
