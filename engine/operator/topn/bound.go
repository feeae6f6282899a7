package topn

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// sharedBound is a sort key after which no row can reach the top, because enough rows that are never
// removed sort no later. Workers lower it while they read, and the scan gets it as a runtime filter.
type sharedBound struct {
	order  atomic.Pointer[[]byte]
	mu     sync.Mutex // for lowering it
	filter engine.RuntimeFilter
}

// load returns nil until there is a bound.
func (b *sharedBound) load() []byte {
	if order := b.order.Load(); order != nil {
		return *order
	}
	return nil
}

// maxBoundedTop is the longest top for which each worker remembers the best sort keys.
const maxBoundedTop = 1 << 20

func (op *ranker) hasBound() bool {
	return len(op.Partition) == 0 && op.TTL == 0 && op.canPrefilter() && op.last() <= maxBoundedTop
}

// RuntimeFilters implements engine.FilterProducer.
func (op *ranker) RuntimeFilters() []*engine.RuntimeFilter {
	if op.Updating || !op.hasBound() {
		return nil
	}
	op.bound.filter.Columns = []int{op.Order[0].Column}
	return []*engine.RuntimeFilter{&op.bound.filter}
}

func (op *ranker) lowerBound(order []byte) {
	b := &op.bound
	b.mu.Lock()
	defer b.mu.Unlock()
	if present := b.load(); present != nil && bytes.Compare(order, present) >= 0 {
		return
	}
	order = bytes.Clone(order)
	b.order.Store(&order)
	if b.filter.Attached() {
		b.filter.Set(upTo(order, op.Order[0], op.Input[op.Order[0].Column]))
	}
}

// upTo returns a condition on the first column of a sort key, which all rows up to a given key meet.
func upTo(order []byte, key tuple.SortKey, t column.Type) *engine.Condition {
	key.Column = 0
	maxHead, value := tuple.Head(order), column.NewVector(t, 0)
	condition := &engine.Condition{NewTest: func() engine.RowTest {
		var (
			heads []uint64
			kept  []int32
		)
		return func(c *column.Chunk, rows []int32) []int32 {
			heads, kept = tuple.Heads(heads, c.Columns, key, c.Len), kept[:0]
			for _, row := range rows {
				if heads[row] <= maxHead {
					kept = append(kept, row)
				}
			}
			return kept
		}
	}}
	tuple.DecodeOrder([]*column.Vector{value}, []tuple.SortKey{key}, [][]byte{order}, new(column.Arena))
	if !value.IsNull(0) && len(t.Fields) == 0 && t.Kind.Layout() != column.Bools {
		condition.Bounds = []engine.Comparison{{Less: !key.Descending, Equal: true, Greater: key.Descending, Null: key.NullsFirst, Values: value}}
	}
	return condition
}

// bestKeys holds the least sort keys of the rows that one worker has sent.
type bestKeys struct {
	keys         []state.Counted
	text, unused column.Arena
	sorter       state.Sorter
}

// add lowers the bound whenever the keys have grown by a share, so that sorting costs a constant for each.
func (b *bestKeys) add(op *ranker, orders [][]byte) {
	for _, order := range orders {
		b.keys = append(b.keys, state.Counted{Value: b.text.CopyBytes(order)})
	}
	n := int(op.last())
	if len(orders) == 0 || len(b.keys) < n+n/4 {
		return
	}
	b.text, b.unused = b.unused, b.text
	b.text.Reset()
	for i, key := range b.sorter.First(b.keys, n) {
		b.keys[i].Value = b.text.CopyBytes(key.Value)
	}
	b.keys = b.keys[:n]
	op.lowerBound(b.keys[n-1].Value)
}
