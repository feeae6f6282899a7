package csv

import (
	"slices"
	"strconv"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// decoder first indexes the separators of a segment. It then reads up to 64 regular records side by side, a
// column at a time, which leaves few branches to mispredict. It reads any other record alone.
type decoder struct {
	*settings
	rows      *format.ChunkBuilder
	segmenter format.Segmenter
	fields    []field
	// atHeader is set until the first record of a file has been read.
	atHeader bool
	// wordsFail is set if reading the wanted values is enough to stop lanes at a later header or at padding.
	wordsFail bool

	segment format.Segment
	index   index
	cells   []cell
	// starts and stops are the bounds of one column's text in each lane, without its quotes.
	starts, stops scan.Cursors
	numbers       scan.Numbers
	texts         [scan.LaneCount]string
}

// segmentSize keeps a segment in the fastest cache between the passes over it.
const segmentSize = 16 << 10

// field is a declared column. If it is not wanted it has no vector.
type field struct {
	kind   column.Kind
	vector *column.Vector
	parse  text.Parser
	series text.TimestampCache
}

func (s *settings) NewDecoder() format.Decoder {
	d := &decoder{
		settings:  s,
		rows:      format.NewChunkBuilder(s.schema.WantedTypes()),
		segmenter: format.Segmenter{Framing: s.dialect, Size: segmentSize},
		fields:    make([]field, len(s.schema.Columns)),
	}
	for i, c := range s.schema.Wanted {
		v := d.rows.Columns[i]
		d.fields[c] = field{kind: v.Type.Kind, vector: v, parse: s.schema.NewParser(c, v.Type, &d.rows.Arena)}
		d.wordsFail = d.wordsFail || v.Type.Kind.IsNumeric()
	}
	namesNumber := func(c column.Field) bool {
		return c.Name == "" || c.Name[0] <= '9' || c.Name == s.null || isFloat(c.Name)
	}
	d.wordsFail = d.wordsFail && !s.ignoreErrors && d.fields[0].kind.Layout() != column.Strings && !slices.ContainsFunc(s.schema.Columns, namesNumber)
	return d
}

func isFloat(s string) bool {
	_, err := strconv.ParseFloat(s, 64)
	return err == nil
}

func (d *decoder) Decode(in format.Input, emit func(*column.Chunk) error) error {
	if d.ignoreErrors {
		in = in.Ignoring()
	}
	d.atHeader = in.AtStart && !d.noHeader
	start := d.rows.Begin(in, emit)
	return d.rows.End(d.segmenter.Each(in.Data, start, d.readSegment))
}

func (d *decoder) readSegment(w format.Segment) (err error) {
	d.segment = w
	ends := d.indexSegment()
	for p := 0; p < w.Len && err == nil; {
		for len(ends) > 0 && int(ends[0]) < p-1 {
			ends = ends[1:]
		}
		if n := d.readLanes(ends); n > 0 {
			width := len(d.fields)
			ends, err = ends[n*width:], d.rows.AddAll(w.Offset, int(ends[0])+1, ends[1:][:n*width], width)
			p = int(ends[0]) + 1
		} else if d.isBlank(p) && (len(d.fields) > 1 || d.atHeader) {
			p++
		} else {
			p, err = d.readRecord(p)
		}
	}
	return err
}

func (d *decoder) isBlank(p int) bool {
	return d.segment.At(p) == '\n' || d.segment.Text(p, p+2) == "\r\n"
}
