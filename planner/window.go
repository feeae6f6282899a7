package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// windowInput returns the rows that are in time for a window, and the
// column that has their time on the wall clock, in the type of the bounds.
func (b *builder) windowInput(n *plan.AssignWindows) (relation, int) {
	r := b.withDroppedColumns(n.Input)
	b.checkWatermarkReaches(r, n.Time, windowText(n))
	r, wall := b.extend(r, b.cast(r.column(n.Time).Ref(), n.Bounds.Start.Type))
	if r.time(wall[0]).frontier != nil {
		r = b.dropLate(b.allowLateness(r, wall[0]), wall[0], operator.DropLate{Windows: &n.Spec})
	}
	return r, wall[0]
}

// withDroppedColumns is relation, but a projection of a top-N keeps all its input's columns. Rows that have been
// through state no longer have their source text, so the dead letter of a late one can show only its columns.
func (b *builder) withDroppedColumns(n plan.Node) relation {
	p, ok := n.(*plan.Project)
	if !ok || b.uses[p] > 1 || !followsRanking(p.Input) {
		return b.relation(n)
	}
	r := b.relationFor(p.Input, plan.Reads(p))
	if r.updating {
		return b.relation(n)
	}
	dropped := xslices.Filter(r.columns, func(c plan.Column) bool { return plan.IndexOf(p.Columns(), c.ID) < 0 })
	return b.calc(r, nil, slices.Concat(p.Outputs, plan.Keep(dropped)))
}

func followsRanking(n plan.Node) bool {
	if filter, ok := n.(*plan.Filter); ok {
		n = filter.Input
	}
	_, ok := n.(*plan.Top)
	return ok
}

// window yields, of the input's columns, only those to keep.
func (b *builder) window(n *plan.AssignWindows, keep []plan.Column) relation {
	r, wall := b.windowInput(n)
	spec := physical.Window{
		Window:   operator.Window{Input: r.types(), Keep: r.positions(plan.IDsOf(keep)), Time: r.position(wall), Windows: n.Spec},
		Frontier: r.time(wall).useFrontier(),
	}
	f := r.project(spec.Keep, b.boundTimes(n.Spec, r.time(wall), len(keep)))
	if n.Spec.Kind != window.Tumble {
		f.extendKeys(len(keep) + int(window.End))
	}
	return b.withBounds(n.Bounds, n.Bounds.Start.Type, func(bounds []plan.Column) relation {
		return b.add(nodeSpec{facts: f, op: spec, columns: slices.Concat(keep, bounds), label: "Window: " + windowText(n)}, r)
	})
}

// withBounds builds a node that yields all three bounds in one type, and then converts them to their own.
func (b *builder) withBounds(bounds plan.Bounds, t column.Type, build func([]plan.Column) relation) relation {
	wanted := bounds.Columns()
	yielded := xslices.Map(wanted, func(c plan.Column) plan.Column {
		if c.Type.Equal(t) {
			return c
		}
		return b.ids.New(c.Name, t)
	})
	r := build(yielded)
	outputs := plan.Keep(r.columns)
	for i, c := range yielded {
		outputs[r.position(c.ID)] = plan.Output{Column: wanted[i], Expr: b.cast(c.Ref(), wanted[i].Type)}
	}
	return b.calc(r, nil, outputs)
}

// boundTimes returns what holds of the three bounds, from a position on, given what holds of the time.
func (b *builder) boundTimes(spec window.Spec, t timeColumn, first int) map[int]timeColumn {
	anchor, sample := b.newAnchor(), spec.FirstOpen(0)
	times := map[int]timeColumn{}
	for _, which := range []window.Bound{window.Start, window.End, window.Time} {
		bound := t.through(func(of physical.Frontier) physical.Frontier {
			return physical.WindowBound{Of: of, Windows: spec, Bound: which}
		})
		bound.bound, bound.noLateRows, bound.anchor = true, t.frontier != nil, anchor
		bound.windows, bound.ambiguous = spec, false
		// The windows of a CUMULATE share their start, and a window_time is never before it.
		bound.fixedOffset = spec.Kind != window.Cumulate || which == window.End || (which == window.Time && spec.Step >= 1000)
		bound.offset = which.Of(sample) - sample.End
		times[first+int(which)] = bound
	}
	return times
}

func windowText(n *plan.AssignWindows) string {
	args := []string{plan.Find(n.Input.Columns(), n.Time).Name}
	if n.Spec.Kind != window.Tumble {
		args = append(args, plan.FormatMicros(n.Spec.Step))
	}
	args = append(args, plan.FormatMicros(n.Spec.Size))
	if n.Spec.Offset != 0 {
		args = append(args, "offset "+plan.FormatMicros(n.Spec.Offset))
	}
	return fmt.Sprintf("%s(%s)", n.Spec.Kind, strings.Join(args, ", "))
}
