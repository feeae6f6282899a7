package flink

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/flinksql"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/setting"
)

// Exported is some scripts as jobs for Flink.
type Exported struct {
	Jobs    []*flinksql.Job
	Secrets *flinksql.Secrets
	// Printing has, for each job, the settings by which its result is to be shown.
	Printing []setting.Settings
}

// exporter runs the statements that only declare things or fill tables in memory, and writes the rest for Flink.
type exporter struct {
	Exported
	rt      *runtime.Runtime
	session *session.Session
	// own holds the settings of Flink's that have no effect here.
	own []flinksql.Option
}

// Export translates scripts, whose paths start from dir. It looks at sources to infer their columns, and writes to no sink.
func Export(ctx context.Context, dir string, config session.Config, scripts ...*ast.Source) (Exported, error) {
	x := &exporter{rt: runtime.New(runtime.Config{Dir: dir, CheckpointDir: new("")})}
	x.session = session.New(x.rt, config)
	x.Secrets, x.session.Intercept = flinksql.NewSecrets(parser.Variables{Values: config.Variables.Values, Env: x.rt.Secrets.Watch(config.Variables.Env)}), x.take
	if err := x.session.RunScripts(ctx, scripts...); err != nil {
		return Exported{}, err
	} else if err := context.Cause(ctx); err != nil {
		return Exported{}, err
	} else if len(x.Jobs) == 0 {
		return Exported{}, errors.New("there is nothing for Flink to run; add a SELECT, or an INSERT into a table with a connector")
	}
	return x.Exported, nil
}

// Print writes the jobs as one script. Only a terminal gets it with control characters escaped.
func (e Exported) Print(console *render.Console) error {
	script := flinksql.Script(e.Jobs)
	if console.IsTerminal() {
		return console.Text(script)
	}
	_, err := console.Write([]byte(script + "\n"))
	return err
}

// take exports a statement, or else runs it here.
func (x *exporter) take(e *runtime.Execution, statement ast.Statement) error {
	switch st := statement.(type) {
	case *ast.QueryStatement, *ast.StatementSet, *ast.Copy:
		return x.export(e, st)
	case *ast.Insert:
		if o := x.rt.Catalog.Relations.Find(st.Table.Name); o == nil || o.Rows == nil {
			return x.export(e, st)
		}
		return fillInMemory(e, st)
	case *ast.CreateTable:
		if st.Query != nil && st.Options != nil {
			return x.export(e, st)
		} else if st.Query != nil {
			return fillInMemory(e, st)
		}
	case *ast.CreateView: // Flink keeps a view up to date within each job that reads it
		st.Materialized = false
	case *ast.CreateAlert:
		return st.Name.Errorf("cannot export an alert to Flink, which has none; run it with streamsql, or INSERT its query into a table with a connector")
	case *ast.Drop:
		if st.Kind == ast.MaterializedViewObject {
			st.Kind = ast.ViewObject
		}
	case *ast.Set:
		if st.Option == nil {
			return nil
		} else if isFlinksOwn(st.Option.Key) {
			value, err := x.text(*st.Option)
			x.own = append(x.withoutOwn(st.Option.Key), flinksql.Option{Key: st.Option.Key, Value: value})
			return err
		}
	case *ast.Reset:
		if x.own = x.withoutOwn(st.Key); isFlinksOwn(st.Key) {
			return nil
		}
	case *ast.Explain, *ast.Show, *ast.ShowCreate, *ast.Describe, *ast.StartJob, *ast.StopJob:
		return st.Pos().Errorf("cannot export this statement to Flink: it is about streamsql itself; leave it out")
	}
	return x.session.Dispatch(e, statement)
}

func isFlinksOwn(key string) bool {
	_, ours := setting.Find(key)
	family, ok := setting.FindForeign(key)
	return !ours && ok && family.Harmless
}

// withoutOwn returns Flink's settings less one or, given no key, none of them.
func (x *exporter) withoutOwn(key string) []flinksql.Option {
	return slices.DeleteFunc(slices.Clone(x.own), func(o flinksql.Option) bool { return key == "" || o.Key == key })
}

// fillInMemory runs a statement here, unless it would load memory from outside: the rows would go stale in the export.
func fillInMemory(e *runtime.Execution, st ast.Statement) error {
	sc := e.NewScope()
	if _, err := sc.BindOutputs(st); err != nil {
		return err
	} else if sc.ReadsExternal() {
		return st.Pos().Errorf("cannot export this statement to Flink: it has no tables in memory to load; use CREATE VIEW, or give the table a connector")
	}
	return e.Run(st)
}

