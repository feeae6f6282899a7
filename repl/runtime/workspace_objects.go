package runtime

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime/workspace"
	"github.com/streamsql/streamsql/repl/secret"
	"github.com/streamsql/streamsql/repl/setting"
)

// This file turns statements and objects into definitions, and back.

// perRun has the settings that belong to one run of the program, and so to no definition.
var perRun = []option.Spec{
	setting.Format.Spec, setting.Emit.Spec, setting.Once.Spec, setting.OnChange.Spec,
	setting.Checkpoint.Spec, setting.MemoryLimit.Spec, setting.Parallelism.Spec,
}

func isPerRun(spec option.Spec) bool {
	return slices.ContainsFunc(perRun, func(other option.Spec) bool { return other.Name == spec.Name })
}

// takesFromRun reports whether a setting is one for bad or late records, which a definition was made without.
// Its job then has the value of whoever starts it, so that a job which has failed at such a record can get past it.
func takesFromRun(d workspace.Definition, name string) bool {
	_, stored := d.Settings[name]
	return !stored && (name == setting.OnError.Name || name == setting.OnLate.Name || name == setting.DeadLetter.Name)
}

// definitionOf describes a statement as the workspace would keep it.
func (w *openWorkspace) definitionOf(x *Execution, st ast.Statement) workspace.Definition {
	d := workspace.Definition{
		Kind: ast.JobObject, SQL: st.Pos().Text(), Folder: workspace.FolderOf(x.absolute("."), w.path),
		Variables: map[string]string{}, Settings: map[string]string{},
	}
	if c, ok := st.(ast.Creation); ok {
		d.Kind, d.Name = c.Kind(), c.Head().Name.Name
	}
	for name, value := range x.Variables.Values {
		if strings.Contains(d.SQL, "${"+name+"}") {
			d.Variables[name] = value
		}
	}
	for _, spec := range setting.Specs() {
		if given := spec.Given(x.Settings.Values); spec.In(x.Settings.Values) && !isPerRun(spec) {
			if d.Settings[spec.Name] = given.Value; given.Secret {
				d.Settings[spec.Name] = x.redact(given.Value)
			}
		}
	}
	return d
}

// checkNoCredential refuses a statement that would put a credential on disk, by its text or by a variable's value.
func checkNoCredential(d workspace.Definition, at ast.Span) error {
	var pairs []string
	for name, value := range d.Variables {
		pairs = append(pairs, "${"+name+"}", strings.ReplaceAll(value, "'", "''"))
	}
	filled := strings.NewReplacer(pairs...).Replace(d.SQL)
	from, to, found := secret.SpelledOut(filled)
	if !found {
		return nil
	} else if strings.HasPrefix(d.SQL, filled[:to]) {
		at.Start, at.End = at.Start+from, at.Start+to
	}
	return at.Errorf("a workspace keeps this statement on disk, so it may not spell out a password or a key; export that as a variable, and write ${env:NAME} in its place")
}

// parse returns a definition's statement, with the present values of the environment.
func (w *openWorkspace) parse(d workspace.Definition) (ast.Statement, error) {
	variables := parser.Variables{Values: d.Variables, Env: w.request.Variables.Env}
	for st, err := range parser.Statements(&ast.Source{Name: d.Name, Text: d.SQL}, variables) {
		return st, err
	}
	return nil, fmt.Errorf("the %s has no statement", d)
}

// settingsOf returns the settings under which a definition was made, with those of the present run.
func (w *openWorkspace) settingsOf(d workspace.Definition, present setting.Settings) (s setting.Settings, err error) {
	for _, spec := range setting.Specs() {
		value, stored := d.Settings[spec.Name]
		switch {
		case err != nil:
		case isPerRun(spec), takesFromRun(d, spec.Name):
			s, err = s.WithDefault(spec, present)
		case stored:
			var st ast.Statement // only the parser fills in ${env:NAME}
			if st, err = w.parse(workspace.Definition{Name: d.Name, SQL: fmt.Sprintf("SET '%s' = '%s'", spec.Name, strings.ReplaceAll(value, "'", "''"))}); err == nil {
				s, err = s.With(GivenOf(*st.(*ast.Set).Option))
			}
		}
	}
	return s, err
}

