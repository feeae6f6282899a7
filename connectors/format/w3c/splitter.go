package w3c

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
)

// splitter cuts lines, for one worker.
type splitter struct {
	schema format.Schema
	usual  []string
	// layouts is by the fields that a line carries, which are none for the usual ones.
	layouts map[string]*layout
	values  []string
}

// layout says where things are in the lines that have one list of fields.
type layout struct {
	names []string
	// wanted has the place of each wanted column, or -1.
	wanted []int
	// numeric has the places of numbers, dates and times, by which a line of another format is told.
	numeric []int
}

func newSplitter(s format.Schema, usual []string) *splitter {
	return &splitter{schema: s, usual: usual, layouts: map[string]*layout{}}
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
	l := s.layoutOf(carried)
	if s.values = cut(s.values[:0], line, len(l.names)); len(s.values) < len(l.names) {
		return fmt.Errorf("expected %d fields but found %d", len(l.names), len(s.values))
	}
	for _, at := range l.numeric {
		if value := strings.TrimPrefix(s.values[at], `"`); value != "" && value[0] != '-' && value[0]-'0' > 9 {
			return fmt.Errorf("expected %s, but found %s", l.names[at], text.Quote(s.values[at]))
		}
	}
	for i, c := range s.schema.Wanted {
		if at := l.wanted[i]; at >= 0 && s.values[at] != "-" && s.values[at] != "" {
			cells[c] = format.Cell{Text: unquote(s.values[at]), Present: true}
		}
	}
	return nil
}

func (s *splitter) layoutOf(carried string) *layout {
	const mostKept = 64
	if l := s.layouts[carried]; l != nil {
		return l
	} else if len(s.layouts) == mostKept {
		clear(s.layouts)
	}
	l := &layout{names: s.usual}
	if carried = strings.Clone(carried); carried != "" {
		l.names = strings.Fields(carried)
	}
	for at, name := range l.names {
		if c := fieldname.Find(s.schema.Columns, name); c < 0 {
			s.schema.ReportUnknown(name)
		} else if typeOf(name) != column.String && s.schema.Columns[c].Type.Kind != column.String {
			l.numeric = append(l.numeric, at)
		}
	}
	for _, c := range s.schema.Wanted {
		l.wanted = append(l.wanted, slices.IndexFunc(l.names, func(name string) bool { return strings.EqualFold(name, s.schema.Columns[c].Name) }))
	}
	s.layouts[carried] = l
	return l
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
