package timeline

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/xslices"
)

// lookbacks evaluates conditions such as B.price > A.price a chunk at a time. Which rows a condition reads depends on the
// partial match, but they tend to lie at the same few distances before the row in question. Once matching has
// asked about some distances often enough, the condition is evaluated at those for all the rows nearby.
type lookbacks struct {
	plan  *matchPlan
	cache [][1 << lookbackBits]lookback // by variable, and by the hash of the distances

	// rows has those of all the ranges, one range after another. The present key's are at ordinals, and end at index keyEnd.
	rows     [][]byte
	ordinals span
	keyEnd   int

	layout          timedLayout
	decoder         timedDecoder
	tuples          [][]byte
	picked          []int32
	decoded, values *column.Chunk
}

// lookback is what is known of one condition at some distances, for a chunk of rows from an index on.
type lookback struct {
	distances   distances
	from, asked int
	verdicts    []byte // empty until it has been asked enough
}

// distances has a byte for each reference of a condition: 1 if it reads the row in question, 2 for the row before, and so on, or 0 for no row.
type distances uint64

const (
	maxDistances, farthest = 8, 255
	lookbackBits           = 4
	// rowsPerQuestion is about how many rows of a chunk are evaluated in the time of one alone.
	rowsPerQuestion = 16
)

func (l *lookbacks) init(p *matchPlan) {
	var read []int
	for _, v := range p.variables {
		if v.looksBack {
			read = append(read, xslices.Map(v.reads, func(ref int) int { return p.References[ref].Args[0] })...)
		}
	}
	if len(read) > 0 {
		l.plan, l.cache = p, make([][1 << lookbackBits]lookback, len(p.variables))
		l.layout = timedLayout{rest: xslices.Range(0, len(p.Input))}.only(read...)
		l.decoded, l.values = column.NewChunk(p.Input), column.NewChunk(p.references)
	}
}

func (l *lookbacks) begin(ranges []rowRange) {
	l.rows, l.keyEnd = l.rows[:0], 0
	for i := 0; i < len(ranges) && l.cache != nil; i++ {
		l.rows = append(l.rows, ranges[i].rows...)
	}
	for v := range l.cache {
		for i := range l.cache[v] {
			l.cache[v][i].reset(0, 0)
		}
	}
}

func (l *lookbacks) nextKey(s *rowRange) { l.ordinals, l.keyEnd = s.span, l.keyEnd+len(s.rows) }

func (b *lookback) reset(d distances, from int) {
	b.distances, b.from, b.asked, b.verdicts = d, from, 0, b.verdicts[:0]
}

// verdict returns what is known of whether the last row of a partial match meets its variable's condition.
func (l *lookbacks) verdict(m partialMatch, condition *expr.Program) byte {
	if m.end <= l.ordinals.from {
		return undecided
	}
	reads := l.plan.variables[m.variable()].reads
	var d distances
	for i, index := range reads {
		ref := &l.plan.References[index]
		switch ordinal := ref.ordinalIn(m.rows(ref.Variable)); {
		case ordinal == noOrdinal:
		case ordinal < l.ordinals.from || m.end-ordinal > farthest:
			return undecided
		default:
			d |= distances(m.end-ordinal) << (8 * i & 63)
		}
	}
	at, b := l.keyEnd-1-int(l.ordinals.to-m.end), &l.cache[m.variable()][d*0x9e3779b97f4a7c15>>(64-lookbackBits)]
	if b.distances != d || uint(at-b.from) >= column.ChunkRows {
		b.reset(d, at)
	}
	if len(b.verdicts) == 0 {
		n := min(len(l.rows)-b.from, column.ChunkRows)
		if b.asked++; b.asked*rowsPerQuestion < n {
			return undecided
		}
		l.evaluate(b, n, reads, condition)
	}
	return b.verdicts[at-b.from]
}

// evaluate sets a lookback's first n verdicts. Nobody asks for those whose distances reach into another key's rows.
func (l *lookbacks) evaluate(b *lookback, n int, reads []int, condition *expr.Program) {
	first := b.from
	for d := b.distances; d != 0; d >>= 8 {
		first = max(min(first, b.from+1-int(byte(d))), 0)
	}
	l.tuples = append(l.tuples[:0], l.rows[first:b.from+n]...)
	l.decoder.decode(l.decoded.Columns, l.layout, l.tuples)
	l.values.Len, l.picked = n, column.Resized(l.picked, n)
	for i, ref := range reads {
		distance := int(byte(b.distances >> (8 * i)))
		for row := range l.picked {
			l.picked[row] = int32(max(b.from-first+row+1-max(distance, 1), 0))
		}
		l.values.Columns[ref].Gather(l.decoded.Columns[l.plan.References[ref].Args[0]], l.picked)
		if distance == 0 {
			l.values.Columns[ref].SetNulls(column.AllRows(n))
		}
	}
	b.verdicts = state.Grown(b.verdicts, n)
	condition.Load(l.values)
	for _, row := range condition.Select(0, column.AllRows(n)) {
		b.verdicts[row] = accepted
	}
	for _, fault := range condition.Faults() { // which counts only if matching tests that row
		b.verdicts[fault.Row] = undecided
	}
}
