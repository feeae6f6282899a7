package main

import (
	"bufio"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

const (
	ctrlC, ctrlD, ctrlE, ctrlR = "\x03", "\x04", "\x05", "\x12"
	up, down, end              = "\x1b[A", "\x1b[B", "\x1b[F"
	frameEnds, editingEnds     = "\x1b[?7h", "\x1b[?2004l"
	// atPrompt matches the end of a screen that waits for a new statement.
	atPrompt = `\nstreamsql>\z`
)

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// console is the program on a pseudo-terminal. Its screen moves on only while a test waits.
type console struct {
	*exec.Cmd
	screen
	t      testing.TB
	pty    *os.File
	output *bufio.Reader
	before *term.State
}

func startConsole(t testing.TB, cmd *exec.Cmd, columns, lines int) *console {
	master, tty, err := pty.Open()
	check(t, err)
	t.Cleanup(func() { master.Close() })
	defer tty.Close()
	c := &console{Cmd: cmd, t: t, pty: master, output: bufio.NewReader(master)}
	c.resize(columns, lines)
	c.before, err = term.GetState(int(master.Fd()))
	check(t, err)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	if cmd.Stdin == nil {
		cmd.Stdin = tty
	}
	check(t, cmd.Start())
	return c
}

func startShell(t *testing.T, env ...string) *console {
	cmd := command(t, "--batch-interval", "10ms")
	cmd.Env = append(append(cmd.Env, "NO_COLOR="), env...)
	sh := startConsole(t, cmd, 80, 24)
	sh.await(`Try this(?s:.*)` + atPrompt)
	return sh
}

func (c *console) resize(columns, lines int) {
	c.columns, c.lines = columns, lines
	check(c.t, pty.Setsize(c.pty, &pty.Winsize{Cols: uint16(columns), Rows: uint16(lines)}))
}

func (c *console) press(keys string) {
	_, err := c.pty.WriteString(keys)
	check(c.t, err)
}

// readUpTo shows output as far as a control code, and reports whether the program is still there.
func (c *console) readUpTo(last string) bool {
	c.t.Helper()
	for {
		code, err := readCode(c.output)
		if err != nil {
			return false
		}
		if check(c.t, c.apply(code)); code == last {
			return true
		}
	}
}

// await waits for a frame after which the screen matches a pattern.
func (c *console) await(pattern string) {
	c.t.Helper()
	for matcher := regexp.MustCompile(pattern); c.readUpTo(frameEnds); {
		if matcher.MatchString(c.text()) {
			return
		}
	}
	c.t.Fatalf("the program ended, or was given up on, before the screen matched\n%s\nIt shows:\n%s", pattern, c.text())
}

// enter types keys, and waits for the prompt that follows what they run. That must have printed some text.
func (c *console) enter(keys, want string) {
	c.t.Helper()
	from := strings.LastIndex(c.text(), "streamsql>")
	c.press(keys)
	c.readUpTo(editingEnds)
	c.await(atPrompt)
	if !strings.Contains(c.text()[from:], want) {
		c.t.Fatalf("%q did not print %q:\n%s", keys, want, c.text()[from:])
	}
}

// exits checks that the program ends well, and leaves the terminal as it found it.
func (c *console) exits() {
	c.t.Helper()
	c.readUpTo("")
	if err := c.Wait(); err != nil {
		c.t.Fatalf("%v, after:\n%s", err, c.text())
	}
	after, err := term.GetState(int(c.pty.Fd()))
	if check(c.t, err); !reflect.DeepEqual(after, c.before) || c.takesPastes || c.noWrap {
		c.t.Errorf("the terminal was %+v, and is now %+v; pastes are marked: %v", c.before, after, c.takesPastes)
	}
}

// showsOnce checks that no redraw has left a copy of some text behind.
func (c *console) showsOnce(text string) {
	c.t.Helper()
	if n := strings.Count(c.text(), text); n != 1 {
		c.t.Errorf("%q shows %d times:\n%s", text, n, c.text())
	}
}
