package parser

import (
	"math"

	"github.com/streamsql/streamsql/parser/ast"
)

// clauseRule lowers a clause whose phrase, at the span, was just read. TiDB judges the clauses' order.
type clauseRule struct {
	phrase string
	lower  func(*lowering, ast.Span)
}

func clauseRules() []clauseRule {
	return []clauseRule{
		{"where", (*lowering).lowerCondition},
		{"group by", (*lowering).lowerGroupBy},
		{"having", (*lowering).lowerCondition},
		{"window", (*lowering).lowerWindows},
		{"qualify", (*lowering).lowerQualify},
		{"union", (*lowering).lowerSetOp},
		{"intersect", (*lowering).lowerSetOp},
		{"except", (*lowering).lowerSetOp},
		{"order by", (*lowering).lowerOrderBy},
		{"limit", (*lowering).lowerLimit},
		{"offset", (*lowering).lowerLimit},
		{"fetch", (*lowering).lowerLimit},
	}
}

// The notes of clauses and items that have no node of their own to serve as one.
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
	}
	// absence stands where MySQL needs something that the user need not write.
	absence struct{ ast.Span }
)

// atQuery reports whether a query comes next, rather than an expression or a table.
func (p *parser) atQuery() bool {
	next := p.peek(1)
	switch first := p.peek(0); {
	case first.isAny("select", "from"):
		return true
	case first.is("with"):
		return next.isName()
	case first.is("table"):
		return next.isName() || next.kind == stringToken
	case first.is("values"):
		return next.kind != endToken && next.kind != symbolToken && !next.is("[") && (next.kind != wordToken || next.isName() || next.is("null"))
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

func (l *lowering) lowerClause() bool {
	start := l.here()
	for _, rule := range l.clauseRules {
		if l.accept(rule.phrase) {
			rule.lower(l, l.since(start))
			l.clause = rule.phrase
			return true
		}
	}
	if l.peek(0).isAny("group", "order") {
		l.next()
		l.failExpecting("BY")
	}
	return false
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
		if note.Name = l.objectName(); l.at("(") {
			note.Columns = l.idents()
		}
		l.expect("as")
		note.Query = l.subquery()
		l.standIn(keyword+" t AS (TABLE t)", note)
		keyword = ","
	})
}

// lowerBody lowers the start of a SELECT, or else a whole body, for which TABLE t stands in.
func (l *lowering) lowerBody() {
	start := l.here()
	switch {
	case l.accept("select"):
		l.lowerSelect(start)
	case l.accept("from"):
		l.standIn("SELECT", &ast.Select{Span: start})
		l.standIn("*", starItem(start))
		l.lowerFrom(start)
	case l.accept("values"):
		l.standIn("TABLE t", l.values(start))
	case l.accept("table"):
		l.standIn("TABLE t", selectAll(start, l.tableSource()))
	case l.at("("):
		l.standIn("TABLE t", l.subquery())
	default:
		l.failExpecting("a query such as SELECT …")
	}
}

func starItem(at ast.Span) *ast.SelectItem {
	return &ast.SelectItem{Span: at, Star: &ast.Star{Span: at}}
}

// selectAll returns SELECT * FROM from, for the keyword that implies it.
func selectAll(keyword ast.Span, from ast.From) *ast.Select {
	return &ast.Select{Span: keyword.To(from.Pos()), Items: []ast.SelectItem{*starItem(keyword)}, From: from}
}

func (l *lowering) lowerSelect(keyword ast.Span) {
	if l.at("distinct on") {
		fail(l.here().To(l.peek(1).Span), "DISTINCT ON is not supported; use QUALIFY ROW_NUMBER() OVER (PARTITION BY … ORDER BY …) = 1")
	}
	l.standIn("SELECT", &ast.Select{Span: keyword, Distinct: l.acceptAny("distinct", "all") == "distinct"})
	for l.lowerSelectItem(); l.at(","); l.lowerSelectItem() {
		l.emit(",", l.next().Span)
	}
	if l.at("from") {
		l.lowerFrom(l.next().Span)
	} else {
		l.standIn("FROM t", absence{l.peek(-1).Span})
	}
}

