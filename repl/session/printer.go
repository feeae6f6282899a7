package session

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/setting"
)

// Printer is the runtime.Results and the runtime.Display of a console.
type Printer struct {
	*render.Console
	atPrompt bool
	pane     *render.Pane // or nil
}

// Printer returns the printer of the session's console.
func (s *Session) Printer() Printer {
	return Printer{Console: s.config.Console, atPrompt: s.config.Interactive}
}

func (p Printer) options(s setting.Settings) render.Options {
	v := s.Values
	return render.Options{
		Format: render.Format(setting.Format.Of(v)), Emit: render.Emit(setting.Emit.Of(v)), Zone: setting.TimeZone.Of(v), AtPrompt: p.atPrompt, Pane: p.pane,
	}
}

func resultOf(r runtime.Result) render.Result {
	order := [...]render.Order{
		physical.Unordered: render.SortEachBatch, physical.InputOrder: render.AsTheyCome,
		physical.SortedByBatch: render.SortEachBatch, physical.SortedWhole: render.SortWhole,
	}[r.Order]
	result := render.Result{Columns: r.Columns, Order: order, SortKeys: r.Sort, Updating: r.Updating, Finite: r.Ends, HoldsBack: r.HoldsBack}
	if len(r.Keys) > 0 {
		result.Key = r.Keys[0]
	}
	return result
}

// Open implements runtime.Results.
func (p Printer) Open(r runtime.Result) (engine.Sink, error) {
	options := p.options(r.Settings)
	options.Title, options.Live = r.Title, !r.ReadsKeyboard
	return render.NewSink(p.Console, resultOf(r), options)
}

// ShowsWhole implements runtime.Results.
func (p Printer) ShowsWhole(r runtime.Result) bool {
	return p.options(r.Settings).ShowsWhole(resultOf(r))
}

// TakesRest implements runtime.Results.
func (p Printer) TakesRest(r runtime.Result) bool {
	options := p.options(r.Settings)
	options.Live = !r.ReadsKeyboard
	return options.TakesRest(p.Console)
}

// Rows implements runtime.Results.
func (p Printer) Rows(s setting.Settings, columns []column.Field, rows *column.Chunk) error {
	return render.Print(p.Console, columns, rows, p.options(s))
}

// Note implements runtime.Results.
func (p Printer) Note(message string) { p.Notef("%s", message) }

// Watch implements runtime.Display, with a status line and either open windows or a progress bar.
func (p Printer) Watch(j *runtime.Job) (scheduler.Listener, func()) {
	outputs := j.Graph.Outputs()
	if len(outputs) == 1 && !j.Finite {
		render.ShowOpenRows(outputs[0])
	}
	progress := p.Progress()
	return func(e scheduler.Event) {
		if _, ok := e.(scheduler.BatchCompleted); ok && len(outputs) == 1 {
			render.Status(j.Monitor.Latest()).Report(outputs[0])
		}
		if j.Finite {
			progress(e)
		}
	}, p.EndProgress
}
