package shell

import (
	"context"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/shell/complete"
)

// Backend is the session that a shell or some scripts run in: one of this process, or one of a server's.
type Backend interface {
	// RunScripts is all that scripts need. The others serve the prompt, beginning with Open and ending with Close.
	RunScripts(context.Context, ...*ast.Source) error
	Open(context.Context) error
	// Run stops gracefully when the context ends. It returns ErrQuit if the user is to leave.
	Run(context.Context, *ast.Source) error
	// Completer holds until the next Run.
	Completer(context.Context) func(before, after string) complete.Offer
	// Failures returns those of background jobs, once each.
	Failures() error
	Close() error

	// Abort fails the jobs that are being stopped, and Resized says that the terminal has been. They may be called at any time.
	Abort()
	Resized()
}

// local is the Backend of a runtime that has no other session.
type local struct {
	*session.Session
	console *render.Console
}

// Local returns a backend that closes the runtime when it is done.
func Local(rt *runtime.Runtime, config session.Config) Backend {
	if config.Interactive {
		return local{NewSession(rt, config), config.Console}
	}
	return local{session.New(rt, config), config.Console}
}

func (l local) Open(ctx context.Context) error { return l.OpenWorkspace(ctx) }
func (l local) Close() error                   { return l.Runtime.Close() }
func (l local) Abort()                         { l.Runtime.Abort() }
func (l local) Resized()                       { l.console.Resized() }

func (l local) Completer(ctx context.Context) func(before, after string) complete.Offer {
	return complete.New(ctx, l.Session).At
}

// NewSession returns a session that has the prompt's commands too.
func NewSession(rt *runtime.Runtime, config session.Config) *session.Session {
	s := session.New(rt, config)
	quit := func(*runtime.Execution, *ast.Command) error { return ErrQuit }
	s.Commands = append([]session.Command{
		{Name: "help", Args: "[NAME]", Doc: "describe a function, connector, format, setting or command", Run: local{s, config.Console}.help},
		{Name: "quit", Doc: "stop all jobs and leave; so does Ctrl-D", Run: quit},
		{Name: "exit", Doc: "the same as .quit", Run: quit},
		{Name: `\q`, Doc: "the same as .quit", Run: quit},
	}, s.Commands...)
	return s
}
