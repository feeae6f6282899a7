package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

// service is a script that runs until it is stopped.
type service struct {
	t      *testing.T
	cmd    *exec.Cmd
	stderr strings.Builder
	exited chan error
}

// serve starts a script, with some more variables in its environment.
func serve(t *testing.T, script string, env []string, args ...string) *service {
	cmd := command(t, slices.Concat([]string{"-f", st.Must(filepath.Abs(script)), "--batch-interval", "10ms"}, args)...)
	cmd.Env = append(cmd.Env, env...)
	return startService(t, cmd)
}

func startService(t *testing.T, cmd *exec.Cmd) *service {
	s := &service{t: t, cmd: cmd, exited: make(chan error, 1)}
	cmd.Stderr = &s.stderr
	check(t, s.cmd.Start())
	go func() { s.exited <- s.cmd.Wait() }()
	return s
}

// until polls for as long as the service lives, or until get returns what is wanted.
func (s *service) until(get func() []string, want ...string) {
	s.t.Helper()
	for got := get(); !slices.Equal(got, want); got = get() {
		select {
		case err := <-s.exited:
			st.WantRows(s.t, got, want...)
			s.t.Fatalf("exit: %v; standard error: %s", err, &s.stderr)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// stop checks that a signal, and nothing before it, ends the service. It returns its standard error.
func (s *service) stop(signal syscall.Signal) string {
	s.t.Helper()
	unsent := s.cmd.Process.Signal(signal)
	err := <-s.exited
	if unsent != nil || err != nil && (signal != syscall.SIGKILL || s.cmd.ProcessState.Exited()) {
		s.t.Fatalf("exit: %v; standard error: %s", err, &s.stderr)
	}
	return s.stderr.String()
}

// wantUnsaid fails the test if a secret is in some text, or in a file below a folder.
func wantUnsaid(t *testing.T, secret, text, dir string) {
	t.Helper()
	check(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text += path + string(st.Must(os.ReadFile(path)))
		}
		return err
	}))
	if strings.Contains(text, secret) {
		t.Errorf("%q is on standard error or in the checkpoint", secret)
	}
}
