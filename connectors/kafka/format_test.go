package kafka

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/kafkatest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

const bounded = " scan.bounded.mode=latest-offset"

// readSkipping returns a table's rows, and then the places of its bad records.
func (f *fixture) readSkipping(table engine.Table) []string {
	r := f.start(table)
	r.Skip = true
	return append(st.Must(r.All()), r.Skipped...)
}

func TestDecodesMessages(t *testing.T) {
	t.Parallel()
	const upsert = "connector=upsert-kafka key.format=json value.format=json"
	for name, c := range map[string]struct {
		schema         connectors.Schema
		options        string
		messages, want []string
	}{
		"json": {
			st.Schema(2), "connector=kafka format=json",
			[]string{"-={\n\"n\": 1,\n\"s\": \"a\"\n}\n", "-=-", "-=", `-={"n":`, `-=2}`, `-={"n":3}`},
			[]string{"[1, a]", "[3, null]", `t/0:3 {"n":`, "t/0:4 2}"},
		},
		"csv": {
			st.Schema(2), "connector=kafka value.format=csv value.csv.field-delimiter=;",
			[]string{"-=1;\"a\nb\"", `-=2;"open`, `-=3;c"`, "-=4;d\n5;e\n", "-=x;y"},
			[]string{"[1, a\nb]", `[3, c"]`, "[4, d]", "[5, e]", `t/0:1 2;"open`, "t/0:4 x;y"},
		},
		"raw": {
			connectors.Schema{}, "connector=kafka format=raw",
			[]string{"-=a\nb\n", "-=", "-=-", "-=\xff"}, []string{"[a\nb\n]", "[]", "[null]", "[\ufffd]"},
		},
		"encoding": {st.Schema(2), "connector=kafka format=csv encoding=latin1", []string{"-=1,caf\xe9"}, []string{"[1, café]"}},
		"debezium": {
			st.Schema(2), "connector=kafka format=debezium-json",
			[]string{`-={"op":"u","before":{"n":1},"after":{"n":2}}`, "k=-", `-={"op":"d","before":{"n":2}}`},
			[]string{"-[1, null]", "[2, null]", "-[2, null]"},
		},
		"key": {
			st.Schema(2), "connector=kafka format=json key.format=raw key.fields=s value.fields-include=EXCEPT_KEY",
			[]string{`a={"n":1,"s":"no"}`, `-={"n":2}`, "b=-"}, []string{"[1, a]", "[2, null]"},
		},
		"upsert": {
			keyed(0), upsert,
			[]string{`{"n":0}=-`, `{"n":1}={"s":"a"}`, `{"n":1}=-`, `{"n":2}=bad`, `{"n":3}=-`, `bad={"s":"b"}`, `-={"s":"c"}`, `{"n":4}={"s":"d"}`, `{"n":4}=-`, `bad=-`},
			[]string{"-[0, null]", "[1, a]", "-[1, null]", "-[3, null]", "[4, d]", "-[4, null]", "t/0:3 bad", `t/0:5 {"s":"b"}`, `t/0:6 {"s":"c"}`, "t/0:9 "},
		},
		"upsert of raw values": {
			keyed(0), "connector=upsert-kafka key.format=csv value.format=raw value.fields-include=EXCEPT_KEY",
			[]string{"1=a", "1=-", "2=", "=no key"}, []string{"[1, a]", "-[1, null]", "[2, ]", "[null, no key]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1)
			for _, m := range c.messages {
				key, value, _ := strings.Cut(m, "=")
				f.Send(record(key, value))
			}
			st.WantRows(t, f.readSkipping(st.Must(st.Readable(f.define(c.schema, c.options+bounded)))), c.want...)
		})
	}
}

func TestKeysStayWithTheirValuesAcrossChunks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	var (
		records []*kgo.Record
		want    []string
	)
	for n := range 5000 {
		key := fmt.Sprintf(`{"s":"k\t%d"}`, n) // the escape takes it out of the input
		if n%7 == 0 || n/1500 == 1 {
			records, want = append(records, record(key, "-")), append(want, fmt.Sprintf("-[null, k\t%d]", n))
		} else {
			records, want = append(records, record(key, fmt.Sprintf(`{"n":%d}`, n))), append(want, fmt.Sprintf("[%d, k\t%[1]d]", n))
		}
	}
	f.Send(records...)
	f.want(st.Must(st.Readable(f.define(keyed(1), "connector=upsert-kafka key.format=json value.format=json"+bounded))), want...)
}

