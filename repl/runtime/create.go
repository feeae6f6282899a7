package runtime

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/planner/bind"
)

// create declares the object of a statement, once check has passed it and filled it in.
func (x *Execution) create(kind ast.ObjectKind, st ast.Statement, create ast.Create, check func(*Object) error) error {
	if _, ok, err := x.rt.Catalog.admits(kind, create); !ok {
		return err
	}
	o := &Object{Kind: kind, Name: create.Name.Name, Declaration: st, create: create}
	if err := check(o); err != nil {
		return err
	}
	return x.declare(o)
}

func (x *Execution) createView(st *ast.CreateView) error {
	return x.create(ast.ViewObject, st, st.Create, func(o *Object) error {
		o.viewEpoch = x.rt.Catalog.Epoch()
		check := func(sc *Scope) (err error) {
			o.viewFields, err = sc.binder().CheckRelation(&bind.Relation{Name: o.Name, View: st})
			return err
		}
		// Writing out the views that it reads would make a stack of them quadratic. Their known columns
		// do, unless it needs more of them, such as a field that a sample lacked, or might read itself.
		sc := x.NewScope()
		if sc.viewsAsDeclared = true; x.rt.Catalog.Relations.Find(o.Name) == nil && check(sc) == nil {
			return nil
		}
		return x.Retry(check)
	})
}

func (x *Execution) createFunction(st *ast.CreateFunction) error {
	return x.create(ast.FunctionObject, st, st.Create, func(*Object) error {
		_, err := x.NewScope().binder().CheckFunction(st)
		return err
	})
}

func (x *Execution) createAggregate(st *ast.CreateAggregate) error {
	return x.create(ast.AggregateObject, st, st.Create, func(*Object) error { return x.NewScope().binder().CheckAggregate(st) })
}

func (x *Execution) createTable(st *ast.CreateTable) error {
	return x.create(ast.TableObject, st, st.Create, func(o *Object) (err error) {
		if st.Like != nil {
			x.noteUse(ast.TableObject, st.Like.Table.Name)
			if o.Declaration, err = x.rt.Catalog.resolveLike(st); err != nil {
				return err
			}
		}
		o.Fields = bind.StoredFields(o.Table().Columns, x.env())
		return x.initTable(o)
	})
}

// initTable checks a new table's declaration and, if it has no connector, gives it its rows in memory.
func (x *Execution) initTable(o *Object) error {
	st := o.Table()
	if len(st.PartitionedBy) > 0 && st.Options == nil {
		return st.PartitionedBy[0].Errorf("a table in memory has no folders to be PARTITIONED BY; leave that out")
	}
	key, err := o.KeyAmong(o.Fields)
	if err != nil {
		return err
	}
	if _, err := x.Columns(o); err != nil {
		return err
	}
	if st.Options == nil {
		if len(o.Fields) == 0 {
			return st.Name.Errorf("a table without WITH lives in memory, and needs a column that is not computed")
		}
		o.Rows, o.AppendOnly = memory.New(o.Name, o.Fields, key), hasTime(st) && key == nil
	} else if _, err := x.Connect(o); err != nil {
		return err
	}
	if k := x.keeping; k != nil && k.resuming { // the job of CREATE TABLE AS goes on filling the same table
		if old := k.previous.object; old.unusable != nil || !o.hasColumnsOf(old) {
			return cmp.Or(old.unusable, st.Name.Errorf("the query of %s now has other columns than the table; CREATE OR REPLACE makes it afresh", o.Name))
		}
		o.inherit(k.previous.object)
	} else if err := x.startJournal(o); err != nil {
		return err
	}
	if mocks := x.rt.config.Mocks; mocks != nil {
		return mocks.Declare(x, o)
	}
	return nil
}

// KeyAmong returns the indexes of a table's primary key among some of its columns.
func (o *Object) KeyAmong(fields []column.Field) ([]int, error) {
	return IndexesOf("the primary key", o.Table().PrimaryKey, fields)
}

// IndexesOf returns the indexes of the columns that a clause names.
func IndexesOf(clause string, names []ast.Ident, fields []column.Field) (indexes []int, _ error) {
	for _, name := range names {
		i := fieldname.Find(fields, name.Name)
		if i < 0 {
			known := xslices.Map(fields, func(f column.Field) string { return f.Name })
			return nil, name.Errorf("%s names %q, which is not a stored column%s", clause, name.Name, suggest.Hint(name.Name, known))
		}
		if slices.Contains(indexes, i) {
			return nil, name.Errorf("%s names %q twice", clause, name.Name)
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

// hasTime reports whether a table declares event time or processing time, as a stream does.
func hasTime(st *ast.CreateTable) bool {
	return st.Watermark != nil || slices.ContainsFunc(st.Columns, func(c ast.Column) bool {
		call, ok := c.Expr.(*ast.Call)
		return ok && call.Name == "proctime"
	})
}
