package parser

import (
	"math"

	"github.com/streamsql/streamsql/parser/ast"
)

// clauseRule lowers the clause that starts with a phrase. lower is given the phrase's span. TiDB checks the order of the clauses.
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
		{"using sample", (*lowering).lowerSample},
		{"union", (*lowering).lowerSetOp},
		{"intersect", (*lowering).lowerSetOp},
		{"except", (*lowering).lowerSetOp},
		{"order by", (*lowering).lowerOrderBy},
		{"limit", (*lowering).lowerLimit},
		{"offset", (*lowering).lowerLimit},
		{"fetch", (*lowering).lowerLimit},
	}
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

// lowerCondition lowers WHERE or HAVING, which MySQL has too.
func (l *lowering) lowerCondition(keyword ast.Span) {
	l.emit(keyword.Text(), keyword)
	l.lowerExpr()
}

func (l *lowering) lowerGroupBy(keyword ast.Span) {
	l.emitPlaceholder("GROUP BY x", l.groupBy(keyword))
}

func (l *lowering) lowerWindows(keyword ast.Span) {
	l.emit(l.windowKeyword(), keyword)
	for separator := ""; separator == "" || l.accept(","); separator = ", " {
		name := l.ident()
		l.expect("as")
		window := l.window()
		l.emitPlaceholder(separator+"w AS ()", namedWindow{l.since(name.Span), ast.NamedWindow{Name: name, Window: window}})
	}
}

// lowerQualify lowers QUALIFY, which MySQL lacks, by putting its condition in the ORDER BY of an extra named window.
func (l *lowering) lowerQualify(keyword ast.Span) {
	l.emitPlaceholder(l.windowKeyword()+" w AS (ORDER BY", keyword)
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
	if op.ByName = l.accept("by name"); op.ByName && op.Op != ast.Union {
		fail(l.since(keyword), "only UNION takes BY NAME; select the same columns on both sides")
	}
	l.emitPlaceholder(keyword.Text(), op)
	l.lowerBody()
}

func (l *lowering) lowerOrderBy(keyword ast.Span) {
	var items []ast.OrderItem
	if l.at("all") {
		items = append(items, l.direction(l.next().Span))
	} else {
		items = commaList((*parser).orderItem)(l.parser)
	}
	l.emitPlaceholder("ORDER BY x", ordering{l.since(keyword), items})
}

// lowerLimit lowers LIMIT n or FETCH FIRST n ROWS ONLY, and OFFSET n [ROWS], in either order.
func (l *lowering) lowerLimit(keyword ast.Span) {
	rows := func(by **ast.Parameter) int64 {
		if *by, _ = l.parameter().(*ast.Parameter); *by != nil {
			return 0
		}
		return l.integer("the number of rows", 0, math.MaxInt64)
	}
	var note limit
	counted, skipped := false, false
	l.pos-- // the first keyword is read again, like those after it
	for {
		switch {
		case !skipped && l.accept("offset"):
			note.offset, skipped = rows(&note.offsetBy), true
			l.acceptAny("rows", "row")
		case !counted && l.accept("limit"):
			counted = true
			if l.acceptAny("all", "null") == "" {
				note.count = new(rows(&note.countBy))
			}
		case !counted && l.accept("fetch"):
			l.expect("first", "next")
			note.count, counted = new(int64(1)), true
			if !l.peek(0).isAny("rows", "row") {
				*note.count = rows(&note.countBy)
			}
			l.expect("rows only", "row only")
		default:
			note.Span = l.since(keyword)
			l.emitPlaceholder("LIMIT 1", note)
			return
		}
	}
}
