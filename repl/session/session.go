// Package session is one user's view of a runtime: their settings, variables and dot commands.
// Every front end goes through it: scripts, the shell, golden-file tests and the export to Flink.
package session

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/setting"
)

// Config is all that a session knows of its user.
type Config struct {
	// Console shows the status of jobs, and takes the results of Run.
	Console *render.Console
	// Stdin is nil if standard input is taken by the script or the prompt.
	Stdin     io.Reader
	Variables parser.Variables
	// Settings are those to start with, and those that RESET returns to.
	Settings setting.Settings
	// Interactive is set in the shell. The session then says which jobs it starts, and its hints name no flags.
	Interactive bool
	// Dir and JobFailed are as in runtime.Client.
	Dir       string
	JobFailed func(error)
}

// Session runs one statement at a time. Any number of sessions may share a runtime.
type Session struct {
	Runtime *runtime.Runtime
	// Commands are the dot commands that it takes. A front end may change them before the first statement.
	Commands []Command
	// Intercept, if set, takes each statement in place of Dispatch.
	Intercept func(*runtime.Execution, ast.Statement) error

	config   Config
	client   runtime.Client
	settings setting.Settings
	timer    bool
	reading  int // depth of .read
	// unexpanded is the format that \x goes back to.
	unexpanded string
	// digests has those of the statements in its scripts, but for the scripts that are still unindexed.
	digests   map[string]bool
	unindexed []*ast.Source
}

// New returns a session on a runtime.
func New(rt *runtime.Runtime, config Config) *Session {
	config.Variables.Env = rt.Secrets.Watch(config.Variables.Env)
	s := &Session{Runtime: rt, config: config, settings: config.Settings, digests: map[string]bool{}}
	s.client = runtime.Client{
		Stdin: config.Stdin, Stdout: config.Console.Lines(), Display: s.Printer(), Interactive: config.Interactive, InScript: s.inScript,
		Dir: config.Dir, JobFailed: config.JobFailed,
	}
	s.Commands = []Command{
		{"mode", "[FORMAT]", "print results as table, csv, jsonl, markdown, record, bars or line", s.mode},
		{"read", "FILE", "run the statements in a file", s.read},
		{"timer", "on|off", "show how long each statement takes", s.setTimer},
		{"watch", "VIEW...", `show several views or "queries" live; VIEW:bars and VIEW:line are charts`, s.watch},
		{"tables", "[PATTERN]", "list tables and views, with their columns", s.tables},
		{"schema", "[PATTERN]", "print the statements that declared them", s.schema},
		{`\d`, "[NAME]", "list tables and views, or the columns of one", s.describeNamed},
		{`\dt`, "[PATTERN]", "list tables", s.listing(ast.TableObject)},
		{`\dv`, "[PATTERN]", "list views", s.listing(ast.ViewObject, ast.MaterializedViewObject)},
		{`\x`, "[on|off]", "switch to .mode record, or back", s.expand},
	}
	return s
}

func (s *Session) begin(ctx context.Context, results runtime.Results) *runtime.Execution {
	return s.Runtime.Begin(ctx, s.request(results))
}

func (s *Session) request(results runtime.Results) runtime.Request {
	return runtime.Request{Client: &s.client, Settings: s.settings, Variables: s.config.Variables, Results: results, Included: s.reading > 0}
}

// OpenWorkspace brings back what the runtime's workspace holds, if it has one. Its jobs print to this session's console.
func (s *Session) OpenWorkspace(ctx context.Context) error {
	return s.Runtime.Secrets.RedactError(s.Runtime.OpenWorkspace(ctx, s.request(s.Printer())))
}

func (s *Session) timed(x *runtime.Execution, statement ast.Statement) error {
	if s.Intercept != nil {
		return s.Intercept(x, statement)
	}
	began := time.Now()
	err := s.Dispatch(x, statement)
	if _, command := statement.(*ast.Command); s.timer && !command && err == nil {
		x.Notef("Time: %.3f s", time.Since(began).Seconds())
	}
	return err
}

// Dispatch runs the statements that concern only this user, and passes the rest to the runtime.
func (s *Session) Dispatch(x *runtime.Execution, statement ast.Statement) error {
	switch st := statement.(type) {
	case *ast.Set:
		return s.set(x, st)
	case *ast.Reset:
		return s.reset(x, st)
	case *ast.Show:
		return s.show(x, st)
	case *ast.ShowCreate:
		return s.showCreate(x, st)
	case *ast.Describe:
		return describe(x, st)
	case *ast.Command:
		return s.command(x, st)
	}
	return x.Run(statement)
}

// Run executes a source's statements onto the console, up to the first that fails. When ctx ends, the rest are left out.
func (s *Session) Run(ctx context.Context, source *ast.Source) error {
	return s.RunEach(ctx, source, s.Printer(), func(err error) error { return err })
}

// RunEach is like Run, but passes each error to failed, without its secrets, and goes on if that returns nil.
func (s *Session) RunEach(ctx context.Context, source *ast.Source, results runtime.Results, failed func(error) error) error {
	if !s.config.Interactive || s.reading > 0 {
		s.unindexed = append(s.unindexed, source)
	} else {
		s.client.EndScript()
	}
	return engine.Guard(func() error {
		for statement, err := range parser.Statements(source, s.config.Variables) {
			if ctx.Err() != nil {
				break
			} else if err == nil {
				err = engine.Guard(func() error { return s.timed(s.begin(ctx, results), statement) })
			}
			if err != nil {
				if err = failed(s.Runtime.Secrets.RedactError(err)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// RunScripts runs scripts one after another, waits for the jobs that they start, and closes the runtime, which
// must have no other session. The first error of a statement or a job, or the end of ctx, stops all gracefully.
func (s *Session) RunScripts(ctx context.Context, scripts ...*ast.Source) error {
	ctx, s.client.JobFailed = context.WithCancelCause(ctx)
	defer s.client.JobFailed(nil)
	defer context.AfterFunc(ctx, s.Runtime.Stop)()
	s.unindexed = slices.Clone(scripts)
	if err := s.OpenWorkspace(ctx); err != nil {
		return errors.Join(err, s.Runtime.Close())
	}
	for _, script := range scripts {
		if err := s.Run(ctx, script); err != nil {
			return errors.Join(err, s.Runtime.Close())
		}
	}
	s.Runtime.Drain()
	return s.Runtime.Close()
}

// EndScripts ends a session whose runtime goes on, given how its scripts have ended. It waits only for the jobs that need its standard input.
func (s *Session) EndScripts(ctx context.Context, failure error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if failure != nil {
		stop()
	}
	s.Runtime.AwaitStdin(ctx, &s.client)
	return errors.Join(failure, s.Failures())
}

// Path resolves a path that the user wrote.
func (s *Session) Path(name string) string { return s.Runtime.PathFor(&s.client, name) }

// Failures returns the errors of the session's background jobs that have failed since it was last called.
func (s *Session) Failures() error { return s.Runtime.Failures(&s.client) }
