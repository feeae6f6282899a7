package json

import (
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
)

// Table maps JSON values to a table's columns, so that Debezium can reuse the decoder. A path is the keys that lead to a value.
type Table interface {
	// NewParsers returns the parser for the text of a JSON string, and the one for the JSON of any other value.
	NewParsers(path []string, t column.Type, arena *column.Arena) (quoted, bare text.Parser)
	// Unknown is called for a key that the schema lacks, at least the first time that it appears.
	Unknown(path []string)
	// BadValue returns the error for a record, of the given shape, with a value that does not fit its type.
	BadValue(err *format.ValueError, record *infer.Shape) error
}

// TableOf returns the Table whose columns are the keys of each record.
func TableOf(s format.Schema) Table { return plainTable{s} }

type plainTable struct{ schema format.Schema }

func (p plainTable) NewParsers(path []string, t column.Type, arena *column.Arena) (quoted, bare text.Parser) {
	if t.Kind == column.Variant {
		parsers := p.schema.NewVariantParsers(path, t, arena)
		return parsers.Quoted, parsers.Bare
	}
	index := fieldname.Find(p.schema.Columns, path[0])
	if t.Kind == column.Row && p.schema.Open && p.schema.IsInferred(index) {
		return p.inPlaceOfObject(path, arena, text.AppendJSONString), p.inPlaceOfObject(path, arena, func(dst []byte, json string) []byte { return append(dst, json...) })
	}
	parse := p.schema.NewParser(index, t, arena)
	if t.Kind == column.String && t.Sample != nil && t.Sample.Kind.IsNumeric() { // some numbers are in quotes
		return parse, func(v *column.Vector, row int, json string) error { return parse(v, row, withoutTrailingZeros(json)) }
	}
	return parse, parse
}

// withoutTrailingZeros gives the numbers 20.0 and 20 one text. It leaves other JSON as it is.
func withoutTrailingZeros(json string) string {
	if _, fraction, found := strings.Cut(json, "."); !found || strings.Trim(fraction, "0123456789") != "" {
		return json
	}
	return strings.TrimSuffix(strings.TrimRight(json, "0"), ".")
}

// inPlaceOfObject returns the parser of a value where the sample had only objects. The ROW's fields are NULL, and its column.Rest holds the value.
func (p plainTable) inPlaceOfObject(path []string, arena *column.Arena, appendJSON func([]byte, string) []byte) text.Parser {
	return func(v *column.Vector, row int, value string) error {
		fields := v.Children
		if last := len(fields) - 1; v.Type.Fields[last].IsRest() {
			fields[last].Strings[row], fields = arena.Keep(appendJSON(arena.Tail(), value)), fields[:last]
		} else {
			p.schema.Notef("field %s has a value that is no object, which is left out; to read it, give its type as STRING with types =>", strings.Join(path, "."))
		}
		for _, field := range fields {
			field.SetNull(row)
		}
		return nil
	}
}

// Unknown keeps quiet about the fields that a declared ROW leaves out.
func (p plainTable) Unknown(path []string) {
	if p.schema.Inferred != nil && (len(path) == 1 || p.schema.IsInferred(fieldname.Find(p.schema.Columns, path[0]))) {
		p.schema.ReportUnknown(path...)
	}
}

func (p plainTable) BadValue(err *format.ValueError, record *infer.Shape) error {
	record.Object()
	return p.schema.BadValue(fieldname.Find(p.schema.Columns, err.Path[0]), record.Member(err.Path[0]), err)
}
