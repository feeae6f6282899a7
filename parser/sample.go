package parser

import (
	"math"
	"slices"
	"strconv"

	"github.com/streamsql/streamsql/parser/ast"
)

// lowerSample reads what follows USING SAMPLE, which applies to the whole FROM of the SELECT at hand.
func (l *lowering) lowerSample(keyword ast.Span) {
	for _, note := range slices.Backward(l.notes) {
		if s, ok := note.(*ast.Select); ok && s.From == nil {
			s.From = l.sample(keyword) // conversion fills in its input
			return
		} else if _, ok := note.(ast.Body); ok {
			break
		}
	}
	fail(keyword, "USING SAMPLE goes once in a SELECT, after its FROM")
}

// sample reads size [(method [, seed])] or method (size), and then any REPEATABLE (seed).
func (p *parser) sample(keyword ast.Span) *ast.Sample {
	var s *ast.Sample
	seed := func(p *parser) ast.Expr {
		at := p.here()
		return &ast.Literal{Span: at, Kind: ast.IntegerLiteral, Value: strconv.FormatInt(p.integer("the seed", 0, math.MaxInt32), 10)}
	}
	if method := p.acceptAny("bernoulli", "system", "reservoir"); method != "" || p.at("(") {
		s = parenthesised(p, func(p *parser) *ast.Sample { return p.sampleSize(method == "bernoulli" || method == "system") })
	} else if s = p.sampleSize(false); p.at("(") {
		method := p.enter("(")
		if method.expect("bernoulli", "system", "reservoir"); method.accept(",") {
			s.Seed = seed(method)
		}
		method.finish()
	}
	if p.accept("repeatable") {
		s.Seed = parenthesised(p, seed)
	}
	s.Span = p.since(keyword)
	return s
}

// sampleSize reads n ROWS, n PERCENT or n%. inPercent says what a bare number means.
func (p *parser) sampleSize(inPercent bool) *ast.Sample {
	if p.peek(1).is("rows") || !inPercent && !p.peek(1).isAny("%", "percent") {
		rows := p.integer("the number of rows", 0, math.MaxInt64)
		p.accept("rows")
		return &ast.Sample{Rows: &rows}
	}
	size := p.next()
	percent, err := strconv.ParseFloat(size.value, 64)
	if size.kind != numberToken || err != nil || percent > 100 {
		fail(size, "expected a percentage from 0 to 100")
	}
	p.acceptAny("%", "percent")
	return &ast.Sample{Share: percent / 100}
}
