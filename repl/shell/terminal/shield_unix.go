//go:build unix

package terminal

import (
	"bytes"
	"context"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// shield turns Ctrl-C into a signal for this process alone. The terminal itself would signal the whole pipeline, and
// so end the program that feeds it. The shield reads every key, even while a statement runs, and passes on the others.
type shield struct {
	keys    *os.File // has those others
	running atomic.Bool
	stop    func()
}

// Shield keeps Ctrl-C and Ctrl-\ from the other processes of the pipeline, until the terminal is closed.
func (t *Terminal) Shield() error {
	keys, pass, err := os.Pipe()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var relay sync.WaitGroup
	t.shield = &shield{keys: keys, stop: func() {
		cancel()
		keys.Close()
		relay.Wait()
	}}
	s := t.shield
	relay.Go(func() {
		defer pass.Close()
		for ctx.Err() == nil {
			typed, err := poll(t.tty, pollPeriod)
			if err != nil {
				return
			} else if _, err := pass.Write(s.signal(typed)); err != nil {
				return
			}
		}
	})
	return t.SetMode(t.mode)
}

// signal sends the signals that some keys stand for, and returns the keys after the last of those, as a terminal does.
func (s *shield) signal(typed []byte) []byte {
	for s.running.Load() {
		i := bytes.IndexAny(typed, "\x03\x1c\x1a")
		if i < 0 {
			break
		}
		// A process can always signal itself and its group.
		switch typed[i] {
		case '\x03':
			_ = unix.Kill(os.Getpid(), unix.SIGINT)
		case '\x1c':
			_ = unix.Kill(os.Getpid(), unix.SIGQUIT)
		default: // Ctrl-Z suspends the whole pipeline, or the user's shell would not take over
			_ = unix.Kill(0, unix.SIGTSTP)
		}
		typed = typed[i+1:]
	}
	return typed
}
