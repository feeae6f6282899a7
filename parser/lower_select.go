package parser

import "github.com/streamsql/streamsql/parser/ast"

func starItem(at ast.Span) *ast.SelectItem {
	return &ast.SelectItem{Span: at, Star: &ast.Star{Span: at}}
}

// selectAll returns SELECT * FROM from, for the keyword that implies it.
func selectAll(keyword ast.Span, from ast.From) *ast.Select {
	return &ast.Select{Span: keyword.To(from.Pos()), Items: []ast.SelectItem{*starItem(keyword)}, From: from}
}

func (l *lowering) lowerSelect(keyword ast.Span) {
	l.lowerSelectList(keyword)
	if l.at("from") {
		l.lowerFrom(l.next().Span)
	} else {
		l.emitPlaceholder("FROM t", omitted{l.peek(-1).Span})
	}
}

// lowerSelectList lowers any DISTINCT, and the items.
func (l *lowering) lowerSelectList(keyword ast.Span) {
	note := &ast.Select{Span: keyword}
	if l.accept("distinct on") {
		note.DistinctOn = parenthesised(l.parser, (*parser).exprs)
	} else {
		note.Distinct = l.acceptAny("distinct", "all") == "distinct"
	}
	l.emitPlaceholder("SELECT", note)
	l.lowerSelectItem()
	for l.accept(",") && !l.atListEnd() {
		l.emit(",", l.peek(-1).Span)
		l.lowerSelectItem()
	}
}

func (l *lowering) lowerSelectItem() {
	item := &ast.SelectItem{Span: l.here()}
	if item.Star = l.star(); item.Star != nil {
		l.emitPlaceholder("*", item)
	} else {
		l.notes = append(l.notes, item)
		l.lowerExpr()
		item.Alias = l.alias()
	}
	item.Span = l.since(item.Span)
}

// star reads [a.b.]* [EXCLUDE (columns)] [REPLACE (x AS column, …)] [RENAME (column AS name, …)], if it comes next.
func (p *parser) star() *ast.Star {
	n := 0
	for p.peek(n + 1).is(".") {
		n += 2
	}
	if !p.peek(n).is("*") {
		return nil
	}
	star := &ast.Star{Span: p.here()}
	for !p.accept("*") {
		star.Qualifier = append(star.Qualifier, p.ident())
		p.expect(".")
	}
	if p.at("except (") && !p.peek(1).subquery {
		fail(p.here(), "to leave out columns, write * EXCLUDE (…)")
	}
	star.Exclude = starClause(p, "exclude", (*parser).ident, (*parser).objectName)
	replacement := func(p *parser) ast.Replacement {
		value := p.expr()
		p.expect("as")
		return ast.Replacement{Column: p.ident(), Value: value}
	}
	star.Replace = starClause(p, "replace", replacement, replacement)
	renaming := func(p *parser) ast.Renaming {
		column := p.ident()
		p.expect("as")
		return ast.Renaming{Column: column, To: p.ident()}
	}
	star.Rename = starClause(p, "rename", renaming, renaming)
	star.Span = p.since(star.Span)
	return star
}

// starClause reads a keyword, if it comes next, and then items in parentheses or one alone.
func starClause[T any](p *parser, keyword string, listed, alone func(*parser) T) []T {
	switch {
	case !p.accept(keyword):
		return nil
	case p.at("("):
		return parenthesised(p, commaList(listed))
	}
	return []T{alone(p)}
}

// alias reads [AS] name, if it comes next.
func (p *parser) alias() ast.Ident {
	if p.accept("as") {
		if p.at("from") && !p.peek(1).isAny("from", ",") && p.peek(1).kind != endToken {
			p.failExpecting("a name")
		}
		return p.ident()
	}
	if t := p.peek(0); t.isName() && !t.isAny(clauseWords...) && !t.isAny(foreignWords...) {
		return p.ident()
	}
	return ast.Ident{}
}
