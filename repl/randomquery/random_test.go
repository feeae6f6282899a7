package randomquery

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	onlySeed  = flag.Uint64("seed", 0, "run only the case with this seed")
	onlyJoins = flag.Bool("joins", false, "make every query a tree of joins")
	allSpill  = flag.Bool("spill", false, "let the state of every query spill")
	duration  = flag.Duration("for", 0, "run new seeds for so long, in place of the fixed ones")
)

const (
	fixedSeeds         = 2500
	unionOfWindowsSeed = 3966097784 // in which window_end does not fix window_start
	maxFailures        = 200
	maxReported        = 5 // those with the shortest queries
)

func seeds(yield func(uint64) bool) {
	switch {
	case *onlySeed != 0:
		yield(*onlySeed)
	case *duration != 0:
		for start := time.Now(); time.Since(start) < *duration && yield(uint64(rand.Uint32())); {
		}
	case yield(unionOfWindowsSeed):
		for seed := uint64(1); seed <= fixedSeeds && yield(seed); seed++ {
		}
	}
}

func TestRandomQueries(t *testing.T) {
	var failed []*scenario
	var queries, batches, skipped int
	for seed := range seeds {
		s := newScenario(seed)
		answers := s.answers()
		if answers == nil {
			skipped++
			continue
		}
		if seed%4 != 0 && !slices.ContainsFunc(answers, func(b bag) bool { return len(b) > 0 }) {
			continue // a query with no rows says little
		}
		if *onlySeed != 0 {
			t.Log("\n", s, explain(s))
		}
		err := check(s, answers)
		if isPastLimit(err) {
			skipped++
			continue
		}
		if queries, batches = queries+1, batches+len(answers); err != nil {
			t.Errorf("seed %d: %.100s", seed, firstLine(err))
			if failed = append(failed, s); len(failed) == maxFailures {
				break
			}
		}
	}
	t.Logf("%d queries in %d batches; %d more were too large", queries, batches, skipped)
	slices.SortFunc(failed, func(a, b *scenario) int { return len(a.query.sql) - len(b.query.sql) })
	for _, s := range failed[:min(len(failed), maxReported)] {
		t.Error(report(s))
	}
}

// report shrinks a scenario that has failed, and spells it with its failure.
func report(s *scenario) string {
	failure := errors.New("the failure depends on timing, and did not recur")
	fails := func() bool {
		err := check(s, s.answers())
		failure = cmp.Or(err, failure)
		return err != nil
	}
	if fails() {
		s.shrink(fails)
	}
	return fmt.Sprintf("\n%s%v", s, failure)
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// check runs a scenario, and returns the first way in which it goes wrong.
func check(s *scenario, answers []bag) error {
	s.play(0)
	s.choices, s.plans = nil, 0
	r, err := start(s)
	if err != nil {
		return err
	}
	defer r.close()
	var emptyState int64
	for n, want := range answers {
		if err := r.disturb(n < len(s.batches)); err != nil {
			return fmt.Errorf("before batch %d: %w", n, err)
		}
		if n > 0 {
			s.play(n)
		}
		err := r.tick(s.now)
		if err == nil && n == len(s.batches) { // a table with no rows follows the others a batch later
			err = r.tick(s.now)
		}
		if err != nil {
			return fmt.Errorf("batch %d: %w", n, err)
		}
		if got := bagOf(r.rows()); want != nil && !maps.Equal(got, want) {
			return fmt.Errorf("batch %d: wrong result%s", n, difference(got, want))
		}
		if n == 0 {
			emptyState = r.stateRows // constants, and aggregates of nothing
		}
		if s.drained && n == len(s.batches)-1 && r.stateRows > emptyState && !strings.Contains(explain(s), "Limit: first 0") { // which reads nothing
			return fmt.Errorf("batch %d: the tables are empty again, but state has grown from %d rows to %d", n, emptyState, r.stateRows)
		}
	}
	return nil
}

func difference(got, want bag) (lines string) {
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, r := range slices.Sorted(maps.Keys(all)) {
		if got[r] != want[r] {
			lines += fmt.Sprintf("\n%s: got %d, want %d", r, got[r], want[r])
		}
	}
	return lines
}
