// Package groupby holds the operators of GROUP BY. Each worker pre-aggregates its share of a batch, and the partial
// results are then merged into the key groups. The aggregate functions themselves are in engine/aggregate.
package groupby

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Spec describes an aggregate. It emits -A(old) + A(new) for each group whose result a batch changes or, if
// groups close, A(final) once. A group leaves the state with its last row, or as Retention
// says. With no keys there is always exactly one group. The output has the keys, then the calls.
type Spec struct {
	Input []column.Type
	Keys  []int
	Calls []aggregate.Call
	// Updating and InOrder describe the input: see aggregate.Mode.
	Updating, InOrder bool
	operator.Retention
	// Panes, if set, groups by the windows that contain the first key, which is a time. Retention's Frontier
	// is then that column's. Each row is aggregated once, into its pane: a slice of time that no window boundary
	// crosses. In the output, window_start, window_end and window_time replace the first key.
	Panes *window.Spec
	// Sets, if set, aggregates each row into several grouping sets. It cannot be combined with Panes.
	Sets *GroupingSets
	// InputEnd, if set, reaches the end of time when the input ends. Until then, nothing is emitted in
	// batches that have DeferOutput. The first other batch adds every group.
	// It must be nil under a checkpoint, since loaded groups count as emitted.
	InputEnd engine.Frontier
	// Once is set, with InputEnd, if no input follows the batch that adds every group. The groups are then freed.
	Once bool
}

type aggregator struct {
	Spec
	operator.KeyedState[*groupShard]
	locks   [state.KeyGroups]sync.Mutex // only for merging early
	output  []column.Type
	workers engine.PerWorker[aggregateWorker]
	// deferring is set while all output is deferred (see InputEnd), and wasDeferring is its value when the batch began.
	deferring, wasDeferring bool
	revised                 atomic.Int64 // in bytes
	// freed is what Once has freed in this batch.
	freed [state.KeyGroups]engine.StateSize
}

type aggregateWorker struct {
	partial
	merges   []mergeList // by partial
	ids, due []int32
	results  resultWriter
	window   *groupTable // the panes of one window, merged
	starts   []int64     // of panes, by id

	buffer       rowBuffer
	bufferedKeys state.Keys
	bypassing    int  // how many more rows go to the buffer
	keepsHotKeys bool // and whether those that the partial has keys for are left out
	maxBuffered  int
	// The groups and distinct values that the buffered rows of the last key group added.
	addedKeys, addedValues int
}

// New returns the operator that spec describes.
func New(spec Spec) engine.Operator {
	if len(spec.Keys) == 0 {
		spec.TTL = 0
	}
	op := &aggregator{Spec: spec, deferring: spec.InputEnd != nil, output: xslices.Pick(spec.Input, spec.Keys)}
	if spec.Panes != nil {
		op.output = slices.Insert(op.output, 0, op.output[0], op.output[0])
	}
	keyColumns := len(op.output)
	for _, call := range spec.Calls {
		op.output = append(op.output, call.Function.Type)
	}
	mode := aggregate.Mode{
		Updating: spec.Updating, InOrder: spec.InOrder && spec.Panes == nil,
		Lasting: spec.Frontier == nil && spec.TTL == 0, ReadOnce: spec.Once,
	}
	op.ExpireBy(spec.Retention, func(shard *groupShard) *state.Timers { return &shard.timers })
	newShard := func() *groupShard {
		return &groupShard{groupTable: groupTable{groups: aggregate.NewGroups(spec.Calls, mode)}}
	}
	op.Init("aggregate", 1, newShard)
	op.workers.New = func() *aggregateWorker {
		w := &aggregateWorker{results: newResultWriter(op.output, keyColumns, spec.Panes), window: &newShard().groupTable}
		w.maxEntries, w.buffer = minPartialEntries, newRowBuffer(&spec)
		w.groups = aggregate.NewGroups(spec.Calls, aggregate.Mode{Updating: spec.Updating, Partial: true, ReadOnce: spec.Once})
		return w
	}
	return op
}

// Revised implements engine.Reviser. It is zero if groups close, because larger batches would keep them in the state for longer.
func (op *aggregator) Revised() int64 {
	if op.Frontier != nil {
		return 0
	} else if op.deferring { // each batch costs a merge, and shows nothing
		return math.MaxInt32
	}
	return op.revised.Load() / rowBytes
}

