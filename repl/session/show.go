package session

import (
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/secret"
)

func (s *Session) show(x *runtime.Execution, st *ast.Show) error {
	var rows [][]string
	switch st.Kind {
	case ast.ShowJobs:
		return s.showJobs(x)
	case ast.ShowAlerts:
		return s.showAlerts(x)
	case ast.ShowFunctions:
		for _, f := range s.Functions() {
			rows = append(rows, []string{f.Name, f.Kind, f.Signature})
		}
		return printList(x, []string{"name", "kind", "signature"}, rows)
	}
	for _, o := range s.Runtime.Catalog.Relations.All() {
		if st.Kind == ast.ShowTables || o.Kind != ast.TableObject {
			rows = append(rows, []string{o.Name, string(o.Kind)})
		}
	}
	return printList(x, []string{"name", "kind"}, rows)
}

func (s *Session) showJobs(x *runtime.Execution) error {
	var ids, batches, records []int64
	var names, states []string
	for _, j := range s.Runtime.Jobs() {
		status := j.Monitor.Latest()
		ids, batches, records = append(ids, int64(j.ID)), append(batches, status.Batch), append(records, status.Read)
		names, states = append(names, s.Runtime.Secrets.Redact(j.Name)), append(states, j.State())
	}
	number, text := column.BigInt.Type(), column.String.Type()
	defer s.noteJobs(x)
	return printColumns(x, []string{"id", "name", "state", "batches", "records"},
		column.VectorOf(number, ids...), column.VectorOf(text, names...), column.VectorOf(text, states...),
		column.VectorOf(number, batches...), column.VectorOf(number, records...))
}

// noteJobs gives a person at the prompt the status line of each running job.
func (s *Session) noteJobs(x *runtime.Execution) {
	if !s.config.Interactive {
		return
	}
	columns, _ := s.config.Console.Size()
	for _, j := range xslices.Filter(s.Runtime.Jobs(), (*runtime.Job).Running) {
		name := fmt.Sprintf("Job %d: ", j.ID)
		x.Notef("%s%s", name, strings.Join(render.Status(j.Monitor.Latest()).Lines(columns-len(name)), "\n"+strings.Repeat(" ", len(name))))
	}
}

func (s *Session) showCreate(x *runtime.Execution, st *ast.ShowCreate) error {
	if st.Source != nil {
		return s.showCreateSource(x, st.Source)
	} else if strings.EqualFold(st.Name.Name, "stdin") && s.Runtime.Catalog.Relations.Find(st.Name.Name) == nil {
		return s.showCreateSource(x, &ast.Table{Span: st.Name.Span, Name: st.Name})
	}
	o, err := s.Runtime.Catalog.Get(st.Kind, st.Name)
	if err != nil {
		return err
	}
	return x.Results.Text(secret.Mask(o.Declaration.Pos().Text()) + ";")
}

func describe(x *runtime.Execution, st *ast.Describe) error {
	fields, err := x.Describe(st.Target)
	if err != nil {
		return err
	}
	return printList(x, []string{"name", "type"}, xslices.Map(fields, func(f column.Field) []string { return []string{f.Name, f.Type.String()} }))
}

// printList gives rows of text as a result.
func printList(x *runtime.Execution, names []string, rows [][]string) error {
	return printColumns(x, names, xslices.Map(xslices.Range(0, len(names)), func(i int) *column.Vector {
		return column.VectorOf(column.String.Type(), xslices.Map(rows, func(row []string) string { return row[i] })...)
	})...)
}

func printColumns(x *runtime.Execution, names []string, columns ...*column.Vector) error {
	fields := make([]column.Field, len(names))
	for i, name := range names {
		fields[i] = column.Field{Name: name, Type: columns[i].Type}
	}
	return x.Results.Rows(x.Settings, fields, &column.Chunk{Len: columns[0].Len, Columns: columns})
}
