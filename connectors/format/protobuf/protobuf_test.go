package protobuf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/streamsql/streamsql/connectors/format"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

const prelude = `syntax = "proto3";
	import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
	import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto";
	enum Color { RED = 0; GREEN = 1; BLUE = 7; }
	message Point { int32 x = 1; optional string label = 2; repeated sint32 path = 3; }
	message Empty {}`

func compile(text string) (File, error) {
	return Compile("test.proto", text, func(string) (string, error) { return "", fs.ErrNotExist })
}

func schemaOf(fields string) *Schema {
	return st.Must(st.Must(compile(prelude + "message M {" + fields + "}")).Message("M"))
}

// stored returns what the library makes of a message in its text format.
func stored(s *Schema, written string) []byte {
	m := dynamicpb.NewMessage(s.descriptor)
	st.Must(0, prototext.Unmarshal([]byte(written), m))
	return st.Must(proto.MarshalOptions{Deterministic: true}.Marshal(m))
}

func whole(columns []column.Field) (table format.Schema) {
	for i := range columns {
		table.Wanted = append(table.Wanted, i)
	}
	table.Columns = columns
	return table
}

// decode passes each row, or the cause for which its message is bad, to a function.
func decode(s *Schema, table format.Schema, messages [][]byte, each func(c *column.Chunk, row int, cause error)) {
	bad := func(_ int64, cause error) error { each(nil, 0, cause); return nil }
	st.Must(0, st.Must(s.NewDecoder(table)).Decode(messages, format.Input{Bad: bad}, func(c *column.Chunk) error {
		for row := range c.Len {
			each(c, row, nil)
		}
		return nil
	}))
}

func shown(s *Schema, table format.Schema, messages ...[]byte) (rows []string) {
	decode(s, table, messages, func(c *column.Chunk, row int, cause error) {
		if cause != nil {
			rows = append(rows, cause.Error())
			return
		}
		var values []string
		for _, v := range c.Columns {
			values = append(values, string(text.JSON{}.Append(nil, v, row)))
		}
		rows = append(rows, strings.Join(values, " "))
	})
	return rows
}

func encode(s *Schema, columns []column.Field, c *column.Chunk, row int) ([]byte, error) {
	e, err := s.NewEncoding(columns)
	if err != nil {
		return nil, err
	}
	fields, err := e.NewConverter()(c)
	if err != nil {
		return nil, err
	}
	return e.Append(nil, fields, row)
}

