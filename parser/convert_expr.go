package parser

import (
	"slices"

	mysql "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/streamsql/streamsql/parser/ast"
)

// expr reads an expression.
func (p *parser) expr() ast.Expr {
	l := p.lower()
	l.emit("SELECT", p.here())
	l.lowerExpr()
	if len(l.notes) == 1 { // a lone operand, as most items of long lists are, needs no call of TiDB
		p.height = max(l.siblingHeight, p.height+l.postfix+1)
		return l.notes[0].(ast.Expr)
	}
	return parse(l, (*converter).onlyField)
}

func (p *parser) exprs() []ast.Expr { return commaList((*parser).expr)(p) }

// onlyField converts the expression in SELECT expression.
func (c *converter) onlyField(statement mysql.StmtNode) ast.Expr {
	return c.expr(statement.(*mysql.SelectStmt).Fields.Fields[0].Expr)
}

// expr converts an expression, or nil.
func (c *converter) expr(node mysql.ExprNode) ast.Expr {
	c.descend()
	defer func() { c.depth-- }()
	switch node := node.(type) {
	case nil:
		return nil
	case *mysql.ColumnNameExpr:
		return take[ast.Expr](c)
	case *mysql.UnaryOperationExpr:
		return c.prefix(node)
	case *mysql.BinaryOperationExpr:
		return c.infix(node)
	case *mysql.IsNullExpr:
		x, op := c.expr(node.Expr), take[*operator](c)
		return op.apply(append([]ast.Expr{x}, op.extra...)...)
	case *mysql.BetweenExpr:
		x, op := c.expr(node.Expr), take[*operator](c)
		low, _ := c.expr(node.Left), take[*operator](c)
		return op.apply(x, low, c.expr(node.Right))
	case *mysql.PatternInExpr:
		x, op := c.expr(node.Expr), take[*operator](c)
		return op.negate(&ast.In{Span: op.To(x.Pos()), X: x, List: op.extra, Query: op.query})
	case *mysql.CompareSubqueryExpr:
		x, op := c.expr(node.L), take[*operator](c)
		return &ast.Quantified{Span: op.To(x.Pos()), X: x, Op: op.name, All: op.all, Query: op.query}
	case *mysql.CaseExpr:
		return c.caseExpr(node)
	}
	c.failUnsupported()
	return nil
}

func (op *operator) apply(args ...ast.Expr) ast.Expr {
	return op.negate(newCall(op.name, op.Span, args...))
}

func (op *operator) negate(e ast.Expr) ast.Expr {
	if op.negated {
		return newCall("not", op.Span, e)
	}
	return e
}

func (c *converter) prefix(node *mysql.UnaryOperationExpr) ast.Expr {
	op, x := take[*operator](c), c.expr(node.V)
	if op.name == "+" {
		x.Extend(op.Span)
		return x
	}
	return op.apply(x)
}

func (c *converter) infix(node *mysql.BinaryOperationExpr) ast.Expr {
	if node.Op == opcode.LogicAnd || node.Op == opcode.LogicOr {
		return c.chain(node)
	}
	left, op := c.expr(node.L), take[*operator](c)
	switch op.name {
	case "escape":
		fail(op, "ESCAPE belongs after the pattern of LIKE, ILIKE or SIMILAR TO")
	case "overlaps":
		right := c.expr(node.R)
		call := op.apply(slices.Concat(period(left), period(right))...)
		call.Extend(left.Pos().To(right.Pos()))
		return call
	case "<@":
		return newCall("@>", op.Span, c.expr(node.R), left)
	case "like", "ilike", "similar to":
		if escaped, ok := node.R.(*mysql.BinaryOperationExpr); ok && escaped.Op == opcode.And {
			pattern, _ := c.expr(escaped.L), take[*operator](c)
			return op.apply(left, pattern, c.expr(escaped.R))
		}
	}
	return op.apply(append([]ast.Expr{left, c.expr(node.R)}, op.extra...)...)
}

func period(e ast.Expr) []ast.Expr {
	row, ok := e.(*ast.Call)
	if !ok || row.Name != "row" || len(row.Args) != 2 {
		fail(e, "OVERLAPS compares two periods, each written (start, end)")
	}
	return row.Args
}

// chain converts a AND b AND …, or the same with OR, without recursing once for each term.
func (c *converter) chain(node *mysql.BinaryOperationExpr) ast.Expr {
	rights := []mysql.ExprNode{node.R}
	for {
		left, ok := node.L.(*mysql.BinaryOperationExpr)
		if !ok || left.Op != node.Op {
			break
		}
		node, rights = left, append(rights, left.R)
	}
	terms := []ast.Expr{c.expr(node.L)}
	var ops []*operator
	for _, right := range slices.Backward(rights) {
		ops = append(ops, take[*operator](c))
		terms = append(terms, c.expr(right))
	}
	return balance(terms, func(left ast.Expr, i int, right ast.Expr) ast.Expr { return ops[i].apply(left, right) })
}

func (c *converter) caseExpr(node *mysql.CaseExpr) ast.Expr {
	result := take[*ast.Case](c)
	result.Operand = c.expr(node.Value)
	for _, when := range node.WhenClauses {
		result.Whens = append(result.Whens, ast.When{Cond: c.expr(when.Expr), Result: c.expr(when.Result)})
	}
	result.Else = c.expr(node.ElseClause)
	return result
}
