package stateid

import (
	"slices"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
)

// operator returns the part of a node's signature that its operator decides.
func (s Signer) operator(n *physical.Node) signature {
	switch op := n.Op.(type) {
	case physical.Scan:
		return input(op.Input)
	case physical.Reload:
		return lookupTable(op.Input)
	case physical.Fetch: // as a Reload, so that the kind of cache may change between runs
		return lookupTable(op.Input)
	case physical.Values:
		return s.values(op)
	case physical.Clock:
		return signature{Rows: Digest("clock"), Values: []string{Digest("now")}}
	case physical.Join:
		return s.hashJoin(n, op)
	case physical.LookupJoin:
		return s.lookupJoin(n, op)
	case physical.TemporalJoin:
		return s.temporalJoin(n, op)
	}
	return s.unary(n, n.Parents[0])
}

// unary is operator for a node whose one parent is in.
func (s Signer) unary(n, in *physical.Node) signature {
	rows, values := in.Signature.Rows, in.Signature.Values
	switch op := n.Op.(type) {
	case physical.Position:
		return sameRows(in, Digest("position"))
	case physical.RemovalCheck:
		return signature{Rows: rows, Values: values[op.Drop:], State: Digest("removals", Result(in), numbers(op.Number))}
	case physical.WholeRowCheck, physical.NoteCheck:
		return sameRows(in)
	case physical.Replica:
		return signature{Rows: Digest("replica", rows, at(in, op.Key...)), Values: values[:len(op.Row)]}
	case physical.Upsert:
		return sameColumns(in, "upsert", at(in, op.Key...))
	case physical.Calc:
		return s.calc(in, op)
	case physical.Remember:
		return sameColumns(in, "remember", numbers(op.Stable))
	case physical.CurrentWatermark:
		return sameRows(in, s.Exprs(values, op.Call)...)
	case physical.Unnest:
		return derived(in, Digest("unnest", rows, at(in, op.Lists...), when(op.Outer, "outer")), op.Keep, len(n.Columns)-len(op.Keep))
	case physical.DropLate:
		if op.Lateness > 0 { // a longer time would reopen windows whose state has gone
			return sameColumns(in, "allowed lateness", numbers(op.Lateness.Microseconds()))
		}
		return sameRows(in)
	case physical.ClockFilter:
		return clockFilter(in, op)
	case physical.Window:
		return derived(in, Digest("window", rows, values[op.Time], windows(op.Windows)), op.Keep, window.Bounds)
	case physical.Session:
		return s.session(in, op, xslices.Range(0, len(values)), "rows")
	case physical.SessionAggregate:
		return s.withCalls(n, s.session(in, op.Session, op.Partition, "groups"), op.Calls, "")
	case physical.Aggregate:
		return s.withCalls(n, s.groups(in, op), op.Calls, when(op.InOrder, "in order"))
	case physical.TopN:
		return s.topN(in, op)
	case physical.Limit:
		sig := sameColumns(in, "limit", numbers(op.Offset, op.Count))
		sig.State = sig.Rows // it only counts them
		return sig
	case physical.Sort:
		values = values[:len(op.Output)]
		return signature{Rows: rows, Values: values, State: Digest("sort", Result(in), order(in, op.Order), Digest(values...))}
	case physical.Over:
		return s.over(n, in, op)
	case physical.Match:
		return s.match(in, op)
	case physical.ResultCopy:
		tag := "retain" + when(!op.Updating, " in order") + when(op.Use == physical.EmitCopyOnce, " unsaved")
		return signature{Rows: rows, Values: values, State: Digest(tag, Result(in))}
	}
	panic("stateid: Signer.unary has no case for the operator of " + n.Label)
}

func input(in *physical.Input) signature {
	placed, _ := in.Table.Source.(Placed)
	return signature{Rows: in.ID, Values: Fields(in), State: in.ID, Filters: Digest(placed.Extent, when(in.Table.Info.Finite, "finite"))}
}

func lookupTable(in *physical.Input) signature {
	sig := input(in)
	sig.State = Digest("reload", sig.Rows, Digest(sig.Values...))
	return sig
}

func (s Signer) values(op physical.Values) signature {
	sig := signature{Rows: Digest("values", numbers(len(op.Rows)))}
	for i, t := range op.Types {
		cells := s.Exprs(nil, xslices.Map(op.Rows, func(row []*expr.Expr) *expr.Expr { return row[i] })...)
		sig.Values = append(sig.Values, Digest(TypeTag(t), Digest(cells...)))
	}
	sig.State = Digest(sig.Rows, Digest(slices.Sorted(slices.Values(sig.Values))...))
	return sig
}

func (s Signer) calc(in *physical.Node, op physical.Calc) signature {
	sig := signature{Rows: in.Signature.Rows, Values: s.Exprs(in.Signature.Values, op.Exprs...)}
	if condition := s.Exprs(in.Signature.Values, op.Filter)[0]; op.Filter != nil && in.Updating {
		sig.Rows = Digest("filter", sig.Rows, condition)
	} else {
		sig.Filters, sig.Filtered = condition, op.Filter != nil
	}
	return sig
}

