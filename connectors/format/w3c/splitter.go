package w3c

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
)

// splitter cuts lines, for one worker.
type splitter struct {
	schema format.Schema
	usual  []string
	// places has the place in a line of each wanted column, or -1, and then the number of fields.
	// It is by the fields that a line carries, which are none for the usual ones.
	places map[string][]int
	values []string
}

func newSplitter(s format.Schema, usual []string) *splitter {
	return &splitter{schema: s, usual: usual, places: map[string][]int{}}
}

var errNewFields = errors.New("a message cannot change the fields of those after it; give all the names in the option fields")

func (s *splitter) split(line string, cells []format.Cell) error {
	carried := ""
	if line[0] == '#' {
		list, isDirective := strings.CutPrefix(line, directive)
		var isEntry bool
		if carried, line, isEntry = strings.Cut(list, entryMark); isDirective && !isEntry && !slices.Equal(strings.Fields(list), s.usual) {
			return errNewFields // only messages are not rewritten
		} else if !isDirective || !isEntry {
			return format.ErrNoRow
		}
	}
	places := s.placesOf(carried)
	width := places[len(places)-1]
	if s.values = cut(s.values[:0], line, width); len(s.values) < width {
		return fmt.Errorf("expected %d fields but found %d", width, len(s.values))
	}
	for i, c := range s.schema.Wanted {
		if at := places[i]; at >= 0 && s.values[at] != "-" && s.values[at] != "" {
			cells[c] = format.Cell{Text: unquote(s.values[at]), Present: true}
		}
	}
	return nil
}

func (s *splitter) placesOf(carried string) []int {
	const mostKept = 64
	places, ok := s.places[carried]
	if ok {
		return places
	} else if len(s.places) == mostKept {
		clear(s.places)
	}
	names := s.usual
	if carried != "" {
		names = strings.Fields(carried)
	}
	for _, name := range names {
		if infer.Find(s.schema.Columns, name) < 0 {
			s.schema.ReportUnknown(name)
		}
	}
	for _, c := range s.schema.Wanted {
		places = append(places, slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, s.schema.Columns[c].Name) }))
	}
	places = append(places, len(names))
	s.places[strings.Clone(carried)] = places
	return places
}

// cut appends a line's first fields, up to a number. If it has no tabs, spaces outside double quotes separate them.
func cut(values []string, line string, most int) []string {
	separator := byte('\t')
	if strings.IndexByte(line, separator) < 0 {
		separator = ' '
	}
	for len(values) < most {
		from := 0
		if separator == ' ' && strings.HasPrefix(line, `"`) {
			from = quotedLength(line)
		}
		n := strings.IndexByte(line[from:], separator)
		if n < 0 {
			return append(values, line)
		}
		values, line = append(values, line[:from+n]), line[from+n+1:]
	}
	return values
}

// quotedLength returns the length of the string that s begins with, in which a quote is doubled, or 0 if it is not closed.
func quotedLength(s string) (n int) {
	for n < len(s) && s[n] == '"' {
		end := strings.IndexByte(s[n+1:], '"')
		if end < 0 {
			return 0
		}
		n += end + 2
	}
	return n
}

func unquote(s string) string {
	if s[0] != '"' || quotedLength(s) != len(s) {
		return s
	}
	return strings.ReplaceAll(s[1:len(s)-1], `""`, `"`)
}