// objectOf makes a definition's object again, without its rows. After an error the object serves to show and to drop it.
func (w *openWorkspace) objectOf(d workspace.Definition) (*Object, error) {
	unparsed := &ast.Command{Span: ast.Span{Source: &ast.Source{Name: d.Name, Text: d.SQL}, End: len(d.SQL)}}
	o := &Object{Kind: d.Kind, Name: d.Name, Declaration: unparsed, AppendOnly: d.AppendOnly, viewKeys: d.Keys, uses: d.Uses, definition: &d}
	if d.Kind == ast.ViewObject {
		o.viewFields = d.Columns
	} else {
		o.Fields = d.Columns
	}
	st, err := w.parse(d)
	switch {
	case err != nil && d.Kind != ast.TableObject && d.Job != "": // a view's rows can still be read, and its job will tell of this
		return o, nil
	case err == nil && d.Like != nil:
		var base *Object
		if base, err = w.objectOf(*d.Like); err == nil {
			st, err = base.copiedBy(st.(*ast.CreateTable))
		}
	}
	if err != nil {
		return o, err
	}
	o.Declaration = st
	o.origin, err = w.originOf(d)
	return o, err
}

// openJournal gives a table or a materialized view what its journal holds.
func (w *openWorkspace) openJournal(o *Object, name string) (err error) {
	var key []int
	if o.Table() != nil {
		if key, err = o.KeyAmong(o.Fields); err != nil && len(o.Fields) > 0 {
			return err
		}
	}
	journal, err := w.folder.OpenJournal(name)
	if err != nil {
		return err
	}
	if o.journaled = memory.New(o.Name, o.Fields, key); o.Table() == nil || o.Table().Options == nil {
		o.Rows = o.journaled
	}
	_, config := w.rt.memory.adopt(w.request.Settings.Values)
	return o.journaled.Persist(journal, config)
}

// startJournal gives a new table or materialized view a journal, if it is to be kept. The file is made when it is first written.
func (x *Execution) startJournal(o *Object) error {
	if x.keeping == nil {
		return nil
	} else if o.journaled = o.Rows; o.Rows == nil {
		o.journaled = memory.New(o.Name, nil, nil)
	}
	const nameLength = 16
	_, config := x.rt.memory.adopt(x.Settings.Values)
	return o.journaled.Persist(x.rt.workspace.folder.NewJournal(strings.ToLower(rand.Text()[:nameLength])), config)
}

// inherit gives a new object the journal of the one that it replaces, and with that its rows and its readers.
func (o *Object) inherit(old *Object) {
	o.Rows, o.journaled = old.Rows, old.journaled
}

func (o *Object) hasColumnsOf(other *Object) bool {
	return column.RowOf(o.Fields...).Equal(column.RowOf(other.Fields...)) &&
		slices.EqualFunc(o.Fields, other.Fields, func(a, b column.Field) bool { return a.Name == b.Name })
}

// describeObject completes the definition of an object that is about to be declared, and readies the object to be kept.
func (w *openWorkspace) describeObject(x *Execution, d *workspace.Definition, o *Object) (err error) {
	d.Columns, d.AppendOnly, d.Keys, d.Journal = slices.Concat(o.Fields, o.viewFields), o.AppendOnly, o.viewKeys, o.journaled.JournalName()
	if st := o.Table(); st != nil && st.Like != nil {
		d.Like = w.find(workspace.Key(ast.TableObject, st.Like.Table.Name)).object.definition
	}
	if o.Kind == ast.ViewObject || o.Table() != nil && o.Table().Query == nil {
		d.Files = x.keeping.files
	}
	o.definition = new(*d)
	if o.origin, err = w.originOf(*d); err == nil && o.journaled != nil {
		err = o.journaled.CreateJournal()
	}
	return err
}

// noteFile records that the statement itself names a file, so that its loss can be reported without reading anything.
func (x *Execution) noteFile(path string, at ast.Span) {
	k := x.keeping
	if k == nil || path == "" || !contains(k.at, at) || x.redact(path) != path {
		return
	}
	if _, err := os.Stat(x.path(fixedPart(path))); err == nil && !slices.Contains(k.files, fixedPart(path)) {
		k.files = append(k.files, fixedPart(path))
	}
}
