package parser

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/parser/ast"
)

// A client of PostgreSQL's protocol writes our dialect with parameters, and with the spellings that psql and the drivers use
// for their catalog queries. It has no variables. This file turns those spellings into what the rest of the parser knows.

// MaxParameters is the most that the protocol can carry.
const MaxParameters = 65_535

// clientScripts are reused, since making TiDB's parser takes longer than a short query does.
var clientScripts = sync.Pool{New: func() any {
	s := newScript(nil, nil)
	s.operandRules = append([]operandRule{(*parser).parameter, (*parser).arraySubquery, (*parser).sessionName, (*parser).expandArray}, s.operandRules...)
	return s
}}

// ParseClient parses the one statement in a span of a client's text. parameters is the highest n of its $n.
func ParseClient(at ast.Span) (_ ast.Statement, parameters int, err error) {
	defer ast.Recover(&err)
	s := clientScripts.Get().(*script)
	s.source, s.parameters, s.usesSchema = at.Source, 0, false
	p := s.open(at.Start, at.End)
	p.tokens = s.respelled(p.tokens)
	statement, parameters := readAll(p, (*parser).statement), s.parameters
	s.source = nil
	clientScripts.Put(s)
	return statement, parameters, nil
}

// catalogTypes gives our type for each of PostgreSQL's that only its catalog has, or that we hold as text.
var catalogTypes = map[string]string{"oid": "bigint", "name": "text", "bpchar": "text", "uuid": "text"}

// respelled rewrites some tokens, and those within them.
func (s *script) respelled(tokens []token) (out []token) {
	p := &parser{script: s, tokens: tokens}
	last := func(back int) token { return (&parser{tokens: out}).peek(len(out) - back) }
	for !p.atEnd() {
		t := p.next()
		switch next := p.peek(0); {
		case t.isNamed("pg_catalog", "public") && next.is(".") && !last(1).is("."):
			p.next()
			continue
		case t.isNamed("information_schema") && p.accept("."):
			name := p.next()
			t, s.usesSchema = token{Span: t.To(name.Span), kind: nameToken, value: "information_schema." + strings.ToLower(name.value)}, true
		case t.is("pg_get_keywords") && next.is("("): // which is a view here
			p.next()
		case t.is("$") && next.kind == numberToken && next.Start == t.End:
			t = token{Span: t.To(next.Span), kind: parameterToken, value: p.next().value}
		case t.is("operator") && next.is("(") && len(next.inner) == 3 && next.inner[0].is("pg_catalog"):
			t = p.next().inner[2]
		case t.is("collate") && (p.at("pg_catalog .") || next.isNamed("default", "c", "posix")): // text always compares by its bytes
			p.accept("pg_catalog .")
			p.next()
			continue
		case last(1).is("::") && t.isNamed("regclass", "regtype", "regproc", "regnamespace"): // x::regclass becomes x.regclass()
			if t.value = strings.ToLower(t.value); last(2).kind == stringToken {
				t.value = "to_" + t.value
			}
			out[len(out)-1].value = "."
			out, t = append(out, t), token{Span: t.Span, kind: groupToken, value: "("}
		case last(1).is("::") && (t.kind == nameToken || catalogTypes[strings.ToLower(t.value)] != ""):
			if t.kind = wordToken; catalogTypes[strings.ToLower(t.value)] != "" {
				t.value = catalogTypes[strings.ToLower(t.value)]
			}
		case t.kind == stringToken && next.is("::") && p.peek(2).is("[") && len(p.peek(2).inner) == 0:
			t = arrayToken(t)
		case t.kind == groupToken:
			t.inner = s.respelled(t.inner)
		}
		out = append(out, t)
	}
	return out
}

// isNamed is isAny for a name that may be in quotes.
func (t token) isNamed(names ...string) bool {
	return (t.kind == wordToken || t.kind == nameToken) && oneOf(t.value, names...)
}

// arrayToken turns '{a,b}' into ['a', 'b'], and leaves any other string as it is.
func arrayToken(t token) token {
	elements, ok := ArrayElements(t.value)
	if !ok {
		return t
	}
	list := token{Span: t.Span, kind: groupToken, value: "["}
	for i, element := range elements {
		if i > 0 {
			list.inner = append(list.inner, token{Span: t.Span, kind: symbolToken, value: ","})
		}
		if element == nil {
			list.inner = append(list.inner, token{Span: t.Span, kind: wordToken, value: "null"})
		} else {
			list.inner = append(list.inner, token{Span: t.Span, kind: stringToken, value: *element})
		}
	}
	return list
}

