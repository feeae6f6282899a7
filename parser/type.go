package parser

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
)

const (
	maxDecimalDigits = 38
	maxSecondDigits  = 9
)

// typeSpellings gives each type's phrases. They are tried in order, so "double precision" comes before "double".
var typeSpellings = []struct {
	kind    ast.TypeKind
	phrases []string
}{
	{ast.BooleanType, []string{"boolean", "bool"}},
	{ast.TinyIntType, []string{"tinyint"}},
	{ast.SmallIntType, []string{"smallint", "int2"}},
	{ast.IntType, []string{"int", "integer", "int4"}},
	{ast.BigIntType, []string{"bigint", "long", "int8"}},
	{ast.FloatType, []string{"float", "real", "float4"}},
	{ast.DoubleType, []string{"double precision", "double", "float8"}},
	{ast.DecimalType, []string{"decimal", "numeric", "dec"}},
	{ast.StringType, []string{"string", "varchar", "text", "character varying", "char varying", "character", "char"}},
	{ast.BytesType, []string{"bytes", "varbinary", "binary varying", "binary", "blob", "bytea"}},
	{ast.DateType, []string{"date"}},
	{ast.TimeType, []string{"time"}},
	{ast.TimestampType, []string{"timestamp", "datetime"}},
	{ast.TimestampLTZType, []string{"timestamp_ltz", "timestamptz"}},
	{ast.DayTimeIntervalType, []string{"interval"}},
	{ast.ArrayType, []string{"array"}},
	{ast.MapType, []string{"map"}},
	{ast.RowType, []string{"row", "struct"}},
	{ast.JSONType, []string{"json", "jsonb"}},
	{ast.VariantType, []string{"variant"}},
}

var zonePhrases = []string{"without time zone", "with local time zone", "with time zone"}

func typeNames() []string {
	var names []string
	for _, spelling := range typeSpellings {
		for _, phrase := range spelling.phrases {
			name, _, _ := strings.Cut(phrase, " ")
			names = append(names, strings.ToUpper(name))
		}
	}
	return slices.Compact(names)
}

func newType(kind ast.TypeKind) *ast.Type {
	return &ast.Type{Kind: kind, Precision: ast.Unspecified, Scale: ast.Unspecified}
}

// dataType reads a type, with any NOT NULL, ARRAY and [] after it.
func (p *parser) dataType() *ast.Type {
	start, depth := p.here(), p.typeDepth
	defer func() { p.typeDepth = depth }()
	p.nestType()
	t := newType(p.typeName())
	p.typeParameters(t)
	for {
		t.NotNull = p.accept("not null")
		if !t.NotNull && !p.at("null on") { // NULL ON ERROR belongs to a JSON function
			p.accept("null")
		}
		t.Span = p.since(start)
		if !p.at("array") && (!p.at("[") || len(p.peek(0).inner) > 0) {
			return t
		}
		p.nestType()
		p.next()
		array := newType(ast.ArrayType)
		array.Elem, t = t, array
	}
}

func (p *parser) nestType() {
	p.typeDepth++
	if p.typeDepth > maxNesting {
		fail(p.here(), "types nest more than %d deep", maxNesting)
	}
}

func (p *parser) typeName() ast.TypeKind {
	for _, spelling := range typeSpellings {
		if p.acceptAny(spelling.phrases...) != "" {
			return spelling.kind
		}
	}
	t := p.peek(0)
	if t.kind != wordToken {
		p.failExpecting("a type such as INT or STRING")
	}
	const examples = "; use one such as BOOLEAN, BIGINT, DOUBLE, DECIMAL(10, 2), STRING, TIMESTAMP, ARRAY<INT> or ROW<a INT>"
	fail(t, "unknown type %s%s", describe(t), cmp.Or(suggest.Hint(t.value, typeNames()), examples))
	return 0
}

// typeParameters reads what follows the name of t.
func (p *parser) typeParameters(t *ast.Type) {
	switch t.Kind {
	case ast.DecimalType:
		p.decimalDigits(t)
	case ast.StringType, ast.BytesType:
		p.precision(t, "the length", 1, math.MaxInt32)
	case ast.TimeType, ast.TimestampType, ast.TimestampLTZType:
		p.precision(t, "the precision", 0, maxSecondDigits)
		if !p.accept(zonePhrases[0]) && t.Kind == ast.TimestampType && p.acceptAny(zonePhrases...) != "" {
			t.Kind = ast.TimestampLTZType
		}
	case ast.DayTimeIntervalType:
		if _, qualified := intervalUnit(p.peek(0)); qualified {
			if from, _ := p.qualifier(); from.months > 0 {
				t.Kind = ast.YearMonthIntervalType
			}
		}
	case ast.ArrayType:
		p.typeArguments(func(p *parser) { t.Elem = p.dataType() })
	case ast.MapType:
		p.typeArguments(func(p *parser) {
			t.Key = p.dataType()
			p.expect(",")
			t.Elem = p.dataType()
		})
	case ast.RowType:
		p.typeArguments(func(p *parser) {
			p.each(func() {
				t.Fields = append(t.Fields, p.rowField())
				if p.peek(0).kind == stringToken { // the field's description
					p.next()
				}
			})
		})
	}
}

func (p *parser) precision(t *ast.Type, what string, low, high int64) {
	if p.at("(") {
		t.Precision = int(parenthesised(p, func(p *parser) int64 { return p.integer(what, low, high) }))
	}
}

func (p *parser) decimalDigits(t *ast.Type) {
	if !p.at("(") {
		return
	}
	digits := p.enter("(")
	t.Precision = int(digits.integer("the precision", 1, maxDecimalDigits))
	if digits.accept(",") {
		t.Scale = int(digits.integer("the scale", 0, int64(t.Precision)))
	}
	digits.finish()
}

// typeArguments reads a type's parts within <…> or (…).
func (p *parser) typeArguments(read func(*parser)) {
	if p.at("(") {
		parts := p.enter("(")
		read(parts)
		parts.finish()
		return
	}
	p.expect("<")
	read(p)
	p.expect(">")
}

func (p *parser) rowField() ast.RowField { return ast.RowField{Name: p.ident(), Type: p.dataType()} }
