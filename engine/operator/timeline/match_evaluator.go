package timeline

import (
	"cmp"
	"fmt"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
)

// matchEvaluator tries one start after another, for one worker. A row's ties hold a byte
// for each variable: the verdict of its condition, if that reads only the row.
type matchEvaluator struct {
	*matchPlan
	router        timelineRouter
	rowConditions *expr.Program
	flags         []byte
	ties          [][]byte

	attempt attempt
	values  *defineEvaluator
	memory  []byte
	out     *operator.RowWriter
}

func (p *matchPlan) newEvaluator() evaluator[*matchState] {
	r := &matchEvaluator{matchPlan: p, router: timelineRouter{order: p.Order}, values: newDefineEvaluator(p), out: operator.NewRowWriter(p.keys, p.references)}
	conditions := make([]*expr.Expr, len(p.variables))
	for i, v := range p.variables {
		conditions[i] = expr.NewAnd(v.ofRow)
	}
	r.rowConditions, r.attempt = expr.Compile(conditions...), newAttempt(p.variables, r.values)
	return r
}

func (r *matchEvaluator) route(b *engine.Batch, _ int, o *exchange.Outbox, c *column.Chunk) error {
	rows, err := operator.RejectNullTimes(b, c, r.Order[0].Column, &r.router.rowsWithTime)
	if err != nil {
		return err
	}
	width := len(r.variables)
	r.flags, r.ties = state.Grown(r.flags[:0], c.Len*width), r.ties[:0]
	r.rowConditions.Load(c)
	for v := range width {
		for _, row := range r.rowConditions.Select(v, rows) {
			r.flags[int(row)*width+v] = accepted
		}
	}
	// An error counts only if matching tests that row, so the row is left undecided and evaluated again then.
	for _, fault := range r.rowConditions.Faults() {
		for v := range width {
			r.flags[int(fault.Row)*width+v] = undecided
		}
	}
	for _, row := range rows {
		r.ties = append(r.ties, r.flags[int(row)*width:][:width])
	}
	r.router.send(o, c, c.Columns, rows, o.EncodeKeys(c, r.Partition, rows), r.ties)
	return nil
}

// startsEntry reports whether an ordinal holds the first copy of its row.
func startsEntry(s *rowRange, ordinal int64) bool {
	return ordinal == s.kept.from || s.entry(ordinal) != s.entry(ordinal-1)
}

// affected starts at the latest attempt before which no attempt read a changed row.
func (r *matchEvaluator) affected(shard *matchState, s *rowRange, changed span) span {
	from := max(changed.from-1, 0)
	for from > 0 && (shard.seen[s.entry(from)] > changed.from || !startsEntry(s, from)) {
		from--
	}
	return span{from, s.kept.to}
}

func (r *matchEvaluator) rewind(shard *matchState, s *rowRange, ordinal int64) {
	for a := range shard.eachSummary {
		r.values.mover.cut(a, s, ordinal)
	}
}

func (r *matchEvaluator) evaluate(b *engine.Batch, shard *matchState, ranges []rowRange, emit engine.Emit) error {
	r.out.Start(emit)
	r.values.begin(b, shard, ranges)
	shard.seen = state.Grown(shard.seen, shard.rows.IDs())
	for i := range ranges {
		s, seen := &ranges[i], int64(0)
		if s.from > 0 {
			seen = shard.seen[s.entry(s.from)]
		}
		for _, entry := range s.entries {
			shard.seen[entry] = noAttempt
			shard.rows.Touch(entry)
		}
		r.nextKey(s)
		for start := s.from; start < s.to; {
			if startsEntry(s, start) {
				shard.seen[s.entry(start)] = seen
			}
			r.attempt.begin(start)
			var err error
			if start, _, err = r.runAttempt(s, engine.EndOfTime); err != nil {
				return err
			}
			seen = max(seen, r.attempt.ordinal)
		}
	}
	return r.out.Flush()
}

func (r *matchEvaluator) release(b *engine.Batch, shard *matchState, due []rowRange, frontier int64, keep []keptRows, emit engine.Emit) error {
	r.out.Start(emit)
	r.values.begin(b, shard, due)
	shard.pending.Grow(shard.keys.IDs())
	for i := range due {
		var err error
		if keep[i], err = r.resume(shard, &due[i], frontier); err != nil {
			return err
		}
	}
	return r.out.Flush()
}

