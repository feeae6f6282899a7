package format

import (
	"errors"
	"strings"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

// ErrFirstValue is the cause of a TypeMismatch in a column that has no type yet.
var ErrFirstValue = errors.New("the sample had no value of it")

// VariantParsers has the ways to read a value into a VARIANT.
type VariantParsers struct {
	// Text is for a format in which every value is text. Quoted is for a JSON string, and Bare for the JSON of any other value.
	Text, Quoted, Bare text.Parser
}

// NewVariantParsers returns one decoder's parsers for the VARIANT of type t that some keys lead to.
func (s Schema) NewVariantParsers(path []string, t column.Type, arena *column.Arena) VariantParsers {
	encode := s.newVariantEncoder(t)
	quoted := variant.AppendText
	if t.Usual().Kind.IsNumeric() || t.Usual().Kind == column.Boolean { // "502" among numbers is one of them
		quoted = encode
	}
	seen := func() {}
	if s.Sighting != nil {
		seen = s.Sighting(path)
	}
	guessed := t.Sample == nil && s.CanWiden != nil && s.IsInferred(infer.Find(s.Columns, path[0]))
	parser := func(encode func([]byte, string) []byte) text.Parser {
		return func(v *column.Vector, row int, value string) error {
			if guessed && s.CanWiden(path[0]) { // a plain type is faster, and is what a larger sample would have given
				return ErrFirstValue
			}
			seen()
			v.Strings[row] = arena.Keep(encode(arena.Tail(), value))
			return nil
		}
	}
	return VariantParsers{parser(encode), parser(quoted), parser(text.EncodeJSON)}
}

// newVariantEncoder returns a function that encodes text as the value that inference would take it for.
func (s Schema) newVariantEncoder(t column.Type) func([]byte, string) []byte {
	var encoded []byte
	number := numberParser(func(_ *column.Vector, _ int, numeral string) (err error) {
		encoded, err = text.EncodeNumeral(encoded[:0], numeral)
		return err
	}, t, s.Locale)
	return func(dst []byte, value string) []byte {
		switch word := strings.TrimSpace(value); {
		case strings.EqualFold(word, "true") || strings.EqualFold(word, "false"):
			return variant.AppendBool(dst, len(word) == len("true"))
		case infer.MayBeNumber(word) && number(nil, 0, word) == nil:
			return append(dst, encoded...)
		}
		return variant.AppendText(dst, value)
	}
}

// readVariants is ReadNumbers for a VARIANT.
func readVariants(w scan.Segment, at *scan.Cursors, lanes scan.Lanes, skip int, scratch *scan.Numbers, values []string, arena *column.Arena) scan.Lanes {
	read, fractions := w.ReadNumbers(at, lanes, skip, scratch)
	for from, to := range (read &^ fractions).Ranges() {
		variant.EncodeInts(values[from:], scratch.Digits[from:], column.AllRows(to-from), arena)
	}
	for i := range (read & fractions).All() {
		f := float64(scratch.Digits[i]) / float64(int64(scan.PowerOfTen(int(scratch.Scale[i])))) // both operands are exact, so this rounds once
		values[i] = arena.Keep(variant.AppendFloat(arena.Tail(), f))
	}
	return read
}

// HasFastNumbers reports whether ReadNumbers can read into a type. A VARIANT that may have its first value yet needs its parser.
func HasFastNumbers(t column.Type) bool {
	kind := t.Usual().Kind
	return kind.IsInteger() || kind == column.Double
}
