package format

import (
	"errors"
	"strings"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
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
	encode, quoted := s.newVariantEncoder(t), text.EncodeText
	switch kind := t.Usual().Kind; {
	case kind.IsNumeric(): // "502" among numbers is one of them
		quoted = text.EncodeVerbatim
	case kind == column.Boolean:
		quoted = encodeAmongBooleans
	case kind == column.Date:
		parse := dateVariantParser(s.Locale.Order, arena)
		return VariantParsers{parse, parse, func(v *column.Vector, row int, json string) error {
			v.Strings[row] = arena.Keep(text.EncodeJSON(arena.Tail(), json))
			return nil
		}}
	}
	seen := func() {}
	if s.Sighting != nil {
		seen = s.Sighting(path)
	}
	guessed := t.Sample == nil && s.CanWiden != nil && s.IsInferred(fieldname.Find(s.Columns, path[0]))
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

// newVariantEncoder returns a function that encodes unquoted text. Unless the sample had numbers, text that a
// number would print differently stays as it is written, since 1.10 may be a version and 1234e5 a hash.
func (s Schema) newVariantEncoder(t column.Type) func([]byte, string) []byte {
	var encoded []byte
	number := numberParser(func(_ *column.Vector, _ int, numeral string) (err error) {
		encoded, err = text.EncodeNumeral(encoded[:0], numeral)
		return err
	}, t, s.Locale)
	kind, points := t.Usual().Kind, s.Locale.PlainPoints()
	if kind == column.Boolean {
		return encodeAmongBooleans
	}
	// A query reads text in the plain syntax, so a number in the table's own must be converted here.
	isLocal := func(word string) bool {
		var shape infer.Shape
		if s.Locale.Decimal == 0 && points || isPlain(word, points) {
			return false
		}
		shape.Text(word)
		return shape.Typed()
	}
	return func(dst []byte, value string) []byte {
		if word := strings.TrimSpace(value); infer.MayBeNumber(word) && (kind.IsNumeric() || isLocal(word)) && number(nil, 0, word) == nil {
			return append(dst, encoded...)
		}
		return text.EncodeVerbatim(dst, value)
	}
}

// dateVariantParser reads text where the sample had dates. A time with an offset stays as it is written, as a word does.
func dateVariantParser(order text.DateOrder, arena *column.Arena) text.Parser {
	var respelled []byte
	return func(v *column.Vector, row int, value string) error {
		iso := value
		if !text.IsISO(value) {
			var ok bool
			if respelled, ok = text.NormalizeTime(respelled[:0], value, order); ok {
				iso = column.AsString(respelled)
			}
		}
		switch m, ok := text.ParseMoment(iso); {
		case ok && !m.Zoned:
			v.Strings[row] = arena.Keep(text.EncodeDate(arena.Tail(), m.Wall))
		case text.IsNoNumber(value):
			v.SetNull(row)
		default:
			v.Strings[row] = arena.Keep(text.EncodeText(arena.Tail(), iso))
		}
		return nil
	}
}

func encodeAmongBooleans(dst []byte, value string) []byte {
	if word := strings.TrimSpace(value); strings.EqualFold(word, "true") || strings.EqualFold(word, "false") {
		return variant.AppendBool(dst, len(word) == len("true"))
	}
	return text.EncodeVerbatim(dst, value)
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
