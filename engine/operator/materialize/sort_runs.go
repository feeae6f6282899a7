package materialize

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

const (
	runBytes = 1 << 20 // few enough to be sorted in the cache
	// A part of the output takes this many rows from each run, on average, so that finding them costs little.
	rowsPerPiece = 64
	// One in so many rows of a run is a candidate for the boundary of a part.
	sampleStride = 512
)

// runSorter is the sort of rows that are only added, and that no checkpoint saves. Each worker makes sorted runs of what it reads.
// At the end, a sample divides the order into parts, and each part merges its piece of every run. No step is serial.
type runSorter struct {
	Sort
	// keys are Order and then the other columns of Output. A row is its tuple by them, and then its weight if that is not 1.
	keys    []tuple.SortKey
	workers engine.PerWorker[runWorker]
}

// run is rows, one after another.
type run struct {
	bytes  []byte
	starts []uint32
}

func (r *run) len() int { return len(r.starts) }

func (r *run) row(i int) []byte {
	if i+1 == len(r.starts) {
		return r.bytes[r.starts[i]:]
	}
	return r.bytes[r.starts[i]:r.starts[i+1]]
}

func (r *run) add(row []byte) {
	r.starts, r.bytes = append(r.starts, uint32(len(r.bytes))), append(r.bytes, row...)
}

type runWorker struct {
	unsorted run
	runs     []run

	encoder tuple.Encoder
	entries []tuple.SortEntry
	scratch tuple.SortScratch
	rows    [][]byte
	sorted  [][]byte
	chunk   *column.Chunk
	strings column.Arena
}

func newRunSorter(spec Sort) *runSorter {
	op := &runSorter{Sort: spec, keys: slices.Clone(spec.Order)}
	for i := range spec.Output {
		if !slices.ContainsFunc(spec.Order, func(key tuple.SortKey) bool { return key.Column == i }) {
			op.keys = append(op.keys, tuple.SortKey{Column: i, NullsFirst: true})
		}
	}
	op.workers.New = func() *runWorker { return &runWorker{chunk: column.NewChunk(spec.AddedOnly)} }
	return op
}

func (op *runSorter) StateSize() (size engine.StateSize) {
	for _, w := range op.workers.All() {
		for _, r := range append(slices.Clip(w.runs), w.unsorted) {
			size = size.Plus(engine.StateSize{Rows: int64(r.len()), Bytes: state.SliceBytes(r.bytes) + state.SliceBytes(r.starts)})
		}
	}
	return size
}

func (op *runSorter) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	err := b.Drain(parents[0], func(t engine.Task, c *column.Chunk) error {
		op.workers.Of(t).add(c, op.keys)
		return nil
	})
	if err != nil || op.InputEnd(b, engine.BatchEnd) != engine.EndOfTime {
		return engine.Delta{}, err
	}
	runs, err := op.release(b)
	if err != nil {
		return engine.Delta{}, err
	}
	boundaries, cuts := runs.boundaries(), make([][]int32, len(runs))
	err = b.Run(len(runs), func(t engine.Task) error {
		cuts[t.Part] = runs.cut(t.Part, boundaries)
		return nil
	})
	return engine.Delta{Parts: len(boundaries), Read: func(t engine.Task, emit engine.Emit) error {
		w := op.workers.Of(t)
		w.rows = w.rows[:0]
		for i, at := range cuts {
			for row := at[t.Part]; row < at[t.Part+1]; row++ {
				w.rows = append(w.rows, runs[i].row(int(row)))
			}
		}
		return op.emit(w, emit)
	}}, err
}

// release takes all rows out of the state.
func (op *runSorter) release(b *engine.Batch) (runs sortedRuns, _ error) {
	workers := op.workers.All()
	err := b.Run(len(workers), func(t engine.Task) error {
		workers[t.Part].finishRun()
		return nil
	})
	for _, w := range workers {
		runs, w.runs, w.unsorted = append(runs, w.runs...), nil, run{}
	}
	return runs, err
}

