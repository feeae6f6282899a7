package planner

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/stateid"
)

// builder turns logical nodes into physical ones. It goes on after an error, and keeps the first.
type builder struct {
	Settings
	rules     *compat.Rules
	carryover Carryover
	signer    stateid.Signer

	ids        *plan.IDs
	uses       map[plan.Node]int  // counts parents
	aggregated map[plan.Node]bool // see noteAggregated
	inputs     map[*plan.Table]*input
	sizesUsed  Sizes
	unions     []UnionSignature

	built   map[plan.Node]relation
	keys    physical.Keys
	nodes   map[string]relation // by key
	salts   map[string]uint64   // counts the nodes that draw random numbers alike
	anchors int                 // counts those of timeColumn
	// timed is set if a result may depend on the batch in which a row comes.
	timed       bool
	defers      bool // some node is deferred
	outlivesTTL bool
	warnings    []string
	err         error
}

func newBuilder(p *Plan, queries []plan.Query) (*builder, error) {
	nodes, uses := plan.Survey(xslices.Map(queries, func(q plan.Query) plan.Node { return q.Root })...)
	b := &builder{
		aggregated: map[plan.Node]bool{},
		Settings:   p.settings, rules: p.Rules, carryover: p.Carryover,
		signer: stateid.Signer{Rules: p.Rules, Zone: p.settings.Env.Location().String(), IgnoreTTL: p.Carryover.AddedTTL},
		ids:    queries[0].IDs, uses: uses, built: map[plan.Node]relation{}, nodes: map[string]relation{}, salts: map[string]uint64{},
	}
	if p.Carryover.HadTTL {
		b.StateTTL = cmp.Or(b.StateTTL, endlessTTL)
	}
	var scans []*plan.Scan
	for _, n := range nodes {
		if scan, ok := n.(*plan.Scan); ok {
			scans = append(scans, scan)
		}
		b.timed = b.timed || plan.DependsOnTiming(n)
	}
	return b, b.open(scans)
}

// relation returns the physical node for a logical one. It has that one's columns, in any order, and maybe others.
func (b *builder) relation(n plan.Node) relation {
	if _, ok := b.built[n]; !ok {
		b.built[n] = b.build(n)
	}
	return b.built[n]
}

// relationFor is relation for a parent that reads only some columns. A node that repeats or stores rows then emits no others.
func (b *builder) relationFor(n plan.Node, reads []int) relation {
	kept := func(input plan.Node) []plan.Column {
		return xslices.Filter(input.Columns(), func(c plan.Column) bool { return slices.Contains(reads, c.ID) })
	}
	if b.uses[n] == 1 {
		switch n := n.(type) {
		case *plan.Unnest:
			return b.unnest(n, kept(n.Input))
		case *plan.AssignWindows:
			return b.window(n, kept(n.Input))
		case *plan.Over:
			return b.over(n, kept(n.Input))
		}
	}
	return b.relation(n)
}

func (b *builder) build(n plan.Node) relation {
	switch n := n.(type) {
	case *plan.Scan:
		return b.scan(n)
	case *plan.Values:
		return b.values(n)
	case *plan.Filter:
		return b.filter(n, plan.Keep(n.Columns()))
	case *plan.Project:
		if filter, ok := n.Input.(*plan.Filter); ok && b.uses[filter] == 1 {
			return b.filter(filter, n.Outputs)
		}
		return b.calc(b.relationFor(n.Input, plan.Reads(n)), nil, n.Outputs)
	case *plan.Unnest:
		return b.unnest(n, n.Input.Columns())
	case *plan.Union:
		return b.union(n)
	case *plan.AssignWindows:
		return b.window(n, n.Input.Columns())
	case *plan.Aggregate:
		return b.heldUntilClosed(b.aggregate(n))
	case *plan.Join:
		return b.join(n)
	case *plan.Top:
		return b.heldUntilClosed(b.top(n))
	case *plan.TemporalJoin:
		if n.IsAsOf() {
			return b.asOfJoin(n)
		}
		return b.temporalJoin(n)
	case *plan.Session:
		return b.heldUntilClosed(b.session(n))
	case *plan.Over:
		return b.over(n, n.Input.Columns())
	}
	return b.match(n.(*plan.Match))
}

// nodeSpec describes a node to add, with what is known of its output.
type nodeSpec struct {
	facts
	op           physical.Op
	columns      []plan.Column
	label, state string
	loaded       []int // as in physical.Node
	sortsInput   bool  // likewise
}

// add makes a node, unless there is one that does the same with the same parents.
func (b *builder) add(node nodeSpec, parents ...relation) relation {
	n := &physical.Node{
		Op: node.op, Parents: xslices.Map(parents, func(r relation) *physical.Node { return r.Node }),
		Columns:  xslices.Map(node.columns, func(c plan.Column) column.Field { return column.Field{Name: c.Name, Type: c.Type} }),
		Updating: node.updating, SortsInput: node.sortsInput, Loaded: node.loaded, Label: node.label, Keeps: node.state,
		LosesWatermark: !node.hasWatermark() && slices.ContainsFunc(parents, relation.hasWatermark),
	}
	key := b.keys.Of(n)
	if first, ok := b.nodes[key]; ok {
		return relation{first.Node, first.facts, node.columns}
	}
	n.HoldUntil = b.holdUntil(node, parents)
	if _, isUnion := n.Op.(physical.Union); b.Checkpointed && isUnion {
		n.Signature = stateid.Complete(n, b.signUnion(parents, node.facts))
	} else if b.Checkpointed {
		n.Signature = b.signer.Sign(n)
	}
	b.nodes[key] = relation{n, node.facts, node.columns}
	return b.nodes[key]
}

func (b *builder) fail(err error) { b.err = cmp.Or(b.err, err) }

// cast converts between types that are known to allow it.
func (b *builder) cast(e *expr.Expr, to column.Type) *expr.Expr {
	converted, err := b.Env.Cast(e, to)
	b.fail(err)
	return cmp.Or(converted, expr.Null(to))
}

// call applies a function to arguments that it is known to take.
func (b *builder) call(name string, args ...*expr.Expr) *expr.Expr {
	result, err := b.Env.Call(name, args...)
	b.fail(err)
	return cmp.Or(result, args[0])
}
