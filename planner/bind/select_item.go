package bind

import (
	"slices"
	"strconv"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

// selectItem is one column of a select list. It is bound when first needed, since earlier clauses may
// use it by its alias or position.
type selectItem struct {
	name, alias string
	source      ast.Expr
	scope       *scope
	value       *expr.Expr
}

// listItems fills in a query block's items, expanding each *.
func (b *Binder) listItems(qb *queryBlock) {
	for _, written := range qb.Items {
		// The scope is copied here, so that it sees only the aliases before this item.
		s := qb.scope.in("SELECT", subqueries|aggregates|windowFunctions|unnests)
		qb.items = append(qb.items, b.itemsOf(written, s)...)
		checkWidth(written, len(qb.items))
		qb.scope.aliases = qb.items
	}
	if len(qb.items) == 0 {
		fail(qb.Items[0], "no column is left to select")
	}
}

// itemsOf returns the items that one written item stands for.
func (b *Binder) itemsOf(written ast.SelectItem, s *scope) []*selectItem {
	if written.Star != nil {
		return b.starItems(written.Star, s)
	} else if items := b.columnsItems(written, s); items != nil {
		return items
	} else if items := b.unnestedItems(written, s); items != nil {
		return items
	}
	return []*selectItem{{name: written.Alias.Name, alias: written.Alias.Name, source: written.Expr, scope: s}}
}

// itemValue binds an item. One with no alias takes the name of its column or field, or else its text.
func (b *Binder) itemValue(it *selectItem) *expr.Expr {
	if it.value != nil {
		return it.value
	}
	c := binding{name: it.source.Pos().Text()}
	switch e := it.source.(type) {
	case *ast.Name:
		c = b.name(e, it.scope)
	case *ast.Field:
		c = field(b.expr(e.X, it.scope), e.Name)
	default:
		c.value = b.expr(e, it.scope)
	}
	it.value = c.value
	if it.alias == "" {
		it.name = c.name
	}
	return it.value
}

// onlyItem returns the first of the items that share a name, if they all have the same value.
func (b *Binder) onlyItem(name ast.Ident, items []*selectItem) *selectItem {
	for _, other := range items[1:] {
		if !b.itemValue(other).Equal(b.itemValue(items[0])) {
			fail(name, "more than one item of the select list is named %q; rename one with AS", name.Name)
		}
	}
	return items[0]
}

// useItem returns an item's value for use in another clause, and fails if that clause does not allow it.
func (b *Binder) useItem(at ast.Node, it *selectItem, s *scope) *expr.Expr {
	value := b.itemValue(it)
	for _, id := range b.reads(value) {
		switch s.block.features[id] {
		case aggregates:
			s.require(at, aggregates, column.QuoteName(it.name)+" holds an aggregate, which")
		case windowFunctions:
			s.require(at, windowFunctions, column.QuoteName(it.name)+" holds a window function, which")
		case unnests:
			if s.block.grouping.find(value) == nil {
				s.require(at, unnests, column.QuoteName(it.name)+" holds UNNEST, which")
			}
		}
	}
	if value.Volatility() == expr.PerRow && !slices.Contains([]string{"SELECT", "GROUP BY", "ORDER BY"}, s.clause) {
		fail(at, "%s is random, so %s would see another value; compute it in a subquery", column.QuoteName(it.name), s.clause)
	}
	return value
}

// key binds a key of GROUP BY or ORDER BY, where a number is a position in the select list.
func (b *Binder) key(e ast.Expr, s *scope) *expr.Expr {
	number, ok := e.(*ast.Literal)
	if !ok || number.Kind != ast.IntegerLiteral {
		return b.expr(e, s)
	}
	items := s.block.items
	position, err := strconv.Atoi(number.Value)
	if err != nil || position < 1 || position > len(items) {
		fail(e, "there is no item %s; the select list has %s", e.Pos().Text(), plural(len(items), "item"))
	}
	return b.useItem(e, items[position-1], s)
}

// starItems returns an item for each column of a star, with its REPLACE and RENAME applied.
func (b *Binder) starItems(star *ast.Star, s *scope) []*selectItem {
	columns := b.star(star, s)
	s.block.hidden = append(s.block.hidden, hiddenBehind(columns, s)...)
	items := xslices.Map(columns, func(c binding) *selectItem {
		use := *c.value
		b.spans[&use] = star.Span
		return &selectItem{name: c.name, scope: s, value: &use}
	})
	changed := map[int]bool{}
	claim := func(name ast.Ident) *selectItem {
		at := slices.Index(columns, mustFind(columns, name, "the star"))
		if changed[at] {
			fail(name, "%q is replaced or renamed already", name.Name)
		}
		changed[at] = true
		return items[at]
	}
	for _, r := range star.Replace {
		it := claim(r.Column)
		it.alias, it.source, it.value = it.name, r.Value, nil
	}
	for _, r := range star.Rename {
		it := claim(r.Column)
		it.name, it.alias = r.To.Name, r.To.Name
	}
	return items
}

// star returns the columns of *, of table.* or of row.*.
func (b *Binder) star(star *ast.Star, s *scope) []binding {
	columns := visible(s.columns)
	if len(star.Qualifier) > 0 {
		columns = b.qualifiedStar(star, s)
	} else if s.block.From == nil && len(columns) == 0 {
		fail(star, "* needs a FROM clause")
	}
	kept := columns
	for _, name := range star.Exclude {
		excluded := matching(columns, name.Name, nameOfBinding)
		if len(excluded) == 0 {
			fail(name, "there is %w %q to exclude%s", unknownAmong(columns, name), name.Name, suggestName(name.Name, namesOf(columns)))
		}
		kept = xslices.Filter(kept, func(c binding) bool { return !slices.Contains(excluded, c) })
	}
	return kept
}

func (b *Binder) qualifiedStar(star *ast.Star, s *scope) []binding {
	for level := s; level != nil && len(star.Qualifier) == 1; level = level.outer {
		if columns := ofTable(level.columns, star.Qualifier[0].Name); len(columns) > 0 {
			return xslices.Filter(columns, func(c binding) bool { return !c.hidden && !c.isRest() })
		}
	}
	first := star.Qualifier[0]
	if _, ok := find(unqualified(s.columns), first); !ok && len(star.Qualifier) == 1 {
		s.failUnknown([]ast.Ident{first, {}})
	}
	row := b.name(&ast.Name{Span: star.Span, Parts: star.Qualifier}, s).value
	if row.Type.Kind != column.Row {
		fail(star, ".* needs a table or a ROW, and this is %s", row.Type)
	}
	return rowFields(row)
}
