package planner

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

func (b *builder) union(n *plan.Union) relation {
	branches := xslices.Map(n.Branches, func(branch plan.Branch) relation {
		r := b.relation(branch.Input)
		return b.arrange(r, xslices.Map(branch.Columns, r.column))
	})
	f := combinedFacts(branches...)
	f.rowOrder, f.times = interleaved, map[int]timeColumn{}
	for _, branch := range branches {
		f.rowOrder = max(f.rowOrder, branch.rowOrder)
	}
	anchors, timed := map[string]int{}, slices.Clone(branches)
	if removed := slices.IndexFunc(branches, relation.isRemoved); removed >= 0 { // it holds back no time
		timed[removed] = branches[1-removed]
	}
	for i := range n.Outputs {
		// Two columns rise together if they do so, and equally far apart, in each branch.
		times := b.branchTimes(timed, i)
		t, spacing := times[0], ""
		for j, other := range times {
			if other.anchor == 0 {
				t = timeColumn{}
				break
			}
			if j > 0 {
				together := t.isBatchTime() && other.isBatchTime() && t.offset == other.offset && !b.rules.Predates(compat.WatermarkPassesUnion)
				t = t.heldBackBy(other)
				t.inOneBatch = together
			}
			t.bound, t.processing, t.fixedOffset = t.bound && other.bound, t.processing && other.processing, t.fixedOffset && other.fixedOffset
			t.ambiguous = t.ambiguous || other.ambiguous || j > 0 && !t.fixedOffset && (!t.bound || t.windows != other.windows)
			spacing += fmt.Sprintln(other.anchor, other.offset-t.offset)
		}
		if t.anchor != 0 {
			t.anchor = anchorFor(b, anchors, spacing)
			f.times[i] = t
		}
	}
	if earlier, ok := b.soleEarlierBranch(branches, f); ok {
		// Signatures depend on the row order, so keep the one that they began with. A node that
		// relies on the order also stores the branch's number, and so is refused in any case.
		f.rowOrder = earlier.rowOrder
	}
	return b.add(nodeSpec{facts: f, op: physical.Union{}, columns: n.Outputs, label: "Union"}, branches...)
}

// branchTimes returns what holds of a column in each branch. A finite branch with no watermark, beside
// an endless one that has, holds the watermark back until it has been read.
func (b *builder) branchTimes(branches []relation, position int) []timeColumn {
	live := slices.ContainsFunc(branches, func(r relation) bool {
		return !r.finite && r.times[position].frontier != nil && !r.times[position].processing
	})
	return xslices.Map(branches, func(r relation) timeColumn {
		if t := r.times[position]; t.anchor != 0 || !live || !r.finite || r.updating || r.followsClock || b.rules.Predates(compat.WatermarkPassesFiniteUnion) {
			return t
		}
		return timeColumn{frontier: inputsEnd(r), noLateRows: true, anchor: b.newAnchor(), fixedOffset: true}
	})
}
