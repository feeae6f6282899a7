package pgwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/runtime/guest"
	"github.com/streamsql/streamsql/repl/session"
)

const (
	password = "pässwort"
	secret   = "hunter2-hunter2"
)

type fixture struct {
	*Server
	t     testing.TB
	ctx   context.Context // only bounds a test that would otherwise hang
	addr  string
	owner *session.Session
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a server on a runtime that has run a script. The zero fields of its config get their defaults.
func serve(t testing.TB, process runtime.Config, config Config, script string) *fixture {
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute)
	process.Dir = cmp.Or(process.Dir, t.TempDir())
	rt := runtime.New(process)
	f := &fixture{t: t, ctx: ctx, owner: session.New(rt, session.Config{
		Console: render.NewConsole(io.Discard, io.Discard), Stdin: strings.NewReader("a\n1\n"),
		Variables: parser.Variables{Env: func(string) (string, bool) { return secret, true }},
	})}
	check(t, f.owner.OpenWorkspace(ctx))
	publisher := rt.Publish()
	config.Password, config.Connections = password, cmp.Or(config.Connections, DefaultConnections)
	config.Limits = guest.Limits{Time: cmp.Or(config.Limits.Time, DefaultStatementTime), Memory: cmp.Or(config.Limits.Memory, DefaultClientMemory)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	f.Server, err = NewServer(rt, publisher, config)
	check(t, err)
	f.addr = listener.Addr().String()
	var serving sync.WaitGroup
	serving.Go(func() { f.Serve(ctx, listener) })
	t.Cleanup(func() {
		stop()
		serving.Wait()
		publisher.Close()
		check(t, rt.Close())
	})
	f.run("SET 'batch-interval' = '5ms';" + script)
	return f
}

// run runs the owner's statements, and waits until clients can see their effect.
func (f *fixture) run(script string) {
	f.t.Helper()
	check(f.t, f.owner.Run(f.ctx, &ast.Source{Name: "setup.sql", Text: script}))
	check(f.t, f.publisher.Sync(f.ctx))
}

func (f *fixture) dial(password, options string) (*pgx.Conn, error) {
	host, port, _ := net.SplitHostPort(f.addr)
	conn, err := pgx.Connect(f.ctx, fmt.Sprintf("host=%s port=%s user=ann dbname=shop password=%s %s", host, port, password, options))
	if err == nil {
		f.t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	}
	return conn, err
}

func (f *fixture) connect() *pgx.Conn {
	f.t.Helper()
	conn, err := f.dial(password, "sslmode=disable")
	check(f.t, err)
	return conn
}

// outcome spells an error as its code and message.
func outcome(err error) string {
	if fault, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fault.Code + " " + fault.Message
	}
	return fmt.Sprint(err)
}

// ask sends a simple query. It returns the last result as "1 a; 2 b", or its tag if it has no columns, or the outcome of an error.
func (f *fixture) ask(conn *pgx.Conn, sql string) string {
	results, err := conn.PgConn().Exec(f.ctx, sql).ReadAll()
	if err != nil {
		return outcome(err)
	} else if len(results) == 0 {
		return ""
	}
	return spell(results[len(results)-1])
}

func spell(r *pgconn.Result) string {
	if r.Err != nil {
		return outcome(r.Err)
	} else if len(r.Rows) == 0 && !r.CommandTag.Select() {
		return r.CommandTag.String()
	}
	return xslices.Join(r.Rows, "; ", func(row [][]byte) string {
		return xslices.Join(row, " ", func(value []byte) string {
			if value == nil {
				return "NULL"
			}
			return string(value)
		})
	})
}

// expect runs lines of "statement => answer". An answer that ends in … is a prefix.
func (f *fixture) expect(conn *pgx.Conn, lines string) {
	f.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		i := strings.LastIndex(line, " =>")
		sql, want := strings.TrimSpace(line[:i]), strings.TrimSpace(line[i+3:])
		if got := f.ask(conn, sql); !matches(got, want) {
			f.t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func matches(got, want string) bool {
	prefix, open := strings.CutSuffix(want, "…")
	return got == want || open && strings.HasPrefix(got, prefix)
}

const items = `CREATE TABLE items (id INT PRIMARY KEY, name STRING, price DECIMAL(6, 2), added TIMESTAMP(3));
	INSERT INTO items VALUES (1, 'tea', 2.5, TIMESTAMP '2026-03-01 08:00:10'), (2, 'jam', 4, TIMESTAMP '2026-03-01 08:00:50'), (3, 'tea', NULL, NULL);
	CREATE MATERIALIZED VIEW names AS SELECT name, count(*) AS n FROM items GROUP BY name;`

func serveItems(t testing.TB) *fixture { return serve(t, runtime.Config{}, Config{}, items) }
