package csv

import (
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// matchHeader returns, for each of a row's fields, the index of the column that it names or -1. It returns nil unless the row is a header: it
// names every column, or only columns. Inferred columns may be incomplete, so for them half of the fields is enough.
func (s *settings) matchHeader(header row) (columns []int) {
	known := 0
	for _, name := range s.names(header) {
		i := s.index.find(name)
		if i >= 0 && strings.TrimSpace(header[len(columns)]) != "" {
			known++
		}
		columns = append(columns, i)
	}
	switch filled := header.filled(); {
	case s.noHeader || known == 0:
	case known == len(s.schema.Columns), known == filled && (known > 1 || s.schema.Inferred != nil), s.schema.Inferred != nil && 2*known >= filled:
		return columns
	}
	return nil
}

// preamble is the start of a file, before its first row of values.
type preamble struct {
	length int
	// above counts the lines before the header, and title is the first that is not blank.
	above int
	title string
	// header is nil if there is none. columns is the result of matchHeader.
	header  row
	columns []int
}

// findPreamble reports false if it needs more of the text.
func (s *settings) findPreamble(all string, atEnd bool) (o preamble, ok bool) {
	if _, lines := (format.Lines{}).First(column.AsBytes(all), max(s.skip, 1)); lines < max(s.skip, 1) && !atEnd {
		return o, false
	}
	start := len(all) - len(s.afterSkipped(all))
	o = preamble{length: start, above: strings.Count(all[:start], "\n")}
	title := ""
	for p, seen := start, 0; p < len(all) || !atEnd; {
		r, next := s.cutRow(nil, all, p, atEnd)
		if next < 0 {
			return o, false
		}
		columns := s.matchHeader(r)
		if columns != nil || s.header && !s.title && !r.blank() {
			return preamble{next, strings.Count(all[:p], "\n"), title, r, columns}, true
		}
		if !r.blank() {
			seen++
		}
		if seen == maxTitleRows || seen > 0 && !s.title || s.noHeader || next > maxQuotedBytes {
			break
		} else if title == "" && r.filled() > 0 {
			title = strings.TrimRight(all[p:next], "\r\n"+string(rune(s.delimiter)))
		}
		p = next
	}
	if s.header && s.title { // no row spells the names, so the first is the header
		untitled := *s
		untitled.title = false
		return untitled.findPreamble(all, atEnd)
	}
	return o, true
}

// inOrder reports whether a file has the table's columns and no others.
func (s *settings) inOrder(o preamble) bool {
	for i, c := range o.columns {
		if c != i {
			return false
		}
	}
	return o.columns == nil || len(o.columns) == len(s.schema.Columns) || s.ragged && s.mayLack(len(o.columns))
}

// mayLack reports whether no header has named a column from an index on, so that a ragged row may end there.
func (s *settings) mayLack(from int) bool {
	for i := from; i < len(s.schema.Columns); i++ {
		if s.schema.Columns[i].Name != positionalName(i) {
			return false
		}
	}
	return true
}
