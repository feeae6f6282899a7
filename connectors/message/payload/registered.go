package payload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/confluent"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// registrySuffix ends the name of each format whose schemas are in a registry.
const registrySuffix = "-confluent"

// registeredCodec is one of those formats.
type registeredCodec struct {
	req      connectors.Request
	specs    []option.Spec // the connector's and the registry's
	values   option.Values
	registry *confluent.Registry
	// format is empty if the registry is to tell.
	format string
}

// bindRegistered takes the name of the format without its suffix, or none.
func bindRegistered(req connectors.Request, specs []option.Spec, name string) (_ Codec, _ option.Values, err error) {
	r := registeredCodec{req: req, specs: slices.Concat(specs, confluent.Options())}
	if name != "" {
		r.format = name + registrySuffix
	}
	if r.format == confluent.Protobuf {
		r.specs = append(r.specs, ProtobufOptions()...)
	}
	if r.format == confluent.JSON {
		_, r.values, err = r.bindJSON()
	} else {
		r.values, err = option.Bind(req.Owner+" with format "+cmp.Or(r.format, confluent.Avro), r.specs, req.Options)
	}
	if err == nil {
		r.registry, err = confluent.NewRegistry(req.Env, r.values)
	}
	return r, r.values, err
}

func (r registeredCodec) Reader(s Sample) (_ Reader, err error) {
	s.Take = sync.OnceValues(s.Take)
	found := connectors.Inference{Format: cmp.Or(r.format, confluent.Avro)}
	if len(r.req.Columns) == 0 && r.format != confluent.JSON {
		if found, err = r.infer(s); err != nil {
			return Reader{}, err
		}
	}
	if found.Format == confluent.JSON {
		return r.jsonReader(s)
	}
	table, err := binaryTable(r.req, s.Label, found.Format, func() ([]column.Field, error) { return slices.Clone(found.Columns), nil })
	if err == nil && len(r.req.Columns) > 0 && r.format == confluent.Protobuf && (protoFile.In(r.values) || confluent.SchemaText.In(r.values)) {
		var schema format.MessageSchema
		if _, schema, err = (protobufCodec{r.req, r.values}).load(); err == nil {
			err = checkDeclared(table, schema)
		}
	}
	return Reader{Columns: table.Columns, Project: func(wanted []int) (func() Decoder, error) {
		projected := table
		projected.Wanted = wanted
		return func() Decoder {
			d := r.registry.NewDecoder(projected)
			return func(ctx context.Context, payloads [][]byte, bad func(int64, error) error, emit engine.Emit) error {
				return d.Decode(ctx, payloads, bad, emit)
			}
		}, nil
	}}, err
}

// infer takes the format, and the columns unless it is JSON, from an earlier run or else from the schemas of a sample.
func (r registeredCodec) infer(s Sample) (connectors.Inference, error) {
	key := fmt.Sprintf("%s %08x", s.Label, uint32(xxh3.HashString(s.Key+confluent.Name)))
	found, recalled := r.req.InferenceCache.Recalled[key]
	if !recalled {
		payloads, err := s.Take()
		if err != nil {
			return found, err
		} else if len(payloads) == 0 {
			return found, fmt.Errorf("%s: there are no messages to take columns from; declare them", s.Label)
		}
		if found.Format, err = r.registry.FormatOf(r.req.Context, payloads); err == nil && found.Format != confluent.JSON {
			found.Columns, err = r.registry.Columns(r.req.Context, payloads)
		}
		if err != nil {
			return found, fmt.Errorf("%s: %w", s.Label, err)
		}
	}
	r.req.InferenceCache.Note(key, found)
	return found, nil
}

func (r registeredCodec) Writer() (Writer, error) {
	switch r.format {
	case confluent.JSON:
		return r.jsonWriter()
	case confluent.Protobuf:
		p := protobufCodec{r.req, r.values}
		file, schema, err := p.load()
		if err != nil {
			return Writer{}, err
		}
		encoding, err := p.encoding(schema)
		return encoding.writer(func(ctx context.Context, subject string) ([]byte, error) {
			return r.registry.RegisterProtobuf(ctx, subject, file, schema)
		}), err
	}
	text, encoding, err := avroEncoding(r.req, r.values, confluent.SchemaText)
	return encoding.writer(func(ctx context.Context, subject string) ([]byte, error) {
		return r.registry.Register(ctx, subject, confluent.Avro, text)
	}), err
}
