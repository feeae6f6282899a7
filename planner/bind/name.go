package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
)

// maxListed is how many names an error offers.
const maxListed = 12

// name resolves a dotted name, and returns it with the declared spelling of its last part.
func (b *Binder) name(n *ast.Name, s *scope) binding {
	c, fields := b.resolve(n.Parts, s)
	if c.value.Op == expr.Column {
		use := *c.value
		c.value, b.spans[&use] = &use, n.Span
	}
	for i, name := range fields {
		c = field(c.value, name, fields[i+1:]...)
	}
	return c
}

// resolve finds, from the innermost scope out, the value that the first parts name.
// Carried columns come last of all, since nothing in the query shows that they would shadow an alias or an outer column.
func (b *Binder) resolve(parts []ast.Ident, s *scope) (c binding, fields []ast.Ident) {
	for _, carried := range []bool{false, true} {
		for level := s; level != nil; level = level.outer {
			if len(parts) > 1 {
				if c, ok := find(ofTable(level.columns, parts[0].Name), parts[1]); ok && c.carried == carried {
					return c, parts[2:]
				}
			}
			columns := xslices.Filter(level.columns, func(c binding) bool {
				return c.carried == carried && !c.merged && strings.EqualFold(c.name, parts[0].Name)
			})
			if level == s {
				if c, ok := b.alias(parts[0], columns, s); ok {
					return c, parts[1:]
				}
			}
			if c, ok := find(columns, parts[0]); ok {
				return c, parts[1:]
			}
		}
	}
	s.failUnknown(parts)
	return c, nil
}

// alias returns the select item with a name, unless a column of that name takes precedence in this clause.
func (b *Binder) alias(name ast.Ident, columns []binding, s *scope) (binding, bool) {
	items := matching(s.aliases, name.Name, func(it *selectItem) string { return it.alias })
	rivals := matching(columns, name.Name, nameOfBinding)
	if len(items) == 0 {
		return binding{}, false
	}
	if len(rivals) > 0 && (s.prefersAlias == nil || !s.prefersAlias(rivals[0].value)) {
		return binding{}, false
	}
	return binding{name: items[0].alias, value: b.useItem(name, b.onlyItem(name, items), s)}, true
}

func unqualified(columns []binding) []binding {
	return xslices.Filter(columns, func(c binding) bool { return !c.merged })
}

func ofTable(columns []binding, table string) []binding {
	return matching(columns, table, func(c binding) string { return c.table })
}

// find returns the one column with a name, and fails if it is ambiguous. A hidden column is chosen only if no other matches.
func find(columns []binding, name ast.Ident) (binding, bool) {
	found := matching(columns, name.Name, nameOfBinding)
	if shown := xslices.Filter(found, func(c binding) bool { return !c.hidden }); len(shown) > 0 {
		found = shown
	}
	if len(found) == 0 {
		return binding{}, false
	}
	if len(found) > 1 {
		first, second := found[0].qualified(), found[1].qualified()
		bothHaveTables := found[0].table != "" && found[1].table != ""
		if first == second || (found[0].name == found[1].name && !bothHaveTables) {
			fail(name, "more than one column is named %q; tell them apart with AS", name.Name)
		}
		fail(name, "%q is ambiguous; write %s or %s", name.Name, first, second)
	}
	return found[0], true
}

func (c binding) qualified() string {
	if c.table == "" {
		return column.QuoteName(c.name)
	}
	return column.QuoteName(c.table) + "." + column.QuoteName(c.name)
}

// mustFind is find, but fails if there is no such column. owner names the table in the error.
func mustFind(columns []binding, name ast.Ident, owner string) binding {
	c, ok := find(columns, name)
	if !ok {
		fail(name, "%s has %w %q%s", owner, unknownAmong(columns, name), name.Name, suggestName(name.Name, namesOf(columns)))
	}
	return c
}

