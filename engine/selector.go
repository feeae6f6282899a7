package engine

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// Selector applies scan filters to one chunk after another, for one worker. It puts the most selective
// first, and rests those that pass most rows, since the rows that pass are tested again downstream.
type Selector struct {
	tests, active []*FilterTest
	kept          *column.Chunk
}

// FilterTest is a worker's copy of a filter.
type FilterTest struct {
	ScanFilter
	condition *Condition
	test      RowTest
	tested    column.Chunk

	seen, passed int     // rows, since passRate was set
	passRate     float64 // of the last trial
	resting      int     // chunks
}

const (
	trialRows    = 2 * column.ChunkRows
	mostPassing  = 0.6
	restedChunks = 64
)

// NewSelector returns a selector of some filters.
func NewSelector(filters []ScanFilter) *Selector {
	s := new(Selector)
	for _, f := range filters {
		s.tests = append(s.tests, &FilterTest{ScanFilter: f})
	}
	return s
}

// Next returns the tests to apply to the next chunk, in order.
func (s *Selector) Next() []*FilterTest {
	s.active = s.active[:0]
	for _, t := range s.tests {
		if t.resting > 0 {
			t.resting--
		} else if t.refresh() {
			s.active = append(s.active, t)
		}
	}
	slices.SortStableFunc(s.active, func(a, b *FilterTest) int { return cmp.Compare(a.passRate, b.passRate) })
	return s.active
}

// refresh reports whether the filter has a condition.
func (t *FilterTest) refresh() bool {
	if latest := t.filter.condition.Load(); latest != t.condition {
		t.condition, t.test = latest, latest.NewTest()
	}
	return t.condition != nil
}

// Keep returns those of some rows that pass, valid until its next call. Of c's columns, it reads only the filter's.
func (t *FilterTest) Keep(c *column.Chunk, rows []int32) []int32 {
	t.tested.Len, t.tested.Columns = c.Len, c.Pick(t.tested.Columns[:0], t.Columns)
	kept := t.test(&t.tested, rows)
	t.Skipped(int64(len(rows) - len(kept)))
	if t.seen, t.passed = t.seen+len(rows), t.passed+len(kept); t.seen >= trialRows {
		t.passRate, t.seen, t.passed = float64(t.passed)/float64(t.seen), 0, 0
		if t.passRate > mostPassing {
			t.resting = restedChunks
		}
	}
	return kept
}

// apply returns a whole chunk, less some rows that fail a filter.
func (s *Selector) apply(c *column.Chunk) *column.Chunk {
	rows := column.AllRows(c.Len)
	for _, t := range s.Next() {
		rows = t.Keep(c, rows)
	}
	if len(rows) == c.Len {
		return c
	}
	if s.kept == nil {
		s.kept = column.NewChunk(c.Types())
	}
	s.kept.Gather(c, rows)
	return s.kept
}
