package join

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// prober joins chunks of one side with the stored rows of the other, for one worker. It only reads those, so any worker may probe for any key.
type prober struct {
	*pairer
	keyers []*keyer // by path
	// stopsAtMatch is set if a row needs no more pairs once it has one. No pairs are then emitted.
	stopsAtMatch bool
	// keepsOrder is set if pairs must come in the order of the chunk's rows. With sortsMatches, those of
	// one row come in the order of their values, and once for each copy, so that a restart does not change it.
	keepsOrder, sortsMatches bool

	others  *table
	isSpent func(id int32) bool // nil if no row of others is
	lists   []probedRun
	spans   []span
	scratch []span
	ofOne   pairs // the candidates of one row, while they are sorted
	ranking []int32

	// These serve rows that probe from their own store.
	stored storedRows
	reads  []int
	keyed  *column.Chunk
}

type probedRun struct {
	*run
	path    int32
	hasTree bool
}

// storedRows is some rows of a store, numbered from zero.
type storedRows struct {
	*store
	ids, picked []int32
}

func (s *storedRows) gather(i int, v *column.Vector, rows []int32) {
	s.picked = pick(s.picked, s.ids, rows)
	s.store.gather(i, v, s.picked)
}

func newProber(c *condition, s Side, emitsPairs, pads bool) *prober {
	return &prober{pairer: newPairer(c, s, emitsPairs, pads), keyers: newKeyers(c, s), reads: c.reads(s), keyed: column.NewChunk(c.types[s])}
}

// discard is the Emit of a prober that is only to report its matches.
func discard(*column.Chunk) error { return nil }

// share is one of several equal parts of the pairs of some rows. The zero value is all of them.
type share struct{ part, of uint64 }

// probe pairs a chunk with the rows that an index of a table covers.
func (p *prober) probe(b *engine.Batch, in *column.Chunk, others *table, x *index, emit engine.Emit) error {
	p.start(b, in, &others.store, emit)
	return p.pair(others, x, share{})
}

// probeStored is probe for stored rows, whose weights may be nil. It reads most of their columns only for the pairs that pass.
func (p *prober) probeStored(b *engine.Batch, own *store, ids []int32, weights []int64, others *table, x *index, part share, emit engine.Emit) error {
	p.keyed.Weights = weights
	p.start(b, own.readColumns(p.keyed, p.reads, ids), &others.store, emit)
	p.stored.store, p.stored.ids, p.sources[p.side] = own, ids, &p.stored
	return p.pair(others, x, part)
}

func (p *prober) pair(others *table, x *index, part share) error {
	p.others, p.isSpent = others, others.spentTest(x)
	p.lists, p.spans, p.mayDiffer = p.lists[:0], p.spans[:0], false
	from, to := x.activePaths()
	p.hasBranches = from > 0
	for path := from; path < to; path++ {
		k := p.keyers[path]
		k.load(p.in)
		for _, r := range x.byPath[path].runs {
			had := len(p.spans)
			if p.spans = r.find(p.spans, k, int32(len(p.lists))); r.order != nil && len(p.spans) > had {
				p.spans = r.order.narrow(p.spans, had, k, &p.scratch)
			}
			p.lists, p.mayDiffer = append(p.lists, probedRun{r, int32(path), r.order != nil && r.order.best != nil}), p.mayDiffer || !r.dense
			if p.stopsAtMatch { // an older run goes first, so that a row finds its oldest match
				p.listUntilMatched()
			}
		}
	}
	for i := 0; part.of > 1 && i < len(p.spans); i++ {
		s := &p.spans[i]
		s.from, s.to = s.from+uint32(uint64(s.to-s.from)*part.part/part.of), s.from+uint32(uint64(s.to-s.from)*(part.part+1)/part.of)
	}
	if p.keepsOrder && len(p.lists) > 1 {
		slices.SortStableFunc(p.spans, func(a, b span) int { return cmp.Compare(a.row, b.row) })
	}
	if p.sortsMatches {
		p.listSorted()
	} else {
		p.listAll()
	}
	p.flush(int32(p.in.Len))
	return p.err
}

