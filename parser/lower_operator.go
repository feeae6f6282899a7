package parser

import "github.com/streamsql/streamsql/parser/ast"

// operatorRule lowers an operator to its carrier: a MySQL operator with the precedence that it needs.
type operatorRule struct {
	phrase  string
	carrier string
	name    string // of the Call
	negated bool
}

// These operators need a precedence between comparison and addition, which is where MySQL has its bit operators. Loosest first:
const (
	patternCarrier = "|"
	escapeCarrier  = "&"
	concatCarrier  = "<<"
)

// testCarrier carries every IS test, because it is the only one that MySQL allows another to follow.
const testCarrier = "IS NULL"

// Whether a rule puts NOT around its call.
const asIs, withNot = false, true

// operatorRules are tried in order, so a phrase comes before any shorter phrase that it starts with.
var operatorRules = []operatorRule{
	{"=", "=", "=", asIs},
	{"==", "=", "=", asIs},
	{"<>", "<>", "<>", asIs},
	{"!=", "<>", "<>", asIs},
	{"< <", concatCarrier, "<<", asIs},
	{"> >", concatCarrier, ">>", asIs},
	{"<", "<", "<", asIs},
	{"<=", "<=", "<=", asIs},
	{">", ">", ">", asIs},
	{">=", ">=", ">=", asIs},
	{"+", "+", "+", asIs},
	{"-", "-", "-", asIs},
	{"*", "*", "*", asIs},
	{"/", "/", "/", asIs},
	{"%", "%", "%", asIs},
	{"div", "DIV", "div", asIs},
	{"//", "DIV", "div", asIs},
	{"^", "^", "power", asIs},
	{"**", "^", "power", asIs},
	{"||", concatCarrier, "||", asIs},
	{"&", concatCarrier, "&", asIs},
	{"|", concatCarrier, "|", asIs},
	{"and", "AND", "and", asIs},
	{"or", "OR", "or", asIs},

	{"in", "IN (x)", "in", asIs},
	{"not in", "IN (x)", "in", withNot},
	{"between symmetric", "BETWEEN", "between symmetric", asIs},
	{"between asymmetric", "BETWEEN", "between", asIs},
	{"between", "BETWEEN", "between", asIs},
	{"not between symmetric", "BETWEEN", "between symmetric", withNot},
	{"not between asymmetric", "BETWEEN", "between", withNot},
	{"not between", "BETWEEN", "between", withNot},

	{"like", patternCarrier, "like", asIs},
	{"not like", patternCarrier, "like", withNot},
	{"ilike", patternCarrier, "ilike", asIs},
	{"not ilike", patternCarrier, "ilike", withNot},
	{"similar to", patternCarrier, "similar to", asIs},
	{"not similar to", patternCarrier, "similar to", withNot},
	{"regexp", patternCarrier, "regexp", asIs},
	{"not regexp", patternCarrier, "regexp", withNot},
	{"rlike", patternCarrier, "regexp", asIs},
	{"not rlike", patternCarrier, "regexp", withNot},
	{"~~", patternCarrier, "like", asIs},
	{"!~~", patternCarrier, "like", withNot},
	{"~~*", patternCarrier, "ilike", asIs},
	{"!~~*", patternCarrier, "ilike", withNot},
	{"~", patternCarrier, "~", asIs},
	{"!~", patternCarrier, "~", withNot},
	{"~*", patternCarrier, "~*", asIs},
	{"!~*", patternCarrier, "~*", withNot},
	{"^@", patternCarrier, "startswith", asIs},
	{"&&", patternCarrier, "list_has_any", asIs},
	{"@>", patternCarrier, "@>", asIs},
	{"<@", patternCarrier, "<@", asIs},
	{"?", patternCarrier, "?", asIs},
	{"overlaps", patternCarrier, "overlaps", asIs},
	{"escape", escapeCarrier, "escape", asIs},

	{"is distinct from", "<=>", "is distinct from", asIs},
	{"is not distinct from", "<=>", "is distinct from", withNot},
	{"<=>", "<=>", "is distinct from", withNot},
	{"isnull", testCarrier, "is null", asIs},
	{"notnull", testCarrier, "is null", withNot},
	{"is not", testCarrier, "is", withNot},
	{"is", testCarrier, "is", asIs},
}

