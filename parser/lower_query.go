package parser

import (
	"slices"

	"github.com/streamsql/streamsql/parser/ast"
)

// These are the notes for clauses that have no ast.Node of their own.
type (
	namedWindow struct {
		ast.Span
		ast.NamedWindow
	}
	ordering struct {
		ast.Span
		items []ast.OrderItem
	}
	limit struct {
		ast.Span
		count  *int64
		offset int64
		// countBy and offsetBy are as in ast.Query.
		countBy, offsetBy *ast.Parameter
	}
	// omitted is the note for something that MySQL requires and the user left out, such as FROM.
	omitted struct{ ast.Span }
)

// atQuery reports whether a query comes next, rather than an expression or a table.
func (p *parser) atQuery() bool {
	next := p.peek(1)
	switch first := p.peek(0); {
	case first.isAny("select", "from"), p.atReshape():
		return true
	case first.is("with"):
		return next.isName()
	case first.is("table"):
		return next.isName() || next.kind == stringToken
	case first.is("values"):
		if next.kind == wordToken {
			return next.isName() || next.is("null")
		}
		return next.kind != endToken && next.kind != symbolToken && !next.is("[")
	default:
		continues := next.kind == endToken || next.isAny(";", "union", "intersect", "except", "order", "limit", "offset", "fetch", "emit")
		return continues && first.subquery
	}
}

func (p *parser) subquery() *ast.Query { return parenthesised(p, (*parser).query) }

// query reads a query.
func (p *parser) query() *ast.Query {
	start := p.here()
	l := p.lower()
	l.lowerWith()
	l.lowerBody()
	for l.lowerClause() {
	}
	query := parse(l, (*converter).query)
	query.Span = p.since(start)
	return query
}

// cte is the note of one query named by WITH.
type cte struct {
	ast.Span
	ast.CTE
}

func (l *lowering) lowerWith() {
	if !l.accept("with") {
		return
	}
	if l.at("recursive") && l.peek(1).isName() {
		fail(l.here(), "recursive queries are not supported")
	}
	keyword := "WITH"
	l.each(func() {
		note := cte{Span: l.here()}
		note.Name = l.objectName()
		if l.at("(") {
			note.Columns = l.idents()
		}
		l.expect("as")
		l.acceptAny("materialized", "not materialized") // it changes no answer
		note.Query = l.subquery()
		l.emitPlaceholder(keyword+" t AS (TABLE t)", note)
		keyword = ","
	})
}

// lowerBody lowers the start of a SELECT. Any other body is parsed at once, and lowered to the placeholder TABLE t.
func (l *lowering) lowerBody() {
	start := l.here()
	switch {
	case l.accept("select"):
		l.lowerSelect(start)
	case l.accept("from"):
		l.lowerFromFirst(start)
	case l.peek(0).isAny("pivot", "unpivot", "summarize", "describe"):
		l.emitPlaceholder("TABLE t", selectAll(start, l.reshape()))
	case l.accept("values"):
		l.emitPlaceholder("TABLE t", l.values(start))
	case l.accept("table"):
		l.emitPlaceholder("TABLE t", selectAll(start, l.tableSource()))
	case l.at("("):
		l.emitPlaceholder("TABLE t", l.subquery())
	default:
		l.failExpecting("a query such as SELECT …")
	}
}

// lowerFromFirst lowers FROM tables [SELECT items], with the two in their usual order.
func (l *lowering) lowerFromFirst(keyword ast.Span) {
	tables := l.pos
	length := slices.IndexFunc(l.tokens[tables:], func(t token) bool { return t.isAny("select", "union", "intersect", "except", ";") })
	if length <= 0 || !l.peek(length).is("select") || l.peek(length-1).isAny(".", "as") {
		l.emitPlaceholder("SELECT", &ast.Select{Span: keyword})
		l.emitPlaceholder("*", starItem(keyword))
		l.lowerFrom(keyword)
		return
	}
	l.pos += length + 1
	l.lowerSelectList(l.since(keyword))
	rest := l.pos
	l.pos = tables
	l.lowerFrom(keyword)
	if !l.at("select") {
		fail(l.here(), "unexpected %s; after FROM and its joins comes SELECT, and then the other clauses", describe(l.here()))
	}
	l.pos = rest
}

func (p *parser) values(keyword ast.Span) *ast.Values {
	values := &ast.Values{}
	p.each(func() {
		start := p.here()
		var row []ast.Expr
		if p.at("row (") {
			p.next()
		}
		if p.at("(") && !p.peek(0).subquery {
			row = parenthesised(p, (*parser).exprs)
		} else {
			row = []ast.Expr{p.expr()}
		}
		values.Rows = append(values.Rows, row)
		if len(row) != len(values.Rows[0]) {
			fail(p.since(start), "the rows of VALUES must be equally long: the first has %d and this one has %d",
				len(values.Rows[0]), len(row))
		}
	})
	values.Span = p.since(keyword)
	return values
}
