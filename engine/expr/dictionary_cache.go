package expr

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// dictionaryCache keeps the values of an expression that depends on one string
// or date column alone, so that it is computed once for each code of a dictionary.
type dictionaryCache struct {
	dictionary *column.Dictionary
	derived    *column.Dictionary // a new dictionary for the results: they reuse the input's codes, with other values
	slots      column.Memo        // maps a code to its row of values; row 0 means that the result is not cached
	values     *column.Vector
	text       column.Arena
	textBytes  int

	known, knownSlots, uncached []int32
}

// maxCachedBytes bounds the strings that one cache keeps.
const maxCachedBytes = 4 << 20

// Values of soleColumn for a node that reads no column, and for one that cannot be cached by one column.
const noColumn, notOneColumn = -1, -2

// findSoleColumn sets soleColumn to the one string or date column that n depends on. The arguments must have theirs already.
func (n *node) findSoleColumn() {
	n.soleColumn = noColumn
	switch {
	case n.Op == Column && (n.Type.Kind == column.String || n.Type.Kind == column.Date):
		n.soleColumn = n.Index
	case n.Op == Column, n.Op == Call && n.Impl.Volatility != Immutable:
		n.soleColumn = notOneColumn
	}
	for _, arg := range n.args {
		if n.soleColumn == noColumn {
			n.soleColumn = arg.soleColumn
		} else if arg.soleColumn != noColumn && arg.soleColumn != n.soleColumn {
			n.soleColumn = notOneColumn
		}
	}
}

// computeByDictionary computes n once for each distinct dictionary code. It reports false if n's input has no dictionary, or n is too cheap.
func (p *Program) computeByDictionary(n *node, rows []int32) bool {
	if n.soleColumn < 0 || p.fillingCache || len(n.Type.Fields) > 0 || p.in.Columns[n.soleColumn].Dictionary == nil {
		return false
	}
	in := p.in.Columns[n.soleColumn]
	if in.Type.Kind != column.String && n.Type.Kind != column.String { // it is cheaper to compute than to look up
		return false
	}
	if n.cache == nil {
		n.cache = &dictionaryCache{values: column.NewVector(n.Type, 0)}
	}
	dc := n.cache
	unknown, ok := dc.load(in, rows)
	if !ok {
		return false
	}
	p.fillingCache = true // the arguments see only the uncached rows, so caching them too would not pay
	p.compute(n, unknown)
	dc.store(n.out, unknown, p.context.faults)
	dc.split(rows, unknown)
	n.out.Scatter(dc.known, dc.values, dc.knownSlots)
	p.compute(n, dc.uncached)
	p.fillingCache = false
	if len(n.out.Nulls) == 0 && len(p.context.faults) == 0 {
		n.out.Dictionary, n.out.Codes = dc.derived, in.Codes
	}
	return true
}

// load returns one row for each code that the cache has not seen.
func (dc *dictionaryCache) load(in *column.Vector, rows []int32) (unknown []int32, ok bool) {
	if dc.dictionary != in.Dictionary {
		dc.dictionary, dc.derived, dc.textBytes = in.Dictionary, &column.Dictionary{Len: in.Dictionary.Len}, 0
		dc.slots.Forget()
		dc.values.Reset(1)
		dc.text.Reset()
	}
	return dc.slots.Load([]*column.Vector{in}, rows)
}

// store caches the results at some rows. A failure is not cached, since each row must report its own error.
func (dc *dictionaryCache) store(out *column.Vector, rows []int32, faults []Fault) {
	var failed map[int32]bool
	if len(faults) > 0 && len(rows) > 0 {
		failed = make(map[int32]bool, len(faults))
		for _, f := range faults {
			failed[f.Row] = true
		}
	}
	for _, row := range rows {
		if failed[row] || dc.textBytes > maxCachedBytes {
			dc.slots.Learn(row, 0)
			continue
		}
		at := dc.values.Extend()
		dc.values.Set(at, out, int(row))
		dc.slots.Learn(row, int32(at))
		if out.Type.Kind.Layout() == column.Strings && !out.IsNull(int(row)) {
			dc.values.Strings[at], dc.textBytes = dc.text.Copy(out.Strings[row]), dc.textBytes+len(out.Strings[row])
		}
	}
}

// split divides rows into known, whose results are cached at knownSlots, and uncached, which must still be computed.
func (dc *dictionaryCache) split(rows, computed []int32) {
	known, at, n := column.Resized(dc.known, len(rows)), column.Resized(dc.knownSlots, len(rows)), 0
	dc.uncached = dc.uncached[:0]
	for _, row := range rows {
		if place := dc.slots.Recall(row); place > 0 {
			known[n], at[n] = row, place
			n++
		} else if _, done := slices.BinarySearch(computed, row); !done {
			dc.uncached = append(dc.uncached, row)
		}
	}
	dc.known, dc.knownSlots = known[:n], at[:n]
}
