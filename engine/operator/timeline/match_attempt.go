package timeline

import (
	"fmt"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// maxPartialMatches limits the ways in which one partition's rows may fit the pattern at once.
const maxPartialMatches = 10_000

var errTooManyMatches = fmt.Errorf("MATCH_RECOGNIZE has more than %d partial matches in one partition; "+
	"add WITHIN, or define the variables so that fewer rows fit several of them", maxPartialMatches)

// partialMatch assigns consecutive rows to each pattern variable up to and including the current one.
// It is small enough for the compiler to keep in registers.
type partialMatch struct {
	starts []int64 // by variable, with room for the later ones
	end    int64
}

// variable returns the current one.
func (m partialMatch) variable() int { return len(m.starts) - 1 }

// count returns how many rows the current variable has.
func (m partialMatch) count() int { return int(m.end - m.starts[m.variable()]) }

// rows returns the ordinals of a variable's rows, or those of AllVariables.
func (m partialMatch) rows(variable int) span {
	switch {
	case variable == algebra.AllVariables:
		return span{m.starts[0], m.end}
	case variable < m.variable():
		return span{m.starts[variable], m.starts[variable+1]}
	case variable == m.variable():
		return span{m.starts[variable], m.end}
	}
	return span{m.end, m.end}
}

// attempt follows all partial matches from one start, a row at a time, until the first is complete.
type attempt struct {
	variables []matchVariable
	values    *defineEvaluator

	start, ordinal int64
	// Each partial match, in order of preference, is its variable and then its starts. All end at ordinal.
	live, next []int64
	found      partialMatch // with no starts until there is one
	// For each memoryless variable, the rows that it took in this attempt and in an earlier one that failed. A partial
	// match that takes one of them again can find nothing new, and is pruned. Without that, a long run would take quadratic time.
	taken, failed []span
}

func newAttempt(variables []matchVariable, values *defineEvaluator) attempt {
	n := len(variables)
	return attempt{
		variables: variables, values: values, found: partialMatch{starts: make([]int64, 0, n)},
		taken: make([]span, n), failed: make([]span, n),
	}
}

func (a *attempt) begin(start int64) {
	a.start, a.ordinal, a.found.starts = start, start, a.found.starts[:0]
	a.live = column.Resized(a.live, 1+len(a.variables))
	a.live[0], a.live[1] = 0, start
	clear(a.taken)
}

func (a *attempt) save(dst []byte) []byte {
	for m := range a.each {
		dst = tuple.AppendInt(dst, int64(m.variable()))
		for v := range a.variables {
			dst = tuple.AppendInt(dst, m.rows(v).from)
		}
	}
	return dst
}

// restore makes a new attempt the one that was saved at an ordinal.
func (a *attempt) restore(saved []byte, ordinal int64) {
	a.live, a.ordinal = a.live[:0], ordinal
	for len(saved) > 0 {
		var n int64
		n, saved = tuple.ReadInt(saved)
		a.live = append(a.live, n)
	}
}

func (a *attempt) matched() bool  { return len(a.found.starts) > 0 }
func (a *attempt) alive() bool    { return len(a.live) > 0 && !a.matched() }
func (a *attempt) tooBroad() bool { return len(a.live) > maxPartialMatches*(1+len(a.variables)) }

func (a *attempt) each(yield func(partialMatch) bool) {
	width := 1 + len(a.variables)
	for rest := a.live; len(rest) > 0 && !a.matched(); rest = rest[width:] {
		if !yield(partialMatch{rest[1 : 2+rest[0]], a.ordinal}) {
			return
		}
	}
}

// step offers the next row to each partial match or, if closed is set, tells it that there is none.
func (a *attempt) step(closed bool) {
	a.next = a.next[:0]
	for m := range a.each {
		a.offer(m, closed)
	}
	a.live, a.next, a.ordinal = a.next, a.live, a.ordinal+1
	for m := range a.each {
		v, count := &a.variables[m.variable()], m.count()
		if v.mayEnd && count >= v.Min && (!v.possessive || count == v.Max) {
			a.accept(m)
		}
	}
}

// offer tries the next row on a partial match's current variable and, if that has its minimum of rows, on the following ones.
func (a *attempt) offer(m partialMatch, closed bool) {
	v, count := &a.variables[m.variable()], m.count()
	longer := partialMatch{m.starts, m.end + 1}
	fits := !closed && (count != v.Max || v.possessive) && a.values.holds(longer)
	takes := fits && count != v.Max
	if takes && !v.yields {
		a.take(longer)
	}
	switch {
	case count < v.Min || (fits && v.possessive):
	case m.variable() == len(a.variables)-1:
		a.accept(m)
	default:
		a.offer(partialMatch{append(m.starts, m.end), m.end}, closed)
	}
	if takes && v.yields {
		a.take(longer)
	}
}

func (a *attempt) take(m partialMatch) {
	if v := &a.variables[m.variable()]; v.memoryless && m.count() >= v.Min {
		taken := &a.taken[m.variable()]
		if taken.holds(a.ordinal) || a.failed[m.variable()].holds(a.ordinal) {
			return
		}
		if taken.to != a.ordinal {
			taken.from = a.ordinal
		}
		taken.to = a.ordinal + 1
	}
	a.next = append(append(a.next, int64(m.variable())), m.starts[:len(a.variables)]...)
}

func (a *attempt) accept(m partialMatch) {
	a.found.starts, a.found.end = append(a.found.starts[:0], m.starts...), m.end
}

// recordFailure notes that no rows which the attempt took lead to a match.
func (a *attempt) recordFailure() {
	for v, taken := range a.taken {
		if taken.to > a.failed[v].to {
			a.failed[v] = taken
		}
	}
}
