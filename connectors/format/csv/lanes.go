package csv

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
)

// readLanes reads the records after the line break at ends[0] into the next rows, and returns how
// many it read. It stops at the first that is irregular or has a bad value.
func (d *decoder) readLanes(ends []int32) int {
	if d.atHeader || ends == nil {
		return 0
	}
	n := d.countRegular(ends, min(scan.LaneCount, column.ChunkRows-d.rows.Len))
	if !d.wordsFail {
		n = d.countData(ends, n)
	}
	for i := 0; i < len(d.fields) && n > 0; i++ {
		if f := &d.fields[i]; f.vector != nil {
			d.findBounds(ends[i:], n, i == len(d.fields)-1)
			n = d.readColumn(f, n)
		}
	}
	return n
}

// countRegular counts the leading records that have the right number of fields, up to a limit.
func (d *decoder) countRegular(ends []int32, limit int) int {
	w, width := &d.segment, len(d.fields)
	if d.index.regular && !d.skipEmpty {
		return min(limit, (len(ends)-1)/width)
	}
	for n := range limit {
		if len(ends) <= width {
			return n
		}
		start, end := int(ends[0])+1, int(ends[width])
		if w.At(end) != '\n' || d.skipEmpty && end-start <= width {
			return n
		}
		for _, end := range ends[1:width] {
			if w.At(int(end)) == '\n' {
				return n
			}
		}
		ends = ends[width:]
	}
	return limit
}

// findBounds sets starts and stops for one column of n records. Its first value starts after ends[0].
func (d *decoder) findBounds(ends []int32, n int, last bool) {
	w, width := d.segment.Segment, len(d.fields)
	cutQuotes(w, d.starts[:n], &d.stops, ends, width, d.indexedQuote())
	if last {
		for i := range d.stops[:n] {
			d.stops[i] -= oneIf(w.At(int(max(ends[i*width+1]-1, 0))) == '\r') // an empty first line has no byte before it
		}
	}
}

// cutQuotes stands alone so that its loop keeps everything in registers.
//
//go:noinline
func cutQuotes(w scan.Segment, starts []int32, stops *scan.Cursors, ends []int32, width int, quote byte) {
	k := 0
	for i := range stops[:len(starts)] {
		end, start := ends[k+1], ends[k]+1
		quoted := oneIf(w.At(int(start)) == quote)
		starts[i], stops[i], k = start+quoted, end-quoted, k+width
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}

// readColumn reads n values into a field's next rows, and returns how many fit.
func (d *decoder) readColumn(f *field, n int) int {
	for i := range (scan.FirstLanes(n) &^ d.readPlain(f, n)).All() {
		start, end := int(d.starts[i]), int(d.stops[i])
		c := cell{text: d.segment.Text(start, end)}
		if c.quoted = d.quoting && d.segment.At(end) == d.quote; c.quoted {
			c.text, _ = d.readQuoted(start - 1)
		}
		if d.put(f, d.rows.Len+i, c) != nil {
			return i
		}
	}
	return n
}

// readPlain has the hot loops. It returns the lanes that it read, and leaves out those that may be NULL or need the general parser.
func (d *decoder) readPlain(f *field, n int) (done scan.Lanes) {
	w, row, lanes := d.segment.Segment, d.rows.Len, scan.FirstLanes(n)
	numeric := f.kind.IsInteger() || format.HasFastNumbers(f.vector.Type) && d.schema.Locale.PlainPoints()
	if !numeric || d.null != "" { // an empty field is no number
		lanes = d.filled(n)
	}
	if numeric {
		at := d.starts
		done = format.ReadNumbers(w, &at, lanes, 0, &d.numbers, f.vector, row, &d.rows.Arena)
		if !slices.Equal(at[:n], d.stops[:n]) {
			done &= lanesWhere(n, func(i int) bool { return at[i] == d.stops[i] })
		}
		return done
	}
	texts := d.texts[:n]
	if f.kind == column.String {
		texts = f.vector.Strings[row:][:n]
	}
	if w.Texts(texts, d.starts[:], d.stops[:], 0, 0); d.index.doubled {
		lanes &= lanesWhere(n, func(i int) bool { return strings.IndexByte(texts[i], d.quote) < 0 })
	}
	if f.kind == column.String {
		return lanes
	}
	for from, to := range lanes.Ranges() {
		done |= scan.FirstLanes(f.series.ParseAll(f.parse, f.vector, row+from, texts[from:to])) << from
	}
	return done
}

// filled returns the lanes whose length shows that they are neither empty nor the NULL literal.
func (d *decoder) filled(n int) scan.Lanes {
	null := int32(len(d.null))
	return lanesWhere(n, func(i int) bool {
		length := d.stops[i] - d.starts[i]
		return min(uint32(length), uint32(length^null)) != 0
	})
}

func lanesWhere(n int, test func(lane int) bool) (lanes scan.Lanes) {
	for i := n - 1; i >= 0; i-- {
		lanes += lanes + scan.Lanes(oneIf(test(i&(scan.LaneCount-1))))
	}
	return lanes
}

// index holds the offsets of a segment's separators.
type index struct {
	ends []int32
	// doubled is set if any field has a doubled quote.
	doubled bool
	// regular is set if every record has the right number of fields.
	regular bool
}

// maxIndexedBytes bounds the index's memory. A segment is longer only if one record is.
const maxIndexedBytes = 1 << 20

// indexSegment returns -1 followed by the offset of each separator. It returns nil if the segment must be
// read record by record, because it is too long, is not UTF-8 or has a misplaced quote.
func (d *decoder) indexSegment() []int32 {
	w, width := &d.segment, len(d.fields)
	if w.Len > maxIndexedBytes {
		return nil
	}
	d.index.ends = column.Resized(d.index.ends, 1+w.Len+scan.Padding)
	split := scan.SplitFields(d.index.ends[1:], w.Segment, w.Len, d.delimiter, d.indexedQuote())
	if w.Validate(!split.High); split.Misplaced || !w.Valid {
		return nil
	}
	ends := d.index.ends[:1+split.Separators]
	ends[0] = -1
	// If every width-th separator is a line break and their count is right, no other separator can be one.
	regular := width > 1 && split.Lines*width == split.Separators
	for i := width; i < len(ends) && regular; i += width {
		regular = w.At(int(ends[i])) == '\n'
	}
	d.index.doubled, d.index.regular = split.Doubled, regular
	return ends
}

// indexedQuote returns the quote or, if there is none, a byte that UTF-8 never holds.
func (d dialect) indexedQuote() byte {
	if !d.quoting {
		return 0xff
	}
	return d.quote
}
