package planner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/operator/groupby"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

func (b *builder) aggregate(n *plan.Aggregate) relation {
	if w, ok := n.Input.(*plan.AssignWindows); ok && b.uses[w] == 1 && b.hasPanes(n, w) {
		return b.groupPanes(n, w)
	}
	if s, ok := n.Input.(*plan.Session); ok && b.uses[s] == 1 && b.groupsSessions(n, s) {
		return b.groupSessions(n, s)
	}
	b.noteAggregated(n.Input)
	r := b.relationFor(n.Input, plan.Reads(n))
	if b.splitsDistinct(r, n) {
		values, plain := &plan.Aggregate{Keys: slices.Compact(slices.Sorted(slices.Values(n.Calls[0].Args)))}, &plan.Aggregate{Calls: slices.Clone(n.Calls)}
		for i := range plain.Calls {
			plain.Calls[i].Distinct = false
		}
		defer func(ttl time.Duration) { b.StateTTL = ttl }(b.StateTTL)
		b.StateTTL = 0 // state-ttl may have been added since the job began, but the distinct values of a global aggregate never expire
		b.aggregated[values] = true
		return b.group(b.group(r, values), plain)
	}
	return b.group(r, n)
}

// noteAggregated records that only an aggregate reads a node, and what that is computed from row by row.
func (b *builder) noteAggregated(n plan.Node) {
	if b.aggregated[n] = b.uses[n] == 1; b.aggregated[n] {
		switch n.(type) {
		case *plan.Project, *plan.Filter:
			b.noteAggregated(n.Inputs()[0])
		}
	}
}

// splitsDistinct reports whether the one group's calls all take the same distinct values, and a node of their own
// may find those. It spreads them over the key groups, where the one group would keep them all on one worker.
func (b *builder) splitsDistinct(r relation, n *plan.Aggregate) bool {
	if len(n.Keys) > 0 || len(n.Calls) == 0 || b.StateTTL > 0 && !b.carryover.AddedTTL || r.updating {
		return false
	}
	args := n.Calls[0].Args
	_, closes := windowKeyFirst(r, args)
	return len(args) > 0 && !closes && xslices.Every(n.Calls, func(c plan.Call) bool {
		return c.Distinct && !c.Function.Ordered && c.Filter == plan.None && slices.Equal(c.Args, args)
	}) && !b.rules.Predates(compat.SplitDistinct)
}

// group aggregates by keys. If one is the bound of a window that closes, so do the groups.
func (b *builder) group(r relation, n *plan.Aggregate) relation {
	if n.Spreads {
		r.facts = spreadFacts(r, n)
	}
	calls := b.callsInOrder(r, n.Calls)
	keys, closes := windowKeyFirst(r, canonical(b, n.Keys, r.signatureOf))
	if closes {
		r = b.dropLateRows(r, keys[0])
	}
	spec := aggregateSpec(r, keys, calls)
	var sets string
	if n.Spreads {
		spec.Sets, sets = groupingSets(n, keys), fmt.Sprintf(" in %d sets", len(n.Sets))
	}
	f := r.project(spec.Keys, nil)
	f.addKey(xslices.Range(0, len(keys)))
	var state string
	switch {
	case closes:
		spec.Retention = f.closeOn(0, b.emitsEarly(r.time(keys[0])))
		spec.InOrder = spec.InOrder || !spec.Early
		state = until("each group", r.time(keys[0]), r.names(keys[0]))
	case len(keys) == 0:
		f.markUpdating()
		f.drivers, state = nil, "keeps one group"
		spec.InputEnd, spec.Once = b.deferUntil(r, &f), b.onlyFinal(r)
	default:
		b.checkKeysClose(r, keys)
		if state = b.keepGroups(r, &spec, &f); b.aggregated[n] && b.onlyFinal(r) && spec.TTL == 0 { // it is cheaper to find them all at the end
			spec.InputEnd, spec.Once = b.deferUntil(r, &f), true
		}
	}
	state += r.valuesKept("group", calls, aggregate.Mode{Updating: spec.Updating, InOrder: spec.InOrder})
	return b.add(nodeSpec{
		facts: f, columns: append(xslices.Map(keys, r.column), callColumns(calls)...), state: state,
		op: spec, label: aggregateText(r, r.names(keys...)+sets, calls),
	}, r)
}

// spreadFacts returns the facts that r would have if its rows were repeated for each grouping set.
func spreadFacts(r relation, n *plan.Aggregate) facts {
	from := xslices.Range(0, len(r.columns))
	for _, key := range slices.Concat(n.Sets...) {
		from[r.position(n.Keys[key])] = -1
	}
	r.keys = nil
	return r.project(from, nil)
}

// groupingSets describes an aggregate's sets to an operator that has its keys in the given order.
func groupingSets(n *plan.Aggregate, keys []int) *groupby.GroupingSets {
	place := func(key int) int { return slices.Index(keys, n.Keys[key]) }
	absent := xslices.Map(n.Sets, func(set []int) []int { return xslices.Map(set, place) })
	return &groupby.GroupingSets{Number: place(0), Absent: absent}
}

func (b *builder) callsInOrder(r relation, calls []plan.Call) []plan.Call {
	return canonical(b, calls, func(c plan.Call) string { return b.signer.Call(r.Node, r.call(c), c.Output.Type) })
}

