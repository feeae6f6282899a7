package join

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// pairer evaluates the pairs of every kind of join, for one worker. It is given candidates, each a row of one chunk and a row of
// the other side. A round of them at a time, it applies the condition and emits. It gathers each column as late as it can.
type pairer struct {
	*condition
	side     Side // that of the chunk
	residual *residual
	// pads is set for a left join whose candidates come in the order of their rows. Those without a match are then emitted in their places.
	emitsPairs, pads bool

	b    *engine.Batch
	in   *column.Chunk
	emit engine.Emit
	err  error
	// sources gather each side's columns, given the rows of the chunk or the ids of the others.
	sources [2]columnSource
	// mayDiffer is set if a candidate's keys may be unequal, and hasBranches if its path may not be the one to find it.
	mayDiffer, hasBranches bool
	// weigh, if set, gives the weight of a row of the other side, which is otherwise 1. A pair whose weight is 0 is dropped.
	weigh func(id int32) int64
	// onMatches, if set, is told of each round's pairs that pass.
	onMatches func(rows, ids []int32)

	candidates, spare pairs
	matched           []bool // by row. It is kept only if no pairs are emitted
	padded            int32  // the rows before this one have been padded, if they had to be

	out       column.Chunk
	own       []*column.Vector // out.Columns, where those are not borrowed
	isCurrent []bool           // by column of out, whether it holds the candidates' values
	isWhole   bool             // whether the candidates have each row of the chunk once
	equalKey  []int            // by column of out, one of the chunk's that has the same values, or -1
	places    []int32
	pickedAt  []int32
}

// columnSource has rows that can be gathered a column at a time.
type columnSource interface {
	gather(i int, v *column.Vector, rows []int32)
}

type chunkSource struct{ *column.Chunk }

func (c chunkSource) gather(i int, v *column.Vector, rows []int32) { v.Gather(c.Columns[i], rows) }

// pairs are rows of the chunk, each with the id of a row of the other side.
type pairs struct {
	rows, ids []int32
	paths     []int32 // only if hasBranches
}

func (p *pairs) add(row, id int32) { p.rows, p.ids = append(p.rows, row), append(p.ids, id) }

func (p *pairs) reset() { p.rows, p.ids, p.paths = p.rows[:0], p.ids[:0], p.paths[:0] }

func newPairer(c *condition, s Side, emitsPairs, pads bool) *pairer {
	p := &pairer{condition: c, side: s, residual: newResidual(c), emitsPairs: emitsPairs, pads: pads}
	p.out = *column.NewChunk(slices.Concat(c.types[Left], c.types[Right]))
	p.own, p.isCurrent = slices.Clone(p.out.Columns), make([]bool, len(p.out.Columns))
	p.equalKey = slices.Repeat([]int{-1}, len(p.own))
	for k, key := range c.keys[s] {
		own, other := p.outputOf(s, key), p.outputOf(s.other(), c.keys[s.other()][k])
		if t := p.own[own].Type; t.Equal(p.own[other].Type) && t.Kind.Layout() != column.Floats && len(t.Fields) == 0 {
			p.equalKey[other] = own
		}
	}
	return p
}

// outputOf returns the index in the output of a side's column.
func (p *pairer) outputOf(s Side, i int) int { return int(s)*len(p.types[Left]) + i }

// start begins a chunk, of which any columns after those of its side are ignored.
func (p *pairer) start(b *engine.Batch, in *column.Chunk, others columnSource, emit engine.Emit) {
	p.b, p.in, p.emit, p.err, p.padded = b, in, emit, nil, 0
	p.sources[p.side], p.sources[p.side.other()] = chunkSource{in}, others
	if p.candidates.reset(); !p.emitsPairs {
		p.matched = state.Grown(p.matched[:0], in.Len)
	}
}

func (p *pairer) isFull() bool { return len(p.candidates.rows) >= column.ChunkRows }

// flush evaluates the candidates so far, and starts a new round. The rows before end will get no more candidates.
func (p *pairer) flush(end int32) {
	if p.err == nil && (len(p.candidates.rows) > 0 || p.pads) {
		p.err = p.evaluate(end)
	}
	p.candidates.reset()
}

func (p *pairer) evaluate(end int32) error {
	c := &p.candidates
	if p.invalidate(); p.weigh != nil {
		p.keepIf(func(i int) bool { return p.weigh(c.ids[i]) != 0 })
	}
	for k := 0; p.mayDiffer && k < len(p.keys[p.side]); k++ {
		p.keepEqualKey(k)
	}
	if p.residual != nil && len(c.rows) > 0 {
		if err := p.residual.apply(p); err != nil {
			return err
		}
	}
	if p.onMatches != nil {
		p.onMatches(c.rows, c.ids)
	}
	if !p.emitsPairs {
		for _, row := range c.rows {
			p.matched[row] = true
		}
		return p.emit(&column.Chunk{}) // lets an aborted query stop
	}
	if p.pads {
		return p.emitPadded(end)
	}
	p.gatherAll()
	return p.emit(p.weighed())
}

