package session

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/secret"
	"github.com/streamsql/streamsql/repl/setting"
)

// mostWatched bounds the queries of one .watch.
const mostWatched = 32

// watched is one argument of .watch.
type watched struct {
	text   string        // a name, a source or a query
	format render.Format // or empty, for the session's
	query  *ast.QueryStatement
}

// watch runs several queries side by side, each in a pane of one screen, until they are stopped or have all ended.
// One that cannot be planned stops them all. One that fails later says so in its pane, and the others go on.
func (s *Session) watch(x *runtime.Execution, st *ast.Command) error {
	all, err := s.parseWatched(st)
	if err != nil {
		return err
	} else if !s.config.Console.IsTerminal() {
		return st.Errorf(".watch draws on a terminal, and the output is none; SELECT from each view instead")
	}
	ctx, stop := context.WithCancelCause(x.Context)
	defer stop(nil)
	dashboard := render.NewDashboard(s.config.Console, xslices.Map(all, func(w watched) string {
		return secret.Mask(s.Runtime.Secrets.Redact(w.text))
	}))
	var queries sync.WaitGroup
	failures := make([]error, len(all))
	for i, pane := range dashboard.Panes() {
		queries.Go(func() {
			err := s.Runtime.Secrets.RedactError(engine.Guard(func() error { return s.runInPane(ctx, all[i], pane) }))
			switch {
			case err == nil:
			case pane.Planned():
				failures[i] = err
				pane.Fail(err)
			default:
				stop(unplanned{err})
			}
		})
	}
	queries.Wait()
	if first, ok := errors.AsType[unplanned](context.Cause(ctx)); ok {
		return errors.Join(first.error, dashboard.Close(true))
	}
	return errors.Join(append(failures, dashboard.Close(false))...)
}

// unplanned is why a dashboard did not start.
type unplanned struct{ error }

// parseWatched reads arguments such as errors, rate:line and "SELECT …":bars, whose format comes as a word of its own.
func (s *Session) parseWatched(st *ast.Command) (all []watched, err error) {
	for _, arg := range st.Args {
		w := watched{text: arg}
		if i := strings.LastIndexByte(arg, ':'); i >= 0 && slices.Contains(setting.Formats, strings.ToLower(arg[i+1:])) {
			w = watched{text: arg[:i], format: render.Format(strings.ToLower(arg[i+1:]))}
		}
		switch {
		case w.format != "" && !w.format.CanBeLive(), w.format == "" && isNameWithSuffix(arg):
			return nil, st.Errorf("%q names no way to draw a view; end it with :table, :bars, :line or :record", arg)
		case w.text == "" && len(all) > 0:
			all[len(all)-1].format = w.format
			continue
		case len(all) == mostWatched:
			return nil, st.Errorf(".watch shows at most %d views", mostWatched)
		}
		if w.query, err = s.queryOf(st, w.text); err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

func isNameWithSuffix(arg string) bool {
	return strings.Contains(arg, ":") && !strings.ContainsAny(arg, " '(")
}

// queryOf parses a query, or something that FROM can name.
func (s *Session) queryOf(st *ast.Command, text string) (*ast.QueryStatement, error) {
	words := strings.Fields(text)
	isStatement := func(word string) bool { return strings.EqualFold(word, words[0]) }
	if o := s.Runtime.Catalog.Relations.Find(text); o != nil {
		text = "FROM " + quoteName(o.Name)
	} else if len(words) == 1 && isStatement("SELECT") {
		return nil, st.Errorf(`a query needs quotes here, as in .watch "SELECT count(*) FROM logs"`)
	} else if len(words) < 2 || !slices.ContainsFunc(parser.StatementWords(), isStatement) {
		text = "FROM " + text
	}
	var query *ast.QueryStatement
	statements := 0
	for statement, err := range parser.Statements(&ast.Source{Text: text}, s.config.Variables) {
		if statements++; err != nil {
			return nil, err
		}
		query, _ = statement.(*ast.QueryStatement)
	}
	if query != nil && statements == 1 {
		query.EmitChanges = true // or it would read a materialized view as it stands, and end
		return query, nil
	}
	return nil, st.Errorf(".watch takes views and queries, and %q is neither", secret.Mask(text))
}

func (s *Session) runInPane(ctx context.Context, w watched, pane *render.Pane) error {
	results := panePrinter{s.Printer(), w.format != ""}
	results.pane = pane
	if w.format == "" {
		if w.format = render.Format(setting.Format.Of(s.settings.Values)); !w.format.CanBeLive() {
			w.format = render.Table
		}
	}
	settings, err := s.settings.With(option.Given{Name: setting.Format.Name, Value: string(w.format)})
	for _, spec := range []option.Spec{setting.Emit.Spec, setting.Checkpoint.Spec} { // a pane shows the whole result, and keeps nothing
		if err == nil {
			settings, err = settings.WithDefault(spec, setting.Settings{})
		}
	}
	if err != nil {
		return err
	}
	x := s.begin(ctx, results)
	x.Settings = settings
	return x.Run(w.query)
}

// panePrinter is the runtime.Results of one pane.
type panePrinter struct {
	Printer
	formatChosen bool // for this pane, and not only by .mode
}

// Open shows a table if the session's kind of chart does not suit the result.
func (p panePrinter) Open(r runtime.Result) (engine.Sink, error) {
	options := p.options(r.Settings)
	options.Live = true
	sink, err := render.NewSink(p.Console, resultOf(r), options)
	if err != nil && !p.formatChosen {
		options.Format = render.Table
		return render.NewSink(p.Console, resultOf(r), options)
	}
	return sink, err
}
