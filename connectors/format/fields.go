package format

import (
	"strings"

	"github.com/segmentio/asm/utf8"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// Fields is the Format of logs whose records are cut into a piece of text for each column.
// Blank records are skipped. As in all logs, bytes that are not UTF-8 become U+FFFD.
type Fields struct {
	Framing
	Schema Schema
	// NewSplitter returns a splitter for one worker, which may build text in the arena.
	NewSplitter func(*column.Arena) Splitter
}

// Splitter fills in the cells that a record has, by the index of their columns, or says why it is malformed.
type Splitter func(record string, cells []Cell) error

// Cell is a column's text. Its zero value is NULL.
type Cell struct {
	Text    string
	Present bool
}

func (f Fields) NewDecoder() Decoder {
	d := &fieldsDecoder{Fields: f, rows: NewRows(f.Schema.WantedTypes()), cells: make([]Cell, len(f.Schema.Columns))}
	d.split = f.NewSplitter(&d.rows.Arena)
	for _, c := range f.Schema.Wanted {
		d.parsers = append(d.parsers, f.Schema.NewParser(c, f.Schema.Columns[c].Type, &d.rows.Arena))
	}
	return d
}

type fieldsDecoder struct {
	Fields
	rows    *Rows
	split   Splitter
	cells   []Cell
	parsers []text.Parser
}

func (d *fieldsDecoder) Decode(in Input, emit func(*column.Chunk) error) (err error) {
	valid := utf8.Valid(in.Data)
	for p := d.rows.Begin(in, emit); p < len(in.Data) && err == nil; {
		data, length := NextRecord(d.Framing, in.Data[p:])
		record := column.AsString(data)
		if !valid {
			record = d.Schema.Repair(record)
		}
		if strings.TrimSpace(record) != "" {
			err = d.read(record, p)
		}
		p += length
	}
	return d.rows.End(err)
}

func (d *fieldsDecoder) read(record string, offset int) error {
	clear(d.cells)
	if cause := d.split(record, d.cells); cause != nil {
		return d.rows.Reject(offset, cause)
	}
	for i, c := range d.Schema.Wanted {
		switch v, cell := d.rows.Columns[i], d.cells[c]; {
		case cell.Present && v.Type.Kind == column.String:
			v.Strings[d.rows.Len] = cell.Text
		case strings.TrimSpace(cell.Text) == "":
			v.SetNull(d.rows.Len)
		default:
			if cause := d.parsers[i](v, d.rows.Len, cell.Text); cause != nil {
				return d.rows.Reject(offset, d.Schema.BadText(c, cell.Text, cause))
			}
		}
	}
	if d.rows.Keep(offset) {
		return d.rows.Flush()
	}
	return nil
}

// Repair puts U+FFFD in place of bytes that are not UTF-8, and says so.
func (s Schema) Repair(record string) string {
	if utf8.Valid(column.AsBytes(record)) {
		return record
	}
	s.Notef("bytes that are not UTF-8 are read as U+FFFD; %s", nameCharset)
	return strings.ToValidUTF8(record, "\ufffd")
}

// BadText returns the cause for a record in which the text of the column at an index does not fit.
func (s Schema) BadText(index int, value string, cause error) error {
	var shape infer.Shape
	shape.Text(value)
	return s.BadValue(index, &shape, InColumn(s.Columns[index].Name, cause))
}

// ClosingQuote returns the offset of the first double quote from p on that no backslash escapes, or -1.
func ClosingQuote(s string, p int) int {
	for from := p; ; p++ {
		n := strings.IndexByte(s[p:], '"')
		if n < 0 {
			return -1
		}
		p += n
		run := p
		for run > from && s[run-1] == '\\' {
			run--
		}
		if (p-run)%2 == 0 {
			return p
		}
	}
}
