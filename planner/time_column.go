package planner

import (
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
)

// timeColumn is what is known of a column that follows event time or processing time.
// Its zero value stands for any other column.
type timeColumn struct {
	// frontier, if set, is a lower bound on the column in the changes still to come, apart from late ones.
	frontier physical.Frontier
	// undelayed, if set, is what the frontier would be without allowed lateness.
	undelayed physical.Frontier
	// inputs are those whose watermarks move the frontier.
	inputs []*input
	// noLateRows is set if no change is late: the node, or one upstream, has dropped those.
	noLateRows bool
	// inOneBatch is set if all rows with one value come in one batch.
	inOneBatch bool

	bound      bool // of a window
	processing bool // follows PROCTIME()
	// bucket, if the column is a rounded event time, is the window that would stand for it.
	bucket string

	// anchor numbers a time of which the column is a monotonic function. The three bounds of a window share one, for example.
	// If fixedOffset is set, the column is exactly that time plus offset.
	anchor      int
	fixedOffset bool
	offset      int64
	// windows are those that a bound belongs to. ambiguous is set if the column is another function
	// of its anchor in each branch of a union, so that rows which agree in the anchor may differ in it.
	windows   window.Spec
	ambiguous bool
}

func (b *builder) newAnchor() int {
	b.anchors++
	return b.anchors
}

// determines reports whether one column's value fixes another's.
func (t timeColumn) determines(other timeColumn) bool {
	return t.fixedOffset && t.anchor == other.anchor
}

// unbounded returns t without its frontier.
func (t timeColumn) unbounded() timeColumn {
	t.frontier, t.undelayed, t.inputs, t.noLateRows, t.inOneBatch = nil, nil, nil, false, false
	return t
}

// shifted returns what holds of the column plus some microseconds.
func (t timeColumn) shifted(by int64) timeColumn {
	if t.offset += by; by != 0 {
		t.mapFrontiers(func(f physical.Frontier) physical.Frontier { return physical.Shifted{Of: f, By: by} })
	}
	return t
}

// through returns what holds of a function of the column, given how that moves a frontier.
func (t timeColumn) through(move func(physical.Frontier) physical.Frontier) timeColumn {
	t.fixedOffset, t.inOneBatch = false, false
	t.mapFrontiers(move)
	return t
}

func (t *timeColumn) mapFrontiers(move func(physical.Frontier) physical.Frontier) {
	for _, frontier := range []*physical.Frontier{&t.frontier, &t.undelayed} {
		if *frontier != nil {
			*frontier = move(*frontier)
		}
	}
}

// closing returns the frontier at which windows on the column close.
func (t timeColumn) closing() physical.Frontier {
	if t.undelayed != nil {
		return t.undelayed
	}
	return t.frontier
}

// isBatchTime reports whether the column is the time of the batch in which its row comes.
func (t timeColumn) isBatchTime() bool { return t.processing && t.inOneBatch && !t.bound }

// heldBackBy returns t with a frontier that is never ahead of another's.
func (t timeColumn) heldBackBy(other timeColumn) timeColumn {
	if t.frontier == nil || other.frontier == nil {
		return t.unbounded()
	}
	if t.undelayed != nil || other.undelayed != nil {
		t.undelayed = physical.Earliest{t.closing(), other.closing()}
	}
	t.frontier, t.inputs = physical.Earliest{t.frontier, other.frontier}, unionOf(t.inputs, other.inputs)
	t.noLateRows, t.inOneBatch = t.noLateRows && other.noLateRows, false
	return t
}

// useFrontier returns the frontier, for an operator to rely on. Only then do its inputs compute a watermark.
func (t timeColumn) useFrontier() physical.Frontier {
	for _, in := range t.inputs {
		in.Watermark, in.watched = in.declaredWatermark, true
	}
	return t.frontier
}

// frontierSource names what moves the frontier.
func (t timeColumn) frontierSource() string {
	if len(t.inputs) == 0 {
		return "the clock"
	}
	return "the watermark of " + xslices.Join(t.inputs, " and ", func(in *input) string { return in.Name }) +
		when(t.undelayed != nil, ", less the allowed lateness,")
}

// anchorFor returns the new anchor of the columns that share a key, where several nodes come together.
func anchorFor[K comparable](b *builder, anchors map[K]int, key K) int {
	if anchors[key] == 0 {
		anchors[key] = b.newAnchor()
	}
	return anchors[key]
}
