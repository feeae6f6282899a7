package parser

import (
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// withPostfixes applies the postfix operators that follow x, from left to right. They bind tightest of all.
func (l *lowering) withPostfixes(x ast.Expr) ast.Expr {
	return l.chain(x, func(x ast.Expr) ast.Expr {
		if applied := l.selection(x); applied != nil {
			return applied
		}
		return l.lookup(x)
	})
}

// chain applies step for as long as it returns an expression.
func (l *lowering) chain(x ast.Expr, step func(ast.Expr) ast.Expr) ast.Expr {
	for n := 1; ; n++ {
		t := l.peek(0)
		applied := step(x)
		if applied == nil {
			return x
		}
		x, l.postfix = applied, max(l.postfix, n)
		if n > maxNesting {
			fail(t, "more than %d casts, indexes and fields in a row", maxNesting)
		}
	}
}

// selection reads ::type, [index], [from:to], .field or .function(…), if one comes next.
func (l *lowering) selection(x ast.Expr) ast.Expr {
	switch t := l.peek(0); {
	case l.accept("::"):
		to := l.dataType()
		return &ast.Cast{Span: l.since(x.Pos()), X: x, Type: to}
	case l.at("["):
		return readAll(l.enter("["), func(p *parser) ast.Expr { return p.subscript(x, t.Span) })
	case l.atField() && l.peek(2).is("("):
		l.next()
		name := l.ident()
		call := newCall(strings.ToLower(name.Name), name.Span, x)
		return l.callArgs(call, (*parser).plainArgs)
	case l.atField():
		l.next()
		name := l.ident()
		return &ast.Field{Span: l.since(x.Pos()), X: x, Name: name}
	}
	return nil
}

// atField reports whether a dot that selects a field comes next. One that begins a line is taken
// for a dot command after a forgotten semicolon.
func (p *parser) atField() bool { return p.at(".") && !p.mayStartStatement(p.peek(0)) }

// subscript reads an index, or the bounds of a slice.
func (p *parser) subscript(x ast.Expr, at ast.Span) ast.Expr {
	var from, to ast.Expr = &ast.Literal{Span: at, Kind: ast.IntegerLiteral, Value: "1"}, &ast.Literal{Span: at, Kind: ast.IntegerLiteral, Value: "-1"}
	if !p.at(":") {
		from = p.expr()
	}
	if !p.accept(":") {
		return newCall("[]", at, x, from)
	}
	if !p.atEnd() {
		to = p.expr()
	}
	if p.at(":") {
		fail(p.here(), "a slice takes no step; use LIST_FILTER(list, (x, i) -> i %% 2 = 1) for every other element")
	}
	return newCall("list_slice", at, x, from, to)
}

// lookup reads ->, ->>, #>, #>> or AT TIME ZONE with its right operand, if one comes next.
func (l *lowering) lookup(x ast.Expr) ast.Expr {
	start := l.here()
	operator := l.acceptAny("->", "->>", "#>", "#>>", "at time zone")
	if operator == "" {
		return nil
	}
	at, right := l.since(start), l.operand()
	literal, isLiteral := right.(*ast.Literal)
	if !isLiteral { // what follows a literal applies to the result, as doc->>'n'::INT is meant
		right = l.chain(right, l.selection)
	}
	switch operator {
	case "->":
		return newCall("json_extract", at, x, right)
	case "->>":
		return newCall("json_extract_string", at, x, right)
	case "at time zone":
		return newCall("timezone", at, right, x)
	}
	call := newCall("json_extract_path", at, x, right)
	if operator == "#>>" {
		call.Name += "_text"
	}
	if isLiteral && literal.Kind == ast.StringLiteral {
		call.Args = append(call.Args[:1], pathKeys(literal)...)
	}
	return call
}

// pathKeys splits PostgreSQL's '{a,b}'.
func pathKeys(path *ast.Literal) (keys []ast.Expr) {
	list, opens := strings.CutPrefix(path.Value, "{")
	list, closes := strings.CutSuffix(list, "}")
	if !opens || !closes || strings.ContainsAny(list, `"\{}`) {
		fail(path, "expected a path such as '{items,0,name}'; for keys with commas or quotes, write ARRAY['key', …]")
	}
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		key := *path
		key.Value = strings.TrimSpace(name)
		keys = append(keys, &key)
	}
	return keys
}
