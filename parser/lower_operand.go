package parser

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// operandRule reads one form of operand, or returns nil having read nothing.
type operandRule func(*parser) ast.Expr

// operandRules lists special forms before the calls and names that they resemble.
func operandRules() []operandRule {
	return []operandRule{
		(*parser).literal,        // 1, -1.5, 'a', x'ff', TRUE, NULL
		(*parser).scalarSubquery, // (SELECT …)
		(*parser).parentheses,    // (a), (a, b)
		(*parser).caseExpr,       // CASE … END
		(*parser).collection,     // ARRAY[…], MAP[…], […]
		(*parser).braces,         // {'a': 1}, MAP {'a': 1}
		(*parser).typedLiteral,   // DATE '2026-01-01'
		(*parser).interval,       // INTERVAL '1' MINUTE
		(*parser).exists,         // EXISTS (SELECT …)
		(*parser).cast,           // CAST(a AS INT)
		(*parser).jsonValue,      // JSON_VALUE(… RETURNING INT)
		(*parser).call,           // f(…) FILTER (…) OVER (…)
		(*parser).niladic,        // CURRENT_DATE
		(*parser).name,           // a.b.c
	}
}

// lowerOperand lowers prefix operators, then an operand with its postfix operators.
func (l *lowering) lowerOperand() {
	for l.peek(0).isAny("not", "+", "-") && !l.atNegativeNumber() {
		t := l.next()
		l.emitPlaceholder(t.value, &operator{Span: t.Span, name: strings.ToLower(t.value)})
	}
	l.emitPlaceholder("x", l.withPostfixes(l.operand()))
}

func (p *parser) operand() ast.Expr {
	for _, rule := range p.operandRules {
		if operand := rule(p); operand != nil {
			return operand
		}
	}
	p.failExpectingName("an expression")
	return nil
}

// newCall returns a call that spans its name and its arguments.
func newCall(name string, at ast.Span, args ...ast.Expr) *ast.Call {
	call := &ast.Call{Span: at, Name: name, NameSpan: at, Args: args}
	for _, arg := range args {
		call.Extend(arg.Pos())
	}
	return call
}

// keywordLiteral returns the string argument for a keyword that was just read, or for its default.
func (p *parser) keywordLiteral(fallback, keyword string) ast.Expr {
	return &ast.Literal{Span: p.peek(-1).Span, Kind: ast.StringLiteral, Value: cmp.Or(keyword, fallback)}
}

func (p *parser) scalarSubquery() ast.Expr {
	if t := p.peek(0); t.subquery {
		return &ast.Subquery{Span: t.Span, Query: p.subquery()}
	}
	return nil
}

func (p *parser) parentheses() ast.Expr {
	if !p.at("(") {
		return nil
	}
	at := p.here()
	items := parenthesised(p, (*parser).exprs)
	if len(items) > 1 {
		return newCall("row", at, items...)
	}
	items[0].Extend(at)
	return items[0]
}

func (p *parser) caseExpr() ast.Expr {
	if !p.at("case") || p.peek(0).kind != groupToken {
		return nil
	}
	at := p.here()
	l := p.enter("case").lower()
	l.emit("SELECT", at)
	l.emitPlaceholder("CASE", &ast.Case{Span: at})
	if !l.at("when") {
		l.lowerExpr()
	}
	for !l.atEnd() {
		keyword := l.expect("when", "then", "else")
		l.emit(keyword, l.peek(-1).Span)
		l.lowerExpr()
		if keyword == "when" && l.at(",") {
			l.lowerWhenList()
		}
	}
	l.emit("END", l.end)
	return parse(l, (*converter).onlyField)
}

// lowerWhenList, at the first comma of WHEN a, b THEN r, lowers it as WHEN a THEN r WHEN b THEN r.
func (l *lowering) lowerWhenList() {
	then := slices.IndexFunc(l.tokens[l.pos:], func(t token) bool { return t.is("then") })
	if then < 0 {
		l.failExpecting("THEN")
	}
	then += l.pos
	for l.at(",") {
		comma := l.pos
		l.pos = then
		l.emit("THEN", l.next().Span)
		l.lowerExpr()
		copied := l.since(l.tokens[then].Span)
		l.countBytes(copied, copied.End-copied.Start) // nested lists would otherwise grow exponentially
		l.pos = comma
		l.emit("WHEN", l.next().Span)
		l.lowerExpr()
	}
}

func (p *parser) exists() ast.Expr {
	if !p.at("exists (") {
		return nil
	}
	start := p.next()
	query := p.subquery()
	return &ast.Exists{Span: p.since(start.Span), Query: query}
}

func (p *parser) cast() ast.Expr {
	if !p.at("cast (") && !p.at("try_cast (") {
		return nil
	}
	name := p.next()
	cast := &ast.Cast{Span: name.To(p.here()), Try: name.is("try_cast")}
	args := p.enter("(")
	cast.X = args.expr()
	args.expect("as")
	cast.Type = readAll(args, (*parser).dataType)
	return cast
}

func (p *parser) niladic() ast.Expr {
	if name := p.acceptAny("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"); name != "" {
		return newCall(name, p.peek(-1).Span)
	}
	return nil
}

func (p *parser) name() ast.Expr {
	if !p.peek(0).isName() || p.at("group by") || p.at("order by") {
		return nil
	}
	name := &ast.Name{Span: p.here(), Parts: []ast.Ident{p.ident()}}
	for p.atField() && !p.peek(2).is("(") {
		p.next()
		if len(name.Parts) == maxNesting {
			fail(p.here(), "a name has more than %d parts", maxNesting)
		}
		name.Parts = append(name.Parts, p.ident())
	}
	name.Span = p.since(name.Parts[0].Span)
	return name
}
