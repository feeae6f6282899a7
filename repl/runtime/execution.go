package runtime

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/repl/runtime/reject"
	"github.com/streamsql/streamsql/repl/setting"
)

// Client is what a runtime knows of one session. A client runs one statement at a time, or several queries that keep no checkpoint.
type Client struct {
	// Stdin is nil if standard input is taken by the script or the prompt. Stdout takes the print connector's lines.
	Stdin   io.Reader
	Stdout  io.Writer
	Display Display
	// Interactive is set in the shell. The client is then told which jobs it starts, and hints name no flags.
	Interactive bool
	// Dir, if set, is where its relative paths start, in place of Config.Dir.
	Dir string
	// InScript reports whether the client's scripts have a statement with some Digest, even one that has yet to run.
	InScript func(digest string) bool
	// JobFailed, if set, is told at once that one of the client's background jobs has failed.
	JobFailed func(error)

	skipped reject.Recent // the rows of the shell's table "skipped"
	unused  sync.Map      // the names of the options that the user has been told have no effect
	setup   setupScript
	// unattended is set for the client of the jobs that a workspace has started by itself. Their failures are only noted.
	unattended bool
}

// Request says for whom, and how, a statement runs.
type Request struct {
	*Client
	Settings setting.Settings
	Results  Results
	// Variables are those that the statement was parsed with.
	Variables parser.Variables
	// Included is set if the statement comes from a file that another script reads.
	Included bool
}

// Execution is one statement as it runs. Only one goroutine may use it.
type Execution struct {
	Request
	// Context stops the statement gracefully when it ends.
	Context context.Context
	// Inference has what connectors have found out about inputs whose columns are not declared.
	Inference *connectors.InferenceCache

	rt          *Runtime
	checkpoints *checkpoints // nil unless the folder is open
	learnt      lessons
	dir         string   // where its relative paths start
	uses        []string // the workspace.Key of each name that it has looked up

	// keeping is nil unless a workspace may have to keep the statement. markers has those of its seeds, by their table's name.
	keeping *keeping
	markers map[ast.Span]marker
}

// Begin returns the execution of one statement.
func (rt *Runtime) Begin(ctx context.Context, request Request) *Execution {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return &Execution{
		Request: request, Context: ctx, Inference: &connectors.InferenceCache{},
		rt: rt, dir: cmp.Or(request.Dir, rt.config.Dir), checkpoints: rt.checkpoints, learnt: lessons{rules: &compat.Rules{Version: compat.Current}},
	}
}

// Run runs a statement that changes the catalog, a table or the jobs, or that reads a table.
func (x *Execution) Run(statement ast.Statement) error {
	if w := x.rt.workspace; w != nil {
		return w.run(x, statement)
	}
	return x.execute(statement)
}

func (x *Execution) execute(statement ast.Statement) error {
	switch statement.(type) {
	case *ast.QueryStatement, *ast.Insert, *ast.StatementSet, *ast.Copy, *ast.CreateTable, *ast.CreateView, *ast.CreateAlert:
		if err := x.openCheckpoints(); err != nil {
			return err
		}
	}
	x.chooseRules(statement)
	switch st := statement.(type) {
	case *ast.Explain:
		return x.explain(st)
	case *ast.CreateTable:
		if st.Query == nil {
			return x.createTable(st)
		}
	case *ast.CreateView:
		if !st.Materialized {
			return x.createView(st)
		}
	case *ast.CreateFunction:
		return x.createFunction(st)
	case *ast.CreateAggregate:
		return x.createAggregate(st)
	case *ast.Drop:
		return x.rt.drop(st)
	case *ast.Update:
		return x.edit(st.Table, func(b *bind.Binder) (*bind.Edit, error) { return b.Update(st) })
	case *ast.Delete:
		return x.edit(st.Table, func(b *bind.Binder) (*bind.Edit, error) { return b.Delete(st) })
	case *ast.StartJob:
		return st.Errorf("only a workspace keeps a job's statement and progress; run the statement again, or start streamsql with --workspace DIR")
	case *ast.StopJob:
		return x.rt.stopJob(st)
	}
	return x.runPipeline(statement, x.launch)
}

// Notef sends the user a message, with no secret in it.
func (x *Execution) Notef(format string, args ...any) {
	x.Results.Note(x.rt.Secrets.Redactf(format, args...))
}

func (x *Execution) notify(message string) { x.Notef("%s", message) }

func (x *Execution) notifyAll(messages []string) {
	for _, message := range messages {
		x.notify(message)
	}
}

func (x *Execution) redact(text string) string { return x.rt.Secrets.Redact(text) }

func (x *Execution) speller() setting.Speller { return setting.Speller{AtPrompt: x.Interactive} }

// once reports whether endless sources stop at the input that is there now.
func (x *Execution) once() bool { return setting.Once.Of(x.Settings.Values) }

// Results takes all that a statement has to say. It must be safe for concurrent use, since
// a background job keeps it after its statement has returned.
type Results interface {
	// Open returns the sink for a query's rows. The job closes it.
	Open(Result) (engine.Sink, error)
	// ShowsWhole reports whether such a sink shows all of the result at once, so that a restarted job must send it all again.
	ShowsWhole(Result) bool
	// TakesRest reports whether such a sink shows the fields in a column.Rest.
	TakesRest(Result) bool
	// Rows takes a result that is already at hand, such as that of SHOW.
	Rows(setting.Settings, []column.Field, *column.Chunk) error
	// Text takes a result that is lines of text, such as that of EXPLAIN.
	Text(string) error
	// Note takes a message, which is no part of a result.
	Note(string)
	// Writes returns a number that grows whenever rows reach the user. Until then a statement may start again unnoticed.
	Writes() int64
}

// Result describes a query's rows, and how the user asked to see them.
type Result struct {
	physical.Output
	Settings setting.Settings
	// Ends is set if the rows may be held back until the job ends.
	Ends bool
	// HoldsBack asks that the first rows wait, within a bound, so that the statement can still start again.
	HoldsBack bool
	// Title, if any, tells the rows from those of other jobs.
	Title string
	// ReadsKeyboard is set if the query reads lines as they are typed, which a redraw would wipe out.
	ReadsKeyboard bool
}

// Display shows a person how the job in the foreground is doing.
type Display interface {
	// Watch is called before such a job starts. The listener hears its events, and end is called after the last.
	Watch(*Job) (listener scheduler.Listener, end func())
	// IsTerminal reports whether a status line can be shown, and ShowsStatus whether one is now.
	IsTerminal() bool
	ShowsStatus() bool
}
