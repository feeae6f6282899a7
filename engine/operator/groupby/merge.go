package groupby

import (
	"iter"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/state"
)

// groupShard holds a key group's groups, and notes which of them the current batch has changed.
type groupShard struct {
	groupTable
	touched state.Touched
	// mergedEarly has the old results of the groups that have changed before the last merge.
	mergedEarly []oldResults
}

// rowBytes converts bytes to rows for Revised: updating this many bytes of a long result costs as much as one short row.
const rowBytes = 64

// mergeList maps groups of a partial to groups of a shard: from[i] is merged into into[i].
type mergeList struct{ from, into []int32 }

// A partial is merged early when it reaches its maxEntries, which starts at the minimum. The bound rises while many
// of its groups are already in the state, because a larger partial would then absorb more rows.
const minPartialEntries, maxPartialEntries = 1 << 14, 1 << 20

// A partial that may be bypassed grows only within the cache. It is bypassed for some rows, and then tried again.
const maxCachedEntries, bypassedRows = 1 << 16, 1 << 20

// mergeEarly empties a worker's partial into the shards while the input is still being read,
// so that the partial stays in the cache and does not grow into a second copy of the state.
func (op *aggregator) mergeEarly(b *engine.Batch, t engine.Task, w *aggregateWorker) error {
	w.seal(&op.Spec)
	added := 0
	for group := range keyGroupsFor(b, t) {
		if len(w.byKeyGroup[group]) == 0 {
			continue
		}
		more, err := op.underLock(group, func(shard *groupShard) error {
			old, err := op.merge(b, w, shard, []*partial{&w.partial}, group)
			shard.keepOld(old)
			return err
		})
		if err != nil {
			return err
		}
		added += more
	}
	merged := w.entries() * op.Sets.count()
	known, mayBypass := merged-added, op.canBypass() && w.keys.Len() >= state.KeyGroups
	switch futile := 2*w.rows < 5*merged; {
	case mayBypass && (futile && known <= merged/4 || w.maxEntries >= maxCachedEntries && (futile || w.size() == w.keys.Len() && known > merged/4)):
		w.bypassing, w.maxEntries, w.keepsHotKeys = bypassedRows, minPartialEntries, w.size() == w.keys.Len()
	case known > merged/4:
		w.maxEntries = min(4*w.maxEntries, maxPartialEntries/op.Sets.count())
	case known < merged/16:
		w.maxEntries = max(w.maxEntries/2, minPartialEntries)
	}
	w.restart()
	return nil
}

// keyGroupsFor yields all key groups, such that workers start at different locks.
func keyGroupsFor(b *engine.Batch, t engine.Task) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < state.KeyGroups && yield((i+t.Worker*state.KeyGroups/b.Workers)%state.KeyGroups); i++ {
		}
	}
}

// underLock changes a shard while other workers read the input, and returns the number of entries that this adds.
func (op *aggregator) underLock(group int, change func(*groupShard) error) (added int, err error) {
	op.locks[group].Lock()
	defer op.locks[group].Unlock()
	shard := op.Shard(group)
	had := shard.size()
	err = change(shard)
	return shard.size() - had, err
}

func (s *groupShard) keepOld(old oldResults) {
	if len(old.ids) > 0 {
		s.mergedEarly = append(s.mergedEarly, old.clone())
	}
}

// merge adds partial groups to a key group's, and returns what saveOld does.
func (op *aggregator) merge(b *engine.Batch, w *aggregateWorker, shard *groupShard, partials []*partial, group int) (oldResults, error) {
	before := shard.counts()
	op.findGroups(b, w, shard, partials, group)
	old, err := op.saveOld(w, shard, before)
	if err != nil {
		return oldResults{}, err
	}
	for i, p := range partials {
		shard.groups.Merge(w.merges[i].into, p.groups, w.merges[i].from)
	}
	return old, nil
}

type shardCounts struct{ keys, touched int }

func (s *groupShard) counts() shardCounts { return shardCounts{s.keys.Len(), len(s.touched.IDs)} }

// saveOld comes between finding groups and changing them. If updates are to be
// emitted, it returns the old rows of the groups that the batch had not touched before.
func (op *aggregator) saveOld(w *aggregateWorker, shard *groupShard, before shardCounts) (old oldResults, err error) {
	shard.groups.Grow(shard.keys.IDs())
	if !op.EmitsUpdates() || op.wasDeferring {
		return old, nil
	}
	fresh := shard.touched.IDs[before.touched:]
	if old, err = w.results.saveOld(&shard.groupTable, fresh, len(op.Keys) == 0 && before.keys > 0); err == nil {
		op.revised.Add(rowBytes*int64(len(fresh)-(shard.keys.Len()-before.keys)) + old.variableBytes(w.results.keyColumns))
	}
	return old, err
}

// findGroups sets w.merges and touches their groups, adding those that are new.
func (op *aggregator) findGroups(b *engine.Batch, w *aggregateWorker, shard *groupShard, partials []*partial, group int) {
	w.merges = column.Resized(w.merges, len(partials))
	for i, p := range partials {
		m := &w.merges[i]
		run := &w.keyBatch
		run.Reset()
		switch {
		case op.Sets != nil:
			m.from, run = append(m.from[:0], p.byKeyGroup[group]...), &p.expander.keys[group]
		case op.Panes != nil && !op.keepsPanes():
			m.from = w.expandPanes(m.from[:0], op.Panes, operator.ClosedBefore(b, op.Frontier), p, group)
		default:
			m.from = append(m.from[:0], p.byKeyGroup[group]...)
			run.AddFrom(&p.keys, m.from)
		}
		shard.keys.Warm(run.Len())
		m.into = shard.keys.InternKeys(m.into[:0], run)
		op.touch(b, shard, m.into)
	}
}

// touch notes the groups that the batch changes, and sets their timers.
func (op *aggregator) touch(b *engine.Batch, shard *groupShard, ids []int32) {
	timed := op.Frontier != nil || op.TTL > 0
	if op.wasDeferring && !op.Updating && !timed { // none can become empty, and all will be emitted
		return
	}
	closed := operator.ClosedBefore(b, op.Frontier)
	for _, id := range ids {
		switch first := shard.touched.Add(id); {
		case first && op.keepsPanes():
			op.setPaneTimer(&shard.groupTable, id, closed)
		case first && timed:
			op.SetTimer(b, &shard.timers, id, shard.keys.Key(id))
		}
	}
}
