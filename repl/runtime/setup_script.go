package runtime

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/parser/ast"
)

// A script that creates a table and fills it may be run again on a workspace, where the table is still there. So each
// of its writes to that table leaves a marker in the table's journal, in the same transaction, and is not run a second time.

// setupScript is what a client's scripts have done so far.
type setupScript struct {
	created []*memory.Table // the journaled tables
	// runs counts the statements that have written to them, by text, since a script may have the same one twice.
	runs map[string]int
}

// inScript reports whether the statement comes from a script, and not from the prompt.
func (x *Execution) inScript() bool { return !x.Interactive || x.Included }

// noteSetUp records that a script has created an object, or found it there. IF NOT EXISTS says that it expects to add to an earlier run's rows.
func (x *Execution) noteSetUp(o *Object, head ast.Create) {
	if o != nil && o.journaled != nil && x.inScript() && !head.IfNotExists {
		x.setup.created = append(x.setup.created, o.journaled)
	}
}

// EndScript says that the client's later statements belong to no script so far.
func (c *Client) EndScript() { c.setup = setupScript{} }

// executeUnlessDone runs a statement, but for the writes that an earlier run of its script has done.
func (x *Execution) executeUnlessDone(statement ast.Statement) error {
	x.markers = map[ast.Span]marker{}
	done := false
	switch st := statement.(type) {
	case *ast.Insert:
		done = x.isDone(st, st.Table)
	case *ast.Update:
		done = x.isDone(st, st.Table)
	case *ast.Delete:
		done = x.isDone(st, st.Table)
	case *ast.StatementSet:
		rest := slices.DeleteFunc(slices.Clone(st.Inserts), func(insert *ast.Insert) bool { return x.isDone(insert, insert.Table) })
		statement, done = &ast.StatementSet{Span: st.Span, Inserts: rest}, len(rest) == 0
	}
	if done {
		return nil
	} else if err := x.execute(statement); err != nil {
		return err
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

// marker is what a write is to leave in a table's journal.
type marker struct {
	table *Object
	name  string
}

// isDone reports whether a write has left its marker, and otherwise has it leave one if it is part of a script's setup.
func (x *Execution) isDone(st ast.Statement, table ast.Ident) bool {
	o := x.rt.Catalog.Relations.Find(table.Name)
	if o == nil || !x.inScript() || !slices.Contains(x.setup.created, o.journaled) {
		return false
	} else if x.setup.runs == nil {
		x.setup.runs = map[string]int{}
	}
	text := x.rt.workspace.definitionOf(x, st).Text()
	x.setup.runs[text]++
	name := fmt.Sprint(text, "-", x.setup.runs[text])
	if o.journaled.Marker(name) == 0 {
		x.markers[table.Span] = marker{o, name}
		return false
	}
	line, _ := st.Pos().LineColumn()
	x.Notef("%s:%d: an earlier run has made this change to %s, so it is not made again.", st.Pos().Source.Name, line, o.Name)
	return true
}