// TestTypes decodes a value between two messages that lack it, and expects to encode the library's bytes again.
func TestTypes(t *testing.T) {
	for _, c := range []struct{ declared, written, sql, value, absent string }{
		{"int32", "-5", "INT", "-5", "0"},
		{"sint32", "-2147483648", "INT", "-2147483648", "0"},
		{"sfixed32", "-7", "INT", "-7", "0"},
		{"uint32", "4294967295", "BIGINT", "4294967295", "0"},
		{"fixed32", "4294967295", "BIGINT", "4294967295", "0"},
		{"int64", "-9223372036854775808", "BIGINT", "-9223372036854775808", "0"},
		{"sint64", "-3", "BIGINT", "-3", "0"},
		{"sfixed64", "-3", "BIGINT", "-3", "0"},
		{"uint64", "18446744073709551615", "DECIMAL(20, 0)", "18446744073709551615", "0"},
		{"fixed64", "18446744073709551615", "DECIMAL(20, 0)", "18446744073709551615", "0"},
		{"bool", "true", "BOOLEAN", "true", "false"},
		{"float", "1.5", "FLOAT", "1.5", "0.0"},
		{"double", "-0.1", "DOUBLE", "-0.1", "0.0"},
		{"string", `"é` + strings.Repeat("x", 200) + `"`, "STRING", `"é` + strings.Repeat("x", 200) + `"`, `""`},
		{"bytes", `"\xff"`, "BYTES", `"/w=="`, `""`},
		{"optional int32", "0", "INT", "0", "null"},
		{"Color", "BLUE", "STRING", `"BLUE"`, `"RED"`},
		{"Color", "-4", "STRING", `"-4"`, `"RED"`},
		{"Point", "{}", "ROW<x INT, label STRING, path ARRAY<INT>>", `{"x":0,"label":null,"path":[]}`, "null"},
		{"repeated double", "[1, 0]", "ARRAY<DOUBLE>", "[1.0,0.0]", "[]"},
		{"repeated string", `["a", ""]`, "ARRAY<STRING>", `["a",""]`, "[]"},
		{"repeated Point", `[{path: [1, -1]}, {}, {x: 2, label: "` + strings.Repeat("y", 130) + `"}]`, "ARRAY<ROW<x INT, label STRING, path ARRAY<INT>>>",
			`[{"x":0,"label":null,"path":[1,-1]},{"x":0,"label":null,"path":[]},{"x":2,"label":"` + strings.Repeat("y", 130) + `","path":[]}]`, "[]"},
		{"map<string, Color>", `[{key: "a"}, {key: "b", value: GREEN}]`, "MAP<STRING, STRING>", `{"a":"RED","b":"GREEN"}`, "{}"},
		{"google.protobuf.Timestamp", "{seconds: -1, nanos: 5000}", "TIMESTAMP_LTZ(6)", `"1969-12-31 23:59:59.000005Z"`, "null"},
		{"google.protobuf.Duration", "{seconds: -61, nanos: -500000000}", "INTERVAL DAY TO SECOND", `"-0 00:01:01.500"`, "null"},
		{"google.protobuf.Int64Value", "{}", "BIGINT", "0", "null"},
		{"google.protobuf.Struct", `{fields: {key: "a", value: {list_value: {values: {number_value: 1}}}}}`, "STRING", `"{\"a\":[1]}"`, "null"},
		{"Empty", "{}", "BYTES", `""`, "null"},
		{"M", "{}", "BYTES", `""`, "null"},
		{"google.protobuf.Timestamp", "{seconds: 86400, nanos: 7000}", "TIMESTAMP_LTZ(6)", `"1970-01-02 00:00:00.000007Z"`, "null"},
		{"string", `"plain text"`, "STRING", `"plain text"`, `""`},
		{"optional int64", "300", "BIGINT", "300", "null"},
	} {
		for _, number := range []string{"1", "4209"} { // only a low one has a shortcut
			s := schemaOf(c.declared + " v = " + number + ";")
			message, table := stored(s, "v: "+c.written), whole(s.Columns())
			st.WantRows(t, append(shown(s, table, nil, message, nil), s.Columns()[0].Type.String()), c.absent, c.value, c.absent, c.sql)
			decode(s, table, [][]byte{message}, func(rows *column.Chunk, row int, _ error) {
				if again, err := encode(s, s.Columns(), rows, row); string(again) != string(message) {
					t.Errorf("%s: wrote %x (%v), want %x", c.declared, again, err, message)
				}
			})
		}
	}
}

func TestLaterFieldsReplaceOrMerge(t *testing.T) {
	s := schemaOf("int32 n = 1; Point p = 2; oneof pick { string a = 3; int32 b = 4; } map<int32, int32> m = 5; repeated int32 r = 6;")
	joined := func(a, b string) []byte { return slices.Concat(stored(s, a), stored(s, b)) }
	st.WantRows(t, shown(s, whole(s.Columns()),
		joined("n: 1 r: 1", "n: 2 r: 2"), joined("p: {x: 1 path: 1}", "p: {path: 2}"), joined(`a: "x"`, "b: 0"),
		joined("m: {key: 1 value: 1}", "m: {key: 1 value: 2}"), []byte("\x30\x07\x30\x08\x78\x01")),
		"2 null null null {} [1,2]", `0 {"x":1,"label":null,"path":[1,2]} null null {} []`, "0 null null 0 {} []",
		`0 null null null {"1":2} []`, "0 null null null {} [7,8]")
	st.WantRows(t, shown(s, format.Schema{Columns: s.Columns(), Wanted: []int{2}}, joined(`a: "x"`, "b: 0")), "null")
}

func TestProto2(t *testing.T) {
	s := st.Must(st.Must(compile(`syntax = "proto2"; message M {
		required int32 id = 1; optional string s = 2 [default = "x"]; optional sint32 n = 3 [default = -2]; optional bool b = 4;
		optional group G = 5 { optional int32 a = 1; } }`)).Message(""))
	table := format.Schema{Columns: s.Columns(), Wanted: []int{0, 1, 2, 3}}
	st.WantRows(t, shown(s, table, stored(s, "id: 0 G { a: 1 }")), `0 "x" -2 null`)
	_, err := s.NewDecoder(whole(s.Columns()))
	st.WantError(t, err, "column g: a group is not supported")
	_, err = encode(s, s.Columns()[1:2], &column.Chunk{Len: 1, Columns: []*column.Vector{column.VectorOf(column.String.Type(), "")}}, 0)
	st.WantError(t, err, "column id: the field is required")
}

