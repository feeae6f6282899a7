package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

const (
	ctrlC, ctrlD, ctrlR, up = "\x03", "\x04", "\x12", "\x1b[A"
	// ready is what the shell sends once it reads keys: it asks for pastes to be marked.
	ready = "\x1b[?2004h"
)

// shell is the program on a pseudo-terminal.
type shell struct {
	*exec.Cmd
	transcript
	pty    *os.File
	before *term.State
}

func startShell(t *testing.T) *shell {
	master, tty, err := pty.Open()
	check(t, err)
	t.Cleanup(func() { master.Close() })
	defer tty.Close()
	check(t, pty.Setsize(master, &pty.Winsize{Rows: 12, Cols: 80}))
	sh := &shell{Cmd: command(t, "--batch-interval", "10ms"), transcript: transcript{t, bufio.NewReader(master)}, pty: master}
	sh.before, err = term.GetState(int(master.Fd()))
	check(t, err)
	sh.Stdin, sh.Stdout, sh.Stderr = tty, tty, tty
	sh.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, sh.Start())
	sh.await("Try this")
	sh.await(ready)
	return sh
}

func (sh *shell) press(keys string) {
	_, err := sh.pty.WriteString(keys)
	check(sh.t, err)
}

// enter types keys, and waits for some output and the next prompt.
func (sh *shell) enter(keys, want string) {
	sh.t.Helper()
	sh.press(keys)
	sh.await(want)
	sh.await(ready)
}

// exits checks that the shell ends well, and leaves the terminal as it found it.
func (sh *shell) exits() {
	sh.t.Helper()
	_, _ = io.Copy(io.Discard, sh.Reader) // it ends in an error when the other side closes
	check(sh.t, sh.Wait())
	after, err := term.GetState(int(sh.pty.Fd()))
	if check(sh.t, err); !reflect.DeepEqual(after, sh.before) {
		sh.t.Errorf("the terminal was %+v, and is now %+v", sh.before, after)
	}
}

func TestShellTyping(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.enter("SELECT 40\r+ 2 AS n;\r", "│ 42 │")
	sh.enter(up+"\r", "│ 42 │")
	sh.enter("SELECT nope;\r", "^^^^")
	sh.enter("SELECT 'unfinished\r", "")
	sh.enter(ctrlC+"\x1bb\x1b[200~SELECT 'é' -- pasted;\r\t|| 'x' AS s;\x1b[201~\r", "│ éx │")
	sh.enter("CREATE TABLE visitors (n INT); INSERT INTO visitors VALUES (314);\r", "")
	sh.enter("SELECT n + 1 AS n FROM visi\t;\r", "│ 315 │")
	sh.enter("40"+ctrlR+"\r", "│ 42 │")
	sh.enter(".help\r", "STOP JOB")
	sh.enter(".mode csv\r", "")
	sh.enter("SELECT 'a' || chr(27) || '[2J' AS s;\r", `a\x1b[2J`)
	sh.press(".quit\r")
	sh.exits()
}

func TestShellLiveViewAndJobs(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.press("SELECT n % 50 AS k, count(*) AS c FROM generate(rate => 500) GROUP BY k;\r")
	sh.await("first 6 of 50 rows")
	sh.await("\x1b[11A") // back up over the table, which fills the screen
	sh.enter(ctrlC, "first 6 of 50 rows")
	sh.enter("CREATE TABLE sink WITH ('connector' = 'blackhole') AS SELECT n FROM generate(rate => 10);\r", "Job 1 (sink) runs")
	sh.enter("SHOW JOBS;\r", "│ sink │ running │")
	sh.press(ctrlD)
	sh.exits()
}

func TestShellEndsOnSIGTERM(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.enter("SELECT 1 AS n;\r", "│ 1 │")
	check(t, sh.Process.Signal(syscall.SIGTERM))
	sh.exits()
}

func TestShellHistoryIsPrivate(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.enter("CREATE TABLE t (a INT)\rWITH ('password' = 'hunter2');\r", "^")
	sh.press(ctrlD)
	sh.exits()
	path := filepath.Join(sh.Dir, ".streamsql_history")
	saved, err := os.ReadFile(path)
	check(t, err)
	info, err := os.Stat(path)
	check(t, err)
	if want := "CREATE TABLE t (a INT)↵WITH ('password' = '*******');"; strings.TrimSpace(string(saved)) != want || info.Mode().Perm() != 0o600 {
		t.Errorf("history has the mode %v, and holds %q", info.Mode(), saved)
	}
}
