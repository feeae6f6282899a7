package timeline

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/window"
)

// Session emits sessions(old+Δ) - sessions(old) around the changes to each partition or, with
// a Frontier, a session's rows once, when it is past the session's end. That also frees them.
// A session is rows that follow one another within Gap, and ends Gap after its last. The output has
// the input's columns, then window_start, window_end and window_time, in the time column's type.
type Session struct {
	Input     []column.Type
	Partition []int
	Time      int
	Gap       int64
	// Retention's Frontier is the time column's, and holds for window_end too.
	operator.Retention
}

// NewSession returns the operator that spec describes.
func NewSession(spec Session) engine.Operator {
	t := spec.Input[spec.Time]
	bounds := []column.Type{t, t, t}
	newEvaluator := func() evaluator[*timeline] {
		return &sessionEvaluator{Session: spec, router: timelineRouter{order: inTimeOrder(spec.Time)}, out: operator.NewRowWriter(spec.Input, bounds)}
	}
	op := newTimelineOperator("session", 1, slices.Concat(spec.Input, bounds), spec.Retention, operator.Retention{TTL: spec.TTL},
		func() *timeline { return new(timeline) }, newEvaluator)
	op.forkable, op.windowed, op.partitioning = true, true, partitionedBy(spec.Partition)
	return op
}

type sessionEvaluator struct {
	Session
	router timelineRouter
	bounds []byte
	out    *operator.RowWriter
}

func (r *sessionEvaluator) route(b *engine.Batch, _ int, o *exchange.Outbox, c *column.Chunk) error {
	rows, err := operator.RejectNullTimes(b, c, r.Time, &r.router.rowsWithTime)
	r.router.send(o, c, c.Columns, rows, o.EncodeKeys(c, r.Partition, rows), nil)
	return err
}

// startsSession reports whether the row at an ordinal is too long after the one before to share its session.
func (r *sessionEvaluator) startsSession(s *rowRange, ordinal int64) bool {
	return ordinal == s.kept.from || s.at(ordinal).time()-s.at(ordinal-1).time() > r.Gap
}

// affected includes the sessions on both sides, since a change may merge them.
func (r *sessionEvaluator) affected(_ *timeline, s *rowRange, changed span) span {
	from, to := max(changed.from-1, s.kept.from), min(changed.to+1, s.kept.to)
	for !r.startsSession(s, from) {
		from--
	}
	for to < s.kept.to && !r.startsSession(s, to) {
		to++
	}
	return span{from, to}
}

func (r *sessionEvaluator) evaluate(_ *engine.Batch, _ *timeline, ranges []rowRange, emit engine.Emit) error {
	r.out.Start(emit)
	for i := range ranges {
		s := &ranges[i]
		r.write(s, r.writeAllButLast(s, s.from))
	}
	return r.out.Flush()
}

// release assumes that the rows which it kept last time all belong to one open session.
func (r *sessionEvaluator) release(_ *engine.Batch, _ *timeline, due []rowRange, frontier int64, keep []keptRows, emit engine.Emit) error {
	r.out.Start(emit)
	for i := range due {
		s := &due[i]
		last, end := r.writeAllButLast(s, s.kept.from), int64(engine.BeginningOfTime)
		if last.len() > 0 {
			end = s.at(last.to-1).time() + r.Gap
		}
		if end < frontier {
			r.write(s, last)
			last.from = last.to
		}
		keep[i] = keptRows{from: last.from, earlier: noOrdinal, until: end}
	}
	return r.out.Flush()
}

// writeAllButLast writes the sessions that end within a range, the first of
// which starts at a given ordinal, and returns the rows of the one that is left.
func (r *sessionEvaluator) writeAllButLast(s *rowRange, start int64) span {
	for ordinal := s.from; ordinal < s.to; ordinal++ {
		if r.startsSession(s, ordinal) {
			r.write(s, span{start, ordinal})
			start = ordinal
		}
	}
	return span{start, s.to}
}

func (r *sessionEvaluator) write(s *rowRange, session span) {
	if session.len() == 0 {
		return
	}
	w := window.Window{Start: s.at(session.from).time(), End: s.at(session.to-1).time() + r.Gap}
	r.bounds = r.bounds[:0]
	for bound := range window.Bound(window.Bounds) {
		r.bounds = tuple.AppendInt(r.bounds, bound.Of(w))
	}
	for ordinal := session.from; ordinal < session.to; ordinal++ {
		r.out.Write(1, s.at(ordinal).row(), r.out.Keep(r.bounds))
	}
}
