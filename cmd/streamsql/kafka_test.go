package main

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamsql/streamsql/connectors/kafka/kafkatest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

var kafkaKills = flag.Int("kafka-kills", 6, "how often TestKafkaToKafkaLosesAndRepeatsNothing kills")

// answer runs a script to its end in a folder, and returns the lines that it prints as CSV.
func answer(t *testing.T, dir string, b *kafkatest.Broker, args ...string) []string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(t, append(args, "--format", "csv", "--var", "brokers="+b.Addr)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("exit: %v; standard error: %s", err, &stderr)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func TestRandomLettersReachATopic(t *testing.T) {
	t.Parallel()
	b := kafkatest.Start(t, kfake.AllowAutoTopicCreation(), kfake.DefaultNumPartitions(1))
	s := serve(t, example("random-letters.sql"), nil, "--var", "brokers="+b.Addr, "--var", "topic=left")
	s.until(func() []string { return []string{strconv.FormatBool(len(slices.Compact(b.Values("left"))) >= 3)} }, "true")
	s.stop(syscall.SIGTERM)
	for _, letter := range b.Values("left") {
		if len(letter) != 1 || letter < "a" || letter > "z" {
			t.Errorf("sent %q", letter)
		}
	}
}

func TestWordCountOverTopicsContinues(t *testing.T) {
	t.Parallel()
	b, dir := kafkatest.Start(t), t.TempDir()
	b.Topic("left", 1)
	b.Topic("right", 2)
	b.Produce("left", 0, "to be or")
	b.Produce("right", 1, "not to be")
	args := []string{"-f", example("word-count.sql"), "--checkpoint", filepath.Join(dir, "state")}
	p := start(t, append(args, "--var", "brokers="+b.Addr)...)
	p.await("│ be   │ 2 │\n│ not  │ 1 │\n│ or   │ 1 │\n│ to   │ 2 │\n")
	check(t, p.Process.Kill())
	_ = p.Wait()

	b.Produce("right", 0, "be quick")
	st.WantRows(t, answer(t, dir, b, append(args, "--once", "--emit", "final")...), "word,n", "be,3", "not,1", "or,1", "quick,1", "to,2")
}

func TestTopicArchivedAsParquet(t *testing.T) {
	t.Parallel()
	b, dir := kafkatest.Start(t), t.TempDir()
	b.Topic("clicks", 2)
	click := func(partition int32, day int, value string) {
		b.Send(&kgo.Record{Topic: "clicks", Partition: partition, Timestamp: time.Date(2026, 3, day, 8, 0, 0, 0, time.UTC), Value: []byte(value)})
	}
	archive := func() { answer(t, dir, b, "-f", example("archive-topic.sql"), "--checkpoint", "state", "--once") }
	click(0, 1, `{"user": "ann", "ms": 5}`)
	click(1, 2, `{"user": "bob", "ms": 7}`)
	archive()
	click(0, 2, `{"user": "cy", "ms": 2.5, "coupon": "x"}`)
	archive()
	archive()
	st.WantRows(t, answer(t, dir, b, "-e", "SELECT * REPLACE (kafka_value ->> 'coupon' AS kafka_value) FROM 'archive' ORDER BY user"),
		"user,ms,kafka_value,kafka_partition,kafka_offset,dt", "ann,5.0,,0,0,2026-03-01", "bob,7.0,,1,0,2026-03-02", "cy,2.5,x,0,1,2026-03-02")
	if parts := st.Must(filepath.Glob(dir + "/archive/dt=2026-03-02/part-*.parquet")); len(parts) != 2 {
		t.Errorf("the second day has %q", parts)
	}
}

func TestKafkaMetadataAndTombstones(t *testing.T) {
	t.Parallel()
	b := kafkatest.Start(t)
	b.Topic("users", 1)
	const with = `'properties.bootstrap.servers' = '${brokers}', 'topic' = 'users', 'scan.bounded.mode' = 'latest-offset', 'key.format' = 'raw', 'value.format' = 'json'`
	b.Send(&kgo.Record{Topic: "users", Key: []byte("cy"), Value: []byte(`{"age": 9}`)}, &kgo.Record{Topic: "users", Key: []byte("cy")})
	st.WantRows(t, answer(t, t.TempDir(), b, "-e", `
		CREATE TABLE users (
			at TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', name STRING, headers MAP<STRING, STRING> METADATA, age INT,
			"offset" BIGINT METADATA VIRTUAL, PRIMARY KEY (name) NOT ENFORCED
		) WITH ('connector' = 'upsert-kafka', `+with+`);
		INSERT INTO users VALUES (TIMESTAMP '2026-03-01 08:00:00', 'ann', MAP['via', 'web'], 30);
		INSERT INTO users VALUES (TIMESTAMP '2026-03-02 08:00:00', 'ann', MAP['via', 'app'], 31);
		SELECT at, name, headers['via'] AS via, age, "offset" FROM users;`),
		"at,name,via,age,offset", "2026-03-02 08:00:00.000Z,ann,app,31,3")
}

func TestExplainOfATopicTouchesNothing(t *testing.T) {
	t.Parallel()
	b := kafkatest.Start(t)
	requests := b.Fault(kfake.Fault{Observe: true, Count: -1})
	plan := answer(t, t.TempDir(), b, "-e", `
		CREATE TABLE t (n INT) WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = '${brokers}', 'topic' = 'absent', 'format' = 'json',
			'properties.sasl.username' = 'ann', 'properties.sasl.password' = 'hunter2');
		EXPLAIN INSERT INTO t SELECT n + 1 FROM t; SHOW CREATE TABLE t;`)
	if text := strings.Join(plan, "\n"); requests.Hits() > 0 || !strings.Contains(text, "kafka absent") || strings.Contains(text, "hunter2") {
		t.Errorf("after %d requests, got %s", requests.Hits(), text)
	}
}

// settle waits for what kafka-to-kafka.sql must make of the payments.
func (l *ledger) settle(s *service) {
	var ids, totals []string
	var counts, sums [ledgerAccounts]int
	for id := range l.paid {
		ids = append(ids, strconv.Itoa(id))
		counts[id%ledgerAccounts]++
		sums[id%ledgerAccounts] += id
	}
	for account, count := range counts {
		if count%3 > 0 {
			totals = append(totals, fmt.Sprintf("%d:%d,%d", account, count, sums[account]))
		}
	}
	slices.Sort(ids)
	s.until(func() []string { return slices.Sorted(slices.Values(l.Values("journal"))) }, ids...)
	s.until(func() []string { return l.totals(s.t) }, totals...)
}

// totals returns the rows of that topic. Each of its messages must say something new.
func (l *ledger) totals(t *testing.T) []string {
	rows, seen := map[string]string{}, map[string]bool{}
	for _, r := range l.Read("totals") {
		key, row := string(r.Key), fmt.Sprintf("%s:%s", r.Key, r.Value)
		if seen[row] || r.Value == nil && rows[key] == "" {
			t.Fatalf("%q came twice", row)
		}
		if seen[row], rows[key] = r.Value != nil, row; r.Value == nil {
			delete(rows, key)
		}
	}
	return slices.Sorted(maps.Values(rows))
}

func TestKafkaToKafkaLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	l, state := newLedger(kafkatest.Start(t, kfake.NumBrokers(3))), t.TempDir()
	for _, topic := range []string{"journal", "totals"} {
		l.Topic(topic, ledgerPartitions)
	}
	start := func() *service {
		return serve(t, restartScripts+"/kafka-to-kafka.sql", []string{"BROKERS=" + l.Addr}, append(variedSettings(l.dice), "--checkpoint", state)...)
	}
	var stderr strings.Builder
	for kill := range *kafkaKills {
		s := start()
		if l.pay(1 + l.dice.IntN(60)); kill%3 == 2 {
			l.settle(s) // so that it has connected
			l.pay(5)
			l.Down()
			time.Sleep(time.Duration(l.dice.IntN(1500)) * time.Millisecond) // the outage's length, which nothing depends on
			l.ShufflePartitionLeaders()
			l.Up()
			if l.pay(10); kill%4 != 0 {
				l.settle(s)
			}
			l.pay(l.dice.IntN(10))
		}
		stderr.WriteString(s.stop(syscall.SIGKILL))
	}
	s := start()
	l.pay(1)
	l.settle(s)
	stderr.WriteString(s.stop(syscall.SIGTERM))
	l.settle(s)
	wantUnsaid(t, l.Addr, stderr.String(), state)
}
