package payload

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/streamsql/streamsql/connectors/format/confluent"
)

var (
	errRegistered = errors.New("its messages begin with the ID of a schema; name their registry, as in schema_registry => 'http://host:8081'")
	errBinary     = errors.New("its messages are not UTF-8 text; give their schema, as in proto => 'file.proto' or avro_schema => 'file.avsc', " +
		"or their encoding, or take them whole with format => 'raw', columns => 'data BYTES'")
)

// checkText refuses a sample of which over a tenth is binary. Fewer are bad records among text, as are any among a majority of JSON objects.
func checkText(payloads [][]byte) error {
	var binary, registered, objects int
	for _, p := range payloads {
		if _, ok := confluent.SchemaID(p); ok {
			binary, registered = binary+1, registered+1
		} else if !utf8.Valid(p) || slices.ContainsFunc(p, isControl) || isProtobufOfText(p) {
			binary++
		} else if bytes.HasPrefix(p, []byte("{")) {
			objects++
		}
	}
	switch {
	case binary*10 <= len(payloads), objects*2 > len(payloads):
		return nil
	case registered*2 > binary:
		return errRegistered
	}
	return errBinary
}

// isControl leaves out white space, and the escape that begins a colour.
func isControl(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' && c != '\x1b' }

// isProtobufOfText recognizes a message that has no control character, such as one with a UUID in field 1, whose tag is a line feed.
func isProtobufOfText(p []byte) bool {
	if len(p) == 0 || p[0] != '\n' {
		return false
	}
	for len(p) > 0 {
		_, _, n := protowire.ConsumeField(p)
		if n < 0 {
			return false
		}
		p = p[n:]
	}
	return true
}
