// Package join holds the joins. Each keeps rows in a table, which is packed columns with an index, and any worker probes that
// with the chunks that it reads. They differ in what they store: joiner keeps both sides, and lookupJoiner only its right one.
package join

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
)

// Spec describes a join. It emits ΔL⋈R + (L+ΔL)⋈ΔR, multiplying weights, so that a pair which arrives in one
// batch counts once. The condition never sees
// two rows that did not exist together. Unpaired rows, which are those that an outer join pads and
// all output of a semi or anti join, are emitted at the end of the batch, from each row's count of matches.
// A row leaves the state when its weight reaches zero, when it expires, or when no later row can change its output.
// The output has the left columns and then, if Kind.EmitsPairs, the right.
type Spec struct {
	Kind        algebra.JoinKind
	Left, Right SideSpec
	// NullsMatch is set for each key that is compared with IS NOT DISTINCT FROM. It may be empty.
	NullsMatch []bool
	// Residual is the rest of the condition, over the left columns and then the right, or nil.
	Residual *expr.Expr
	// PadAtExpiry holds back an unmatched row until it expires, so that its padded row never has to be removed.
	PadAtExpiry bool
	// TTL forgets, after this long, the rows of a side that has no Expiry.
	TTL time.Duration
	// Larger is the side that is expected to have more rows.
	Larger Side `key:"-"`
}

// SideSpec is one input of a join. Keys have the same types on both sides.
type SideSpec struct {
	Input    []column.Type
	Keys     []int
	Updating bool
	// Expiry, if set, is a frontier. A row is freed once that is past the row's Time
	// column, because the planner has found that no later row can then match it.
	Expiry engine.Frontier
	Time   int
	// OtherEnd, if set, reaches the end of time once the other side has no more changes. All rows then expire. It is not for an Updating side.
	OtherEnd engine.Frontier
}

// Side is the index of an input.
type Side int

// The sides, in the order of the parents.
const (
	Left Side = iota
	Right
)

func (s Side) other() Side { return 1 - s }

// joiner first stores the change of one side, T. If the other, S, only appends, its change is then streamed past T by the workers that read it,
// and only the rows that outlive the batch are copied. The tables do not change while they are probed, so no key is any one worker's.
type joiner struct {
	Spec
	tables[*savedJoin]
	condition *condition
	sides     [2]joinSide
	streamed  Side // S
	workers   engine.PerWorker[joinWorker]
}

type joinSide struct {
	SideSpec
	*table
	seen atomic.Int64 // rows, in all batches
	// lastKept is how many rows the side's latest change added.
	lastKept int64
	// ofChanges, for T, is an index of this batch's changes alone.
	ofChanges *index
	filter    *keyFilter // apart, since the scan would otherwise keep the tables alive after they have spilled
}

// New returns the operator that spec describes.
func New(spec Spec) engine.Operator {
	op := &joiner{Spec: spec, streamed: spec.Larger}
	op.condition = newCondition([2][]column.Type{spec.Left.Input, spec.Right.Input}, [2][]int{spec.Left.Keys, spec.Right.Keys}, spec.NullsMatch, spec.Residual)
	for s, in := range [...]SideSpec{spec.Left, spec.Right} {
		side := &op.sides[s]
		side.SideSpec, side.table = in, newTable(spec.tableOf(Side(s), in), op.condition, Side(s))
		side.ofChanges, side.filter = newIndex(op.condition, Side(s)), new(keyFilter)
		side.ofChanges.skipsMatched = side.needsOneMatch
		op.all = append(op.all, side.table)
	}
	op.loaded.Init("join", 1, func() *savedJoin {
		return &savedJoin{sides: [2]savedSide{{tableSpec: op.sides[Left].tableSpec}, {tableSpec: op.sides[Right].tableSpec}}}
	})
	op.workers.New = op.newWorker
	return op
}

func (spec *Spec) tableOf(s Side, in SideSpec) tableSpec {
	t := tableSpec{updating: in.Updating, hasTime: in.Expiry != nil, time: in.Time, hasTTL: in.Expiry == nil && spec.TTL > 0}
	if in.Expiry == nil {
		t.errAbsent = operator.Retention{TTL: spec.TTL}.ErrAbsentRow()
	}
	onlyAsks := !spec.Kind.EmitsPairs() && !spec.Right.Updating
	if s == Left {
		t.emitsUnpaired, t.needsOneMatch = spec.Kind.KeepsUnmatchedLeft() || spec.Kind == algebra.SemiJoin, onlyAsks
	} else {
		t.emitsUnpaired, t.isSet = spec.Kind.KeepsUnmatchedRight(), onlyAsks
	}
	return t
}

