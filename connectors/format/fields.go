package format

import (
	"errors"
	"strings"

	"github.com/segmentio/asm/utf8"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// FieldFormat reads log formats, in which a Splitter cuts each record into text for each column.
// Blank records are skipped, and bytes that are not UTF-8 become U+FFFD.
type FieldFormat struct {
	Framing
	Schema Schema
	// NewSplitter returns a splitter for one worker, which may build text in the arena.
	NewSplitter func(*column.Arena) Splitter
}

// Splitter fills in the cells that a record has, by the index of their columns, or says why it is a stray line.
type Splitter func(record string, cells []Cell) error

// ErrNoRow is a Splitter's result for a line that belongs to the format and holds no data, such as a comment.
var ErrNoRow = errors.New("the line holds no row")

// Cell is a column's text. Its zero value is NULL.
type Cell struct {
	Text    string
	Present bool
}

func (f FieldFormat) NewDecoder() Decoder {
	d := &fieldsDecoder{FieldFormat: f, rows: NewChunkBuilder(f.Schema.WantedTypes()), cells: make([]Cell, len(f.Schema.Columns))}
	d.split = f.NewSplitter(&d.rows.Arena)
	for _, c := range f.Schema.Wanted {
		d.parsers = append(d.parsers, f.Schema.NewParser(c, f.Schema.Columns[c].Type, &d.rows.Arena))
	}
	return d
}

type fieldsDecoder struct {
	FieldFormat
	rows    *ChunkBuilder
	split   Splitter
	cells   []Cell
	parsers []text.Parser
}

func (d *fieldsDecoder) Decode(in Input, emit func(*column.Chunk) error) (err error) {
	valid := utf8.Valid(in.Data)
	for p := d.rows.Begin(in, emit); p < len(in.Data) && err == nil; {
		p += Padding(column.AsString(in.Data[p:]))
		data, length := NextRecord(d.Framing, in.Data[p:])
		record := column.AsString(data)
		if !valid {
			record = d.Schema.ToValidUTF8(record)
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
	if cause := d.split(record, d.cells); errors.Is(cause, ErrNoRow) {
		return nil
	} else if cause != nil {
		return d.rows.Stray(offset, cause)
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
	return d.rows.Add(offset)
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
