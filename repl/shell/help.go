package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/alert"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/setting"
	"github.com/streamsql/streamsql/repl/shell/complete"
)

const overview = `A statement ends with a semicolon, and may span lines.
  SELECT ... FROM 'a.csv'   read files; tail('app.log') follows one as it grows
  CREATE TABLE | VIEW | MATERIALIZED VIEW | FUNCTION | AGGREGATE | ALERT ...,  DROP ...
  INSERT INTO ...           runs in the background if its input is endless
  SHOW TABLES | FUNCTIONS | JOBS | ALERTS,  STOP | START JOB n,  DESCRIBE ...
  EXPLAIN [ANALYZE] ...     show the plan, and with ANALYZE what each step did
  SET 'name' = 'value'      change a setting; SET alone lists them

Typing:    Tab completes, Up recalls, Ctrl-R searches, Ctrl-C starts again.
Watching:  space pauses, arrows select, Enter opens a row, / searches,
           c draws a chart, q or Ctrl-C stops.
`

// helpPage is text in paragraphs, wrapped to a screen.
type helpPage struct {
	strings.Builder
	columns int
	topic   string
	known   []string // the names that it has been offered
}

func (l local) help(_ *runtime.Execution, st *ast.Command) error {
	var page helpPage
	if page.columns, _ = l.console.Size(); len(st.Args) == 0 {
		page.WriteString(overview)
		page.entry("Sources:   ", strings.Join(l.Runtime.Connectors.Functions(), ", ")+".")
		page.WriteString("\n")
		for _, c := range l.Commands {
			page.entry(fmt.Sprintf("  %-19s", c.Usage()), c.Doc)
		}
		return l.console.Text(page.String())
	}
	page.topic = strings.TrimSuffix(st.Args[0], "()")
	page.functions(l.Functions())
	page.windows()
	page.alerts()
	page.connectors(l.Runtime.Connectors)
	for _, f := range records.Formats() {
		if page.isAbout(f.Name) {
			page.entry("The format "+f.Name+": ", f.Doc)
			page.options(slices.Concat(f.Options, f.ReadOptions))
		}
	}
	for _, spec := range setting.Specs() {
		if page.isAbout(append([]string{spec.Name}, spec.Aliases...)...) {
			fmt.Fprintf(&page, "SET '%s' = '...'\n", spec.Name)
			page.entry("  ", optionDoc(spec))
		}
	}
	for _, c := range l.Commands {
		if page.isAbout(c.Name, c.Typed()) {
			page.entry(c.Usage()+"  ", c.Doc)
		}
	}
	if page.Len() == 0 {
		return st.Errorf("there is no help on %q%s", page.topic, cmp.Or(suggest.Hint(page.topic, page.known), "; .help alone gives an overview"))
	}
	return l.console.Text(page.String())
}

func (p *helpPage) isAbout(names ...string) bool {
	p.known = append(p.known, names...)
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, p.topic) })
}

func (p *helpPage) functions(all []session.Function) {
	for i, f := range all {
		if !p.isAbout(append([]string{f.Name}, f.Aliases...)...) {
			continue
		}
		p.entry("", f.Signature)
		if i+1 < len(all) && all[i+1].Name == f.Name && all[i+1].Doc == f.Doc {
			continue
		}
		if p.entry("  ", f.Doc); f.Example != "" {
			p.entry("  Example: ", f.Example+";")
			p.entry("  Result:  ", f.Want)
		}
	}
}

func (p *helpPage) windows() {
	for _, w := range []struct{ name, lengths, doc string }{
		{"TUMBLE", "size", "Windows of one size, end to end."},
		{"HOP", "slide, size", "Windows of one size, of which one starts at each slide."},
		{"CUMULATE", "step, size", "Windows that share a start, and grow by a step up to a size."},
		{"SESSION", "gap", "Windows that end when no row has come for the gap."},
	} {
		if p.isAbout(w.name) {
			p.entry("", "SELECT ... FROM "+w.name+"(table, time_column, "+w.lengths+") GROUP BY window_start, window_end")
			p.entry("  ", w.doc+" A length is written as INTERVAL '1' MINUTE.")
		}
	}
}

func (p *helpPage) alerts() {
	if p.isAbout("alert", "alerts") {
		p.entry("", "CREATE ALERT name [FOR INTERVAL '2' MINUTE] [WITH (...)] AS SELECT ... GROUP BY ... HAVING ...")
		p.entry("  ", "Each key of the result fires once its row has been there for that time, and resolves when the row goes. Without a url it prints.")
		p.options(alert.Options())
	}
}

func (p *helpPage) connectors(all connectors.Registry) {
	for _, c := range all {
		if !p.isAbout(c.Name, c.Function) {
			continue
		}
		if c.Function != "" {
			p.entry("", "SELECT * FROM "+complete.Usage(c))
		}
		if c.Name != "" {
			p.entry("", "CREATE TABLE t (...) WITH ('connector' = '"+c.Name+"', ...)")
		}
		if p.options(c.Options); c.Function != "" {
			p.entry("Also: ", strings.Join(complete.SourceOptions(), ", ")+", and the options of any format, which .help csv and the like list.")
		}
	}
}

func (p *helpPage) options(specs []option.Spec) {
	widest := 0
	for _, spec := range specs {
		widest = max(widest, len(spec.Name))
	}
	for _, spec := range specs {
		doc := optionDoc(spec)
		if spec.Aliases != nil {
			doc += " Also called " + strings.Join(spec.Aliases, " or ") + "."
		}
		p.entry(fmt.Sprintf("  %-*s  ", widest, spec.Name), doc)
	}
}

func optionDoc(spec option.Spec) string {
	switch {
	case spec.Required:
		return spec.Doc + " (required)"
	case spec.Default != "":
		return spec.Doc + " (default " + spec.Default + ")"
	}
	return spec.Doc
}

// entry writes a term, and wraps its text in the room to the right of it.
func (p *helpPage) entry(term, text string) {
	p.WriteString(term)
	used := 0
	for word := range strings.FieldsSeq(text) {
		if used > 0 && len(term)+used+len(word) > p.columns {
			p.WriteString("\n" + strings.Repeat(" ", len(term)))
			used = 0
		} else if used > 0 {
			p.WriteByte(' ')
		}
		p.WriteString(word)
		used += len(word) + 1
	}
	p.WriteByte('\n')
}
