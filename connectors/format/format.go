// Package format says how connectors turn bytes into rows and back. Each format is a
// package below this one that exports a Definition.
package format

import (
	"time"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Schema is what a format is asked to read or write.
type Schema struct {
	// Columns are all those that a record holds, without hidden or computed ones.
	Columns []column.Field
	// Wanted is the projection: the distinct indexes of the Columns to decode, in the order of a chunk's columns.
	Wanted []int
	// Filters allow a format to skip rows that fail one of them. Their columns are indexes into Wanted.
	Filters []engine.Comparison
	// ScanFilters do likewise, and may change while the query runs.
	ScanFilters []engine.ScanFilter
	// Keyed is set if the table has a primary key, by which the engine replaces rows.
	Keyed bool
	// Zone is the time zone of timestamps that are written without an offset.
	Zone *time.Location

	Transport Transport
	// Label names the input in messages.
	Label string
	// Inferred is nil if the columns were declared. Otherwise it says for each column whether its type was guessed from a sample.
	Inferred []bool
	// Asked has the columns that the statement names, and that an earlier inference lacked.
	Asked []string
	// Open is set if those types leave room for later values, since the statement cannot start again.
	Open bool
	// These three may be nil, and are safe for concurrent use. CanWiden reports whether the statement would start again with a wider
	// type for a column, and StartsAgain whether it does for a new field. Sighting returns what to call when a field has a value.
	CanWiden    func(column string) bool
	StartsAgain func() bool
	Sighting    func(path []string) func()
	// Notify, which may be nil, passes a message to the user once. It is safe for concurrent use.
	Notify func(message string)
	// Locale is filled in by the format, from its options.
	Locale infer.Locale
}

// Transport says how an input's records arrive.
type Transport uint8

// The transports.
const (
	Files   Transport = iota // which may be read from any offset
	Pipe                     // one writer's text, which always passes through the format's Rewrite
	Senders                  // the lines of many writers, mixed
)

// WantedTypes returns the types of a decoded chunk's columns.
func (s Schema) WantedTypes() []column.Type {
	return xslices.Map(s.Wanted, func(c int) column.Type { return s.Columns[c].Type })
}

// Format reads the records of one schema. It is safe for concurrent use.
type Format interface {
	Framing
	// NewDecoder returns a decoder for one worker, which is worth keeping between batches.
	NewDecoder() Decoder
}

// Decoder turns records into rows, for one goroutine at a time.
type Decoder interface {
	// Decode passes in's rows to emit, in order, in chunks of about column.ChunkRows, none
	// empty. A chunk is valid during that call, and its strings may point into in.Data.
	// The first error from emit or in.Bad is returned as it is.
	Decode(in Input, emit func(*column.Chunk) error) error
}

// Input is a sequence of whole records.
type Input struct {
	// Data is only read, and never beyond its length: it needs no padding, may be mapped
	// from a file, and may be part of a buffer that other workers are decoding.
	Data []byte
	// Position is the offset of Data in its file or stream. A row's position is the offset of its record.
	Position int64
	// Origin is passed on in each chunk.
	Origin column.Origin
	// AtStart is set if Data begins a file or stream, where a byte-order mark or header may be.
	AtStart bool
	// Bad takes each record that cannot be decoded, and returns nil to skip it or the error
	// to stop with. Before it is called, the rows of all earlier records have been emitted.
	// It is also told of each stray line that is kept, at once and with an *engine.StrayLine.
	Bad    func(position int64, cause error) error
	Strays StrayPolicy
}
