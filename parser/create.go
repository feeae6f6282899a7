package parser

import "github.com/streamsql/streamsql/parser/ast"

func (p *parser) objectKind() ast.ObjectKind {
	if p.accept("macro") {
		return ast.FunctionObject
	}
	return ast.ObjectKind(p.expect("table", "view", "materialized view", "function", "aggregate", "alert"))
}

func (p *parser) skipTemporary() { p.acceptAny("temporary system", "temporary", "temp") }

func (p *parser) create(start ast.Span) ast.Statement {
	head := ast.Create{OrReplace: p.accept("or replace")}
	p.skipTemporary()
	kind := p.objectKind()
	head.IfNotExists = p.accept("if not exists")
	if head.IfNotExists && head.OrReplace {
		fail(p.since(start), "OR REPLACE and IF NOT EXISTS contradict each other; keep one")
	}
	head.Name = p.objectName()
	switch kind {
	case ast.TableObject:
		return p.createTable(head)
	case ast.FunctionObject:
		return p.createFunction(head)
	case ast.AggregateObject:
		return p.createAggregate(head)
	case ast.AlertObject:
		return p.createAlert(head)
	}
	view := &ast.CreateView{Create: head, Materialized: kind == ast.MaterializedViewObject}
	if p.at("(") {
		view.Columns = p.idents()
	}
	p.skipComment()
	p.expect("as")
	view.Query = p.query()
	return view
}

// skipComment reads COMMENT 'text', if it comes next.
func (p *parser) skipComment() {
	if p.accept("comment") {
		p.stringLiteral("a comment")
	}
}

func (p *parser) createFunction(head ast.Create) ast.Statement {
	if p.at("as") {
		fail(p.here(), "a function is written in SQL, not loaded from a class: CREATE FUNCTION f(x INT) AS x + 1")
	}
	function := &ast.CreateFunction{Create: head, Params: p.params((*parser).functionParam)}
	var returns *ast.Type
	if p.accept("returns") {
		returns = p.dataType()
	}
	p.expect("as")
	if p.at("table") && p.peek(1).kind != endToken {
		fail(p.here(), "a function gives one value, not a table; use CREATE VIEW, and filter it with WHERE")
	}
	function.Body = p.expr()
	if returns != nil {
		function.Body = &ast.Cast{Span: function.Body.Pos(), X: function.Body, Type: returns}
	}
	return function
}

func (p *parser) createAggregate(head ast.Create) ast.Statement {
	aggregate := &ast.CreateAggregate{Create: head, Params: p.params((*parser).rowField)}
	p.expect("state")
	aggregate.State = p.rowField()
	p.expect("as")
	aggregate.Body = p.expr()
	return aggregate
}

// functionParam reads a name, and its type if it has one.
func (p *parser) functionParam() ast.Param {
	if p.peek(1).is(",") || p.peek(1).kind == endToken {
		return ast.Param{Name: p.ident()}
	}
	return p.rowField()
}

func (p *parser) params(read func(*parser) ast.Param) []ast.Param {
	list := p.enter("(")
	if list.atEnd() {
		return nil
	}
	return readAll(list, commaList(read))
}

func (p *parser) drop() ast.Statement {
	if p.accept("job") {
		return &ast.StopJob{Job: p.scalarToken("a job's name or number").value, Drop: true}
	}
	p.skipTemporary()
	return &ast.Drop{Kind: p.objectKind(), IfExists: p.accept("if exists"), Name: p.objectName()}
}
