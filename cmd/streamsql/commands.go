package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/attach"
	"github.com/streamsql/streamsql/repl/golden"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/runtime/restart"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/setting"
	"github.com/streamsql/streamsql/repl/shell"
)

// app is what the flags ask for.
type app struct {
	session.Config
	scripts []script
	// adHoc is set if some of the SQL is on the command line.
	adHoc bool
	// interactive is -i, and pipeOptions has --pipe-limit.
	interactive bool
	pipeOptions option.Values
	// ui is the address of the status page, or empty.
	ui string
	// workspace is its folder, or empty.
	workspace string
	// started is set once the command line is known to be sound.
	started bool
}

// script reads what one -e or -f names.
type script func() (*ast.Source, error)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "streamsql",
		Short: "Continuous SQL over files, pipes and sockets",
		Long: `streamsql runs SQL over files, pipes and sockets, and keeps results up to date.

With -e or -f it runs a script. With neither it opens a shell or, if standard
input is not a terminal, runs that as the script. SET 'name' = 'value' changes
a setting from SQL, under the name of its flag.`,
		Example: `  streamsql -e "SELECT n % 3, count(*) FROM generate(rate => 10) GROUP BY 1"
  tail -f app.log | streamsql -e "SELECT level, count(*) FROM stdin GROUP BY 1"
  kubectl logs -f deploy/api | streamsql -i
  streamsql -f report.sql --var day=2026-03-01 --format csv > report.csv`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          noArguments,
		RunE:          func(c *cobra.Command, _ []string) error { return a.run(c.Context()) },
	}
	a.addFlags(root)
	addCompletions(root)
	root.SetUsageFunc(a.usage)
	root.AddCommand(a.checkpointCommand(), a.flinkCommand(), a.serveCommand(), a.testCommand())
	return root
}

// usage is cobra's own, with the flags wrapped to the screen.
func (a *app) usage(c *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n", c.UseLine())
	if c.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", c.Example)
	}
	if c.HasAvailableSubCommands() {
		text.WriteString("\nCommands:\n")
		for _, sub := range c.Commands() {
			fmt.Fprintf(&text, "  %-11s %s\n", sub.Name(), sub.Short)
		}
	}
	columns, _ := a.Console.Size()
	fmt.Fprintf(&text, "\nFlags:\n%s%s", c.LocalFlags().FlagUsagesWrapped(columns), c.InheritedFlags().FlagUsagesWrapped(columns))
	_, err := fmt.Fprint(c.OutOrStderr(), text.String())
	return err
}

func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unknown command %q; give SQL with -e, or a file of it with -f", args[0])
	}
	return nil
}

// advising returns a check of arguments that fails with some advice.
func advising(check cobra.PositionalArgs, advice string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if check(c, args) != nil {
			return errors.New(advice)
		}
		return nil
	}
}

func (a *app) checkFolders() error {
	if a.workspace != "" && setting.Checkpoint.In(a.Settings.Values) {
		return errors.New("a workspace has the checkpoints of its jobs; leave out --checkpoint")
	}
	return nil
}

func (a *app) run(ctx context.Context) error {
	if err := a.checkFolders(); err != nil {
		return err
	}
	a.started = true
	switch {
	case a.interactive, a.scripts == nil && term.IsTerminal(int(os.Stdin.Fd())):
		a.Interactive = true
	case a.scripts != nil:
		a.Stdin = os.Stdin
	default:
		a.scripts = []script{readStdinScript}
	}
	if a.workspace != "" {
		if socket := attach.Dial(a.workspace); socket != nil {
			return a.attach(ctx, socket)
		}
	}
	process, stop, err := a.startMonitoring()
	if err != nil {
		return err
	}
	defer stop()
	process.Workspace = a.workspace
	return a.runHere(ctx, process)
}

// runHere runs the shell or the scripts in this process.
func (a *app) runHere(ctx context.Context, process runtime.Config) error {
	sources, err := a.readScripts()
	if err != nil {
		return err
	}
	if a.Interactive {
		defer a.keepStdin()()
	}
	return a.runOn(ctx, shell.Local(runtime.New(process), a.Config), sources)
}

func (a *app) runOn(ctx context.Context, backend shell.Backend, scripts []*ast.Source) error {
	if a.Interactive {
		return shell.Run(ctx, backend, a.Config, version(), scripts...)
	}
	return shell.Scripts(ctx, backend, a.Console, scripts...)
}

func (a *app) readScripts() (sources []*ast.Source, err error) {
	sources = make([]*ast.Source, len(a.scripts))
	for i, read := range a.scripts {
		if sources[i], err = read(); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) checkpointCommand() *cobra.Command {
	var dropSlots bool
	command := &cobra.Command{
		Use:   "checkpoint DIR",
		Short: "Show what a checkpoint holds, or what an edited script would keep of it",
		Long: `Shows each job's positions, watermarks and state, and checks their checksums.
With -e or -f it says instead what that script would keep and lose. Without
--drop-slots it changes nothing, and works while the query runs.`,
		Example: "  streamsql checkpoint state\n  streamsql checkpoint state -f edited.sql",
		Args:    advising(cobra.ExactArgs(1), "name one folder: the one that --checkpoint was given"),
		RunE:    func(c *cobra.Command, args []string) error { return a.inspect(c.Context(), args[0], dropSlots) },
	}
	command.Flags().BoolVar(&dropSlots, "drop-slots", false, "drop the replication slots of the script's jobs, which must have stopped")
	a.addScriptFlags(command, "compare these statements with the checkpoint", "compare the statements in a file with it")
	return command
}

func (a *app) inspect(ctx context.Context, dir string, dropSlots bool) error {
	if dropSlots && a.scripts == nil {
		return errors.New("--drop-slots needs the job's script, with -f or -e, since a checkpoint holds no address or password")
	}
	a.started = true
	folder, err := checkpoint.Inspect(dir)
	if err != nil {
		return err
	}
	if a.scripts == nil {
		text, damage := restart.Describe(folder)
		if text == "" {
			return damage
		}
		return cmp.Or(a.Console.Text(text), damage)
	}
	a.Stdin = os.Stdin
	return a.runHere(ctx, runtime.Config{Preview: folder, Release: dropSlots})
}

func (a *app) testCommand() *cobra.Command {
	var runner golden.Runner
	test := &cobra.Command{
		Use:   "test PATH...",
		Short: "Compare what each NAME.sql prints with NAME.golden",
		Long: `Runs each NAME.sql under PATH from its own folder, on a clock that only .tick
moves, and compares what it prints, errors included, with NAME.golden.`,
		Example: "  streamsql test testdata/queries\n  streamsql test testdata/queries/alerts.sql --update",
		Args:    advising(cobra.MinimumNArgs(1), "name a test, or a folder of them"),
		RunE: func(c *cobra.Command, paths []string) error {
			a.started, runner.Settings, runner.Variables = true, a.Settings, a.Variables
			return runner.Run(c.Context(), a.Console, paths...)
		},
	}
	test.Flags().BoolVar(&runner.Update, "update", false, "write the golden files")
	return test
}
