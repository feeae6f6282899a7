package payload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine/column"
)

const csvName, csvHeader, jsonName = "csv", "csv.header", "json"

// ofFiles lists the options that make sense only where records follow one another.
var ofFiles = [...]string{"record_start", csvHeader, "csv.skip-lines", "csv.skip-title"}

// textCodec is one of the formats of lines.
type textCodec struct {
	req   connectors.Request
	specs []option.Spec
	codec *records.Codec
}

func bindText(req connectors.Request, specs []option.Spec) (Codec, option.Values, error) {
	codec, err := records.Bind(req, specs, "")
	if err != nil {
		return nil, option.Values{}, err
	}
	for _, s := range slices.Concat(codec.Format.Options, codec.Format.ReadOptions) {
		if s.In(codec.Values) && slices.Contains(ofFiles[:], s.Name) && (s.Name != csvHeader || option.Bool(s).Of(codec.Values)) {
			return nil, option.Values{}, s.Errorf(codec.Values, "is for files, and each message stands alone; remove it")
		}
	}
	return textCodec{req, specs, codec}, codec.Values, nil
}

// IsText reports whether a codec takes payloads for text in UTF-8, or will infer a format of such text.
func IsText(c Codec) bool {
	t, ok := c.(textCodec)
	keepsBytes := ok && len(t.req.Columns) == 1 && t.req.Columns[0].Type.Kind == column.Bytes
	return ok && !keepsBytes && !format.Charset.In(t.codec.Values)
}

func (t textCodec) Reader(s Sample) (Reader, error) {
	take := s.Take
	s.Take = sync.OnceValues(func() ([][]byte, error) {
		payloads, err := take()
		_, named := (option.Spec{Name: "format"}).Find(t.req.Options)
		if binary := checkText(payloads); !format.Charset.In(t.codec.Values) && (errors.Is(binary, errRegistered) || binary != nil && !named) {
			return nil, fmt.Errorf("%s: %w", s.Label, binary)
		}
		return payloads, err
	})
	codec, layout, err := infer(t.codec, s)
	if err == nil && codec.Format.Name == csvName && t.req.Columns == nil {
		codec, layout, err = t.inferWithoutHeader(s)
	}
	if err != nil {
		return Reader{}, err
	}
	info := layout.Describe(s.Label, false)
	text := Text
	if format.Charset.In(codec.Values) {
		text = func(payload []byte) string { return column.AsString(appendText(nil, payload, charsetOf(codec.Values))) }
	}
	project := func(wanted []int) (func() Decoder, error) {
		projection, err := layout.Project(wanted)
		if codec.Format.Name == records.Raw {
			return func() Decoder { return newRawDecoder(info.Columns[0].Type, len(wanted), codec.Values) }, err
		}
		return func() Decoder { return newLineDecoder(projection) }, err
	}
	return Reader{
		Format: codec.Format.Name, Columns: info.Columns, Hidden: info.Hidden, Guess: info.Guess, Updating: info.Updating, Partial: info.Partial, Text: text, Project: project,
	}, nil
}

// inferWithoutHeader keeps the first message from passing for the names of the columns.
func (t textCodec) inferWithoutHeader(s Sample) (*records.Codec, *records.Layout, error) {
	var added []option.Given
	for _, o := range []struct {
		option.Spec
		value string
	}{{option.Spec{Name: "format"}, csvName}, {option.Spec{Name: csvHeader, Aliases: []string{"header"}}, "false"}} {
		if _, given := o.Find(t.req.Options); !given {
			added = append(added, option.Given{Name: o.Name, Value: o.value})
		}
	}
	t.req.Options = slices.Concat(t.req.Options, added)
	codec, err := records.Bind(t.req, t.specs, "")
	if err != nil {
		return nil, nil, err
	}
	codec, layout, err := infer(codec, s)
	t.req.InferenceCache.Options = append(added, t.req.InferenceCache.Options...)
	return codec, layout, err
}

func infer(codec *records.Codec, s Sample) (*records.Codec, *records.Layout, error) {
	codec, err := codec.Infer(records.Sample{Label: s.Label, Key: s.Key, Excerpts: s.windows})
	if err != nil {
		return nil, nil, err
	}
	layout, err := codec.Layout(nil)
	return codec, layout, err
}

func (s Sample) windows(codec *records.Codec) ([]format.Excerpt, error) {
	payloads, err := s.Take()
	if len(payloads) == 0 {
		return nil, err
	}
	var lines []byte
	charset := charsetOf(codec.Values)
	takesArrays := charset == nil && (codec.Format.Name == jsonName || codec.Format.Name == records.Raw) // which it is until one is inferred
	for _, p := range payloads {
		if elements, isArray := json.AppendElements(lines, p); isArray && takesArrays {
			lines = elements
			continue
		}
		start := len(lines)
		if lines = appendLine(lines, p, charset); bytes.HasPrefix(bytes.TrimSpace(lines[start:]), []byte("{")) {
			flatten(lines[start:])
		}
		lines = escapeSyslog(lines, start)
	}
	return []format.Excerpt{{Data: lines, Name: s.Label, AtStart: true}}, nil
}

func (t textCodec) Writer() (Writer, error) {
	t.req.Zone = time.UTC // Flink reads an instant only with Z, and a key's bytes must not depend on the writer's zone
	codec, err := records.Bind(t.req, t.specs, "")
	if err != nil {
		return Writer{}, err
	}
	encoding, err := codec.Encoding()
	if err != nil {
		return Writer{}, err
	}
	newEncoder := newRawEncoder
	if t.codec.Format.Name != records.Raw {
		framing, err := t.codec.Format.Open(format.Schema{Columns: t.req.Columns, Zone: t.req.Zone}, t.codec.Values)
		if err != nil {
			return Writer{}, err
		}
		newEncoder = func() Encoder { return newLineEncoder(encoding, framing) }
	}
	open := func(context.Context, string) (func() Encoder, error) { return newEncoder, nil }
	return Writer{Updating: t.codec.Format.Updating, TakesVariants: t.codec.Format.Name != records.Raw, Open: open}, nil
}

// newLineEncoder has the format write a whole chunk, and cuts that into its records.
func newLineEncoder(encoding format.Encoding, framing format.Framing) Encoder {
	var b buffer
	encode := encoding.NewEncoder()
	return func(c *column.Chunk) (_ [][]byte, err error) {
		if b.data, err = encode(b.data[:0], c); err != nil {
			return nil, err
		}
		b.payloads = b.payloads[:0]
		for rest := b.data; len(rest) > 0; {
			record, length := format.NextRecord(framing, rest)
			b.payloads, rest = append(b.payloads, record), rest[length:]
		}
		if len(b.payloads) != c.Len {
			return nil, fmt.Errorf("%d rows came to %d records; let the format quote line breaks", c.Len, len(b.payloads))
		}
		return b.payloads, nil
	}
}
