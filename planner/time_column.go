package planner

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

// timeColumn is what is known of a column that follows event time or processing time.
// Its zero value stands for any other column.
type timeColumn struct {
	// frontier, if set, is a time that no change to come is below, unless the change is late.
	frontier engine.Frontier
	// inputs are those whose watermarks move the frontier.
	inputs []*input
	// punctual is set if no change is late: the step or one below it sees to that.
	punctual bool
	// whole is set if all rows with one value come in one batch.
	whole bool

	bound      bool // of a window
	processing bool // follows PROCTIME()

	// The columns of a row that share an anchor rise together, as the bounds of a window do.
	// One that is rigid is the anchor plus offset. Any other only never falls as the anchor rises.
	anchor int
	rigid  bool
	offset int64
}

func (b *builder) newAnchor() int {
	b.anchors++
	return b.anchors
}

// determines reports whether one column's value fixes another's.
func (t timeColumn) determines(other timeColumn) bool { return t.rigid && t.anchor == other.anchor }

// unbounded returns t without its frontier.
func (t timeColumn) unbounded() timeColumn {
	t.frontier, t.inputs, t.punctual, t.whole = nil, nil, false, false
	return t
}

// shifted returns what holds of the column plus some microseconds.
func (t timeColumn) shifted(by int64) timeColumn {
	t.offset += by
	if t.frontier != nil && by != 0 {
		t.frontier = t.frontier.Shift(by)
	}
	return t
}

// through returns what holds of a function of the column, given the least value to come from each frontier on.
func (t timeColumn) through(least func(int64) int64) timeColumn {
	t.rigid, t.whole = false, false
	if t.frontier != nil {
		t.frontier = t.frontier.Map(least)
	}
	return t
}

// heldBy returns t with a frontier that is never ahead of another's.
func (t timeColumn) heldBy(other timeColumn) timeColumn {
	if t.frontier == nil || other.frontier == nil {
		return t.unbounded()
	}
	t.frontier, t.inputs = engine.Earliest(t.frontier, other.frontier), merged(t.inputs, other.inputs)
	t.punctual, t.whole = t.punctual && other.punctual, false
	return t
}

// watch returns the frontier, for an operator to rely on. Only then do its inputs compute a watermark.
func (t timeColumn) watch() engine.Frontier {
	for _, in := range t.inputs {
		in.stream.Watermark = in.watermark
	}
	return t.frontier
}

// mover names what moves the frontier.
func (t timeColumn) mover() string {
	if len(t.inputs) == 0 {
		return "the clock"
	}
	return "the watermark of " + xslices.Join(t.inputs, " and ", func(in *input) string { return in.stream.Name })
}

// anchors gives new anchors to columns that come together from several steps.
type anchors[K comparable] struct {
	b     *builder
	known []K
	given []int
}

func (a *anchors[K]) of(key K) int {
	i := slices.Index(a.known, key)
	if i < 0 {
		i, a.known, a.given = len(a.known), append(a.known, key), append(a.given, a.b.newAnchor())
	}
	return a.given[i]
}
