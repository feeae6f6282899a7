// Package payload reads and writes the keys and values of messages. Unlike a file's
// records, these come already cut apart, and may hold any bytes or be missing.
package payload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format/confluent"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Codec is a format with checked options.
type Codec interface {
	// Reader infers whatever was not declared.
	Reader(Sample) (Reader, error)
	// Writer checks that the columns can be written.
	Writer() (Writer, error)
}

// Sample gives inference a look at a topic.
type Sample struct {
	// Label and Key are as in a records.Sample.
	Label, Key string
	// Take returns some payloads, none of them nil.
	Take func() ([][]byte, error)
}

// Reader is a format for reading.
type Reader struct {
	// Format is its name, if it is one of text.
	Format   string
	Columns  []column.Field
	Hidden   int // how many of the last columns * leaves out
	Guess    engine.Guess
	Updating bool
	Partial  *engine.PartialRows
	// Text returns a payload as text, and is nil for a binary format. It is safe for concurrent use.
	Text func(payload []byte) string
	// Project returns what makes decoders of the columns at some distinct indexes.
	Project func(wanted []int) (func() Decoder, error)
}

// Decoder emits the rows of some payloads, for one worker. A row's position is the index of its
// payload, which may give any number of rows. One that is nil gives none, except in the format raw.
// bad is as in a format.Input.
type Decoder func(ctx context.Context, payloads [][]byte, bad func(index int64, cause error) error, emit engine.Emit) error

// Writer is a format for writing.
type Writer struct {
	// Updating is set if a payload can say that its row is removed.
	Updating bool
	// TakesVariants is as in connectors.Writer.
	TakesVariants bool
	// Open returns what makes encoders. A schema is registered under the subject, unless the options name another.
	Open func(ctx context.Context, subject string) (func() Encoder, error)
}

// Encoder returns a payload for each row of a chunk whose weights are all 1 or -1, for one worker.
// They are valid until the next call, and for as long as the chunk is.
type Encoder func(c *column.Chunk) ([][]byte, error)

// FormatOption declares an option that names a format of messages.
func FormatOption(spec option.Spec) option.Option[string] {
	names := []string{avroName, protobufName, confluent.Avro, confluent.JSON, confluent.Protobuf}
	for _, f := range records.Formats() {
		if f.Container == nil {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return option.Enum(spec, names...)
}

// Bind checks a request against a connector's options and those of its format, whose
// names may begin with a prefix. It returns the values of the former.
func Bind(req connectors.Request, specs []option.Spec, prefix string) (Codec, option.Values, error) {
	req.InferenceCache = cmp.Or(req.InferenceCache, &connectors.InferenceCache{})
	written := req.Options
	req.Options = slices.Clone(written)
	for i, o := range written {
		own := func(s option.Spec) bool { return s.IsCalled(o.Name) && s.Name != "format" }
		if !slices.ContainsFunc(specs, own) {
			req.Options[i].Name = declaredName(strings.TrimPrefix(o.Name, prefix))
		}
	}
	codec, values, err := bind(req, specs)
	if fault, ok := errors.AsType[*option.Error](err); ok {
		if i := slices.IndexFunc(req.Options, func(o option.Given) bool { return o.Name == fault.Name }); i >= 0 {
			fault.Name, fault.Message = written[i].Name, strings.Replace(fault.Message, `"`+fault.Name+`"`, `"`+written[i].Name+`"`, 1)
		}
	}
	return codec, values, err
}

func bind(req connectors.Request, specs []option.Spec) (Codec, option.Values, error) {
	which := FormatOption(option.Spec{Name: "format"})
	given, named := which.Find(req.Options)
	_, registered := confluent.URL.Find(req.Options)
	if named {
		if _, err := option.Bind(req.Owner, []option.Spec{which.Spec}, []option.Given{given}); err != nil {
			return nil, option.Values{}, err
		}
	}
	name, framed := strings.CutSuffix(strings.ToLower(given.Value), registrySuffix)
	if _, ok := protoFile.Find(req.Options); ok && !named {
		name = protobufName
	} else if _, ok := avroSchema.Find(req.Options); ok && !named {
		name = avroName
	}
	switch {
	case framed, registered && slices.Contains([]string{"", avroName, protobufName, jsonName}, name):
		return bindRegistered(req, specs, name)
	case name == protobufName:
		return bindProtobuf(req, specs)
	case name == avroName:
		return bindAvro(req, specs)
	}
	return bindText(req, specs)
}

// declaredName lets the options of a registry begin with the name of any of its formats.
func declaredName(name string) string {
	if format, rest, _ := strings.Cut(name, "."); format == confluent.JSON || format == confluent.Protobuf {
		return confluent.Name + "." + rest
	}
	return name
}

// buffer holds the payloads that an encoder has made.
type buffer struct {
	data     []byte
	payloads [][]byte
}

// Payloads are the keys or the values of a chunk's rows.
type Payloads struct {
	Data   [][]byte
	Faults map[int]error // by row
}

// EncodeAll takes a chunk that the format refuses a row at a time, to find those at fault.
func (encode Encoder) EncodeAll(c *column.Chunk) Payloads {
	if data, err := encode(c); err == nil {
		return Payloads{Data: data}
	}
	p := Payloads{make([][]byte, c.Len), map[int]error{}}
	var copies column.Copies
	for row := range c.Len {
		one := copies.Of(c, []int32{int32(row)})
		if data, err := encode(&one.Chunk); err != nil {
			p.Faults[row] = err
		} else {
			p.Data[row] = bytes.Clone(data[0])
		}
		copies.Free(one)
	}
	return p
}