// resume continues a key's pending attempt, if any, and then tries later starts until one has to wait for more rows.
func (r *matchEvaluator) resume(shard *matchState, s *rowRange, frontier int64) (keep keptRows, err error) {
	r.nextKey(s)
	start, decided := s.kept.from, true
	for decided && start < s.to {
		r.attempt.begin(start)
		if start == s.kept.from && start < s.from {
			r.attempt.restore(shard.pending.Get(s.key), s.from)
		}
		if start, decided, err = r.runAttempt(s, frontier); err != nil {
			return keep, err
		}
	}
	keep, r.memory = keptRows{from: start, earlier: noOrdinal, until: engine.BeginningOfTime}, r.memory[:0]
	if !decided {
		keep.until, r.memory = r.deadline(s, start), r.attempt.save(r.memory)
	}
	shard.pending.Set(s.key, r.memory)
	for a := range shard.eachSummary {
		if a.frame(s.key).from < start {
			a.clear(s.key)
		}
	}
	return keep, nil
}

func (r *matchEvaluator) nextKey(s *rowRange) {
	r.values.nextKey(s)
	clear(r.attempt.failed)
}

// deadline returns the last time that a match from an ordinal may reach.
func (r *matchEvaluator) deadline(s *rowRange, start int64) int64 {
	if r.Within == 0 {
		return engine.EndOfTime
	}
	return difference(s.at(start).time(), 1-r.Within)
}

// runAttempt feeds a range's rows to the attempt, and writes its match if it finds one. It returns where the next
// attempt starts. If the outcome depends on rows that the frontier has not passed, it returns this attempt's start, undecided.
func (r *matchEvaluator) runAttempt(s *rowRange, frontier int64) (next int64, decided bool, err error) {
	a := &r.attempt
	deadline, closed := r.deadline(s, a.start), false
	for a.alive() && r.values.err == nil {
		if a.ordinal == s.to && frontier <= min(deadline, engine.EndOfTime-1) {
			return a.start, false, nil
		}
		closed = a.ordinal == s.to || (r.Within > 0 && s.at(a.ordinal).time() > deadline)
		a.step(closed)
		if a.tooBroad() {
			return 0, false, errTooManyMatches
		}
	}
	switch {
	case r.values.err != nil:
		return 0, false, r.values.err
	case a.matched():
		r.write(s, a.found)
		next, err = r.skip(a.found)
		return next, true, cmp.Or(r.values.err, err)
	case !closed:
		a.recordFailure()
	case r.Within == 0: // undecided at the end of the input, which blocks all later attempts
		return s.to, true, nil
	}
	return a.start + 1, true, nil
}

func (r *matchEvaluator) write(s *rowRange, m partialMatch) {
	r.memory = r.memory[:0]
	for ref, measured := range r.measured {
		if measured {
			r.memory = append(r.memory, r.values.valueOf(ref, m)...)
		} else {
			r.memory = append(r.memory, r.values.null...)
		}
	}
	r.out.Write(1, s.base.keys.Key(s.key), r.out.Keep(r.memory))
}

// skip returns where matching resumes after a match.
func (r *matchEvaluator) skip(m partialMatch) (int64, error) {
	whole := m.rows(algebra.AllVariables)
	switch r.Skip {
	case algebra.SkipToNextRow:
		return whole.from + 1, nil
	case algebra.SkipPastLastRow:
		return whole.to, nil
	}
	rows, name := m.rows(r.SkipTo), r.Pattern[r.SkipTo].Name
	if rows.len() == 0 {
		return 0, fmt.Errorf("AFTER MATCH cannot skip to %s, which took no row in one match; skip to a variable that always takes one",
			name)
	}
	if r.Skip == algebra.SkipToLast {
		rows.from = rows.to - 1
	}
	if rows.from == whole.from {
		return 0, fmt.Errorf("AFTER MATCH cannot skip to %s, which is the first row of one match and would find it again; "+
			"use SKIP TO NEXT ROW", name)
	}
	return rows.from, nil
}
