package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/kafka/kafkatest"
	"github.com/streamsql/streamsql/connectors/nats/natstest"
	"github.com/streamsql/streamsql/connectors/postgres/pgtest"
)

func TestServerStartsWhileTheServersOfItsSinksAreDown(t *testing.T) {
	broker, db, nats, dir := kafkatest.Start(t), pgtest.Start(t), natstest.Start(t), t.TempDir()
	t.Setenv("DB_PASSWORD", pgtest.Password)
	broker.Topic("copy", 1)
	db.Query("CREATE TABLE copy (id text)")
	nats.Stream(jetstream.StreamConfig{Name: "copy"})
	script := []string{"--batch-interval", "10ms", "-e", fmt.Sprintf(`
		CREATE MATERIALIZED VIEW ids AS FROM tail('ids.txt', format => 'raw');
		CREATE TABLE db (id STRING) WITH ('connector' = 'jdbc', 'url' = '%s', 'table-name' = 'copy', 'username' = '%s', 'password' = '${env:DB_PASSWORD}');
		CREATE TABLE topic (id STRING) WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = 'copy', 'format' = 'raw');
		CREATE TABLE subject (id STRING) WITH ('connector' = 'nats', 'address' = '%s', 'subject' = 'copy', 'format' = 'raw');
		INSERT INTO db FROM ids; INSERT INTO topic FROM ids; INSERT INTO subject FROM ids;
		CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM ids`, db.URL(), pgtest.User, broker.Addr, nats.Addr)}
	add := func(id string) { check(t, appendFile(filepath.Join(dir, "ids.txt"), id+"\n")) }
	awaitCopies := func(want ...string) {
		for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
			_, messages := nats.Read("copy")
			records, rows := broker.Values("copy"), db.Query("SELECT string_agg(id, ' ' ORDER BY id) FROM copy")
			if slices.Equal(messages, want) && slices.Equal(records, want) && rows[0] == fmt.Sprint(want) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("NATS has %q, Kafka %q and PostgreSQL %q, want %q", messages, records, rows, want)
			}
		}
	}
	add("a")
	first := startServer(t, dir, script...)
	awaitCopies("a")
	first.terminate()

	broker.Down()
	db.Down()
	nats.Kill()
	second := startServer(t, dir, script...)
	add("b")
	second.await("FROM total", 2)
	broker.Up()
	db.Up()
	nats.Up()
	awaitCopies("a", "b")
	second.terminate()
}
