package parser

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// collection reads ARRAY[…], MAP[…] or […].
func (p *parser) collection() ast.Expr {
	if !p.at("[") && !p.at("array [") && !p.at("map [") {
		return nil
	}
	call := newCall("array", p.here())
	if p.acceptAny("array", "map") == "map" {
		call.Name = "map"
	}
	items := p.enter("[")
	if !items.atEnd() {
		call.Args = items.exprs()
	}
	call.Span = p.since(call.Span)
	if call.Name == "map" && len(call.Args)%2 != 0 {
		fail(call, "MAP takes a value for each key, as in MAP['a', 1, 'b', 2]")
	}
	if len(call.Args) == 1 && items.accept("for") {
		call = items.comprehension(call.Span, call.Args[0])
	}
	items.finish()
	return call
}

// comprehension reads the rest of [result FOR x IN list IF condition].
func (p *parser) comprehension(at ast.Span, result ast.Expr) *ast.Call {
	params := []ast.Ident{p.ident()}
	p.expect("in")
	list := p.expr()
	if p.accept("if") {
		list = newCall("list_filter", at, list, &ast.Lambda{Span: at, Params: params, Body: p.expr()})
	}
	return newCall("list_transform", at, list, &ast.Lambda{Span: at, Params: params, Body: result})
}

// braces reads the row {name: value, …}, or MAP {key: value, …}.
func (p *parser) braces() ast.Expr {
	if !p.at("{") && !p.at("map {") {
		return nil
	}
	call, key := newCall("named_struct", p.here()), (*parser).fieldName
	if p.accept("map") {
		call.Name, key = "map", (*parser).expr
	}
	if entries := p.enter("{"); !entries.atEnd() {
		call.Args = slices.Concat(readAll(entries, commaList(func(p *parser) []ast.Expr {
			key := key(p)
			p.expect(":")
			return []ast.Expr{key, p.expr()}
		}))...)
	}
	call.Span = p.since(call.Span)
	return call
}

// fieldName reads a name, which may be a string, as a string.
func (p *parser) fieldName() ast.Expr {
	if p.peek(0).kind == stringToken {
		return p.literal()
	}
	name := p.ident()
	return &ast.Literal{Span: name.Span, Kind: ast.StringLiteral, Value: name.Name}
}

// structArgs reads name := value, … as names and values in turn.
func (p *parser) structArgs(call *ast.Call) {
	p.each(func() {
		name := p.fieldName()
		p.expect(":=", "=>")
		call.Args = append(call.Args, name, p.expr())
	})
}

// lambda reads LAMBDA x, y: body, if it comes next. If arrows is set it also reads x -> body and (x, y) -> body.
func (p *parser) lambda(arrows bool) ast.Expr {
	lambda := &ast.Lambda{Span: p.here()}
	switch arrow := arrows && p.peek(1).is("->"); {
	case p.at("lambda") && p.peek(1).isName() && p.peek(2).isAny(",", ":"):
		p.next()
		lambda.Params = commaList((*parser).ident)(p)
	case arrow && p.at("("):
		lambda.Params = p.idents()
	case arrow && p.peek(0).isName():
		lambda.Params = []ast.Ident{p.ident()}
	default:
		return nil
	}
	p.expect(":", "->")
	lambda.Body = p.expr()
	lambda.Span = p.since(lambda.Span)
	return lambda
}

// expectsLambda reports whether a call's next argument is a lambda. Anywhere else, x -> y looks into JSON.
func expectsLambda(call *ast.Call) bool {
	verb := strings.TrimPrefix(strings.TrimPrefix(call.Name, "list_"), "array_")
	return len(call.Args) == 1 && oneOf(verb, "transform", "apply", "filter", "reduce")
}
