package parser

import (
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
)

func (p *parser) statement() ast.Statement {
	start := p.here()
	switch {
	case p.peek(0).isAny("select", "with", "values", "from", "table", "("):
		query := p.query()
		emit := p.accept("emit")
		if emit {
			p.expect("changes")
		}
		return &ast.QueryStatement{Span: p.since(start), Query: query, EmitChanges: emit}
	case p.accept("explain"):
		return p.explain(start)
	case p.accept("create"):
		return p.create(start)
	case p.accept("drop"):
		return p.drop(start)
	case p.at("insert"), p.at("execute insert"):
		p.accept("execute")
		return p.insert()
	case p.accept("update"):
		return p.update(start)
	case p.accept("delete"):
		return p.delete(start)
	case p.peek(0).isAny("execute", "statement", "begin"):
		return p.statementSet()
	case p.accept("copy"):
		return p.copy(start)
	case p.accept("set"):
		return p.set(start)
	case p.accept("reset"):
		return p.reset(start)
	case p.accept("show"):
		return p.show(start)
	case p.acceptAny("describe", "desc") != "":
		return p.describe(start)
	case p.accept("stop"):
		p.expect("job")
		job := p.scalar("a job's name or number")
		return &ast.StopJob{Span: p.since(start), Job: job.value}
	}
	if advice := adviceInPlaceOf(start.Text()); advice != "" {
		fail(start, "%s is not supported; %s", strings.ToUpper(start.Text()), advice)
	}
	if word, ok := suggest.Closest(start.Text(), statementWords); ok {
		fail(start, "unknown statement %s; did you mean %s?", describe(start), strings.ToUpper(word))
	}
	fail(start, "expected a statement such as SELECT, CREATE, INSERT or SHOW, found %s", describe(start))
	return nil
}

// adviceInPlaceOf says what to do instead of a statement of Flink's, known by its first word.
func adviceInPlaceOf(word string) string {
	switch strings.ToLower(word) {
	case "alter":
		return "use CREATE OR REPLACE, or CREATE TABLE … LIKE"
	case "use":
		return "there are no catalogs or databases, so remove it"
	case "add", "load":
		return "connectors and functions are built in, so remove it"
	case "truncate":
		return "use DELETE FROM"
	}
	return ""
}

func (p *parser) explain(start ast.Span) ast.Statement {
	explain := &ast.Explain{Analyze: p.acceptAny("analyze", "plan for") == "analyze"}
	if !p.peek(0).isAny("select", "with", "values", "from", "table", "(", "insert", "copy", "create", "execute", "statement", "begin") {
		p.failExpecting("a query, INSERT, COPY or a statement set")
	}
	explain.Statement = p.statement()
	runs := true
	switch s := explain.Statement.(type) {
	case *ast.CreateTable:
		runs = s.Query != nil
	case *ast.CreateFunction, *ast.CreateAggregate:
		runs = false
	}
	if !runs {
		fail(explain.Statement, "this statement has no query to explain")
	}
	explain.Span = p.since(start)
	return explain
}

func (p *parser) insert() *ast.Insert {
	start := p.here()
	p.expect("insert")
	insert := &ast.Insert{Overwrite: p.expect("into", "overwrite") == "overwrite"}
	if p.at("table") && p.peek(1).isName() && !p.peek(1).is("values") {
		p.next()
	}
	insert.Table = p.objectName()
	if p.at(hintOpener) {
		fail(p.here(), "a sink takes no OPTIONS hint; set the options in CREATE TABLE … WITH (…) LIKE the table")
	}
	if p.at("partition (") {
		fail(p.here(), "INSERT … PARTITION is not supported; select the partition's values as columns")
	}
	if p.at("(") && !p.peek(0).subquery {
		insert.Columns = p.idents()
	}
	insert.Query = p.query()
	insert.Span = p.since(start)
	return insert
}

