package render

import (
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/tuple"
)

// newTupleEncoder returns the encoder for pages that choose which rows to show, and so spell only those.
func (f frame) newTupleEncoder() engine.Encoder {
	return (&rowKeys{result: Result{Columns: f.fields}}).newEncoder()
}

// rowValues are some rows of a result, decoded.
type rowValues struct {
	columns []*column.Vector
	len     int
	open    []bool
	zone    *time.Location
}

// decode uses up the tuples.
func (f frame) decode(tuples [][]byte, open []bool) rowValues {
	columns := column.NewChunk(column.TypesOf(f.fields)).Columns
	tuple.Decode(columns, tuples)
	return rowValues{columns, len(tuples), open, f.zone}
}

func (f frame) read(s snapshot, from, to int64) rowValues { return f.decode(s.tuples(from, to)) }

// appendValue appends a value with all its digits, and unescaped.
func (r rowValues) appendValue(dst []byte, row, column int) []byte {
	return text.Readable{Zone: r.zone}.Append(dst, r.columns[column], row)
}

// widestCell is more bytes than a line of any screen shows.
const widestCell = 4 << 10

// cell returns a value as a table shows it.
func (r rowValues) cell(row, column int, rounds bool) string {
	return cellOf(text.Readable{Zone: r.zone, Rounds: rounds}.Append(nil, r.columns[column], row))
}

func cellOf(value []byte) string { return string(appendCell(nil, value[:min(len(value), widestCell)])) }

// appendValues appends the values of some columns, each behind a separator that escaping would show.
func (r rowValues) appendValues(dst []byte, row int, columns []int) []byte {
	for _, i := range columns {
		dst = r.appendValue(append(dst, 0), row, i)
	}
	return dst
}

// wrapText breaks unescaped text into escaped lines of a width, after a space or punctuation where it can. Tabs become spaces.
func wrapText(line string, columns int) (lines []string) {
	rest := Escape(strings.ReplaceAll(line, "\t", "    "))
	for {
		head := prefixOfWidth(rest, columns)
		if len(head) == len(rest) {
			return append(lines, rest)
		}
		if space := strings.LastIndexByte(head, ' '); space > len(head)/2 {
			head = head[:space+1]
		} else if mark := strings.LastIndexAny(head, "([{,;/&"); mark > len(head)/2 {
			head = head[:mark+1]
		}
		lines, rest = append(lines, strings.TrimRight(head, " ")), rest[len(head):]
	}
}

// prefixOfWidth returns as much of some text as fits a width, and at least a character.
func prefixOfWidth(text string, columns int) string {
	for i, r := range text {
		if columns -= width(string(r)); columns < 0 && i > 0 {
			return text[:i]
		}
	}
	return text
}

// widest returns the width of the widest of some texts.
func widest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return width(slices.MaxFunc(texts, func(a, b string) int { return width(a) - width(b) }))
}
