package operator

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/window"
)

// A group of an aggregate over panes is one pane of one key. Its timer is due when the
// next window that holds it closes, and it is freed when the last one has.

// armPane sets a pane's timer, given the frontier up to which windows have been emitted.
func (op *aggregator) armPane(own *groupTable, id int32, closed int64) {
	start, _ := own.pane(id)
	own.timers.Set(id, op.Panes.FirstOpen(max(start, closed)).End-1)
}

// closePanes emits, in order, the windows up to the frontier that hold any of the panes in w.due.
func (op *aggregator) closePanes(b *engine.Batch, w *aggregateWorker, own *groupTable, frontier int64, emit engine.Emit) error {
	w.starts = state.Grown(w.starts, own.keys.IDs())
	for _, id := range w.due {
		w.starts[id], _ = own.pane(id)
	}
	if op.Panes.Kind == window.Tumble { // each pane is a window
		err := w.emitWindows(own, w.due, window.Bounds-1, emit, func(id int32) window.Window { return op.Panes.FirstOpen(w.starts[id]) })
		own.remove(w.due)
		return err
	}
	startOf := func(id int32) int64 { return w.starts[id] }
	slices.SortFunc(w.due, func(x, y int32) int { return cmp.Compare(startOf(x), startOf(y)) })
	// panes[:held] are those that began before the last window ended.
	panes, held, closed := w.due, 0, op.Frontier(b, engine.BatchStart)
	for len(panes) > 0 {
		next := op.Panes.FirstOpen(max(closed, startOf(panes[0])))
		if done := countWhile(panes, func(id int32) bool { return startOf(id) < next.Start }); done > 0 {
			own.remove(panes[:done])
			panes, held = panes[done:], max(held-done, 0)
			continue
		}
		if next.End > frontier {
			break
		}
		held += countWhile(panes[held:], func(id int32) bool { return startOf(id) < next.End })
		if err := w.emitMerged(own, next, panes[:held], emit); err != nil {
			return err
		}
		if closed = next.End; op.Panes.Kind == window.Cumulate {
			folded := w.foldPanes(own, panes[:held])
			panes, held = panes[folded:], held-folded
		}
	}
	for _, id := range panes {
		op.armPane(own, id, closed)
	}
	return nil
}

func countWhile(ids []int32, test func(int32) bool) int {
	if i := slices.IndexFunc(ids, func(id int32) bool { return !test(id) }); i >= 0 {
		return i
	}
	return len(ids)
}

// emitMerged merges a window's panes by key. It leaves each pane's merged group in w.ids.
func (w *aggregateWorker) emitMerged(own *groupTable, bounds window.Window, panes []int32, emit engine.Emit) error {
	w.keys = w.keys[:0]
	for _, id := range panes {
		_, rest := own.pane(id)
		w.keys = append(w.keys, rest)
	}
	merged := w.window
	merged.reset()
	w.ids = merged.keys.InternAll(w.ids[:0], w.keys)
	merged.groups.Grow(merged.keys.IDs())
	merged.groups.Merge(w.ids, own.groups, panes)
	return w.emitWindows(merged, column.AllRows(merged.keys.IDs()), window.Bounds, emit, func(int32) window.Window { return bounds })
}

// emitWindows emits groups whose keys fill the output's columns from the given one.
func (w *aggregateWorker) emitWindows(g *groupTable, ids []int32, keysFrom int, emit engine.Emit, windowOf func(int32) window.Window) error {
	r := &w.results
	r.have = g.withRows(r.have, ids, false)
	for run := range slices.Chunk(r.have, column.ChunkRows) {
		if err := r.load(r.after, keysFrom, g, run); err != nil {
			return err
		}
		w.bounds = w.bounds[:0]
		for _, id := range run {
			w.bounds = append(w.bounds, windowOf(id))
		}
		setBounds(r.after.Columns[:window.Bounds], w.bounds)
		if err := emit(r.after); err != nil {
			return err
		}
	}
	return nil
}

// foldPanes merges each key's panes into its last, since every later step of a CUMULATE
// needs them all. It moves the survivors to the end of panes and returns how many went.
func (w *aggregateWorker) foldPanes(own *groupTable, panes []int32) int {
	survivor := make([]int32, w.window.keys.IDs())
	for i, id := range panes {
		survivor[w.ids[i]] = id
	}
	var into, from []int32
	kept := len(panes)
	for i, id := range slices.Backward(panes) {
		if last := survivor[w.ids[i]]; last != id {
			into, from = append(into, last), append(from, id)
		} else {
			kept--
			panes[kept] = id
		}
	}
	own.groups.Merge(into, own.groups, from)
	own.remove(from)
	return kept
}
