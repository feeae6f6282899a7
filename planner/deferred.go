package planner

import (
	"slices"

	"github.com/streamsql/streamsql/planner/physical"
)

// onlyFinal reports whether r is finite, and nobody wants to see it change. A step over r may then emit each row once, when
// its input ends or the query is stopped. It removes no row, so the steps downstream need not keep theirs.
func (b *builder) onlyFinal(r relation) bool {
	return b.OnlyFinal && !b.repeatable() && b.finite() && r.endsWithInput()
}

// deferUntil returns the InputEnd of a step over r that would update, or nil if deferring its output could change an answer.
// It records in the step's facts what follows from that. A repeatable plan never defers, since state that is restored counts as emitted.
func (b *builder) deferUntil(r relation, f *facts) physical.Frontier {
	if b.repeatable() || b.timed && !b.finite() {
		return nil
	}
	if b.onlyFinal(r) {
		b.markDeferred(f)
	}
	return inputsEnd(r)
}

// holdUntil returns the end of a step's input if neither it nor a step downstream cares in which batch, or in what order, its rows come.
func (b *builder) holdUntil(node nodeSpec, parents []relation) physical.Frontier {
	switch node.op.(type) {
	case physical.Aggregate, physical.Join, physical.TopN, physical.Over:
	case physical.LookupJoin:
		if !node.finite || parents[right].readsLookup {
			return nil
		}
	default:
		return nil
	}
	if b.repeatable() || b.timed || b.StateTTL > 0 || slices.ContainsFunc(parents, relation.hasFrontier) {
		return nil
	}
	return inputsEnd(relation{facts: combinedFacts(parents...)})
}

// isRevised reports whether rows update, or would if they were not deferred. A sink treats both alike.
func (f facts) isRevised() bool { return f.updating || f.deferred && f.rowOrder == hashOrder }

// markDeferred records that a step emits only its final rows.
func (b *builder) markDeferred(f *facts) { f.updating, f.deferred, b.defers = false, true, true }
