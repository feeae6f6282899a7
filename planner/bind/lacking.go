package bind

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/planner/plan"
)

// A table whose columns were inferred may have fields that its sample lacks. This
// file tells the caller which of them a statement names, and where * has asked for all.

// ErrNoColumn is the cause of an error that points at the name of an unknown column, or of a ROW's field.
var ErrNoColumn = errors.New("no column")

// unknownName is ErrNoColumn, with where the name was looked for: among some columns, or in a ROW.
type unknownName struct {
	name, hint string
	text       string // in place of ErrNoColumn's
	among      []binding
	row        *column.Type
}

func unknownAmong(columns []binding, name ast.Ident) *unknownName {
	return &unknownName{name: name.Name, hint: suggest.Hint(name.Name, namesOf(columns)), among: columns}
}

func (u *unknownName) called(text string) *unknownName {
	u.text = text
	return u
}

func (u *unknownName) Error() string { return cmp.Or(u.text, ErrNoColumn.Error()) }

func (u *unknownName) Unwrap() error { return ErrNoColumn }

// Lack is a field that a statement names, and that a table with inferred columns may yet prove to have.
type Lack struct {
	// Table is the table's label, and Path is the keys that lead to the field.
	Table string
	Path  []string
	// Hint ends a message with what was probably meant, or is empty.
	Hint string
	// Finite is set if the table can be searched for the field, and Sparse if its records may differ in their fields.
	Finite, Sparse bool
}

// Lacking returns the fields that would mend one of the binder's errors.
func (b *Binder) Lacking(err error) (lacks []Lack) {
	unknown, ok := errors.AsType[*unknownName](err)
	if !ok {
		return nil
	}
	for _, t := range b.inferredTablesOf(unknown.among) {
		paths := [][]string{nil}
		if unknown.row != nil {
			paths = pathsTo(*unknown.row, column.RowOf(t.Info.Columns...), nil)
		}
		sparse := slices.ContainsFunc(t.Info.Columns, column.Field.IsRest)
		for _, path := range paths {
			lacks = append(lacks, Lack{t.Info.Label, append(slices.Clip(path), unknown.name), unknown.hint, t.Info.Finite, sparse})
		}
	}
	return lacks
}

// inferredTablesOf returns the tables with inferred columns that some columns come from. If that cannot be told, it returns all.
func (b *Binder) inferredTablesOf(columns []binding) []*table {
	all := xslices.Map(slices.Sorted(maps.Keys(b.tables)), func(key string) *table { return b.tables[key] })
	all = xslices.Filter(all, func(t *table) bool { return t.Info.Guess != engine.NoGuess })
	known := xslices.Filter(all, func(t *table) bool {
		return slices.ContainsFunc(columns, func(c binding) bool { return b.tableOf(c) == t })
	})
	if len(known) > 0 {
		return known
	}
	return all
}

// tableOf returns the table whose stored column a binding is, or nil.
func (b *Binder) tableOf(c binding) *table {
	if c.value.Op != expr.Column {
		return nil
	}
	return b.scanned[c.value.Index]
}

// pathsTo returns the keys that lead to each place within a type that has the given ROW.
func pathsTo(row, within column.Type, path []string) (paths [][]string) {
	if within.Equal(row) {
		return [][]string{path}
	}
	for _, f := range within.Fields {
		next := path
		if within.Kind == column.Row {
			next = append(slices.Clip(path), f.Name)
		}
		paths = append(paths, pathsTo(row, f.Type, next)...)
	}
	return paths
}

func (c binding) isRest() bool { return column.Field{Name: c.name}.IsRest() }

// hiddenBehind returns the hidden columns of the tables that a * covers, among them those that hold their other fields.
func hiddenBehind(star []binding, s *scope) []binding {
	return xslices.Filter(s.columns, func(h binding) bool {
		return (h.hidden || h.isRest()) && slices.ContainsFunc(star, func(c binding) bool { return c.table == h.table })
	})
}

// asTable returns a query's result as an item of FROM, which has the hidden columns behind its * too.
func (r relation) asTable() relation {
	r.columns, r.carried = slices.Concat(r.columns, r.carried), nil
	return r
}

// CarryRest has each result that * makes end with a column.Rest, for the fields that the tables' samples lack.
func (b *Binder) CarryRest() { b.carries = true }

// withRest notes the tables of which a query has every field, and returns the columns that carry those.
func (b *Binder) withRest(q *plan.Query, r relation) []binding {
	rests := xslices.Filter(r.carried, binding.isRest)
	for _, rest := range rests {
		for _, t := range b.inferredTablesOf([]binding{rest}) {
			q.AllFieldsOf = append(q.AllFieldsOf, t.Info.Label)
		}
	}
	if !b.carries {
		return r.columns
	}
	return slices.Concat(r.columns, rests)
}

// Settle gives each VARIANT in a query's result the type that its sample showed, for a sink that needs one type for each column.
func (b *Binder) Settle(at ast.Node, q *plan.Query) (err error) {
	defer ast.Recover(&err)
	all := q.Root.Columns()
	outputs := plan.Keep(all)
	for i, c := range all[:len(q.Names)] {
		if c.Type.HoldsVariant() {
			settled := column.Field{Name: c.Name, Type: c.Type.ReplaceVariants(column.Type.Usual)}
			if outputs[i] = b.ids.NewOutput(c.Name, b.assign(at, c.Ref(), settled)); slices.ContainsFunc(q.Order, func(k plan.SortKey) bool { return k.Column == c.ID }) {
				outputs = append(outputs, plan.Keep([]plan.Column{c})...)
			}
		}
	}
	q.Root = &plan.Project{Input: q.Root, Outputs: outputs}
	return nil
}