func TestMetadata(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	f.Send(&kgo.Record{
		Topic: "t", Partition: 1, Key: []byte("k"), Value: []byte(`{"n":1}`), Timestamp: time.UnixMilli(1500),
		Headers: []kgo.RecordHeader{{Key: "a"}, {Key: "b"}, {Key: "a", Value: []byte("A")}},
	})
	schema := st.Schema(1)
	for _, key := range metadataKeys {
		schema.Metadata = append(schema.Metadata, connectors.Metadata{Name: key, Key: key})
	}
	table := st.Must(st.Readable(f.define(schema, "connector=kafka format=json"+bounded)))
	f.want(table, "[1, t, 1, 0, 1970-01-01 00:00:01.500, {a=A, b=NULL}, 0, CreateTime]")
	st.WantRows(t, st.Must(st.Read(t, table, engine.Limit{}, 8, 9, 10, 11, 12)), "[t, 1, 0, k, 1970-01-01 00:00:01.500]")
}

func describe(table engine.Table) string {
	info := table.Describe()
	return column.RowOf(info.Columns[:len(info.Columns)-info.Hidden]...).String()
}

func TestInfers(t *testing.T) {
	t.Parallel()
	for want, values := range map[string][]string{
		"ROW<a BIGINT, b STRING>":             {"{\n\"a\": 1\n}", `{"b":"x"}`},
		"ROW<column0 STRING, column1 STRING>": {"id,name", "1,ann", "2,bob", "3,cy"},
		"ROW<line STRING>":                    {"to be", "or not"},
	} {
		f := newFixture(t, 2)
		for i, value := range values {
			f.Produce("t", i%2, value)
		}
		f.env.InferenceCache = &connectors.InferenceCache{}
		if got := describe(st.Must(f.call(connectors.Schema{}, "t start=end"))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		f.env.InferenceCache, f.env.Offline = &connectors.InferenceCache{Recalled: f.env.InferenceCache.Inferred()}, true
		if got := describe(st.Must(f.call(connectors.Schema{}, "t start=end"))); got != want {
			t.Errorf("recalled %s, want %s", got, want)
		}
	}
}

func TestInferenceWaitsForAMessage(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.env.Notify = func(string) { f.Produce("t", 0, `{"a":true}`) }
	expect(t, f.start(st.Must(f.call(connectors.Schema{}, "t"))), "caught-up", "[TRUE, null]")
}

func confluentMessage(id int, schema string, value any) *kgo.Record {
	datum := st.Must(st.Must(avro.Parse(schema)).AppendEncode(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), value))
	return record("-", string(datum))
}

func TestReadsAvro(t *testing.T) {
	t.Parallel()
	const (
		first  = `{"type":"record","name":"r","fields":[{"name":"n","type":"int"}]}`
		second = `{"type":"record","name":"r","fields":[{"name":"s","type":["null","string"]},{"name":"n","type":"long"}]}`
	)
	f, registry := newFixture(t, 1), kafkatest.StartRegistry(t, "hunter2")
	old, current := registry.Add("t-value", first), registry.Add("t-value", second)
	f.Send(confluentMessage(old, first, map[string]any{"n": 1}), record("-", "-"),
		confluentMessage(current, second, map[string]any{"n": 2, "s": "a\nb"}), record("-", "\x00\x00\x00\x00\x02\x02"),
		confluentMessage(current, second, map[string]any{"n": 3, "s": nil}), record("-", "text"), record("-", "\x00\x00\x00\x00\x09"))
	options := "t bounded=true schema_registry=" + registry.URL + " schema_registry_credentials=ann:"
	table := st.Must(f.call(connectors.Schema{}, options+"hunter2"))
	st.WantRows(t, f.readSkipping(table), "[1, null]", "[2, a\nb]", "[3, null]", "t/0:3 \x00\x00\x00\x00\x02\x02", "t/0:5 text", "t/0:6 \x00\x00\x00\x00\x09")
	_, err := st.Read(t, table, engine.Limit{})
	st.WantError(t, err, "t/0:3: the record does not match its Avro schema (it ends too soon)")
	_, err = f.call(connectors.Schema{}, options+"wrong")
	st.WantError(t, err, "it answers 401 Unauthorized; check the credentials")
	_, err = f.call(connectors.Schema{}, "t")
	st.WantError(t, err, "begin with the ID of a schema; name their registry")
}

