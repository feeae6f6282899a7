package operator

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// rankRouter sends one worker's rows to their partitions. On append-only input it holds back
// those that enough others of the same batch beat, so that a hot partition is not a serial step.
type rankRouter struct {
	op    *ranker
	order tuple.Encoder
	rows  []int32
	keyed []byte

	// Each key group watches one partition at a time, and trades it for
	// another when it is outnumbered. So a frequent one stays watched.
	watched [state.KeyGroups]watchedPartition
}

type watchedPartition struct {
	key   []byte
	votes int
	// sent holds sort keys that were sent. A row behind bar cannot be in the top.
	sent [][]byte
	bar  []byte
}

func (r *rankRouter) forget() {
	for i := range r.watched {
		r.watched[i].votes = 0
	}
}

func (r *rankRouter) route(o *outbox, c *column.Chunk) {
	op, all := r.op, column.AllRows(c.Len)
	keys, orders := o.encodeKeys(c, op.Partition, all), r.order.EncodeOrder(c.Columns, op.Order, all)
	rows := all
	if !op.Updating && op.Ranking != algebra.DenseRank && op.last() <= longestCopiedTop {
		r.rows = r.rows[:0]
		for _, row := range all {
			if r.watched[state.KeyGroup(keys[row])].admits(keys[row], orders[row], int(op.last())) {
				r.rows = append(r.rows, row)
			}
		}
		rows = r.rows
	}
	for i, t := range o.rows.Encode(c.Columns, rows) {
		row := rows[i]
		r.keyed = tuple.AppendKeyed(r.keyed[:0], orders[row], t)
		if op.byShare {
			keys[row] = tuple.AppendInt(keys[row], int64(state.KeyGroup(t)))
		}
		o.send(change{key: keys[row], row: r.keyed, weight: c.Weight(int(row))})
	}
}

// admits reports whether a row may be among the first n of its partition.
func (p *watchedPartition) admits(key, order []byte, n int) bool {
	if p.votes == 0 {
		p.key, p.sent, p.bar = append(p.key[:0], key...), p.sent[:0], nil
	} else if !bytes.Equal(key, p.key) {
		p.votes--
		return true
	}
	const mostVotes, fewestToSort = 64, 16
	p.votes = min(p.votes+1, mostVotes)
	if p.bar != nil && bytes.Compare(order, p.bar) > 0 {
		return false
	}
	p.sent = column.Resized(p.sent, len(p.sent)+1)
	newest := &p.sent[len(p.sent)-1]
	*newest = append((*newest)[:0], order...)
	if n > 0 && len(p.sent) >= max(2*n, fewestToSort) {
		slices.SortFunc(p.sent, bytes.Compare)
		p.sent, p.bar = p.sent[:n], p.sent[n-1]
	}
	return true
}
