// Package w3c reads the W3C extended log format of IIS and CloudFront, in which a #Fields directive names the columns.
package w3c

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
)

const directive = "#Fields:"

var fields = option.Text(option.Spec{
	Name: "fields", Doc: "The names of the fields, separated by spaces, for lines that come before any `#Fields:` line. The default is the table's columns.",
})

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name:        "w3c",
		Doc:         "Each line has the fields that the last `#Fields:` line named, between tabs or spaces. `-` is NULL.",
		ReadOptions: []option.Spec{fields.Spec, format.Charset.Spec},
		Recognize:   recognize, Infer: inferTable, InfersOptions: true, Sparse: true, Rewrite: rewrite, Open: open,
	}
}

// usualFields returns those of a line that does not carry its own.
func usualFields(s format.Schema, v option.Values) []string {
	if fields.In(v) {
		return strings.Fields(strings.TrimPrefix(fields.Of(v), directive))
	}
	return xslices.Map(s.Columns, func(c column.Field) string { return c.Name })
}

func open(s format.Schema, v option.Values) (format.Format, error) {
	s.Locale.Decimal = '.'
	newSplitter := func(*column.Arena) format.Splitter { return newSplitter(s, usualFields(s, v)).split }
	return format.FieldFormat{Framing: format.Lines{}, Schema: s, NewSplitter: newSplitter}, s.CheckFlat("a W3C log")
}

func recognize(sample format.Sample) bool {
	for line := range sample.Lines() {
		if named := strings.HasPrefix(line, directive); named || line[0] != '#' {
			return named
		}
	}
	return false
}

// inferTable makes a column of every field that a directive of the sample names.
func inferTable(sample format.Sample, s format.Schema, v option.Values) (found format.Inference, _ error) {
	var names, values []string
	add := func(named []string) {
		names = named
		for _, name := range names {
			if fieldname.Find(found.Columns, name) < 0 {
				found.Columns = append(found.Columns, column.Field{Name: strings.Clone(name), Type: typeOf(name).Type()})
			}
		}
	}
	if fields.In(v) {
		add(usualFields(s, v))
	}
	for line := range sample.Lines() {
		if list, ok := strings.CutPrefix(line, directive); ok {
			if add(strings.Fields(list)); found.Options == nil {
				found.AddOption(v, fields.Spec, strings.Clone(strings.Join(names, " ")))
			}
		} else if i := slices.Index(names, timeTaken); i >= 0 && line[0] != '#' {
			if values = cut(values[:0], line, len(names)); len(values) == len(names) && strings.Contains(values[i], ".") {
				found.Columns[fieldname.Find(found.Columns, timeTaken)].Type = column.Double.Type()
			}
		}
	}
	if found.Columns == nil && s.Columns == nil {
		return found, errors.New("no #Fields: line names the columns; give them, as in fields => 'date time c-ip'")
	}
	return found, nil
}

// timeTaken is in milliseconds in IIS, and in seconds with a fraction in CloudFront.
const timeTaken = "time-taken"

func typeOf(name string) column.Kind {
	name = strings.ToLower(name)
	if prefix, rest, _ := strings.Cut(name, "-"); prefix != "x" { // which is for a server's own fields
		switch rest {
		case "status", "substatus", "win32-status", "port", "bytes", "content-len", "range-start", "range-end":
			return column.BigInt
		}
	}
	switch name {
	case "date":
		return column.Date
	case "time":
		return column.Time
	case "time-to-first-byte", "origin-fbl", "origin-lbl", "timestamp":
		return column.Double
	case timeTaken, "timestamp(ms)":
		return column.BigInt
	}
	return column.String
}