func (op *aggregator) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.revised.Store(0)
	clear(op.freed[:])
	if op.Once && op.wasDeferring && !op.deferring { // the last batch emitted everything
		op.workers = engine.PerWorker[aggregateWorker]{New: op.workers.New}
	}
	op.wasDeferring = op.deferring
	partials, err := op.preAggregate(b, parents[0])
	if err != nil {
		return engine.Delta{}, err
	}
	horizon := op.Horizon(b)
	op.deferring = op.defers(b)
	emitsAll := op.wasDeferring && !op.deferring
	var buffers []*rowBuffer
	if !op.deferring {
		buffers = op.takeBuffers()
	}
	hasInput := func(group int) bool {
		return slices.ContainsFunc(partials, func(p *partial) bool { return len(p.byKeyGroup[group]) > 0 }) ||
			slices.ContainsFunc(buffers, func(r *rowBuffer) bool { return len(r.byKeyGroup[group]) > 0 })
	}
	due := func(shard *groupShard) bool {
		return emitsAll || len(shard.touched.IDs) > 0 || shard.timers.MayBeDue(horizon)
	}
	return op.Delta(hasInput, due, func(t engine.Task, group int, shard *groupShard, emit engine.Emit) error {
		w := op.workers.Of(t)
		if err := op.absorbAll(b, w, shard, buffers, group); err != nil {
			return err
		}
		if err := op.apply(b, w, shard, partials, group, emit); err != nil {
			return err
		}
		if emitsAll && op.Once && len(op.Keys) > 0 {
			op.freed[group] = op.SizeOf(group)
			op.Drop(group)
			return nil
		}
		return op.expire(b, w, &shard.groupTable, horizon, emit)
	}), nil
}

// defers reports whether a batch is to emit nothing, once its input has been read.
func (op *aggregator) defers(b *engine.Batch) bool {
	return op.deferring && b.DeferOutput && op.InputEnd(b, engine.BatchEnd) != engine.EndOfTime
}

// apply merges the workers' partial groups into a key group's, and emits the batch's updates.
func (op *aggregator) apply(b *engine.Batch, w *aggregateWorker, shard *groupShard, partials []*partial, group int, emit engine.Emit) error {
	defer shard.touched.Reset()
	old, err := op.merge(b, w, shard, partials, group)
	if err != nil || !op.EmitsUpdates() {
		return err
	}
	if err := op.findEmptied(w, shard); err != nil {
		return err
	}
	global := len(op.Keys) == 0
	for _, each := range append(shard.mergedEarly, old) {
		if err := w.results.emitUpdates(&shard.groupTable, each, global, emit); err != nil {
			return err
		}
	}
	shard.mergedEarly = nil
	shard.remove(w.ids)
	if !op.wasDeferring || op.deferring {
		return nil
	}
	w.ids = shard.inOutput(w.ids, column.AllRows(shard.keys.IDs()), global)
	return w.results.emitAll(&shard.groupTable, w.ids, emit)
}

// findEmptied sets w.ids to the touched groups that are to leave the state, having no rows.
func (op *aggregator) findEmptied(w *aggregateWorker, shard *groupShard) error {
	w.ids = w.ids[:0]
	for _, id := range shard.touched.IDs {
		rows := shard.groups.Rows(id)
		if rows < 0 && op.ErrAbsentRow() != nil {
			return op.ErrAbsentRow()
		}
		if rows <= 0 && len(op.Keys) > 0 {
			w.ids = append(w.ids, id)
		}
	}
	return nil
}

// expire frees the groups that are due, and emits those that close.
func (op *aggregator) expire(b *engine.Batch, w *aggregateWorker, shard *groupTable, horizon int64, emit engine.Emit) error {
	w.due = shard.timers.Expire(w.due[:0], horizon)
	if op.keepsPanes() {
		return op.closePanes(b, w, shard, horizon, emit)
	}
	if !op.EmitsUpdates() {
		if err := w.results.emitFinal(shard, w.due, emit); err != nil {
			return err
		}
	}
	shard.remove(w.due)
	return nil
}

func (op *aggregator) EnablePreview(downstream bool) bool {
	return op.TrackIf(op.NeedsPreview(downstream))
}

func (op *aggregator) Fork() (engine.Operator, error) { return op.ForkInto(New(op.Spec)) }
