package payload

import (
	"context"
	"strings"

	"github.com/segmentio/asm/utf8"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Text views bytes as a STRING, in which any that are not UTF-8 become U+FFFD.
func Text(data []byte) string {
	if utf8.Valid(data) {
		return column.AsString(data)
	}
	return strings.ToValidUTF8(column.AsString(data), "\ufffd")
}

// newRawDecoder makes each payload a row, line breaks and all. Its one column may not be wanted.
func newRawDecoder(t column.Type, wanted int, options option.Values) Decoder {
	var arena column.Arena
	c, charset := column.NewChunk([]column.Type{t}[:wanted]), charsetOf(options)
	set := func(v *column.Vector, row int, payload []byte) {
		switch {
		case payload == nil:
			v.SetNull(row)
		case charset != nil:
			v.Strings[row] = arena.Keep(appendText(arena.Tail(), payload, charset))
		case t.Kind == column.String:
			v.Strings[row] = Text(payload)
		default:
			v.Strings[row] = column.AsString(payload)
		}
	}
	return func(_ context.Context, payloads [][]byte, _ func(int64, error) error, emit engine.Emit) (err error) {
		for first := 0; first < len(payloads) && err == nil; first += c.Len {
			arena.Reset()
			c.Reset(min(column.ChunkRows, len(payloads)-first))
			c.Positions = column.Resized(c.Positions, c.Len)
			for row := range c.Len {
				if c.Positions[row] = int64(first + row); wanted > 0 {
					set(c.Columns[0], row, payloads[first+row])
				}
			}
			err = emit(c)
		}
		return err
	}
}

func newRawEncoder() Encoder {
	var payloads [][]byte
	return func(c *column.Chunk) ([][]byte, error) {
		payloads = column.Resized(payloads, c.Len)
		for row, s := range c.Columns[0].Strings[:c.Len] {
			switch {
			case c.Columns[0].IsNull(row):
				payloads[row] = nil
			case s == "":
				payloads[row] = []byte{}
			default:
				payloads[row] = column.AsBytes(s)
			}
		}
		return payloads, nil
	}
}
