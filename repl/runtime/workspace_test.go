package runtime_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors/kafka/kafkatest"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/disk/disktest"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
)

// project is a folder with a workspace in it.
type project struct {
	*testing.T
	dir  string
	disk disk.FS
}

// open returns a session that holds the workspace, and where its results and notes go.
func (p project) open() (s *session.Session, results, notes *strings.Builder) {
	results, notes = new(strings.Builder), new(strings.Builder)
	rt := runtime.New(runtime.Config{Dir: p.dir, Disk: p.disk, Workspace: "w"})
	return session.New(rt, session.Config{Console: render.NewConsole(results, notes)}), results, notes
}

// run returns what a script prints, as CSV, and then its failure. Jobs stop at the input that is there.
func (p project) run(script string) (printed, notes string, err error) {
	s, results, said := p.open()
	if err = s.Run(p.Context(), &ast.Source{Text: "SET 'once' = 'true'; SET 'format' = 'csv'; SET 'batch-rows' = '2'"}); err == nil {
		err = s.RunScripts(p.Context(), &ast.Source{Text: script})
	}
	return results.String(), said.String(), err
}

func (p project) prints(script, want string) {
	p.Helper()
	if got, notes, err := p.run(script); got != want || err != nil || strings.Contains(notes, "Warning") {
		p.Fatalf("%s\n got %q\nwant %q\n%s%v", script, got, want, notes, err)
	}
}

func (p project) append(name, text string) {
	p.Helper()
	old, _ := os.ReadFile(filepath.Join(p.dir, name)) // it may be new
	if err := os.WriteFile(filepath.Join(p.dir, name), append(old, text...), 0o600); err != nil {
		p.Fatal(err)
	}
}

// Each of these may be run again, as it would be after a crash. The input grows before each.
var workspaceSteps = []struct{ input, script string }{
	{"k,v\na,1\nb,2\na,3\n", `
		CREATE TABLE teams (k STRING PRIMARY KEY, team STRING);
		INSERT INTO teams VALUES ('a', 'red'), ('b', 'blue');
		CREATE TABLE seen (v BIGINT);
		INSERT INTO seen VALUES (100);
		UPDATE seen SET v = v * 10 WHERE v = 100;
		CREATE VIEW src AS FROM tail('in.csv', types => 'v BIGINT');
		INSERT INTO seen SELECT v FROM src;
		CREATE MATERIALIZED VIEW sums AS SELECT k, sum(v) AS v FROM src GROUP BY k;
		CREATE MATERIALIZED VIEW totals AS SELECT team, sum(v) AS v FROM sums JOIN teams USING (k) GROUP BY team;
		CREATE MATERIALIZED VIEW doomed AS SELECT count(*) FROM seen;
		CREATE TABLE log (team STRING, v BIGINT) WITH ('connector' = 'filesystem', 'path' = 'log', 'format' = 'debezium-json');
		INSERT INTO log FROM totals;`},
	{"b,10\n", `
		INSERT INTO teams VALUES ('c', 'red');
		CREATE OR REPLACE MATERIALIZED VIEW sums AS SELECT k, max(v) AS v FROM src GROUP BY k;
		DROP MATERIALIZED VIEW IF EXISTS doomed;`},
	{"c,20\n", `CREATE OR REPLACE MATERIALIZED VIEW sums AS SELECT k, max(v) AS v, count(*) AS n FROM src GROUP BY k;`},
}

var faultStride = flag.Int("fault-stride", 59, "the file operations from one fault in a workspace to the next; 1 tries them all, and takes minutes")

func TestWorkspaceOutlivesAFaultAtAnyFileOperation(t *testing.T) {
	for _, fault := range []disktest.Fault{disktest.Once, disktest.Halt} {
		t.Run(fault.String(), func(t *testing.T) {
			t.Parallel()
			n := 1
			for runStepsWithFault(t, fault, n) {
				n += *faultStride
			}
			t.Log("fewer than", n, "operations")
		})
	}
}

// runStepsWithFault reports whether there were n file operations.
func runStepsWithFault(t *testing.T, fault disktest.Fault, n int) (struck bool) {
	d := disktest.New(uint64(n))
	p := project{t, t.TempDir(), d}
	defer func() {
		if t.Failed() {
			t.Log("the fault was at operation", n)
		}
	}()
	crash := func() {
		if err := d.Crash(); err != nil {
			t.Fatal(err)
		}
	}
	d.Arm(fault, n)
	for _, step := range workspaceSteps {
		p.append("in.csv", step.input)
		if _, notes, err := p.run(step.script); struck || !d.Struck() {
			if err != nil || strings.Contains(notes, "Warning") {
				t.Fatal(notes, err)
			}
			continue
		}
		if struck = true; n%3 == 0 {
			d.Kill()
		} else {
			crash()
		}
		p.prints(step.script, "")
	}
	struck = struck || d.Struck()
	crash()
	p.prints(`FROM totals ORDER BY team; SELECT count(*) AS n, sum(v) AS v FROM seen;
		FROM file('log/*', format => 'debezium-json', columns => 'team STRING, v BIGINT') ORDER BY team`,
		"team,v\nblue,10\nred,23\n"+"n,v\n6,1036\n"+"team,v\nblue,10\nred,23\n")
	if journals, _ := filepath.Glob(filepath.Join(p.dir, "w", "rows-*")); len(journals) != 5 {
		t.Fatalf("the journals are %v", journals)
	} else if _, err := os.Stat(filepath.Join(p.dir, "w", "doomed", "manifest")); err == nil {
		t.Fatal("a dropped view has left its checkpoint")
	}
	return struck
}

