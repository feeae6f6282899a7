//go:build unix

package testenv

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Daemon is a server that one test runs on a free loopback port, with a folder of its own. It is killed when the test ends.
type Daemon struct {
	// Addr is its host and port.
	Addr string

	t             testing.TB
	program, conf string
	cmd           *exec.Cmd
	exited        chan struct{}
	log           strings.Builder
}

// StartDaemon runs program -c FILE. In the text of that file, {host}, {port} and {dir} are replaced.
func StartDaemon(t testing.TB, program, config string) *Daemon {
	t.Helper()
	if _, err := os.Stat("/usr/sbin/" + program); err == nil { // which is not on every user's PATH
		program = "/usr/sbin/" + program
	}
	dir := t.TempDir()
	d := &Daemon{Addr: FreeAddr(t), t: t, program: Need(t, program), conf: filepath.Join(dir, "conf")}
	host, port, _ := net.SplitHostPort(d.Addr)
	d.must(os.WriteFile(d.conf, []byte(strings.NewReplacer("{host}", host, "{port}", port, "{dir}", dir).Replace(config)), 0o600))
	t.Cleanup(d.Kill)
	d.Up()
	return d
}

// Up starts the server, and waits until it takes connections.
func (d *Daemon) Up() {
	d.t.Helper()
	cmd, exited := exec.Command(d.program, "-c", d.conf), make(chan struct{})
	cmd.Stderr = &d.log
	d.must(cmd.Start())
	d.cmd, d.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // it always ends by a signal, or else fails below
		close(exited)
	}()
	for {
		if conn, err := net.Dial("tcp", d.Addr); err == nil {
			d.must(conn.Close())
			return
		}
		select {
		case <-exited:
			d.t.Fatalf("%s has exited:\n%s", d.program, &d.log)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Down stops the server as an administrator would.
func (d *Daemon) Down() { d.end(syscall.SIGINT) }

// Kill stops the server at once.
func (d *Daemon) Kill() { d.end(syscall.SIGKILL) }

func (d *Daemon) end(signal syscall.Signal) {
	if d.cmd != nil {
		d.signal(signal)
		<-d.exited
	}
}

// Freeze keeps the server from running, with its connections open, until thaw is called.
func (d *Daemon) Freeze() (thaw func()) {
	d.signal(syscall.SIGSTOP)
	time.Sleep(50 * time.Millisecond) // for all its threads to stop
	return func() { d.signal(syscall.SIGCONT) }
}

func (d *Daemon) signal(s syscall.Signal) {
	if err := d.cmd.Process.Signal(s); !errors.Is(err, os.ErrProcessDone) {
		d.must(err)
	}
}

func (d *Daemon) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}