func TestBadMessagesSpoilNoOthers(t *testing.T) {
	s := schemaOf("repeated int64 r = 1; string s = 2; google.protobuf.Timestamp at = 3;")
	table := whole([]column.Field{{Name: "R", Type: column.ArrayOf(column.TinyInt.Type())}, s.Columns()[1], s.Columns()[2]})
	for message, want := range map[string]string{
		"\x08\x01\x12\x05ab":       "it ends too soon",
		"\x10\x01":                 "field 2, s, has wire type 0 and not 2",
		"\x0f":                     "it has an invalid tag or number",
		"\x12\x01\xff":             "column s: the string is not UTF-8",
		"\x1a\x02\x10\x7f\x1a\x01": "it ends too soon",
		"\x08\x80\x02":             "column R: ",
		"\x00\x00\x00\x00\x01\x00": "give the option schema_registry",
		string(stored(s, "at: {seconds: 253402300800}")): "column at: a value is outside the range",
	} {
		rows := shown(s, table, stored(s, "r: 1"), nil, []byte(message), nil, stored(s, "r: [2, 3]"))
		st.WantError(t, errors.New(rows[2]), want)
		st.WantRows(t, slices.Delete(rows, 2, 3), `[1] "" null`, `[] "" null`, `[] "" null`, `[2,3] "" null`)
	}
}

func TestRefusesToWriteWhatWouldBeLost(t *testing.T) {
	s := schemaOf("int32 n = 1; uint32 u = 2; Color c = 3; oneof pick { int64 a = 4; int64 b = 5; } repeated int64 r = 6;")
	number := func(n int64) *column.Vector { return column.VectorOf(column.BigInt.Type(), n) }
	list := column.NewVector(column.ArrayOf(column.BigInt.Type()), 1)
	list.Children[0].SetNull(list.Children[0].Extend())
	list.Spans[0] = column.Span{End: 1}
	for want, values := range map[string]map[string]*column.Vector{
		"column x: there is no such field":           {"x": number(1)},
		"column n: it is a DOUBLE":                   {"n": column.VectorOf(column.Double.Type(), 1.5)},
		"column n: its type does not suit":           {"n": list},
		"column n: ":                                 {"n": number(1 << 40)},
		"column u: the number is outside":            {"u": number(-1)},
		"is no value of the enum Color":              {"c": column.VectorOf(column.String.Type(), "PINK")},
		"a has a value too, and the oneof pick":      {"a": number(0), "b": number(0)},
		"has no NULL among the elements of a list o": {"r": list},
	} {
		var columns []column.Field
		c := &column.Chunk{Len: 1}
		for name, v := range values {
			columns, c.Columns = append(columns, column.Field{Name: name, Type: v.Type}), append(c.Columns, v)
		}
		_, err := encode(s, columns, c, 0)
		st.WantError(t, err, want)
	}
}

func TestLoadsImports(t *testing.T) {
	root := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(root, name)
		st.Must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
		return path
	}
	write("common/id.proto", `syntax = "proto3"; package common; message ID { int64 n = 1; }`)
	file := st.Must(Load(write("shop/v1/order.proto", "\ufeff"+`syntax = "proto3"; package shop.v1;
		import "common/id.proto"; import "validate/validate.proto"; import "google/type/money.proto";
		message Order { map<string, int32> tags = 1; message Line { common.ID id = 1 [(validate.rules).message.required = true]; google.type.Money price = 2; } }`)))
	line := st.Must(file.Message("Order.Line"))
	st.WantRows(t, []string{column.RowOf(line.Columns()...).String(), fmt.Sprint(file.Indexes(line), len(file.Imports))},
		"ROW<id ROW<n BIGINT>, price ROW<currency_code STRING, units BIGINT, nanos INT>>", "[0 0] 1")
	_, err := file.Message("Ordre")
	st.WantError(t, err, `none named "Ordre"; choose from shop.v1.Order, shop.v1.Order.Line`)
	_, err = Load(write("a.proto", `syntax = "proto3"; import "gone.proto"; message A { Gone g = 1; }`))
	st.WantError(t, err, `a.proto:1:53: field A.g: unknown type Gone; the import "gone.proto" was not found`)
	_, err = Load(write("b.proto", `syntax = "proto3"; import "b.proto";`))
	st.WantError(t, err, "cycle")
}

