package csv

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine/column"
)

// Files that were joined, as by cat, have a header among their rows. One that has the table's columns in order is
// skipped by the decoder that meets it. Any other changes the meaning of all later rows, which only the rewriter can follow.

// columnIndex has the index of each column, by its name in lower case.
type columnIndex map[string]int

// find returns the index of the column that a field names, or -1.
func (c columnIndex) find(field string) int {
	if i, ok := c[strings.ToLower(strings.TrimSpace(field))]; ok {
		return i
	}
	return -1
}

// mayBeginHeader reports whether a header may have such a first field, which is given without its quotes.
func (c columnIndex) mayBeginHeader(field string) bool {
	if strings.TrimSpace(field) == "" {
		field = positionalName(0)
	}
	return c.find(field) >= 0
}

// laterHeader is matchHeader for a row below others, where more proof is needed. The row must name every column,
// or nothing but columns. If some column is typed, and so has no words in it, it may also have fewer new names than known ones.
func (s *settings) laterHeader(r row, index columnIndex, typed bool) (columns []int) {
	if s.noHeader || r.filled() < min(2, len(index)) || len(index) == 1 && !typed || !index.mayBeginHeader(s.stripQuotes(r[0])) {
		return nil
	}
	known, words := 0, true
	for _, name := range s.names(r) {
		var value infer.Shape
		value.Text(name)
		if columns = append(columns, index.find(name)); index.find(name) >= 0 {
			known++
		} else {
			words = words && !value.Typed()
		}
	}
	if known == len(r) || words && (known == len(index) && known > 1 || typed && r.filled() == len(r) && 2*known > len(r)) {
		return columns
	}
	return nil
}

// repeats reports whether a row has the names of a header, in any order and with any more.
func (d dialect) repeats(header, r row) bool {
	if header.filled() < 2 || len(r) < len(header) {
		return false
	}
	spelling := func(field string) string { return d.stripQuotes(strings.TrimSpace(field)) }
	if !slices.ContainsFunc(r, func(field string) bool { return strings.EqualFold(spelling(field), spelling(header[0])) }) {
		return false
	}
	names := columnIndex{}
	for i, field := range r {
		names[strings.ToLower(spelling(field))] = i
	}
	return !slices.ContainsFunc(header, func(name string) bool {
		var value infer.Shape
		value.Text(spelling(name))
		return value.Typed() || names.find(spelling(name)) < 0
	})
}

var errHeaderChanges = errors.New("this header has other columns than the first, or another order; to follow it, give header_changes => true")

// nameFilter is a Bloom filter of the first fields that a header may have, by their first and last bytes and their length.
// It also passes every field that may begin with padding.
type nameFilter [256]uint64

func newNameFilter(columns []column.Field) *nameFilter {
	var f nameFilter
	f[' '], f[format.ByteOrderMark[0]] = ^uint64(0), ^uint64(0) // a NUL counts as a space
	for _, c := range columns {
		for _, name := range []string{c.Name, strings.ToLower(c.Name), strings.ToUpper(c.Name)} {
			if name != "" {
				f[name[0]|0x20] |= nameBit(name[len(name)-1], len(name))
			}
		}
	}
	return &f
}

func nameBit(last byte, length int) uint64 { return 1 << ((5*uint(last|0x20) + uint(length)) & 63) }

// passes takes a field's first and last bytes. It passes one that is empty or ends in white space, whatever it is.
func (f *nameFilter) passes(first, last byte, length int) bool {
	return f[first|0x20]&nameBit(last, length) != 0 || last <= ' ' || length == 0
}

// mayBeNoData reports whether a record with such a first field, without its quotes, may be a header or begin with padding.
func (s *settings) mayBeNoData(field string) bool {
	return format.Padding(field) > 0 || !s.noHeader && s.index.mayBeginHeader(field)
}

// countData counts the leading records, of the n after ends[0], that are certainly data.
func (d *decoder) countData(ends []int32, n int) int {
	w, width, quote, names := d.segment.Segment, len(d.fields), d.indexedQuote(), d.firstFields
	for i := range n {
		start, end := ends[i*width]+1, ends[i*width+1]
		quoted := oneIf(w.At(int(start)) == quote)
		start, end = start+quoted, end-quoted
		if names.passes(w.At(int(start)), w.At(int(max(end-1, 0))), int(end-start)) &&
			d.mayBeNoData(strings.TrimSuffix(w.Text(int(start), int(end)), string(rune(d.quote)))) {
			return i
		}
	}
	return n
}

// dataLength returns the length of the lines that text begins with and that are certainly no header.
func (s *settings) dataLength(text string) (length int) {
	for line := range strings.Lines(text) {
		if first := line[oneIf(line[0] == s.quote && len(line) > 1)]; s.firstFields[first|0x20] != 0 || line[0] == s.delimiter {
			field, _, _ := strings.Cut(line, string(rune(s.delimiter)))
			field = s.stripQuotes(strings.TrimRight(field, "\r\n"))
			if (field == "" || s.firstFields.passes(field[0], field[len(field)-1], len(field))) && s.mayBeNoData(field) {
				break
			}
		}
		length += len(line)
	}
	return length
}
