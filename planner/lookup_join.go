package planner

import (
	"maps"
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator/join"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// lookups returns, the best first, the ways in which one side of a join might look up the other.
// In each the stream is on the left.
func (b *builder) lookups(n *plan.Join, l, r relation) []joinParts {
	if l.finite && r.finite {
		terms := n.Condition.Terms(expr.And)
		_, leftExpires := b.tightestBound(terms, l, r)
		_, rightExpires := b.tightestBound(terms, r, l)
		if leftExpires || rightExpires { // which keeps less than a whole side
			return nil
		}
	}
	if b.loadsLeftFirst(n, l, r) {
		return nil
	}
	way := func(kind algebra.JoinKind, stream, table relation) joinParts {
		return splitJoin(kind, stream, table, n.Condition, plan.Comparison.IsEquality)
	}
	switch n.Kind {
	case algebra.FullJoin:
		return nil
	case algebra.RightJoin:
		return []joinParts{way(algebra.LeftJoin, r, l)}
	case algebra.InnerJoin:
		if b.isBetterProbeSide(r, l, n.Rows[right], n.Rows[left]) {
			l, r = r, l
		}
		return []joinParts{way(algebra.InnerJoin, l, r), way(algebra.InnerJoin, r, l)}
	}
	return []joinParts{way(n.Kind, l, r)}
}

// loadsLeftFirst reports whether a finite outer, semi or anti join should keep the side that it would otherwise stream, since that is the smaller.
func (b *builder) loadsLeftFirst(n *plan.Join, l, r relation) bool {
	streamed, table := n.Rows[left], n.Rows[right]
	if n.Kind == algebra.RightJoin {
		l, r, streamed, table = r, l, table, streamed
	}
	return n.Kind != algebra.InnerJoin && 2*table > 3*streamed && b.endOf(l) != nil && b.endOf(r) != nil && b.StateTTL == 0 &&
		!l.updating && !r.updating && !l.hasFrontier() && canLookUp(r, l)
}

// endOf returns a frontier that ends with r's last change, or nil if there is none. Under a checkpoint, a later run may load a table again.
func (b *builder) endOf(r relation) physical.Frontier {
	if b.repeatable() || !r.endsWithInput() {
		return nil
	}
	return inputsEnd(r)
}

// isBetterProbeSide prefers the side whose frontiers would otherwise be lost, and then the larger: by their estimated rows, if there are any.
func (b *builder) isBetterProbeSide(one, other relation, rows, otherRows int64) bool {
	if one.hasFrontier() != other.hasFrontier() {
		return one.hasFrontier()
	} else if rows != 0 {
		return rows > otherRows
	}
	return one.finite && other.finite && b.bytes(one) > b.bytes(other)
}

// canLookUp reports whether a stream can probe a table without being stored. That is so if the table is a lookup
// table, whose changes affect only later rows, or if the stream can wait until the table has been read whole.
func canLookUp(stream, table relation) bool {
	switch {
	case !table.finite:
		return false
	case table.readsLookup:
		return !stream.finite
	}
	return !table.followsClock && len(stream.drivers) > 0 && !slices.ContainsFunc(stream.drivers, table.dependsOn)
}

// waitFor makes the inputs of r wait, as far as they can, until those of a finite table have been read.
func (r relation) waitFor(table relation) {
	for _, in := range r.inputs {
		if table.finite && !table.dependsOn(in) {
			in.After = unionOf(in.After, physicalInputs(table.inputs))
		}
	}
}

// dependsOn reports whether r cannot be whole until an input has been read.
func (r relation) dependsOn(in *input) bool {
	needed := physicalInputs(r.inputs)
	for i := 0; i < len(needed); i++ {
		needed = unionOf(needed, needed[i].After)
	}
	return slices.Contains(needed, in.Input)
}

// withUniqueKey returns the stream of a node with a key among its columns, if it updates and one can be had. Two rows that
// differ only in their keys may have found different rows of a lookup table, and a removal must take back its own.
func (b *builder) withUniqueKey(n plan.Node, narrowed relation) relation {
	if !narrowed.updating || narrowed.finite || len(narrowed.keys) > 0 {
		return narrowed
	}
	r := b.keepingKey(n)
	if len(r.keys) == 0 || b.rules.Predates(compat.LookupJoinStoresKey) {
		return narrowed
	}
	key := xslices.Filter(xslices.Pick(r.columns, r.keys[0]), func(c plan.Column) bool { return narrowed.position(c.ID) < 0 })
	return b.forStoring(r, slices.Concat(narrowed.columns, key))
}

// keepingKey is relation, with a key that projections would have dropped.
func (b *builder) keepingKey(n plan.Node) relation {
	var condition *expr.Expr
	outputs := plan.Keep(n.Columns())
	switch n := n.(type) {
	case *plan.Project:
		outputs = slices.Clone(n.Outputs)
	case *plan.Filter:
		condition = n.Condition
	default:
		return b.relation(n)
	}
	if plan.DependsOnTiming(n) { // it must not be computed twice
		return b.relation(n)
	}
	r := b.keepingKey(n.Inputs()[0])
	if len(r.keys) == 0 {
		return b.relation(n)
	}
	key := xslices.Filter(xslices.Pick(r.columns, r.keys[0]), func(c plan.Column) bool { return plan.IndexOf(n.Columns(), c.ID) < 0 })
	return b.calc(r, condition, append(outputs, plan.Keep(key)...))
}

// lookupJoin keeps no left rows, and keeps their order.
func (b *builder) lookupJoin(kind algebra.JoinKind, l, r relation, condition *expr.Expr) relation {
	p := splitJoin(kind, l, r, condition, plan.Comparison.IsEquality)
	node := p.lookup(b)
	if l.updating {
		node.state += "; " + keptForever("each left row", l.facts)
	} else {
		node.rowOrder, node.positionColumns = l.rowOrder, l.positionColumns
	}
	if node.finite { // which side is on the left may be a matter of size
		node.rowOrder = max(node.rowOrder, interleaved)
	}
	if b.finite() { // the result settles when the left side ends, though the table was asked for each batch
		node.readsLookup = false
	}
	if r.updating && (r.readsLookup || !r.finite) { // a left row's match depends on when it came
		node.keys = xslices.Filter(node.keys, l.unique)
	}
	node.op = physical.LookupJoin{RightEnd: b.endOf(r), LookupSpec: join.LookupSpec{
		Kind: kind, Residual: p.residual, NullsMatch: p.nullsMatch,
		Left:  join.LookupSide{Input: l.types(), Keys: p.keys[left], Updating: l.updating},
		Right: join.LookupSide{Input: r.types(), Keys: p.keys[right], Updating: r.updating},
	}}
	return b.add(node, l, r)
}

// lookup returns what holds of a join whose output follows the left side alone.
func (p joinParts) lookup(b *builder) nodeSpec {
	l, node := p.sides[left], p.nodeSpec(b, "LookupJoin")
	node.updating, node.followsClock, node.drivers = l.updating, l.followsClock, l.drivers
	maps.Copy(node.times, l.times)
	node.state = keptForever("each right row", p.sides[right].facts)
	if p.sides[right].finite {
		node.state, node.loaded = "keeps the right table", []int{right}
	}
	return node
}
