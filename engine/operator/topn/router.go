package topn

import (
	"bytes"
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// rankRouter sends one worker's rows to their partitions. On append-only input it first drops rows that
// cannot reach the top, judging by their chunk and by the state. That happens before they are encoded,
// and keeps a hot partition from becoming a serial step.
type rankRouter struct {
	op      *ranker
	order   tuple.Encoder
	columns []*column.Vector

	keys       state.Keys
	partitions state.Table       // of one chunk
	ids        []int32           // by row
	cutoffs    []partitionCutoff // by partition
	heads      []uint64          // by row
	headBuffer []uint64          // backs every bestHeads
	rows       []int32
	best       bestKeys
	// skipChunks is how many more chunks skip the prefilter, because it last dropped too few rows.
	skipChunks int
}

// partitionCutoff decides which of one partition's rows in a chunk may reach the top.
type partitionCutoff struct {
	rows int
	// A row is dropped if its tuple.Head is above maxHead, or if it sorts after boundary.
	maxHead  uint64
	boundary []byte
	// bestHeads has the heads seen so far that were below maxHead.
	bestHeads []uint64
}

const (
	hotRows       = 16 // a partition with this many rows in a chunk is looked up in the state
	backoffChunks = 15
)

// route sends a chunk's rows to their key groups.
func (r *rankRouter) route(o *exchange.Outbox, c *column.Chunk, neverRemoved bool) {
	op, rows := r.op, column.AllRows(c.Len)
	prefilters := neverRemoved && op.canPrefilter() && r.skipChunks == 0
	if prefilters {
		rows = r.prefilter(c)
	}
	r.skipChunks = max(r.skipChunks-1, 0)
	orders := r.order.EncodeOrder(c.Columns, op.Order, rows)
	if prefilters {
		rows, orders = r.withinBoundaries(rows, orders)
		if len(rows) > column.ChunkRows*7/8 {
			r.skipChunks = backoffChunks
		}
	}
	keys := o.EncodeKeys(c, op.Partition, rows)
	for i, others := range o.EncodeRows(c, op.unordered, rows) {
		if op.isLocal {
			keys[i] = tuple.AppendInt(keys[i], int64((state.KeyGroup(orders[i])+state.KeyGroup(others))%state.KeyGroups))
		}
		keyed := o.Reserve(keys[i], tuple.KeyedBytes(orders[i], others), c.Weight(int(rows[i])), 0)
		tuple.AppendKeyed(keyed[:0], orders[i], others)
	}
	if neverRemoved && op.hasBound() {
		r.best.add(op, orders)
	}
}

// withinBoundaries narrows the rows that prefilter returned, in place, by their whole sort keys.
func (r *rankRouter) withinBoundaries(rows []int32, orders [][]byte) ([]int32, [][]byte) {
	kept := 0
	for i, row := range rows {
		if !r.cutoffs[r.ids[row]].excludes(orders[i]) {
			rows[kept], orders[kept] = row, orders[i]
			kept++
		}
	}
	return rows[:kept], orders[:kept]
}

// canPrefilter reports whether a row is out of the top once op.last() other rows sort before it.
func (op *ranker) canPrefilter() bool {
	return op.Ranking != algebra.DenseRank && len(op.Order) > 0 && op.last() > 0
}

// prefilter returns the rows that may be in the top, judging only by the first bytes of their sort keys.
func (r *rankRouter) prefilter(c *column.Chunk) []int32 {
	r.initCutoffs(c)
	r.heads = tuple.Heads(r.heads, c.Columns, r.op.Order[0], c.Len)
	limit := int(min(r.op.last(), int64(c.Len)))
	for row, head := range r.heads {
		if in := &r.cutoffs[r.ids[row]]; in.rows > limit && head < in.maxHead {
			in.observe(head, limit)
		}
	}
	for i := range r.cutoffs {
		r.cutoffs[i].tighten(limit)
	}
	r.rows = r.rows[:0]
	for row, head := range r.heads {
		if head <= r.cutoffs[r.ids[row]].maxHead {
			r.rows = append(r.rows, int32(row))
		}
	}
	return r.rows
}

func (r *rankRouter) initCutoffs(c *column.Chunk) {
	r.headBuffer = column.Resized(r.headBuffer, c.Len)
	if len(r.op.Partition) == 0 {
		r.ids = state.Grown(r.ids, c.Len)
		r.cutoffs = append(r.cutoffs[:0], partitionCutoff{rows: c.Len, maxHead: math.MaxUint64, bestHeads: r.headBuffer[:0]})
		r.cutoffs[0].setBoundary(r.op.bound.load())
		return
	}
	r.columns = c.Pick(r.columns[:0], r.op.Partition)
	r.keys.Encode(r.columns, column.AllRows(c.Len))
	r.partitions.Reset()
	r.ids = r.partitions.InternKeys(r.ids[:0], &r.keys)
	r.cutoffs = state.Grown(r.cutoffs[:0], r.partitions.IDs())
	for _, id := range r.ids {
		r.cutoffs[id].rows++
	}
	room := r.headBuffer
	for id := range r.cutoffs {
		in := &r.cutoffs[id]
		in.maxHead, in.bestHeads, room = math.MaxUint64, room[:0], room[in.rows:]
		if in.rows >= hotRows {
			in.setBoundary(r.op.boundary(r.partitions.Key(int32(id))))
		}
	}
}

func (in *partitionCutoff) setBoundary(order []byte) {
	if in.boundary = order; order != nil {
		in.maxHead = tuple.Head(order)
	}
}

// boundary returns the sort key of the last row of a partition whose top is full, or nil.
// The state does not change while the input is read.
func (op *ranker) boundary(partition []byte) []byte {
	shard := op.At(int32(state.KeyGroup(partition)))
	if shard == nil || op.Updating || op.TTL > 0 { // under a TTL, even a dropped row must renew its partition's timer
		return nil
	}
	var order []byte
	switch key := shard.keys.Find(partition); {
	case key == state.None:
	case op.OneRow:
		order, _ = tuple.SplitKeyed(shard.first.Get(key))
	case shard.rows.Total(key) >= op.last():
		order, _ = tuple.SplitKeyed(shard.rows.Value(shard.rows.Last(key)))
	}
	return order
}

func (in *partitionCutoff) observe(head uint64, limit int) {
	if limit == 1 {
		in.maxHead = head
	} else if in.bestHeads = append(in.bestHeads, head); len(in.bestHeads) == 2*limit {
		in.tighten(limit)
	}
}

// tighten keeps the best limit heads, if there are that many, and lowers maxHead to the worst of them.
func (in *partitionCutoff) tighten(limit int) {
	if len(in.bestHeads) >= limit {
		slices.Sort(in.bestHeads)
		in.bestHeads, in.maxHead = in.bestHeads[:limit], in.bestHeads[limit-1]
	}
}

func (in *partitionCutoff) excludes(order []byte) bool {
	return in.boundary != nil && bytes.Compare(order, in.boundary) > 0
}
