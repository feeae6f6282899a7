package stateid

import (
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
)

func (s Signer) hashJoin(n *physical.Node, op physical.Join) signature {
	var expiries [2]string
	for side, time := range []int{op.Left.Time, op.Right.Time} {
		if op.Expiry[side] != nil {
			expiries[side] = Digest(n.Parents[side].Signature.Values[time], numbers(op.Offset[side]))
		}
	}
	return s.join(n, op.Kind, op.AllKeys, op.AllNullsMatch, op.Residual,
		expiries[0], expiries[1], when(op.PadAtExpiry, "pads at expiry"), when(op.TTL > 0 && !s.IgnoreTTL, "expires"))
}

func (s Signer) lookupJoin(n *physical.Node, op physical.LookupJoin) signature {
	sig, table := s.join(n, op.Kind, [2][]int{op.Left.Keys, op.Right.Keys}, op.NullsMatch, op.Residual, "lookup"), n.Parents[1]
	if !op.Left.Updating { // so only the table is stored
		sig.State = Digest("lookup", Result(table), at(table, op.Right.Keys...), nulls(op.NullsMatch), when(!op.Kind.EmitsPairs() && !table.Updating, "uncounted"))
	}
	return sig
}

func (s Signer) temporalJoin(n *physical.Node, op physical.TemporalJoin) signature {
	l, r := n.Parents[0], n.Parents[1]
	tag := "as of" + when(op.Retractable, ", retractable") + when(op.Strict, ", strict") + when(op.Forward, ", forward") +
		when(op.Loaded, ", loaded")
	return s.join(n, op.Kind, [2][]int{op.Left.Keys, op.Right.Keys}, op.NullsMatch, op.Residual,
		tag, l.Signature.Values[op.Left.Time], r.Signature.Values[op.Right.Time], order(r, op.Ties),
		s.retention(physical.Retention{Frontier: op.Frontier, TTL: op.TTL}))
}

// join takes a join's condition, and tags for the algorithm.
func (s Signer) join(n *physical.Node, kind algebra.JoinKind, keys [2][]int, nullsMatch []bool, residual *expr.Expr, tags ...string) (sig signature) {
	for side, tag := range []string{"left", "right"} {
		own := n.Parents[side]
		tags = append(tags, own.Signature.Rows, at(own, keys[side]...))
		sig.Values = append(sig.Values, xslices.Map(own.Signature.Values, func(value string) string { return Digest(tag, value) })...)
	}
	l, r := n.Parents[0], n.Parents[1]
	if rest := s.Exprs(sig.Values, residual)[0]; kind == algebra.InnerJoin && !l.Updating && !r.Updating {
		sig.Filters, sig.Filtered = rest, residual != nil // which is a WHERE over pairs that are only added
	} else {
		tags = append(tags, rest)
	}
	sig.Rows = Digest("join", joinTags[kind], nulls(nullsMatch), Digest(tags...))
	if !kind.EmitsPairs() {
		sig.Values = sig.Values[:len(l.Columns)]
	}
	return sig
}

func nulls(match []bool) string {
	return xslices.Join(match, ",", func(match bool) string { return when(match, "nulls match") })
}
