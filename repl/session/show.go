package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
)

// Function describes something that an expression can call.
type Function struct{ Name, Kind, Signature, Doc string }

// Functions lists the built-in functions and aggregates, and the user's own, by name.
// One with several forms has an entry for each.
func (s *Session) Functions() []Function {
	var all []Function
	for _, f := range function.All() {
		for _, signature := range f.Signatures() {
			all = append(all, Function{f.Name, "scalar", signature, f.Doc})
		}
	}
	for _, f := range aggregate.All() {
		all = append(all, Function{f.Name, "aggregate", f.Signature, f.Doc})
	}
	for _, o := range s.catalog.functions.sorted() {
		switch st := o.declaration.(type) {
		case *ast.CreateFunction:
			all = append(all, Function{o.name, "scalar", signature(o.name, st.Params), st.Body.Pos().Text()})
		case *ast.CreateAggregate:
			all = append(all, Function{o.name, "aggregate", signature(o.name, st.Params), st.Body.Pos().Text()})
		}
	}
	slices.SortStableFunc(all, func(a, b Function) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return all
}

func signature(name string, params []ast.Param) string {
	texts := make([]string, len(params))
	for i, p := range params {
		texts[i] = p.Name.To(p.Type.Span).Text()
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

// Tables lists the names of the tables and views.
func (s *Session) Tables() []string { return s.catalog.relations.names() }

// TableFunctions lists the names of the sources that FROM can call.
func (s *Session) TableFunctions() []string { return s.registry.Functions() }

func (s *Session) show(st *ast.Show) error {
	var rows [][]string
	switch st.Kind {
	case ast.ShowJobs:
		return s.showJobs()
	case ast.ShowFunctions:
		for _, f := range s.Functions() {
			rows = append(rows, []string{f.Name, f.Kind, f.Signature})
		}
		return s.printList([]string{"name", "kind", "signature"}, rows)
	}
	for _, o := range s.catalog.relations.sorted() {
		if st.Kind == ast.ShowTables || o.kind != ast.TableObject {
			rows = append(rows, []string{o.name, string(o.kind)})
		}
	}
	return s.printList([]string{"name", "kind"}, rows)
}

func (s *Session) showJobs() error {
	var ids, batches, records []int64
	var names, states []string
	for _, j := range s.jobs.background() {
		ids, batches, records = append(ids, int64(j.id)), append(batches, j.batches.Load()), append(records, j.records.Load())
		names, states = append(names, s.secrets.hidef("%s", j.name)), append(states, j.state())
	}
	number, text := column.BigInt.Type(), column.String.Type()
	return s.printColumns([]string{"id", "name", "state", "batches", "records"},
		column.VectorOf(number, ids...), column.VectorOf(text, names...), column.VectorOf(text, states...),
		column.VectorOf(number, batches...), column.VectorOf(number, records...))
}

func (s *Session) showCreate(st *ast.ShowCreate) error {
	o, err := s.catalog.get(st.Kind, st.Name)
	if err != nil {
		return err
	}
	return s.console.Text(MaskCredentials(o.declaration.Pos().Text()) + ";")
}

func (s *Session) describe(st *ast.Describe) error {
	sc := s.newScope()
	if table, ok := st.Target.(*ast.Table); ok {
		if o := s.catalog.relations.find(table.Name.Name); o != nil && len(o.fields) > 0 {
			sc.standIn(o, o.relation(emptyTable(o))) // a sink has columns too, though it cannot be read
		}
	}
	fields, err := sc.binder().Describe(st.Target)
	if err != nil {
		return err
	}
	rows := make([][]string, len(fields))
	for i, f := range fields {
		rows[i] = []string{f.Name, f.Type.String()}
	}
	return s.printList([]string{"name", "type"}, rows)
}

// printList prints rows of text as a result.
func (s *Session) printList(names []string, rows [][]string) error {
	columns := make([]*column.Vector, len(names))
	for i := range columns {
		columns[i] = column.NewVector(column.String.Type(), len(rows))
		for r, row := range rows {
			columns[i].Strings[r] = row[i]
		}
	}
	return s.printColumns(names, columns...)
}

func (s *Session) printColumns(names []string, columns ...*column.Vector) error {
	fields := make([]column.Field, len(names))
	for i, name := range names {
		fields[i] = column.Field{Name: name, Type: columns[i].Type}
	}
	return render.Print(s.console, fields, &column.Chunk{Len: columns[0].Len, Columns: columns}, s.settings.rendering())
}
