package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/shell/editor"
	"github.com/streamsql/streamsql/repl/shell/terminal"
)

const welcome = `streamsql %s. Type .help for help, and Ctrl-D to leave.
Try this, and press q to stop it:
  %s;
`

// firstQuery is what the welcome suggests.
func firstQuery(config session.Config) string {
	if config.Stdin != nil {
		return "SELECT * FROM stdin"
	}
	return "SELECT n % 3 AS k, count(*) FROM generate(rate => 10) GROUP BY k"
}

// ErrQuit ends the statements that were entered, and those of any file that they read.
var ErrQuit = errors.New("quit")

// shell runs the statements that its editor returns.
type shell struct {
	backend  Backend
	console  *render.Console
	terminal *terminal.Terminal
	history  *editor.History
}

// Run runs any scripts, reads statements from the terminal until the user leaves, and then closes the backend.
func Run(ctx context.Context, backend Backend, config session.Config, version string, scripts ...*ast.Source) error {
	// From here on, no signal may end the process before the terminal is restored.
	ctx, unhook := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer unhook()
	defer onSignals(func() {}, os.Interrupt)()
	tty, err := terminal.Open()
	if err != nil {
		return fmt.Errorf("the shell needs a terminal: %w; give statements with -e or -f", err)
	}
	defer tty.Close()
	if config.Stdin != nil {
		if err := tty.Shield(); err != nil {
			return err
		}
	}

	sh := &shell{backend: backend, console: config.Console, terminal: tty}
	sh.console.Notef(welcome, version, firstQuery(config))
	if err := sh.openWorkspace(ctx); err != nil {
		return errors.Join(err, backend.Close())
	}
	if sh.history, err = editor.OpenHistory(); err != nil {
		sh.console.Notef("History will not be saved: %v", err)
	}
	defer sh.history.Close()

	screen := sh.console
	if !screen.CanShow() {
		screen = render.NewConsole(tty.File(), tty.File())
	}
	defer onSignals(backend.Resized, terminal.Resized)()
	defer onSignals(screen.Resized, terminal.Resized)()
	if !sh.runScripts(ctx, scripts) {
		return backend.Close()
	}
	sh.loop(ctx, editor.New(tty, screen, sh.history, func(text string) bool { return parser.Complete(asCommand(text)) }))

	defer onSignals(backend.Abort, os.Interrupt, syscall.SIGTERM)()
	return backend.Close()
}

// openWorkspace brings back what the workspace holds, if there is one. Ctrl-C leaves the remaining jobs until the next statement that defines something.
func (sh *shell) openWorkspace(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer onInterrupt(stop, sh.backend.Abort)()
	return sh.backend.Open(ctx)
}

// runScripts runs them up to the first error, which the user may then put right. It reports whether the prompt is to follow.
func (sh *shell) runScripts(ctx context.Context, scripts []*ast.Source) bool {
	for _, script := range scripts {
		if err := sh.run(ctx, script); errors.Is(err, ErrQuit) {
			return false
		} else if err != nil {
			sh.report(err)
			break
		}
	}
	return true
}

func (sh *shell) loop(ctx context.Context, prompt *editor.Editor) {
	for {
		text, ok := prompt.Read(ctx, sh.backend.Completer(ctx))
		if !ok {
			return
		}
		sh.report(sh.history.Add(strings.TrimSpace(text)))
		err := sh.run(ctx, &ast.Source{Text: asCommand(text)})
		if errors.Is(err, ErrQuit) {
			return
		}
		sh.report(err)
		sh.report(sh.backend.Failures())
	}
}

// asCommand turns the words that a newcomer tries first into the commands that they mean.
func asCommand(text string) string {
	switch word := strings.ToLower(strings.Trim(text, " \t\n;")); word {
	case "help", "quit", "exit":
		return "." + word
	case `\?`:
		return ".help"
	}
	return text
}

// run runs statements, which Ctrl-C stops, and so does q in a live view.
func (sh *shell) run(ctx context.Context, source *ast.Source) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer onInterrupt(stop, sh.backend.Abort)()
	sh.console.Keyboard = func(view render.KeyHandler) func() { return sh.terminal.ForwardKeys(view, stop) }
	if err := sh.terminal.SetMode(terminal.Running); err != nil {
		return err
	}
	err := sh.backend.Run(ctx, source)
	if ctx.Err() != nil {
		sh.terminal.DropTypedAhead()
		if errors.Is(err, context.Canceled) { // it was still waiting for its input
			return nil
		}
	}
	return err
}

func (sh *shell) report(err error) {
	if err != nil {
		sh.console.Notef("%v", err)
	}
}
