package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience only bounds a test that would otherwise hang.
const patience = time.Minute

func command(t testing.TB, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "streamsql", args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "HOME="+cmd.Dir)
	return cmd
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// appendFile adds text to a file, which need not exist.
func appendFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// transcript reads a process's output.
type transcript struct {
	t *testing.T
	*bufio.Reader
}

// await reads up to and including some text.
func (r transcript) await(text string) {
	r.t.Helper()
	var seen strings.Builder
	for !strings.HasSuffix(seen.String(), text) {
		b, err := r.ReadByte()
		if err != nil {
			r.t.Fatalf("output ended (%v) without %q, after:\n%q", err, text, seen.String())
		}
		seen.WriteByte(b)
	}
}

type process struct {
	*exec.Cmd
	transcript
	stdin  io.WriteCloser
	stdout io.ReadCloser
	stderr strings.Builder
}

func start(t *testing.T, args ...string) *process {
	p := &process{Cmd: command(t, args...)}
	var err error
	p.stdin, err = p.StdinPipe()
	check(t, err)
	p.stdout, err = p.StdoutPipe()
	check(t, err)
	p.Stderr, p.transcript = &p.stderr, transcript{t, bufio.NewReader(p.stdout)}
	check(t, p.Start())
	return p
}

// finish returns the rest of the output, and checks that the process exits quietly.
func (p *process) finish() string {
	p.t.Helper()
	rest, _ := io.ReadAll(p.Reader) // it fails if the test has closed the pipe
	if err := p.Wait(); err != nil || p.stderr.Len() > 0 {
		p.t.Fatalf("exit: %v; standard error: %q", err, p.stderr.String())
	}
	return string(rest)
}

func TestWordCountOverSocket(t *testing.T) {
	server, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer server.Close()
	check(t, server.SetDeadline(time.Now().Add(patience)))
	p := start(t, "--batch-interval", "10ms", "-e", fmt.Sprintf(`SELECT word, count(*) AS n
		FROM socket('%s', format => 'raw'), UNNEST(split(line, ' ')) AS t (word) GROUP BY word`, server.Addr()))
	client, err := server.Accept()
	check(t, err)
	defer client.Close()

	fmt.Fprintln(client, "to be or")
	p.await("Batch ")
	p.await("│ be   │ 1 │\n│ or   │ 1 │\n│ to   │ 1 │\n└──────┴───┘\n")
	fmt.Fprintln(client, "not to be")
	p.await("Batch ")
	p.await("│ be   │ 2 │\n│ not  │ 1 │\n│ or   │ 1 │\n│ to   │ 2 │\n└──────┴───┘\n")
	check(t, p.Process.Signal(os.Interrupt))
	if rest := p.finish(); rest != "" {
		t.Errorf("after the last change came %q", rest)
	}
}

func TestSignalPrintsFinalResultAndEndsScript(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		p := start(t, "--batch-interval", "10ms", "--format", "csv", "--emit", "final", "-e", `
			CREATE TABLE echo (n BIGINT) WITH ('connector' = 'print');
			INSERT INTO echo SELECT 77 FROM generate(rate => 100) WHERE n = 20;
			SELECT min(n) AS least FROM generate(rate => 100);
			SELECT 'not reached';`)
		p.await("77")
		p.await("\n")
		check(t, p.Process.Signal(signal))
		if got := p.finish(); got != "least\n0\n" {
			t.Errorf("%v: got %q", signal, got)
		}
	}
}

func TestSignalLeavesWhatOnceWasToOverwrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n.csv")
	script := func(source string) string {
		return `CREATE TABLE echo (n BIGINT) WITH ('connector' = 'print');
			CREATE TABLE file (n BIGINT) WITH ('connector' = 'filesystem', 'path' = '` + path + `');
			EXECUTE STATEMENT SET BEGIN
			INSERT OVERWRITE file SELECT n FROM ` + source + ` WHERE n = 0; INSERT INTO echo SELECT n FROM ` + source + ` WHERE n = 77; END`
	}
	check(t, os.WriteFile(path+".in", []byte("n\n0\n"), 0o600))
	start(t, "--once", "-e", script("tail('"+path+".in', format => 'csv')")).finish()
	p := start(t, "--once", "-e", script("(SELECT n FROM generate(rows => 1000000000000) WHERE n > 0)"))
	p.await("77")
	check(t, p.Process.Signal(os.Interrupt))
	_ = p.Wait()
	if kept, _ := os.ReadFile(path); string(kept) != "n\n0\n" || !strings.Contains(p.stderr.String(), "is left as it was") {
		t.Errorf("the file has %q; standard error: %q", kept, p.stderr.String())
	}
}

func TestSecondSignalAbortsEvenOnFullPipe(t *testing.T) {
	p := start(t, "--format", "csv", "-e", "SELECT repeat('x', 1000000) AS x FROM generate(rows => 5)")
	p.await("xx")
	check(t, p.Process.Signal(os.Interrupt))
	check(t, p.Process.Signal(syscall.SIGTERM))
	_ = p.Wait()
	if code := p.ProcessState.ExitCode(); code != 1 || p.stderr.String() != "aborted\n" {
		t.Errorf("exit status %d; standard error: %q", code, p.stderr.String())
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	p := start(t, "--format", "csv", "-e", "SELECT n FROM generate()")
	p.await("n\n0\n1\n")
	check(t, p.stdout.Close())
	p.finish()
}

func TestAMetLimitLeavesPushedInputUnread(t *testing.T) {
	p := start(t, "--batch-rows", "2", "--format", "csv", "-e", "SELECT * FROM stdin(format => 'raw') LIMIT 1")
	fmt.Fprint(p.stdin, "a\nb\nc\nd\n")
	if got := p.finish(); got != "line\na\n" {
		t.Errorf("got %q", got)
	}
}

func TestPipedRowsPrintAsTheyCome(t *testing.T) {
	p := start(t, "--batch-interval", "10ms", "--format", "jsonl", "-e", "SELECT count(*) AS n FROM stdin(format => 'raw')")
	fmt.Fprintln(p.stdin, "a")
	p.await(`{"_op":"+","n":1}` + "\n")
	fmt.Fprintln(p.stdin, "b")
	p.await(`{"_op":"-","n":1}` + "\n" + `{"_op":"+","n":2}` + "\n")
	check(t, p.stdin.Close())
	if rest := p.finish(); rest != "" {
		t.Errorf("after the last change came %q", rest)
	}
}

func TestJobsThatFollowTablesEndWithTheirStream(t *testing.T) {
	p := start(t, "--batch-interval", "10ms", "--format", "csv", "-e", `
		CREATE TABLE names (id STRING, name STRING);
		INSERT INTO names VALUES ('1', 'ann');
		CREATE TABLE seen (name STRING) WITH ('connector' = 'filesystem', 'path' = 'seen.csv', 'format' = 'csv');
		CREATE MATERIALIZED VIEW ids AS SELECT line AS id FROM stdin(format => 'raw');
		INSERT INTO seen SELECT name FROM ids JOIN names USING (id);`)
	fmt.Fprint(p.stdin, "1\n2\n")
	check(t, p.stdin.Close())
	p.finish()
	seen, err := os.ReadFile(p.Dir + "/seen.csv")
	if check(t, err); !strings.HasSuffix(string(seen), "ann\n") {
		t.Errorf("got %q", seen)
	}
}
