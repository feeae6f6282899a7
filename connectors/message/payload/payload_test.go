package payload

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/connectors/kafka/kafkatest"
	"github.com/streamsql/streamsql/connectors/option"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// fixture binds formats in a folder of its own.
type fixture struct {
	testing.TB
	env connectors.Env
}

// newFixture takes the name and then the text of each file.
func newFixture(t testing.TB, files ...string) *fixture {
	f := &fixture{t, connectors.Env{Context: t.Context(), Dir: t.TempDir(), Zone: time.UTC, Notify: func(string) {}, InferenceCache: &connectors.InferenceCache{}}}
	for i := 0; i < len(files); i += 2 {
		st.Must(0, os.WriteFile(filepath.Join(f.env.Dir, files[i]), []byte(files[i+1]), 0o600))
	}
	return f
}

func (f *fixture) bind(schema connectors.Schema, options string) (Codec, error) {
	req := connectors.Request{Env: f.env, Schema: schema, Owner: "test()", Options: st.Options(strings.Fields(options)...)}
	codec, _, err := Bind(req, []option.Spec{FormatOption(option.Spec{Name: "format"}).Spec}, "value.")
	return codec, err
}

func (f *fixture) decoder(schema connectors.Schema, options string, sample [][]byte, wanted ...int) (Decoder, error) {
	codec, err := f.bind(schema, options)
	if err != nil {
		return nil, err
	}
	reader, err := codec.Reader(Sample{Label: "t", Take: func() ([][]byte, error) {
		return xslices.Filter(sample, func(p []byte) bool { return p != nil }), nil
	}})
	if err != nil {
		return nil, err
	}
	for i := len(wanted); i < len(reader.Columns)-reader.Hidden && (i == 0 || wanted[0] == 0); i++ {
		wanted = append(wanted, i)
	}
	return st.Must(reader.Project(wanted))(), nil
}

// read returns each row or cause behind the index of its payload, or else the one error. "nil" stands for a missing payload.
func (f *fixture) read(schema connectors.Schema, options string, messages ...string) (rows []string) {
	payloads := xslices.Map(messages, func(m string) []byte {
		if m == "nil" {
			return nil
		}
		return []byte(m)
	})
	decode, err := f.decoder(schema, options, payloads)
	if err == nil {
		err = decode(f.Context(), payloads, func(i int64, cause error) error {
			rows = append(rows, fmt.Sprintf("%d %.40s", i, cause))
			return nil
		}, func(c *column.Chunk) error {
			for row := range c.Len {
				rows = append(rows, fmt.Sprintf("%d %s", c.Positions[row], connectors.AppendRow(nil, c.Columns, row, time.UTC)))
			}
			return nil
		})
	}
	if err != nil {
		return []string{err.Error()}
	}
	return rows
}

func (f *fixture) write(schema connectors.Schema, options string, c *column.Chunk) []string {
	newEncoder := st.Must(st.Must(st.Must(f.bind(schema, options)).Writer()).Open(f.Context(), "t-value"))
	return xslices.Map(st.Must(newEncoder()(c)), func(p []byte) string { return cmp.Or(string(p), fmt.Sprint("missing: ", p == nil)) })
}

var inferred = connectors.Schema{}

const (
	itemProto = `syntax = "proto3"; package shop; message Other { bool b = 1; } message Item { int64 n = 1; string s = 2; }`
	itemAvro  = `{"type":"record","name":"r","fields":[{"name":"n","type":"long"},{"name":"s","type":"string"}]}`
)

