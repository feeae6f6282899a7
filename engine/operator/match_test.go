package operator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator/timeline"
)

// patternCase is a Match, and its conditions and measures as functions of each variable's rows.
type patternCase struct {
	timeline.Match
	conditions []func(taken [][]event) bool
	references []func(taken [][]event) int64
	ranOut     bool // a search has used up its rows
}

func (c *patternCase) refer(r *eventRun, kind algebra.ReferenceKind, variable, offset int) (*expr.Expr, func([][]event) int64) {
	ref := timeline.Reference{Call: aggregate.Call{Args: []int{eventValue}}, Kind: kind, Variable: variable, Offset: offset}
	e, name := eventColumn(len(c.References)), summaries[r.random.IntN(len(summaries))]
	switch kind {
	case algebra.ReferSummary:
		ref.Call = r.summary(name)
	case algebra.ReferClassifier:
		e.Type = column.String.Type()
	}
	value := func(taken [][]event) int64 {
		rows := slices.Concat(taken...)
		if variable != algebra.AllVariables {
			rows = taken[variable]
		}
		switch {
		case kind == algebra.ReferClassifier:
			return int64('A' + lastToTake(taken))
		case kind == algebra.ReferSummary:
			return summarize(name, rows)
		case offset >= len(rows):
			return noValue
		case kind == algebra.ReferFirst:
			return rows[offset][eventValue]
		}
		return rows[len(rows)-1-offset][eventValue]
	}
	c.References = append(c.References, ref)
	return e, value
}

func (c *patternCase) randomReference(r *eventRun, kinds, variables int) (*expr.Expr, func([][]event) int64) {
	return c.refer(r, algebra.ReferenceKind(r.random.IntN(kinds)), r.random.IntN(variables+1)-1, r.random.IntN(2))
}

func randomPattern(r *eventRun) *patternCase {
	c := &patternCase{Match: timeline.Match{
		Input: eventTypes, Partition: []int{eventKey}, Order: rising(eventTime, eventTie, eventValue),
		Skip: algebra.SkipKind(r.random.IntN(4)), Within: r.random.Int64N(2) * r.random.Int64N(8), Frontier: r.frontier(),
	}}
	variables := 2 + r.random.IntN(3)
	c.SkipTo = 1 + r.random.IntN(variables-1)
	required := r.random.IntN(c.SkipTo)
	for i := range variables {
		v := algebra.Variable{Name: string(rune('A' + i)), Min: r.random.IntN(5) / 2, Max: -1, Reluctant: r.random.IntN(2) == 0}
		if i == required || i == c.SkipTo && c.Skip >= algebra.SkipToFirst {
			v.Min = max(v.Min, 1)
		}
		if r.random.IntN(2) == 0 {
			v.Max = max(v.Min+r.random.IntN(3), 1)
		}
		own, ownValue := c.refer(r, algebra.ReferLast, i, 0)
		limit := r.random.Int64N(5)
		other, otherValue := eventConst(limit), func([][]event) int64 { return limit }
		if r.random.IntN(3) == 0 {
			other, otherValue = c.randomReference(r, 3, variables)
		}
		below := r.random.IntN(2) == 0
		v.Condition = r.call(map[bool]string{true: "<=", false: ">"}[below], own, expr.NewCoalesce(other, eventConst(2)))
		c.Pattern, c.conditions = append(c.Pattern, v), append(c.conditions, func(taken [][]event) bool {
			x, y := ownValue(taken), otherValue(taken)
			if y == noValue {
				y = 2
			}
			return x != noValue && x <= y == below
		})
	}
	for range 4 {
		measure, value := c.randomReference(r, 4, variables)
		c.Measures, c.references = append(c.Measures, measure), append(c.references, value)
	}
	return c
}

func rowsIn(taken [][]event) int { return len(slices.Concat(taken...)) }

func possessive(v algebra.Variable) bool { return !v.Reluctant && v.Min != v.Max && v.Max != 1 }

// limitReached reports whether the variables from one on neither need more rows nor insist on them.
func (c *patternCase) limitReached(taken [][]event, from int) bool {
	for i := from; i < len(taken); i++ {
		if v := c.Pattern[i]; len(taken[i]) < v.Min || possessive(v) && len(taken[i]) != v.Max {
			return false
		}
	}
	return true
}

// rowsToKnow counts in halves how far one has to read to know that a match is complete.
func (c *patternCase) rowsToKnow(taken [][]event) int {
	if c.limitReached(taken, lastToTake(taken)) {
		return 2 * rowsIn(taken)
	}
	return 2*rowsIn(taken) + 1
}

func lastToTake(taken [][]event) int {
	last := len(taken) - 1
	for len(taken[last]) == 0 {
		last--
	}
	return last
}

// search calls found with every way in which rows, which follow those taken, complete the pattern, best first.
func (c *patternCase) search(taken [][]event, variable int, rows []event, found func([][]event)) {
	if variable == len(c.Pattern) {
		found(taken)
		return
	}
	v, count := c.Pattern[variable], len(taken[variable])
	longer, fits := slices.Clone(taken), false
	if len(rows) > 0 {
		longer[variable] = append(slices.Clip(taken[variable]), rows[0])
		fits = c.conditions[variable](longer)
	} else {
		c.ranOut = true
	}
	take := func() {
		if fits && count != v.Max {
			c.search(longer, variable, rows[1:], found)
		}
	}
	yields := v.Reluctant && possessive(c.Pattern[len(c.Pattern)-1])
	if !yields {
		take()
	}
	if count >= v.Min && (!fits || !possessive(v) || c.limitReached(taken, variable)) {
		c.search(taken, variable+1, rows, found)
	}
	if yields {
		take()
	}
}

