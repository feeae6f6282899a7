package runtime_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
)

const sessions = 6

// user is one of several sessions on a runtime.
type user struct {
	*testing.T
	*session.Session
	out    *strings.Builder
	failed failureNotes
}

// failureNotes is a standard error that passes on the first note of a job's failure.
type failureNotes chan string

func (f failureNotes) Write(note []byte) (int, error) {
	if strings.Contains(string(note), ") failed: ") {
		select {
		case f <- string(note):
		default:
		}
	}
	return len(note), nil
}

func newUser(t *testing.T, rt *runtime.Runtime) user {
	out, failed := new(strings.Builder), make(failureNotes, 1)
	env := func(name string) (string, bool) { return "the value of " + name, true }
	config := session.Config{Console: render.NewConsole(out, failed), Interactive: true, Variables: parser.Variables{Env: env}}
	u := user{t, session.New(rt, config), out, failed}
	u.wants("SET 'format' = 'csv'", "")
	return u
}

func (u user) try(sql string) error { return u.Session.Run(u.Context(), &ast.Source{Text: sql}) }

func (u user) wants(sql, want string) {
	u.Helper()
	u.out.Reset()
	if err := u.try(sql); err != nil || u.out.String() != want {
		u.Errorf("%s\n got %q, %v\nwant %q", sql, u.out, err, want)
	}
}

func newRuntime(t *testing.T) *runtime.Runtime {
	rt := runtime.New(runtime.Config{})
	t.Cleanup(func() {
		if err := rt.Close(); err != nil {
			t.Error(err)
		}
	})
	return rt
}

// together has several sessions each do something, all at once.
func together(t *testing.T, rt *runtime.Runtime, do func(u user, i int)) {
	var all sync.WaitGroup
	for i := range sessions {
		all.Go(func() { do(newUser(t, rt), i) })
	}
	all.Wait()
}

func TestSessionsShareTablesAndJobs(t *testing.T) {
	const rounds = 5
	rt := newRuntime(t)
	first := newUser(t, rt)
	first.wants(`CREATE TABLE events (who INT); CREATE TABLE counter (n INT); INSERT INTO counter VALUES (0);
		CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM events`, "")
	together(t, rt, func(u user, i int) {
		for round := 1; round <= rounds; round++ {
			u.wants(fmt.Sprintf(`INSERT INTO events VALUES (%d); UPDATE counter SET n = n + 1;
				CREATE OR REPLACE FUNCTION twice(n BIGINT) AS n * 2;
				CREATE OR REPLACE MATERIALIZED VIEW own%[1]d AS SELECT count(*) AS n FROM events WHERE who = %[1]d;
				SELECT twice(n) AS n FROM own%[1]d WHERE '${env:V%[1]d}' <> ''`, i), fmt.Sprintf("n\n%d\n", 2*round))
			if err := u.try("SHOW JOBS; SHOW TABLES; EXPLAIN SELECT * FROM total"); err != nil {
				t.Error(err)
			}
		}
		u.wants(fmt.Sprintf("DROP MATERIALIZED VIEW own%d", i), "")
	})
	first.wants("SELECT n FROM total UNION ALL SELECT n FROM counter", fmt.Sprintf("n\n%d\n%[1]d\n", sessions*rounds))
}

func TestOneSessionGetsAName(t *testing.T) {
	rt := newRuntime(t)
	newUser(t, rt).wants("CREATE TABLE t (n INT)", "")
	var created atomic.Int32
	together(t, rt, func(u user, _ int) {
		if err := u.try("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t"); err == nil {
			created.Add(1)
		} else if !strings.Contains(err.Error(), "already exists") {
			t.Error(err)
		}
	})
	running := 0
	for _, j := range rt.Jobs() {
		if j.Running() {
			running++
		}
	}
	if created.Load() != 1 || running != 1 {
		t.Errorf("%d sessions created the view, and %d jobs keep it up to date", created.Load(), running)
	}
}

func TestSessionsShareACheckpointFolder(t *testing.T) {
	dir := t.TempDir()
	for _, run := range []struct{ input, want string }{{"n\n1\n", "n\n1\n"}, {"n\n1\n2\n", "n\n1\n2\n"}} {
		for i := range sessions {
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("in%d.csv", i)), []byte(run.input), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		rt := runtime.New(runtime.Config{Dir: dir})
		together(t, rt, func(u user, i int) {
			u.wants(fmt.Sprintf(`SET 'checkpoint' = 'ck'; SET 'once' = 'true';
				COPY (SELECT n FROM tail('in%d.csv')) TO 'out%[1]d' (format 'json');
				SELECT n FROM 'out%[1]d' ORDER BY n`, i), run.want)
		})
		if err := rt.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSettingsAndFailuresStayWithTheirSession(t *testing.T) {
	rt := newRuntime(t)
	one, other := newUser(t, rt), newUser(t, rt)
	one.wants(`SET 'integer-division' = 'true'; CREATE TABLE t (n INT);
		CREATE MATERIALIZED VIEW v AS SELECT 1 / n FROM t; SELECT 3 / 2 AS n`, "n\n1\n")
	other.wants("INSERT INTO t VALUES (0); SELECT 3 / 2 AS n", "n\n1.5\n")
	rt.Jobs()[0].Tick()
	theirs := other.Failures()
	if one.Failures() == nil { // then a note tells of it, or soon will
		<-one.failed
	}
	if theirs != nil || len(other.failed) > 0 {
		t.Errorf("the other session was told %v, and had %d notes of a failure", theirs, len(other.failed))
	}
}
