package render

import (
	"slices"

	"github.com/olekukonko/tablewriter/tw"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/csv"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

// layout is how a result's rows are encoded for their page: as text in its format, or as tuples.
type layout struct {
	format.Encoding
	frame frame
	shown int // the chunk's columns that print
}

func newLayout(console *Console, r Result, o Options) (l layout, err error) {
	l.shown, l.frame = len(r.Columns), newFrame(r, o)
	schema := format.Schema{Columns: l.frame.fields, Zone: o.Zone}
	switch {
	case o.Format == CSV:
		l.Encoding, err = csv.Definition().Encode(schema, option.Values{})
	case o.Format == JSONL:
		l.Encoding, err = json.Definition().Encode(schema, option.Values{})
	case o.printsCells(console, r):
		spelling := text.Readable{Zone: o.Zone, Rounds: o.Format == Table && console.IsTerminal()}
		l.NewEncoder = func() engine.Encoder { return (&cellEncoder{spelling: spelling, markdown: l.frame.markdown}).encode }
	default:
		l.NewEncoder, err = l.frame.newTupleEncoder, l.frame.check(o.Format)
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
		if l.frame.signs {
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

func newFrame(r Result, o Options) frame {
	f := frame{fields: r.Columns, key: r.Key, zone: o.Zone, signs: o.Emit == Changes, markdown: o.Format == Markdown}
	if f.signs {
		f.fields, f.key = slices.Insert(slices.Clone(f.fields), 0, column.Field{Name: "_op", Type: column.String.Type()}), nil
	}
	cells := cellEncoder{markdown: f.markdown}
	for _, c := range f.fields {
		align := tw.AlignLeft
		if c.IsRest() {
			break
		} else if c.Type.Usual().Kind.IsNumeric() {
			align = tw.AlignRight
		}
		f.names, f.aligns = append(f.names, string(cells.escape(nil, []byte(c.Name)))), append(f.aligns, align)
	}
	if f.named = len(f.names); f.named > 0 {
		f.roles = rolesOf(f.fields[:f.named], xslices.Filter(f.key, func(i int) bool { return i < f.named }))
	}
	return f
}

// cellEncoder writes the rows of a table.
type cellEncoder struct {
	spelling       text.Readable
	markdown       bool
	value, escaped []byte
}

func (e *cellEncoder) encode(dst []byte, c *column.Chunk) ([]byte, error) {
	for row := range c.Len {
		for range c.Weight(row) {
			for _, v := range c.Columns {
				e.value = e.spelling.Append(e.value[:0], v, row)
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
