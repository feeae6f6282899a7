package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/window"
)

// Window repeats each row for every window that holds its time. The output has the kept
// columns, then window_start, window_end and window_time, in the time column's type.
type Window struct {
	Input   []column.Type
	Keep    []int
	Time    int
	Windows window.Spec
	// Frontier, if set, is the time column's. Windows that it has closed are left out.
	Frontier engine.Frontier
}

// NewWindow returns the operator that spec describes.
func NewWindow(spec Window) engine.Operator {
	return NewTransform(func() Step {
		t := spec.Input[spec.Time]
		return (&windowAssigner{Window: spec, out: newExpandedChunk(spec.Input, spec.Keep, t, t, t)}).step
	})
}

type windowAssigner struct {
	Window
	out     *expandedChunk
	rows    []int32
	windows []window.Window

	// Rows mostly come in time order, so most share the windows of the row before.
	pane        window.Window
	paneWindows []window.Window
}

func (w *windowAssigner) step(b *engine.Batch, _ engine.Task, in *column.Chunk, emit engine.Emit) error {
	closed := ClosedBefore(b, w.Frontier)
	w.pane = window.Window{}
	times := in.Columns[w.Time]
	for row, t := range times.Ints[:in.Len] {
		if times.IsNull(row) {
			if err := b.Rejects.Bad(engine.RecordOf(in, row), ErrNoTime); err != nil {
				return err
			}
			continue
		}
		if !w.pane.Holds(t) {
			w.pane, w.paneWindows = w.Windows.Pane(t), w.paneWindows[:0]
			for each := range w.Windows.Containing(t, closed) {
				w.paneWindows = append(w.paneWindows, each)
			}
		}
		for _, each := range w.paneWindows {
			w.rows, w.windows = append(w.rows, int32(row)), append(w.windows, each)
		}
		if len(w.rows) >= 2*column.ChunkRows {
			if err := w.flush(in, emit); err != nil {
				return err
			}
		}
	}
	return w.flush(in, emit)
}

func (w *windowAssigner) flush(in *column.Chunk, emit engine.Emit) error {
	SetWindowBounds(w.out.added, w.windows)
	rows := w.rows
	w.rows, w.windows = w.rows[:0], w.windows[:0]
	return w.out.emit(in, rows, emit)
}

// SetWindowBounds makes three vectors hold the start, end and time of each window.
func SetWindowBounds(out []*column.Vector, windows []window.Window) {
	for bound, v := range out {
		v.Reset(len(windows))
		for i, w := range windows {
			v.Ints[i] = window.Bound(bound).Of(w)
		}
	}
}
