package join

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// ordinals is values of any type in a form that is quick to compare.
type ordinals struct {
	heads []uint64
	texts []string // decide between equal heads. It is empty for types that fit a head
	nulls []bool
}

func fitsHead(t column.Type) bool {
	return t.Kind.Layout() == column.Ints || t.Kind.Layout() == column.Floats
}

// set takes some of a vector's n rows. It may keep strings in an arena.
func (o *ordinals) set(v *column.Vector, rows []int32, n int, text *column.Arena) {
	if o.heads, o.nulls = column.Resized(o.heads, n), v.Nulls; !fitsHead(v.Type) {
		o.texts = column.Resized(o.texts, n)
	}
	switch layout := v.Type.Kind.Layout(); layout {
	case column.Ints:
		for _, row := range rows {
			o.heads[row] = uint64(v.Ints[row]) ^ 1<<63
		}
	case column.Floats:
		for _, row := range rows {
			o.heads[row] = tuple.FloatBits(v.Floats[row])
		}
	default:
		for _, row := range rows {
			if layout == column.Strings && !v.IsNull(int(row)) {
				o.texts[row] = v.Strings[row]
			} else {
				o.texts[row] = text.Keep(tuple.AppendValue(text.Tail(), v, int(row)))
			}
			o.heads[row] = tuple.Head(column.AsBytes(o.texts[row]))
		}
	}
}

func (o *ordinals) compare(i uint32, other *ordinals, j uint32) int {
	if order := cmp.Compare(o.heads[i], other.heads[j]); order != 0 || len(o.texts) == 0 {
		return order
	}
	return strings.Compare(o.texts[i], other.texts[j])
}

// order lets a run be searched by one or two bounds. Each key's entries are sorted by the first.
//
// The second, such as the end of an interval whose start is the first, often rises with it, and can then be searched in the
// same way. If not, a tree holds the best of each block of values, as an interval tree does, and passes over blocks in which none will do.
type order struct {
	bounds []bound
	values []ordinals // of each bound, by entry
	// best has, for each block of 4 entries, then of 16 and so on, the place of the one most likely to meet the second bound.
	best [][]uint32
}

const blockBits = 2

