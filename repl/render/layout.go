package render

import (
	"slices"
	"time"

	"github.com/olekukonko/tablewriter/tw"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/csv"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// layout is how a result's rows become text, in one format.
type layout struct {
	format.Encoding
	frame frame // of a table
	shown int   // the chunk's columns that print
	signs bool  // whether the column _op leads them
}

func newLayout(columns []column.Field, o Options) (l layout, err error) {
	if l.shown, l.signs = len(columns), o.Emit == Changes; l.signs {
		columns = slices.Insert(slices.Clone(columns), 0, column.Field{Name: "_op", Type: column.String.Type()})
	}
	schema := format.Schema{Columns: columns, Zone: o.Zone}
	switch o.Format {
	case CSV:
		l.Encoding, err = csv.Definition().Encode(schema, option.Values{})
	case JSONL:
		l.Encoding, err = json.Definition().Encode(schema, option.Values{})
	default:
		l.frame = newFrame(columns, o.Format == Markdown)
		l.NewEncoder = func() engine.Encoder { return (&cellEncoder{zone: o.Zone, markdown: o.Format == Markdown}).encode }
	}
	return l, err
}

// newEncoder returns an encoder that writes a row as often as it is added or removed.
func (l layout) newEncoder() engine.Encoder {
	encode, signs := l.NewEncoder(), column.NewVector(column.String.Type(), 0)
	var shown column.Chunk
	return func(dst []byte, c *column.Chunk) ([]byte, error) {
		shown.Len, shown.Columns, shown.Weights = c.Len, shown.Columns[:0], shown.Weights[:0]
		for _, weight := range c.Weights {
			shown.Weights = append(shown.Weights, max(weight, -weight))
		}
		if l.signs {
			signs.Reset(c.Len)
			for row := range c.Len {
				if signs.Strings[row] = "+"; c.Weight(row) < 0 {
					signs.Strings[row] = "-"
				}
			}
			shown.Columns = append(shown.Columns, signs)
		}
		shown.Columns = append(shown.Columns, c.Columns[:l.shown]...)
		return encode(dst, &shown)
	}
}

func newFrame(columns []column.Field, markdown bool) frame {
	f, cells := frame{markdown: markdown}, cellEncoder{markdown: markdown}
	for i, c := range columns {
		if c.IsRest() {
			f.rests++
			continue
		}
		align := tw.AlignLeft
		if kind := c.Type.Usual().Kind; kind.IsNumeric() {
			align, f.numbers = tw.AlignRight, append(f.numbers, i)
		} else if kind == column.String || kind == column.Boolean {
			f.words = append(f.words, i)
		}
		f.names, f.aligns = append(f.names, string(cells.escape(nil, []byte(c.Name)))), append(f.aligns, align)
	}
	return f
}

// cellEncoder writes the rows of a table.
type cellEncoder struct {
	zone           *time.Location
	markdown       bool
	value, escaped []byte
}

func (e *cellEncoder) encode(dst []byte, c *column.Chunk) ([]byte, error) {
	for row := range c.Len {
		for range c.Weight(row) {
			for _, v := range c.Columns {
				e.value = text.Readable{Zone: e.zone}.Append(e.value[:0], v, row)
				dst = append(e.escape(dst, e.value), cellEnd...)
			}
			dst = append(dst[:len(dst)-len(cellEnd)], rowEnd...)
		}
	}
	return dst, nil
}

func (e *cellEncoder) escape(dst, value []byte) []byte {
	if !e.markdown {
		return appendCell(dst, value)
	}
	e.escaped = appendCell(e.escaped[:0], value)
	return appendMarkdown(dst, e.escaped)
}
