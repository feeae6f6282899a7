// Package logfmt is the format in which each line is pairs such as level=info msg="it works".
package logfmt

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

// LeadingText is for a log whose pairs follow a prefix.
var LeadingText = option.Bool(option.Spec{
	Name: "leading_text",
	Doc:  "Whether a line of logfmt may begin with other text, such as a time or a message. If not, such a line is a stray line. Inferred unless given.",
})

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name: "logfmt",
		Doc: "Each line is `key=value` pairs between spaces, in any order. A value may be in double quotes, with escapes. " +
			"A missing key and `key=` are NULL, and a key alone is `true`.",
		Extensions:    []string{".logfmt"},
		ReadOptions:   []option.Spec{format.Charset.Spec, format.DateOrder.Spec, format.DecimalSeparator.Spec, LeadingText.Spec},
		Open:          open,
		Recognize:     recognize,
		Infer:         inferTable,
		InfersOptions: true, AllText: true, Sparse: true,
	}
}

func open(s format.Schema, v option.Values) (format.Format, error) {
	s.Locale = format.LocaleOf(v)
	leadingText := LeadingText.Of(v) || !LeadingText.In(v) && s.Inferred == nil // declared columns may have had no sample
	newSplitter := func(arena *column.Arena) format.Splitter {
		rest := slices.IndexFunc(s.Columns, column.Field.IsRest)
		if !slices.Contains(s.Wanted, rest) {
			rest = -1
		}
		return (&splitter{schema: s, line: line{arena: arena, leadingText: leadingText}, known: map[string]int{}, rest: rest}).split
	}
	return format.FieldFormat{Framing: format.Lines{}, Schema: s, NewSplitter: newSplitter}, s.CheckFlat("logfmt")
}

type splitter struct {
	schema format.Schema
	line   line
	known  map[string]int // the column of each key, or -1
	// rest is the index of the column.Rest if that is wanted, or -1, and members holds it while it is built.
	rest    int
	members []byte
}

func (s *splitter) split(record string, cells []format.Cell) error {
	if err := s.line.read(record); err != nil {
		return err
	}
	s.members = s.members[:0]
	for i, p := range s.line.pairs {
		if i >= len(cells) || s.schema.Columns[i].Name != p.key {
			i = s.find(p.key)
		}
		if i >= 0 {
			cells[i] = p.value
		} else if s.rest >= 0 {
			s.members = appendMember(append(s.members, ','), p)
		}
	}
	if len(s.members) > 0 {
		s.members[0] = '{'
		cells[s.rest] = format.Cell{Text: s.line.arena.Keep(append(append(s.line.arena.Tail(), s.members...), '}')), Present: true}
	}
	return nil
}

// appendMember appends a pair as JSON, in which a number or a boolean is itself.
func appendMember(dst []byte, p pair) []byte {
	dst = append(text.AppendJSONString(dst, p.key), ':')
	if !p.value.Present {
		return append(dst, "null"...)
	} else if encoded := text.EncodeVerbatim(dst, p.value.Text)[len(dst):]; variant.Value(column.AsString(encoded)).Class() != variant.Text {
		return append(dst, p.value.Text...)
	}
	return text.AppendJSONString(dst, p.value.Text)
}

func (s *splitter) find(key string) int {
	const mostKnown = 10_000
	i, ok := s.known[key]
	if !ok {
		if i = fieldname.Find(s.schema.Columns, key); i < 0 && s.rest < 0 {
			s.schema.ReportUnknown(key)
		}
		if len(s.known) < mostKnown {
			s.known[string(column.AsBytes(key))] = i
		}
	}
	return i
}

// recognize is stricter than the decoder, since most text has an = somewhere.
func recognize(sample format.Sample) bool {
	l := line{arena: &column.Arena{}}
	return sample.Mostly(func(record string) bool {
		return l.read(record) == nil && l.valued >= 2 && l.valued > 2*(len(l.pairs)-l.valued) && !l.pairs[0].alone
	})
}

// mostlyProse reports whether most of the lines that have pairs begin with other text.
func mostlyProse(sample format.Sample) bool {
	l, lead := line{arena: &column.Arena{}}, 0
	for record := range sample.Lines() {
		l.arena.Reset()
		if err := l.read(record); err == nil {
			lead--
		} else if errors.Is(err, errProse) {
			lead++
		}
	}
	return lead > 0
}

func inferTable(sample format.Sample, s format.Schema, v option.Values) (found format.Inference, _ error) {
	var records infer.Shape
	l := line{arena: &column.Arena{}, leadingText: LeadingText.Of(v)}
	if !LeadingText.In(v) && mostlyProse(sample) {
		l.leadingText = true
		found.AddOption(v, LeadingText.Spec, "true")
	}
	for record := range sample.Lines() {
		l.arena.Reset()
		if l.read(s.ToValidUTF8(record)) != nil {
			continue
		}
		records.Object()
		for _, p := range l.pairs {
			records.Member(p.key).Text(p.value.Text)
		}
	}
	if len(records.Fields()) == 0 && s.Columns == nil {
		return found, errors.New("no line is key=value pairs, as logfmt is")
	}
	found.AddColumns(v, format.LocaleOf(v), records.Fields())
	return found, nil
}
