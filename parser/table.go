package parser

import (
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// table reads one item of FROM: a source, then FOR SYSTEM_TIME, MATCH_RECOGNIZE and an alias, and then any PIVOT, UNPIVOT or TABLESAMPLE.
func (p *parser) table() ast.From {
	start := p.here()
	table := p.tableSource()
	if p.accept("for") {
		p.expect("system_time as of")
		time := p.expr()
		table = &ast.AsOf{Span: p.since(start), Input: table, Time: time}
	}
	if p.accept("match_recognize") {
		table = p.match(table)
	}
	for range maxNesting {
		table = p.aliased(start, table)
		reshaped := p.reshaped(table)
		if reshaped == nil {
			break
		}
		table = reshaped
	}
	return table
}

// aliased returns a table with the alias that comes next, if one does.
func (p *parser) aliased(start ast.Span, table ast.From) ast.From {
	alias := p.alias()
	if alias.Name == "" {
		return table
	}
	aliased := &ast.Aliased{Input: table, Alias: alias}
	if p.at("(") {
		aliased.Columns = p.idents()
	}
	if p.at(hintOpener) {
		fail(alias, "put the alias after the OPTIONS hint")
	}
	if p.at("for system_time") || p.at("match_recognize") {
		fail(alias, "put the alias after the %s clause", strings.ToUpper(p.peek(0).value))
	}
	aliased.Span = p.since(start)
	return aliased
}

// tableSource reads a name, a path, a table function, a subquery or joins in parentheses.
func (p *parser) tableSource() ast.From {
	start := p.here()
	lateral := p.at("lateral") && (p.peek(1).is("(") || p.peek(2).is("("))
	if lateral {
		p.next()
	}
	switch t := p.peek(0); {
	case t.kind == stringToken:
		return p.path()
	case t.subquery:
		return &ast.Derived{Span: start.To(t.Span), Query: p.subquery(), Lateral: lateral}
	case t.is("(") && !lateral:
		return parenthesised(p, (*parser).joinedTables)
	case p.at("table ("):
		p.next()
		return parenthesised(p, (*parser).tableFunc)
	case p.at("values ("):
		fail(t, "in FROM, VALUES goes in parentheses: FROM (VALUES …) AS t (a, b)")
	case lateral || (t.isName() && p.peek(1).is("(")):
		return p.tableFunc()
	case !t.isName() || p.at("group by") || p.at("order by"):
		p.failExpectingName("a table, a 'path' or a subquery")
	}
	name := p.objectName()
	return &ast.Table{Span: name.Span, Name: name, Options: p.tableOptions()}
}

func (p *parser) path() *ast.Path {
	t := p.stringLiteral("a path")
	return &ast.Path{Span: t.Span, Path: t.value, Secret: t.secret}
}

func (p *parser) tableFunc() ast.From {
	name := p.objectName()
	args := p.enter("(")
	if strings.EqualFold(name.Name, "unnest") {
		unnest := &ast.Unnest{Args: readAll(args, (*parser).exprs), Ordinality: p.accept("with ordinality")}
		unnest.Span = p.since(name.Span)
		return unnest
	}
	call := &ast.TableFunc{Span: p.since(name.Span), Name: name}
	if !args.atEnd() {
		args.each(func() { call.Args = append(call.Args, args.tableArg(call)) })
	}
	args.finish()
	return call
}

// tableArg reads the next argument of call. In a window, TABLE and DESCRIPTOR may be left out.
func (p *parser) tableArg(call *ast.TableFunc) ast.TableArg {
	n := len(call.Args)
	arg := ast.TableArg{Span: p.here()}
	if p.peek(0).isName() && (p.peek(1).isAny("=", ":=") || p.peek(1).is(":") && p.peek(2).is("=")) { // as DuckDB names options
		arg.Name = p.ident()
		p.expect("=", ":=", ": =")
	} else {
		arg.Name = p.argumentName(n > 0 && call.Args[n-1].Name.Name != "")
	}
	inWindow := func(position int, name string) bool {
		return oneOf(call.Name.Name, "tumble", "hop", "cumulate", "session") &&
			((arg.Name.Name == "" && n == position) || strings.EqualFold(arg.Name.Name, name))
	}
	switch isSeries := oneOf(call.Name.Name, "range", "generate_series"); {
	case p.at("descriptor ("):
		p.next()
		arg.Descriptor = p.idents()
	case p.at("table") || p.peek(0).subquery && !isSeries || inWindow(0, "data"):
		if !p.at("table (") || p.peek(1).subquery {
			p.accept("table")
		}
		arg.Table, arg.PartitionBy = p.tableSource(), p.partitionKeys()
	case inWindow(1, "timecol"):
		if !p.peek(0).isName() || (!p.peek(1).is(",") && p.peek(1).kind != endToken) {
			fail(p.here(), "expected the name of the window's time column; compute any other time in a subquery")
		}
		arg.Descriptor = []ast.Ident{p.ident()}
	default:
		arg.Expr = p.expr()
	}
	arg.Span = p.since(arg.Span)
	return arg
}

// partitionKeys reads PARTITION BY within a table function's arguments, if it comes next. Commas separate
// both keys and arguments, so the keys run up to the time column or a named argument.
func (p *parser) partitionKeys() []ast.Expr {
	if !p.accept("partition by") {
		return nil
	}
	if p.at("(") {
		return parenthesised(p, (*parser).exprs)
	}
	keys := []ast.Expr{p.expr()}
	for p.at(",") && p.peek(1).isName() && !p.peek(1).is("descriptor") && !p.peek(2).is("=>") && !p.peek(3).is("interval") {
		p.next()
		keys = append(keys, p.expr())
	}
	return keys
}
