package join

import (
	"math/bits"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// index finds the stored rows of one side that may pair with a row of the other. It is a log-structured list of runs, each
// built at once for a range of ids. It is brought up to date only when it is about to be probed, so a table that is loaded first has one run.
type index struct {
	*condition
	side Side
	// skipsMatched is set if a row that has a match needs no other.
	skipsMatched bool
	byPath       []runList
	workers      engine.PerWorker[indexWorker]
}

// runList is the runs of one path, the oldest first. They cover the ids below end.
type runList struct {
	runs []*run
	end  int32
}

type indexWorker struct {
	keyers []*keyer // by path
	reads  []int
	chunk  *column.Chunk
	ids    []int32
	sorter orderSorter
}

// load makes a path's keyer hold the stored rows of some entries.
func (w *indexWorker) load(rows *store, path int, entries []uint64) *keyer {
	w.ids = column.Resized(w.ids, len(entries))
	for i, entry := range entries {
		w.ids[i] = idOf(entry)
	}
	w.keyers[path].load(rows.readColumns(w.chunk, w.reads, w.ids))
	return w.keyers[path]
}

func newIndex(c *condition, s Side) *index {
	x := &index{condition: c, side: s, byPath: make([]runList, len(c.paths))}
	x.workers.New = func() *indexWorker {
		return &indexWorker{keyers: newKeyers(c, s), reads: c.reads(s), chunk: column.NewChunk(c.types[s])}
	}
	return x
}

func newKeyers(c *condition, s Side) (keyers []*keyer) {
	for path := range c.paths {
		keyers = append(keyers, newKeyer(c, s, path))
	}
	return keyers
}

func (x *index) reset() { clear(x.byPath) }

// end returns the first id that the index does not cover.
func (x *index) end() int32 { return x.byPath[0].end }

// longest returns the most rows that one key has in one run.
func (x *index) longest() (rows int) {
	for _, r := range x.byPath[0].runs {
		rows = max(rows, r.longest)
	}
	return rows
}

// activePaths returns the range of paths to probe. The branches of an OR are worth their own only if some key has many rows.
func (x *index) activePaths() (from, to int) {
	if len(x.paths) > 1 && x.longest() > fewRows {
		return 1, len(x.paths)
	}
	return 0, 1
}

// update makes the index cover the live rows below an id.
func (x *index) update(b *engine.Batch, t *table, end int32) error {
	return x.extend(b, &t.store, func(list *runList) []uint64 {
		if list.end >= end {
			return nil
		}
		from := list.takeForMerge(end)
		count := 0
		for _, word := range t.live[from/64 : (end+63)/64] {
			count += bits.OnesCount64(word)
		}
		return appendMembers(state.Extended[uint64](nil, count)[:0], t.live, from, end)
	})
}

// set makes the index cover the listed rows and no others.
func (x *index) set(b *engine.Batch, rows *store, ids []int32) error {
	x.reset()
	return x.extend(b, rows, func(*runList) []uint64 {
		entries := make([]uint64, len(ids))
		for i, id := range ids {
			entries[i] = uint64(id)
		}
		slices.Sort(entries)
		return entries
	})
}

// extend adds to each path in use a run of the rows that missing returns, in rising order.
func (x *index) extend(b *engine.Batch, rows *store, missing func(*runList) []uint64) error {
	x.workers.Prepare(b)
	for path, to := 0, 1; path < to; path++ {
		list := &x.byPath[path]
		if entries := missing(list); len(entries) > 0 {
			r, err := x.build(b, rows, path, entries)
			if err != nil {
				return err
			}
			if len(r.entries) > 0 {
				list.runs = append(list.runs, r)
			}
		}
		_, to = x.activePaths()
	}
	return nil
}

// runsPerTier is how many runs of about one size become one. A row is indexed once for each tier, and a probe visits every run.
const runsPerTier = 4

// takeForMerge removes the runs that are to be built again with the rows up to end, and returns the first id that is then missing.
func (l *runList) takeForMerge(end int32) (from int32) {
	tier := func(rows int) int { return bits.Len(uint(rows)) / 2 }
	from, rows := l.end, int(end-l.end)
	for len(l.runs) > 0 {
		last, taken := len(l.runs)-1, 1
		if own := tier(rows); tier(len(l.runs[last].entries)) >= own {
			if taken = runsPerTier - 1; len(l.runs) < taken || tier(len(l.runs[len(l.runs)-taken].entries)) > own {
				break
			}
		}
		for _, r := range l.runs[len(l.runs)-taken:] {
			from, rows = min(from, r.first), rows+len(r.entries)
		}
		l.runs = slices.Delete(l.runs, len(l.runs)-taken, len(l.runs))
	}
	l.end = end
	return from
}

func (x *index) bytes() (total int64) {
	for _, list := range x.byPath {
		for _, r := range list.runs {
			total += state.SliceBytes(r.entries) + state.SliceBytes(r.directory) + state.SliceBytes(r.starts) + r.order.bytes()
		}
	}
	return total
}
