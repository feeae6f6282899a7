// Package pending holds a batch's rows for a sink that sends them at its Commit, and nets them.
//
// Workers encode each row as a payload, in whatever form the sink sends. The rows are kept too, so that
// one which the other system refuses can be reported as a bad record.
package pending

import (
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// Batch is the rows of one batch. Its fields are set before its first use.
type Batch struct {
	// Key lists the columns of the primary key, for a sink that holds one row a key.
	Key []int
	// Updating is set if rows may be removed. No two rows that are live between batches may then share a key.
	Updating bool
	// ByPayload makes rows count as equal if their payloads are, whatever their values.
	ByPayload bool

	chunks   []*chunk
	count    int   // of their rows
	received int64 // the rows of the whole batch
	overflow
	copies column.Copies
	spare  sync.Pool // of *chunk

	keys    state.Table
	latest  []Row      // by key, unless Updating
	sums    state.ZSet // of the rows' digests, if Updating
	samples []sample   // by id in sums

	views [][]byte
	ids   []int32
}

// sample has one addition and one removal of equal rows, if there are any, and their key.
type sample struct {
	addition, removal Row
	key               int32
}

// add takes in the next chunk.
func (b *Batch) add(c *chunk) {
	b.chunks, b.count = append(b.chunks, c), b.count+c.values.Len
	if len(b.Key) > 0 {
		b.views = c.keys.appendAll(b.views[:0])
		c.keyIDs = b.keys.InternAll(c.keyIDs[:0], b.views)
		b.latest = state.Grown(b.latest, b.keys.IDs())
	}
	if !b.Updating {
		for i, key := range c.keyIDs {
			b.latest[key] = c.row(i)
		}
		return
	}
	b.ids = b.sums.Intern(b.ids[:0], &c.digests)
	b.samples = state.Grown(b.samples, len(b.sums.Weights))
	for i, id := range b.ids {
		row, s := c.row(i), &b.samples[id]
		if b.sums.Weights[id] += row.weight(); row.Removes() {
			s.removal = row
		} else {
			s.addition = row
		}
		if len(b.Key) > 0 {
			s.key = c.keyIDs[i]
		}
	}
}

// Changes appends what the sink has to send, once all the rows have been written.
//
// With a Key, that is one upsert or delete for each key that changes, in the order of the keys' first rows.
// Without one, a row comes as often as it is added or removed on balance. The removals then come
// first, so that a reader who applies the changes one at a time never removes what is not there.
func (b *Batch) Changes(dst []Row) []Row {
	had := len(dst)
	if dst = b.appendChanges(dst); b.only != 0 {
		dst = dst[:had+len(slices.DeleteFunc(dst[had:], func(row Row) bool { return row.Removes() != (b.only < 0) }))]
	}
	return dst
}

func (b *Batch) appendChanges(dst []Row) []Row {
	switch {
	case len(b.Key) > 0:
		return b.appendUpserts(dst)
	case !b.Updating:
		dst = slices.Grow(dst, b.count)
		for row := range b.rows {
			dst = appendCopies(dst, row, row.weight())
		}
		return dst
	}
	for id, weight := range b.sums.Weights {
		dst = appendCopies(dst, b.samples[id].removal, -weight)
	}
	for id, weight := range b.sums.Weights {
		dst = appendCopies(dst, b.samples[id].addition, weight)
	}
	return dst
}

func appendCopies(dst []Row, row Row, copies int64) []Row {
	for range copies {
		dst = append(dst, row)
	}
	return dst
}

// appendUpserts lets the row that an updating batch adds outrank the one that it removes. In any
// other batch a key's last row wins, and one with a negative weight, as a replay sends, deletes the key.
func (b *Batch) appendUpserts(dst []Row) []Row {
	for id, weight := range b.sums.Weights {
		switch s := b.samples[id]; {
		case weight > 0 && !s.addition.refused():
			b.latest[s.key] = s.addition
		case weight < 0 && !s.removal.refused() && b.latest[s.key] == Row{}:
			b.latest[s.key] = s.removal
		}
	}
	for _, row := range b.latest {
		if row != (Row{}) {
			dst = append(dst, row)
		}
	}
	return dst
}

// LastRows is like Changes, but in the order of the keys' last rows. The batch has a Key, and is not Updating.
func (b *Batch) LastRows(dst []Row) []Row {
	for row := range b.rows {
		if b.latest[row.key()] == row {
			dst = append(dst, row)
		}
	}
	return dst
}

// Superseded maps each row to the earlier one with its key, if any, on which a sink
// falls back if the row is refused. The batch has a Key, and is not Updating.
func (b *Batch) Superseded() map[Row]Row {
	earlier, last := map[Row]Row{}, make([]Row, b.keys.IDs())
	for row := range b.rows {
		if last[row.key()] != (Row{}) {
			earlier[row] = last[row.key()]
		}
		last[row.key()] = row
	}
	return earlier
}

func (b *Batch) rows(yield func(Row) bool) {
	for _, c := range b.chunks {
		for i := range c.payloads.ends {
			if !yield(c.row(i)) {
				return
			}
		}
	}
}

// Reset starts the next batch. The rows of this one are no longer valid.
func (b *Batch) Reset() {
	b.forget()
	b.dropRecords()
	b.received = 0
}

// forget drops the rows in memory. It reuses their chunks, unless those are of a share.
func (b *Batch) forget() {
	for i := 0; i < len(b.chunks) && b.sorted == nil; i++ {
		b.copies.Free(b.chunks[i].values)
		b.spare.Put(b.chunks[i])
	}
	clear(b.chunks)
	b.keys.Reset()
	b.sums.Reset()
	b.count, b.chunks, b.latest, b.samples = 0, b.chunks[:0], b.latest[:0], b.samples[:0]
}
