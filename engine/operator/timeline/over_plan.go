package timeline

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
)

// overPlan is an Over with its aggregates sorted by frame.
type overPlan struct {
	Over
	output         []column.Type // with the Unread columns
	emittedColumns []int         // the others
	frames         []overFrame
	layout         timedLayout
	// aggregated lists the columns that the calls of frames read.
	aggregated []int
	// lookback is for how long a row is in the frames of later rows, or the end of time if that does not depend on time alone.
	lookback int64
}

// overFrame is the calls that share a slidingAggregate.
type overFrame struct {
	algebra.Frame
	mode    aggregate.Mode
	calls   []aggregate.Call
	columns []int // of the output
}

func newOverPlan(spec Over) *overPlan {
	p := &overPlan{Over: spec, output: slices.Clone(spec.Input)}
	for _, call := range spec.Calls {
		result := column.BigInt.Type()
		switch call.Kind {
		case algebra.PercentRank, algebra.CumeDist:
			result = column.Double.Type()
		case algebra.Lag, algebra.Lead:
			result = spec.Input[call.Args[0]]
		case algebra.FirstValue, algebra.LastValue, algebra.Aggregated:
			result = p.addAggregate(call)
		}
		p.output = append(p.output, result)
		if extent := call.dependsOn(); extent.Range && extent.From != algebra.UnboundedPreceding {
			p.lookback = max(p.lookback, -extent.From)
		} else {
			p.lookback = engine.EndOfTime
		}
	}
	p.layOut()
	p.emittedColumns = slices.DeleteFunc(xslices.Range(0, len(p.output)), func(c int) bool { return slices.Contains(p.Unread, c) })
	return p
}

// layOut stores each column once: in the key, the order, the ties or else the row. Calls never read the key.
func (p *overPlan) layOut() {
	read := slices.Clone(p.aggregated)
	for _, call := range p.Calls {
		read = append(read, call.Args...)
	}
	p.layout.sorted = slices.Concat(p.Order, p.Ties)
	for c := range p.Input {
		if p.layout.sortedAt(c) < 0 && (!slices.Contains(p.Partition, c) || slices.Contains(read, c)) {
			p.layout.rest = append(p.layout.rest, c)
		}
	}
}

// addAggregate gives the next column's call a frame, and returns its type.
func (p *overPlan) addAggregate(c OverCall) column.Type {
	// A frame from UNBOUNDED PRECEDING loses rows only when an earlier row changes. An ordered
	// function must then read all its rows again anyway, so it gains nothing from supporting removal.
	// Nor does a frame that is the whole partition, but a checkpoint, which rules out an InputEnd, holds the state for removal.
	isFinal := p.Release != nil || p.Once || p.InputEnd != nil && c.Frame.To == algebra.UnboundedFollowing
	running := c.Frame.From == algebra.UnboundedPreceding && (isFinal || (c.Kind == algebra.Aggregated && c.Function.Ordered))
	mode := aggregate.Mode{Updating: !running, InOrder: running && len(c.Order) == 0}
	if c.Kind != algebra.Aggregated {
		c.Call = aggregate.Call{Function: valueFunction(c.Kind, p.Input[c.Args[0]]), Args: c.Args, Filter: aggregate.NoFilter}
	}
	c.Order = slices.Concat(c.Order, p.Order, p.Ties)
	p.aggregated = append(p.aggregated, c.Args...)
	if c.Filter != aggregate.NoFilter {
		p.aggregated = append(p.aggregated, c.Filter)
	}
	if c.Function.Ordered {
		for _, key := range c.Order {
			p.aggregated = append(p.aggregated, key.Column)
		}
	}
	at := slices.IndexFunc(p.frames, func(f overFrame) bool { return f.Frame == c.Frame && f.mode == mode })
	if at < 0 {
		at, p.frames = len(p.frames), append(p.frames, overFrame{Frame: c.Frame, mode: mode})
	}
	f := &p.frames[at]
	f.calls, f.columns = append(f.calls, c.Call), append(f.columns, len(p.output))
	return c.Function.Type
}

// valueFunction returns the aggregate FIRST_VALUE or LAST_VALUE.
func valueFunction(kind algebra.OverKind, t column.Type) *aggregate.Bound {
	name := "first_value"
	if kind == algebra.LastValue {
		name = "last_value"
	}
	f, _ := aggregate.Lookup(name)
	bound, _ := f.Bind(function.Env{}, []*expr.Expr{expr.NewColumn(0, "", t)}) // both take any type
	return bound
}
