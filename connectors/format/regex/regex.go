// Package regex is the format in which a pattern's named groups are the columns.
package regex

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/function/regex"
)

// Pattern is the option that gives the columns.
var Pattern = format.Pattern(option.Spec{Name: "pattern", Required: true, Doc: "The pattern of a record, with a named group `(?P<name>...)` for each column."})

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name: "regex",
		Doc:  "Each record matches a pattern, whose named groups are the columns. A group that takes no part in the match is NULL.",
		ReadOptions: []option.Spec{
			Pattern.Spec, format.RecordStart.Spec, format.Charset.Spec, format.DateOrder.Spec, format.DecimalSeparator.Spec,
		},
		Open:          open,
		Infer:         inferTable,
		InfersOptions: true,
	}
}

// splitter cuts records, for one worker. Several groups may have one name, and then the last that matched counts.
type splitter struct {
	matcher *regex.Matcher
	columns []int // by group, or -1
	noMatch error
}

// newSplitter checks that the pattern has a group for each column.
func newSplitter(columns []column.Field, v option.Values) (splitter, error) {
	pattern := Pattern.Of(v)
	matcher, err := regex.Compile(pattern.String())
	s := splitter{matcher: matcher, noMatch: errors.New("the record does not match the pattern")}
	if !format.RecordStart.In(v) {
		s.noMatch = fmt.Errorf("%w; if it continues the line before, give record_start => 'a pattern for first lines'", s.noMatch)
	}
	for _, name := range pattern.SubexpNames() {
		s.columns = append(s.columns, fieldname.Find(columns, name))
	}
	for i, c := range columns {
		if !slices.Contains(s.columns, i) {
			return s, Pattern.Errorf(v, "has no group for the column %s; add (?P<%s>...)", column.QuoteName(c.Name), c.Name)
		}
	}
	return s, err
}

func (s splitter) split(record string, cells []format.Cell) error {
	if !s.matcher.Find(record) {
		return s.noMatch
	}
	for group, c := range s.columns {
		if value, took := s.matcher.Group(group); took && c >= 0 {
			cells[c] = format.Cell{Text: value, Present: true}
		}
	}
	return nil
}

func open(s format.Schema, v option.Values) (format.Format, error) {
	if _, err := newSplitter(s.Columns, v); err != nil {
		return nil, err
	}
	s.Locale = format.LocaleOf(v)
	newSplitter := func(*column.Arena) format.Splitter {
		cut, _ := newSplitter(s.Columns, v) // which has just succeeded
		return cut.split
	}
	return format.FieldFormat{Framing: format.FramingOf(v), Schema: s, NewSplitter: newSplitter}, s.CheckFlat("a group")
}

// sampled bounds the bytes that are matched for inference, since matching is slow.
const sampled = 256 << 10

func inferTable(sample format.Sample, s format.Schema, v option.Values) (found format.Inference, _ error) {
	columns := s.Columns
	for _, name := range Pattern.Of(v).SubexpNames() {
		if s.Columns == nil && name != "" && !slices.ContainsFunc(columns, func(c column.Field) bool { return strings.EqualFold(c.Name, name) }) {
			columns = append(columns, column.Field{Name: name})
		}
	}
	if len(columns) == 0 {
		return found, Pattern.Errorf(v, "has no named group to make a column of; write one as (?P<name>...)")
	}
	cut, err := newSplitter(columns, v)
	if err != nil {
		return found, err
	}
	fields, cells, framing := make([]*infer.Field, len(columns)), make([]format.Cell, len(columns)), format.FramingOf(v)
	for i, c := range columns {
		fields[i] = &infer.Field{Name: c.Name}
	}
	for _, excerpt := range sample {
		data := column.AsBytes(excerpt.Text())
		for p := 0; p < min(len(data), sampled/len(sample)); {
			record, length := format.NextRecord(framing, data[p:])
			clear(cells)
			if cut.split(column.AsString(record), cells) == nil {
				for i, cell := range cells {
					fields[i].Text(cell.Text)
				}
			}
			p += length
		}
	}
	found.AddColumns(v, format.LocaleOf(v), fields)
	return found, nil
}
