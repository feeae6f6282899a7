package csv

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

func encode(schema format.Schema, v option.Values) (format.Encoding, error) {
	s, err := newSettings(schema, v)
	if err != nil {
		return format.Encoding{}, err
	}
	encoding := format.Encoding{NewEncoder: func() engine.Encoder { return s.newEncoder(escapeFormulas.Of(v)).encode }}
	if !s.noHeader {
		names := &column.Chunk{Len: 1}
		for _, c := range schema.Columns {
			names.Columns = append(names.Columns, column.VectorOf(column.String.Type(), c.Name))
		}
		encoding.Header, err = encoding.NewEncoder()(nil, names)
	}
	return encoding, err
}

type encoder struct {
	*settings
	// needsQuotes marks the bytes that a bare field cannot hold.
	needsQuotes [256]bool
	// bareNumbers is set if no number, date or time can need quotes.
	bareNumbers    bool
	escapeFormulas bool
	scratch        []byte
	err            error
}

func (s *settings) newEncoder(escapeFormulas bool) *encoder {
	e := &encoder{settings: s, escapeFormulas: escapeFormulas, bareNumbers: s.null == "" && !s.needsQuoting("0123456789+-.: E Z NaN Infinity")}
	for c := range e.needsQuotes {
		e.needsQuotes[c] = s.needsQuoting(string([]byte{byte(c)}))
	}
	return e
}

func (e *encoder) encode(dst []byte, c *column.Chunk) ([]byte, error) {
	e.err = nil
	dst, err := format.AppendLines(dst, c, e.appendRow)
	return dst, cmp.Or(err, e.err)
}

func (e *encoder) appendRow(dst []byte, c *column.Chunk, row int) []byte {
	for i, v := range c.Columns {
		if i > 0 {
			dst = append(dst, e.delimiter)
		}
		switch kind := v.Type.Kind; {
		case v.IsNull(row) || kind == column.Null:
			dst = append(dst, e.null...)
		case kind == column.Variant:
			dst = e.appendVariant(dst, variant.Value(v.Strings[row]), v.Type.Sample)
		case kind == column.String:
			dst = e.appendText(dst, v.Strings[row])
		case e.bareNumbers && kind.IsInteger():
			dst = strconv.AppendInt(dst, v.Ints[row], 10)
		case e.bareNumbers && (kind.IsNumeric() || kind.Layout() == column.Ints):
			dst = text.AppendZoned(dst, v, row, e.schema.Zone)
		default:
			e.scratch = e.appendValue(e.scratch[:0], v, row)
			dst = e.appendField(dst, column.AsString(e.scratch))
		}
	}
	return dst
}

func (e *encoder) appendText(dst []byte, s string) []byte {
	if e.escapeFormulas && isFormula(s) {
		e.scratch = append(append(e.scratch[:0], '\''), s...)
		s = column.AsString(e.scratch)
	}
	return e.appendField(dst, s)
}

func (e *encoder) appendVariant(dst []byte, v variant.Value, sample *column.Type) []byte {
	switch {
	case v.IsNumber() && e.bareNumbers:
		return text.AppendVariant(dst, v, sample)
	case v.IsNumber():
		e.scratch = text.AppendVariant(e.scratch[:0], v, sample)
		return e.appendField(dst, column.AsString(e.scratch))
	case v.Class() == variant.Boolean:
		return e.appendField(dst, strconv.FormatBool(v.Bool()))
	}
	return e.appendText(dst, v.Text())
}

// isFormula reports whether a spreadsheet might evaluate a field. Some trim it first.
func isFormula(s string) bool {
	s = strings.TrimLeft(s, " \t\r\n")
	return s != "" && strings.IndexByte("=+-@", s[0]) >= 0
}

func (e *encoder) appendValue(dst []byte, v *column.Vector, row int) []byte {
	switch v.Type.Kind {
	case column.Boolean:
		return strconv.AppendBool(dst, v.Bools[row])
	case column.Bytes:
		return base64.StdEncoding.AppendEncode(dst, column.AsBytes(v.Strings[row]))
	}
	return text.AppendZoned(dst, v, row, e.schema.Zone)
}

// appendField appends s, in quotes if it would otherwise be read as something else.
func (e *encoder) appendField(dst []byte, s string) []byte {
	special := e.holdsSpecial(s)
	switch {
	case special && !e.quoting:
		e.err = fmt.Errorf("%s cannot be written without quotes; remove 'csv.disable-quote-character'", text.Quote(s))
		return dst
	case !e.quoting || !special && s != "" && s != e.null:
		return append(dst, s...)
	}
	dst = append(dst, e.quote)
	for n := strings.IndexByte(s, e.quote); n >= 0; n = strings.IndexByte(s, e.quote) {
		dst, s = append(append(dst, s[:n+1]...), e.quote), s[n+1:]
	}
	return append(append(dst, s...), e.quote)
}

func (e *encoder) holdsSpecial(s string) bool {
	for i := range len(s) {
		if e.needsQuotes[s[i]] {
			return true
		}
	}
	return false
}
