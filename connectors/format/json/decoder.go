package json

import (
	"errors"
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Format reads JSON Lines.
type Format struct {
	format.Lines
	Schema                      format.Schema
	Table                       Table
	IgnoreErrors, FailOnMissing bool
}

// Check reports a wanted column whose type JSON cannot hold.
func (f Format) Check() error {
	for _, i := range f.Schema.Wanted {
		if c := f.Schema.Columns[i]; !readable(c.Type) {
			return fmt.Errorf("column %s: JSON cannot be read as %s", column.QuoteName(c.Name), c.Type)
		}
	}
	return nil
}

func readable(t column.Type) bool {
	if !xslices.Every(t.Fields, func(f column.Field) bool { return readable(f.Type) }) {
		return false
	} else if t.Kind == column.Map {
		return text.NewParser(t.Fields[0].Type, nil) != nil
	}
	return t.Kind.IsNested() || t.Kind == column.Variant || text.NewParser(t, nil) != nil
}

func (f Format) NewDecoder() format.Decoder {
	d := &decoder{
		Format:    f,
		rows:      format.NewChunkBuilder(f.Schema.WantedTypes()),
		segmenter: format.Segmenter{Framing: f.Lines, Size: segmentSize},
	}
	vectors := make([]*column.Vector, len(f.Schema.Columns))
	for i, c := range f.Schema.Wanted {
		vectors[c] = d.rows.Columns[i]
	}
	d.record = d.newObject(nil, f.Schema.Columns, vectors)
	d.lanes = &laneReader{decoder: d}
	return d
}

// decoder reads each record in one pass, guided by the types of the wanted columns. Its methods
// take the offset at which a value starts, and return the offset after it.
type decoder struct {
	Format
	reader
	rows      *format.ChunkBuilder
	segmenter format.Segmenter
	indexer   scan.JSONIndexer
	record    *object

	lanes *laneReader
	// After lanes fail or do not pay, pause groups of lines are read one by one. backoff is the length of the next pause.
	pause, backoff int
}

func (d *decoder) Decode(in format.Input, emit func(*column.Chunk) error) error {
	if d.IgnoreErrors {
		in = in.Ignoring()
	}
	start := d.rows.Begin(in, emit)
	return d.rows.End(d.segmenter.Each(in.Data, start, d.readSegment))
}

const (
	// segmentSize is large enough for wide records to fill all lanes.
	segmentSize = 128 << 10
	// minLanes is the fewest lines that are worth reading side by side.
	minLanes = 8
	// maxBackoff is the most groups of lines that are read one by one before lanes are tried again.
	maxBackoff = 256
)

func (d *decoder) readSegment(w format.Segment) (err error) {
	d.reader = reader{w.Segment, d.indexer.Index(w.Segment, w.Len), &d.rows.Arena}
	w.Validate(d.indexer.ASCII)
	for p, ends := 0, d.indexer.LineEnds; len(ends) > 0 && err == nil; {
		n := min(len(ends), scan.LaneCount, column.ChunkRows-d.rows.Len)
		next := int(ends[n-1]) + 1
		if !w.Valid || n < minLanes || !d.tryLanes(p, ends[:n]) {
			err = d.readLines(&w, p, next)
		} else {
			err = d.rows.AddAll(w.Offset, p, ends[:n], 1)
		}
		p, ends = next, ends[n:]
	}
	return err
}

// tryLanes reads lines side by side, and reports whether it did. It backs off exponentially while that fails or is slower.
func (d *decoder) tryLanes(p int, ends []int32) bool {
	if d.pause > 0 {
		d.pause--
		return false
	}
	ok := d.lanes.read(p, ends)
	if ok && d.lanes.gain > 0 {
		d.backoff /= 2
	} else {
		d.pause, d.backoff = d.backoff, min(2*d.backoff+1, maxBackoff)
	}
	return ok
}

// readLines reads the lines between two offsets one by one.
func (d *decoder) readLines(w *format.Segment, from, to int) error {
	for p, end := from, 0; p < to; p = end + 1 {
		p += format.Padding(w.Text(p, to))
		if end = d.space(p); w.At(end) == '\n' {
			continue
		}
		var err error
		if end, err = d.readRecord(end); err != nil || !w.IsUTF8(p, end) {
			end = p + strings.IndexByte(w.Text(p, w.Len), '\n')
			if isStray(w.Text(p, end)) {
				err = d.rows.Stray(w.Offset+p, errNotObject)
			} else {
				err = d.rows.Reject(w.Offset+p, d.cause(w, p, end, err))
			}
		} else {
			err = d.rows.Add(w.Offset + p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errNotObject = errors.New("the record is not a JSON object, as the json format needs; format => 'raw' reads any line")

// isStray tells a line of other text from broken records: one that has lost its start or its end, or an array of them.
func isStray(line string) bool {
	line = strings.TrimSpace(strings.TrimPrefix(line, format.ByteOrderMark))
	lostStart := strings.HasSuffix(line, "}") && strings.Contains(line, `"`) && strings.Count(line, "}") > strings.Count(line, "{")
	return !lostStart && line != "{" && !opensObject(strings.TrimLeft(line, "["+whiteSpace))
}

func (d *decoder) readRecord(p int) (int, error) {
	if d.At(p) != '{' {
		return p, errNotObject
	}
	p, err := d.readObject(d.record, p, d.rows.Len)
	if err != nil {
		return p, err
	}
	if p = d.space(p); d.At(p) != '\n' {
		return p, expected("the end of the line", p)
	}
	return p, nil
}

// cause returns the error for a bad record. If a value does not fit its type, the Table words the error.
func (d *decoder) cause(w *format.Segment, p, end int, err error) error {
	value, ok := errors.AsType[*format.ValueError](err)
	if !ok || errors.Is(err, errMissing) || !w.IsUTF8(p, end) {
		return explain(w, p, end, err)
	}
	var record infer.Shape
	_, _ = d.observe(&record, d.space(p), 0) // the values before any syntax error are enough
	return d.Table.BadValue(value, &record)
}

// explain returns the error message for a bad record, which runs from p up to end.
func explain(w *format.Segment, p, end int, err error) error {
	if !w.IsUTF8(p, end) {
		return format.ErrNotUTF8
	}
	syntax, ok := errors.AsType[*syntaxError](err)
	if !ok {
		return err
	}
	found := "the line ends"
	if rest := strings.TrimSpace(w.Text(syntax.at, end)); rest != "" {
		found = "found " + text.Quote(w.Text(syntax.at, end))
	}
	return fmt.Errorf("malformed JSON at byte %d: expected %s, but %s", syntax.at-p+1, syntax.expected, found)
}
