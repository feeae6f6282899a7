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
	"github.com/streamsql/streamsql/repl/shell/terminal"
)

// abortGrace is how long aborted jobs get to tidy up. One that is stuck on a full pipe never will.
const abortGrace = time.Second

// Scripts runs scripts until they end or are interrupted. A closed standard output is no error, nor is a stop while input is awaited.
func Scripts(ctx context.Context, backend Backend, console *render.Console, scripts ...*ast.Source) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer onSignals(backend.Resized, terminal.Resized)()
	keys := &borrowedKeyboard{stop: stop}
	console.Keyboard = keys.borrow
	defer keys.giveBack()
	return without(render.ErrClosed, UntilInterrupted(ctx, backend.Abort, func(ctx context.Context) error {
		err := backend.RunScripts(ctx, scripts...)
		if ctx.Err() != nil {
			return without(context.Canceled, err)
		}
		return err
	}))
}

// UntilInterrupted calls run. SIGINT or SIGTERM ends its context, and a second signal calls abort, after which the process must exit.
func UntilInterrupted(ctx context.Context, abort func(), run func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	result := make(chan error, 2)
	defer onInterrupt(stop, func() {
		abort()
		time.AfterFunc(abortGrace, func() { result <- runtime.ErrAborted })
	})()
	go func() { result <- run(ctx) }()
	return <-result
}

// without leaves out of some joined errors those that have a harmless cause.
func without(harmless, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var rest []error
		for _, each := range joined.Unwrap() {
			rest = append(rest, without(harmless, each))
		}
		return errors.Join(rest...)
	}
	if errors.Is(err, harmless) {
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
