package randomquery

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// scenario is one case: a query, and its input cut into batches.
type scenario struct {
	*generator
	seed    uint64
	query   relation
	inputs  []*table
	batches []batch // the first is empty, unless a table is finite
	workers int
	// prompt is set if the query gives the result after every batch. Otherwise a
	// watermark may hold some of it back, and it is only known once the input is idle.
	prompt bool
	// drained is set if the last batch removes every row.
	drained bool
	// restarts is set if the query runs under a checkpoint, and is stopped or crashes now and then.
	restarts bool
	// stateBytes, if set, is so little that state spills, and may come back.
	stateBytes int64
	// choices are those of the run before, as its checkpoint would hold them.
	choices map[string][]int64
	plans   uint64 // counts those made
}

const idleTimeout = 3600 * second

// batch has the changes to each input.
type batch [][]change

func newScenario(seed uint64) *scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	joins := seed%7 < 2 || *onlyJoins
	g.watermarked = g.chance(50) && (!joins || g.chance(10))
	g.timely, g.earlyResults, g.favourite = g.watermarked || g.chance(20), g.chance(20), g.windowing()
	g.pipeline = g.watermarked && g.chance(60)
	s := &scenario{generator: g, seed: seed, workers: pick(g, 1, 2, 3, 8), prompt: !g.watermarked}
	s.restarts = seed%3 == 0
	if *allSpill || seed%7 == 0 {
		s.stateBytes = 1 << (seed / 7 % 4 * 5)
	}
	s.drained = !g.watermarked && g.chance(30)
	g.tables, g.versioned = mapped([]string{"a", "b", "c"}[:g.between(1, 3)], g.table), g.table("versions")
	g.versioned.keyed = true
	finite := g.chance(10) || joins && g.chance(40)
	for _, t := range g.tables {
		t.finite = t.finite || joins && g.chance(30)
		t.updating, t.finite = t.updating || s.drained, (t.finite || finite) && !s.drained
	}
	depth := pick(g, 0, 1, 1, 2, 2, 3)
	if g.pipeline {
		depth = pick(g, 1, 1, 1, 2, 2)
	}
	switch {
	case joins:
		s.query = g.statement(1, func() relation { return g.joinTree(1) })
	case g.watermarked && g.chance(10):
		s.query, s.prompt = g.closedWindows(), true
	default:
		s.query = g.statement(depth, func() relation { return g.query(scope{depth: depth}, nil) })
	}
	s.inputs = g.tables
	if strings.Contains(s.query.sql, g.versioned.name+" ") {
		s.inputs = append(s.inputs, g.versioned)
	}
	size := pick(g, 8, 16, 30)
	if joins {
		size = pick(g, 6, 10, 14)
	} else if depth <= 1 && g.chance(5) {
		size = pick(g, 200, 200, 200, 3000) // more than a chunk
	}
	s.cut(size)
	return s
}

// cut makes up to size changes to each input, and deals them into batches.
func (s *scenario) cut(size int) {
	s.batches = repeat(s.between(2, 8), func() batch { return make(batch, len(s.inputs)) })
	drain := make(batch, len(s.inputs))
	for i, t := range s.inputs {
		changes := s.changes(t, s.between(size/3, size))
		places := repeat(len(changes), func() int { return s.between(1, len(s.batches)-1) })
		slices.Sort(places)
		for j, at := range places {
			if t.finite {
				at = 0
			}
			s.batches[at][i] = append(s.batches[at][i], changes[j])
		}
		drain[i] = mapped(t.contentsAfter(changes), func(r row) change { return change{r, -1} })
	}
	if s.drained {
		s.batches = append(s.batches, drain)
	}
}

// play gives the tables batch n. They start afresh at the first. After the last
// they fall idle, which must move every watermark past every row, and then they end.
func (s *scenario) play(n int) {
	s.now, s.epoch, s.steps = instant(n+1)*second, s.epoch+1, 0
	for i, t := range s.inputs {
		if n == 0 {
			t.arrived, t.contents = nil, nil
		}
		if t.idle, t.ended = n >= len(s.batches), n > len(s.batches); !t.idle {
			t.receive(s.batches[n][i])
		}
	}
	if n >= len(s.batches) {
		s.now += 2 * idleTimeout
	}
}

// answers returns the result after each batch, where it is known.
// It returns nil if that is too much work.
func (s *scenario) answers() (answers []bag) {
	defer func() {
		if r := recover(); r == (tooLarge{}) {
			answers = nil
		} else if r != nil {
			panic(r)
		}
	}()
	answers = make([]bag, len(s.batches)+2)
	for n := range answers {
		if s.play(n); s.prompt || n >= len(s.batches) {
			answers[n] = bagOf(s.query.rows())
		}
	}
	return answers
}

// shrink takes out each run of changes without which the scenario still fails.
func (s *scenario) shrink(fails func() bool) {
	if s.drained { // without all its changes it would not end empty
		if s.drained = false; !fails() {
			s.drained = true
			return
		}
	}
	for _, b := range slices.Backward(s.batches) {
		for i := range b {
			for run := len(b[i]); run > 0; run /= 2 {
				for from := len(b[i]) - run; from >= 0; from -= run {
					before := b[i]
					if b[i] = slices.Concat(before[:from], before[from+run:]); !fails() {
						b[i] = before
					}
				}
			}
		}
	}
}

func (s *scenario) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "-- seed %d, %d workers, early results %t, restarts %t, %d bytes of state\n", s.seed, s.workers, s.earlyResults, s.restarts, s.stateBytes)
	for _, t := range s.inputs {
		fmt.Fprintf(&out, "%s -- updating %t, finite %t\n", t.declaration(), t.updating, t.finite)
	}
	fmt.Fprintf(&out, "%s;\n", s.query.sql)
	for n, b := range s.batches {
		for i, changes := range b {
			for _, c := range changes {
				fmt.Fprintf(&out, "-- batch %d: %s %+d %s\n", n, s.inputs[i].name, c.weight, c.row)
			}
		}
	}
	return out.String()
}
