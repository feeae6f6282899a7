package parser

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

func (p *parser) call() ast.Expr {
	if !p.peek(0).isName() || !p.peek(1).is("(") {
		return nil
	}
	name := p.next()
	call := newCall(strings.ToLower(name.value), name.Span)
	if call.Name == "ceiling" {
		call.Name = "ceil"
	}
	return p.callArgs(call, argumentRule(call.Name))
}

// callArgs reads a call's parentheses, and the clauses after them.
func (p *parser) callArgs(call *ast.Call, read func(*parser, *ast.Call)) ast.Expr {
	args := p.enter("(")
	read(args, call)
	args.finish()
	for p.modifier(call) {
	}
	call.Span = p.since(call.Span)
	return call
}

// argumentRule returns the reader of what is in a function's parentheses.
func argumentRule(name string) func(*parser, *ast.Call) {
	switch name {
	case "extract":
		return (*parser).extractArgs
	case "floor", "ceil":
		return (*parser).roundingArgs
	case "timestampadd", "timestampdiff", "date_diff", "datediff", "date_sub", "datesub":
		return (*parser).unitFirstArgs
	case "trim":
		return (*parser).trimArgs
	case "substring":
		return (*parser).substringArgs
	case "position":
		return (*parser).positionArgs
	case "overlay":
		return (*parser).overlayArgs
	case "struct_pack":
		return (*parser).structArgs
	case "json_query":
		return (*parser).jsonQueryArgs
	case "json_exists":
		return (*parser).jsonExistsArgs
	case "json_object", "json_objectagg":
		return (*parser).jsonObjectArgs
	case "json_array", "json_arrayagg":
		return (*parser).jsonArrayArgs
	}
	return (*parser).plainArgs
}

// plainArgs reads * or [DISTINCT] a, name => b [IGNORE NULLS] [ORDER BY …].
func (p *parser) plainArgs(call *ast.Call) {
	call.Star = p.accept("*")
	if call.Star || p.atEnd() {
		return
	}
	call.Distinct = p.acceptAny("distinct", "all") == "distinct"
	p.each(func() {
		if name := p.argumentName(len(call.Named) > 0); name.Name != "" {
			call.Named = append(call.Named, ast.NamedArg{Name: name, Value: p.expr()})
		} else if lambda := p.lambda(expectsLambda(call)); lambda != nil {
			call.Args = append(call.Args, lambda)
		} else {
			call.Args = append(call.Args, p.expr())
		}
	})
	p.nullTreatment(call)
	call.OrderBy = p.orderBy()
	p.nullTreatment(call)
}

// argumentName reads name => or name :=, if it comes next. Once one argument has a name, the rest need one.
func (p *parser) argumentName(required bool) ast.Ident {
	if !p.peek(1).isAny("=>", ":=") {
		if required {
			p.failExpecting("name => value, since an earlier argument has a name")
		}
		return ast.Ident{}
	}
	name := p.ident()
	p.next()
	return name
}

func (p *parser) nullTreatment(call *ast.Call) bool {
	phrase := p.acceptAny("ignore nulls", "respect nulls")
	call.IgnoreNulls = call.IgnoreNulls || phrase == "ignore nulls"
	return phrase != ""
}

// modifier reads one clause after a call's parentheses, if there is one.
func (p *parser) modifier(call *ast.Call) bool {
	switch {
	case call.OrderBy == nil && p.accept("within group"):
		call.WithinGroup = true
		call.OrderBy = parenthesised(p, func(p *parser) []ast.OrderItem {
			p.expect("order by")
			return commaList((*parser).orderItem)(p)
		})
	case call.Filter == nil && p.at("filter ("):
		p.next()
		call.Filter = parenthesised(p, func(p *parser) ast.Expr {
			p.accept("where")
			return p.expr()
		})
	case call.Over == nil && p.accept("over"):
		call.Over = p.window()
	default:
		return p.nullTreatment(call)
	}
	return true
}

// extractArgs reads unit FROM x.
func (p *parser) extractArgs(call *ast.Call) {
	unit := p.unitArg()
	p.expect("from", ",")
	call.Args = []ast.Expr{unit, p.expr()}
}

// roundingArgs reads x [TO unit].
func (p *parser) roundingArgs(call *ast.Call) {
	call.Args = p.exprs()
	if len(call.Args) == 1 && p.accept("to") {
		call.Args = append(call.Args, p.unitArg())
	}
}

// unitFirstArgs reads unit, a, b.
func (p *parser) unitFirstArgs(call *ast.Call) {
	unit := p.unitArg()
	p.expect(",")
	call.Args = append([]ast.Expr{unit}, p.exprs()...)
}

// trimArgs reads [BOTH | LEADING | TRAILING] [characters] FROM x, or x[, characters].
func (p *parser) trimArgs(call *ast.Call) {
	if len(p.tokens) > 1 && !p.peek(1).isAny(",", ".", "||") {
		switch p.acceptAny("both", "leading", "trailing") {
		case "leading":
			call.Name = "ltrim"
		case "trailing":
			call.Name = "rtrim"
		}
	}
	if p.accept("from") {
		call.Args = []ast.Expr{p.expr()}
	} else if call.Args = p.exprs(); len(call.Args) == 1 && p.accept("from") {
		call.Args = []ast.Expr{p.expr(), call.Args[0]}
	}
}

// substringArgs reads x [FROM start] [FOR length].
func (p *parser) substringArgs(call *ast.Call) {
	call.Args = p.exprs()
	if len(call.Args) == 1 && p.at("for") {
		call.Args = append(call.Args, &ast.Literal{Span: p.here(), Kind: ast.IntegerLiteral, Value: "1"})
	}
	call.Args = p.keywordArgs(call.Args, "from", "for")
}

// overlayArgs reads x PLACING y FROM start [FOR length].
func (p *parser) overlayArgs(call *ast.Call) {
	call.Args = p.keywordArgs(p.exprs(), "placing", "from", "for")
}

// positionArgs reads needle IN haystack [FROM start].
func (p *parser) positionArgs(call *ast.Call) {
	in := slices.IndexFunc(p.tokens, func(t token) bool { return t.is("in") })
	if in < 0 {
		call.Args = p.exprs()
		return
	}
	// The needle gets a parser of its own, or IN would be read as an operator within it.
	needle := readAll(&parser{script: p.script, tokens: p.tokens[:in], end: p.tokens[in].Span}, (*parser).expr)
	p.pos = in + 1
	call.Args = append([]ast.Expr{needle}, p.keywordArgs(p.exprs(), "from")...)
}

// keywordArgs reads the arguments that follow args, each after its keyword.
func (p *parser) keywordArgs(args []ast.Expr, keywords ...string) []ast.Expr {
	for len(args) <= len(keywords) && !p.atEnd() {
		p.expect(keywords[len(args)-1])
		args = append(args, p.expr())
	}
	return args
}
