package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// timeline holds one key group's rows, each key's in sort order. A row's place counts
// from the first that its key ever had, and each copy of a row has a place of its own.
type timeline struct {
	keys     state.Table
	rows     state.Trees
	progress []progress // by key
	// timers wait for the frontier, and idle for the end of a key's lifetime.
	timers, idle state.Timers
}

// progress counts the rows of a key that have been freed, and those that the frontier has released.
type progress struct{ freed, released int64 }

// timelineState is a timeline, with whatever an operator derives from it for each key.
type timelineState interface {
	shard
	line() *timeline
	forget(key int32)
}

func (t *timeline) line() *timeline { return t }

func (t *timeline) forget(key int32) {
	t.rows.Clear(key)
	t.keys.Remove(key)
	t.progress[key] = progress{}
	t.timers.Cancel(key)
	t.idle.Cancel(key)
}

func (t *timeline) size() engine.StateSize {
	return engine.StateSize{
		Rows:  int64(max(t.rows.Len(), t.keys.Len())),
		Bytes: t.keys.Bytes() + t.rows.Bytes() + state.SliceBytes(t.progress) + t.timers.Bytes() + t.idle.Bytes(),
	}
}

// timedRow is what a timeline stores. It sorts by its order, then by its ties, then by the row.
type timedRow []byte

func (r timedRow) row() []byte {
	_, row := tuple.SplitKeyed(r)
	return row
}

func (r timedRow) head() (order, timeAndTies []byte) {
	head, _ := tuple.SplitKeyed(r)
	return tuple.SplitKeyed(head)
}

// order returns the sort key that a row shares with its peers.
func (r timedRow) order() []byte {
	order, _ := r.head()
	return order
}

// stamp returns the row's time, or the beginning of time if it has none, and its ties.
func (r timedRow) stamp() (at int64, timed bool, ties []byte) {
	_, rest := r.head()
	if tuple.IsNull(rest) {
		return engine.BeginningOfTime, false, rest[1:]
	}
	at, ties = tuple.ReadInt(rest)
	return at, true, ties
}

func (r timedRow) time() int64 {
	at, _, _ := r.stamp()
	return at
}

func (r timedRow) ties() []byte {
	_, _, ties := r.stamp()
	return ties
}

// timelineRouter turns one worker's chunks into timedRows.
type timelineRouter struct {
	order []tuple.SortKey

	orders       tuple.Encoder
	noTime       []byte
	stamp, head  []byte
	timedRow     []byte
	rowsWithTime []int32
}

// newTimelineRouter takes each row's time from the first key of order, if that is stored as an integer.
func newTimelineRouter(order []tuple.SortKey) timelineRouter {
	return timelineRouter{order: order, noTime: tuple.Nulls(1)}
}

// inTimeOrder sorts by one column, rising.
func inTimeOrder(time int) []tuple.SortKey { return []tuple.SortKey{{Column: time, NullsFirst: true}} }

// send routes the given rows. keys has an element for each of them, and so has ties unless it is empty.
func (r *timelineRouter) send(o *outbox, c *column.Chunk, rows []int32, keys, ties [][]byte) {
	var times *column.Vector
	if len(r.order) > 0 && c.Columns[r.order[0].Column].Type.Kind.Layout() == column.Ints {
		times = c.Columns[r.order[0].Column]
	}
	orders := r.orders.EncodeOrder(c.Columns, r.order, rows)
	for i, encoded := range o.rows.Encode(c.Columns, rows) {
		row, at := int(rows[i]), int64(engine.BeginningOfTime)
		if times == nil || times.IsNull(row) {
			r.stamp = append(r.stamp[:0], r.noTime...)
		} else {
			at = times.Ints[row]
			r.stamp = tuple.AppendInt(r.stamp[:0], at)
		}
		if len(ties) > 0 {
			r.stamp = append(r.stamp, ties[i]...)
		}
		r.head = tuple.AppendKeyed(r.head[:0], orders[i], r.stamp)
		r.timedRow = tuple.AppendKeyed(r.timedRow[:0], r.head, encoded)
		o.send(change{key: keys[i], row: r.timedRow, weight: c.Weight(row), time: at})
	}
}

// rejectTimeless reports the rows of a chunk that have no time, and returns the
// rest, in the memory of scratch if there were any.
func rejectTimeless(b *engine.Batch, c *column.Chunk, time int, scratch *[]int32) ([]int32, error) {
	times, rows := c.Columns[time], column.AllRows(c.Len)
	if len(times.Nulls) == 0 {
		return rows, nil
	}
	for row, null := range times.Nulls[:c.Len] {
		if null {
			if err := b.Rejects.Bad(engine.RecordOf(c, row), errNoTime); err != nil {
				return nil, err
			}
		}
	}
	*scratch = times.NotNull((*scratch)[:0], rows)
	return *scratch, nil
}
