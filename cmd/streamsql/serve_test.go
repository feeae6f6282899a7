package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/streamsql/streamsql/connectors/testenv"
)

// served is a running `streamsql serve`, with the workspace w in its folder.
type served struct {
	*exec.Cmd
	t                   testing.TB
	workspace, password string
	host, port          string
	log                 chan string // gets all of it, once the server has ended
}

func startServer(t testing.TB, dir string, args ...string) *served {
	s := &served{t: t, workspace: filepath.Join(dir, "w"), log: make(chan string, 1)}
	s.Cmd = exec.CommandContext(t.Context(), "streamsql", append([]string{"serve", "--workspace", "w", "--listen", "0"}, args...)...)
	s.Dir, s.Env = dir, append(s.Environ(), "STREAMSQL_PASSWORD=")
	stderr, err := s.StderrPipe()
	check(t, err)
	check(t, s.Start())
	t.Cleanup(func() { _ = s.Wait() }) // the context has killed it, if the test has not
	var log bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(stderr, &log)); s.port == ""; {
		if !lines.Scan() {
			t.Fatalf("the server ended:\n%s", &log)
		} else if found := regexp.MustCompile(`^Listening on (\S+)`).FindStringSubmatch(lines.Text()); found != nil {
			s.host, s.port, _ = net.SplitHostPort(found[1])
		}
	}
	go func() {
		_, _ = log.ReadFrom(stderr)
		s.log <- log.String()
	}()
	password, err := os.ReadFile(filepath.Join(s.workspace, "password"))
	check(t, err)
	s.password = strings.TrimSpace(string(password))
	return s
}

func (s *served) environment() []string {
	return append(os.Environ(), "PGHOST="+s.host, "PGPORT="+s.port, "PGUSER=any", "PGPASSWORD="+s.password, "LC_ALL=C.UTF-8")
}

func (s *served) connect() *pgx.Conn {
	conn, err := pgx.Connect(s.t.Context(), fmt.Sprintf("postgres://any:%s@%s:%s/any", s.password, s.host, s.port))
	check(s.t, err)
	return conn
}

// await waits for a query of one value to give another.
func (s *served) await(query string, want int64) {
	conn := s.connect()
	defer conn.Close(s.t.Context())
	rows, err := conn.Query(s.t.Context(), query+" EMIT CHANGES")
	check(s.t, err)
	for op, got := "", new(int64); op != "+" || got == nil || *got != want; check(s.t, rows.Scan(&op, &got)) {
		if !rows.Next() {
			s.t.Fatalf("%s: %v", query, rows.Err())
		}
	}
	check(s.t, conn.PgConn().Conn().Close())
}

// terminate returns all that the server has logged.
func (s *served) terminate() string {
	check(s.t, s.Process.Signal(syscall.SIGTERM))
	log := <-s.log
	if err := s.Wait(); err != nil || strings.Contains(log, s.password) {
		s.t.Fatalf("%v, after:\n%s", err, log)
	}
	return log
}

func TestClientsListQueryAndSubscribe(t *testing.T) {
	t.Parallel()
	clients, err := filepath.Abs("../../testdata/clients")
	check(t, err)
	dir := t.TempDir()
	check(t, appendFile(filepath.Join(dir, "access.jsonl"), strings.Repeat(`{"status":200}`+"\n", 2)+`{"status":500}`+"\n"))
	s := startServer(t, dir, "--batch-interval", "20ms", "-f", filepath.Join(clients, "setup.sql"))
	s.await("SELECT sum(n) FROM hits", 3)
	for name, program := range map[string]func(*testing.T) []string{
		"psql": func(t *testing.T) []string { return []string{testenv.Need(t, "psql"), "-X", "-q", "-f", "psql.sql"} },
		"psycopg": func(t *testing.T) []string {
			for _, python := range []string{"/usr/bin/python3", "python3"} {
				if exec.Command(python, "-c", "import psycopg").Run() == nil {
					return []string{python, "psycopg_client.py"}
				}
			}
			testenv.Missing(t, "no python3 has psycopg")
			return nil
		},
		"jdbc": func(t *testing.T) []string {
			const driver = "/usr/share/java/postgresql.jar"
			if _, err := os.Stat(driver); err != nil {
				testenv.Missing(t, driver+" is not installed")
			}
			return []string{testenv.Need(t, "java"), "-XX:TieredStopAtLevel=1", "-cp", driver, "JdbcClient.java"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args, golden := program(t), filepath.Join(clients, name+".golden")
			client := exec.CommandContext(t.Context(), args[0], args[1:]...)
			client.Dir, client.Env = clients, s.environment()
			got, err := client.CombinedOutput()
			if err != nil {
				t.Fatalf("%v:\n%s", err, got)
			} else if *update {
				check(t, os.WriteFile(golden, got, 0o666))
			}
			want, err := os.ReadFile(golden)
			if check(t, err); !bytes.Equal(got, want) {
				t.Errorf("%s", diff.Diff(golden, want, name, got))
			}
		})
	}
}

