package format

import (
	"bytes"
	"iter"
	"strings"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// Sample is excerpts of an input, in order.
type Sample []Excerpt

// Excerpt is whole lines of text. A record of several lines may be cut at either end.
type Excerpt struct {
	Data []byte
	// Name is its file's or stream's, for messages. A file's first excerpt is always AtStart.
	Name string
	// AtStart is set if it begins its file or stream, and AtEnd if nothing can follow it there.
	AtStart, AtEnd bool
}

// Text returns the excerpt without any byte-order mark.
func (s Excerpt) Text() string { return strings.TrimPrefix(column.AsString(s.Data), ByteOrderMark) }

// Inference is the schema and options that a format infers from a sample.
type Inference struct {
	// Columns are ignored if the table has declared its own.
	Columns []column.Field
	// Certain is set if the format fixes their types, which are then never widened.
	Certain bool
	// Plain is set if the text was in no format, so that a query which names other columns needs the sample read again.
	Plain bool
	// Options add to those that were given.
	Options  []option.Given
	Warnings []infer.Warning
}

// AddOption adds an option, unless it was given.
func (i *Inference) AddOption(v option.Values, spec option.Spec, value string) {
	if !spec.In(v) {
		i.Options = append(i.Options, option.Given{Name: spec.Name, Value: value})
	}
}

// AddColumns sets the columns to the fields' inferred types, and adds the options for the locale that their values show.
func (i *Inference) AddColumns(v option.Values, given infer.Locale, fields []*infer.Field) {
	locale := given.Resolve(fields)
	i.Columns, i.Warnings = locale.Columns(fields), append(i.Warnings, locale.Warnings(fields)...)
	if locale.Decimal != given.Decimal {
		i.AddOption(v, DecimalSeparator.Spec, string(rune(locale.Decimal)))
	}
	if locale.Order != given.Order {
		i.AddOption(v, DateOrder.Spec, dateOrders[locale.Order])
	}
}

// Subsample returns about the given number of lines, spread evenly over the sample. A small sample is returned whole.
func (s Sample) Subsample(lines int) (thin Sample) {
	const places, small = 32, 256 << 10
	size := 0
	for _, excerpt := range s {
		size += len(excerpt.Data)
	}
	if size <= small {
		return s
	}
	const fewest = 64 // so that each file shows its header and some rows
	for _, excerpt := range s {
		quota := max(fewest, lines*len(excerpt.Data)/size)
		if _, n := (Lines{}).First(excerpt.Data, quota+1); n <= quota {
			thin = append(thin, excerpt)
			continue
		}
		pieces := max(1, places*len(excerpt.Data)/size)
		thin = append(thin, excerpt.spread(pieces, quota/pieces)...)
	}
	return thin
}

// spread takes some lines at each of several evenly spaced offsets, and at the end of the excerpt if that ends the input.
func (s Excerpt) spread(pieces, lines int) (spread Sample) {
	end, length := 0, 0
	take := func(from, most int) {
		start := max(end, Lines{}.Whole(s.Data[:from]))
		length, _ = Lines{}.First(s.Data[start:], most)
		if end = start + length; bytes.IndexByte(s.Data[end:], '\n') < 0 {
			end = len(s.Data)
		}
		if start < end {
			spread = append(spread, Excerpt{s.Data[start:end], s.Name, s.AtStart && start == 0, s.AtEnd && end == len(s.Data)})
		}
	}
	for i := range pieces {
		take(len(s.Data)*i/pieces, lines)
	}
	if s.AtEnd {
		take(len(s.Data)-length, len(s.Data))
	}
	return spread
}

// Lines yields the lines that are not blank, without the white space around them.
func (s Sample) Lines() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, excerpt := range s {
			for line := range strings.Lines(excerpt.Text()) {
				if line = strings.TrimSpace(line); line != "" && !yield(line) {
					return
				}
			}
		}
	}
}

// Mostly reports whether a test holds for at least half of the first lines.
func (s Sample) Mostly(test func(line string) bool) bool {
	const enough = 200
	passed, tried := 0, 0
	for line := range s.Lines() {
		if test(line) {
			passed++
		}
		if tried++; tried == enough {
			break
		}
	}
	return passed > 0 && 2*passed >= tried
}
