// Package confluent reads and writes messages that begin with a zero byte and the ID that a schema registry
// gave to their writer's schema. An Avro datum follows, or a JSON document, or the indexes of a Protobuf message and that message.
package confluent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// The formats' names.
const (
	Avro     = "avro-confluent"
	JSON     = "json-confluent"
	Protobuf = "protobuf-confluent"
)

// Name is what the options of all three are declared under.
const Name = Avro

var formats = [...]string{sr.TypeAvro: Avro, sr.TypeProtobuf: Protobuf, sr.TypeJSON: JSON}

var (
	// URL is the option that names the registry.
	URL = option.New(option.Spec{
		Name: Name + ".url", Aliases: []string{Name + ".schema-registry.url", "schema_registry"}, Required: true,
		Doc: "The schema registry, as in `http://host:8081`.",
	}, "an http or https URL with no password in it", parseURL)
	userInfo = option.New(option.Spec{
		Name: Name + ".basic-auth.user-info", Aliases: []string{"schema_registry_credentials"}, Secret: true, Doc: "The user and the password for the registry.",
	}, "user:password", func(text string) (string, bool) { return text, strings.Contains(text, ":") })
	userSource  = option.Enum(option.Spec{Name: Name + ".basic-auth.credentials-source", Doc: "Accepted because Flink needs it with the previous option."}, "USER_INFO")
	token       = option.Text(option.Spec{Name: Name + ".bearer-auth.token", Secret: true, Doc: "A token, in place of a user."})
	tokenSource = option.Enum(option.Spec{Name: Name + ".bearer-auth.credentials-source", Doc: "Accepted because Flink needs it with the previous option."}, "STATIC_TOKEN")
	subject     = option.Text(option.Spec{
		Name: Name + ".subject", Aliases: []string{Name + ".schema-registry.subject", "schema_registry_subject"},
		Doc: "The subject under which a sink registers its schema. The default is the topic's name followed by `-value` or `-key`.",
	})
	// SchemaText is the option that gives the schema to write.
	SchemaText = option.Text(option.Spec{Name: Name + ".schema", Doc: "The schema to write, with a field for each column. If unset, it is derived from the columns."})
)

func parseURL(text string) (string, bool) {
	u, err := url.Parse(text)
	return strings.TrimRight(text, "/"), err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}

// Options lists the format's options.
func Options() []option.Spec {
	return []option.Spec{URL.Spec, userInfo.Spec, userSource.Spec, token.Spec, tokenSource.Spec, subject.Spec, SchemaText.Spec}
}

// HeaderBytes is the length of the zero byte and the ID.
const HeaderBytes = 5

// SchemaID returns the ID with which a message begins, if it is in the format.
func SchemaID(message []byte) (id uint32, ok bool) {
	if len(message) < HeaderBytes || message[0] != 0 {
		return 0, false
	}
	return binary.BigEndian.Uint32(message[1:]), true
}

// ErrNoHeader is the cause for a message that is not in the format.
var ErrNoHeader = errors.New("the message does not begin with a schema's ID, as those of a schema registry do; check the format")

// FormatOf returns the format of the first message whose schema the registry has, or else Avro.
func (r *Registry) FormatOf(ctx context.Context, messages [][]byte) (string, error) {
	for _, message := range messages {
		if id, ok := SchemaID(message); ok {
			if found, err := r.schema(ctx, id); found.format != "" || err != nil {
				return found.format, err
			}
		}
	}
	return Avro, nil
}

// Columns returns columns that hold the fields of all the messages' schemas.
func (r *Registry) Columns(ctx context.Context, messages [][]byte) (columns []column.Field, _ error) {
	var seen [][]byte
	cause := ErrNoHeader
	for _, message := range messages {
		if slices.ContainsFunc(seen, func(header []byte) bool { return bytes.HasPrefix(message, header) }) {
			continue
		}
		w, err := r.writerOf(ctx, message)
		if err != nil {
			return nil, err
		} else if len(w.header) > 0 {
			seen, cause = append(seen, w.header), cmp.Or(w.unusable, cause)
		}
		if w.unusable == nil {
			schema, unusable := w.schema()
			if cause = cmp.Or(unusable, cause); unusable == nil {
				columns = typed.MergeColumns(columns, schema.Columns())
			}
		}
	}
	if len(columns) == 0 {
		return nil, cause
	}
	return infer.NullAsString(columns), nil
}

// writer is what a message's header says of how it was written.
type writer struct {
	// header is empty if the message has no valid one.
	header []byte
	registered
	indexes []int
}

// maxIndexes bounds how deeply the declaration of a Protobuf message is nested.
const maxIndexes = 100

func (r *Registry) writerOf(ctx context.Context, message []byte) (w writer, err error) {
	id, ok := SchemaID(message)
	if !ok {
		return writer{registered: registered{unusable: ErrNoHeader}}, nil
	}
	body := message[HeaderBytes:]
	if w.registered, err = r.schema(ctx, id); w.format == Protobuf {
		var invalid error
		if w.indexes, body, invalid = new(sr.ConfluentHeader).DecodeIndex(body, maxIndexes); invalid != nil {
			return writer{registered: registered{unusable: errNoIndexes}}, nil //nolint:nilerr // it is a bad record
		}
	}
	w.header = message[:len(message)-len(body)]
	return w, err
}

var errNoIndexes = errors.New("the message does not say, after its schema's ID, which Protobuf message it is; check which program wrote it")

func (w writer) schema() (format.MessageSchema, error) {
	if w.format == Avro {
		return w.avro, nil
	}
	schema, err := w.proto.MessageAt(w.indexes)
	if err != nil {
		return nil, fmt.Errorf("schema %d: %w", w.id, err)
	}
	return schema, nil
}