func TestProtobufFromAFile(t *testing.T) {
	f := newFixture(t, "item.proto", itemProto)
	const options = "proto=item.proto message=shop.Item"
	st.WantRows(t, f.read(inferred, options, "\x08\x07\x12\x01a", "nil", "", "\x08", "\x08\x01"),
		"0 [7, a]", "2 [0, ]", "3 the message does not match its Protobuf ", "4 [1, ]")
	st.WantRows(t, f.write(st.Schema(2), options, st.Change(1, 7, "a")), "\x08\x07\x12\x01a")
	st.WantRows(t, f.write(st.Schema(2), options, st.Change(1, 0, "")), "missing: false")
	for options, want := range map[string]string{
		"format=protobuf":               `option "proto" is needed for Protobuf, as in proto => 'order.proto', unless schema_registry names a registry`,
		"proto=gone.proto":              `option "proto" gives no Protobuf message: it cannot be read: no such file or directory`,
		"proto=item.proto message=Itme": `option "proto" gives no Protobuf message: it has none named "Itme"; choose from shop.Other, shop.Item`,
		"proto=item.proto":              `option "proto" gives no Protobuf message: say which of its messages is meant, with the option message: shop.Other, shop.Item`,
	} {
		st.WantRows(t, f.read(inferred, options), want)
	}
}

func TestADeclaredColumnMustBeInTheSchema(t *testing.T) {
	const box = `syntax = "proto3"; message Box { int64 n = 1; repeated Part parts = 2; message Part { string sku = 1; } }`
	f, registry := newFixture(t, "box.proto", box), kafkatest.StartRegistry(t, "")
	registry.AddTyped("box", sr.Schema{Type: sr.TypeProtobuf, Schema: box})
	parts := func(name string) []column.Field {
		return []column.Field{{Name: "parts", Type: column.ArrayOf(column.RowOf(column.Field{Name: name, Type: column.String.Type()}))}}
	}
	const noS, noSKU = `t: column s: in the messages' schema, there is no field "s" (known: n, parts)`,
		`t: column parts.sk: in the messages' schema, there is no field "sk" (known: sku)`
	st.WantRows(t, f.read(st.Schema(2), "proto=box.proto"), noS)
	st.WantRows(t, f.read(st.Schema(2), "proto=box.proto schema_registry="+registry.URL), noS)
	st.WantRows(t, f.read(connectors.Schema{Columns: parts("sk")}, "proto=box.proto"), noSKU)
	st.WantRows(t, f.read(connectors.Schema{Types: parts("sk")}, "proto=box.proto"), noSKU)
	st.WantRows(t, f.read(connectors.Schema{Columns: parts("SKU")}, "proto=box.proto", "\x12\x03\x0a\x01a"), "0 [[(a)]]")
	st.WantRows(t, f.read(connectors.Schema{Columns: parts("sku")}, "avro_schema="+itemAvro),
		`t: column parts: in the messages' schema, there is no field "parts" (known: n, s)`)

	var notes []string // a registry's schemas may be older than the table
	f.env.Notify = func(note string) { notes = append(notes, note) }
	st.WantRows(t, f.read(st.Schema(2), "format=protobuf schema_registry="+registry.URL, "\x00\x00\x00\x00\x01\x00\x08\x07"), "0 [7, null]")
	st.WantRows(t, notes, "t: schema 1 has no field s, which is therefore NULL in its messages; it has n, parts")
}

func TestPlainAvro(t *testing.T) {
	f := newFixture(t, "item.avsc", itemAvro)
	for _, schema := range []string{"item.avsc", itemAvro} {
		st.WantRows(t, f.read(inferred, "avro_schema="+schema, "\x0e\x02a", "\x0e"), "0 [7, a]", "1 the record does not match its Avro schem")
		st.WantRows(t, f.write(st.Schema(2), "avro_schema="+schema, st.Change(1, 7, "a")), "\x0e\x02a")
	}
	st.WantRows(t, f.write(st.Schema(2), "format=avro", st.Change(1, 7, "a")), "\x02\x0e\x02\x02a")
	st.WantRows(t, f.read(st.Schema(2), "format=avro", "\x02\x0e\x00"), "0 [7, null]")
	st.WantRows(t, f.read(inferred, "format=avro"),
		"t: a message in Avro does not hold its schema; give avro_schema => 'file.avsc', or schema_registry => 'http://host:8081'")
}

