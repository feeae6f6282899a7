package engine

import (
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/column"
)

// RuntimeFilter is how an operator tells a scan upstream of it which rows it has no use for, as a join can once it has
// loaded one side. It is only a shortcut: the operator may still be given such rows, and must give the same result.
type RuntimeFilter struct {
	// Parent indexes the operator's parents, and Columns those of that parent's columns that are tested.
	Parent  int
	Columns []int

	attached  bool
	condition atomic.Pointer[Condition]
}

// FilterProducer is an Operator that sets runtime filters.
type FilterProducer interface {
	Operator
	// RuntimeFilters is called once, before the graph starts.
	RuntimeFilters() []*RuntimeFilter
}

// Attached reports, once the graph has started, whether the filter has reached a scan. If not, it is not worth setting.
func (f *RuntimeFilter) Attached() bool { return f.attached }

// Set may be called at any time, from any goroutine. A row that fails the condition must
// be of no use from then on, whatever is set later. Until the first call, every row passes.
func (f *RuntimeFilter) Set(c *Condition) { f.condition.Store(c) }

// Condition is a test of a RuntimeFilter's columns, which it knows by their indexes in Columns. It never changes.
type Condition struct {
	// Bounds, if any, hold for every row that is of use. A source compares them with its statistics, to skip whole blocks.
	Bounds []Comparison
	// NewTest returns the test for one worker.
	NewTest func() RowTest
}

// RowTest returns those of some ascending rows that may be of use, in memory of its own. c has only a length and columns.
type RowTest func(c *column.Chunk, rows []int32) []int32

// ScanFilter is a RuntimeFilter as a source sees it.
type ScanFilter struct {
	// Columns has the source's index of each column that is tested.
	Columns []int
	filter  *RuntimeFilter
	records *atomic.Int64
}

// Bounds returns those of the present condition, over the source's columns.
func (f ScanFilter) Bounds() (bounds []Comparison) {
	if c := f.filter.condition.Load(); c != nil {
		for _, bound := range c.Bounds {
			bound.Column = f.Columns[bound.Column]
			bounds = append(bounds, bound)
		}
	}
	return bounds
}

// Skipped counts as read some rows that the source has left out by the filter's Bounds.
func (f ScanFilter) Skipped(rows int64) { f.records.Add(rows) }

// FilteringSource is a Source that can test some columns before it decodes the others.
type FilteringSource interface {
	// TakeFilter is called before Start. It reports whether the source will try to apply the filter.
	TakeFilter(ScanFilter) bool
}

// AddFilter offers the source a filter on some of its columns, and reports whether it took it. It is called before the graph starts.
func (in *InputStream) AddFilter(f *RuntimeFilter, columns []int) bool {
	source, ok := in.Source.(FilteringSource)
	taken := ok && in.Watermark == nil && source.TakeFilter(ScanFilter{columns, f, &in.records}) // every row moves a watermark
	f.attached = f.attached || taken
	return taken
}

// FilterOutput applies a filter to the rows that the source has decoded. It is called before the graph starts.
func (in *InputStream) FilterOutput(f *RuntimeFilter, columns []int) {
	f.attached, in.filters = true, append(in.filters, ScanFilter{columns, f, new(atomic.Int64)})
}
