package payload

import (
	"cmp"
	"context"
	"slices"

	"github.com/streamsql/streamsql/connectors/format/confluent"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// The format json-confluent is json behind a header. Its columns come from the documents, so reading needs no schema.

func (r registeredCodec) bindJSON() (Codec, option.Values, error) {
	which := FormatOption(option.Spec{Name: "format"})
	if i := slices.IndexFunc(r.specs, func(s option.Spec) bool { return s.Name == which.Name }); i >= 0 {
		which.Spec = r.specs[i] // which may have other names
	}
	r.req.Options = slices.DeleteFunc(slices.Clone(r.req.Options), func(o option.Given) bool { return which.IsCalled(o.Name) })
	r.req.Options = append(r.req.Options, option.Given{Name: which.Name, Value: jsonName})
	return bindText(r.req, r.specs)
}

func (r registeredCodec) jsonReader(s Sample) (Reader, error) {
	codec, _, err := r.bindJSON()
	if err != nil {
		return Reader{}, err
	}
	reader, err := codec.Reader(Sample{Label: s.Label, Key: s.Key, Take: func() ([][]byte, error) {
		payloads, err := s.Take()
		return xslices.Map(payloads, documentOf), err
	}})
	noteFormat(r.req, confluent.JSON)
	project, text := reader.Project, reader.Text
	reader.Project = func(wanted []int) (func() Decoder, error) {
		newDecoder, err := project(wanted)
		return func() Decoder { return withoutHeaders(newDecoder()) }, err
	}
	reader.Text = func(payload []byte) string { return text(documentOf(payload)) }
	return reader, err
}

// documentOf returns what follows a payload's header, or all of it if it has none, since it may well be JSON.
func documentOf(payload []byte) []byte {
	if _, ok := confluent.SchemaID(payload); ok {
		return payload[confluent.HeaderBytes:]
	}
	return payload
}

func withoutHeaders(decode Decoder) Decoder {
	var documents [][]byte
	return func(ctx context.Context, payloads [][]byte, bad func(int64, error) error, emit engine.Emit) error {
		documents = column.Resized(documents, len(payloads))
		for i, p := range payloads {
			documents[i] = documentOf(p)
		}
		return decode(ctx, documents, bad, emit)
	}
}

func (r registeredCodec) jsonWriter() (Writer, error) {
	codec, _, err := r.bindJSON()
	if err != nil {
		return Writer{}, err
	}
	w, err := codec.Writer()
	open := w.Open
	w.Open = func(ctx context.Context, subject string) (func() Encoder, error) {
		header, err := r.registry.Register(ctx, subject, confluent.JSON, cmp.Or(confluent.SchemaText.Of(r.values), confluent.JSONSchemaFor(r.req.Columns)))
		if err != nil {
			return nil, err
		}
		newEncoder, err := open(ctx, subject)
		return func() Encoder { return withHeader(header, newEncoder()) }, err
	}
	return w, err
}

func withHeader(header []byte, encode Encoder) Encoder {
	var b buffer
	return func(c *column.Chunk) ([][]byte, error) {
		documents, err := encode(c)
		b.data, b.payloads = b.data[:0], b.payloads[:0]
		for _, document := range documents {
			start := len(b.data)
			b.data = append(append(b.data, header...), document...)
			b.payloads = append(b.payloads, b.data[start:])
		}
		return b.payloads, err
	}
}