// ArrayElements splits PostgreSQL's text for an array of one dimension, such as {a,"b c",NULL}. A NULL is nil.
func ArrayElements(text string) (elements []*string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "{")
	if !ok || strings.TrimSpace(rest) == "}" {
		return nil, ok
	}
	var element []byte
	quoting, quoted, kept := false, false, 0 // kept is the length of element without the spaces that trail it
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\\' && i+1 < len(rest):
			i++
			element, quoted, kept = append(element, rest[i]), true, len(element)+1
		case c == '"':
			quoting, quoted = !quoting, true
		case quoting || c > ' ' && c != ',' && c != '{' && c != '}':
			element, kept = append(element, c), len(element)+1
		case c <= ' ':
			if kept > 0 {
				element = append(element, c)
			}
		case c == '{' || kept == 0 && !quoted:
			return nil, false
		default:
			value := new(string(element[:kept]))
			if !quoted && strings.EqualFold(*value, "null") {
				value = nil
			}
			if elements, element, quoted, kept = append(elements, value), element[:0], false, 0; c == '}' {
				return elements, i == len(rest)-1
			}
		}
	}
	return nil, false
}

func (p *parser) parameter() ast.Expr {
	t := p.peek(0)
	if t.kind != parameterToken {
		return nil
	}
	n, err := strconv.Atoi(p.next().value)
	if err != nil || n < 1 || n > MaxParameters {
		fail(t, "parameters go from $1 to $%d", MaxParameters)
	}
	p.parameters = max(p.parameters, n)
	return &ast.Parameter{Span: t.Span, Index: n - 1}
}

// arraySubquery reads ARRAY(SELECT x … ORDER BY k) as COALESCE((SELECT array_agg(c0 ORDER BY c1) FROM (SELECT x, k …) AS c0 (c0, c1)), []).
func (p *parser) arraySubquery() ast.Expr {
	if !p.at("array") || !p.peek(1).subquery {
		return nil
	}
	at := p.next().To(p.here())
	query := p.subquery()
	rows := &ast.Aliased{Span: at, Input: &ast.Derived{Span: at, Query: query}}
	nextColumn := func() ast.Expr {
		rows.Columns = append(rows.Columns, ast.Ident{Span: at, Name: "c" + strconv.Itoa(len(rows.Columns))})
		return &ast.Name{Span: at, Parts: slices.Clone(rows.Columns[len(rows.Columns)-1:])}
	}
	collected := newCall("array_agg", at, nextColumn())
	for _, item := range query.OrderBy {
		_, isPosition := item.Expr.(*ast.Literal)
		if body, ok := query.Body.(*ast.Select); ok && !isPosition && item.Expr != nil {
			body.Items, item.Expr = append(body.Items, ast.SelectItem{Span: at, Expr: item.Expr}), nextColumn()
		} else {
			item.Expr = collected.Args[0]
		}
		collected.OrderBy = append(collected.OrderBy, item)
	}
	rows.Alias = rows.Columns[0]
	all := &ast.Query{Span: at, Body: &ast.Select{Span: at, Items: []ast.SelectItem{{Span: at, Expr: collected}}, From: rows}}
	return newCall("coalesce", at, &ast.Subquery{Span: at, Query: all}, newCall("array", at))
}

// sessionName reads CURRENT_USER and the like. A bare user is one only beside information_schema, since logs have columns of that name.
func (p *parser) sessionName() ast.Expr {
	t := p.peek(0)
	switch {
	case t.kind != wordToken || p.peek(1).isAny("(", "."):
	case t.isAny("current_user", "current_role", "session_user"), t.is("user") && p.usesSchema:
		return newCall("current_user", p.next().Span)
	case t.is("current_schema"):
		return newCall("current_schema", p.next().Span)
	case t.is("current_catalog"):
		return newCall("current_database", p.next().Span)
	}
	return nil
}

// expandArray reads the function by which drivers list a key's columns: a row for each element x of an array, with its position n.
func (p *parser) expandArray() ast.Expr {
	if !p.peek(0).isNamed("information_schema._pg_expandarray") {
		return nil
	}
	at := p.next().Span
	return newCall("unnest", at, newCall("_pg_numbered", at, parenthesised(p, (*parser).expr)))
}

// QuotedWords returns those that may need quotes to be a name, in lower case.
func QuotedWords() []string { return slices.Concat(reservedWords, clauseWords, foreignWords) }