// failUnknown reports a name that is not in scope, with a suggestion.
func (s *scope) failUnknown(parts []ast.Ident) {
	first := parts[0]
	unknown := &unknownName{name: first.Name, among: s.columns}
	var names, tables []string
	for level := s; level != nil; level = level.outer {
		if columns := ofTable(level.columns, first.Name); len(columns) > 0 && len(parts) > 1 {
			failUnknownIn(columns, parts)
		}
		for _, c := range level.columns {
			names = append(names, c.name)
			if c.table != "" && !slices.Contains(tables, c.table) {
				tables = append(tables, c.table)
			}
		}
	}
	if len(parts) > 1 {
		unknown.hint = cmp.Or(dottedHint(parts, names), suggest.Hint(first.Name, append(tables, names...)))
		fail(first, "there is no table or %w %q here%s", unknown.called("column"), first.Name, cmp.Or(unknown.hint, choices(append(tables, names...))))
	}
	for _, it := range s.aliases {
		if it.alias != "" {
			names = append(names, it.alias)
		}
	}
	advice := suggest.Hint(first.Name, names)
	if advice == "" && strings.HasPrefix(first.Text(), `"`) {
		advice = "; text goes in single quotes"
	}
	unknown.hint, advice = advice, cmp.Or(advice, choices(namesOf(visible(s.columns))))
	if len(tables) == 1 {
		fail(first, "%s has %w %q%s", tables[0], unknown, first.Name, advice)
	}
	fail(first, "there is %w %q in %s%s", unknown, first.Name, s.clause, advice)
}

// failUnknownIn reports a name whose first part is the table of some columns.
func failUnknownIn(columns []binding, parts []ast.Ident) {
	unknown, names := unknownAmong(columns, parts[1]), namesOf(columns)
	unknown.hint = cmp.Or(dottedHint(parts[1:], names), dottedHint(parts, names), unknown.hint)
	fail(parts[1], "%s has %w %q%s", columns[0].table, unknown, parts[1].Name, cmp.Or(unknown.hint, choices(names)))
}

// dottedHint ends a message with how to write a name that has dots in it, if the first of some parts spell one.
func dottedHint(parts []ast.Ident, names []string) string {
	for n := len(parts); n > 1; n-- {
		dotted := xslices.Join(parts[:n], ".", func(part ast.Ident) string { return part.Name })
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, dotted) }); i >= 0 {
			return fmt.Sprintf("; did you mean %q, with the quotes?", names[i])
		}
	}
	return ""
}

// suggestName ends a message with the name that was probably meant, or else with those that exist.
func suggestName(word string, names []string) string {
	return cmp.Or(suggest.Hint(word, names), choices(names))
}

func choices(names []string) string {
	if len(names) == 0 {
		return ""
	}
	listed := xslices.Map(names[:min(len(names), maxListed)], column.QuoteName)
	if len(names) > maxListed {
		listed = append(listed, "...")
	}
	return "; choose from " + strings.Join(listed, ", ")
}

// rowFields returns each field of a ROW under its name.
func rowFields(row *expr.Expr) []binding {
	var fields []binding
	for i, f := range row.Type.Fields {
		if !f.IsRest() {
			fields = append(fields, binding{name: f.Name, value: function.Field(row, i)})
		}
	}
	return fields
}

// field selects a ROW's field by name. The names that follow it serve only for a suggestion.
func field(row *expr.Expr, name ast.Ident, following ...ast.Ident) binding {
	switch row.Type.Kind {
	case column.Row:
	case column.Variant:
		if row.Type.Sample != nil {
			fail(name, "%s has no fields; only a ROW does", row.Type)
		}
		return binding{name: name.Name, value: function.Member(row, name.Name)}
	case column.Map:
		if value, err := (function.Env{}).Call("[]", row, expr.Const(column.String.Type(), name.Name)); err == nil && value.Type.IsLoose() {
			return binding{name: name.Name, value: value} // the sample had too many keys for a ROW, or none
		}
		fail(name, "a MAP has no fields; write ['%s']", name.Name)
	case column.String:
		if row.Type.IsLoose() && row.Type.Sample.Kind == column.Variant { // some of its values may be objects
			return binding{name: name.Name, value: function.Member(row, name.Name)}
		}
		fail(name, "a STRING has no fields; if it holds JSON, use JSON_VALUE(..., '$.%s')", name.Name)
	default:
		fail(name, "%s has no fields; only a ROW does", row.Type)
	}
	fields := rowFields(row)
	c, ok := find(fields, name)
	if !ok {
		unknown := unknownAmong(fields, name).called("no field")
		unknown.among, unknown.row = nil, &row.Type
		unknown.hint = cmp.Or(dottedHint(append([]ast.Ident{name}, following...), namesOf(fields)), unknown.hint)
		fail(name, "the ROW has %w %q%s", unknown, name.Name, cmp.Or(unknown.hint, choices(namesOf(fields))))
	}
	return c
}
