package timeline

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// An evaluator is what distinguishes one timeline operator from another. Each worker has its own.
type evaluator[S timelineState] interface {
	// route sends a chunk of one of the parents to the timeline.
	route(b *engine.Batch, parent int, o *exchange.Outbox, c *column.Chunk) error
	// affected returns the rows whose output may differ once rows are added or removed within changed.
	affected(shard S, s *rowRange, changed span) span
	// evaluate emits the current output of ranges that affected chose.
	evaluate(b *engine.Batch, shard S, ranges []rowRange, emit engine.Emit) error
	// release emits the output that is final now that the frontier is past each range, and sets keep to the rows still needed.
	release(b *engine.Batch, shard S, due []rowRange, frontier int64, keep []keptRows, emit engine.Emit) error
}

// A rewinder is an evaluator whose state refers to rows by ordinal.
type rewinder[S timelineState] interface {
	// rewind forgets a key's rows from an ordinal on, before they change.
	rewind(shard S, s *rowRange, ordinal int64)
}

// timelineOperator applies each batch to the timelines. If its result updates, it emits
// output(new) - output(old) for the rows that each key's changes affect. Both are computed from the
// stored rows, so each removal matches its addition without a stored copy of the output.
// If it has a frontier, it then releases the rows that the frontier has passed.
type timelineOperator[S timelineState] struct {
	operator.KeyedState[S]
	operator.Retention
	// lifetime frees a key once it has no rows waiting for the Frontier. If
	// only lifetime has a frontier, a key's whole output is emitted as it closes.
	lifetime operator.Retention
	// deferUntil is as groupby.Spec.InputEnd, and is nil once anything has been emitted.
	deferUntil engine.Frontier
	// once is set if no input follows the batch that ends the deferral. held measures what waits in the exchange until then.
	once bool
	held engine.StateSize
	// forkable is set if it can take part in a preview, and windowed if it can start one.
	forkable, windowed bool
	// replaceApply, if set, takes a key group's changes in place of timelineWorker.apply.
	replaceApply func(w *timelineWorker[S], b *engine.Batch, group int, shard S, emit engine.Emit) error
	// partitioning is nil unless it can spill.
	partitioning func() (spill.Partitioning, bool)
	remake       func() *timelineOperator[S]
	inputs       []*exchange.Exchange
	workers      engine.PerWorker[timelineWorker[S]]
}

type timelineWorker[S timelineState] struct {
	op        *timelineOperator[S]
	evaluator evaluator[S]
	differ    *operator.Differ

	inbox  exchange.SortedInbox
	merger state.BulkLoader
	ready  []*exchange.KeyChanges // keys whose new rows go straight to release, which stores those still needed
	ranges []rowRange
	edits  []localEdit
	memory rangeBuffer

	due, prefetched []int32
	keep            []keptRows
	unreleased      []unreleasedRows
	adding          [][]byte
}

func newTimelineOperator[S timelineState](
	kind string, parents int, output []column.Type, r, lifetime operator.Retention, newState func() S, newEvaluator func() evaluator[S],
) *timelineOperator[S] {
	op := &timelineOperator[S]{Retention: r, lifetime: lifetime}
	op.remake = func() *timelineOperator[S] {
		return newTimelineOperator(kind, parents, output, r, lifetime, newState, newEvaluator)
	}
	op.ExpireBy(lifetime, func(shard S) *state.Timers { return &shard.base().idle })
	for range parents {
		op.inputs = append(op.inputs, new(exchange.Exchange))
	}
	op.Init(kind, 1, newState)
	op.workers.New = func() *timelineWorker[S] {
		return &timelineWorker[S]{op: op, evaluator: newEvaluator(), differ: operator.NewDiffer(output)}
	}
	return op
}

