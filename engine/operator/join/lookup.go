package join

import (
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// LookupSpec describes a lookup join. It emits ΔL⋈(R+ΔR), in the order of the left rows, so a change on the right
// affects only later left rows. A right row leaves the state when it is removed. Left rows are stored only if
// they are Updating, until they are removed. The output has the left columns and then, if Kind.EmitsPairs, the right.
type LookupSpec struct {
	Kind        algebra.JoinKind // inner or left or, unless the left side is Updating, semi or anti
	Left, Right LookupSide
	NullsMatch  []bool // as in Spec
	// Residual is the rest of the condition, over the left columns and then the right, or nil.
	Residual *expr.Expr
	// RightEnd, if set, reaches the end of time once the right side has no more changes.
	RightEnd engine.Frontier
}

// LookupSide is one input of a LookupSpec. Keys, if any, have the same types on both sides.
type LookupSide struct {
	Input    []column.Type
	Keys     []int
	Updating bool
}

// NewLookup returns the operator that spec describes.
func NewLookup(spec LookupSpec) engine.Operator {
	op := &lookupJoiner{LookupSpec: spec, filter: new(keyFilter)}
	op.makeTable(spec.Right.Updating)
	op.loaded.Init("lookup join", 1, func() *savedLookup { return new(savedLookup) })
	op.workers.New = op.newWorker
	if !spec.Left.Updating {
		return op
	}
	// Each left row is remembered with the right rows that it found, packed into one more column.
	packed := append(slices.Clip(spec.Left.Input), column.Bytes.Type())
	return &updatingLookup{operator.NewChain(op, materialize.NewRemember(materialize.Remember{Input: packed, Stable: len(spec.Left.Input)}), operator.NewTransform(op.newUnpacker)), op}
}

type updatingLookup struct {
	*operator.Chain
	table *lookupJoiner
}

func (op *updatingLookup) DropTable() error { return op.table.DropTable() }

// DropTable implements engine.TableHolder.
func (op *lookupJoiner) DropTable() error {
	err := op.begin(&engine.Batch{Workers: max(op.tables.workers, 1)})
	op.table.remove(op.table.liveRows(0)...)
	return err
}

type lookupJoiner struct {
	LookupSpec
	tables[*savedLookup]
	table       *table
	filter      *keyFilter // apart, as in joinSide
	countsEqual bool
	workers     engine.PerWorker[lookupWorker]
}

func (op *lookupJoiner) types() [2][]column.Type {
	return [2][]column.Type{op.Left.Input, op.Right.Input}
}

// makeTable takes whether equal rows are to be counted together.
func (op *lookupJoiner) makeTable(counts bool) {
	residual, isSet := op.Residual, !op.Kind.EmitsPairs() && !op.Right.Updating
	if op.Left.Updating { // the unpacker applies it
		residual = nil
	}
	spec := tableSpec{updating: counts && !isSet, isSet: isSet, errAbsent: operator.Retention{}.ErrAbsentRow()}
	op.table = newTable(spec, newCondition(op.types(), [2][]int{op.Left.Keys, op.Right.Keys}, op.NullsMatch, residual), Right)
	op.all, op.countsEqual = []*table{op.table}, counts
}

func (op *lookupJoiner) Track() (parts int) {
	op.makeTable(true)
	op.table.journal = &journal{set: keySet + 1, codeRow: codeLookupRow}
	return op.loaded.Track()
}

// Lookup marks it as an engine.Lookup.
func (*lookupJoiner) Lookup() {}

func (op *lookupJoiner) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	t := op.table
	if err := op.begin(b); err != nil {
		return engine.Delta{}, err
	}
	if err := t.apply(b, parents[Right]); err != nil {
		return engine.Delta{}, err
	}
	if err := t.endBatch(b); err != nil {
		return engine.Delta{}, err
	}
	if op.RightEnd != nil && op.RightEnd(b, engine.BatchEnd) == engine.EndOfTime {
		if err := op.filter.set(b, t); err != nil {
			return engine.Delta{}, err
		}
	}
	index := sync.OnceValue(func() error { return t.index.update(b, t, t.end) })
	return operator.MapChunks(parents[Left], func(task engine.Task, c *column.Chunk, emit engine.Emit) error {
		if err := index(); err != nil {
			return err
		}
		return op.workers.Of(task).join(b, c, emit)
	}), nil
}

