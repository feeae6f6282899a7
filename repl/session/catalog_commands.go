package session

import (
	"regexp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/secret"
)

// The wildcards of DuckDB's commands are those of LIKE, and psql's are those of a glob. Each is given as regexp.QuoteMeta leaves it.
var (
	likeWildcards = strings.NewReplacer("%", ".*", "_", ".")
	globWildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")
)

// matching returns the objects whose whole name matches a pattern, in either case.
func matching(objects []*runtime.Object, pattern string, wildcards *strings.Replacer) []*runtime.Object {
	matcher := regexp.MustCompile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))) + "$")
	return xslices.Filter(objects, func(o *runtime.Object) bool { return matcher.MatchString(o.Name) })
}

func argumentOr(st *ast.Command, otherwise string) string {
	return append(slices.Clip(st.Args), otherwise)[0]
}

// tables is DuckDB's .tables, whose pattern may match any part of a name.
func (s *Session) tables(x *runtime.Execution, st *ast.Command) error {
	objects := matching(s.Runtime.Catalog.Relations.All(), "%"+argumentOr(st, "")+"%", likeWildcards)
	return printList(x, []string{"name", "kind", "columns"}, xslices.Map(objects, func(o *runtime.Object) []string {
		return []string{o.Name, string(o.Kind), xslices.Join(s.Columns(o.Name), ", ", func(f column.Field) string { return f.Name })}
	}))
}

// schema is DuckDB's .schema, whose output can be run as a script.
func (s *Session) schema(x *runtime.Execution, st *ast.Command) error {
	for _, o := range matching(s.Runtime.Catalog.InOrder(), argumentOr(st, "%"), likeWildcards) {
		if err := x.Results.Text(secret.Mask(o.Declaration.Pos().Text()) + ";"); err != nil {
			return err
		}
	}
	return nil
}

// listing returns one of psql's commands that list some kinds of object.
func (s *Session) listing(kinds ...ast.ObjectKind) func(*runtime.Execution, *ast.Command) error {
	return func(x *runtime.Execution, st *ast.Command) error {
		var rows [][]string
		for _, o := range matching(s.Runtime.Catalog.Relations.All(), argumentOr(st, "*"), globWildcards) {
			if slices.Contains(kinds, o.Kind) {
				rows = append(rows, []string{o.Name, string(o.Kind)})
			}
		}
		return printList(x, []string{"name", "kind"}, rows)
	}
}

// describeNamed is psql's \d.
func (s *Session) describeNamed(x *runtime.Execution, st *ast.Command) error {
	if name := argumentOr(st, "*"); !strings.ContainsAny(name, "*?") {
		return describe(x, &ast.Describe{Span: st.Span, Target: &ast.Table{Span: st.Span, Name: ast.Ident{Span: st.Span, Name: name}}})
	}
	return s.listing(ast.TableObject, ast.ViewObject, ast.MaterializedViewObject)(x, st)
}
