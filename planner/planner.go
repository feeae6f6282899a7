// Package planner turns bound queries into a physical plan.
//
// Package bind makes the logical plan and package rewrite improves it. This package then derives
// what holds of each node (whether it updates, its keys, its time columns), picks the cheapest
// operator that those facts allow, and shares the nodes that are equal. Package physical holds the
// result, package stateid identifies its state, and package compat keeps the plans of earlier releases.
package planner

import (
	"maps"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/rewrite"
)

// Settings are those that change what a plan computes.
type Settings struct {
	Env function.Env
	// StateTTL frees state that nothing else bounds, once it is unused for so long. Zero means never.
	StateTTL time.Duration
	// EarlyResults makes a window update its result while it is open.
	EarlyResults bool
	// AllowedLateness is how long a closed window is kept, so that a late row corrects it.
	AllowedLateness time.Duration
	// OnlyFinal is set if a result that updates is wanted only as it stands when its input ends, provided that all input does.
	OnlyFinal bool
	// Checkpointed asks for a plan whose nodes have signatures, and that is editable and repeatable: see restorable.go.
	Checkpointed bool
	// StateMemory, if set, is how many bytes of state fit in memory. A step that may need more is planned so that it can spill.
	StateMemory int64
	// Sizes stand in for those of the tables that they name, so that a plan stays the same when files grow.
	Sizes Sizes
	// Choices likewise stand in for estimates.
	Choices Choices
}

// Choices are those that a plan for a checkpoint has made by estimates.
type Choices = rewrite.Choices

// Sizes has the bytes of tables, by a digest of their places.
type Sizes map[string]int64

// Plan is a physical plan, with what is needed to plan the same queries again for a checkpoint. It never changes.
type Plan struct {
	physical.Plan
	// Rules, Sizes, Choices and Carryover are what the plan went by. Given those, a later run or release makes the same plan.
	Rules     *compat.Rules
	Sizes     Sizes
	Choices   Choices
	Carryover Carryover
	// OutlivesTTL is set if an aggregate keeps its groups past StateTTL, because its input updates.
	OutlivesTTL bool
	// Warnings tell of state that grows although the query seems to bound it.
	Warnings []string

	settings Settings
	queries  []*plan.Query
	bound    []plan.Node // of the queries, with their removed branches

	uncopied physical.Plan            // as it was before WithCopy
	copies   map[int]physical.CopyUse // by output
}

// New plans queries that were bound together, under the current rules.
func New(settings Settings, queries ...*plan.Query) (*Plan, error) {
	return (&Plan{settings: settings, queries: queries}).replan(compat.Current, Carryover{})
}

// WithRules plans the same queries under another version of the rules.
func (p *Plan) WithRules(v compat.Version) (*Plan, error) {
	if v == p.Rules.Version {
		return p, nil
	}
	return p.replan(v, p.Carryover)
}

// WithCarryover plans the same queries under another Carryover.
func (p *Plan) WithCarryover(c Carryover) (*Plan, error) { return p.replan(p.Rules.Version, c) }

func (p *Plan) replan(v compat.Version, c Carryover) (*Plan, error) {
	c.HadTTL = c.HadTTL || p.settings.StateTTL > 0
	next := Plan{Rules: &compat.Rules{Version: v}, Choices: Choices{}, Carryover: c, settings: p.settings, queries: p.queries, copies: p.copies}
	options := rewrite.Options{
		Editable: p.settings.Checkpointed, Rules: next.Rules, Expires: c.HadTTL, StateMemory: p.settings.StateMemory, Earlier: Choices{}, Made: next.Choices,
	}
	maps.Copy(options.Earlier, p.settings.Choices)
	maps.Copy(options.Earlier, p.Choices)
	best, err := next.build(options)
	if err != nil || best.appending() == len(best.Outputs) || p.settings.OnlyFinal && best.Defers || !best.hasPaddingJoin() {
		return best, err
	}
	// Which joins can load a side first depends on their order. A sink may need the result to append as the written order's does.
	options.AsWritten = true
	if written, err := next.build(options); err == nil && written.appending() > best.appending() {
		return written, nil
	}
	return best, nil
}

// appending counts the outputs that never remove a row.
func (p *Plan) appending() int {
	return len(xslices.Filter(p.Outputs, func(o physical.Output) bool { return !o.Updating }))
}

// hasPaddingJoin reports whether a join removes rows although its sides only append.
func (p *Plan) hasPaddingJoin() bool {
	return slices.ContainsFunc(p.Nodes(), func(n *physical.Node) bool {
		return n.Updating && len(n.Parents) == 2 && !n.Parents[0].Updating && !n.Parents[1].Updating
	})
}

// build returns a copy of p with its queries planned.
func (p *Plan) build(options rewrite.Options) (_ *Plan, err error) {
	p = new(*p)
	queries := p.queries
	for _, removed := range p.Carryover.Removed {
		if queries, err = withBranch(queries, removed); err != nil {
			return nil, err
		}
	}
	p.bound, _ = plan.Survey(rootsOf(queries)...)
	rewritten := rewrite.Apply(options, queries...)
	b, err := newBuilder(p, rewritten)
	if err != nil {
		return nil, err
	}
	p.uncopied = b.plan(rewritten)
	if b.err != nil {
		return nil, b.err
	}
	p.Sizes, p.Carryover.Unions, p.Warnings, p.OutlivesTTL = b.sizesUsed, b.unions, b.warnings, b.outlivesTTL
	p.placeCopies()
	return p, nil
}

func (b *builder) plan(queries []plan.Query) physical.Plan {
	p := physical.Plan{Untimed: !b.timed && b.StateTTL == 0}
	var last []relation
	for _, q := range queries {
		output, r := b.output(q)
		p.Outputs, last = append(p.Outputs, output), append(last, r)
	}
	p.Defers = b.defers
	p.WaitsForTime = slices.ContainsFunc(last, func(r relation) bool {
		return r.followsClock || slices.ContainsFunc(r.inputs, func(in *input) bool { return in.watched })
	})
	if !b.editable() { // where the rows that one run skips would be new to the next, if its filter lets them through
		b.pruneSources()
	}
	return p
}
