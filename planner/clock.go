package planner

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

func isNow(e *expr.Expr) bool { return e.IsCall("now") }

func readsClock(e *expr.Expr) bool {
	return e.Volatility() == expr.PerBatch && slices.ContainsFunc(slices.Collect(e.Nodes()), isNow)
}

// followClock keeps a filter that reads NOW() true as time passes.
func (b *builder) followClock(r relation, terms []*expr.Expr) relation {
	var plain, timed, others, from, until []*expr.Expr
	for _, term := range terms {
		if !readsClock(term) {
			plain = append(plain, term)
		} else if first, end := b.clockBounds(term); first != nil || end != nil {
			timed, from, until = append(timed, term), append(from, first), append(until, end)
		} else {
			others = append(others, term)
		}
	}
	r = b.calc(r, expr.NewAnd(plain...), plan.Keep(r.columns))
	if len(timed) > 0 {
		r = b.clockFilter(r, expr.NewAnd(timed...), b.extreme("greatest", from), b.extreme("least", until))
	}
	if len(others) > 0 {
		r = b.joinClock(r, expr.NewAnd(others...))
	}
	return r
}

// clockBounds solves a comparison of NOW() for the instant from which it is true, and the
// one from which it no longer is. Either may be nil, and both are if it cannot be solved.
func (b *builder) clockBounds(term *expr.Expr) (from, until *expr.Expr) {
	c, ok := plan.ComparisonOf(term)
	if ok && readsClock(c.Right) {
		c = c.Flipped()
	}
	if !ok || c.Right.Volatility() != expr.Immutable || !c.Right.Type.Kind.IsTimestamp() {
		return nil, nil
	}
	now, by := b.splitShift(c.Left)
	if !isNow(now) {
		return nil, nil
	}
	moment := func(micros int64) *expr.Expr {
		return b.call("+", b.asKind(c.Right, column.TimestampLTZ), expr.Const(column.Interval.Type(), micros-by))
	}
	switch c.Op {
	case ">=":
		return moment(0), nil
	case ">":
		return moment(1), nil
	case "<=":
		return nil, moment(1)
	case "<":
		return nil, moment(0)
	}
	return nil, nil
}

// extreme applies GREATEST or LEAST to the moments that are not nil. With none it returns nil.
func (b *builder) extreme(name string, clockBounds []*expr.Expr) *expr.Expr {
	clockBounds = slices.DeleteFunc(clockBounds, func(e *expr.Expr) bool { return e == nil })
	switch len(clockBounds) {
	case 0:
		return nil
	case 1:
		return clockBounds[0]
	}
	return b.call(name, clockBounds...)
}

func (b *builder) clockFilter(r relation, condition, from, until *expr.Expr) relation {
	bounds := []int{operator.Unbounded, operator.Unbounded}
	outputs := plan.Keep(r.columns)
	for i, moment := range []*expr.Expr{from, until} {
		if moment != nil {
			bounds[i] = len(outputs)
			outputs = append(outputs, b.ids.NewOutput([]string{"_from", "_until"}[i], moment))
		}
	}
	r = b.calc(r, nil, outputs)
	f := r.facts
	f.markUpdating()
	f.updating, f.followsClock = r.updating || until != nil, true
	if id, least := b.boundByClock(from); !f.updating && least != nil && r.time(id).frontier != nil && !b.rules.Predates(compat.WatermarkPassesClockFilter) {
		// A row waits only while its time is ahead of the clock, so the clock bounds the times still to come.
		waiting := r.time(id)
		f.mapTimes(func(i int, t timeColumn) timeColumn {
			if own := r.times[i]; own.frontier != nil && (i == r.position(id) || waiting.determines(own) && own.fixedOffset) {
				return own.heldBackBy(timeColumn{frontier: physical.Shifted{Of: least, By: own.offset - waiting.offset}, noLateRows: true})
			}
			return t
		})
	}
	filtered := onClock(b.add(nodeSpec{
		facts: f, columns: r.columns,
		op:    physical.ClockFilter{ClockFilter: operator.ClockFilter{Input: r.types(), From: bounds[0], Until: bounds[1]}},
		label: "ClockFilter: " + plan.Format(condition), state: "keeps a row until the clock passes its last bound",
	}, r))
	if until != nil {
		filtered.RemovalCause = revisedByClock(condition)
	}
	return filtered
}

func revisedByClock(condition *expr.Expr) string {
	return "the filter " + plan.Format(condition) + " takes rows back as time passes"
}

// boundByClock returns the column that a moment is computed from, and a lower bound on that column in the rows whose
// moment the clock has not reached. The bound is nil unless the moment is the column after casts and constant shifts.
func (b *builder) boundByClock(moment *expr.Expr) (id int, least physical.Frontier) {
	for least = (physical.ProcessingTime{}); moment != nil; moment = moment.Args[0] {
		var by int64
		moment, by = b.splitShift(moment)
		if least = (physical.Shifted{Of: least, By: -by}); moment.Op == expr.Column {
			return moment.Index, least
		} else if !isTimeCast(moment) {
			break
		}
		least = b.castFrontier(least, moment.Type, moment.Args[0].Type)
	}
	return plan.None, nil
}

func onClock(r relation) relation {
	r.OnClock = true
	return r
}

// joinClock serves any condition, by a semi join with a table of one row that holds what the
// condition makes of the clock. Each change in that row costs a pass over all the others.
func (b *builder) joinClock(r relation, condition *expr.Expr) relation {
	var readings []plan.Output
	now := b.ids.New("NOW()", column.Type{Kind: column.TimestampLTZ, Precision: column.MaxFractionDigits})
	read := func(e *expr.Expr) *expr.Expr {
		if len(e.Columns()) > 0 || !readsClock(e) {
			return e
		}
		value := e.Rewrite(func(e *expr.Expr) *expr.Expr {
			if isNow(e) {
				return b.cast(now.Ref(), e.Type)
			}
			return e
		})
		readings = append(readings, plan.Output{Column: b.ids.New(plan.Label(e), e.Type), Expr: value})
		return readings[len(readings)-1].Ref()
	}
	revises := revisedByClock(condition)
	condition = read(condition.Rewrite(func(e *expr.Expr) *expr.Expr {
		if len(e.Columns()) == 0 {
			return e
		}
		return e.WithArgs(xslices.Map(e.Args, read))
	}))
	clock := onClock(b.add(nodeSpec{
		facts: facts{updating: true, finite: true, followsClock: true},
		label: "Clock", op: physical.Clock{}, columns: []plan.Column{now},
	}))
	clock = onClock(b.calc(clock, nil, readings))
	clock = onClock(b.group(clock, &plan.Aggregate{Keys: plan.IDsOf(clock.columns)})) // which nets a reading that has not changed
	r = onClock(b.hashJoin(algebra.SemiJoin, r, clock, condition, false))
	r.RemovalCause = revises
	return r
}