func (w *runWorker) add(c *column.Chunk, keys []tuple.SortKey) {
	r := &w.unsorted
	for i, row := range w.encoder.EncodeOrder(c.Columns, keys, column.AllRows(c.Len)) {
		if len(r.bytes)+len(row) > runBytes {
			w.finishRun()
		}
		if r.add(row); c.Weight(i) != 1 {
			r.bytes = tuple.AppendInt(r.bytes, c.Weight(i))
		}
	}
}

// finishRun sorts the rows that are in no run yet.
func (w *runWorker) finishRun() {
	from := &w.unsorted
	if from.len() == 0 {
		return
	}
	memlimit.MustReserve(int64(len(from.bytes)))
	r := run{memlimit.Make[byte](0, len(from.bytes)), memlimit.Make[uint32](0, from.len())}
	for _, e := range w.order(from.len(), from.row) {
		r.add(from.row(int(e.Ref)))
	}
	w.runs, from.bytes, from.starts = append(w.runs, r), from.bytes[:0], from.starts[:0]
}

// order returns the numbers of some rows, as Refs, in the order of the rows.
func (w *runWorker) order(n int, row func(int) []byte) []tuple.SortEntry {
	w.entries = column.Resized(w.entries, n)
	for i := range w.entries {
		w.entries[i] = tuple.SortEntry{Head: tuple.Head(row(i)), Ref: uint64(i)}
	}
	tuple.Sorter{Bytes: func(ref uint64) []byte { return row(int(ref)) }, Scratch: &w.scratch}.SortFirst(w.entries, n)
	return w.entries
}

// emit sorts and decodes a worker's rows.
func (op *runSorter) emit(w *runWorker, emit engine.Emit) error {
	defer clear(w.rows) // or they would keep the runs alive
	for entries := range slices.Chunk(w.order(len(w.rows), func(i int) []byte { return w.rows[i] }), column.ChunkRows) {
		w.sorted = w.sorted[:0]
		for _, e := range entries {
			w.sorted = append(w.sorted, w.rows[e.Ref])
		}
		w.strings.Reset()
		tuple.DecodeOrder(w.chunk.Columns, op.keys, w.sorted, &w.strings)
		if err := emit(&column.Chunk{Len: len(entries), Columns: w.chunk.Columns[:len(op.Output)], Weights: weightsOf(w.sorted)}); err != nil {
			return err
		}
	}
	return nil
}

// weightsOf reads what is left of some rows once they are decoded.
func weightsOf(rests [][]byte) (weights []int64) {
	for i, rest := range rests {
		if len(rest) > 0 {
			if weights == nil {
				weights = slices.Repeat([]int64{1}, len(rests))
			}
			weights[i], _ = tuple.ReadInt(rest)
		}
	}
	return weights
}

// sortedRuns orders equal rows by their places, so that even a great many of them are shared out among parts.
type sortedRuns []run

type place struct{ run, row int }

func (s sortedRuns) compare(a, b place) int {
	return cmp.Or(bytes.Compare(s[a.run].row(a.row), s[b.run].row(b.row)), a.run-b.run, a.row-b.row)
}

// boundaries returns the first row of each part.
func (s sortedRuns) boundaries() (firsts []place) {
	var sample []place
	for i := range s {
		sample = append(sample, place{i, 0})
		for row := 1 + i*rowsPerPiece%sampleStride; row < s[i].len(); row += sampleStride { // staggered, or like runs give like rows
			sample = append(sample, place{i, row})
		}
	}
	slices.SortFunc(sample, s.compare)
	for part := range slices.Chunk(sample, max(rowsPerPart, rowsPerPiece*len(s))/sampleStride) {
		firsts = append(firsts, part[0])
	}
	return firsts
}

// cut returns where each part begins in one run, and then where the last ends.
func (s sortedRuns) cut(run int, boundaries []place) []int32 {
	cuts, at, end := make([]int32, 0, len(boundaries)+1), 0, s[run].len()
	for _, first := range boundaries {
		reached := func(ahead int) bool { return at+ahead >= end || s.compare(place{run, at + ahead}, first) >= 0 }
		span := rowsPerPiece // a search of the whole run would miss the cache at most steps
		for !reached(span) {
			span *= 2
		}
		at += sort.Search(span, reached)
		cuts = append(cuts, int32(at))
	}
	return append(cuts, int32(end))
}
