package randomquery

import (
	"fmt"
	"slices"
)

// windowing is a window function's name and intervals. A session's gap is its size.
type windowing struct {
	name               string
	step, size, offset instant
}

type span struct{ start, end instant }

func (g *generator) windowing() windowing {
	if g.favourite.name != "" && g.chance(65) {
		return g.favourite
	}
	w := windowing{name: pick(g, "TUMBLE", "TUMBLE", "HOP", "CUMULATE", "SESSION"), step: g.seconds(1, 4)}
	switch w.size = w.step; w.name {
	case "HOP":
		w.size = pick(g, w.step*2, w.step*3, g.seconds(1, 6))
	case "CUMULATE":
		w.size *= instant(g.between(1, 3))
	}
	if w.name != "SESSION" && g.chance(30) {
		w.offset = g.seconds(-5, 5)
	}
	return w
}

func (w windowing) intervals() string {
	all := []instant{w.size}
	if w.name == "HOP" || w.name == "CUMULATE" {
		all = []instant{w.step, w.size}
	}
	if w.offset != 0 {
		all = append(all, w.offset)
	}
	return list(all, instant.interval)
}

// spans returns the windows that hold a time. Only a session depends on the times of other rows.
func (w windowing) spans(t instant, others []instant) (spans []span) {
	if w.name == "SESSION" {
		return []span{w.session(t, others)}
	}
	period, shortest := w.step, w.size
	if w.name == "CUMULATE" {
		period, shortest = w.size, w.step
	}
	for start := w.offset + ((t-w.offset)/period-w.size/period-2)*period; start <= t; start += period {
		for end := start + shortest; end <= start+w.size; end += w.step {
			if t < end {
				spans = append(spans, span{start, end})
			}
		}
	}
	return spans
}

func (w windowing) session(t instant, others []instant) span {
	for s := (span{t, t + w.size}); ; {
		before := s
		for _, other := range others {
			if other <= s.end && s.start <= other+w.size {
				s = span{min(s.start, other), max(s.end, other+w.size)}
			}
		}
		if s == before {
			return s
		}
	}
}

// window returns a window table function. A row with no time is in no window.
func (g *generator) window(input relation, time field, w windowing) source {
	data, at, key := input.nested(), slices.Index(input.fields, time), -1
	if input.named {
		data = "TABLE " + data
	}
	if w.name == "SESSION" && g.chance(70) {
		key = g.IntN(len(input.fields))
		data += " PARTITION BY " + input.fields[key].name
	}
	fields := mapped(input.fields, func(f field) field { return field{name: f.name, kind: f.kind} })
	return g.alias(relation{
		sql: fmt.Sprintf("TABLE(%s(%s, DESCRIPTOR(%s), %s))", w.name, data, time.name, w.intervals()), named: true,
		fields: slices.Concat([]field{
			{"window_start", timestamp, windowStart}, {"window_end", timestamp, windowEnd}, {"window_time", timestamp, eventTime},
		}, fields),
		ordered: input.ordered && w.name == "TUMBLE",
		rows: func() (rows []row) {
			timed := filtered(input.rows(), func(r row) bool { return r[at] != nil })
			for _, part := range partition(timed, func(r row) row { return r[max(key, 0) : key+1] }) {
				times := mapped(part, func(r row) instant { return r[at].(instant) })
				for i, r := range part {
					if w.name == "SESSION" {
						g.steps += len(times)
					}
					for _, s := range w.spans(times[i], times) {
						g.step()
						rows = append(rows, slices.Concat(row{s.start, s.end, s.end - 1}, r))
					}
				}
			}
			return rows
		},
	})
}

// bounds returns columns that name a row's window, if it has one.
func (g *generator) bounds(from source) (bounds []*variable) {
	if len(withRole(from.columns, windowEnd)) == 0 {
		return nil
	}
	for _, r := range pick(g, []role{windowStart, windowEnd}, []role{windowStart, windowEnd, eventTime}) {
		if columns := withRole(from.columns, r); len(columns) > 0 {
			bounds = append(bounds, columns[0])
		}
	}
	return bounds
}

// closedWindows returns an aggregate of a table's windows, in which each shows once it has closed.
func (g *generator) closedWindows() relation {
	t, w := pick(g, g.tables...), g.windowing()
	from := g.window(t.relation(), tableFields[timeColumn], w)
	all := from.rows
	from.rows = func() []row {
		return filtered(all(), func(r row) bool {
			end := r[1].(instant)
			if w.name == "SESSION" { // a row at its very end would still extend it
				end++
			}
			return g.earlyResults || end <= t.watermark()
		})
	}
	by := g.groupingBy(slices.Concat(g.bounds(from), some(g, g.between(0, 2), withRole(from.columns, noRole))))
	return g.project(scope{}, g.aggregate(scope{}, g.where(scope{}, from), by, g.kind()), nil)
}
