package parser

import (
	"slices"

	"github.com/streamsql/streamsql/parser/ast"
)

// atReshape reports whether a query such as PIVOT t … comes next, rather than an expression of a column named pivot.
func (p *parser) atReshape() bool {
	next := p.peek(1)
	isOperator := next.isAny("div", "ilike", "rlike", "regexp", "similar", "at", "asc", "desc", "ignore", "respect") || next.isAny(clauseWords...)
	return p.peek(0).isAny("pivot", "unpivot", "summarize", "describe") &&
		(next.kind == stringToken || next.subquery || next.isAny("select", "from", "with") || next.isName() && !isOperator)
}

// reshape reads PIVOT, UNPIVOT, SUMMARIZE or DESCRIBE in the place of a SELECT.
func (p *parser) reshape() ast.From {
	keyword := p.next()
	switch {
	case keyword.is("pivot"):
		return p.pivotStatement(keyword.Span)
	case keyword.is("unpivot"):
		return p.unpivotStatement(keyword.Span)
	}
	input := p.queryOrTable()
	return &ast.Summarize{Span: p.since(keyword.Span), Input: input, TypesOnly: keyword.is("describe")}
}

func (p *parser) queryOrTable() ast.From {
	if !p.atQuery() {
		return p.tableSource()
	}
	query := p.query()
	return &ast.Derived{Span: query.Span, Query: query}
}

// pivotStatement reads table [ON axes] [USING aggregates] [GROUP BY keys].
func (p *parser) pivotStatement(keyword ast.Span) ast.From {
	pivot := &ast.Pivot{Input: p.table()}
	if !p.at("using") {
		p.expect("on")
		pivot.On = commaList((*parser).pivotAxis)(p)
	}
	if p.accept("using") {
		pivot.Aggregates = commaList((*parser).pivotAggregate)(p)
	}
	if p.accept("group by") {
		pivot.GroupBy = p.exprs()
	}
	pivot.Span = p.since(keyword)
	return pivot
}

// pivotClause reads what is in the parentheses of table PIVOT (aggregates FOR axes [GROUP BY keys]).
func (p *parser) pivotClause() *ast.Pivot {
	pivot := &ast.Pivot{Aggregates: commaList((*parser).pivotAggregate)(p)}
	p.expect("for")
	for pivot.On == nil || !p.atEnd() && !p.at("group by") {
		pivot.On = append(pivot.On, p.pivotAxis())
		p.accept(",")
	}
	if p.accept("group by") {
		pivot.GroupBy = p.exprs()
	}
	return pivot
}

func (p *parser) pivotAggregate() ast.SelectItem {
	e := p.expr()
	alias := p.alias()
	return ast.SelectItem{Span: p.since(e.Pos()), Expr: e, Alias: alias}
}

// pivotAxis reads keys [IN (values)].
func (p *parser) pivotAxis() ast.PivotAxis {
	start := p.here()
	// The keys get a parser of their own, or IN would be read as an operator within them.
	keys := *p
	if in := slices.IndexFunc(p.tokens[p.pos:], func(t token) bool { return t.is("in") }); in >= 0 {
		keys.tokens, keys.end = p.tokens[:p.pos+in], p.peek(in).Span
	}
	axis := ast.PivotAxis{Keys: rowFields(keys.expr())}
	if p.pos = keys.pos; p.accept("in") {
		if p.peek(0).subquery {
			fail(p.here(), "list the values here, or leave out IN (…) to take all that the input has")
		}
		axis.Values = parenthesised(p, commaList((*parser).labelled))
	}
	axis.Span = p.since(start)
	return axis
}

// labelled reads an expression, or several in parentheses, and any alias, which may be a string.
func (p *parser) labelled() ast.Labelled {
	e := p.expr()
	item := ast.Labelled{Exprs: rowFields(e)}
	if p.at("as") && p.peek(1).kind == stringToken {
		p.next()
		item.Alias = ast.Ident{Span: p.here(), Name: p.publicScalar("a name")}
	} else {
		item.Alias = p.alias()
	}
	item.Span = p.since(e.Pos())
	return item
}

// rowFields returns the fields of (a, b), or any other expression as a list of one.
func rowFields(e ast.Expr) []ast.Expr {
	if row, ok := e.(*ast.Call); ok && row.Name == "row" && len(row.Args) > 0 {
		return row.Args
	}
	return []ast.Expr{e}
}

// unpivotStatement reads table ON columns [INTO NAME name VALUE names].
func (p *parser) unpivotStatement(keyword ast.Span) ast.From {
	u := &ast.Unpivot{Input: p.table(), Name: ast.Ident{Span: keyword, Name: "name"}, Values: []ast.Ident{{Span: keyword, Name: "value"}}}
	p.expect("on")
	p.unpivotColumns(u)
	if p.accept("into") {
		p.expect("name")
		u.Name = p.ident()
		p.expect("value", "values")
		u.Values = p.bareOrBracketedIdents()
	}
	u.Span = p.since(keyword)
	return u
}

// unpivotClause reads what follows UNPIVOT in table UNPIVOT [INCLUDE NULLS] (names FOR name IN (columns)).
func (p *parser) unpivotClause() *ast.Unpivot {
	u := &ast.Unpivot{IncludeNulls: p.acceptAny("include nulls", "exclude nulls") == "include nulls"}
	return parenthesised(p, func(p *parser) *ast.Unpivot {
		u.Values = p.bareOrBracketedIdents()
		p.expect("for")
		u.Name = p.ident()
		p.expect("in")
		columns := p.enter("(")
		columns.unpivotColumns(u)
		columns.finish()
		return u
	})
}

// unpivotColumns reads a list of columns, or * [EXCLUDE (…)] with or without COLUMNS(…) around it.
func (p *parser) unpivotColumns(u *ast.Unpivot) {
	var star *ast.Star
	if p.at("columns (") {
		p.next()
		star = parenthesised(p, func(p *parser) *ast.Star {
			if !p.at("*") {
				p.failExpecting("* or * EXCLUDE (…)")
			}
			return p.star()
		})
	} else if p.at("*") {
		star = p.star()
	}
	switch {
	case star == nil:
		u.On = commaList((*parser).labelled)(p)
	case star.Replace != nil || star.Rename != nil:
		fail(star, "UNPIVOT takes only * and * EXCLUDE (…); use REPLACE and RENAME in a subquery")
	default:
		u.Except = star.Exclude
	}
}

func (p *parser) bareOrBracketedIdents() []ast.Ident {
	if p.at("(") {
		return p.idents()
	}
	return commaList((*parser).ident)(p)
}

// reshaped returns a table with the PIVOT, UNPIVOT or TABLESAMPLE clause that comes next, or nil if none does.
func (p *parser) reshaped(table ast.From) ast.From {
	switch {
	case p.accept("pivot"):
		pivot := parenthesised(p, (*parser).pivotClause)
		pivot.Span, pivot.Input = p.since(table.Pos()), table
		return pivot
	case p.accept("unpivot"):
		unpivot := p.unpivotClause()
		unpivot.Span, unpivot.Input = p.since(table.Pos()), table
		return unpivot
	case p.accept("tablesample"):
		sample := p.sample(table.Pos())
		sample.Input = table
		return sample
	}
	return nil
}
