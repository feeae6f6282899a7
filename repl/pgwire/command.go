package pgwire

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

// clientSource names a client's text. No script has that name.
const clientSource = "\x00client"

type commandKind uint8

const (
	emptyCommand commandKind = iota
	selectRows
	copyOut
	declareCursor
	fetchRows
	showSetting
	utility // has no rows, and changes only its connection
)

// command is one of a client's statements.
type command struct {
	kind           commandKind
	query          *ast.QueryStatement // of SELECT, COPY and DECLARE
	parameterCount int
	name           string // of a cursor or a setting
	count          int64  // of FETCH
	copy           copyFormat
	binary, holds  bool // of a cursor
	// apply runs a utility, and returns its tag. recovers is set if it may run in a transaction that has failed.
	apply    func(*conn) (tag string, _ error)
	recovers bool
}

// parseCommands returns the statements of a text, or one emptyCommand.
func parseCommands(text string) (commands []*command, err error) {
	defer ast.Recover(&err)
	w := &words{source: &ast.Source{Name: clientSource, Text: text}}
	end := func() {
		if len(w.spans) > 0 {
			commands = append(commands, w.command())
		}
	}
	count := 0
	for offset, lexeme := range parser.Lexemes(text) {
		if count++; count > maxLexemes {
			return nil, errorf(programLimitExceeded, "a message may have %d words and symbols; give a long list as an array parameter", maxLexemes)
		} else if lexeme == ";" {
			end()
		} else {
			w.spans = append(w.spans, ast.Span{Source: w.source, Start: offset, End: offset + len(lexeme)})
		}
	}
	if end(); commands == nil {
		commands = []*command{{}}
	}
	return commands, nil
}

// otherStatements begin those of PostgreSQL that change something, and that our parser does not know.
var otherStatements = strings.Fields("alter analyze call cluster comment do grant listen load lock merge notify refresh reindex revoke vacuum . \\")

func (w *words) command() (c *command) {
	switch first := strings.ToLower(w.here().Text()); {
	case w.accept("begin work", "begin transaction", "start transaction"), w.accept("begin"):
		c = w.begin()
	case w.accept("commit", "end", "rollback", "abort"):
		c = w.endTransaction(first == "commit" || first == "end")
	case w.accept("savepoint"):
		c = w.savepoint()
	case w.accept("release savepoint", "release"):
		c = w.atSavepoint("RELEASE", func(c *conn, i int) { c.savepoints = c.savepoints[:i] })
	case w.accept("set"):
		c = w.set()
	case w.accept("reset"):
		c = w.reset()
	case w.accept("show tables", "show views"):
		c = queryOf(`SELECT relname AS name, IF(relkind = 'r', 'table', 'materialized view') AS kind FROM pg_class WHERE relkind <> 'i'`)
	case w.accept("show all"):
		c = queryOf("FROM pg_settings")
	case w.accept("show"):
		c = &command{kind: showSetting, name: w.settingName()}
	case w.accept("discard all"):
		c = simply("DISCARD ALL", (*conn).discard)
	case w.accept("deallocate"):
		c = w.deallocate()
	case w.accept("declare"):
		c = w.declare()
	case w.accept("fetch"):
		c = w.fetch()
	case w.accept("close"):
		c = w.close()
	case w.accept("copy"):
		c = w.copy()
	case first == "prepare", first == "move":
		w.fail(featureNotSupported, "%s is not supported; use the driver's prepared statements, and FETCH", strings.ToUpper(first))
	default:
		c = w.query(len(w.spans))
	}
	if len(w.spans) > 0 {
		w.fail(syntaxError, "unexpected %s", strconv.Quote(w.here().Text()))
	}
	return c
}

func simply(tag string, apply func(*conn) error) *command {
	return &command{kind: utility, apply: func(c *conn) (string, error) { return tag, apply(c) }}
}

// query reads the next n lexemes, which must be a query.
func (w *words) query(n int) *command {
	if n == 0 {
		w.fail(syntaxError, "expected a query")
	}
	at, first := w.spans[0].To(w.spans[n-1]), strings.ToLower(w.here().Text())
	denied := func() error { return at.Errorf("%w", guest.Denied("run %s", strings.ToUpper(first))) }
	if !parser.BeginsQuery(first) && slices.Contains(slices.Concat(parser.StatementWords(), otherStatements), first) {
		panic(denied())
	}
	parsed, parameters, err := parser.ParseClient(at)
	if placed, ok := errors.AsType[*ast.Error](err); ok {
		panic(placed.Span.Errorf("%w", stateError{placed.Err, syntaxError, false}))
	}
	query, ok := parsed.(*ast.QueryStatement)
	if !ok {
		panic(denied())
	}
	w.spans = w.spans[n:]
	return &command{kind: selectRows, query: query, parameterCount: parameters}
}

// queryOf returns the command of a query that we have written.
func queryOf(text string) *command {
	w := &words{spans: []ast.Span{{Source: &ast.Source{Text: text}, End: len(text)}}}
	return w.query(1)
}

func (w *words) declare() *command {
	name, binary := w.next(), w.accept("binary")
	w.accept("asensitive", "insensitive")
	w.accept("no scroll")
	w.expect("cursor")
	holds := !w.accept("without hold") && w.accept("with hold")
	w.expect("for")
	c := w.query(len(w.spans))
	c.kind, c.name, c.binary, c.holds = declareCursor, name, binary, holds
	return c
}

func (w *words) fetch() *command {
	c := &command{kind: fetchRows, count: 1}
	w.accept("next", "forward")
	if n, err := strconv.ParseInt(w.here().Text(), 10, 64); err == nil {
		c.count = n
		w.next()
	} else if w.accept("all") {
		c.count = math.MaxInt64
	}
	w.accept("from", "in")
	if c.name = w.next(); len(w.spans) > 0 {
		w.fail(featureNotSupported, "a cursor only goes forward; write FETCH [n | ALL] FROM name")
	}
	return c
}

func (w *words) close() *command {
	all, name := w.accept("all"), ""
	if !all {
		name = w.next()
	}
	return simply("CLOSE CURSOR", func(c *conn) error {
		if all {
			c.closePortals(func(p *portal) bool { return p.kind == selectRows })
			return nil
		}
		_, err := c.cursor(name)
		c.closePortal(name)
		return err
	})
}

func (w *words) deallocate() *command {
	if w.accept("prepare"); w.accept("all") {
		return simply("DEALLOCATE ALL", func(c *conn) error {
			clear(c.statements)
			return nil
		})
	}
	name := w.next()
	return simply("DEALLOCATE", func(c *conn) error {
		_, err := c.statement(name)
		delete(c.statements, name)
		return err
	})
}