func (op *timelineOperator[S]) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	for i, parent := range parents {
		err := op.inputs[i].Fill(b, parent, func(t engine.Task, o *exchange.Outbox, c *column.Chunk) error {
			return op.workers.Of(t).evaluator.route(b, i, o, c)
		})
		if err != nil {
			return engine.Delta{}, err
		}
	}
	if op.deferUntil != nil {
		return op.deferOutput(b), nil
	}
	frontier, stale := operator.Retention{Frontier: op.Frontier}.Horizon(b), op.lifetime.Horizon(b)
	due := func(shard S) bool {
		base := shard.base()
		ending := frontier == engine.EndOfTime && base.keys.Len() > 0
		return ending || base.timers.MayBeDue(frontier) || base.idle.MayBeDue(stale)
	}
	return op.Delta(op.hasInput, due, func(t engine.Task, group int, shard S, emit engine.Emit) error {
		w := op.workers.Of(t)
		if err := w.apply(b, group, shard, frontier, emit); err != nil {
			return err
		}
		if op.Early {
			emit = func(*column.Chunk) error { return nil }
		}
		if err := w.release(b, shard, frontier, emit); err != nil {
			return err
		}
		if frontier == engine.EndOfTime {
			op.Drop(group)
			return nil
		}
		return w.expire(b, shard, stale, emit)
	}), nil
}

func (op *timelineOperator[S]) hasInput(group int) bool {
	return slices.ContainsFunc(op.inputs, func(x *exchange.Exchange) bool { return x.HasChanges(group) })
}

// apply stores a key group's changes, and emits the updates that they cause.
func (w *timelineWorker[S]) apply(b *engine.Batch, group int, shard S, frontier int64, emit engine.Emit) error {
	if w.op.replaceApply != nil {
		return w.op.replaceApply(w, b, group, shard, emit)
	}
	base := shard.base()
	w.receive(group, base, w.op.inputs...)
	w.setTimers(b, base, frontier)
	if !w.op.EmitsUpdates() || !w.op.lifetime.EmitsUpdates() {
		return w.inbox.Store(&base.rows, w.op.lifetime.ErrAbsentRow())
	}
	if local, ok := w.evaluator.(localEvaluator); ok {
		return w.applyLocally(b, shard, local, emit)
	}
	revised, err := w.subtractOld(b, shard)
	if err != nil {
		return err
	}
	if err := w.inbox.Store(&base.rows, w.op.lifetime.ErrAbsentRow()); err != nil {
		return err
	}
	w.memory.reset()
	for i := range w.ranges {
		s := &w.ranges[i]
		extent, was := s.span, s.kept.to
		*s = base.rangeOf(s.key)
		s.load(span{extent.from, extent.to + s.kept.to - was}, &w.memory)
	}
	if err := w.evaluator.evaluate(b, shard, w.ranges[:revised], w.differ.Add(emit)); err != nil {
		return err
	}
	if err := w.evaluator.evaluate(b, shard, w.ranges[revised:], emit); err != nil {
		return err
	}
	for i := range w.ranges {
		if s := &w.ranges[i]; s.kept.len() == 0 {
			shard.forget(s.key)
		}
	}
	return w.differ.Flush(emit)
}

func (w *timelineWorker[S]) receive(group int, base *timeline, inputs ...*exchange.Exchange) {
	w.inbox.Receive(group, &base.keys, inputs...)
	base.progress = state.Grown(base.progress, base.keys.IDs())
}

// forgetEmpty forgets those of the keys last received that have no rows.
func (w *timelineWorker[S]) forgetEmpty(shard S) {
	for i := range w.inbox.ByKey {
		if key := w.inbox.ByKey[i].Key; shard.base().rows.Total(key) == 0 {
			shard.forget(key)
		}
	}
}

