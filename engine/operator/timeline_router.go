package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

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