func TestProtobufFromARegistry(t *testing.T) {
	f, registry := newFixture(t), kafkatest.StartRegistry(t, "")
	registry.AddTyped("item", sr.Schema{Type: sr.TypeProtobuf, Schema: itemProto})
	registry.AddTyped("t-value", sr.Schema{
		Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; import "item.proto"; import "confluent/meta.proto";
			message Box { int32 n = 1 [(confluent.field_meta) = {doc: "x"}]; shop.Other other = 2; }`,
		References: []sr.SchemaReference{{Name: "item.proto", Subject: "item", Version: 1}},
	})
	const item, box = "\x00\x00\x00\x00\x01\x02\x02", "\x00\x00\x00\x00\x02\x00"
	for _, format := range []string{"", "format=protobuf", "format=protobuf-confluent"} {
		st.WantRows(t, f.read(inferred, format+" schema_registry="+registry.URL,
			item+"\x08\x07\x12\x01a", item, box+"\x08\x01\x12\x02\x08\x01", "nil", box[:5], box[:5]+"\x02\x08", box),
			"0 [7, a, null]", "1 [0, , null]", "2 [1, null, (TRUE)]", "4 the message does not say, after its sche",
			"5 schema 2: it has no message at the index", "6 [0, null, null]")
	}
}

func TestWritesToARegistry(t *testing.T) {
	f, registry := newFixture(t, "item.proto", itemProto, "box.proto", `syntax = "proto3"; import "item.proto";
		message First { shop.Item item = 1; } message Box { string s = 1; int32 n = 2; }`), kafkatest.StartRegistry(t, "")
	for _, c := range []struct{ options, want string }{
		{"format=protobuf-confluent protobuf-confluent.url=", "\x00\x00\x00\x00\x01\x00\x08\x07\x12\x01a"},
		{"format=protobuf proto=box.proto message=Box schema_registry=", "\x00\x00\x00\x00\x03\x02\x02\x0a\x01a\x10\x07"},
		{"format=json-confluent value.json-confluent.url=", "\x00\x00\x00\x00\x04" + `{"n":7,"s":"a"}`},
	} {
		st.WantRows(t, f.write(st.Schema(2), c.options+registry.URL, st.Change(1, 7, "a")), c.want)
		st.WantRows(t, f.read(st.Schema(2), c.options+registry.URL, c.want), "0 [7, a]")
	}
	st.WantRows(t, registry.Subjects(), "t-value", "item.proto", "item.proto", "t-value", "t-value")
	st.WantRows(t, []string{registry.Schema(1).Schema, fmt.Sprint(registry.Schema(3).References), registry.Schema(4).Type.String(), registry.Schema(4).Schema},
		"syntax = \"proto3\";\n\nmessage Record {\n  optional int64 n = 1;\n  optional string s = 2;\n}\n", "[{item.proto item.proto 2}]", "JSON",
		`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object",`+
			`"properties":{"n":{"type":["integer","null"]},"s":{"type":["string","null"]}},"additionalProperties":false}`)
}

func TestRegistryTellsOfJSON(t *testing.T) {
	f, registry := newFixture(t), kafkatest.StartRegistry(t, "")
	registry.AddTyped("t-value", sr.Schema{Type: sr.TypeJSON, Schema: "{}"})
	const message = "\x00\x00\x00\x00\x01" + `{"s": "a"}`
	st.WantRows(t, f.read(inferred, "schema_registry="+registry.URL, message, "nil", message), "0 [a, null]", "2 [a, null]")
	st.WantRows(t, []string{f.env.InferenceCache.Options[0].Value}, "json-confluent")
	st.WantRows(t, f.read(st.Schema(2), "schema_registry="+registry.URL, message), "0 schema 1: it is a JSON Schema, so name t")
	f.env.InferenceCache, f.env.Offline = &connectors.InferenceCache{Recalled: f.env.InferenceCache.Inferred()}, true
	st.WantRows(t, f.read(inferred, "schema_registry="+registry.URL, message), "0 [a, null]")
}

func TestBinaryIsNeverTakenForText(t *testing.T) {
	for _, message := range []string{"\x08\x07\x12\x01a", "\n$0b9c1f2e-7a53-4c1e-9d0a-3f6b8e2d4c71", "\x0e\x02a", "\x82\xa1a\xa1b", "caf\xe9"} {
		st.WantRows(t, newFixture(t).read(inferred, "", message, "text"), "t: "+errBinary.Error())
	}
	st.WantRows(t, newFixture(t).read(inferred, "format=json", "\x00\x00\x00\x00\x01{}"), "t: "+errRegistered.Error())
	st.WantRows(t, newFixture(t).read(inferred, "", "\x1b[31mred", "\n a\tb"), "0 [\x1b[31mred]", "1 [\n a\tb]")
	st.WantRows(t, newFixture(t).read(inferred, "", `{"s":"a"}`, "\xff\x01", `{"s":"b"}`),
		"1 the record is not a JSON object, as the ", "0 [a, null]", "1 [null, null]", "2 [b, null]")
	st.WantRows(t, newFixture(t).read(inferred, "encoding=latin1", "caf\xe9"), "0 [café]")
}

func TestAnArrayOfObjectsGivesARowForEach(t *testing.T) {
	messages := []string{`[{"s":"a"},{"s":"b"}]`, "[]", "{\n\"s\":\"c\"}", " [\n {\n  \"s\": \"d\"\n }\n]\n"}
	st.WantRows(t, newFixture(t).read(inferred, "", messages...), "0 [a, null]", "0 [b, null]", "2 [c, null]", "3 [d, null]")
	st.WantRows(t, newFixture(t).read(inferred, "format=raw", messages[0]), "0 ["+messages[0]+"]")
	st.WantRows(t, newFixture(t).read(st.Schema(1), "format=json", `[{"n":1},{"n":2}`, "[1]", `[{"n":3}] x`, `[{"n":4}]`),
		"0 the record is not a JSON object, as the ", "1 the record is not a JSON object, as the ", "2 the record is not a JSON object, as the ", "3 [4]")
}

func TestASyslogMessageIsOneRecord(t *testing.T) {
	const message = "<13>1 2026-03-01T08:00:00Z web app 7 - - panic\n  at main\n"
	st.WantRows(t, newFixture(t).read(inferred, "", message), "0 [2026-03-01 08:00:00.000000, web, app, 7, 1, 5, panic#012  at main]")
}

// BenchmarkFormats decodes and encodes the same rows in each format.
func BenchmarkFormats(b *testing.B) {
	f := newFixture(b, "click.proto", `syntax = "proto3"; import "google/protobuf/timestamp.proto";
		message Click { int64 id = 1; string user = 2; string page = 3; int64 ms = 4; google.protobuf.Timestamp ts = 5; }`)
	n, s := column.BigInt.Type(), column.String.Type()
	schema := connectors.Schema{Columns: []column.Field{{Name: "id", Type: n}, {Name: "user", Type: s}, {Name: "page", Type: s}, {Name: "ms", Type: n},
		{Name: "ts", Type: column.Type{Kind: column.TimestampLTZ, Precision: 6}}}}
	rows := column.NewChunk(column.TypesOf(schema.Columns))
	rows.Reset(column.ChunkRows)
	for i := range rows.Len {
		rows.Columns[0].Ints[i], rows.Columns[3].Ints[i], rows.Columns[4].Ints[i] = int64(1_000_000+i), int64(i%977), 1772352000e6+int64(i)*1e6
		rows.Columns[1].Strings[i], rows.Columns[2].Strings[i] = fmt.Sprint("user-", i*7919%100_003), fmt.Sprint("/products/", i*31%1000)
	}
	for _, options := range []string{"format=json", "proto=click.proto"} {
		payloads := xslices.Map(f.write(schema, options, rows), func(p string) []byte { return []byte(p) })
		for _, wanted := range [][]int{{0, 1, 2, 3, 4}, {2, 3}} {
			decode := st.Must(f.decoder(schema, options, nil, wanted...))
			b.Run(fmt.Sprint("decode ", len(wanted), " ", options), func(b *testing.B) {
				formattest.Measure(b, func() (rows int) {
					st.Must(0, decode(context.Background(), payloads, nil, func(c *column.Chunk) error { rows += c.Len; return nil }))
					return rows
				})
			})
		}
		encode := st.Must(st.Must(st.Must(f.bind(schema, options)).Writer()).Open(b.Context(), ""))()
		b.Run("encode "+options, func(b *testing.B) { formattest.Measure(b, func() int { return len(st.Must(encode(rows))) }) })
	}
}