// operator is the note of an operator.
type operator struct {
	ast.Span
	name    string
	negated bool
	extra   []ast.Expr // arguments after the operands: the list of an IN, the shape of IS JSON, or the operator of ANY or ALL
	query   *ast.Query // of IN, ALL or ANY
	all     bool
}

// lowerExpr lowers operands and operators for as long as they alternate.
func (l *lowering) lowerExpr() {
	l.lowerOperand()
	for l.lowerOperator() {
	}
}

// lowerOperator lowers an operator and what it takes on its right, if one comes next.
func (l *lowering) lowerOperator() bool {
	if l.atEnd() || l.at(",") {
		return false
	}
	start := l.here()
	for _, rule := range operatorRules {
		if !l.accept(rule.phrase) {
			continue
		}
		op := &operator{Span: l.since(start), name: rule.name, negated: rule.negated}
		carrier, complete := rule.carrier, true
		switch {
		case op.name == "is":
			l.isPredicate(op)
		case op.name == "is null":
		case op.name == "in" && l.at("("):
			l.inList(op)
		case op.name == "in":
			op.name, op.extra = "any of", []ast.Expr{l.keywordLiteral("", "=")}
			carrier, complete = patternCarrier, false
		case l.quantifier(op):
			carrier += " ANY (SELECT x)"
		default:
			l.listQuantifier(op)
			complete = false
		}
		op.Span = l.since(start)
		l.emitPlaceholder(carrier, op)
		if !complete {
			l.lowerOperand()
		}
		return true
	}
	return false
}

// isPredicate reads what follows IS [NOT].
func (p *parser) isPredicate(op *operator) {
	switch {
	case p.peek(0).kind == boolToken:
		op.name = "is " + p.next().value
	case p.accept("json"):
		op.name = "is json"
		op.extra = []ast.Expr{p.keywordLiteral("value", p.acceptAny("value", "scalar", "array", "object"))}
	case p.acceptAny("null", "unknown") != "":
		op.name = "is null"
	default:
		p.failExpecting("NULL, TRUE, FALSE, UNKNOWN, JSON or DISTINCT FROM")
	}
}

// inList reads what follows IN.
func (p *parser) inList(op *operator) {
	if p.peek(0).subquery {
		op.query = p.subquery()
	} else {
		op.extra = parenthesised(p, (*parser).exprs)
	}
}

// quantifier reads ALL, ANY or SOME and a subquery, if they follow a comparison.
func (p *parser) quantifier(op *operator) bool {
	if !oneOf(op.name, "=", "<>", "<", "<=", ">", ">=") || !p.peek(0).isAny("all", "any", "some") || !p.peek(1).subquery {
		return false
	}
	op.all = p.next().is("all")
	op.query = p.subquery()
	return true
}

// listQuantifier reads ALL, ANY or SOME before a list in parentheses, if it follows an operator that takes one.
func (p *parser) listQuantifier(op *operator) {
	if !oneOf(op.name, "=", "<>", "<", "<=", ">", ">=", "like", "ilike", "~", "~*") || !p.peek(0).isAny("all", "any", "some") || !p.peek(1).is("(") {
		return
	}
	if p.peek(1).subquery {
		fail(p.peek(1), "only a comparison takes ANY or ALL of a subquery; use EXISTS")
	}
	comparison, quantifier := op.name, "any of"
	if op.negated {
		comparison = "not " + comparison
	}
	if p.next().is("all") {
		quantifier = "all of"
	}
	op.name, op.negated, op.extra = quantifier, false, []ast.Expr{p.keywordLiteral("", comparison)}
}
