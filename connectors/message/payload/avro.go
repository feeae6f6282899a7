package payload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/avro"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
)

const avroName = "avro"

var avroSchema = option.Text(option.Spec{
	Name: "avro_schema", Doc: "The schema of the messages: an `.avsc` file, or its JSON. If unset, it is derived from the declared columns.",
})

// AvroOptions lists those of messages in the format avro.
func AvroOptions() []option.Spec { return []option.Spec{avroSchema.Spec} }

// avroCodec is the format avro: each payload is a datum, with nothing before it.
type avroCodec struct {
	req    connectors.Request
	values option.Values
}

func bindAvro(req connectors.Request, specs []option.Spec) (Codec, option.Values, error) {
	v, err := option.Bind(req.Owner+" with format "+avroName, slices.Concat(specs, AvroOptions()), req.Options)
	return avroCodec{req, v}, v, err
}

func (a avroCodec) Reader(s Sample) (Reader, error) {
	if len(a.req.Columns) == 0 && !avroSchema.In(a.values) {
		return Reader{}, fmt.Errorf("%s: a message in Avro does not hold its schema; give %s, or %s", s.Label,
			records.Example(a.req, avroSchema.Name, "file.avsc"), records.Example(a.req, "schema_registry", "http://host:8081"))
	}
	_, schema, err := avroSchemaOf(a.req, a.values, avroSchema)
	if err != nil {
		return Reader{}, err
	}
	return plainReader(a.req, s.Label, avroName, schema)
}

func (a avroCodec) Writer() (Writer, error) {
	_, encoding, err := avroEncoding(a.req, a.values, avroSchema)
	return encoding.writer(nil), err
}

// avroSchemaOf returns the schema that an option gives, or else one that holds the request's columns.
func avroSchemaOf(req connectors.Request, v option.Values, given option.Option[string]) (text string, schema avro.Schema, err error) {
	if text = given.Of(v); !given.In(v) {
		text, err = avro.SchemaFor(req.Columns)
	} else if !strings.ContainsAny(text, `{["`) {
		var data []byte
		data, err = req.ReadFile(given, v)
		text = strings.TrimPrefix(string(data), format.ByteOrderMark)
	}
	if err == nil {
		schema, err = avro.ParseSchema(text)
	}
	return text, schema, err
}

func avroEncoding(req connectors.Request, v option.Values, given option.Option[string]) (text string, e rowEncoding, err error) {
	text, schema, err := avroSchemaOf(req, v, given)
	if err == nil {
		e.appendRow, err = schema.NewEncoder(req.Columns)
	}
	return text, e, err
}
