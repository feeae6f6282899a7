package bind

import (
	"regexp"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

const columnsName = "columns"

// columnsItems returns an item for each column that the COLUMNS(…) in a select item names. It returns nil if the item has no such call.
func (b *Binder) columnsItems(item ast.SelectItem, s *scope) []*selectItem {
	var first *ast.Call
	ast.Walk(item.Expr, func(e ast.Expr) bool {
		if call, ok := e.(*ast.Call); ok && call.Name == columnsName && b.catalog.Function(columnsName) == nil {
			if first == nil {
				first = call
			} else if call.Text() != first.Text() {
				fail(call, "each COLUMNS in one item must be written alike")
			}
		}
		return true
	})
	if first == nil {
		return nil
	}
	if item.Alias.Name != "" {
		fail(item.Alias, "COLUMNS keeps the name of each column, so it takes no other")
	}
	return xslices.Map(b.namedColumns(first, visible(s.columns)), func(c binding) *selectItem {
		each := *s
		each.eachColumn = c.value
		return &selectItem{name: c.name, alias: c.name, source: item.Expr, scope: &each}
	})
}

// namedColumns returns the columns of COLUMNS(*), or those whose names a regular expression matches.
func (b *Binder) namedColumns(e *ast.Call, columns []binding) []binding {
	pattern := ""
	if !e.Star {
		checkNoModifiers(e)
		checkArity(e, 1, 1)
		value := b.constant(e.Args[0])
		if value.Type.Kind != column.String || value.IsNull() {
			fail(e, "COLUMNS takes * or a regular expression, as in COLUMNS('_ms$')")
		}
		pattern = value.Value.Strings[0]
	}
	matcher, err := regexp.Compile(pattern)
	check(e, err)
	matched := xslices.Filter(columns, func(c binding) bool { return matcher.MatchString(c.name) })
	if len(matched) == 0 {
		fail(e, "no column has such a name%s", choices(namesOf(columns)))
	}
	return matched
}

// columnsCall binds COLUMNS(…) within one of the items that it makes.
func columnsCall(e *ast.Call, s *scope) *expr.Expr {
	if s.eachColumn == nil {
		fail(e, "COLUMNS can only be used in a select list")
	}
	return s.eachColumn
}
