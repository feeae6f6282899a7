package expr

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// termIndex covers neighbouring terms of a chain that each begin by comparing the same keys with constants, as in
// (a = 1 AND b = 2) OR (a = 3 AND b = 4) OR …. A row meets only the terms that have its values, since no other could decide it.
type termIndex struct {
	first, end int // the terms
	keys       []*node
	simple     bool             // each term is one comparison
	buckets    map[string]int32 // by the tuple of the constants
	terms      [][]int32        // of each bucket

	key                  []byte
	values               []*column.Vector
	rows, group, unknown []int32
	hits                 []int64 // a bucket in the high half, and a row in the low
	decided              []bool
}

// indexTerms indexes each long run of terms that have the same keys.
func (n *node) indexTerms() {
	if n.terms() < longChain {
		return
	}
	var run *termIndex
	for term := range n.terms() {
		keys, constants, simple := n.comparisonsOf(term)
		if len(keys) == 0 {
			run = nil
			continue
		}
		if run == nil || !slices.Equal(keys, run.keys) {
			run = &termIndex{first: term, end: term, keys: keys, simple: true, buckets: map[string]int32{}}
		}
		if run.add(constants, simple); run.end-run.first == longChain {
			n.indexes = append(n.indexes, run)
		}
	}
}

// comparisonsOf returns the keys and the tuple of constants that must be equal for a term to decide a row.
func (n *node) comparisonsOf(term int) (keys []*node, constants []byte, simple bool) {
	within, comparison := And, "="
	switch n.Op {
	case And:
		within, comparison = Or, "<>"
	case Case:
		term *= 2
	}
	parts := n.args[term : term+1]
	if parts[0].Op == within {
		parts = parts[0].args
	}
	for _, part := range parts {
		if !part.IsCall(comparison) {
			break
		}
		key, constant := part.args[0], part.args[1]
		if key.Op == Literal {
			key, constant = constant, key
		}
		guarded := len(keys) > 0 && key.CanFail() // the comparisons before it may be what keeps it from failing
		if constant.Op != Literal || constant.IsNull() || guarded {
			break
		}
		keys, constants = append(keys, key), tuple.AppendValue(constants, constant.Value, 0)
	}
	return keys, constants, len(parts) == 1
}

func (x *termIndex) add(constants []byte, simple bool) {
	bucket, ok := x.buckets[string(constants)]
	if !ok {
		bucket, x.terms = int32(len(x.terms)), append(x.terms, nil)
		x.buckets[string(constants)] = bucket
	}
	x.terms[bucket], x.end, x.simple = append(x.terms[bucket], int32(x.end)), x.end+1, x.simple && simple
}

// apply has the effect of applying each of the terms in turn.
func (x *termIndex) apply(p *Program, rows []int32, apply applyTerm) []int32 {
	x.rows = append(x.rows[:0], rows...) // applying a term may overwrite rows
	x.decided = column.Resized(x.decided, p.in.Len)
	clear(x.decided)
	x.lookUp(p)
	for hits := x.hits; len(hits) > 0; {
		bucket := hits[0] >> 32
		for x.group = x.group[:0]; len(hits) > 0 && hits[0]>>32 == bucket; hits = hits[1:] {
			x.group = append(x.group, int32(hits[0]))
		}
		x.applyEach(x.terms[bucket], x.group, apply)
	}
	end := x.end
	if x.simple { // all terms are NULL alike
		end = x.first + 1
	}
	x.applyEach(column.AllRows(end)[x.first:], x.unknown, apply)
	x.rows = column.Where(x.rows, x.rows, x.decided, false)
	return x.rows
}

// lookUp finds the bucket of each row that has one, and sets aside as unknown the rows with a NULL key.
func (x *termIndex) lookUp(p *Program) {
	x.values, x.hits, x.unknown = x.values[:0], x.hits[:0], x.unknown[:0]
	for _, key := range x.keys {
		x.values = append(x.values, p.eval(key, x.rows))
	}
	for _, row := range x.rows {
		null := false
		x.key = x.key[:0]
		for _, v := range x.values {
			x.key, null = tuple.AppendValue(x.key, v, int(row)), null || v.IsNull(int(row))
		}
		if null {
			x.unknown = append(x.unknown, row)
		} else if bucket, ok := x.buckets[string(x.key)]; ok {
			x.hits = append(x.hits, int64(bucket)<<32|int64(row))
		}
	}
	slices.Sort(x.hits)
}

// applyEach applies some terms to some rows, and notes which of those they decide.
func (x *termIndex) applyEach(terms, rows []int32, apply applyTerm) {
	for _, row := range rows {
		x.decided[row] = true
	}
	for ; len(terms) > 0 && len(rows) > 0; terms = terms[1:] {
		rows = apply(int(terms[0]), rows)
	}
	for _, row := range rows {
		x.decided[row] = false
	}
}