func (x *exporter) export(e *runtime.Execution, st ast.Statement) error {
	settings, err := x.flinkSettings(e.Settings.Values)
	if err != nil {
		return st.Pos().Errorf("%w", err)
	}
	e.Inference.Strict = true
	var outputs []flinksql.Output
	var created *runtime.Object
	err = e.Retry(func(sc *runtime.Scope) (err error) {
		outputs, created, err = (&exportScope{sc, x}).bind(st)
		return err
	})
	if err != nil || len(outputs) == 0 {
		return err
	}
	job, err := flinksql.Export(flinksql.Request{Outputs: outputs, Env: e.Settings.Env(), Settings: settings, Secrets: x.Secrets, Earlier: x.Jobs})
	if refusal, ok := errors.AsType[*flinksql.Refusal](err); ok {
		return x.spanOf(refusal.Subject, st).Errorf("%w", err)
	}
	x.Jobs, x.Printing = append(x.Jobs, job), append(x.Printing, e.Settings.Printing())
	if created != nil {
		return x.rt.Declare(created)
	}
	return nil
}

func (x *exporter) flinkSettings(v option.Values) (flinksql.Settings, error) {
	settings := flinksql.Settings{
		Parallelism: setting.Parallelism.Of(v), StateTTL: setting.StateTTL.Of(v), IdleTimeout: setting.IdleTimeout.Of(v), CheckpointInterval: setting.CheckpointInterval.Of(v), Own: x.own,
	}
	for _, lacking := range []struct {
		option.Spec
		set, ifEndless bool
		reason         string
	}{
		{setting.OnError.Spec, setting.OnError.Of(v) == setting.Skip, false, "Flink cannot skip a row that fails; use TRY_CAST, or a format's ignore-parse-errors"},
		{setting.DeadLetter.Spec, setting.DeadLetter.Of(v) != "", false, "Flink keeps no skipped records"},
		{setting.OnLate.Spec, setting.OnLate.Of(v) == setting.Fail, true, "Flink drops a late row, and cannot fail on one"},
		{setting.Once.Spec, setting.Once.Of(v), true, "Flink cannot stop with windows left open; bound the source instead"},
		{setting.IdleAdvance.Spec, setting.IdleAdvance.Of(v), true, "Flink's event time never follows the clock"},
		{setting.AllowedLateness.Spec, setting.AllowedLateness.Of(v) > 0, true, "Flink's window functions never correct a closed window; lengthen the watermark's delay instead"},
		{setting.EarlyResults.Spec, setting.EarlyResults.Of(v), true, "Flink gives a window's result only once; drop the watermark to have it update"},
	} {
		if refusal := (&flinksql.Refusal{Subject: "the setting " + lacking.Name, Reason: lacking.reason}); lacking.set && lacking.ifEndless {
			settings.IfEndless = refusal
		} else if lacking.set {
			return settings, refusal
		}
	}
	if folder := setting.Checkpoint.Of(v); folder != "" {
		path, err := filepath.Abs(x.rt.Path(folder))
		if settings.Checkpoint = flinksql.Plain(path); setting.Checkpoint.Given(v).Secret {
			settings.Checkpoint = x.Secrets.Withhold("checkpoint folder", path)
		}
		return settings, err
	}
	return settings, nil
}

func notOnFlink(at ast.Span, subject, reason string) error {
	return at.Errorf("%w", &flinksql.Refusal{Subject: subject, Reason: reason})
}

// spanOf finds where the subject of a refusal is written: in the statement, or else in something declared.
// A plan keeps no places, so it goes by the words.
func (x *exporter) spanOf(subject string, st ast.Statement) ast.Span {
	words := []string{subject}
	if f, ok := function.Lookup(strings.ToLower(subject)); ok {
		words = append(words, f.Aliases...)
	} else if f, ok := aggregate.Lookup(strings.ToLower(subject)); ok {
		words = append(words, f.Aliases...)
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(strings.ToValidUTF8(word, ""))
	}
	pattern := regexp.MustCompile(`(?i)(?:^|\W)(` + strings.Join(words, "|") + `)(?:\W|$)|--.*|/\*(?s:.*?)\*/`)
	spans := []ast.Span{st.Pos()}
	for _, o := range slices.Concat(x.rt.Catalog.Functions.All(), x.rt.Catalog.Relations.All()) {
		spans = append(spans, o.Declaration.Pos())
	}
	for _, span := range spans {
		for _, match := range pattern.FindAllStringSubmatchIndex(span.Text(), -1) {
			if match[2] >= 0 {
				return ast.Span{Source: span.Source, Start: span.Start + match[2], End: span.Start + match[3]}
			}
		}
	}
	return st.Pos()
}