func (c *patternCase) recompute(table []event) tally {
	want := tally{}
	for key, rows := range partitions(table, compareEvents) {
		for len(rows) > 0 {
			reachable := rows
			if late := slices.IndexFunc(rows, func(e event) bool { return e[eventTime]-rows[0][eventTime] >= c.Within }); c.Within > 0 && late >= 0 {
				reachable = rows[:late]
			}
			var best [][]event
			c.ranOut = false
			c.search(make([][]event, len(c.Pattern)), 0, reachable, func(taken [][]event) {
				if best == nil || c.rowsToKnow(taken) < c.rowsToKnow(best) {
					best = taken
				}
			})
			if best == nil && c.ranOut && c.Within == 0 {
				break
			}
			if best == nil {
				rows = rows[1:]
				continue
			}
			values := []int64{key}
			for _, value := range c.references {
				values = append(values, value(best))
			}
			want.add(1, values)
			rows = rows[[...]int{1, rowsIn(best), rowsIn(best[:c.SkipTo]), rowsIn(best[:c.SkipTo+1]) - 1}[c.Skip]:]
		}
	}
	return want
}

func TestMatchEqualsRecomputation(t *testing.T) {
	forSeeds(t, 600, func(r *eventRun) {
		c := randomPattern(r)
		r.use(making(timeline.NewMatch, c.Match))
		r.t.Logf("%+v", c.Match)
		r.compare(func(table []event) tally {
			if r.watermarked && r.at[1] != engine.EndOfTime {
				return r.output // some of the final result, as long as nothing is taken back
			}
			return c.recompute(table)
		})
		if r.watermarked && r.removals > 0 {
			r.t.Error("a match was taken back")
		}
	})
}

func TestMatchOverSeveralChunksEqualsRecomputation(t *testing.T) {
	forSeeds(t, 12, func(r *eventRun) {
		c := randomPattern(r)
		c.Within = 2 + r.random.Int64N(8)
		r.use(making(timeline.NewMatch, c.Match))
		table := make([]event, 3*column.ChunkRows)
		for i := range table {
			table[i] = event{r.random.Int64N(2), int64(i), r.orNull(r.random.Int64N(5))}
		}
		half := len(table) / 2
		r.must(int64(half), weighted(1, table[:half]...))
		r.must(engine.EndOfTime, weighted(1, table[half:]...))
		r.expect(c.recompute(table))
	})
}

// twoSteps matches any number of rows of value 1, and then one of value 2.
func twoSteps(r *eventRun) timeline.Match {
	return timeline.Match{
		Input: eventTypes, Order: rising(eventTime), Skip: algebra.SkipPastLastRow, Frontier: r.frontier(),
		References: []timeline.Reference{{Call: aggregate.Call{Args: []int{eventValue}}, Variable: algebra.AllVariables}},
		Pattern: []algebra.Variable{
			{Name: "A", Condition: r.call("=", eventColumn(0), eventConst(1)), Max: -1},
			{Name: "B", Condition: r.call("=", eventColumn(0), eventConst(2)), Min: 1, Max: 1},
		},
		Measures: []*expr.Expr{eventColumn(0)},
	}
}

func TestMatchIsEmittedAndFreedOnceDecided(t *testing.T) {
	r := newEventRun(t, 0)
	r.watermarked = true
	spec := twoSteps(r)
	spec.Within = 10
	r.use(making(timeline.NewMatch, spec))
	r.must(2, weighted(1, event{0, 1, 1}, event{0, 2, 2}, event{0, 3, 1}))
	r.expect(tally{})
	r.must(3, nil)
	r.expect(tally{"[2]": 1})
	r.must(12, nil)
	r.expectKept(1)
	r.must(13, nil)
	r.expectKept(0)
}

func TestMatchErrors(t *testing.T) {
	for want, test := range map[string]struct {
		change func(*eventRun, *timeline.Match)
		input  []eventChange
	}{
		"which took no row": {func(_ *eventRun, m *timeline.Match) { m.Skip = algebra.SkipToLast }, weighted(1, event{0, 1, 2})},
		"would find it again": {
			func(_ *eventRun, m *timeline.Match) { m.Skip = algebra.SkipToLast }, weighted(1, event{0, 1, 1}, event{0, 2, 2}),
		},
		"time is NULL": {func(*eventRun, *timeline.Match) {}, weighted(1, event{0, noValue, 1})},
		"zero": {func(r *eventRun, m *timeline.Match) {
			m.Pattern[1].Condition = r.call("=", r.call("mod", eventConst(1), eventColumn(0)), eventConst(0))
		}, weighted(1, event{0, 1, 0})},
		"more than 10000 partial matches": {func(_ *eventRun, m *timeline.Match) {
			anyRows := algebra.Variable{Name: "A", Condition: expr.Bool(true), Max: 1000, Reluctant: true}
			m.Pattern = append(slices.Repeat([]algebra.Variable{anyRows}, 4), m.Pattern[1])
		}, weighted(100, event{0, 1, 1})},
	} {
		r := newEventRun(t, 0)
		spec := twoSteps(r)
		test.change(r, &spec)
		r.use(making(timeline.NewMatch, spec))
		if err := r.try(0, test.input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
