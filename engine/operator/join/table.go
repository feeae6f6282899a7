package join

import (
	"slices"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// tableSpec says how one side's rows are kept.
type tableSpec struct {
	// updating is set if equal rows share an id and have a count, which lets a removal find its row.
	updating bool
	// isSet is set if one copy of a row is as good as many, as on the right of a semi join that only appends.
	isSet bool
	// emitsUnpaired is set if the rows can be in the output without a row of the other side.
	emitsUnpaired bool
	// needsOneMatch is set if a row can ignore all matches after its first, since none is ever lost.
	needsOneMatch bool
	// A row expires by the column at time if hasTime is set, and by when it last came if hasTTL is.
	hasTime, hasTTL bool
	time            int
	// errAbsent, unless it is nil, is the failure to find a row that is removed.
	errAbsent error
}

// table is the rows of one side of a join. They are only ever added to its store, and marked when they
// are gone. Once most are gone, the rest move to a new store. All that a row has is in slices by its id.
type table struct {
	tableSpec
	store
	live       bitset
	rows, dead atomic.Int64
	index      *index

	counts []int64 // nil while all are 1
	// changes has what this batch has added to the counts of the rows that changed lists. Only an updating table has these.
	changes   []int64
	changed   []int32
	isChanged bitset
	firstNew  int32 // the least id of this batch's rows

	// Only a table that emitsUnpaired has these.
	matches []int32   // how many rows of the other side match, or any positive number if those only append
	shown   bitset    // the rows that are in the output unpaired, with their counts before this batch
	touched sparseSet // the rows for which that may have to change

	times    []int64 // only under a TTL
	earliest []int64 // by page, no later than the time of any of its live rows

	netting
	journal *journal // nil without a checkpoint
	workers engine.PerWorker[tableWorker]
	staged  [][]page // by part of the batch's change
}

type tableWorker struct {
	*pageWriter
	chunk   *column.Chunk
	borrow  column.Chunk
	scratch []int32
	recent  *recentRows
	equals  *prober
}

func newTable(spec tableSpec, c *condition, s Side) *table {
	t := &table{tableSpec: spec, store: newStore(c.types[s]), index: newIndex(c, s)}
	t.index.skipsMatched = spec.needsOneMatch
	t.workers.New = func() *tableWorker {
		return &tableWorker{pageWriter: newPageWriter(t.types), chunk: column.NewChunk(t.types)}
	}
	return t
}

func (t *table) count(id int32) int64 {
	if t.counts == nil {
		return 1
	}
	return t.counts[id]
}

// countBefore returns a row's count as the batch began. A new row of a table that only appends has none, and must not be asked about.
func (t *table) countBefore(id int32) int64 {
	if t.updating {
		return t.counts[id] - t.changes[id]
	}
	return t.count(id)
}

// leastCount returns the copies of a row that were there before the batch, and still are.
func (t *table) leastCount(id int32) int64 { return min(t.countBefore(id), t.count(id)) }

// change returns what the batch has added to the count of a row that it changed.
func (t *table) change(id int32) int64 {
	if t.updating {
		return t.changes[id]
	}
	return t.count(id)
}

// presence returns 1 for a row of this batch that has come into being, -1 for one that has lost its last copy, and otherwise 0.
func (t *table) presence(id int32) int32 {
	if !t.updating {
		return 1
	}
	return int32(min(t.counts[id], 1) - min(t.countBefore(id), 1))
}

// spentTest returns a test of whether an index can pass over a row for good, or nil if there can be no such row.
func (t *table) spentTest(x *index) func(id int32) bool {
	switch {
	case x.skipsMatched:
		return func(id int32) bool { return !t.live.has(id) || atomic.LoadInt32(&t.matches[id]) > 0 }
	case t.dead.Load() > 0:
		return func(id int32) bool { return !t.live.has(id) }
	}
	return nil
}

// liveRows returns the ids of the live rows from one on.
func (t *table) liveRows(from int32) []int32 {
	return appendMembers(make([]int32, 0, min(int64(t.end-from), t.rows.Load())), t.live, from, t.end)
}

// staging returns in with a function of each chunk, which may stage rows. They join the table at the next commit.
func (t *table) staging(b *engine.Batch, in engine.Delta, each func(engine.Task, *column.Chunk, engine.Emit) error) engine.Delta {
	t.workers.Prepare(b)
	t.staged = make([][]page, in.Parts)
	return engine.Delta{Parts: in.Parts, Read: func(task engine.Task, emit engine.Emit) error {
		err := in.Read(task, func(c *column.Chunk) error { return each(task, c, emit) })
		t.staged[task.Part] = t.workers.Of(task).take()
		return err
	}}
}

// stage copies those of some rows that are worth keeping. matches is by row of the chunk, or nil.
func (t *table) stage(task engine.Task, c *column.Chunk, rows []int32, matches []int32) {
	w := t.workers.Of(task)
	if !t.emitsUnpaired {
		rows = t.index.matchable(t.index.side, c, rows, &w.scratch)
	}
	if t.isSet {
		w.borrow = column.Chunk{Len: c.Len, Columns: c.Columns}
		if c = &w.borrow; !t.hasTime && !t.hasTTL {
			if w.recent == nil {
				w.recent = new(recentRows)
			}
			rows = w.recent.fresh(c, rows)
		}
	}
	w.write(c, rows, matches)
}

// apply reads all of a change into the table.
func (t *table) apply(b *engine.Batch, in engine.Delta) error {
	err := b.Drain(t.staging(b, in, func(task engine.Task, c *column.Chunk, _ engine.Emit) error {
		t.stage(task, c, column.AllRows(c.Len), nil)
		return nil
	}), nil)
	if err != nil {
		return err
	}
	t.commit(b)
	return t.net(b)
}

// commit gives ids to the staged rows, in the order of the input.
func (t *table) commit(b *engine.Batch) {
	pages := slices.Concat(t.staged...)
	if t.staged, t.firstNew = nil, t.end; len(pages) == 0 {
		return
	}
	firsts, lastPage := make([]int32, 0, len(pages)), max(t.pages-1, 0)
	t.add(pages, t.workers.Of(engine.Task{}).pageWriter, func(_ *page, first int32) { firsts = append(firsts, first) })
	if t.counts == nil && (t.updating || slices.ContainsFunc(pages, func(p page) bool { return p.weights != nil })) {
		t.counts = slices.Repeat([]int64{1}, int(t.end))
	}
	t.growFields()
	for i, p := range pages {
		from, to := firsts[i], firsts[i]+int32(p.rows)
		t.live.addRange(from, to)
		t.rows.Add(int64(p.rows))
		if t.counts != nil && copy(t.counts[from:], p.weights) == 0 {
			fill(t.counts[from:to], 1)
		}
		if t.emitsUnpaired {
			copy(t.matches[from:], p.matches)
			t.touched.addRange(from, to)
		}
		if t.hasTTL {
			fill(t.times[from:to], b.Time.UnixMicro())
		}
		if t.journal != nil {
			t.journal.unsaved.addRange(from, to)
		}
	}
	t.noteEarliest(lastPage)
}

func (t *table) growFields() {
	end := int(t.end)
	if t.live.grow(t.pages); t.counts != nil {
		t.counts = state.Grown(t.counts, end)
	}
	if t.updating {
		t.changes = state.Grown(t.changes, end)
		t.isChanged.grow(t.pages)
	}
	if t.emitsUnpaired {
		t.matches = state.Grown(t.matches, end)
		t.shown.grow(t.pages)
		t.touched.grow(t.pages)
	}
	if t.hasTTL {
		t.times = state.Grown(t.times, end)
	}
	t.earliest = state.Grown(t.earliest, t.pages)
	t.journal.grow(t)
}

// addMatches counts matches of a row, or losses of them. Several workers may call it at once.
func (t *table) addMatches(id, count int32, canBeLost bool) {
	switch matches := &t.matches[id]; {
	case count == 0:
		return
	case canBeLost:
		atomic.AddInt32(matches, count)
	case atomic.LoadInt32(matches) > 0: // so the workers that find a hot row do not contend for it
		return
	default:
		atomic.StoreInt32(matches, 1)
	}
	t.touched.add(id)
}

// remove takes out live rows. Workers may call it at once, for pages of their own.
func (t *table) remove(ids ...int32) {
	for _, id := range ids {
		t.live.remove(id)
		t.journal.touch(id)
	}
	t.rows.Add(-int64(len(ids)))
	t.dead.Add(int64(len(ids)))
}

// endBatch forgets what the batch changed, and frees the memory of rows that are gone.
func (t *table) endBatch(b *engine.Batch) error {
	gone := t.changed[:0]
	for _, id := range t.changed {
		t.changes[id] = 0
		if t.isChanged.remove(id); t.counts[id] == 0 && t.live.has(id) {
			gone = append(gone, id)
		}
	}
	t.remove(gone...)
	t.changed = nil
	const fewestWorthFreeing = pageRows / 4
	var err error
	if rows, dead := t.rows.Load(), t.dead.Load(); dead > rows+fewestWorthFreeing || dead > 0 && rows == 0 {
		err = t.compact(b)
	}
	t.firstNew = t.end
	return err
}

// compact moves the live rows to a new store. That costs no more than the removals that called for it.
func (t *table) compact(b *engine.Batch) error {
	t.workers.Prepare(b)
	ids := t.liveRows(0)
	shares := slices.Collect(slices.Chunk(ids, pageRows))
	pages := make([]page, len(shares))
	err := b.Run(len(shares), func(task engine.Task) error {
		w, ids := t.workers.Of(task), shares[task.Part]
		w.write(t.read(w.chunk, ids), column.AllRows(len(ids)), nil)
		pages[task.Part] = w.take()[0]
		return nil
	})
	if err != nil {
		return err
	}
	t.journal.renumber(t, ids)
	t.store = newStore(t.types)
	t.add(pages, nil, func(*page, int32) {})
	t.counts, t.matches, t.times = pickIfAny(t.counts, ids), pickIfAny(t.matches, ids), pickIfAny(t.times, ids)
	t.shown = t.shown.pick(ids)
	t.live, t.changes, t.isChanged, t.touched, t.earliest = nil, nil, nil, sparseSet{}, nil
	t.growFields()
	t.live.addRange(0, t.end)
	t.dead.Store(0)
	t.noteEarliest(0)
	t.index.reset()
	t.renumber(ids)
	return nil
}

func pickIfAny[T any](values []T, ids []int32) []T {
	if len(values) == 0 {
		return nil
	}
	return pick(nil, values, ids)
}

// copyTo gives an empty table with the same spec all the rows, between batches. They share their pages.
func (t *table) copyTo(empty *table) {
	empty.store = t.store
	empty.columns = slices.Clone(t.columns)
	for i := range empty.columns {
		empty.columns[i].pages = slices.Clone(t.columns[i].pages)
	}
	empty.live, empty.counts, empty.times = slices.Clone(t.live), slices.Clone(t.counts), slices.Clone(t.times)
	empty.matches, empty.shown, empty.earliest = slices.Clone(t.matches), slices.Clone(t.shown), slices.Clone(t.earliest)
	empty.rows.Store(t.rows.Load())
	empty.dead.Store(t.dead.Load())
	empty.firstNew, empty.netted = t.end, t.netted
	empty.growFields()
}

func (t *table) size() engine.StateSize {
	bytes := t.store.bytes + t.index.bytes() + t.netting.bytes() + t.journal.bytes() + state.SliceBytes(t.live) +
		state.SliceBytes(t.counts) + state.SliceBytes(t.changes) + state.SliceBytes(t.matches) + state.SliceBytes(t.times)
	return engine.StateSize{Rows: t.rows.Load(), Bytes: bytes}
}
