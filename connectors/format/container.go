package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Container is a binary format whose files carry their own schema and are divided into units, such as
// Parquet's row groups. Its errors leave out the file's name, which the caller adds.
type Container struct {
	// Magic is what every file begins with.
	Magic string
	// Columns returns a file's columns. It is called for every file of a table, so it should read little.
	Columns func(File) ([]column.Field, error)
	// Incomplete reports whether a file begins in this format but has not been written to its end.
	Incomplete func(File) bool
	// Scan starts to read a file, which stays open until all its units have been decoded.
	Scan func(File, Schema) (Units, error)
	// Prunes is set if Scan uses the schema's Filters and ScanFilters to skip rows.
	Prunes bool
	// Encode, if set, is like Definition.Encode, but only a file sink can use it.
	Encode func(Schema, option.Values) (Encoding, error)
	// TakesVariants is set if Encode does.
	TakesVariants bool
}

// File is the stored bytes of a container. It is safe for concurrent use.
type File = *io.SectionReader

// ReadFull fills data from an offset of a file.
func ReadFull(f File, data []byte, offset int64) error {
	n, err := f.ReadAt(data, offset)
	switch {
	case n == len(data):
		return nil
	case errors.Is(err, io.EOF):
		return errors.New("became shorter while it was being read; run the query again, or on a copy")
	}
	return fmt.Errorf("cannot be read: %w", cmp.Or(errors.Unwrap(err), err))
}

// Units divides one file into units. Next is called between batches, and never after it has returned the Last unit.
type Units interface {
	// Next returns the next unit. It has at most limit.Rows rows, which is positive, and a Load of about limit.Bytes at most, if
	// the file allows. The result depends only on the file and the limits, so a replay cuts the same units.
	Next(b *engine.Batch, limit engine.Limit) (Unit, error)
}

// Selective is a Units that reads only some of its file, and can tell which beforehand.
type Selective interface {
	// Sections returns them in the order of their rows. It is called before Next.
	Sections() []Section
}

// Section is the bytes that hold some rows.
type Section struct {
	Ranges []ByteRange
	// Skipped, if set, reports whether a filter has since ruled the rows out. It is safe for concurrent use.
	Skipped func() bool
}

// ByteRange is the bytes from one offset up to another.
type ByteRange struct{ From, To int64 }

// Unit is a range of a file's rows that one worker decodes.
type Unit struct {
	// Rows includes those that filters let Decode skip. Bytes is their share of the file's size, for showing progress.
	Rows, Bytes int64
	// Load is the size of the columns that are read, which is what counts against a limit's Bytes.
	Load int64
	Last bool
	// Unread, if set, returns values of a wanted column whose minimum is a lower bound for all later rows, or nil if unknown.
	Unread func(wanted int) *column.Vector
	// Decode is like Decoder.Decode, and nil if every row is skipped. in has no Data, and
	// a row's position is in.Position plus its index in the unit.
	Decode func(t engine.Task, in Input, emit func(*column.Chunk) error) error
}
