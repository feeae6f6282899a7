package groupby

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/timeline"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
)

// SessionSpec describes a timeline.Session over append-only input, followed by GROUP BY its partition and bounds.
// It keeps accumulators for each session instead of rows, and frees them as Retention says.
// The output has the partition's columns, window_start, window_end and window_time, then the calls.
type SessionSpec struct {
	timeline.Session
	Calls []aggregate.Call
}

// NewSession returns the operator that spec describes.
func NewSession(spec SessionSpec) engine.Operator {
	op := &sessionAggregator{SessionSpec: spec}
	t := spec.Input[spec.Time]
	output := append(xslices.Pick(spec.Input, spec.Partition), t, t, t)
	for _, call := range spec.Calls {
		output = append(output, call.Function.Type)
	}
	op.ExpireBy(spec.Retention, func(shard *openSessions) *state.Timers { return &shard.timers })
	op.Init("session aggregate", 1, func() *openSessions { return &openSessions{groups: aggregate.NewGroups(spec.Calls, aggregate.Mode{})} })
	op.workers.New = func() *sessionWorker {
		w := &sessionWorker{op: op, out: column.NewChunk(output), differ: operator.NewDiffer(output)}
		w.partials.groups = aggregate.NewGroups(spec.Calls, aggregate.Mode{Partial: true})
		return w
	}
	return op
}

type sessionAggregator struct {
	SessionSpec
	operator.KeyedState[*openSessions]
	workers engine.PerWorker[sessionWorker]
}

type sessionWorker struct {
	op       *sessionAggregator
	partials partialSessions
	differ   *operator.Differ

	incoming   []incomingSession
	keyIDs     []int32
	into, from []int32
	touched    state.Touched
	ids        []int32
	keys       [][]byte
	windows    []window.Window
	out        *column.Chunk
}

// incomingSession is a worker's partial session, about to be merged into a stored one.
type incomingSession struct {
	window.Window
	key, worker, partial, session int32
}

func (op *sessionAggregator) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	for _, w := range op.workers.All() {
		w.partials.reset()
	}
	err := b.Drain(parents[0], func(t engine.Task, c *column.Chunk) error {
		return op.workers.Of(t).partials.add(b, &op.Session, c)
	})
	if err != nil {
		return engine.Delta{}, err
	}
	senders, horizon := op.workers.All(), op.Horizon(b)
	err = b.Run(len(senders), func(t engine.Task) error {
		senders[t.Part].partials.groups.Seal()
		return nil
	})
	hasInput := func(group int) bool {
		return slices.ContainsFunc(senders, func(w *sessionWorker) bool { return len(w.partials.byKeyGroup[group]) > 0 })
	}
	return op.Delta(hasInput, op.TimersDue(horizon), func(t engine.Task, group int, shard *openSessions, emit engine.Emit) error {
		w := op.workers.Of(t)
		w.receive(shard, senders, group)
		if err := w.apply(b, shard, senders, emit); err != nil {
			return err
		}
		w.ids = shard.timers.Expire(w.ids[:0], horizon)
		if !op.EmitsUpdates() {
			if err := w.emit(shard, w.ids, emit); err != nil {
				return err
			}
		}
		shard.close(w.ids)
		return nil
	}), err
}

// receive sets w.incoming to a key group's partial sessions, ordered by start.
func (w *sessionWorker) receive(shard *openSessions, senders []*sessionWorker, group int) {
	w.incoming = w.incoming[:0]
	for worker, sender := range senders {
		theirs := &sender.partials
		w.keys = w.keys[:0]
		for _, id := range theirs.byKeyGroup[group] {
			w.keys = append(w.keys, theirs.keys.Key(theirs.all[id].key))
		}
		w.keyIDs = shard.keys.InternAll(w.keyIDs[:0], w.keys)
		for i, id := range theirs.byKeyGroup[group] {
			w.incoming = append(w.incoming, incomingSession{Window: theirs.all[id].Window, key: w.keyIDs[i], worker: int32(worker), partial: id})
		}
	}
	slices.SortFunc(w.incoming, func(x, y incomingSession) int { return cmp.Compare(x.Start, y.Start) })
}

// apply merges the incoming sessions into the stored ones, and emits the updates.
func (w *sessionWorker) apply(b *engine.Batch, shard *openSessions, senders []*sessionWorker, emit engine.Emit) error {
	if !w.op.EmitsUpdates() {
		w.merge(b, shard, senders)
		return nil
	}
	if err := w.emitOverlapped(shard, w.differ.Subtract); err != nil {
		return err
	}
	w.merge(b, shard, senders)
	if err := w.emitOverlapped(shard, w.differ.Add(emit)); err != nil {
		return err
	}
	return w.differ.Flush(emit)
}

// merge goes in order of start, so a stored session that one incoming session joins is never absorbed by a later one.
func (w *sessionWorker) merge(b *engine.Batch, shard *openSessions, senders []*sessionWorker) {
	for i := range w.incoming {
		a := &w.incoming[i]
		a.session = shard.insert(a.key, a.Window)
		if w.op.Frontier != nil {
			shard.timers.Set(a.session, shard.all[a.session].End)
		} else {
			w.op.SetTimer(b, &shard.timers, a.session, nil)
		}
	}
	for worker, sender := range senders {
		w.into, w.from = w.into[:0], w.from[:0]
		for _, a := range w.incoming {
			if int(a.worker) == worker {
				w.into, w.from = append(w.into, a.session), append(w.from, a.partial)
			}
		}
		shard.groups.Merge(w.into, sender.partials.groups, w.from)
	}
}

// emitOverlapped emits the stored sessions that overlap an incoming one.
func (w *sessionWorker) emitOverlapped(shard *openSessions, emit engine.Emit) error {
	w.touched.Reset()
	for _, a := range w.incoming {
		for _, id := range shard.overlapping(a.key, a.Window) {
			w.touched.Add(id)
		}
	}
	return w.emit(shard, w.touched.IDs, emit)
}

func (w *sessionWorker) emit(shard *openSessions, sessions []int32, emit engine.Emit) error {
	keys, rest := w.out.Columns[:len(w.op.Partition)], w.out.Columns[len(w.op.Partition):]
	bounds, calls := rest[:window.Bounds], rest[window.Bounds:]
	for run := range slices.Chunk(sessions, column.ChunkRows) {
		w.keys, w.windows = w.keys[:0], w.windows[:0]
		for _, id := range run {
			w.keys, w.windows = append(w.keys, shard.keys.Key(shard.all[id].key)), append(w.windows, shard.all[id].Window)
		}
		tuple.Decode(keys, w.keys)
		operator.SetWindowBounds(bounds, w.windows)
		if err := shard.groups.Result(run, calls); err != nil {
			return err
		}
		w.out.Len = len(run)
		if err := emit(w.out); err != nil {
			return err
		}
	}
	return nil
}

func (op *sessionAggregator) Partitioning() (spill.Partitioning, bool) {
	return spill.ByColumns(op.Partition)
}

func (op *sessionAggregator) Spawn() spill.Spillable {
	return NewSession(op.SessionSpec).(*sessionAggregator)
}

func (op *sessionAggregator) EnablePreview(downstream bool) bool {
	return op.TrackIf(op.NeedsPreview(downstream))
}

func (op *sessionAggregator) Fork() (engine.Operator, error) {
	return op.ForkInto(NewSession(op.SessionSpec))
}
