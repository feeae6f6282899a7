package parser

import (
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
)

func (p *parser) statement() ast.Statement {
	if p.at("execute insert") {
		p.next()
	}
	start := p.here()
	statement := p.statementBody()
	statement.Extend(p.since(start))
	return statement
}

var queryWords = []string{"select", "with", "values", "from", "table", "pivot", "unpivot", "summarize", "("}

// BeginsQuery reports whether a statement that begins with a word is a query.
func BeginsQuery(word string) bool { return oneOf(word, queryWords...) }

// statementBody reads a statement, and leaves its span for the caller to set.
func (p *parser) statementBody() ast.Statement {
	start := p.here()
	switch {
	case p.peek(0).isAny(queryWords...):
		query := p.query()
		emit := p.accept("emit")
		if emit {
			p.expect("changes")
		}
		return &ast.QueryStatement{Query: query, EmitChanges: emit}
	case p.accept("explain"):
		return p.explain()
	case p.accept("create"):
		return p.create(start)
	case p.accept("drop"):
		return p.drop()
	case p.at("insert"):
		return p.insert()
	case p.accept("update"):
		return p.update()
	case p.accept("delete"):
		return p.delete()
	case p.accept("truncate"):
		if p.peek(1).isName() {
			p.accept("table")
		}
		return &ast.Delete{Table: p.objectName()}
	case p.at("begin") && !p.peek(1).is("statement"), p.at("start") && p.peek(1).is("transaction"):
		fail(start, "there are no transactions: each statement takes effect by itself; to run INSERTs as one job, write BEGIN STATEMENT SET")
	case p.peek(0).isAny("execute", "statement", "begin"):
		return p.statementSet()
	case p.accept("copy"):
		return p.copy()
	case p.accept("set"):
		return p.set()
	case p.accept("reset"):
		return p.reset()
	case p.accept("show"):
		return p.show()
	case p.acceptAny("describe", "desc") != "":
		return p.describe()
	case p.accept("start"):
		p.expect("job")
		return &ast.StartJob{Job: p.scalarToken("a job's name or number").value}
	case p.accept("stop"):
		p.expect("job")
		return &ast.StopJob{Job: p.scalarToken("a job's name or number").value}
	}
	if advice := unsupportedStatements[strings.ToLower(start.Text())]; advice != "" {
		fail(start, "%s is not supported; %s", strings.ToUpper(start.Text()), advice)
	}
	if word, ok := suggest.Closest(start.Text(), statementWords); ok {
		fail(start, "unknown statement %s; did you mean %s?", describe(start), strings.ToUpper(word))
	}
	fail(start, "expected a statement such as SELECT, CREATE, INSERT or SHOW, found %s", describe(start))
	return nil
}

// unsupportedStatements says what to do instead of a statement of another dialect, by its first word.
var unsupportedStatements = map[string]string{
	"alter":    "use CREATE OR REPLACE, or CREATE TABLE … LIKE",
	"use":      "there are no catalogs or databases, so remove it",
	"add":      "connectors and functions are built in, so remove it",
	"load":     "connectors and functions are built in, so remove it",
	"refresh":  "a materialized view keeps itself up to date, and START JOB continues one whose job has failed",
	"commit":   "each statement takes effect by itself, so remove it",
	"rollback": "each statement takes effect by itself",
}

func (p *parser) explain() ast.Statement {
	explain := &ast.Explain{Analyze: p.acceptAny("analyze", "plan for") == "analyze"}
	if !p.peek(0).isAny(queryWords...) && !p.peek(0).isAny("insert", "copy", "create", "execute", "statement", "begin") {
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
	return explain
}

func (p *parser) insert() *ast.Insert {
	start := p.here()
	p.expect("insert")
	insert := &ast.Insert{Overwrite: p.expect("into", "overwrite", "or replace into") == "overwrite"}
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
	if insert.ByName = p.acceptAny("by name", "by position") == "by name"; !insert.ByName && p.at("(") && !p.peek(0).subquery {
		insert.Columns = p.idents()
	}
	insert.Query = p.query()
	if p.at("on conflict") {
		fail(p.here(), "ON CONFLICT is not supported; in a table with a primary key, a row always replaces the last with its key")
	}
	insert.Span = p.since(start)
	return insert
}

func (p *parser) update() ast.Statement {
	update := &ast.Update{Table: p.objectName()}
	p.expect("set")
	p.each(func() {
		column := p.ident()
		p.expect("=")
		update.Set = append(update.Set, ast.Assignment{Column: column, Value: p.expr()})
	})
	update.Where = p.where()
	return update
}

func (p *parser) delete() ast.Statement {
	p.expect("from")
	return &ast.Delete{Table: p.objectName(), Where: p.where()}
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
	return set
}

func (p *parser) copy() ast.Statement {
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
	return statement
}

func (p *parser) set() ast.Statement {
	if p.atEnd() {
		return &ast.Set{}
	}
	start := p.here()
	if p.accept("time zone") {
		return &ast.Set{Option: new(p.optionValue("time-zone", p.since(start)))}
	}
	key, at := p.optionKey()
	if !p.accept("to") {
		p.expect("=")
	}
	return &ast.Set{Option: new(p.optionValue(key, at))}
}

func (p *parser) reset() ast.Statement {
	if p.atEnd() {
		return &ast.Reset{}
	}
	key, at := p.optionKey()
	if key == "" {
		fail(at, "a setting's name cannot be empty; to restore all settings, write RESET alone")
	}
	return &ast.Reset{Key: key, KeySpan: at}
}

var showKinds = map[string]ast.ShowKind{
	"tables": ast.ShowTables, "views": ast.ShowViews, "functions": ast.ShowFunctions, "jobs": ast.ShowJobs, "alerts": ast.ShowAlerts,
}

func (p *parser) show() ast.Statement {
	if kind, ok := showKinds[p.expect("tables", "views", "functions", "jobs", "alerts", "create")]; ok {
		return &ast.Show{Kind: kind}
	}
	object := p.objectKind()
	if object == ast.TableObject && (p.peek(0).kind == stringToken || p.peek(1).is("(")) {
		return &ast.ShowCreate{Kind: object, Source: p.tableSource()}
	}
	return &ast.ShowCreate{Kind: object, Name: p.objectName()}
}

func (p *parser) describe() ast.Statement {
	target := p.queryOrTable()
	switch target.(type) {
	case *ast.Table, *ast.Path, *ast.TableFunc, *ast.Derived:
	default:
		target = &ast.Derived{Span: target.Pos(), Query: queryOf(target)}
	}
	return &ast.Describe{Target: target}
}

// queryOf returns SELECT * FROM source.
func queryOf(source ast.From) *ast.Query {
	return &ast.Query{Span: source.Pos(), Body: selectAll(source.Pos(), source)}
}