// keepGroups plans groups that no frontier closes, and returns what EXPLAIN says of their state.
func (b *builder) keepGroups(r relation, spec *physical.Aggregate, f *facts) string {
	f.rowOrder = hashOrder
	if spec.Updating || len(spec.Calls) > 0 { // else a group never changes
		f.markUpdating()
	}
	if !spec.Updating { // or the removal of an expired row would be subtracted from its key's new group
		spec.TTL = b.StateTTL
	}
	if f.updating && spec.TTL == 0 {
		spec.InputEnd, spec.Once = b.deferUntil(r, f), b.onlyFinal(r)
	}
	if spec.TTL < b.StateTTL {
		b.outlivesTTL = true
		return keptForever("each group that has rows", *f) + "; state-ttl does not apply, since its input updates"
	}
	return b.keptUntilTTL("each group", *f)
}

// hasPanes reports whether an aggregate can take in each row once, however many windows hold it.
func (b *builder) hasPanes(n *plan.Aggregate, w *plan.AssignWindows) bool {
	namesWindow := func(id int) bool {
		if id == w.Bounds.Start.ID {
			return w.Spec.Kind != window.Cumulate // whose windows share their start
		}
		return id == w.Bounds.End.ID || id == w.Bounds.Time.ID
	}
	_, ok := keysBesideBounds(n, w.Bounds)
	return ok && slices.ContainsFunc(n.Keys, namesWindow)
}

// keysBesideBounds returns an aggregate's keys that are not bounds, and whether no call reads a bound.
func keysBesideBounds(n *plan.Aggregate, bounds plan.Bounds) ([]int, bool) {
	isBound := func(id int) bool { return plan.IndexOf(bounds.Columns(), id) >= 0 }
	read := plan.Reads(&plan.Aggregate{Input: n.Input, Calls: n.Calls})
	return slices.DeleteFunc(slices.Clone(n.Keys), isBound), !slices.ContainsFunc(read, isBound)
}

func (b *builder) groupPanes(n *plan.Aggregate, w *plan.AssignWindows) relation {
	r, wall := b.windowInput(w)
	t := r.time(wall)
	keys, _ := keysBesideBounds(n, w.Bounds)
	keys, calls := canonical(b, keys, r.signatureOf), b.callsInOrder(r, n.Calls)
	spec := aggregateSpec(r, append([]int{wall}, keys...), calls)
	spec.Panes = &w.Spec
	f := r.project(append([]int{-1, -1, -1}, spec.Keys[1:]...), b.boundTimes(w.Spec, t, 0))
	f.keys = nil
	f.addKey(append(xslices.Range(window.Bounds, window.Bounds+len(keys)), int(window.End)))
	var state string
	if t.frontier != nil {
		spec.Frontier, spec.Early = t.useFrontier(), b.emitsEarly(t)
		f.closeOn(int(window.End), spec.Early)
		state = until("each group", t, "its last window")
	} else {
		state = b.keepGroups(r, &spec, &f)
	}
	return b.withBounds(w.Bounds, w.Bounds.Start.Type, func(bounds []plan.Column) relation {
		return b.add(nodeSpec{
			facts: f, columns: slices.Concat(bounds, xslices.Map(keys, r.column), callColumns(calls)),
			op: spec, label: aggregateText(r, windowText(w)+prefixed(", ", r.names(keys...)), calls),
			state: state + r.valuesKept("group", calls, aggregate.Mode{Updating: spec.Updating}),
		}, r)
	})
}

func aggregateSpec(r relation, keys []int, calls []plan.Call) physical.Aggregate {
	spec := groupby.Spec{Input: r.types(), Keys: r.positions(keys), Calls: xslices.Map(calls, r.call), Updating: r.updating}
	followsInput := func(c aggregate.Call) bool {
		return len(c.Order) == 0 || (!c.Order[0].Descending && slices.Contains(r.positionColumns, c.Order[0].Column))
	}
	spec.InOrder = !r.updating && r.rowOrder == inputOrder && xslices.Every(spec.Calls, followsInput)
	return physical.Aggregate{Spec: spec}
}

func (r relation) call(c plan.Call) aggregate.Call {
	call := aggregate.Call{
		Function: c.Function, Args: r.positions(c.Args), Distinct: c.Distinct, Filter: aggregate.NoFilter, Order: r.sortKeys(c.Order),
	}
	if c.Filter != plan.None {
		call.Filter = r.position(c.Filter)
	}
	return call
}

// valuesKept says, for EXPLAIN, which calls keep more for a group the more rows it has.
func (r relation) valuesKept(group string, calls []plan.Call, mode aggregate.Mode) string {
	var texts []string
	for _, c := range calls {
		if r.call(c).KeepsValues(mode) {
			texts = append(texts, r.callText(c.Function.Name, c))
		}
	}
	return prefixed("; a "+group+" holds the values of ", strings.Join(texts, ", "))
}

func callColumns(calls []plan.Call) []plan.Column {
	return xslices.Map(calls, func(c plan.Call) plan.Column { return c.Output })
}

func aggregateText(r relation, keys string, calls []plan.Call) string {
	texts := xslices.Map(calls, func(c plan.Call) string { return r.callText(c.Function.Name, c) })
	return "Aggregate" + prefixed(" by ", keys) + prefixed(": ", strings.Join(texts, ", "))
}

func (r relation) callText(name string, c plan.Call) string {
	name, constants, _ := strings.Cut(name, " ")
	args := when(c.Distinct, "DISTINCT ") + r.names(c.Args...) + when(name == "count" && len(c.Args) == 0, "*") +
		when(name != "median", prefixed(", ", constants))
	text := fmt.Sprintf("%s(%s%s)", strings.ToUpper(name), args, prefixed(" ORDER BY ", r.orderText(c.Order)))
	if c.Filter != plan.None {
		text += " FILTER (WHERE " + r.names(c.Filter) + ")"
	}
	return text
}
