package groupby

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// Where pre-aggregation does not reduce the rows, a worker bypasses its partial, and buffers them as they are. They
// reach the groups when those are to be emitted, or earlier if the groups would take less memory than the rows do.

// minBufferedRows is where a worker first asks that. It is shared among many workers, down to a page for each key group.
const minBufferedRows, leastShare = 1 << 19, 1 << 16

func (op *aggregator) canBypass() bool { return op.Sets == nil && op.Panes == nil }

func (op *aggregator) bypass(b *engine.Batch, t engine.Task, w *aggregateWorker, c *column.Chunk) error {
	if w.keepsHotKeys && w.keys.Len() < minPartialEntries {
		w.bypassing -= c.Len
		return w.add(b, &op.Spec, c)
	}
	rows := column.AllRows(c.Len)
	w.columns = c.Pick(w.columns[:0], op.Keys)
	if w.keyBatch.Encode(w.columns, rows); w.keepsHotKeys {
		rows = w.addHotRows(c)
	}
	w.buffer.add(c, &w.keyBatch, rows)
	if w.bypassing -= c.Len; w.buffer.rows < max(w.maxBuffered, minBufferedRows/b.Workers, leastShare) {
		return nil
	}
	return op.absorbEarly(b, t, w)
}

// addHotRows pre-aggregates the rows whose keys the partial has, and returns the others. Under skew, the
// first keys that a partial meets are those of many rows. If they are not, it is not asked again in this bypass.
func (w *aggregateWorker) addHotRows(c *column.Chunk) []int32 {
	w.groupOf = w.keys.FindKeys(w.groupOf[:0], &w.keyBatch)
	hot, cold := column.Resized(w.ids, c.Len), column.Resized(w.due, c.Len)
	var hits, misses int32
	for row, id := range w.groupOf {
		hot[hits], cold[misses] = int32(row), int32(row)
		hits, misses = hits+1+id>>31, misses-id>>31
	}
	w.groups.Add(c, hot[:hits], w.groupOf)
	w.ids, w.due, w.keepsHotKeys = hot, cold, 4*hits > misses
	w.rows += int(hits)
	return cold[:misses]
}

// absorbEarly takes a few key groups as a sample. If most of their rows become new entries, it leaves the others buffered.
func (op *aggregator) absorbEarly(b *engine.Batch, t engine.Task, w *aggregateWorker) error {
	const sampledRows = column.ChunkRows
	var rows, added, size int
	sampling := true
	for group := range keyGroupsFor(b, t) {
		pages := w.buffer.byKeyGroup[group]
		if len(pages) == 0 {
			continue
		}
		more, err := op.underLock(group, func(shard *groupShard) error {
			size += shard.size()
			return op.absorb(b, w, shard, pages)
		})
		if err != nil {
			return err
		}
		w.buffer.byKeyGroup[group], w.buffer.spare = pages[:0], append(w.buffer.spare, pages...)
		rows, added = rows+rowsOf(pages), added+more
		if sampling && rows >= sampledRows && 2*added > rows {
			w.maxBuffered = 2 * w.buffer.rows
			return nil
		}
		sampling = rows < sampledRows
	}
	w.buffer.rows, w.maxBuffered = 0, (size+added)/b.Workers // which pays for bringing the groups into the cache
	return nil
}

// absorb adds buffered rows to their groups.
func (op *aggregator) absorb(b *engine.Batch, w *aggregateWorker, shard *groupShard, pages []*page) error {
	shard.keys.Warm(len(pages) * column.ChunkRows / 2)
	for _, p := range pages {
		p.keys.Load(&w.bufferedKeys)
		if err := op.addRows(b, w, shard, &w.bufferedKeys, &p.Chunk); err != nil {
			return err
		}
	}
	return nil
}

// addRows adds a chunk, whose keys are all of one shard, to its groups.
func (op *aggregator) addRows(b *engine.Batch, w *aggregateWorker, shard *groupShard, keys *state.Keys, c *column.Chunk) error {
	before := shard.counts()
	w.ids = shard.keys.InternKeys(w.ids[:0], keys)
	op.touch(b, shard, w.ids)
	old, err := op.saveOld(w, shard, before)
	if err == nil {
		shard.keepOld(old)
		shard.groups.Add(c, column.AllRows(c.Len), w.ids)
	}
	return err
}

// absorbAll adds the rows that some workers have buffered for a key group. Their pages are reused if more input may follow.
func (op *aggregator) absorbAll(b *engine.Batch, w *aggregateWorker, shard *groupShard, buffers []*rowBuffer, group int) error {
	rows, keys, values := 0, shard.keys.Len(), shard.groups.DistinctValues()
	for _, buffer := range buffers {
		rows += rowsOf(buffer.byKeyGroup[group])
	}
	if rows == 0 {
		return nil
	}
	expected := func(last int) int { return min(last+last/16, rows) } // key groups are much alike, so this one is sized once
	shard.keys.Reserve(expected(w.addedKeys))
	shard.groups.Grow(shard.keys.IDs() + expected(w.addedKeys))
	shard.groups.ReserveDistinct(expected(w.addedValues))
	for _, buffer := range buffers {
		pages := buffer.byKeyGroup[group]
		if err := op.absorb(b, w, shard, pages); err != nil {
			return err
		}
		if buffer.byKeyGroup[group] = nil; !b.Exhausted {
			w.buffer.spare = append(w.buffer.spare, pages...)
		}
	}
	w.addedKeys, w.addedValues = shard.keys.Len()-keys, shard.groups.DistinctValues()-values
	return nil
}

func rowsOf(pages []*page) (rows int) {
	for _, p := range pages {
		rows += p.Len
	}
	return rows
}

// takeBuffers returns the buffers that have rows, which count as empty from now on.
func (op *aggregator) takeBuffers() (buffers []*rowBuffer) {
	for _, w := range op.workers.All() {
		if w.buffer.rows > 0 {
			buffers = append(buffers, &w.buffer)
		} else {
			w.buffer.spare = nil
		}
		w.buffer.rows, w.bypassing = 0, 0
	}
	return buffers
}

// StateSize includes the rows that are buffered, and the groups that the last batch emitted and freed.
func (op *aggregator) StateSize() engine.StateSize {
	size := op.KeyedState.StateSize()
	for _, freed := range &op.freed {
		size = size.Plus(freed)
	}
	for _, w := range op.workers.All() {
		size.Bytes += w.buffer.bytes()
	}
	return size
}
