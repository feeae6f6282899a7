package parser

import (
	"math"

	"github.com/streamsql/streamsql/parser/ast"
)

// match reads the parentheses after MATCH_RECOGNIZE.
func (p *parser) match(input ast.From) *ast.Match {
	m := &ast.Match{Span: input.Pos().To(p.here()), Input: input}
	p = p.enter("(")
	if p.accept("partition by") {
		m.PartitionBy = p.exprs()
	}
	m.OrderBy = p.orderBy()
	if p.accept("measures") {
		m.Measures = commaList((*parser).measure)(p)
	}
	m.AllRows = p.acceptAny("one row per match", "all rows per match") == "all rows per match"
	if p.accept("after") {
		p.skip(m)
	}
	p.expect("pattern")
	m.Pattern = sequence(p.here())
	if pattern := parenthesised(p, (*parser).alternation); pattern.Kind == ast.PatternSequence {
		m.Pattern.Items = pattern.Items
	} else {
		m.Pattern.Items = []*ast.Pattern{pattern}
	}
	if p.accept("within") {
		m.Within = p.duration()
	}
	if !p.atEnd() {
		p.expect("define")
		m.Define = readAll(p, commaList((*parser).definition))
	}
	return m
}

func (p *parser) measure() ast.Definition {
	expr := p.expr()
	p.expect("as")
	return ast.Definition{Name: p.ident(), Expr: expr}
}

func (p *parser) definition() ast.Definition {
	name := p.ident()
	p.expect("as")
	return ast.Definition{Name: name, Expr: p.expr()}
}

// skip reads what follows AFTER.
func (p *parser) skip(m *ast.Match) {
	p.expect("match skip")
	switch p.expect("past last row", "to next row", "to first", "to last", "to") {
	case "past last row":
		m.Skip = ast.SkipPastLastRow
	case "to next row":
		m.Skip = ast.SkipToNextRow
	case "to first":
		m.Skip, m.SkipTo = ast.SkipToFirst, p.ident()
	default:
		m.Skip, m.SkipTo = ast.SkipToLast, p.ident()
	}
}

func sequence(at ast.Span) *ast.Pattern {
	return &ast.Pattern{Span: at, Kind: ast.PatternSequence, Min: 1, Max: 1}
}

// alternation reads sequences separated by |.
func (p *parser) alternation() *ast.Pattern {
	var choices []*ast.Pattern
	for more := true; more; more = p.accept("|") {
		choice := sequence(p.here())
		for choice.Items == nil || (!p.atEnd() && !p.at("|")) {
			choice.Items = append(choice.Items, p.repetition())
		}
		choice.Span = p.since(choice.Span)
		choices = append(choices, choice)
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return &ast.Pattern{Span: p.since(choices[0].Span), Kind: ast.PatternAlternation, Items: choices, Min: 1, Max: 1}
}

// repetition reads a variable or a group, and its quantifier.
func (p *parser) repetition() *ast.Pattern {
	start := p.here()
	pattern := &ast.Pattern{Min: 1, Max: 1}
	switch {
	case p.at("permute ("):
		fail(start, "PERMUTE is not supported; match each order in a query of its own, and UNION ALL them")
	case p.at("("):
		pattern = parenthesised(p, (*parser).alternation)
	case p.peek(0).kind == symbolToken || p.atEnd():
		p.failExpecting("a pattern variable")
	default:
		pattern.Variable = p.ident()
	}
	quantifier := p.acceptAny("*", "+", "?", "{")
	switch quantifier {
	case "*":
		pattern.Min, pattern.Max = 0, ast.Unbounded
	case "+":
		pattern.Max = ast.Unbounded
	case "?":
		pattern.Min = 0
	case "{":
		pattern.Min, pattern.Max = p.inside(p.peek(-1)).repetitionBounds()
	}
	pattern.Reluctant = quantifier != "" && p.accept("?")
	pattern.Span = p.since(start)
	return pattern
}

// repetitionBounds reads the inside of {n}, {n,}, {,m} or {n,m}.
func (p *parser) repetitionBounds() (low, high int) {
	const what = "the number of repetitions"
	if !p.at(",") {
		low = int(p.integer(what, 0, math.MaxInt32))
	}
	switch {
	case !p.accept(","):
		high = low
	case p.atEnd():
		high = ast.Unbounded
	default:
		high = int(p.integer(what, int64(low), math.MaxInt32))
	}
	p.finish()
	return low, high
}
