package format

import (
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
)

// Definition declares a format, which has a name and options of its own.
type Definition struct {
	Name, Doc string
	// Extensions are those of files that usually hold the format, such as ".csv".
	Extensions []string
	Options    []option.Spec
	// Updating is set if decoded chunks may carry removals, and if encoded ones may.
	Updating bool
	// Open returns the format for reading, or says why the schema or options do not suit it.
	Open func(Schema, option.Values) (Format, error)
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
}

// IgnoreParseErrors declares the option of that name for a format.
func IgnoreParseErrors(format string) option.Option[bool] {
	return option.Bool(option.Spec{
		Name: format + ".ignore-parse-errors", Default: "false",
		Doc: "Reads a value that does not fit its column as NULL, and counts and skips malformed records.",
	})
}