func TestWorkspaceIsPrivateAndHasOneHolder(t *testing.T) {
	p := project{T: t, dir: t.TempDir()}
	p.append("in.csv", workspaceSteps[0].input)
	p.prints(workspaceSteps[0].script, "")
	holder, _, _ := p.open()
	if err := holder.OpenWorkspace(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, _, err := p.run("SELECT 1"); err == nil || !strings.Contains(err.Error(), "is in use by another streamsql") {
		t.Errorf("the second got %v", err)
	}
	if err := holder.Runtime.Close(); err != nil {
		t.Fatal(err)
	}
	err := filepath.WalkDir(filepath.Join(p.dir, "w"), func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(path)
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamageToOneTableLeavesTheRest(t *testing.T) {
	p := project{T: t, dir: t.TempDir()}
	p.prints("CREATE TABLE a (s STRING); INSERT INTO a VALUES ('fragile'); CREATE TABLE b AS SELECT 7 AS n", "")
	journals, _ := filepath.Glob(filepath.Join(p.dir, "w", "rows-*"))
	for _, path := range journals {
		data, _ := os.ReadFile(path)
		if err := os.WriteFile(path, []byte(strings.Replace(string(data), "fragile", "fragila", 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got, notes, err := p.run("FROM b; FROM a")
	if got != "n\n7\n" || !strings.Contains(notes, "the table a could not be brought back") || err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Fatalf("%q\n%s%v", got, notes, err)
	}
	if _, _, err := p.run("DROP TABLE a"); err != nil {
		t.Fatal(err)
	}
	p.prints("SHOW TABLES", "name,kind\nb,table\n")
}

func TestViewsAgreeWhileTheirStreamRuns(t *testing.T) {
	for _, workspace := range []string{"", "w"} {
		var results strings.Builder
		rt := runtime.New(runtime.Config{Dir: t.TempDir(), Workspace: workspace})
		s := session.New(rt, session.Config{Console: render.NewConsole(&results, os.Stderr)})
		const reads = 100
		err := s.RunScripts(t.Context(), &ast.Source{Text: `SET 'format' = 'csv'; SET 'batch-interval' = '1ms';
			CREATE MATERIALIZED VIEW counts AS SELECT n % 7 AS k, count(*) AS n FROM generate(rate => 100000) GROUP BY k;
			CREATE MATERIALIZED VIEW halves AS SELECT k % 2 AS k, sum(n) AS n FROM counts GROUP BY 1;
			CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM halves;` +
			strings.Repeat("SELECT (SELECT n FROM total) IS NOT DISTINCT FROM (SELECT sum(n) FROM counts) AS same;", reads)})
		if agreed := strings.Count(results.String(), "true"); agreed != reads || err != nil {
			t.Errorf("workspace %q: %d of %d reads agreed; %v", workspace, agreed, reads, err)
		}
	}
}

func TestWorkspaceOpensWhileABrokerIsAway(t *testing.T) {
	p, broker := project{T: t, dir: t.TempDir()}, kafkatest.Start(t)
	broker.Topic("words", 1)
	p.prints(fmt.Sprintf(`CREATE TABLE words (w STRING) WITH ('connector' = 'kafka', 'topic' = 'words',
			'properties.bootstrap.servers' = '%s', 'format' = 'raw', 'scan.startup.mode' = 'earliest-offset');
		CREATE TABLE t (w STRING); INSERT INTO t VALUES ('x');
		CREATE MATERIALIZED VIEW m AS FROM t;
		CREATE MATERIALIZED VIEW n AS SELECT count(*) AS n FROM words;`, broker.Addr), "")
	broker.Down()
	s, results, notes := p.open()
	err := s.RunScripts(t.Context(), &ast.Source{Text: "SET 'format' = 'csv'; INSERT INTO t VALUES ('y'); FROM m; FROM n"})
	if results.String() != "w\nx\ny\nn\n0\n" || err != nil || notes.Len() == 0 {
		t.Errorf("%q\n%s%v", results, notes, err)
	}
	t.Log(notes)
}