func (l *lowering) lowerSelectItem() {
	item := &ast.SelectItem{Span: l.here()}
	if item.Star = l.star(); item.Star != nil {
		l.standIn("*", item)
	} else {
		l.notes = append(l.notes, item)
		l.lowerExpr()
		item.Alias = l.alias()
	}
	item.Span = l.since(item.Span)
}

// star reads [a.b.]* [EXCLUDE (columns)], if it comes next.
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
	switch {
	case p.at("except (") && !p.peek(1).subquery:
		fail(p.here(), "to leave out columns, write * EXCLUDE (…)")
	case !p.accept("exclude"):
	case p.at("("):
		star.Exclude = p.idents()
	default:
		star.Exclude = []ast.Ident{p.objectName()}
	}
	star.Span = p.since(star.Span)
	return star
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
		if values.Rows = append(values.Rows, row); len(row) != len(values.Rows[0]) {
			fail(p.since(start), "the rows of VALUES must be equally long: the first has %d and this one has %d", len(values.Rows[0]), len(row))
		}
	})
	values.Span = p.since(keyword)
	return values
}

// lowerCondition lowers WHERE or HAVING, which MySQL shares.
func (l *lowering) lowerCondition(keyword ast.Span) {
	l.emit(keyword.Text(), keyword)
	l.lowerExpr()
}

func (l *lowering) lowerGroupBy(keyword ast.Span) { l.standIn("GROUP BY x", l.groupBy(keyword)) }

func (l *lowering) lowerWindows(keyword ast.Span) {
	l.emit(l.windowKeyword(), keyword)
	for separator := ""; separator == "" || l.accept(","); separator = ", " {
		name := l.ident()
		l.expect("as")
		window := l.window()
		l.standIn(separator+"w AS ()", namedWindow{l.since(name.Span), ast.NamedWindow{Name: name, Window: window}})
	}
}

// lowerQualify carries the condition as the order of one more named window.
func (l *lowering) lowerQualify(keyword ast.Span) {
	l.standIn(l.windowKeyword()+" w AS (ORDER BY", keyword)
	l.lowerExpr()
	l.emit(")", l.here())
}

// windowKeyword begins MySQL's one WINDOW clause, or continues it.
func (l *lowering) windowKeyword() string {
	if l.clause == "window" || l.clause == "qualify" {
		return ","
	}
	return "WINDOW"
}

func (l *lowering) lowerSetOp(keyword ast.Span) {
	op := &ast.SetOp{Span: keyword}
	switch word := l.peek(-1); {
	case word.is("intersect"):
		op.Op = ast.Intersect
	case word.is("except"):
		op.Op = ast.Except
	}
	op.All = l.acceptAny("all", "distinct") == "all"
	l.standIn(keyword.Text(), op)
	l.lowerBody()
}

func (l *lowering) lowerOrderBy(keyword ast.Span) {
	var items []ast.OrderItem
	if l.at("all") {
		items = append(items, l.direction(l.next().Span))
	} else {
		items = commaList((*parser).orderItem)(l.parser)
	}
	l.standIn("ORDER BY x", ordering{l.since(keyword), items})
}

// lowerLimit lowers LIMIT n or FETCH FIRST n ROWS ONLY, and OFFSET n [ROWS], in either order.
func (l *lowering) lowerLimit(keyword ast.Span) {
	rows := func() int64 { return l.count("the number of rows", 0, math.MaxInt64) }
	var note limit
	counted, skipped := false, false
	l.pos-- // the first keyword is read again, like those after it
	for {
		switch {
		case !skipped && l.accept("offset"):
			note.offset, skipped = rows(), true
			l.acceptAny("rows", "row")
		case !counted && l.accept("limit"):
			if counted = true; !l.accept("all") {
				note.count = new(rows())
			}
		case !counted && l.accept("fetch"):
			l.expect("first", "next")
			if note.count, counted = new(int64(1)), true; !l.peek(0).isAny("rows", "row") {
				*note.count = rows()
			}
			l.expect("rows only", "row only")
		default:
			note.Span = l.since(keyword)
			l.standIn("LIMIT 1", note)
			return
		}
	}
}