func (op *joiner) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	if err := op.begin(b); err != nil {
		return engine.Delta{}, err
	}
	op.chooseStreamed(b)
	s := op.streamed
	S, T := &op.sides[s], &op.sides[s.other()]
	if err := T.applyCounting(b, parents[s.other()]); err != nil {
		return engine.Delta{}, err
	}
	if S.updating {
		if err := S.applyCounting(b, parents[s]); err != nil {
			return engine.Delta{}, err
		}
	}
	indexT := sync.OnceValue(func() error { return T.index.update(b, T.table, T.end) })
	older, err := op.joinOlder(b, s.other())
	if err != nil {
		return engine.Delta{}, err
	}
	var newer engine.Delta
	if S.updating {
		removals, additions := op.changesOf(s)
		newer, err = op.joinIndexed(b, s, indexT, probing{removals, T.leastCount}, probing{additions, T.count})
	} else {
		newer = op.joinStream(b, parents[s], indexT)
	}
	if err != nil {
		return engine.Delta{}, err
	}
	pairs := operator.Concat(older, newer)
	return operator.AfterReading(operator.Sequence(b, pairs, op.settle(b, pairs.Parts > 0)), func() error { return op.finish(b) })
}

// chooseStreamed prefers a side that only appends, then one whose rows need not be kept, and then the larger.
func (op *joiner) chooseStreamed(b *engine.Batch) {
	S, T := &op.sides[op.streamed], &op.sides[op.streamed.other()]
	switch outlivesS, outlivesT := T.otherEnded(b, engine.BatchStart), S.otherEnded(b, engine.BatchStart); {
	case S.updating && T.updating:
		op.streamed = Left
	case T.updating || outlivesT:
	case S.updating || outlivesS || T.seen.Load() > 2*S.seen.Load():
		op.streamed = op.streamed.other()
	}
}

func (side *joinSide) otherEnded(b *engine.Batch, edge engine.Edge) bool {
	return side.OtherEnd != nil && side.OtherEnd(b, edge) == engine.EndOfTime
}

func (side *joinSide) applyCounting(b *engine.Batch, in engine.Delta) error {
	had := side.rows.Load()
	err := side.apply(b, in)
	if added := side.rows.Load() - had; added > 0 {
		side.lastKept = added
		side.seen.Add(added)
	}
	return err
}

// horizon returns the time before which a side's rows expire. The other side's change must have been read.
func (op *joiner) horizon(b *engine.Batch, s Side) int64 {
	if op.sides[s].otherEnded(b, engine.BatchEnd) {
		return engine.EndOfTime
	}
	return operator.Retention{Frontier: op.sides[s].Expiry, TTL: op.TTL}.Horizon(b)
}

// changesOf returns the rows that a side's change has to pair, once it is stored.
func (op *joiner) changesOf(s Side) (removals, additions []int32) {
	t := op.sides[s].table
	if !t.updating {
		return nil, t.liveRows(t.firstNew)
	}
	for _, id := range t.changed {
		switch presence := t.presence(id); {
		case !op.Kind.EmitsPairs() && (presence == 0 || presence < 0 && s == Left): // no count of matches depends on it
		case t.changes[id] < 0:
			removals = append(removals, id)
		case t.changes[id] > 0:
			additions = append(additions, id)
		}
	}
	return removals, additions
}

// joinOlder pairs ΔT with the rows that S had before the batch. It looks them up in the index of S. But rows that are
// not yet in that are scanned instead, and look up ΔT, for as long as that costs about what reading the batch does.
func (op *joiner) joinOlder(b *engine.Batch, t Side) (engine.Delta, error) {
	S, T := &op.sides[t.other()], &op.sides[t]
	if S.firstNew == 0 || S.rows.Load() == 0 {
		return engine.Delta{}, nil
	}
	removals, additions := op.changesOf(t)
	changes := int64(len(removals) + len(additions))
	if changes == 0 {
		return engine.Delta{}, nil
	}
	const scansPerChange, scansPerRowKept = 16, 4
	unindexed := min(int64(S.firstNew-S.index.end()), S.rows.Load())
	scans := !S.updating && unindexed > pageRows && unindexed <= scansPerChange*changes+scansPerRowKept*S.lastKept
	indexed, err := op.joinIndexed(b, t, func() error {
		if scans {
			return S.index.update(b, S.table, S.index.end())
		}
		return S.index.update(b, S.table, S.firstNew)
	}, probing{removals, S.countBefore}, probing{additions, S.leastCount})
	if err != nil || !scans {
		return indexed, err
	}
	if err := T.ofChanges.set(b, &T.store, slices.Concat(removals, additions)); err != nil {
		return engine.Delta{}, err
	}
	shares := slices.Collect(slices.Chunk(S.liveRows(S.index.end()), taskRows))
	return operator.Concat(indexed, engine.Delta{Parts: len(shares), Read: func(task engine.Task, emit engine.Emit) error {
		return op.workers.Of(task).scan(b, t.other(), shares[task.Part], emit)
	}}), nil
}

