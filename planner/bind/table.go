package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// table is a bound table definition. Its columns are expressions over the source's columns, by index.
type table struct {
	*plan.Table
	columns []binding
}

// declare binds a table's definition.
func (b *Binder) declare(r *Relation) *table {
	defer b.useEnvOf(r)()
	t := &table{Table: &plan.Table{Name: r.Name, Source: r.Table, Info: r.Table.Describe(), Refresh: r.Refresh, Unique: r.Unique}}
	if len(r.Columns) > 0 {
		checkWidth(r.Columns[len(r.Columns)-1], len(r.Columns))
	}
	var stored []binding
	for i, f := range t.Info.Columns {
		stored = append(stored, binding{table: r.Name, name: f.Name, value: t.Field(i), hidden: f.IsRest() || i >= len(t.Info.Columns)-t.Info.Hidden})
	}
	if t.Info.Log != nil {
		stored = stored[:len(stored)-1] // its notes
	}
	checkDistinct(xslices.Map(r.Columns, func(c ast.Column) ast.Ident { return c.Name }))
	if len(StoredFields(r.Columns, b.env)) == 0 {
		t.columns = visible(stored)
	}
	s := &scope{columns: slices.Clone(stored), clause: "a computed column"}
	names := indexed(stored)
	for _, c := range r.Columns {
		if c.Expr == nil {
			declared := names.mustFind(c.Name, t.Info.Label)
			declared.hidden, declared.value = false, b.cast(c, declared.value, typeOf(c.Type, b.env))
			t.columns = append(t.columns, declared)
			continue
		}
		computed := binding{table: r.Name, name: c.Name.Name, value: b.expr(c.Expr, s)}
		t.columns, s.columns = append(t.columns, computed), append(s.columns, computed)
	}
	undeclared := func(c binding) bool { return c.hidden && !slices.Contains(namesOf(t.columns), c.name) }
	t.columns = append(t.columns, xslices.Filter(stored, undeclared)...)
	if r.Watermark != nil {
		b.watermark(t, r.Watermark)
	}
	if t.setKey(r.PrimaryKey); t.Info.Lookup != nil && t.Time == nil {
		t.PrimaryKey = nil // no row of a snapshot replaces another
	}
	return t
}

func (b *Binder) watermark(t *table, w *ast.Watermark) {
	t.Time = checkTime(w.Column, mustFind(t.columns, w.Column, t.Name).value, "the event time")
	if t.Time.IsCall("proctime") {
		fail(w.Column, "processing time needs no watermark; remove the WATERMARK clause")
	}
	t.Watermark = checkTime(w.Expr, b.expr(w.Expr, &scope{columns: t.columns, clause: "a watermark"}), "a watermark")
	if t.Watermark.Type.Kind != t.Time.Type.Kind {
		t.Watermark = b.cast(w.Expr, t.Watermark, t.Time.Type)
	}
}

func (t *table) setKey(names []ast.Ident) {
	checkDistinct(names)
	for _, name := range names {
		t.PrimaryKey = append(t.PrimaryKey, t.storedColumn(name, "be part of the primary key").value.Index)
	}
	if log := t.Info.Log; log != nil && len(log.Key) > 0 { // a removal has no other columns
		t.PrimaryKey = slices.Clone(log.Key)
	}
}

// storedColumn finds a column, and fails if it is computed. purpose completes "it cannot …" in the error.
func (t *table) storedColumn(name ast.Ident, purpose string) binding {
	c := mustFind(t.columns, name, t.Name)
	if !t.stores(c) {
		fail(name, "%s is computed, so it cannot %s", column.QuoteName(c.name), purpose)
	}
	return c
}

func (t *table) stores(c binding) bool { return c.value.Op == expr.Column && c.value.Name == c.name }

// scan returns one use of a table: its source, then its computed columns.
func (b *Binder) scan(t *table) relation {
	scan := &plan.Scan{Table: t.Table}
	byField := map[int]*expr.Expr{}
	read := func(field int, name string) {
		c := b.ids.New(name, t.Field(field).Type)
		b.scanned[c.ID] = t
		scan.Outputs, scan.Fields, byField[field] = append(scan.Outputs, c), append(scan.Fields, field), c.Ref()
	}
	for i, f := range t.Info.Columns {
		read(i, f.Name)
	}
	if field, ok := t.TimeField(); ok && field == plan.ComputedTime {
		read(field, t.columns[slices.IndexFunc(t.columns, func(c binding) bool { return c.value == t.Time })].name)
	}
	var computed []plan.Output
	columns := xslices.Map(t.columns, func(c binding) binding {
		value := c.value.Replace(func(e *expr.Expr) *expr.Expr {
			if e.Op == expr.Column {
				return byField[e.Index]
			}
			if e == t.Time {
				return byField[plan.ComputedTime]
			}
			return nil
		})
		if value.Op != expr.Column || value.Name != c.name {
			computed = append(computed, b.ids.NewOutput(c.name, value))
			value = computed[len(computed)-1].Ref()
		}
		c.value, c.definition = value, plan.Substitute(c.definition, byField)
		return c
	})
	return relation{node: b.extend(scan, computed...), columns: columns}
}