// clockFilter lets the bounds be edited if rows are only added. Each stored row keeps the bounds that it came with,
// and the edit affects only new rows, as that of any filter does.
func clockFilter(in *physical.Node, op physical.ClockFilter) signature {
	values, moments := slices.Clone(in.Signature.Values), make([]string, 2)
	if op.Frontier != nil {
		return sameColumns(in, "hold", values[op.From])
	}
	for i, position := range []int{op.From, op.Until} {
		if position != operator.Unbounded {
			moments[i], values[position] = values[position], Digest("bound", numbers(i))
		}
	}
	if in.Updating {
		return sameColumns(in, "clock filter", Digest(moments...))
	}
	rows := Digest("clock filter", when(moments[0] != "", "from"), when(moments[1] != "", "until"), in.Signature.Rows)
	return signature{Rows: rows, Values: values, State: Digest(rows, Digest(values...)), Filters: Digest(moments...), Filtered: true}
}

func windows(w window.Spec) string {
	return Digest(windowTags[w.Kind], numbers(w.Size, w.Offset), when(w.Kind != window.Tumble, numbers(w.Step)))
}

// retention leaves out how long state is kept, which may change from run to run.
func (s Signer) retention(r physical.Retention) string {
	return Digest(when(r.Frontier != nil, "closes"), when(r.Early, "early"), when(r.TTL > 0 && !s.IgnoreTTL, "expires"))
}

func (s Signer) groups(in *physical.Node, op physical.Aggregate) signature {
	sig := derived(in, Digest("group", in.Signature.Rows, at(in, op.Keys...), s.retention(op.Retention)), op.Keys, 0)
	switch {
	case op.Panes != nil:
		keys := sig.Values[1:]
		sig = derived(in, Digest(sig.Rows, windows(*op.Panes)), nil, window.Bounds)
		sig.Values = append(sig.Values, keys...)
	case op.Sets != nil: // each key, and the number of the set, then depends on the sets
		sets := xslices.Map(op.Sets.Absent, func(absent []int) string { return numbers(slices.Sorted(slices.Values(absent))...) })
		sig = derived(in, Digest(sig.Rows, "sets", numbers(op.Sets.Number), Digest(sets...)), nil, len(op.Keys))
	}
	return sig
}

func (s Signer) session(in *physical.Node, op physical.Session, keep []int, yields string) signature {
	rows := Digest("session", yields, in.Signature.Rows, at(in, op.Partition...), at(in, op.Time), numbers(op.Gap), s.retention(op.Retention))
	return derived(in, rows, keep, window.Bounds)
}

// withCalls adds aggregates, which are the last columns of n, to the signature of groups. Those store nothing else.
func (s Signer) withCalls(n *physical.Node, groups signature, calls []aggregate.Call, mode string) signature {
	in, results := n.Parents[0], make([]string, len(calls))
	for i, c := range n.Columns[len(n.Columns)-len(calls):] {
		results[i] = Digest(groups.Rows, s.Call(in, calls[i], c.Type))
	}
	groups.Values = append(groups.Values, results...)
	groups.State = Digest(groups.Rows, Digest(results...), when(in.Updating, "updating"), mode)
	return groups
}

func (s Signer) topN(in *physical.Node, op physical.TopN) signature {
	sig := sameColumns(in, "top", at(in, op.Partition...), order(in, op.Order), overTags[op.Ranking], numbers(op.Offset, op.Count), s.retention(op.Retention))
	if op.WithRank {
		sig.Values = append(slices.Clip(sig.Values), Digest("rank", sig.Rows))
	}
	sig.State = Digest(sig.Rows, Result(in), when(op.WithRank, "ranked"))
	return sig
}

func (s Signer) over(n, in *physical.Node, op physical.Over) signature {
	rows := Digest("over", in.Signature.Rows, at(in, op.Partition...), order(in, op.Order), order(in, op.Ties),
		s.retention(op.Retention), when(op.Release != nil, "releases"))
	values := slices.Clone(in.Signature.Values)
	for i, c := range n.Columns[len(n.Columns)-len(op.Calls):] {
		values = append(values, Digest(rows, s.OverCall(in, op.Calls[i], c.Type)))
	}
	shown := slices.DeleteFunc(xslices.Range(0, len(values)), func(i int) bool { return slices.Contains(op.Unread, i) })
	return signature{Rows: rows, Values: xslices.Pick(values, shown), State: Digest(rows, Result(in), Digest(values...))}
}

func (s Signer) match(in *physical.Node, op physical.Match) signature {
	references := make([]string, len(op.References))
	for i, ref := range op.References {
		var kind string
		if ref.Kind == algebra.ReferClassifier { // whose value is a variable's name
			kind = Digest(xslices.Map(op.Pattern, func(v algebra.Variable) string { return v.Name })...)
		} else {
			kind = referenceTags[ref.Kind]
		}
		references[i] = Digest(kind, s.Call(in, ref.Call, op.ReferenceTypes[i]), numbers(ref.Variable, ref.Offset))
	}
	pattern := xslices.Map(op.Pattern, func(v algebra.Variable) string {
		return Digest(s.Exprs(references, v.Condition)[0], numbers(v.Min, v.Max), when(v.Reluctant, "reluctant"))
	})
	sig := derived(in, Digest("match", in.Signature.Rows, at(in, op.Partition...), order(in, op.Order), Digest(pattern...), skipTags[op.Skip],
		numbers(int64(op.SkipTo), op.Within), s.retention(physical.Retention{Frontier: op.Frontier, TTL: op.TTL})), op.Partition, 0)
	for _, measure := range s.Exprs(references, op.Measures...) {
		sig.Values = append(sig.Values, Digest(sig.Rows, measure))
	}
	sig.State = Digest(sig.Rows, Result(in), Digest(references...), Digest(sig.Values...))
	return sig
}
