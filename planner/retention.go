package planner

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/window"
)

// dropLate makes a column punctual. With windows, it lets a row pass while any of them is open.
func (b *builder) dropLate(r relation, id int, windows *window.Spec, keepNulls bool) relation {
	at, t := r.position(id), r.time(id)
	f := r.facts
	if windows == nil {
		f.mapTimes(func(i int, other timeColumn) timeColumn {
			other.punctual = other.punctual || other.frontier != nil && (i == at || t.determines(other))
			return other
		})
	}
	spec := operator.DropLate{Input: r.types(), Time: at, Frontier: t.watch(), Windows: windows, KeepNulls: keepNulls}
	return b.add(blueprint{
		facts: f, columns: r.columns, operator: operator.NewDropLate(spec), identity: []any{at, windows, keepNulls},
		label: fmt.Sprintf("DropLate: %s%s behind %s", when(windows != nil, "a window of "), r.names(id), t.mover()),
	}, r)
}

// punctual returns r without the rows that are behind a column's frontier. Those with no time stay.
func (b *builder) punctual(r relation, id int) relation {
	if r.time(id).punctual {
		return r
	}
	return b.dropLate(r, id, nil, true)
}

// closingFirst returns keys with a window's bound in front, and whether one has a frontier to close them.
func closingFirst(r relation, keys []int) ([]int, bool) {
	best := -1
	for i, id := range keys {
		if t := r.time(id); t.bound && t.frontier != nil && (best < 0 || t.rigid && !r.time(keys[best]).rigid) {
			best = i
		}
	}
	if best < 0 {
		return keys, false
	}
	return slices.Concat(keys[best:best+1], keys[:best], keys[best+1:]), true
}

// closeOn records that a step emits the rows with one value of a column when the frontier passes
// that value and, if early, before as well. It returns the step's retention.
func (f *facts) closeOn(position int, early bool) operator.Retention {
	closing := f.times[position]
	f.updating, f.sequence, f.done = early, scrambled, nil
	f.ticking = f.ticking || closing.processing
	f.mapTimes(func(i int, t timeColumn) timeColumn {
		if t.frontier == nil || i != position && !closing.determines(t) {
			return t.unbounded()
		}
		t.punctual, t.whole = true, !early && (i == position || t.rigid)
		return t
	})
	return operator.Retention{Frontier: closing.watch(), Early: early}
}

// until says, for EXPLAIN, that state is freed by a frontier.
func until(what string, t timeColumn, name string) string {
	return fmt.Sprintf("keeps %s until %s passes %s", what, t.mover(), name)
}

// untilUnused says that state is freed by nothing, unless by state-ttl.
func (b *builder) untilUnused(what string, f facts) string {
	if b.StateTTL > 0 {
		return fmt.Sprintf("keeps %s until unused for %s", what, b.StateTTL)
	}
	return forever(what, f)
}

func forever(what string, f facts) string {
	switch {
	case len(f.inputs) == 0:
		return "keeps " + what
	case f.finite:
		return "keeps " + what + ", of finite input"
	}
	return "keeps " + what + ", without bound"
}
