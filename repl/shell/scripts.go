// Package shell is what a person runs statements through: a shell, or scripts that signals can stop.
package shell

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/shell/terminal"
)

// abortGrace is how long aborted jobs get to tidy up. One that is stuck on a full pipe never will.
const abortGrace = time.Second

// Scripts runs scripts in one session, and closes the runtime. SIGINT or SIGTERM stops them gracefully, and a second
// signal aborts them, after which the process must exit. A closed standard output is no error.
func Scripts(ctx context.Context, rt *runtime.Runtime, config session.Config, scripts ...*ast.Source) error {
	s := session.New(rt, config)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	result := make(chan error, 2)
	defer onInterrupt(stop, func() {
		rt.Abort()
		time.AfterFunc(abortGrace, func() { result <- runtime.ErrAborted })
	})()
	defer onSignals(config.Console.Resized, terminal.Resized)()
	keys := &borrowedKeyboard{stop: stop}
	config.Console.Keyboard = keys.borrow
	defer keys.giveBack()
	go func() { result <- s.RunScripts(ctx, scripts...) }()
	return withoutClosedOutput(<-result)
}

// withoutClosedOutput leaves out of some joined errors those that only say that nobody is reading.
func withoutClosedOutput(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var rest []error
		for _, each := range joined.Unwrap() {
			rest = append(rest, withoutClosedOutput(each))
		}
		return errors.Join(rest...)
	}
	if errors.Is(err, render.ErrClosed) {
		return nil
	}
	return err
}

// borrowedKeyboard takes the terminal for a script, but only while a live view is showing.
type borrowedKeyboard struct {
	stop func()

	mu      sync.Mutex
	restore func() // nil unless it is taken
}

// borrow is a render.Keyboard. Without a terminal of its own, the view takes no keys.
func (k *borrowedKeyboard) borrow(view render.KeyHandler) (release func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	tty, err := terminal.Open()
	if err != nil {
		return nil
	}
	unhook := onSignals(k.stop, syscall.SIGQUIT) // which would end the process with the terminal silent
	stopKeys := tty.ForwardKeys(view, k.stop)
	k.restore = func() {
		stopKeys()
		_ = tty.Close() // it fails only if the terminal is gone
		unhook()
	}
	return k.giveBack
}

// giveBack is also called at exit, since an aborted query may never close its view.
func (k *borrowedKeyboard) giveBack() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.restore != nil {
		k.restore()
		k.restore = nil
	}
}
