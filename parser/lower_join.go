package parser

import (
	mysql "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/streamsql/streamsql/parser/ast"
)

// joinRules all lower to JOIN … ON, because MySQL lacks most kinds of join and regroups those that
// have no condition. As in Flink, a comma has the same precedence as JOIN.
var joinRules = []struct {
	phrase string
	kind   ast.JoinKind
}{
	{",", ast.CrossJoin},
	{"cross join", ast.CrossJoin},
	{"join", ast.InnerJoin},
	{"inner join", ast.InnerJoin},
	{"left join", ast.LeftJoin},
	{"left outer join", ast.LeftJoin},
	{"right join", ast.RightJoin},
	{"right outer join", ast.RightJoin},
	{"full join", ast.FullJoin},
	{"full outer join", ast.FullJoin},
	{"semi join", ast.SemiJoin},
	{"left semi join", ast.SemiJoin},
	{"anti join", ast.AntiJoin},
	{"left anti join", ast.AntiJoin},
}

// joinCondition is the note for ON, for USING, or for the absent condition of a cross or natural join.
type joinCondition struct {
	ast.Span
	on    bool
	using []ast.Ident
}

// lowerFrom lowers the tables and joins after the keyword FROM.
func (l *lowering) lowerFrom(keyword ast.Span) {
	l.emit("FROM", keyword)
	l.emitPlaceholder("t", l.table())
	l.joins = 0
	for {
		switch start := l.here(); {
		case l.accept("on"):
			l.emitPlaceholder("ON", joinCondition{Span: start, on: true})
			l.lowerExpr()
		case l.accept("using sample"):
			l.lowerSample(l.since(start))
		case l.accept("using"):
			using := l.idents()
			l.emitPlaceholder("ON x", joinCondition{Span: l.since(start), using: using})
		case !l.lowerJoin():
			return
		}
	}
}

// lowerJoin lowers a join's keywords and the table after them, if they come next.
func (l *lowering) lowerJoin() bool {
	start := l.here()
	prefix := l.acceptAny("natural", "asof")
	natural, nearest := prefix == "natural", prefix == "asof"
	for _, rule := range joinRules {
		if (natural && rule.kind == ast.CrossJoin) || (nearest && rule.kind != ast.InnerJoin && rule.kind != ast.LeftJoin) || !l.accept(rule.phrase) {
			continue
		}
		l.joins++
		if l.joins > maxJoins {
			fail(start, "more than %d joins in one FROM; move some into a view", maxJoins)
		}
		l.emitPlaceholder("JOIN", &ast.Join{Span: l.since(start), Kind: rule.kind, Natural: natural, Nearest: nearest})
		table := l.table()
		l.emitPlaceholder("t", table)
		if natural || rule.kind == ast.CrossJoin {
			l.emitPlaceholder("ON x", joinCondition{Span: table.Pos()})
		}
		return true
	}
	if nearest {
		fail(start, "expected ASOF JOIN or ASOF LEFT JOIN")
	}
	if natural || l.peek(0).isAny("cross", "inner", "left", "right", "full", "outer", "semi", "anti") {
		fail(start, "expected a join such as JOIN, LEFT JOIN, RIGHT JOIN, FULL JOIN, CROSS JOIN, SEMI JOIN or ANTI JOIN")
	}
	return false
}

// joinedTables reads what is in parentheses in FROM, when that is not a query.
func (p *parser) joinedTables() ast.From {
	l := p.lower()
	l.emit("SELECT *", p.here())
	l.lowerFrom(p.here())
	return parse(l, func(c *converter, statement mysql.StmtNode) ast.From {
		return c.from(statement.(*mysql.SelectStmt).From.TableRefs)
	})
}
