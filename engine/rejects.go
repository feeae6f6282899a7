package engine

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/engine/column"
)

// Rejects decides what becomes of rows that a query cannot use. Each method returns nil
// to skip the row, or the error that stops the query. It is safe for concurrent use.
type Rejects interface {
	// Bad takes a record that cannot be decoded or computed. For a *StrayLine it only counts.
	Bad(r Record, cause error) error
	// Late takes a row that would have been in time with a watermark delayed by so much more.
	Late(r Record, by time.Duration) error
}

// StrayLine is the cause for a line of a log that is not in the log's format, and has been read as a row of NULLs.
type StrayLine struct{ Cause error }

func (s *StrayLine) Error() string { return s.Cause.Error() }

// IsStrayLine reports whether a cause is a *StrayLine.
func IsStrayLine(cause error) bool {
	_, is := errors.AsType[*StrayLine](cause)
	return is
}

// Record refers to a rejected row, during the call that it is passed to.
// Its text comes from Origin if that is set, or else from Text, or else from the row's values.
type Record struct {
	Origin   column.Origin // nil if the row came out of state
	Position int64
	// Text is set for a row that exists only in encoded form, as a message that a sink could not send.
	Text  string
	Chunk *column.Chunk
	Row   int
	// Names are those of the chunk's columns, and Sources names the inputs that its rows come from.
	Names   []string
	Sources string
	// Finite is set for a late row that a finite source gave.
	Finite bool
}

// RecordOf returns the record behind a row.
func RecordOf(c *column.Chunk, row int) Record {
	r := Record{Chunk: c, Row: row}
	if c.Origin != nil && len(c.Positions) > 0 {
		r.Origin, r.Position = c.Origin, c.Positions[row]
	}
	return r
}

// skipCounter counts the rows that one stream or output passes to a batch's Rejects, and says where they come from.
type skipCounter struct {
	Rejects
	count *atomic.Int64
	from  *DStream
}

// countingSkips returns a copy of the batch that adds to count for each row that is rejected through it.
// from is the stream that gives those rows.
func (b *Batch) countingSkips(count *atomic.Int64, from *DStream) *Batch {
	counting := *b
	counting.Rejects = skipCounter{b.Rejects, count, from}
	return &counting
}

func (c skipCounter) Bad(r Record, cause error) error {
	if !IsStrayLine(cause) {
		r = c.counted(r)
	}
	return c.Rejects.Bad(r, cause)
}

func (c skipCounter) Late(r Record, by time.Duration) error {
	return c.Rejects.Late(c.counted(r), by)
}

func (c skipCounter) counted(r Record) Record {
	c.count.Add(1)
	r.Names, r.Sources = c.from.Columns, c.from.sources()
	return r
}

func (c skipCounter) Flush() error { return flush(c.Rejects) }
