package rewrite

import (
	"slices"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// liftWindows moves the projection between an aggregate and its window below the window. It is then
// computed once a row and not once a window, and the aggregate can assign the windows itself.
func liftWindows(f forest) forest {
	return f.rewrite(func(n plan.Node, u uses) plan.Node {
		aggregate, ok := n.(*plan.Aggregate)
		if !ok {
			return n
		}
		project, ok := aggregate.Input.(*plan.Project)
		if !ok || u.shared(project) {
			return n
		}
		if window, ok := project.Input.(*plan.Window); ok && !u.shared(window) {
			return plan.WithInputs(n, lift(f.ids(), *window, project))
		}
		return n
	})
}

// lift returns the window above the projection, or just the projection if that computes with a bound.
func lift(ids *plan.IDs, window plan.Window, project *plan.Project) plan.Node {
	bounds := window.Bounds.Columns()
	renamed := []*plan.Column{&window.Bounds.Start, &window.Bounds.End, &window.Bounds.Time}
	below := extend(ids, &plan.Project{Input: window.Input})
	for _, o := range project.Outputs {
		if !setOf(plan.IDsOf(bounds)...).touches(o.Expr) && o.Expr.Volatility() != expr.PerRow {
			below.Outputs = append(below.Outputs, o)
			continue
		}
		i := slices.IndexFunc(bounds, func(c plan.Column) bool { return o.Expr.Equal(c.Ref()) })
		if i < 0 || renamed[i] == nil {
			return project
		}
		*renamed[i], renamed[i] = o.Column, nil
	}
	window.Time = below.carry(window.Time)
	window.Input = below.node()
	return &window
}