func TestOutlastsTheRegistry(t *testing.T) {
	t.Parallel()
	f, registry := newFixture(t, 1), kafkatest.StartRegistry(t, "")
	r := f.start(st.Must(f.call(st.Schema(1), "t schema_registry="+registry.URL)))
	for i, kind := range []string{"int", "long"} {
		schema := `{"type":"record","name":"r","fields":[{"name":"n","type":"` + kind + `"}]}`
		registry.Outages.Store(int32(i))
		f.Send(confluentMessage(registry.Add("t-value", schema), schema, map[string]any{"n": 7}))
		expect(t, r, "caught-up", "[7]")
	}
	if !f.heard("it answers 503 Service Unavailable; trying again") {
		t.Errorf("told %q", f.told)
	}
}

func TestWritesAvro(t *testing.T) {
	t.Parallel()
	f, registry := newFixture(t, 1), kafkatest.StartRegistry(t, "")
	options := "connector=upsert-kafka key.format=avro-confluent value.format=avro-confluent key.avro-confluent.url=" + registry.URL + " value.avro-confluent.url=" + registry.URL
	sink := f.open(keyed(0), options, connectors.Write{Updating: true})
	st.WantError(t, f.commit(sink, 1, st.Change(1, 1, "a"), st.Change(-1, 2, "b")), "")
	st.WantRows(t, registry.Subjects(), "t-key", "t-value")
	var value any
	st.Must(st.Must(avro.Parse(registry.Schema(2).Schema)).Decode(f.Read("t")[0].Value[5:], &value))
	st.WantRows(t, []string{string(st.Must(json.Marshal(value)))}, `{"n":1,"s":"a"}`)
	f.want(st.Must(st.Readable(f.define(keyed(0), options+bounded))), "[1, a]", "-[2, null]")
}

func TestAvroTimestampsRoundTripInAnyZone(t *testing.T) {
	t.Parallel()
	const millis = `{"type":"long","logicalType":"timestamp-millis"}`
	f, registry := newFixture(t, 1), kafkatest.StartRegistry(t, "")
	options := `connector=kafka format=avro-confluent avro-confluent.url=` + registry.URL +
		` avro-confluent.schema={"type":"record","name":"r","fields":[{"name":"at","type":` + millis + `}]}`
	schema := connectors.Schema{Columns: []column.Field{{Name: "at", Type: column.Type{Kind: column.Timestamp, Precision: 3}}}}
	noon, skippedInBerlin := time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC), time.Date(2026, 3, 29, 2, 30, 0, 0, time.UTC)
	rows := &column.Chunk{Len: 2, Columns: []*column.Vector{column.VectorOf(schema.Columns[0].Type, noon.UnixMicro(), skippedInBerlin.UnixMicro())}}
	f.env.Zone = st.Must(time.LoadLocation("Europe/Berlin"))
	st.WantError(t, f.commit(f.open(schema, options, connectors.Write{}), 1, rows), "")
	for _, zone := range []string{"Europe/Berlin", "UTC", "America/St_Johns"} {
		f.env.Zone = st.Must(time.LoadLocation(zone))
		f.want(f.declared(schema, options+bounded), "[2026-07-01 12:00:00.000]", "[2026-03-29 02:30:00.000]")
	}
}

// Flink's JSON format reads an instant only with Z.
func TestAnInstantIsWrittenInUTC(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.env.Zone = time.FixedZone("", 3600)
	schema := connectors.Schema{Columns: []column.Field{{Name: "at", Type: column.Type{Kind: column.TimestampLTZ, Precision: 3}}}}
	rows := &column.Chunk{Len: 1, Columns: []*column.Vector{column.VectorOf[int64](schema.Columns[0].Type, 0)}}
	st.WantError(t, f.commit(f.open(schema, "connector=kafka format=json", connectors.Write{}), 1, rows), "")
	st.WantRows(t, []string{string(f.Read("t")[0].Value)}, `{"at":"1970-01-01 00:00:00.000Z"}`)
}
