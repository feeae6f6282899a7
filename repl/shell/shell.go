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
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/shell/complete"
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

// errQuit ends the statements that were entered, and those of any file that they read.
var errQuit = errors.New("quit")

// shell runs the statements that its editor returns.
type shell struct {
	session  *session.Session
	console  *render.Console
	terminal *terminal.Terminal
	history  *editor.History
}

// Run runs any scripts, reads statements from the terminal until the user leaves, and then closes the runtime.
func Run(ctx context.Context, rt *runtime.Runtime, config session.Config, version string, scripts ...*ast.Source) error {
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

	sh := &shell{console: config.Console, terminal: tty}
	config.Interactive = true
	sh.session = session.New(rt, config)
	sh.session.Commands = append(sh.commands(), sh.session.Commands...)
	sh.console.Notef(welcome, version, firstQuery(config))
	if err := sh.openWorkspace(ctx); err != nil {
		return errors.Join(err, rt.Close())
	}
	if sh.history, err = editor.OpenHistory(); err != nil {
		sh.console.Notef("History will not be saved: %v", err)
	}
	defer sh.history.Close()

	screen := sh.console
	if !screen.CanShow() {
		screen = render.NewConsole(tty.File(), tty.File())
	}
	defer onSignals(screen.Resized, terminal.Resized)()
	if !sh.runScripts(ctx, scripts) {
		return rt.Close()
	}
	sh.loop(ctx, editor.New(tty, screen, sh.history, func(text string) bool { return parser.Complete(asCommand(text)) }))

	defer onSignals(rt.Abort, os.Interrupt, syscall.SIGTERM)()
	return rt.Close()
}

// openWorkspace brings back what the workspace holds, if there is one. Ctrl-C leaves the remaining jobs until the next statement that defines something.
func (sh *shell) openWorkspace(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer onInterrupt(stop, sh.session.Runtime.Abort)()
	return sh.session.OpenWorkspace(ctx)
}

// runScripts runs them up to the first error, which the user may then put right. It reports whether the prompt is to follow.
func (sh *shell) runScripts(ctx context.Context, scripts []*ast.Source) bool {
	for _, script := range scripts {
		if err := sh.run(ctx, script); errors.Is(err, errQuit) {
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
		text, ok := prompt.Read(ctx, complete.New(ctx, sh.session).At)
		if !ok {
			return
		}
		sh.report(sh.history.Add(strings.TrimSpace(text)))
		err := sh.run(ctx, &ast.Source{Text: asCommand(text)})
		if errors.Is(err, errQuit) {
			return
		}
		sh.report(err)
		sh.report(sh.session.Failures())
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
	defer onInterrupt(stop, sh.session.Runtime.Abort)()
	sh.console.Keyboard = func(view render.KeyHandler) func() { return sh.terminal.ForwardKeys(view, stop) }
	if err := sh.terminal.SetMode(terminal.Running); err != nil {
		return err
	}
	err := sh.session.Run(ctx, source)
	if ctx.Err() != nil {
		sh.terminal.DropTypedAhead()
	}
	return err
}

func (sh *shell) report(err error) {
	if err != nil {
		sh.console.Notef("%v", err)
	}
}

func (sh *shell) commands() []session.Command {
	quit := func(*runtime.Execution, *ast.Command) error { return errQuit }
	return []session.Command{
		{Name: "help", Args: "[NAME]", Doc: "describe a function, connector, format, setting or command", Run: sh.help},
		{Name: "quit", Doc: "stop all jobs and leave; so does Ctrl-D", Run: quit},
		{Name: "exit", Doc: "the same as .quit", Run: quit},
		{Name: `\q`, Doc: "the same as .quit", Run: quit},
	}
}
