package runtime

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

// A script may be run again on a workspace, as a service's is at each restart. Its writes then run again, since they may bring new
// rows. The exception is a seed: literal rows for a table that the script creates. Each leaves a marker in the table's journal, in
// the same transaction, and is not run a second time.

// setupScript is what a client's scripts have done so far.
type setupScript struct {
	// created has the journaled tables that it has declared, and has not deleted from since.
	created []*memory.Table
	// found has those that an earlier run had created.
	found []*memory.Table
	// runs counts the seeds by their text, since a script may have the same one twice.
	runs map[string]int
}

// inScript reports whether the statement comes from a script, and not from the prompt.
func (x *Execution) inScript() bool { return !x.Interactive || x.Included }

// noteSetUp records that a script has created an object, or found it there.
func (x *Execution) noteSetUp(o *Object, isNew bool) {
	if o != nil && o.journaled != nil && x.inScript() {
		if x.setup.created = append(x.setup.created, o.journaled); !isNew {
			x.setup.found = append(x.setup.found, o.journaled)
		}
	}
}

// noteRemoval records that a script removes rows from a table, so that its later seeds must run to bring them back.
func (x *Execution) noteRemoval(table ast.Ident) {
	if o := x.rt.Catalog.Relations.Find(table.Name); o != nil {
		x.setup.created = slices.DeleteFunc(x.setup.created, func(t *memory.Table) bool { return t == o.journaled })
	}
}

// EndScript says that the client's later statements belong to no script so far.
func (c *Client) EndScript() { c.setup = setupScript{} }

// executeUnlessDone runs a statement, but for the seeds that an earlier run of its script has written.
func (x *Execution) executeUnlessDone(statement ast.Statement) error {
	x.markers = map[ast.Span]marker{}
	done := false
	switch st := statement.(type) {
	case *ast.Insert:
		done = x.isDone(st)
	case *ast.Delete:
		x.noteRemoval(st.Table)
	case *ast.StatementSet:
		rest := slices.DeleteFunc(slices.Clone(st.Inserts), x.isDone)
		statement, done = &ast.StatementSet{Span: st.Span, Inserts: rest}, len(rest) == 0
	}
	if done {
		return nil
	} else if err := x.execute(statement); err != nil {
		return err
	}
	if st, ok := statement.(*ast.Insert); ok && x.keeping.entry == nil && len(x.markers) == 0 {
		x.noteAddedAgain(st)
	}
	for _, m := range x.markers { // a connector cannot commit one together with its rows
		if m.table.Rows == nil && x.keeping.entry == nil && x.Context.Err() == nil {
			if err := m.table.journaled.Transaction(m.name).Close(nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteAddedAgain tells of a write that may have duplicated rows, since its script reads as if the table began empty.
func (x *Execution) noteAddedAgain(st *ast.Insert) {
	o := x.rt.Catalog.Relations.Find(st.Table.Name)
	if o != nil && o.Table() != nil && o.Table().PrimaryKey == nil && slices.Contains(x.setup.created, o.journaled) && slices.Contains(x.setup.found, o.journaled) {
		x.noteAt(st, "this adds to the rows that %s has from earlier runs; to fill a table only once, use CREATE TABLE ... AS.", o.Name)
	}
}

func (x *Execution) noteAt(st ast.Statement, format, table string) {
	line, _ := st.Pos().LineColumn()
	x.Notef("%s:%d: "+format, st.Pos().Source.Name, line, table)
}

// marker is what a seed is to leave in a table's journal.
type marker struct {
	table *Object
	name  string
}

// isDone reports whether a write is a seed that has left its marker. Any other seed is told to leave one.
func (x *Execution) isDone(st *ast.Insert) bool {
	if st.Overwrite {
		x.noteRemoval(st.Table)
	}
	o := x.rt.Catalog.Relations.Find(st.Table.Name)
	if o == nil || !x.inScript() || !slices.Contains(x.setup.created, o.journaled) || !hasLiteralRows(st.Query) {
		return false
	} else if x.setup.runs == nil {
		x.setup.runs = map[string]int{}
	}
	text := x.rt.workspace.definitionOf(x, st).Text()
	x.setup.runs[text]++
	name := fmt.Sprint(text, "-", x.setup.runs[text])
	if o.journaled.Marker(name) == 0 {
		x.markers[st.Table.Span] = marker{o, name}
		return false
	}
	x.noteAt(st, "an earlier run has inserted these rows into %s, so they are not inserted again.", o.Name)
	return true
}

func hasLiteralRows(q *ast.Query) bool {
	values, ok := q.Body.(*ast.Values)
	return ok && xslices.Every(slices.Concat(values.Rows...), isLiteral)
}

// isLiteral reports whether an expression spells out its value, which is then the same in every run.
func isLiteral(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Literal:
		return !e.Secret
	case *ast.Call:
		return slices.Contains([]string{"-", "array", "map", "row", "named_struct"}, e.Name) && xslices.Every(e.Args, isLiteral)
	case *ast.Cast:
		return isLiteral(e.X)
	}
	_, isInterval := e.(*ast.Interval)
	return isInterval
}