// RuntimeFilters implements engine.FilterProducer.
func (op *lookupJoiner) RuntimeFilters() []*engine.RuntimeFilter {
	if op.RightEnd == nil || op.Left.Updating || op.Kind.KeepsUnmatchedLeft() {
		return nil
	}
	return op.filter.offer(Left, op.Left.Keys)
}

type lookupWorker struct {
	op     *lookupJoiner
	prober *prober
	rows   []int32
	out    *column.Chunk // of a semi or anti join

	// These serve a left side that is Updating.
	found   *column.Chunk // some right rows
	encoder tuple.Encoder
	memory  []byte
	ends    []int // by left row, where its right rows end in memory, or 0 if it has none
	packed  column.Chunk
	column  *column.Vector
}

func (op *lookupJoiner) newWorker() *lookupWorker {
	emitsPairs := op.Kind.EmitsPairs() && !op.Left.Updating
	w := &lookupWorker{op: op, prober: newProber(op.table.index.condition, Left, emitsPairs, emitsPairs && op.Kind == algebra.LeftJoin)}
	w.prober.stopsAtMatch, w.prober.keepsOrder = !op.Kind.EmitsPairs(), true
	if w.out = column.NewChunk(op.Left.Input); op.Left.Updating {
		w.found, w.column, w.prober.onMatches = column.NewChunk(op.Right.Input), column.NewVector(column.Bytes.Type(), 0), w.packMatches
	}
	return w
}

func (w *lookupWorker) join(b *engine.Batch, c *column.Chunk, emit engine.Emit) error {
	t, p := w.op.table, w.prober
	if p.sortsMatches = t.counts != nil && !p.stopsAtMatch; w.op.Left.Updating {
		w.memory, w.ends = w.memory[:0], state.Grown(w.ends[:0], c.Len)
		if err := p.probe(b, c, t, t.index, discard); err != nil {
			return err
		}
		return emit(w.pack(c))
	}
	if err := p.probe(b, c, t, t.index, emit); err != nil || p.emitsPairs {
		return err
	}
	if w.rows = column.Where(w.rows, column.AllRows(c.Len), p.matched, w.op.Kind == algebra.SemiJoin); len(w.rows) == c.Len {
		return emit(c)
	}
	w.out.Gather(c, w.rows)
	return emit(w.out)
}

// packMatches notes the right rows that some left ones have found.
func (w *lookupWorker) packMatches(rows, ids []int32) {
	for i, found := range w.encoder.Encode(w.op.table.read(w.found, ids).Columns, column.AllRows(len(ids))) {
		w.memory = tuple.AppendSized(w.memory, found)
		w.ends[rows[i]] = len(w.memory)
	}
}

// pack returns a chunk with one more column, of the right rows that each row has found.
func (w *lookupWorker) pack(c *column.Chunk) *column.Chunk {
	w.column.Reset(c.Len)
	start := 0
	for row, end := range w.ends {
		end = max(start, end)
		w.column.Strings[row], start = column.AsString(w.memory[start:end]), end
	}
	w.packed = column.Chunk{Len: c.Len, Weights: c.Weights, Columns: append(append(w.packed.Columns[:0], c.Columns...), w.column)}
	return &w.packed
}

func (op *lookupJoiner) newUnpacker() operator.Step {
	var hits []state.Hit
	pairs := NewPairer(op.Kind, op.types(), op.Residual)
	return func(b *engine.Batch, _ engine.Task, in *column.Chunk, emit engine.Emit) error {
		hits = hits[:0]
		for _, row := range column.AllRows(in.Len) {
			hits = append(hits, state.Hit{Index: row})
		}
		return pairs.Join(b, in, hits, func(rows [][]byte, hit state.Hit) [][]byte {
			for packed := column.AsBytes(in.Columns[len(op.Left.Input)].Strings[hit.Index]); len(packed) > 0; {
				row, rest := tuple.CutSized(packed)
				rows, packed = append(rows, row), rest
			}
			return rows
		}, emit)
	}
}

func (op *lookupJoiner) EnablePreview(downstream bool) bool { return downstream }

func (op *lookupJoiner) Fork() (engine.Operator, error) {
	fork := NewLookup(op.LookupSpec).(*lookupJoiner)
	op.copyTo(&fork.tables)
	return fork, nil
}
