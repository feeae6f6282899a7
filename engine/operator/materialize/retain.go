package materialize

import (
	"cmp"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/extsort"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Retainer stores the sum of its input, for a sink that is empty at the start of each run. It emits nothing while batches are Replayed
// and not Final, the whole sum in the first other batch, and after that each change as it comes. A row leaves the state when it is removed.
type Retainer struct {
	overflow
	keyed retained
	// inOrder puts each row in a run behind its number.
	inOrder  bool
	workers  engine.PerWorker[retainWorker]
	change   spill.Buffer
	caughtUp bool
}

type retained interface {
	operator.DurableState
	// add reads a change that may be read again.
	add(b *engine.Batch, in engine.Delta) error
	all(b *engine.Batch) engine.Delta
	Clear()
}

type retainWorker struct {
	input   *extsort.Input
	encoder tuple.Encoder
	row     []byte
	out     *operator.RowWriter
}

// NewRetain returns a Retainer.
func NewRetain(types []column.Type) *Retainer {
	return newRetainer(types, newRowCounts("retain", types), false)
}

// NewRetainInOrder is NewRetain for rows that are only added. It emits them in the order in which they came.
func NewRetainInOrder(types []column.Type) *Retainer {
	list := &rowList{out: operator.NewRowWriter(types)}
	list.Init("retain in order", 1, func() *rowsByKey { return new(rowsByKey) })
	return newRetainer(types, list, true)
}

func newRetainer(types []column.Type, keyed retained, inOrder bool) *Retainer {
	op := &Retainer{overflow: overflow{DurableState: keyed, runs: new(extsort.Sorter)}, keyed: keyed, inOrder: inOrder}
	op.workers.New = func() *retainWorker {
		return &retainWorker{input: op.runs.NewInput(), out: operator.NewRowWriter(types)}
	}
	return op
}

// CaughtUp reports whether this run has emitted all that was held.
func (op *Retainer) CaughtUp() bool { return op.caughtUp }

func (op *Retainer) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	passes := op.caughtUp || op.StateSize().Rows == 0
	in, err := op.Keep(b, parents[0])
	if err != nil || (!op.caughtUp && b.Replayed && !b.Final) {
		return engine.Delta{}, err
	}
	if op.caughtUp = true; passes {
		return in, nil
	} else if !op.spilled.Load() {
		return op.keyed.all(b), nil
	}
	return op.readRuns(b)
}

// Keep adds a change to the sum, and returns it to be read again.
func (op *Retainer) Keep(b *engine.Batch, in engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	op.measure()
	defer op.measure()
	op.change.Frugal = op.spilled.Load()
	in, err := op.change.Hold(b, operator.MapChunks(in, func(_ engine.Task, c *column.Chunk, emit engine.Emit) error {
		op.overflows(int64(c.Len), c.Bytes())
		return emit(c)
	}))
	if err != nil {
		return engine.Delta{}, err
	} else if !op.spilled.Load() {
		return in, op.keyed.add(b, in)
	}
	all := in
	if op.keyed.StateSize().Rows > 0 {
		all = operator.Concat(op.keyed.all(b), in)
	}
	err = op.addToRuns(b, all)
	if op.keyed.Clear(); err != nil {
		return engine.Delta{}, err
	}
	return in, op.runs.Compact(b)
}

func (op *Retainer) addToRuns(b *engine.Batch, in engine.Delta) error {
	reading, number := *b, op.runs.StateSize().Rows
	if op.inOrder {
		reading.Workers = 1
	}
	return reading.Drain(in, func(t engine.Task, c *column.Chunk) error {
		w := op.workers.Of(t)
		for i, row := range w.encoder.Encode(c.Columns, column.AllRows(c.Len)) {
			if op.inOrder {
				w.row, number = append(tuple.AppendInt(w.row[:0], number), row...), number+1
				row = w.row
			}
			if err := w.input.Add(row, c.Weight(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (op *Retainer) readRuns(b *engine.Batch) (engine.Delta, error) {
	sorted, err := op.runs.Sort(b)
	if err != nil {
		return engine.Delta{}, err
	}
	merge := sorted.Merge(b)
	return engine.Delta{Parts: merge.Parts, Read: func(t engine.Task, emit engine.Emit) error {
		rows, counts, err := merge.Read(t)
		out := op.workers.Of(t).out
		out.Start(emit)
		for i, row := range rows {
			if op.inOrder {
				_, row = tuple.ReadInt(row)
			}
			out.Write(counts[i], row)
		}
		return cmp.Or(err, out.Flush())
	}}, nil
}

// UseAccount implements spill.Holder.
func (op *Retainer) UseAccount(a *spill.Account) {
	op.overflow.UseAccount(a)
	op.change.UseAccount(a.Another())
}

// Clear frees the sum.
func (op *Retainer) Clear() error {
	op.keyed.Clear()
	return cmp.Or(op.space.Clear(), op.runs.Clear(), op.change.Clear())
}

// Close implements io.Closer.
func (op *Retainer) Close() error { return cmp.Or(op.overflow.Close(), op.change.Clear()) }

// rowCounts keeps each distinct row as a key.
type rowCounts struct{ *rowStore }

func newRowCounts(kind string, types []column.Type) rowCounts {
	return rowCounts{newRowStore(kind, xslices.Range(0, len(types)), nil, [][]column.Type{types}, countCopies)}
}

func countCopies(w *storeWorker, shard *rowsByKey, _ []exchange.Change) error {
	for _, id := range w.inbox.AddTo(&shard.ZSet) {
		w.touched.Add(id)
	}
	return nil
}

func (r rowCounts) add(b *engine.Batch, in engine.Delta) error {
	stores, err := r.Compute(b, []engine.Delta{in})
	if err != nil {
		return err
	}
	return b.Drain(stores, nil)
}

func (r rowCounts) all(b *engine.Batch) engine.Delta {
	r.workers.Prepare(b)
	noInput, always := func(int) bool { return false }, func(*rowsByKey) bool { return true }
	return r.Delta(noInput, always, func(t engine.Task, _ int, shard *rowsByKey, emit engine.Emit) error {
		return r.workers.Of(t).out.WriteAll(shard.All, emit)
	})
}

// rowList keeps all rows in one shard, each under its sequence number.
type rowList struct {
	operator.KeyedState[*rowsByKey]
	encoder tuple.Encoder
	key     []byte
	out     *operator.RowWriter
}

func (l *rowList) add(_ *engine.Batch, in engine.Delta) error {
	shard := l.Shard(0)
	for part := range in.Parts {
		err := in.Read(engine.Task{Part: part}, func(c *column.Chunk) error {
			shard.rows.Grow(shard.Rows.Len() + c.Len)
			for i, row := range l.encoder.Encode(c.Columns, column.AllRows(c.Len)) {
				l.key = tuple.AppendInt(l.key[:0], int64(shard.Rows.Len()))
				shard.rows.Set(shard.Add(l.key, c.Weight(i)), row)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *rowList) all(*engine.Batch) engine.Delta {
	return engine.Delta{Parts: 1, Read: func(_ engine.Task, emit engine.Emit) error {
		shard := l.Shard(0)
		l.out.Start(emit)
		for number := range int64(shard.Rows.Len()) {
			l.key = tuple.AppendInt(l.key[:0], number)
			id := shard.Rows.Find(l.key)
			l.out.Write(shard.Weights[id], shard.rows.Get(id))
		}
		return l.out.Flush()
	}}
}
