package payload

import (
	"io/fs"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format/confluent"
	"github.com/streamsql/streamsql/connectors/format/protobuf"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
)

const protobufName = "protobuf"

var (
	protoFile    = option.Text(option.Spec{Name: "proto", Aliases: []string{"protobuf.proto"}, Doc: "The `.proto` file that declares the message."})
	protoMessage = option.Text(option.Spec{
		Name: "message", Aliases: []string{"protobuf.message"}, Doc: "Its name, as in `shop.Order`. It is needed unless the file has only one.",
	})
)

// ProtobufOptions lists those of the format protobuf.
func ProtobufOptions() []option.Spec { return []option.Spec{protoFile.Spec, protoMessage.Spec} }

// protobufCodec is the format protobuf: each payload is a message of one type, with nothing before it.
type protobufCodec struct {
	req    connectors.Request
	values option.Values
}

func bindProtobuf(req connectors.Request, specs []option.Spec) (Codec, option.Values, error) {
	v, err := option.Bind(req.Owner+" with format "+protobufName, slices.Concat(specs, ProtobufOptions()), req.Options)
	if err == nil && !protoFile.In(v) {
		err = protoFile.Errorf(v, "is needed for Protobuf, as in %s, unless schema_registry names a registry", records.Example(req, protoFile.Name, "order.proto"))
	}
	return protobufCodec{req, v}, v, err
}

func (p protobufCodec) Reader(s Sample) (Reader, error) {
	_, schema, err := p.load()
	if err != nil {
		return Reader{}, err
	}
	return plainReader(p.req, s.Label, protobufName, schema)
}

func (p protobufCodec) Writer() (Writer, error) {
	_, schema, err := p.load()
	if err != nil {
		return Writer{}, err
	}
	encoding, err := p.encoding(schema)
	return encoding.writer(nil), err
}

// load compiles the file that the options name or hold, or else one that holds the request's columns.
func (p protobufCodec) load() (file protobuf.File, schema *protobuf.Schema, err error) {
	given := confluent.SchemaText
	if protoFile.In(p.values) {
		given = protoFile
		file, err = protobuf.Load(p.req.Path(protoFile.Of(p.values)))
	} else {
		text := given.Of(p.values)
		if text == "" {
			if text, err = protobuf.TextFor(p.req.Columns); err != nil {
				return file, nil, err
			}
		}
		file, err = protobuf.Compile("schema", text, func(string) (string, error) { return "", fs.ErrNotExist })
	}
	if err == nil {
		schema, err = file.Message(protoMessage.Of(p.values))
	}
	if err != nil && given.In(p.values) {
		err = given.Errorf(p.values, "gives no Protobuf message: %v", err)
	}
	return file, schema, err
}

func (p protobufCodec) encoding(schema *protobuf.Schema) (rowEncoding, error) {
	e, err := schema.NewEncoding(p.req.Columns)
	return rowEncoding{e.NewConverter, e.Append}, err
}
