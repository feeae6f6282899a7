package parser

import (
	mysql "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/streamsql/streamsql/parser/ast"
)

func (c *converter) query(statement mysql.StmtNode) *ast.Query {
	query := &ast.Query{}
	switch node := statement.(type) {
	case *mysql.SelectStmt:
		query.With, query.Body = c.with(node.With), c.body(node)
		c.orderAndLimit(query, node.OrderBy, node.Limit)
	case *mysql.SetOprStmt:
		query.With, query.Body = c.with(node.With), c.setOps(node.SelectList.Selects)
		c.orderAndLimit(query, node.OrderBy, node.Limit)
	default:
		c.failUnsupported()
	}
	if inner, ok := query.Body.(*ast.Query); ok && isBare(query) {
		return inner
	}
	return query
}

// isBare reports whether a query adds nothing to its body.
func isBare(q *ast.Query) bool {
	return q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == 0 && q.OffsetBy == nil
}

func (c *converter) with(clause *mysql.WithClause) []ast.CTE {
	if clause == nil {
		return nil
	}
	ctes := make([]ast.CTE, len(clause.CTEs))
	for i := range ctes {
		ctes[i] = take[cte](c).CTE
	}
	return ctes
}

func (c *converter) orderAndLimit(query *ast.Query, orderBy *mysql.OrderByClause, count *mysql.Limit) {
	if orderBy != nil {
		query.OrderBy = take[ordering](c).items
	}
	if count != nil {
		note := take[limit](c)
		query.Limit, query.Offset, query.LimitBy, query.OffsetBy = note.count, note.offset, note.countBy, note.offsetBy
	}
}

func (c *converter) body(node *mysql.SelectStmt) ast.Body {
	if node.Kind == mysql.SelectStmtKindSelect {
		return c.selectBody(node)
	}
	body := take[ast.Body](c)
	if query, ok := body.(*ast.Query); ok && isBare(query) {
		return query.Body
	}
	return body
}

func (c *converter) selectBody(node *mysql.SelectStmt) *ast.Select {
	s := take[*ast.Select](c)
	for _, field := range node.Fields.Fields {
		item := take[*ast.SelectItem](c)
		item.Expr = c.expr(field.Expr)
		s.Items = append(s.Items, *item)
	}
	if sample, ok := s.From.(*ast.Sample); !ok {
		s.From = c.from(node.From.TableRefs)
	} else if sample.Input = c.from(node.From.TableRefs); sample.Input == nil {
		fail(sample, "USING SAMPLE needs a FROM")
	}
	s.Where = c.expr(node.Where)
	if node.GroupBy != nil {
		s.GroupBy = take[*ast.GroupBy](c)
	}
	if node.Having != nil {
		s.Having = c.expr(node.Having.Expr)
	}
	for _, spec := range node.WindowSpecs {
		if spec.OrderBy == nil {
			s.Windows = append(s.Windows, take[namedWindow](c).NamedWindow)
			continue
		}
		if keyword := take[ast.Span](c); s.Qualify != nil {
			fail(keyword, "a query has one QUALIFY; join the conditions with AND")
		}
		s.Qualify = c.expr(spec.OrderBy.Items[0].Expr)
	}
	s.Extend(c.last)
	return s
}

// setOps converts the flat list that TiDB makes of set operations, binding INTERSECT tightest.
func (c *converter) setOps(arms []mysql.Node) ast.Body {
	defer func(depth int) { c.depth = depth }(c.depth)
	terms := []ast.Body{c.setOperand(arms[0])}
	var ops []*ast.SetOp
	for _, arm := range arms[1:] {
		op, right := take[*ast.SetOp](c), c.setOperand(arm)
		if op.Op == ast.Intersect {
			c.descend()
			terms[len(terms)-1] = combine(terms[len(terms)-1], op, right)
		} else {
			terms, ops = append(terms, right), append(ops, op)
		}
	}
	// Each run of one kind of UNION is associative; every other operator is a run of its own.
	for len(ops) > 0 {
		n := 1
		for n < len(ops) && ops[0].Op == ast.Union && ops[n].Op == ast.Union && ops[n].All == ops[0].All && ops[n].ByName == ops[0].ByName {
			n++
		}
		c.descend()
		terms[n] = balance(terms[:n+1], func(left ast.Body, i int, right ast.Body) ast.Body { return combine(left, ops[i], right) })
		terms, ops = terms[n:], ops[n:]
	}
	return terms[0]
}

// setOperand converts one side of a set operation. TiDB has moved the last one's ORDER BY and LIMIT to the whole.
func (c *converter) setOperand(node mysql.Node) ast.Body {
	arm, ok := node.(*mysql.SelectStmt)
	if !ok {
		c.failUnsupported()
	}
	body := c.body(arm)
	if arm.OrderBy != nil || arm.Limit != nil {
		fail(c.ahead(), "before UNION, INTERSECT or EXCEPT, a query with ORDER BY or LIMIT goes in parentheses")
	}
	return body
}

func combine(left ast.Body, op *ast.SetOp, right ast.Body) ast.Body {
	op.Span, op.Left, op.Right = left.Pos().To(right.Pos()), left, right
	return op
}

// from converts a tree of joins. It returns nil if the user wrote no FROM.
func (c *converter) from(node mysql.ResultSetNode) ast.From {
	c.descend()
	defer func() { c.depth-- }()
	pair, ok := node.(*mysql.Join)
	if !ok {
		table, _ := take[ast.Node](c).(ast.From)
		return table
	}
	left := c.from(pair.Left)
	if pair.Right == nil {
		return left
	}
	join := take[*ast.Join](c)
	join.Left, join.Right = left, c.from(pair.Right)
	if pair.On == nil {
		fail(join, "this join needs ON or USING; to pair every row with every row, write CROSS JOIN")
	}
	if condition := take[joinCondition](c); condition.on {
		join.On = c.expr(pair.On.Expr)
	} else {
		join.Using = condition.using
	}
	join.Span = left.Pos().To(c.last)
	return join
}