func (p *parser) update(start ast.Span) ast.Statement {
	update := &ast.Update{Table: p.objectName()}
	p.expect("set")
	p.each(func() {
		column := p.ident()
		p.expect("=")
		update.Set = append(update.Set, ast.Assignment{Column: column, Value: p.expr()})
	})
	update.Where = p.where()
	update.Span = p.since(start)
	return update
}

func (p *parser) delete(start ast.Span) ast.Statement {
	p.expect("from")
	table, where := p.objectName(), p.where()
	return &ast.Delete{Span: p.since(start), Table: table, Where: where}
}

func (p *parser) where() ast.Expr {
	if p.accept("where") {
		return p.expr()
	}
	return nil
}

func (p *parser) statementSet() ast.Statement {
	set := &ast.StatementSet{Span: p.here()}
	if !p.accept("statement set begin") { // as it is written after EXPLAIN
		p.expect("execute statement set begin", "begin statement set")
	}
	p.accept(";")
	for set.Inserts == nil || !p.accept("end") {
		set.Inserts = append(set.Inserts, p.insert())
		if !p.accept(";") {
			p.finish()
		}
		if p.atEnd() {
			fail(set, "this statement set has no END; close its last INSERT with a semicolon, then write END")
		}
	}
	set.Span = p.since(set.Span)
	return set
}

func (p *parser) copy(start ast.Span) ast.Statement {
	statement := &ast.Copy{}
	if p.at("(") {
		statement.Query = p.subquery()
	} else {
		statement.Query = queryOf(p.tableSource())
	}
	if p.at("from") {
		fail(p.here(), "COPY only writes; to load a file, write INSERT INTO the table SELECT * FROM 'path'")
	}
	p.expect("to")
	statement.Path = p.path()
	if p.accept("with") || p.at("(") {
		statement.Options = p.options((*parser).copyOption)
	}
	statement.Span = p.since(start)
	return statement
}

func (p *parser) set(start ast.Span) ast.Statement {
	if p.atEnd() {
		return &ast.Set{Span: start}
	}
	option := p.option()
	return &ast.Set{Span: p.since(start), Option: &option}
}

func (p *parser) reset(start ast.Span) ast.Statement {
	if p.atEnd() {
		return &ast.Reset{Span: start}
	}
	key, at := p.optionKey()
	if key == "" {
		fail(at, "a setting's name cannot be empty; to restore all settings, write RESET alone")
	}
	return &ast.Reset{Span: p.since(start), Key: key, KeySpan: at}
}

func (p *parser) show(start ast.Span) ast.Statement {
	var kind ast.ShowKind
	switch p.expect("tables", "views", "functions", "jobs", "create") {
	case "tables":
		kind = ast.ShowTables
	case "views":
		kind = ast.ShowViews
	case "functions":
		kind = ast.ShowFunctions
	case "jobs":
		kind = ast.ShowJobs
	default:
		object := p.objectKind()
		if object == ast.TableObject && (p.peek(0).kind == stringToken || p.peek(1).is("(")) {
			source := p.tableSource()
			return &ast.ShowCreate{Span: p.since(start), Kind: object, Source: source}
		}
		name := p.objectName()
		return &ast.ShowCreate{Span: p.since(start), Kind: object, Name: name}
	}
	return &ast.Show{Span: p.since(start), Kind: kind}
}

func (p *parser) describe(start ast.Span) ast.Statement {
	var target ast.From
	if p.atQuery() {
		query := p.query()
		target = &ast.Derived{Span: query.Span, Query: query}
	} else {
		target = p.tableSource()
	}
	switch target.(type) {
	case *ast.Table, *ast.Path, *ast.TableFunc, *ast.Derived:
	default:
		target = &ast.Derived{Span: target.Pos(), Query: queryOf(target)}
	}
	return &ast.Describe{Span: p.since(start), Target: target}
}

// queryOf returns SELECT * FROM source.
func queryOf(source ast.From) *ast.Query {
	return &ast.Query{Span: source.Pos(), Body: selectAll(source.Pos(), source)}
}