// setTimers sets the timers of the keys that have changes. A key whose first new row the frontier has passed goes to w.ready instead.
func (w *timelineWorker[S]) setTimers(b *engine.Batch, base *timeline, frontier int64) {
	w.ready = w.ready[:0]
	released := operator.ClosedBefore(b, w.op.Frontier)
	for i := range w.inbox.ByKey {
		a := &w.inbox.ByKey[i]
		if w.op.lifetime.Frontier != nil || w.op.lifetime.TTL > 0 {
			w.op.lifetime.SetTimer(b, &base.idle, a.Key, base.keys.Key(a.Key))
		}
		if w.op.Frontier == nil {
			continue
		}
		first := timedRow(a.Least).time()
		if a.Bypass = !w.op.Early && !a.Weighted && released <= first && first < frontier; a.Bypass {
			base.timers.Cancel(a.Key)
			w.ready = append(w.ready, a)
		} else if at, set := base.timers.Time(a.Key); !set || first < at {
			base.timers.Set(a.Key, first)
		}
	}
}

// subtractOld sets w.ranges to the rows that each key's changes affect, and subtracts their
// old output. It puts the non-empty ranges first, and returns how many those are.
func (w *timelineWorker[S]) subtractOld(b *engine.Batch, shard S) (revised int, err error) {
	changes := w.inbox.ByKey
	w.ranges = state.Extended(w.ranges[:0], len(changes))
	w.memory.reset()
	for i := range changes {
		a, s := &changes[i], &w.ranges[i]
		*s = shard.base().rangeOf(a.Key)
		end := s.after(s.to, a.Greatest)
		if s.load(w.evaluator.affected(shard, s, span{s.before(end, a.Least), end}), &w.memory); s.len() > 0 {
			*a, changes[revised], *s, w.ranges[revised] = changes[revised], *a, w.ranges[revised], *s
			revised++
		}
	}
	if err := w.evaluator.evaluate(b, shard, w.ranges[:revised], w.differ.Subtract); err != nil {
		return 0, err
	}
	if r, ok := w.evaluator.(rewinder[S]); ok {
		for i := range w.ranges {
			s := &w.ranges[i]
			r.rewind(shard, s, s.before(s.from, changes[i].Least))
		}
	}
	return revised, nil
}

// expire forgets the keys whose lifetime is over, unless they still have rows that wait for the frontier.
func (w *timelineWorker[S]) expire(b *engine.Batch, shard S, horizon int64, emit engine.Emit) error {
	base, lifetime := shard.base(), w.op.lifetime
	w.due = base.idle.Expire(w.due[:0], horizon)
	if w.op.Frontier == nil && !lifetime.EmitsUpdates() {
		if err := w.emitWhole(b, shard, w.due, emit); err != nil {
			return err
		}
	}
	for _, key := range w.due {
		switch _, waiting := base.timers.Time(key); {
		case !waiting:
			shard.forget(key)
		case lifetime.Frontier != nil:
			base.idle.Set(key, horizon)
		default:
			base.idle.Set(key, b.Time.UnixMicro())
		}
	}
	return nil
}

// emitWhole emits the output of all the rows of some keys.
func (w *timelineWorker[S]) emitWhole(b *engine.Batch, shard S, keys []int32, emit engine.Emit) error {
	w.ranges = w.ranges[:0]
	w.memory.reset()
	for _, key := range keys {
		s := shard.base().rangeOf(key)
		s.load(s.kept, &w.memory)
		w.ranges = append(w.ranges, s)
	}
	return w.evaluator.evaluate(b, shard, w.ranges, emit)
}

func (op *timelineOperator[S]) Wait() (engine.Wait, bool) {
	if op.Frontier == nil {
		return op.KeyedState.Wait()
	}
	watermark, ok := op.NextWatermark(op.Frontier, func(shard S) *state.Timers { return &shard.base().timers })
	return engine.Wait{Watermark: watermark}, ok
}

func (op *timelineOperator[S]) EnablePreview(downstream bool) bool {
	return op.TrackIf(op.forkable && (op.windowed || downstream) && (op.NeedsPreview(downstream) || op.lifetime.NeedsPreview(downstream)))
}

func (op *timelineOperator[S]) Fork() (engine.Operator, error) { return op.ForkInto(op.remake()) }