// take moves up to so many entries from a span to some pairs.
func (p *prober) take(to *pairs, s *span, most int) {
	r, had := &p.lists[s.list], len(to.rows)
	if p.isSpent == nil && !r.hasTree {
		entries := r.entries[s.from:s.to]
		entries = entries[:min(most, len(entries))]
		to.rows, to.ids = column.Resized(to.rows, had+len(entries)), column.Resized(to.ids, had+len(entries))
		rows, ids := to.rows[had:], to.ids[had:]
		for i, entry := range entries {
			rows[i], ids[i] = s.row, idOf(entry)
		}
		s.from += uint32(len(entries))
		most = 0
	}
	for most > 0 && s.from < s.to {
		if r.hasTree {
			if s.from = r.order.next(s.from, s.to, p.keyers[r.path], s.row); s.from >= s.to {
				break
			}
		}
		if id := idOf(r.entries[s.from]); p.isSpent == nil || !p.isSpent(id) {
			to.add(s.row, id)
			s.from, most = s.from+1, most-1
		} else {
			s.from = r.skipSpent(s.from, s.to, p.isSpent)
		}
	}
	for p.hasBranches && len(to.paths) < len(to.rows) {
		to.paths = append(to.paths, r.path)
	}
}

// isPlain reports whether every entry of a span is a candidate, and needs no path.
func (p *prober) isPlain() bool {
	return p.isSpent == nil && !p.hasBranches && !slices.ContainsFunc(p.lists, func(r probedRun) bool { return r.hasTree })
}

// listAll offers every entry of the spans.
func (p *prober) listAll() {
	c, isPlain := &p.candidates, p.isPlain()
	if !p.hasBranches && len(p.lists) == 1 && p.lists[0].longest == 1 && len(c.rows) == 0 && len(p.spans) <= column.ChunkRows && p.listUnique() {
		return
	}
	for i := 0; i < len(p.spans) && p.err == nil; i++ {
		s := &p.spans[i]
		if isPlain && s.from+1 == s.to && !p.isFull() {
			c.add(s.row, idOf(p.lists[s.list].entries[s.from]))
			continue
		}
		for s.from < s.to && p.err == nil {
			if p.isFull() {
				p.flush(s.row)
			}
			p.take(c, s, column.ChunkRows-len(c.rows))
		}
	}
}

// listUnique is listAll for one run with one row of each key, as in a join on a foreign key.
// It reports whether each span had its one entry, and otherwise lists nothing.
func (p *prober) listUnique() bool {
	c, entries := &p.candidates, p.lists[0].entries
	rows, ids := column.Resized(c.rows, len(p.spans)), column.Resized(c.ids, len(p.spans))
	if !listSingles(rows, ids, p.spans, entries) {
		return false
	}
	if c.rows, c.ids = rows, ids; p.isSpent != nil {
		c.rows, c.ids = rows[:0], ids[:0]
		for i, id := range ids {
			if !p.isSpent(id) {
				c.add(rows[i], id)
			}
		}
	}
	return true
}

// listSingles has no branch to mispredict, so its cache misses overlap.
//
//go:noinline
func listSingles(rows, ids []int32, spans []span, entries []uint64) bool {
	rows, ids = rows[:len(spans)], ids[:len(spans)]
	for i := range spans {
		s := &spans[i]
		if s.to != s.from+1 {
			return false
		}
		rows[i], ids[i] = s.row, idOf(entries[s.from])
	}
	return true
}

// listUntilMatched uses up the spans. It offers one entry of each, and then ever more of those whose rows are still without a match.
func (p *prober) listUntilMatched() {
	for most := 1; len(p.spans) > 0 && p.err == nil; most = min(4*most, column.ChunkRows) {
		open := p.spans[:0]
		for i := range p.spans {
			s := &p.spans[i]
			if p.matched[s.row] {
				continue
			}
			if p.take(&p.candidates, s, most); s.from < s.to {
				open = append(open, *s)
			}
			if p.isFull() {
				p.flush(0)
			}
		}
		p.flush(0)
		p.spans = open
	}
}

// listSorted is listAll for sortsMatches.
func (p *prober) listSorted() {
	c, own := &p.candidates, &p.ofOne
	var previous span
	for spans := p.spans; len(spans) > 0 && p.err == nil; {
		row, count := spans[0].row, 1
		for count < len(spans) && spans[count].row == row {
			count++
		}
		// Rows often have the same candidates as the one before, and always if there is no key.
		if s := spans[0]; count > 1 || s != (span{row, previous.from, previous.to, previous.list}) || p.lists[s.list].hasTree {
			own.reset()
			for _, s := range spans[:count] {
				p.take(own, &s, int(s.to-s.from))
			}
			p.ranking = append(p.ranking[:0], column.AllRows(len(own.ids))...)
			slices.SortFunc(p.ranking, func(i, j int32) int { return p.others.compare(own.ids[i], own.ids[j]) })
		}
		if previous = (span{}); count == 1 {
			previous = spans[0]
		}
		for _, i := range p.ranking {
			for range p.others.count(own.ids[i]) {
				if p.isFull() {
					p.flush(row)
				}
				if c.add(row, own.ids[i]); p.hasBranches {
					c.paths = append(c.paths, own.paths[i])
				}
			}
		}
		spans = spans[count:]
	}
}
