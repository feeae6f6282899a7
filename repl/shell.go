package repl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/c-bata/go-prompt"

	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/session"
)

const (
	firstPrompt = "streamsql> "
	nextPrompt  = "       ... "
	welcome     = `streamsql %s. Type .help for help, and Ctrl-D to leave.
Try this, and stop it with Ctrl-C:
  SELECT n %% 3 AS k, count(*) FROM generate(rate => 10) GROUP BY k;
`
)

// errQuit ends the statements of a line, and of any file that they read.
var errQuit = errors.New("quit")

// shell collects lines until they make up whole statements, and runs those.
type shell struct {
	ctx      context.Context
	session  *session.Session
	console  *render.Console
	terminal *terminal
	prompt   *prompt.Prompt
	history  *history
	words    []prompt.Suggest // for completion; nil when the catalog may have changed
	pending  string           // the lines of an unfinished statement
	quitting bool
}

// Shell reads statements from the terminal on standard input until the user leaves,
// and then stops their jobs gracefully.
func Shell(ctx context.Context, config session.Config, version string) error {
	terminal, err := newTerminal()
	if err != nil {
		return err
	}
	defer terminal.close()
	sh := &shell{ctx: ctx, console: config.Console, terminal: terminal}
	config.Interactive, config.Commands = true, sh.commands()
	sh.session = session.New(config)
	sh.console.Notef(welcome, version)
	if sh.history, err = openHistory(); err != nil {
		sh.console.Notef("History will not be saved: %v", err)
	}
	defer sh.history.close()

	sh.prompt = prompt.New(sh.execute, sh.complete, sh.options()...)
	var prompting sync.WaitGroup
	prompting.Go(sh.prompt.Run) // on a goroutine that terminal.TearDown may end
	prompting.Wait()
	_, release := onInterrupt(ctx, func(os.Signal) { sh.session.Abort() }, sh.session.Abort)
	defer release()
	return sh.session.Close()
}

func (sh *shell) options() []prompt.Option {
	output := prompt.NewStderrWriter()
	if sh.console.IsTerminal() {
		output = prompt.NewStdoutWriter()
	}
	return []prompt.Option{
		prompt.OptionParser(sh.terminal),
		prompt.OptionWriter(output),
		prompt.OptionLivePrefix(func() (string, bool) { return nextPrompt, sh.pending != "" }),
		prompt.OptionPrefix(firstPrompt),
		prompt.OptionPrefixTextColor(prompt.DefaultColor),
		prompt.OptionHistory(sh.history.entries),
		prompt.OptionCompletionWordSeparator(wordSeparators),
		prompt.OptionSetExitCheckerOnInput(func(string, bool) bool { return sh.quitting }),
		prompt.OptionAddKeyBind(
			prompt.KeyBind{Key: prompt.ControlC, Fn: func(*prompt.Buffer) { sh.pending = "" }},
			prompt.KeyBind{Key: prompt.ControlR, Fn: sh.history.recall},
		),
	}
}

// execute takes each line that is entered.
func (sh *shell) execute(line string) {
	if sh.pending += unfold(line) + "\n"; parser.Complete(sh.pending) {
		text := strings.TrimSpace(sh.pending)
		sh.pending, sh.words = "", nil
		sh.report(sh.history.add(text))
		sh.report(sh.run(text))
		sh.report(sh.session.Failures())
	}
	_ = prompt.OptionHistory(sh.history.entries)(sh.prompt) // replaces go-prompt's, which is by line; it cannot fail
}

// run runs statements, which Ctrl-C stops. SIGTERM also ends the shell.
func (sh *shell) run(text string) error {
	var received os.Signal
	ctx, release := onInterrupt(sh.ctx, func(s os.Signal) { received = s }, sh.session.Abort)
	err := sh.session.Run(ctx, &ast.Source{Text: text})
	release()
	if errors.Is(err, errQuit) {
		sh.quitting, err = true, nil
	}
	sh.quitting = sh.quitting || received == syscall.SIGTERM
	if received != nil {
		sh.terminal.dropTypedAhead()
	}
	return err
}

func (sh *shell) report(err error) {
	if err != nil {
		sh.console.Notef("%v", err)
	}
}

func (sh *shell) commands() []session.Command {
	quit := func(context.Context, *ast.Command) error { return errQuit }
	return []session.Command{
		{Name: "help", Args: "[FUNCTION]", Doc: "show this, or describe a function", Run: sh.help},
		{Name: "quit", Doc: "stop all jobs and leave; so does Ctrl-D", Run: quit},
		{Name: "exit", Doc: "the same as .quit", Run: quit},
	}
}

const statementHelp = `
A statement ends with a semicolon, and may span lines.
  SELECT ...             print a result, and keep it up to date until Ctrl-C
  CREATE TABLE | VIEW | MATERIALIZED VIEW | FUNCTION | AGGREGATE ...
  INSERT INTO ...        in the background if its input is endless
  SHOW TABLES | VIEWS | FUNCTIONS | JOBS,  STOP JOB n
  DESCRIBE ...,  EXPLAIN ...,  DROP ...
  SET 'name' = 'value'   change a setting; SET alone lists them

Tab completes, Up recalls, and Ctrl-R finds what is typed in earlier statements.`

func (sh *shell) help(_ context.Context, st *ast.Command) error {
	var text strings.Builder
	if len(st.Args) == 0 {
		for _, c := range sh.session.Commands() {
			fmt.Fprintf(&text, "  %-22s %s\n", c.Usage(), c.Doc)
		}
		return sh.console.Text(text.String() + statementHelp)
	}
	for _, f := range sh.session.Functions() {
		if strings.EqualFold(f.Name, st.Args[0]) {
			fmt.Fprintf(&text, "%s\n  %s\n", f.Signature, f.Doc)
		}
	}
	if text.Len() == 0 {
		return st.Errorf("there is no function %q; SHOW FUNCTIONS lists them", st.Args[0])
	}
	return sh.console.Text(text.String())
}
