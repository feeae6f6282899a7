package pgwire

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/runtime/guest"
	"github.com/streamsql/streamsql/repl/setting"
)

// The runtime is offline, and every path is in the test's own folder, so a hole would reach nothing else.
func TestClientReachesOnlyRowsInMemory(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "a.csv"), []byte("a\n1\n"), 0o600))
	f := serve(t, runtime.Config{Dir: dir, Offline: true}, Config{}, items+`
		CREATE TABLE on_disk (a INT) WITH ('connector' = 'filesystem', 'path' = 'a.csv', 'format' = 'csv');
		CREATE VIEW plain AS FROM 'a.csv';
		CREATE FUNCTION salted(x) AS x || '${env:SALT}';
		CREATE FUNCTION twice(x) AS x * 2;
		CREATE TABLE computed (a STRING, b AS a || '${env:SALT}')`)
	denied := strings.Split(`FROM 'a.csv'
		FROM read_csv('a.csv')
		FROM read_csv(['a.csv'])
		FROM stdin
		FROM on_disk
		FROM plain
		FROM items /*+ OPTIONS('connector' = 'filesystem', 'path' = 'a.csv') */
		SELECT (SELECT a FROM 'a.csv')
		WITH w AS (FROM tail('a.csv')) FROM items WHERE id IN (FROM w)
		FROM TABLE(TUMBLE(TABLE on_disk, DESCRIPTOR(a), INTERVAL '1' DAY))
		SUMMARIZE 'a.csv'
		SELECT salted('')
		FROM computed
		DESCRIBE 'a.csv'
		EXPLAIN FROM 'a.csv'
		COPY items TO 'b.csv'
		COPY (FROM 'a.csv') TO STDOUT
		COPY 'a.csv' TO STDOUT
		COPY items FROM STDIN
		DECLARE c CURSOR WITH HOLD FOR DELETE FROM items
		INSERT INTO items SELECT * FROM items
		UPDATE items SET name = ''
		DELETE FROM items
		TRUNCATE items
		CREATE TABLE t (a INT)
		CREATE MATERIALIZED VIEW v AS FROM items
		DROP TABLE items
		ALTER TABLE items RENAME TO t
		EXECUTE STATEMENT SET BEGIN INSERT INTO items FROM items; END
		STOP JOB 1
		START JOB 1
		SHOW JOBS
		SHOW CREATE TABLE on_disk
		.read a.csv`, "\n")
	for _, name := range append(f.rt.Connectors.Functions(), "added_later") {
		denied = append(denied, "FROM "+name+"()")
	}
	for _, spec := range setting.Specs() {
		denied = append(denied, fmt.Sprintf("SET '%s' = 'b.csv'", spec.Name), "SHOW "+spec.Name)
	}
	conn := f.connect()
	for _, sql := range denied {
		simple, extended := f.ask(conn, sql), spell(conn.PgConn().ExecParams(f.ctx, sql, nil, nil, nil, nil).Read())
		if !matches(simple, "42501 …") || extended != simple || strings.Contains(simple, secret) {
			t.Errorf("%s gave %s, and prepared %s", strings.TrimSpace(sql), simple, extended)
		}
	}
	f.expect(conn, `
		SELECT ${env:SALT} => 42601 a variable cannot be used here
		SELECT twice(count(*)) FROM items => 6
		SELECT relname FROM pg_class WHERE relkind <> 'i' => computed; items; names
		FROM on_disc => 42P01 there is no table "on_disc" (SHOW TABLES lists those that are served)`)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder has %v", entries)
	}
}

func TestPasswordAndConnections(t *testing.T) {
	f := serve(t, runtime.Config{}, Config{Connections: 1}, items)
	if _, err := f.dial("other", "sslmode=disable"); !matches(outcome(err), "28P01 …") {
		t.Error(err)
	}
	conn, err := f.dial(password, "max_protocol_version=3.2 options='-c statement_timeout=5s' timezone=Europe/Paris")
	check(t, err)
	f.expect(conn, "SELECT current_user, current_database(), current_setting('statement_timeout'), current_setting('TimeZone') => ann shop 5s Europe/Paris")
	if _, err := f.dial(password, "sslmode=disable"); !matches(outcome(err), "53300 …") {
		t.Error(err)
	}
}

func TestTLS(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	leaf, err := x509.ParseCertificate(der)
	check(t, err)
	root := filepath.Join(t.TempDir(), "root.pem")
	check(t, os.WriteFile(root, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	f := serve(t, runtime.Config{}, Config{Certificate: &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}}, items)
	for _, binding := range []string{"require", "disable"} {
		conn, err := f.dial(password, "sslmode=verify-full sslrootcert="+root+" channel_binding="+binding)
		check(t, err)
		f.expect(conn, "SELECT count(*) FROM items => 3\nSELECT max(id) FROM items => 3")
	}
	if _, err := f.dial(password, "sslmode=disable"); !matches(outcome(err), "28000 …") {
		t.Error(err)
	}
}

func TestLimits(t *testing.T) {
	f := serve(t, runtime.Config{}, Config{Limits: guest.Limits{Memory: 16 << 20}}, items+"CREATE TABLE many AS SELECT n FROM generate(rows => 5000)")
	conn := f.connect()
	f.expect(conn, `
		SELECT count(DISTINCT i) FROM generate_series(1, 100000000000) i => 53200 the query needs too much memory: a client's limit is 16 MiB…
		SELECT count(DISTINCT a.n * 1000000000 + b.n * 100000 + c.n) FROM many a, many b, many c => 53200 the query needs too much memory…
		SELECT max(repeat(n::STRING, 1000000)) FROM many => 53200 …
		SELECT repeat('x', 1000000) AS x FROM many ORDER BY n DESC => 53200 …
		SELECT count(*) FROM many a, many b WHERE a.n < 200 => 1000000
		SET statement_timeout = 30; SELECT sum(a.n * b.n % (c.n + 1)) FROM many a, many b, many c => 57014 the statement has run for too long: its limit is 30ms…
		SELECT count(*) FROM many a, many b, many c WHERE a.n + b.n + c.n < 0 => 57014 …
		RESET ALL; SELECT 1 IN (`+strings.Repeat("1,", maxLexemes/2)+`1) => 54000 …
		BEGIN => BEGIN`)
	for i := 0; !matches(f.ask(conn, fmt.Sprintf("DECLARE c%d CURSOR FOR FROM many", i)), "54000 …"); i++ {
		if i == maxPortals {
			t.Fatal("cursors have no limit")
		}
	}
	f.expect(conn, "ROLLBACK => ROLLBACK")
	long := "SELECT 1 --" + strings.Repeat("x", maxPreparedSize/3)
	for i, want := range []string{"<nil>", "<nil>", "54000 …"} {
		if _, err := conn.Prepare(f.ctx, fmt.Sprint("s", i), long); !matches(outcome(err), want) {
			t.Error(i, err)
		}
	}
	_, err := conn.PgConn().Conn().Write(wire.AppendUint32([]byte{'Q'}, maxMessageBytes+5))
	check(t, err)
	if _, err := conn.PgConn().ReceiveMessage(f.ctx); !matches(outcome(err), "54000 a message may have at most 4.0 MiB…") {
		t.Error(err)
	}
}