// probing is some changed rows of one side, and the counts by which they are to see the other's. A removal must not meet an addition.
type probing struct {
	ids   []int32
	count func(id int32) int64
}

// joinIndexed pairs changes of a side with the other's index, which it first has updated.
func (op *joiner) joinIndexed(b *engine.Batch, s Side, update func() error, all ...probing) (engine.Delta, error) {
	others := op.sides[s.other()].table
	var deltas []engine.Delta
	for _, p := range all {
		if len(p.ids) == 0 {
			continue
		}
		if err := update(); err != nil || others.index.longest() == 0 {
			return engine.Delta{}, err
		}
		// A few rows may have many pairs each. The workers then share the rows, or even the pairs of each.
		const mostShares = 16
		rows, pieces := min(max(len(p.ids)/(4*mostShares), pageRows), taskRows), 1
		if len(p.ids)*others.index.longest() > 4*taskRows && !op.sides[s].needsOneMatch {
			rows, pieces = min(rows, (len(p.ids)-1)/mostShares+1), max(mostShares/len(p.ids), 1)
		}
		shares := slices.Collect(slices.Chunk(p.ids, rows))
		deltas = append(deltas, engine.Delta{Parts: len(shares) * pieces, Read: func(t engine.Task, emit engine.Emit) error {
			return op.workers.Of(t).pairChanges(b, s, probing{shares[t.Part/pieces], p.count}, share{uint64(t.Part % pieces), uint64(pieces)}, emit)
		}})
	}
	return operator.Concat(deltas...), nil
}

// joinStream pairs ΔS with all of T.
func (op *joiner) joinStream(b *engine.Batch, in engine.Delta, indexT func() error) engine.Delta {
	s := op.streamed
	S, horizon := &op.sides[s], op.horizon(b, s)
	return S.staging(b, in, func(t engine.Task, c *column.Chunk, emit engine.Emit) error {
		S.seen.Add(int64(c.Len))
		if err := indexT(); err != nil {
			return err
		}
		return op.workers.Of(t).stream(b, t, s, c, horizon, emit)
	})
}

// finish ends a batch whose output has all been read.
func (op *joiner) finish(b *engine.Batch) error {
	op.sides[op.streamed.other()].ofChanges.reset()
	if S := &op.sides[op.streamed]; !S.updating {
		had := S.rows.Load()
		if S.commit(b); S.rows.Load() > had {
			S.lastKept = S.rows.Load() - had
		}
		op.noteShown(op.streamed)
		if err := S.net(b); err != nil {
			return err
		}
	}
	for _, t := range op.all {
		if err := t.endBatch(b); err != nil {
			return err
		}
	}
	for s := range op.sides {
		if own, other := &op.sides[s], &op.sides[1-s]; own.otherEnded(b, engine.BatchEnd) && !other.otherEnded(b, engine.BatchEnd) {
			return own.filter.set(b, other.table)
		}
	}
	return nil
}

// RuntimeFilters implements engine.FilterProducer.
func (op *joiner) RuntimeFilters() (filters []*engine.RuntimeFilter) {
	for s, keepsUnmatched := range [...]bool{op.Kind.KeepsUnmatchedLeft(), op.Kind.KeepsUnmatchedRight()} {
		if side := &op.sides[s]; side.OtherEnd != nil && !keepsUnmatched {
			filters = append(filters, side.filter.offer(Side(s), side.Keys)...)
		}
	}
	return filters
}

func (op *joiner) Track() (parts int) {
	for s, t := range op.all {
		t.journal = &journal{set: keySet + 1 + s, codeRow: codeJoinRow}
	}
	return op.loaded.Track()
}

func (op *joiner) EnablePreview(downstream bool) bool { return downstream && op.PadAtExpiry }

func (op *joiner) Fork() (engine.Operator, error) {
	fork := New(op.Spec).(*joiner)
	op.copyTo(&fork.tables)
	return fork, nil
}
