// Package planner turns bound queries into a physical plan.
//
// Package bind makes the logical plan and package rewrite improves it. This package then derives
// what holds of each node (whether it updates, its keys, its time columns), picks the cheapest
// operator that those facts allow, and shares the nodes that are equal. Package physical holds the
// result, package stateid identifies its state, and package compat keeps the plans of earlier releases.
package planner

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine/function"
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
	// Sizes stand in for those of the tables that they name, so that a plan stays the same when files grow.
	Sizes Sizes
}

// Sizes has the bytes of tables, by a digest of their places.
type Sizes map[string]int64

// Plan is a physical plan, with what is needed to plan the same queries again for a checkpoint. It never changes.
type Plan struct {
	physical.Plan
	// Rules, Sizes and Carryover are what the plan went by. Given those, a later run or release makes the same plan.
	Rules     *compat.Rules
	Sizes     Sizes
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

func (p *Plan) replan(v compat.Version, c Carryover) (_ *Plan, err error) {
	c.HadTTL = c.HadTTL || p.settings.StateTTL > 0
	p = &Plan{Rules: &compat.Rules{Version: v}, Carryover: c, settings: p.settings, queries: p.queries, copies: p.copies}
	queries := p.queries
	for _, removed := range c.Removed {
		if queries, err = withBranch(queries, removed); err != nil {
			return nil, err
		}
	}
	p.bound, _ = plan.Survey(rootsOf(queries)...)
	rewritten := rewrite.Apply(rewrite.Options{Editable: p.settings.Checkpointed, Rules: p.Rules}, queries...)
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
