package kafka

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine"
)

func TestOptions(t *testing.T) {
	f := newFixture(t, 1)
	const plain, upsert = "connector=kafka topic=t format=json ", "connector=upsert-kafka topic=t "
	for options, want := range map[string]string{
		plain + "json.ignore-parse-errors=true":                             "a test may not reach the network",
		plain + "value.json.ignore-parse-errors=maybe":                      `option "value.json.ignore-parse-errors" must be`,
		plain + "properties.interceptor.classes=5":                          `has no option "properties.interceptor.classes"`,
		plain + "key.json.ignore-parse-errors=true":                         "unless a key.format takes it",
		plain + "topic-pattern=a.*":                                         `contradicts "topic"`,
		plain + "key.format=json":                                           "needs the key's columns",
		plain + "key.fields=n":                                              "is needed for the key's columns",
		plain + "key.format=json key.fields=x":                              "must list declared columns",
		plain + "key.format=raw key.fields=n":                               "needs exactly one column, of type STRING or BYTES",
		plain + "key.format=json key.fields=n key.fields-prefix=k_":         "EXCEPT_KEY",
		plain + "start=yesterday":                                           "a time ago such as '-15m'",
		plain + "start=end scan.startup.mode=latest-offset":                 "keep one",
		plain + "scan.startup.mode=group-offsets":                           `needs "properties.group.id"`,
		plain + "scan.startup.mode=timestamp":                               `needs "scan.startup.timestamp-millis"`,
		plain + "scan.bounded.timestamp-millis=1":                           "needs 'scan.bounded.mode' = 'timestamp'",
		plain + "scan.startup.specific-offsets=partition:0,offset:1x":       "must be like",
		plain + "properties.isolation.level=read_uncommitted":               "must be",
		plain + "sink.delivery-guarantee=exactly-once":                      "needs a checkpoint",
		plain + "username=ann":                                              "is needed for SASL",
		plain + "username=ann password=x security_protocol=SSL":             "needs the security protocol SASL_SSL",
		plain + "ca_file=x security_protocol=PLAINTEXT":                     "needs the security protocol SSL",
		plain + "properties.sasl.jaas.config=hunter2":                       "not the value given",
		"connector=kafka topic=t":                                           "needs a format",
		"connector=kafka format=json":                                       `is needed, or else "topic-pattern"`,
		"connector=kafka topic=a/b format=json":                             "names of letters",
		"connector=kafka topic=a;b format=json":                             "must name just one topic",
		"connector=kafka topic=t format=parquet":                            "must be one of access-log, alb, avro, avro-confluent,",
		"connector=kafka topic=t format=csv csv.header=true":                "is for files",
		"connector=kafka topic=t format=avro-confluent":                     `needs the option "avro-confluent.url"`,
		"connector=kafka topic=t format=avro-confluent schema_registry=x:1": "an http or https URL",
		upsert + "value.format=json":                                        "is needed for the key's columns",
		upsert + "key.format=json value.format=debezium-json":               "must be a format of plain rows",
		upsert + "key.format=json format=json sink.partitioner=round-robin": "would scatter",
	} {
		table, err := registry.Define(connectors.Env{Offline: true}, "t", keyed(0), st.Options(strings.Fields(options+" brokers="+f.Addr)...))
		var writer connectors.Writer
		if _, err = st.Readable(table, err); err == nil {
			writer, err = table.Writer()
		}
		if err == nil {
			_, err = writer.Open(connectors.Write{})
		}
		st.WantError(t, err, want)
	}
}

func TestOfflineReachesNothing(t *testing.T) {
	f := newFixture(t, 1)
	f.env.Offline = true
	_, inferring := f.call(connectors.Schema{}, "t")
	_, starting := st.Start(t, st.Must(f.call(st.Schema(1), "t format=json")))
	if !errors.Is(inferring, connectors.ErrOffline) || !errors.Is(starting, connectors.ErrOffline) {
		t.Errorf("got %v and %v", inferring, starting)
	}
}

func TestWrongPlacesFailAndKeepSecrets(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	start := func(brokers, topic string) error {
		_, err := st.Start(t, st.Must(st.Readable(registry.Call(f.env, "kafka", connectors.Schema{}, st.Options(brokers, topic, "format=raw")))))
		return err
	}
	st.WantError(t, start(f.Addr, "clikcs"), "Kafka at "+f.Addr+" has no topic clikcs; check the name, or create it")
	st.WantError(t, start("$"+f.Addr, "$hunter2"), "Kafka has no topic of the name given;")
	f.Topic("hunter2", 1)
	table := f.lines("$hunter2")
	marks := st.Must(st.Must(st.Resume(t, table, st.Checkpoint{})).Checkpoint()).Marks
	if shown := table.Describe().Label + marks[0].Name + marks[0].Partition; strings.Contains(shown, "hunter2") {
		t.Errorf("shows %q", shown)
	}
	f.Down()
	st.WantError(t, start("$"+f.Addr, "t"), "cannot read from Kafka: the broker closed the connection; check that it is up")
}

func TestAgreesWithKcat(t *testing.T) {
	t.Parallel()
	path := testenv.Need(t, "kcat")
	f := newFixture(t, 5, kfake.MaxVersions(kversion.V3_5_0()))
	kcat := func(input string, args ...string) []string {
		cmd := exec.CommandContext(t.Context(), path, append([]string{"-b", f.Addr, "-t", "t"}, args...)...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), t.Output()
		return strings.Fields(string(st.Must(cmd.Output())))
	}
	kcat("a:1,a\nb:2,b\nc:3,c\n", "-P", "-K:", "-z", "lz4", "-X", "partitioner=murmur2")
	const options = "connector=upsert-kafka key.format=raw value.format=csv"
	sink := f.open(keyed(1), options, connectors.Write{Updating: true, Checkpointed: true})
	st.Must(sink.(engine.RecoverableSink).Recover(t.Context(), engine.Recovery{ID: "id"}))
	st.WantError(t, f.commit(sink, 1, st.Change(1, 4, "a"), st.Change(-1, 2, "b"), st.Change(1, 5, "c")), "")
	seen := kcat("", "-C", "-e", "-q", "-Z", "-f", "%p:%k=%s\n")
	slices.SortStableFunc(seen, func(a, b string) int { return strings.Compare(a[:1], b[:1]) })
	st.WantRows(t, seen, "1:b=2,b", "1:b=NULL", "4:a=1,a", "4:c=3,c", "4:a=4,a", "4:c=5,c") // both send a key to one partition
	f.want(st.Must(st.Readable(f.define(keyed(1), options+bounded))), "[2, b]", "-[null, b]", "[1, a]", "[3, c]", "[4, a]", "[5, c]")
}