// invalidate notes that the candidates have changed.
func (p *pairer) invalidate() {
	clear(p.isCurrent)
	_, isChunk := p.sources[p.side].(chunkSource)
	p.isWhole = isChunk && slices.Equal(p.candidates.rows, column.AllRows(p.in.Len))
	p.out.Len = len(p.candidates.rows)
}

// keep narrows the candidates to those at some places, which rise.
func (p *pairer) keep(places []int32) {
	c := &p.candidates
	if len(places) == len(c.rows) {
		return
	}
	c.rows, c.ids = pick(c.rows, c.rows, places), pick(c.ids, c.ids, places)
	if p.hasBranches {
		c.paths = pick(c.paths, c.paths, places)
	}
	p.invalidate()
}

func (p *pairer) keepIf(test func(place int) bool) {
	p.places = p.places[:0]
	for i := range p.candidates.rows {
		if test(i) {
			p.places = append(p.places, int32(i))
		}
	}
	p.keep(p.places)
}

// pick returns the values at some places, in the memory of dst. If the places rise, that may be values.
func pick[T any](dst, values []T, places []int32) []T {
	dst = column.Resized(dst, len(places))
	for i, place := range places {
		dst[i] = values[place]
	}
	return dst
}

func (p *pairer) keepEqualKey(k int) {
	c, other := &p.candidates, p.side.other()
	stored := p.own[p.outputOf(other, p.keys[other][k])]
	p.sources[other].gather(p.keys[other][k], stored, c.ids)
	p.pickedAt, p.places = append(p.pickedAt[:0], c.rows...), append(p.places[:0], column.AllRows(len(c.rows))...)
	_, places := tuple.KeepEqual(p.in.Columns[p.keys[p.side][k]], p.pickedAt, stored, p.places)
	p.keep(places)
}

// gather makes a column of p.out hold the values of the candidates, whose keys are equal.
// If each row of the chunk occurs exactly once, as in a foreign-key join, its columns are not copied.
func (p *pairer) gather(i int) {
	if p.isCurrent[i] {
		return
	}
	s, at := Left, i
	if i >= len(p.types[Left]) {
		s, at = Right, i-len(p.types[Left])
	}
	switch p.out.Columns[i], p.isCurrent[i] = p.own[i], true; {
	case s == p.side && p.isWhole:
		p.out.Columns[i] = p.in.Columns[at]
	case s == p.side:
		p.sources[s].gather(at, p.own[i], p.candidates.rows)
	case p.equalKey[i] >= 0:
		p.gather(p.equalKey[i])
		p.out.Columns[i] = p.out.Columns[p.equalKey[i]]
	default:
		p.sources[s].gather(at, p.own[i], p.candidates.ids)
	}
}

func (p *pairer) gatherAll() {
	for i := range p.own {
		p.gather(i)
	}
	p.out.Follow(p.in, p.candidates.rows)
}

// weighed returns p.out with the weights of both sides.
func (p *pairer) weighed() *column.Chunk {
	if c := &p.candidates; p.weigh != nil {
		p.out.Weights = column.Resized(p.out.Weights, len(c.rows))
		for i, row := range c.rows {
			p.out.Weights[i] = p.weigh(c.ids[i]) * p.in.Weight(int(row))
		}
		if !operator.NeedsWeights(p.out.Weights) {
			p.out.Weights = p.out.Weights[:0]
		}
	}
	return &p.out
}

// emitPadded emits the pairs and, among them, the rows before end that have none.
func (p *pairer) emitPadded(end int32) error {
	c, all := &p.candidates, &p.spare
	all.reset()
	p.places = p.places[:0]
	padUpTo := func(row int32) {
		for ; p.padded < row; p.padded++ {
			p.places = append(p.places, int32(len(all.rows)))
			all.add(p.padded, 0)
		}
	}
	for i, row := range c.rows {
		padUpTo(row)
		all.add(row, c.ids[i])
		p.padded = row + 1
	}
	if padUpTo(end); len(p.places) > 0 {
		hasPairs := len(c.rows) > 0
		*c, *all = *all, *c
		p.invalidate()
		for i := range p.types[Right] {
			at := p.outputOf(Right, i)
			if v := p.own[at]; hasPairs {
				p.sources[Right].gather(i, v, c.ids)
			} else {
				v.Reset(len(c.rows))
			}
			p.own[at].SetNulls(p.places)
			p.out.Columns[at], p.isCurrent[at] = p.own[at], true
		}
	}
	p.gatherAll()
	return p.emit(&p.out)
}