func TestTakesMapsAsJavaRegistersThem(t *testing.T) {
	file := st.Must(compile(`syntax = "proto3"; message M { repeated TagsEntry tags = 1;
		message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; } message Inner { bool b = 1; } }`))
	st.WantRows(t, []string{st.Must(file.MessageAt([]int{0})).Columns()[0].Type.String(), st.Must(file.MessageAt([]int{0, 1})).Columns()[0].Name},
		"MAP<STRING, INT>", "b")
	_, err := file.MessageAt([]int{0, 2})
	st.WantError(t, err, "no message at the indexes [0 2]")
}

func TestRefusesASchemaThatExplodes(t *testing.T) {
	declared := `syntax = "proto3"; message M40 { int32 n = 1; }`
	for i := range 40 {
		declared += fmt.Sprintf("message M%d { M%d a = 1; M%[2]d b = 2; }", i, i+1)
	}
	_, err := st.Must(compile(declared)).Message("M0")
	st.WantError(t, err, "past the limit of 100000 fields")
}

func TestDerivesAMessage(t *testing.T) {
	point := column.RowOf(column.Field{Name: "at", Type: column.TimestampOf(3)})
	columns := []column.Field{
		{Name: "price", Type: column.DecimalOf(9, 2)}, {Name: "path", Type: column.ArrayOf(point)},
		{Name: "tags", Type: column.MapOf(column.SmallInt.Type(), column.Bytes.Type())},
	}
	s := st.Must(st.Must(compile(st.Must(TextFor(columns)))).Message(""))
	st.WantRows(t, []string{column.RowOf(s.Columns()...).String()}, "ROW<price STRING, path ARRAY<ROW<at TIMESTAMP_LTZ(6)>>, tags MAP<INT, BYTES>>")
	st.Must(s.NewEncoding(columns))
	st.Must(s.NewDecoder(whole(columns)))
	_, err := TextFor([]column.Field{{Name: "a = 9; bool b", Type: point}})
	st.WantError(t, err, "a name may have only")
}

// FuzzDecode expects what was decoded to be encoded as a message that the library finds equal to the first.
func FuzzDecode(f *testing.F) {
	const exact = `int32 a = 1; sint64 b = 2; optional fixed32 c = 3; double d = 4; string e = 5; Color f = 6; Point g = 7; repeated Point h = 8;
		repeated uint64 i = 9; map<string, Point> j = 10; oneof k { Point l = 11; bool m = 12; } google.protobuf.FloatValue n = 13; map<int32, bytes> o = 600;`
	s, lossy := schemaOf(exact), schemaOf(exact+"google.protobuf.Timestamp p = 14; repeated google.protobuf.Duration q = 15; google.protobuf.Value r = 16; M s = 17;")
	for _, written := range []string{
		`a: -1 b: -9 c: 0 d: 1.5 e: "é" f: 9 g: {x: 1 path: [1, 2]} h: [{}, {label: "x"}] i: [1, 300] n: {value: 2} o: {key: 1 value: "v"}`,
		`j: [{key: "a" value: {path: 1}}, {key: "b"}] l: {x: 3}`, `m: true p: {seconds: 5} q: {nanos: -1} r: {bool_value: true} s: {a: 1}`,
	} {
		f.Add(stored(lossy, written))
		f.Add(slices.Repeat(stored(lossy, written), 2))
	}
	f.Add([]byte("2\x0102\x010R\x05\n\x010\b0"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if rows := shown(lossy, whole(lossy.Columns()), data, nil, data); len(rows) != 3 || rows[0] != rows[2] {
			t.Fatalf("got %q", rows)
		}
		want, got := dynamicpb.NewMessage(s.descriptor), dynamicpb.NewMessage(s.descriptor)
		invalid := unmarshal(proto.UnmarshalOptions{DiscardUnknown: true}, data, want)
		decode(s, whole(s.Columns()), [][]byte{data}, func(c *column.Chunk, row int, cause error) {
			switch {
			case cause != nil && invalid == nil && !strings.Contains(cause.Error(), "has wire type"):
				t.Fatalf("refused a valid message: %v", cause)
			case cause == nil && invalid == nil:
				if err := proto.Unmarshal(st.Must(encode(s, s.Columns(), c, row)), got); err != nil || !proto.Equal(got, want) {
					t.Fatalf("got %v (%v), want %v", got, err, want)
				}
			}
		})
	})
}
