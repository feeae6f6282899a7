package planner

import (
	"maps"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/planner/plan"
)

// looksUp reports whether a stream's rows need only see a table as it is when they come: either
// it is whole before the first of them, or it is a lookup table, whose changes are to affect no others.
func looksUp(stream, table relation) bool {
	return !stream.finite && table.finite && (table.reloads || stream.driven && !table.ticking)
}

// loadFirst makes the other inputs wait until those of r have been read.
func (r relation) loadFirst() {
	for _, in := range r.inputs {
		in.stream.LoadFirst = true
	}
}

// lookupJoin keeps no left rows, and keeps their order. Its kind is Inner or Left.
func (b *builder) lookupJoin(kind plan.JoinKind, l, r relation, condition *expr.Expr) relation {
	p := newPairing(kind, l, r, condition, func(c plan.Comparison) bool { return c.Op == "=" })
	bp := p.lookup(b, "LookupJoin")
	if l.updating {
		bp.state += "; " + forever("each left row", l.facts)
	} else {
		bp.sequence, bp.places = l.sequence, l.places
	}
	if r.updating && (r.reloads || !r.finite) { // a left row's match depends on when it came
		bp.keys = slices.DeleteFunc(slices.Clone(bp.keys), func(key []int) bool { return !l.unique(key) })
	}
	bp.operator = operator.NewLookupJoin(operator.LookupJoin{
		Kind: operator.JoinKind(kind), Residual: p.residual, Updating: l.updating,
		Left:  operator.LookupSide{Input: l.types(), Keys: p.keys[left]},
		Right: operator.LookupSide{Input: r.types(), Keys: p.keys[right]},
	})
	return b.add(bp, l, r)
}

// lookup returns what holds of a join whose output follows the left side alone.
func (p pairing) lookup(b *builder, name string) blueprint {
	l, bp := p.sides[left], p.blueprint(b, name)
	bp.updating, bp.ticking, bp.done = l.updating, l.ticking, l.done
	maps.Copy(bp.times, l.times)
	bp.state = forever("each right row", p.sides[right].facts)
	if p.sides[right].finite {
		bp.state = "keeps the right table"
	}
	return bp
}

// passingJoin is a lookup of any kind and by any keys: a join whose left rows, which
// must be append-only, expire in the batch in which they come.
func (b *builder) passingJoin(kind plan.JoinKind, l, r relation, condition *expr.Expr) relation {
	l, never := b.extend(l, expr.Null(column.TimestampOf(0)))
	p := newPairing(kind, l, r, condition, plan.Comparison.IsEquality)
	bp := p.lookup(b, "LookupJoin")
	atOnce := func(*engine.Batch, engine.Edge) int64 { return engine.EndOfTime }
	bp.identity = append(bp.identity, "passing")
	bp.operator = operator.NewJoin(operator.Join{
		Kind: operator.JoinKind(kind), NullsMatch: p.nullsMatch, Residual: p.residual, PadAtExpiry: true,
		Left:  operator.JoinSide{Input: l.types(), Keys: p.keys[left], Expiry: atOnce, Time: l.position(never[0])},
		Right: operator.JoinSide{Input: r.types(), Keys: p.keys[right], Updating: r.updating},
	})
	return b.add(bp, l, r)
}
