package runtime

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/repl/runtime/reject"
)

// widening lets a finite statement start again with a wider type, when a value does not
// fit one that was inferred, for as long as nobody can have seen any of its result.
type widening struct {
	results Results
	writes  int64 // of the results, at the start
	// streaming is set if rows are printed while later ones are still being decoded.
	streaming bool
	committed atomic.Bool
	// refused has the mismatches whose wider types the statement could not be planned with.
	refused []*format.TypeMismatch
	// allFieldsOf has the tables for whose new fields it starts again. Such a field counts as a mismatch in the column.Rest.
	allFieldsOf []string

	mu       sync.Mutex
	mismatch *format.TypeMismatch // the earliest
	position int64
	place    string
}

// newWidening wraps a pipeline's sinks, to learn when one has committed rows.
func newWidening(results Results, p *pipeline, refused []*format.TypeMismatch) *widening {
	w := &widening{results: results, writes: results.Writes(), refused: refused}
	for i, o := range p.outputs {
		planned := p.plan.Outputs[i]
		if p.scope.startsAgainForFields(o, planned, p.checkpointed) {
			w.allFieldsOf = append(w.allFieldsOf, xslices.Filter(o.query.AllFieldsOf, p.scope.isUnsurveyed)...)
		}
		switch {
		case o.isResult:
			w.streaming = w.streaming || showsAsItComes(planned)
		case !o.creates || o.Table.Rows == nil: // a new table in memory is seen only once it is declared
			p.outputs[i].open = func(planned physical.Output, mode openMode) (engine.Sink, error) {
				sink, err := o.open(planned, mode)
				if drafted, ok := sink.(connectors.Drafted); err != nil || ok && drafted.IsDraft() {
					return sink, err
				} else if mode.checkpointed { // a wrapper would hide what the sink can do
					w.committed.Store(true)
					return sink, nil
				}
				return &watchedSink{Sink: sink, committed: &w.committed}, nil
			}
		}
	}
	return w
}

type watchedSink struct {
	engine.Sink
	written   atomic.Bool
	committed *atomic.Bool
}

func (s *watchedSink) Unwrap() engine.Sink { return s.Sink }

func (s *watchedSink) NewWriter() engine.Writer {
	writer := s.Sink.NewWriter()
	return func(out *engine.WriteQueue, c *column.Chunk) error {
		err := writer(out, c)
		if out.Bytes() > 0 {
			s.written.Store(true)
		}
		return err
	}
}

func (s *watchedSink) Commit(b *engine.Batch) error {
	if s.written.Load() {
		s.committed.Store(true)
	}
	return s.Sink.Commit(b)
}

// Disable implements reject.Retry. It and the other methods accept a nil widening, which never starts again.
func (w *widening) Disable() {
	if w != nil {
		w.committed.Store(true)
	}
}

func (w *widening) unobserved() bool { return !w.committed.Load() && w.results.Writes() == w.writes }

// Claim reports whether a bad record should stop the job so that it can start again. One
// that could be skipped does so only if no row can be printed before the job has stopped.
func (w *widening) Claim(r engine.Record, cause error, skippable bool) bool {
	mismatch, ok := errors.AsType[*format.TypeMismatch](cause)
	if w == nil || !ok || skippable && w.streaming || !w.unobserved() || hasWidening(w.refused, mismatch) {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.mismatch == nil || r.Position < w.position {
		w.mismatch, w.position = mismatch, r.Position
		w.place, _ = reject.Locate(r)
	}
	return true
}

// CanWiden implements connectors.Restarter.
func (w *widening) CanWiden(table, name string) bool {
	isRefused := func(m *format.TypeMismatch) bool { return m.Table == table && m.Wider.Name == name }
	return w != nil && w.unobserved() && !slices.ContainsFunc(w.refused, isRefused)
}

// ClaimNewField implements connectors.Restarter.
func (w *widening) ClaimNewField(table string) bool {
	return w != nil && slices.Contains(w.allFieldsOf, table) && w.Claim(engine.Record{}, &format.TypeMismatch{Table: table, Wider: column.Rest()}, false)
}

// Pending reports, once the job has ended, whether it is to start again.
func (w *widening) Pending() bool { return w != nil && w.mismatch != nil && w.unobserved() }

// becomesText reports whether a column that has had values of another type is now read as text.
func (w *widening) becomesText() bool {
	wider := w.mismatch.Wider
	return wider.Type.Kind == column.String && !wider.IsRest() && !errors.Is(w.mismatch.Cause, format.ErrFirstValue)
}
