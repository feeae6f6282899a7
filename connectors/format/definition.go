package format

import (
	"bufio"
	"io"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Definition declares a format, which has a name and options of its own.
type Definition struct {
	Name, Doc string
	// Extensions are those of files that usually hold the format, such as ".csv".
	Extensions []string
	Options    []option.Spec
	// ReadOptions are further options, which are refused for writing.
	ReadOptions []option.Spec
	// Updating is set if the format can express the removal of a row.
	Updating bool
	// Unchanged, if set, recognizes the placeholder for a value that an update left out. See engine.PartialRows.
	Unchanged func(v *column.Vector, row int) bool
	// Open returns the format for reading, or says why the schema or options do not suit it.
	Open func(Schema, option.Values) (Format, error)
	// Columns is the default schema of a format that needs no sample, such as an access log. If it has Infer
	// as well, that gets an empty sample rather than wait for a stream.
	Columns []column.Field
	// Hidden, if set, returns further columns, which a query may name and * leaves out.
	Hidden func(option.Values) []column.Field
	// Recognize, if set, reports whether a sample is certainly in this format.
	Recognize func(Sample) bool
	// Infer, if set, infers the options that were not given, and the columns unless the schema declares them.
	Infer func(Sample, Schema, option.Values) (Inference, error)
	// InfersOptions is set if Infer is useful even with declared columns, and Sparse if a record may lack any column.
	InfersOptions, Sparse bool
	// AllText is set if a number is written as any other text is, so that only a sample can show which a column holds.
	AllText bool
	// Rewrite, if set, peeks at the start of a file or stream. It returns nil if decoders can read the text as it
	// is. Otherwise it returns a normalized text, in which each record keeps its line number.
	Rewrite func(*bufio.Reader, Schema, option.Values) io.Reader
	// Container is set, in place of Open, for a format that is not made of lines.
	Container *Container
	// Encode is like Open, for writing all of a schema's Columns.
	Encode func(Schema, option.Values) (Encoding, error)
}

// Encoding writes rows as records. Unless its format is Updating, a row is
// written as often as its weight says, and a removal is an error.
type Encoding struct {
	// Header is what a file begins with, if anything.
	Header []byte
	// NewEncoder returns an encoder for one worker.
	NewEncoder func() engine.Encoder
	// Grouping is nil if the encoders' output goes into a file unchanged.
	Grouping *Grouping
}

// IgnoreParseErrors declares the option of that name for a format.
func IgnoreParseErrors(format string) option.Option[bool] {
	return option.Bool(option.Spec{
		Name: format + ".ignore-parse-errors", Default: "false",
		Doc: "Reads a value that does not fit its column as NULL, and counts and skips malformed records.",
	})
}
