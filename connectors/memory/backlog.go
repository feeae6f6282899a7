package memory

import (
	"slices"

	"github.com/streamsql/streamsql/connectors"
)

// fewRemovals is how many a backlog may hold before it is worth netting.
const fewRemovals = 4096

// backlog is the changes that a query has yet to read. The table's writers never wait for
// it, since they may be what the query is waiting for. Instead a row that comes and goes
// unread is forgotten, which bounds it by the rows that the query has and the table holds.
type backlog struct {
	changes  []change
	removals int // added since the last netting
}

func (b *backlog) add(c change) {
	b.changes = append(b.changes, c)
	if !c.removes {
		return
	}
	if b.removals++; b.removals > max(fewRemovals, len(b.changes)/4) {
		b.net()
	}
}

// net cancels each removal against the last addition of its row before it.
func (b *backlog) net() {
	removals := map[string][]int{} // that are not cancelled, by row
	for i, c := range slices.Backward(b.changes) {
		switch later := removals[c.row]; {
		case c.removes:
			removals[c.row] = append(later, i)
		case len(later) > 0:
			last := len(later) - 1
			b.changes[i], b.changes[later[last]], removals[c.row] = change{}, change{}, later[:last]
		}
	}
	b.changes, b.removals = slices.DeleteFunc(b.changes, func(c change) bool { return c.row == "" }), 0
}

// take removes the first changes, as many as there is room for.
func (b *backlog) take(room connectors.Room) []change {
	n := 0
	for ; n < len(b.changes) && !room.Spent(); n++ {
		room.Take(1, int64(len(b.changes[n].row)))
	}
	taken := b.changes[:n]
	if b.changes = b.changes[n:]; len(b.changes) == 0 {
		*b = backlog{}
	}
	return taken
}
