package physical

import (
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Frontier is a formula for an engine.Frontier: the time below which no row of a column is still to come.
type Frontier interface {
	instantiate(*Instance) engine.Frontier
}

// The frontiers.
type (
	// Watermark is that of an input.
	Watermark struct{ Input *Input }
	// ProcessingTime is that of PROCTIME().
	ProcessingTime struct{}
	// InputEnd does not move until all the inputs have ended.
	InputEnd []*Input
	// Deferral is an InputEnd that also comes when the query is stopped. It is for a plan that Defers.
	Deferral []*Input
	// Earliest is the least of several. With none, it is always at the end of time.
	Earliest []Frontier
	// Shifted is that of a column plus some microseconds.
	Shifted struct {
		Of Frontier
		By int64
	}
	// CastTime is that of a column cast from one timestamp type to another.
	CastTime struct {
		Of       Frontier
		From, To column.Type
		Zone     *time.Location
	}
	// WindowBound is that of one bound of the windows that hold a column.
	WindowBound struct {
		Of      Frontier
		Windows window.Spec
		Bound   window.Bound
	}
	// UntilLimit jumps to the end of time once a Limit node has passed its last row.
	UntilLimit struct {
		Of    Frontier
		Limit *Node
	}
)

// frontier returns nil for nil.
func (in *Instance) frontier(f Frontier) engine.Frontier {
	if f == nil {
		return nil
	}
	return f.instantiate(in)
}

func (f Watermark) instantiate(in *Instance) engine.Frontier { return in.Input(f.Input).Frontier }

func (ProcessingTime) instantiate(*Instance) engine.Frontier { return engine.ProcessingTime }

func (f InputEnd) instantiate(in *Instance) engine.Frontier {
	all := engine.Earliest(xslices.Map(f, func(input *Input) engine.Frontier { return in.Input(input).Frontier })...)
	return all.Map(func(int64) int64 { return engine.BeginningOfTime })
}

func (f Deferral) instantiate(in *Instance) engine.Frontier {
	end := InputEnd(f).instantiate(in)
	return func(b *engine.Batch, edge engine.Edge) int64 {
		if edge == engine.BatchEnd && !b.DeferOutput {
			return engine.EndOfTime
		}
		return end(b, edge)
	}
}

func (f Earliest) instantiate(in *Instance) engine.Frontier {
	return engine.Earliest(xslices.Map(f, in.frontier)...)
}

func (f Shifted) instantiate(in *Instance) engine.Frontier { return in.frontier(f.Of).Shift(f.By) }

func (f CastTime) instantiate(in *Instance) engine.Frontier {
	frontier := in.frontier(f.Of)
	switch {
	case f.From.Kind == f.To.Kind:
	case f.To.Kind == column.Timestamp:
		frontier = frontier.Map(window.WallFrontier(f.Zone))
	default:
		frontier = frontier.Map(func(t int64) int64 { return text.Instant(t, f.Zone) })
	}
	return frontier.Map(func(t int64) int64 { return text.Truncate(t, f.To.Precision) })
}

func (f WindowBound) instantiate(in *Instance) engine.Frontier {
	return in.frontier(f.Of).Map(f.Windows.Frontier(f.Bound))
}

func (f UntilLimit) instantiate(in *Instance) engine.Frontier {
	return in.limits[f.Limit].Frontier(in.frontier(f.Of))
}