// sortByBounds sets r.order.
func (x *index) sortByBounds(b *engine.Batch, rows *store, path int, r *run) error {
	o := &order{bounds: x.paths[path][x.side].bounds}
	for _, bound := range o.bounds {
		values := ordinals{heads: state.Extended[uint64](nil, len(r.entries))}
		if !fitsHead(bound.value.Type) {
			values.texts = state.Extended[string](nil, len(r.entries))
		}
		o.values = append(o.values, values)
	}
	tasks := (len(r.entries) + taskRows - 1) / taskRows
	err := b.Run(tasks, func(t engine.Task) error {
		var text column.Arena
		for at, end := t.Part*taskRows, min((t.Part+1)*taskRows, len(r.entries)); at < end; at += pageRows {
			k := x.workers.Of(t).load(rows, path, r.entries[at:min(at+pageRows, end)])
			k.evaluate()
			for i, values := range k.values {
				copy(o.values[i].heads[at:], values.heads)
				for row, s := range values.texts {
					o.values[i].texts[at+row] = text.Copy(s)
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	starts := make([]int, tasks+1) // each task sorts whole keys
	for i := range starts {
		starts[i] = r.keyEnd(min(i*taskRows, len(r.entries)) - 1)
	}
	var falls atomic.Bool
	err = b.Run(tasks, func(t engine.Task) error {
		for from := starts[t.Part]; from < starts[t.Part+1]; {
			to := r.keyEnd(from)
			x.workers.Of(t).sorter.sort(o, r.entries, from, to, b.Workers)
			if len(o.values) > 1 && !o.values[1].rises(from, to) {
				falls.Store(true)
			}
			from = to
		}
		return nil
	})
	if r.order = o; falls.Load() {
		o.plantTree()
	}
	return err
}

// keyEnd returns the place after the last entry that has the same code as the one at a place, which may be -1.
func (r *run) keyEnd(at int) int {
	if at < 0 {
		return 0
	}
	code, rest := codeOf(r.entries[at]), r.entries[at:]
	if len(rest) > fewRows && codeOf(rest[fewRows]) != code {
		rest = rest[:fewRows]
	}
	return at + sort.Search(len(rest), func(i int) bool { return codeOf(rest[i]) != code })
}

func (o *ordinals) rises(from, to int) bool {
	for at := uint32(from + 1); at < uint32(to); at++ {
		if o.compare(at-1, o, at) > 0 {
			return false
		}
	}
	return true
}

// orderSorter sorts the entries of one key after another, for one worker.
type orderSorter struct {
	sorted []tuple.SortEntry
	words  []uint64
	texts  []string
}

func (s *orderSorter) sort(o *order, entries []uint64, from, to, workers int) {
	first := &o.values[0]
	if first.rises(from, to) {
		return
	}
	s.sorted = state.Extended(s.sorted[:0], to-from)
	for i := range s.sorted {
		s.sorted[i] = tuple.SortEntry{Head: first.heads[from+i], Ref: uint64(from + i)}
	}
	var sorter tuple.Sorter
	if len(first.texts) > 0 {
		sorter.Bytes = func(at uint64) []byte { return column.AsBytes(first.texts[at]) }
	}
	if len(s.sorted) > taskRows {
		sorter.Sort(s.sorted, workers)
		defer func() { *s = orderSorter{} }() // too much memory to keep
	} else {
		sorter.SortFirst(s.sorted, len(s.sorted))
	}
	s.words = permute(entries, from, s.sorted, s.words)
	for _, values := range o.values {
		if s.words = permute(values.heads, from, s.sorted, s.words); len(values.texts) > 0 {
			s.texts = permute(values.texts, from, s.sorted, s.texts)
		}
	}
}

// permute puts the values that sorted refers to in its order, starting at a place. It returns scratch for reuse.
func permute[T any](values []T, from int, sorted []tuple.SortEntry, scratch []T) []T {
	scratch = column.Resized(scratch, len(sorted))
	for i, e := range sorted {
		scratch[i] = values[e.Ref]
	}
	copy(values[from:], scratch)
	return scratch
}

func (o *order) plantTree() {
	values, wantsLess := &o.values[1], o.bounds[1].holds&less != 0
	place := func(i int) uint32 { return uint32(i) }
	for count := len(values.heads); count > 1; {
		level := make([]uint32, (count-1)>>blockBits+1)
		for i := range count {
			if best := &level[i>>blockBits]; i%(1<<blockBits) == 0 || values.compare(place(i), values, *best) < 0 == wantsLess {
				*best = place(i)
			}
		}
		o.best, count, place = append(o.best, level), len(level), func(i int) uint32 { return level[i] }
	}
}

// narrow cuts down the spans from an index on, to the entries that may meet the bounds of their rows. A <> may split one in two.
func (o *order) narrow(spans []span, from int, k *keyer, scratch *[]span) []span {
	k.evaluate()
	*scratch = append((*scratch)[:0], spans[from:]...)
	spans = spans[:from]
	for _, s := range *scratch {
		switch {
		case k.unknown(s.row):
		case k.isNull(s.row):
			continue
		case o.bounds[0].holds == less|greater:
			below := s
			if below.to = o.search(0, s, k, equal|greater); below.from < below.to {
				spans = append(spans, below)
			}
			s.from = below.to
			s.from = o.search(0, s, k, greater)
		default:
			if s = o.within(0, s, k); len(o.bounds) > 1 && o.best == nil {
				s = o.within(1, s, k)
			}
		}
		if s.from < s.to {
			spans = append(spans, s)
		}
	}
	return spans
}

// within returns the part of a span that meets a bound, by which it is sorted.
func (o *order) within(i int, s span, k *keyer) span {
	holds := o.bounds[i].holds
	if holds&less == 0 {
		s.from = o.search(i, s, k, holds|greater)
	}
	if holds&greater == 0 {
		s.to = o.search(i, s, k, (equal|greater)&^holds)
	}
	return s
}

// search returns the first place of a span whose value is above its row's or, if that is wanted, equal to it.
func (o *order) search(i int, s span, k *keyer, want orderings) uint32 {
	values, sought := &o.values[i], &k.values[i]
	if head := sought.heads[s.row]; len(values.texts) == 0 {
		if want&equal == 0 {
			if head++; head == 0 {
				return s.to
			}
		}
		at, _ := slices.BinarySearch(values.heads[s.from:s.to], head)
		return s.from + uint32(at)
	}
	return s.from + uint32(sort.Search(int(s.to-s.from), func(at int) bool { return want.has(values.compare(s.from+uint32(at), sought, uint32(s.row))) }))
}

// next returns the first place, from one up to another, whose value meets a row's second bound, or a place past them. It needs the tree.
func (o *order) next(at, to uint32, k *keyer, row int32) uint32 {
	if k.unknown(row) {
		return at
	}
	values, sought, holds := &o.values[1], &k.values[1], o.bounds[1].holds
	for level := 0; at < to; { // at is the start of a block of that level, where 0 stands for single entries
		best := at
		if level > 0 {
			best = o.best[level-1][at>>(level*blockBits)]
		}
		switch meets := holds.has(values.compare(best, sought, uint32(row))); {
		case meets && level == 0:
			return at
		case meets:
			level--
		default:
			for at += 1 << (level * blockBits); level < len(o.best) && at%(1<<((level+1)*blockBits)) == 0; {
				level++
			}
		}
	}
	return at
}

func (o *order) bytes() (total int64) {
	if o == nil {
		return 0
	}
	for _, values := range o.values {
		total += state.SliceBytes(values.heads) + state.SliceBytes(values.texts)
	}
	for _, level := range o.best {
		total += state.SliceBytes(level)
	}
	return total
}