func TestServerEndsGracefullyAndGoesOn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	line := func() { check(t, appendFile(filepath.Join(dir, "in.jsonl"), `{"k":1}`+"\n")) }
	line()
	setup := []string{"--batch-interval", "10ms", "-e", `CREATE MATERIALIZED VIEW counts AS SELECT k, count(*) AS n FROM tail('in.jsonl') GROUP BY k;
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM counts`}
	first := startServer(t, dir, setup...)
	first.await("FROM total", 1)
	for _, name := range []string{"password", "socket"} {
		if info, err := os.Stat(filepath.Join(first.workspace, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	idle := first.connect()
	changes, err := first.connect().Query(t.Context(), "FROM total EMIT CHANGES")
	if check(t, err); !changes.Next() {
		t.Fatal(changes.Err())
	}
	first.terminate()
	if changes.Next() || !strings.Contains(fmt.Sprint(changes.Err()), "57P01") {
		t.Errorf("the subscriber got %v", changes.Err())
	} else if _, err := idle.PgConn().ReceiveMessage(t.Context()); !strings.Contains(fmt.Sprint(err), "57P01") {
		t.Errorf("the idle client got %v", err)
	}

	line()
	second := startServer(t, dir, setup...)
	second.await("FROM total", 2)
	check(t, second.Process.Kill())
	<-second.log
	_ = second.Wait() // it says that it was killed

	line()
	third := startServer(t, dir)
	if third.await("FROM total", 3); third.password != first.password {
		t.Error("the password has changed")
	}
	third.terminate()
}

func TestJobsSayWhichOfThemSkippedARecord(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := startServer(t, dir, "--on-error", "skip", "-e", `CREATE VIEW v AS FROM tail('in.jsonl', format => 'json', columns => 'n INT');
		CREATE MATERIALIZED VIEW least AS SELECT min(n) FROM v; CREATE MATERIALIZED VIEW most AS SELECT max(n) FROM v`)
	check(t, appendFile(filepath.Join(dir, "in.jsonl"), `{"n":"many"}`+"\n"+`{"n":7}`+"\n"))
	s.await("FROM least", 7)
	s.await("FROM most", 7)
	log := s.terminate()
	letters, err := os.ReadFile(filepath.Join(s.workspace, "dead-letters.jsonl"))
	check(t, err)
	for _, job := range []string{"least", "most"} {
		if strings.Count(string(letters), `"job":"`+job+`"}`) != 1 || !strings.Contains(log, "Job "+job+": Skipped 1 bad record.") {
			t.Errorf("%s is not named once in %s and in %s", job, letters, log)
		}
	}
}

func TestOwnerAttaches(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30)) // for a socket's address
	check(t, os.Mkdir(dir, 0o700))
	s := startServer(t, dir, "--batch-interval", "10ms")
	script := func(stdin string, args ...string) string {
		cmd := command(t, append([]string{"--workspace", s.workspace, "--format", "csv"}, args...)...)
		check(t, appendFile(filepath.Join(cmd.Dir, "mine.csv"), "k\n1\n2\n"))
		cmd.Stdin, cmd.Env = strings.NewReader(stdin), append(cmd.Env, "MINE=40")
		out, err := cmd.CombinedOutput()
		return fmt.Sprint(string(out), err)
	}
	for _, c := range []struct{ stdin, sql, want string }{
		{"", "CREATE TABLE t (k BIGINT); INSERT INTO t FROM 'mine.csv'; CREATE MATERIALIZED VIEW total AS SELECT sum(k) AS n FROM t; FROM total", "n\n3\n<nil>"},
		{`{"k":10}`, "INSERT INTO t SELECT k FROM stdin", "<nil>"},
		{`{"k":20}`, "INSERT INTO t SELECT k FROM stdin", "<nil>"},
		{"", "SELECT n + ${env:MINE} + ${v} AS n FROM total", "n\n573\n<nil>"},
		{"", "SELECT nope FROM t", "-e:1:8: t has no column \"nope\"; choose from k\n  SELECT nope FROM t\n         ^^^^\nexit status 1"},
	} {
		if got := script(c.stdin, "--var", "v=500", "-e", c.sql); got != c.want {
			t.Errorf("%s\ngave %q, not %q", c.sql, got, c.want)
		}
	}
	var n int64
	if check(t, s.connect().QueryRow(t.Context(), "FROM total").Scan(&n)); n != 33 {
		t.Errorf("a client sees %d", n)
	}

	sh := startConsole(t, command(t, "--workspace", s.workspace), 80, 24)
	sh.await(`Attached(?s:.*)` + atPrompt)
	sh.press("FROM tot\t")
	sh.await(`FROM total`)
	sh.press(" EMIT CHANGES;\r")
	sh.await(`│ 33 │(?s:.*)q stops`)
	script("INSERT INTO t VALUES (100)")
	sh.await(`│ 133 │(?s:.*)q stops`)
	sh.press("q")
	sh.await(atPrompt)
	sh.enter("CREATE MATERIALIZED VIEW ticks AS SELECT least(count(*), 50) AS n FROM generate(rate => 100);\r", "runs in the background")
	sh.press(".quit\r")
	sh.exits()
	s.await("FROM ticks", 50)

	follower := start(t, "--workspace", s.workspace, "--format", "csv", "-e", "FROM total EMIT CHANGES")
	follower.await("+,133\n")
	s.terminate()
	if _ = follower.Wait(); !strings.Contains(follower.stderr.String(), "server is shutting down") {
		t.Errorf("an attached script said %q", &follower.stderr)
	} else if got := script("", "-e", "FROM total"); got != "n\n133\n<nil>" {
		t.Errorf("without the server, the workspace has %q", got)
	}
}
