package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors/postgres/pgtest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

var captureKills = flag.Int("cdc-kills", 6, "how often TestChangeCaptureUnderPgbench kills")

// capture is a database, and a folder for the jobs that read its changes. Scripts have it as ${db}.
type capture struct {
	*pgtest.Server
	t        *testing.T
	url, dir string
}

func newCapture(t *testing.T) capture { return capture{Server: pgtest.Start(t)}.as(t, pgtest.User) }

// as returns the same database as some user sees it, with a new folder.
func (c capture) as(t *testing.T, user string) capture {
	return capture{c.Server, t, fmt.Sprintf("postgresql://%s:%s@%s/postgres", user, pgtest.Password, c.Addr), t.TempDir()}
}

func (c capture) state() string { return filepath.Join(c.dir, "state") }

func (c capture) rows(sql string) func() []string { return func() []string { return c.Query(sql) } }

// run runs the program to its end, and returns the lines of its output and its standard error.
func (c capture) run(args ...string) (lines []string, stderr string) {
	var errors strings.Builder
	cmd := command(c.t, append(args, "--var", "db="+c.url)...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.dir, append(cmd.Env, "DB="+c.url), &errors
	out, _ := cmd.Output() // callers check standard error
	wantUnsaid(c.t, pgtest.Password, string(out)+errors.String(), c.dir)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }), errors.String()
}

// once runs a query under the checkpoint, and checks its changes, in any order, and what it says.
func (c capture) once(sql string, more []string, says string, want ...string) {
	c.t.Helper()
	lines, stderr := c.run(append([]string{"--once", "--checkpoint", c.state(), "--format", "csv", "--emit", "changes", "-e", sql}, more...)...)
	if !strings.Contains(stderr, says) || says == "" && stderr != "" {
		c.t.Errorf("standard error has %q, want %q", stderr, says)
	}
	st.WantRows(c.t, slices.Sorted(slices.Values(lines[min(1, len(lines)):])), slices.Sorted(slices.Values(want))...)
}

func (c capture) serve(sql string, args ...string) *service {
	script := filepath.Join(c.t.TempDir(), "job.sql")
	check(c.t, os.WriteFile(script, []byte(sql), 0o600))
	return serve(c.t, script, nil, append(args, "--var", "db="+c.url)...)
}

func sinkOf(name, columns string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'jdbc', 'url' = '${db}', 'table-name' = '%[1]s');\n", name, columns)
}

func TestChangeCapture(t *testing.T) {
	t.Parallel()
	db := newCapture(t)
	for name, test := range map[string]func(capture){
		"example": capture.runsExample, "changes": capture.followsEachKindOfChange, "no key": capture.countsEqualRows, "partitions": capture.followsPartitions,
		"numeric": capture.losesNoDigits, "enum": capture.followsRenamedLabel, "on disk": capture.keepsCopyOnDisk,
		"edits": capture.goesOnAfterEdits, "slot": capture.managesSlot, "Flink's options": capture.takesFlinksOptions, "refusals": capture.namesEachRemedy,
	} {
		t.Run(name, func(t *testing.T) { test(db.as(t, pgtest.User)) })
	}
	t.Run("restarts", func(t *testing.T) { db.as(t, pgtest.User).outlastsServer() })
}

func (c capture) runsExample() {
	c.Query(`CREATE TABLE customers (id int PRIMARY KEY, name text); INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bob');
		CREATE TABLE orders (id serial PRIMARY KEY, customer int, amount numeric(10, 2)); INSERT INTO orders VALUES (1, 1, 10.50), (2, 1, 2), (3, 2, 4);
		CREATE TABLE revenue (customer text PRIMARY KEY, orders bigint, total numeric(12, 2))`)
	s, revenue := serve(c.t, example("postgres-changes.sql"), []string{"DATABASE_URL=" + c.url}, "--checkpoint", c.state()), c.rows("TABLE revenue ORDER BY 1")
	s.until(revenue, "[Ann, 2, 12.50]", "[Bob, 1, 4.00]")
	c.Query("UPDATE customers SET name = 'Anna' WHERE id = 1; DELETE FROM orders WHERE id > 1")
	s.until(revenue, "[Anna, 1, 10.50]")
	st.WantRows(c.t, c.Query("SELECT count(*) FROM pg_replication_slots WHERE active"), "[1]")

	end := strings.Trim(c.Query("CREATE TABLE unread AS SELECT generate_series(1, 1000); COMMIT; SELECT pg_current_wal_lsn()")[0], "[]")
	s.until(c.rows("SELECT confirmed_flush_lsn >= '"+end+"' FROM pg_replication_slots WHERE active"), "[t]")
	wantUnsaid(c.t, pgtest.Password, s.stop(syscall.SIGTERM), c.dir)
}

func (c capture) followsEachKindOfChange() {
	const sql = "SELECT id, n, length(body), cardinality(list) FROM postgres_cdc('${db}', 'docs')"
	c.Query(`CREATE TABLE docs (id int PRIMARY KEY, n numeric(3), body text, list int[]); ALTER TABLE docs ALTER body SET STORAGE EXTERNAL, ALTER list SET STORAGE EXTERNAL;
		INSERT INTO docs VALUES (1, 0, repeat('x', 5000), array_fill(1, ARRAY[3000])), (2, 0, 'short', NULL)`)
	c.once(sql, nil, "", "+,1,0,5000,3000", "+,2,0,5,")
	for _, step := range [][]string{
		{"UPDATE docs SET n = 1 WHERE id = 1", "-,1,0,5000,3000", "+,1,1,5000,3000"},
		{"UPDATE docs SET id = 3 WHERE id = 1; UPDATE docs SET id = 1 WHERE id = 2; UPDATE docs SET id = 2, n = 2 WHERE id = 3",
			"-,1,1,5000,3000", "-,2,0,5,", "+,1,0,5,", "+,2,2,5000,3000"},
		{"DELETE FROM docs WHERE id = 1", "-,1,0,5,"},
		{"BEGIN; DELETE FROM docs; ROLLBACK"},
		{"INSERT INTO docs VALUES (7); TRUNCATE docs; INSERT INTO docs VALUES (8, 0, repeat('y', 6000)); UPDATE docs SET id = 9", "-,2,2,5000,3000", "+,9,0,6000,"},
	} {
		c.Query(step[0])
		c.once(sql, nil, "", step[1:]...)
	}
	c.Query("ALTER TABLE docs ALTER body TYPE varchar USING 'new'")
	c.once(sql, nil, "a new snapshot is taken", "-,9,0,6000,", "+,9,0,3,")
	c.Query("ALTER TABLE docs ALTER body TYPE varchar USING 'same type'")
	c.once(sql, nil, "a new snapshot is taken", "-,9,0,3,", "+,9,0,9,")
	c.Query("UPDATE docs SET n = 'NaN'")
	c.once(sql, nil, `column n: "NaN"`)
	c.once(sql, []string{"--on-error", "skip"}, "1 bad record", "-,9,0,9,")
}

func (c capture) countsEqualRows() {
	const sql = "SELECT count(*), (SELECT sum(n) FROM postgres_cdc('${db}', 'bag')) FROM postgres_cdc('${db}', 'bag')"
	c.Query("CREATE TABLE bag (n int, s text); ALTER TABLE bag REPLICA IDENTITY FULL; INSERT INTO bag VALUES (1), (1), (1), (2)")
	c.once(sql, nil, "", "+,4,5")
	c.Query("DELETE FROM bag WHERE ctid = '(0,1)'; UPDATE bag SET n = 7 WHERE n = 2")
	c.once(sql, nil, "", "-,4,5", "+,3,9")
	c.Query("TRUNCATE bag; INSERT INTO bag VALUES (1)")
	c.once(sql, nil, "", "-,3,9", "+,1,1")
}

func (c capture) losesNoDigits() {
	const sql = "SELECT id, x FROM postgres_cdc('${db}', 'ratios'%s)"
	c.Query("CREATE TABLE ratios (id numeric PRIMARY KEY, x numeric); INSERT INTO ratios VALUES (1, 1 / 4.0)")
	const one, two = "+,1.000000000000000000,", "+,2.000000000000000000,"
	c.once(fmt.Sprintf(sql, ""), nil, "", one+"0.250000000000000000")
	c.Query("INSERT INTO ratios VALUES (2, 2 / 3.0)")
	c.once(fmt.Sprintf(sql, ""), nil, "column x: 0.66666666666666666667 has more than 18 digits after the point")
	fresh := func(types, says string, want ...string) {
		c.as(c.t, pgtest.User).once(fmt.Sprintf(sql, ", types => '"+types+"'"), nil, says, want...)
	}
	fresh("x DECIMAL", "more than 18 digits")
	fresh("x STRING", "", one+"0.25000000000000000000", two+"0.66666666666666666667")
	fresh("x DECIMAL(3, 2)", "are rounded to fit DECIMAL(3, 2)", one+"0.25", two+"0.67")
	fresh("y STRING", "types names y, but the table has no such column")
	c.Query("UPDATE ratios SET id = 1e-21 WHERE id = 2")
	fresh("id DECIMAL(38, 20), x DOUBLE", "column id: 0.000000000000000000001 has more than 20 digits")
}

// Renaming a label changes every row that has it, and leaves nothing in the log.
func (c capture) followsRenamedLabel() {
	c.Query(`CREATE TYPE phase AS ENUM ('new', 'done'); CREATE DOMAIN step AS phase; CREATE DOMAIN steps AS step[]; CREATE TYPE pair AS (p phase);
		CREATE TABLE tasks (id int PRIMARY KEY, plain phase, listed phase[], wrapped step, nested steps, composite pair);
		INSERT INTO tasks VALUES (1, 'new', '{new}', 'new', '{new}', '(new)'), (2, 'done', '{done}', 'done', '{done}', '(done)')`)
	var sql string
	old, label := "new", "open"
	for _, read := range [][2]string{{"plain", "%s"}, {"listed[1]", "%s"}, {"wrapped", "%s"}, {"nested[1]", "%s"}, {"composite", "(%s)"}} {
		c, sql = c.as(c.t, pgtest.User), "SELECT id, "+read[0]+" FROM postgres_cdc('${db}', 'tasks')"
		c.once(sql, nil, "", fmt.Sprintf("+,1,"+read[1], old), fmt.Sprintf("+,2,"+read[1], "done"))
		c.Query(fmt.Sprintf("ALTER TYPE phase RENAME VALUE '%s' TO '%s'", old, label))
		c.once(sql, nil, "a new snapshot is taken", fmt.Sprintf("-,1,"+read[1], old), fmt.Sprintf("+,1,"+read[1], label))
		old, label = label, old
	}
	c.Query("ALTER TYPE pair ADD ATTRIBUTE n int")
	c.once(sql, nil, "a new snapshot is taken", "-,1,(open)", "-,2,(done)", `+,1,"(open,)"`, `+,2,"(done,)"`)
}

// Each step is a restart.
func (c capture) keepsCopyOnDisk() {
	const sql = "SET 'state-memory' = '32KB'; SELECT count(*), sum(id), sum(n), sum(length(body)) FROM postgres_cdc('${db}', 'large')"
	c.Query(`CREATE TABLE large (id int PRIMARY KEY, n int, body text); ALTER TABLE large ALTER body SET STORAGE EXTERNAL;
		INSERT INTO large SELECT n, 1, repeat('x', CASE WHEN n <= 10 THEN 3000 ELSE 1 END) FROM generate_series(1, 20000) n`)
	last := []string(nil)
	for _, step := range [][2]string{
		{"SELECT", ""},
		{"UPDATE large SET n = 2 WHERE id % 3 = 0; DELETE FROM large WHERE id % 7 = 0", ""},
		{"UPDATE large SET id = -id WHERE id < 500; UPDATE large SET n = 5 WHERE id < 0; UPDATE large SET id = id - 1000 WHERE id < 0", ""},
		{"ALTER TABLE large ALTER n TYPE int USING n + id % 2", "a new snapshot is taken"},
		{"TRUNCATE large; INSERT INTO large SELECT n, 1, 'y' FROM generate_series(15000, 25000) n", ""},
		{"DELETE FROM large WHERE id < 16000", ""},
	} {
		c.Query(step[0])
		sums := strings.Trim(c.Query("SELECT concat_ws(',', count(*), sum(id), sum(n), sum(length(body))) FROM large")[0], "[]")
		c.once(sql, nil, step[1], append(last, "+,"+sums)...)
		last = []string{"-," + sums}
		if spilled, _ := filepath.Glob(filepath.Join(c.state(), "*", "spill-*")); len(spilled) == 0 {
			c.t.Fatalf("after %s, the copy is not on disk", step[0])
		}
	}
}

func (c capture) followsPartitions() {
	const sql = `SELECT * FROM postgres_cdc('${db}', 'Odd.a b')`
	c.Query(`CREATE SCHEMA "Odd"; CREATE TABLE "Odd"."a b" (n int PRIMARY KEY) PARTITION BY RANGE (n);
		CREATE TABLE low PARTITION OF "Odd"."a b" FOR VALUES FROM (0) TO (10); CREATE TABLE high PARTITION OF "Odd"."a b" DEFAULT; INSERT INTO low VALUES (1), (2)`)
	c.once(sql, nil, "", "+,1", "+,2")
	c.Query(`UPDATE "Odd"."a b" SET n = 11 WHERE n = 1`)
	c.once(sql, nil, "", "-,1", "+,11")
	c.Query("TRUNCATE low")
	c.once(sql, nil, "a new snapshot is taken", "-,2")
}

func (c capture) goesOnAfterEdits() {
	const all, sum = "SELECT * FROM postgres_cdc('${db}', 'stock')", "SELECT sum(added) FROM postgres_cdc('${db}', 'stock')"
	c.Query("CREATE TABLE stock (id int PRIMARY KEY, n int); INSERT INTO stock VALUES (1, 5), (2, 6)")
	c.once(all, nil, "", "+,1,5", "+,2,6")
	c.Query("ALTER TABLE stock ADD added int DEFAULT 3; UPDATE stock SET n = 0 WHERE id = 1")
	c.once(all, nil, `a new column "added"`, "-,1,5", "+,1,0")
	c.once(sum, nil, "its checkpoint no longer fits")
	c.once(sum, []string{"--on-change", "replay"}, "rebuilds its state")
	c.Query("DELETE FROM stock WHERE id = 2")
	c.once(sum, nil, "", "-,6", "+,3")

	c = c.as(c.t, pgtest.User) // a job that is killed before a checkpoint has any state
	c.Query("CREATE TABLE mirror (id int PRIMARY KEY, n int); INSERT INTO stock VALUES (5, 7, 8)")
	insert, mirror := sinkOf("mirror", "id INT PRIMARY KEY NOT ENFORCED, n INT")+"INSERT INTO mirror SELECT id, ", c.rows("TABLE mirror ORDER BY 1")
	s := c.serve(insert+"n FROM postgres_cdc('${db}', 'stock')", "--checkpoint", c.state(), "--checkpoint-interval", "1h")
	s.until(mirror, "[1, 0]", "[5, 7]")
	s.stop(syscall.SIGKILL)
	c.Query("DELETE FROM stock WHERE id = 1")
	c.once(insert+"added FROM postgres_cdc('${db}', 'stock')", []string{"--on-change", "replay"}, "rebuilds its state")
	st.WantRows(c.t, mirror(), "[5, 8]")
}

func (c capture) managesSlot() {
	const sql, slots = "SELECT * FROM postgres_cdc('${db}', 'notes', slot => 'mine')", "SELECT slot_name FROM pg_replication_slots WHERE slot_name = 'mine'"
	c.Query("CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1), (2)")
	c.once(sql, nil, "", "+,1", "+,2")
	if lines, _ := c.run("checkpoint", c.state()); !strings.Contains(strings.Join(lines, "\n"), "holds      the replication slot mine") {
		c.t.Errorf("the checkpoint is shown as %q", lines)
	}
	c.Query("UPDATE notes SET id = 3 WHERE id = 2; COMMIT; SELECT pg_replication_slot_advance('mine', pg_current_wal_lsn())")
	c.once(sql, nil, "the replication slot mine has moved on")
	lines, _ := c.run("checkpoint", c.state(), "--drop-slots", "-e", sql)
	st.WantRows(c.t, append(lines, c.Query(slots)...), "Job stdout has dropped the replication slot mine.")
	c.once(sql, nil, "the replication slot mine is gone, so changes are missing; --on-change reset")
	c.once(sql, []string{"--on-change", "reset"}, "skips a gap", "-,2", "+,3")
	c.Query("INSERT INTO notes VALUES (4)")
	c.once(sql, nil, "", "+,4")

	c = c.as(c.t, pgtest.User)
	c.Query("CREATE TABLE rates (id int PRIMARY KEY, at timestamp); INSERT INTO rates VALUES (1, '2026-01-01'), (2, '2026-01-03')")
	check(c.t, os.WriteFile(filepath.Join(c.dir, "sales.csv"), []byte("id,at\n1,2026-01-02 00:00:00\n"), 0o600))
	lines, _ = c.run("--checkpoint", c.state(), "--format", "csv", "-e", `SELECT day(r.at) AS since FROM file('sales.csv', event_time => 'at') s
		JOIN postgres_cdc('${db}', 'rates', event_time => 'at', slot => 'mine') FOR SYSTEM_TIME AS OF s.at r ON r.id = s.id LIMIT 1`)
	st.WantRows(c.t, append(lines, c.Query(slots)...), "since", "1")

	c.run("--workspace", "w", "--once", "-e", "CREATE MATERIALIZED VIEW v AS "+strings.Replace(sql, "${db}", "${env:DB}", 1))
	st.WantRows(c.t, c.Query(slots), "[mine]")
	c.run("--workspace", "w", "--once", "-e", "CREATE OR REPLACE MATERIALIZED VIEW v AS FROM postgres_cdc('${env:DB}', 'rates', slot => 'other')")
	st.WantRows(c.t, c.Query(strings.Replace(slots, "= 'mine'", "IN ('mine', 'other')", 1)), "[other]")
	c.run("--workspace", "w", "--once", "-e", "CREATE OR REPLACE MATERIALIZED VIEW v AS "+strings.Replace(sql, "${db}", "${env:DB}", 1))
	_, stderr := c.run("--workspace", "w", "-e", "DROP MATERIALIZED VIEW v")
	st.WantRows(c.t, append(c.Query(slots), stderr), "")
}

func (c capture) takesFlinksOptions() {
	host, port, _ := strings.Cut(c.Addr, ":")
	sql := fmt.Sprintf(`CREATE TABLE parcels (Weight DOUBLE, source STRING METADATA FROM 'table_name' VIRTUAL, at TIMESTAMP_LTZ(3) METADATA FROM 'op_ts' VIRTUAL)
		WITH ('connector' = 'postgres-cdc', 'hostname' = '%s', 'port' = '%s', 'username' = '%s', 'password' = '%s', 'database-name' = 'postgres',
		'schema-name' = 'public', 'table-name' = 'parcels', 'slot.name' = 'flink', 'decoding.plugin.name' = 'pgoutput', 'scan.startup.mode' = '${mode}');
		SELECT weight, source, year(at) > 1970 FROM parcels`, host, port, pgtest.User, pgtest.Password)
	c.Query("CREATE TABLE parcels (id int PRIMARY KEY, weight numeric); INSERT INTO parcels VALUES (1, 1.5), (2, 2.5)")
	c.once(sql, []string{"--var", "mode=initial"}, "", "+,1.5,parcels,false", "+,2.5,parcels,false")
	c.Query("UPDATE parcels SET weight = 3.5 WHERE id = 1")
	c.once(sql, []string{"--var", "mode=initial"}, "", "-,1.5,parcels,false", "+,3.5,parcels,true")

	c = c.as(c.t, pgtest.User)
	c.once(sql, []string{"--var", "mode=latest-offset"}, "")
	c.Query("DELETE FROM parcels; INSERT INTO parcels VALUES (3, 4.5)")
	c.once(sql, []string{"--var", "mode=latest-offset"}, "", "+,4.5,parcels,true")
}

// namesEachRemedy runs the statements that each error gives, until the query works.
func (c capture) namesEachRemedy() {
	c.Query(`CREATE ROLE "App" LOGIN PASSWORD '` + pgtest.Password + `'; CREATE SCHEMA vault; CREATE UNLOGGED TABLE vault.secrets (n int);
		INSERT INTO vault.secrets VALUES (1); ALTER TABLE vault.secrets ENABLE ROW LEVEL SECURITY; CREATE PUBLICATION narrow WITH (publish = 'insert')`)
	c = c.as(c.t, "App")
	for _, remedy := range []string{
		`GRANT USAGE ON SCHEMA "vault" TO "App";`, "ALTER TABLE vault.secrets SET LOGGED;", `ALTER ROLE "App" REPLICATION;`,
		`ALTER PUBLICATION "narrow" SET (publish = 'insert, update, delete, truncate');`, "ALTER TABLE vault.secrets REPLICA IDENTITY FULL;",
		`GRANT SELECT ON "vault"."secrets" TO "App";`, `ALTER ROLE "App" BYPASSRLS;`, `ALTER PUBLICATION "narrow" ADD TABLE "vault"."secrets";`,
	} {
		c.once("FROM postgres_cdc('${db}', 'vault.secrets', publication => 'narrow')", nil, "run:\n  "+remedy)
		c.Query(remedy)
	}
	c.once("FROM postgres_cdc('${db}', 'vault.secrets', publication => 'narrow')", nil, "", "+,1")
	c.once("FROM postgres_cdc('${db}', 'pg_roles')", nil, "only a table has changes in the log")
}

// outlastsServer has no checkpoint, and ends with a server that cannot decode.
func (c capture) outlastsServer() {
	c.Query(`SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots;
		CREATE TABLE here (id int PRIMARY KEY); CREATE TABLE there (LIKE here INCLUDING ALL); INSERT INTO here VALUES (1), (2)`)
	s := c.serve(sinkOf("there", "id INT PRIMARY KEY NOT ENFORCED") + "INSERT INTO there SELECT * FROM postgres_cdc('${db}', 'here')")
	copied, slots := c.rows("TABLE there ORDER BY 1"), c.rows("SELECT temporary FROM pg_replication_slots")
	s.until(copied, "[1]", "[2]")
	s.until(slots, "[t]")
	c.Down()
	c.Up()
	c.Query("DELETE FROM here WHERE id = 1")
	s.until(copied, "[2]")
	c.Query("CREATE TABLE swapped (LIKE here INCLUDING ALL); INSERT INTO swapped VALUES (3); DROP TABLE here; ALTER TABLE swapped RENAME TO here")
	s.until(copied, "[3]")
	s.stop(syscall.SIGKILL)
	for len(slots()) > 0 && c.t.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}

	c.Query("ALTER SYSTEM SET wal_level = replica")
	c.Down()
	c.Up()
	c.once("FROM postgres_cdc('${db}', 'here')", nil, "wal_level is replica; as a superuser, run:\n  ALTER SYSTEM SET wal_level = logical;\nand then restart the server")
}

// Each of pgbench's transactions adds one amount to an account, a teller, a branch and the history.
func TestChangeCaptureUnderPgbench(t *testing.T) {
	t.Parallel()
	c, dice := newCapture(t), rand.New(rand.NewPCG(1, 2))
	if output, err := c.Client("pgbench", "--initialize").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	c.Query(`ALTER TABLE pgbench_history REPLICA IDENTITY FULL;
		CREATE TABLE latest (one int PRIMARY KEY, payments bigint, accounts bigint, tellers bigint, branches bigint, history bigint)`)
	sum := func(column, table string) string {
		return fmt.Sprintf("(SELECT coalesce(sum(%s), 0) FROM postgres_cdc('${db}', 'pgbench_%s'))", column, table)
	}
	sql := sinkOf("latest", "one INT PRIMARY KEY NOT ENFORCED, payments BIGINT, accounts BIGINT, tellers BIGINT, branches BIGINT, history BIGINT") + `
		CREATE VIEW sums AS SELECT 1, count(*), ` + sum("abalance", "accounts") + ", " + sum("tbalance", "tellers") + ", " + sum("bbalance", "branches") + `,
			coalesce(sum(delta), 0) FROM postgres_cdc('${db}', 'pgbench_history');
		INSERT INTO latest SELECT * FROM sums`
	c.Query("CREATE TABLE seen (LIKE latest); " + recordEachBatch)
	load := func() (stop func()) {
		cmd := c.Client("pgbench", "--no-vacuum", "--client", "2", "--rate", "500", "--time", "3600")
		check(t, cmd.Start())
		return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	}
	stopLoad := load()
	defer func() { stopLoad() }()
	var stderr strings.Builder
	for kill := range *captureKills {
		before := c.Query("SELECT count(*) FROM seen")[0]
		s := c.serve(sql, "--checkpoint", c.state(), "--checkpoint-interval", fmt.Sprint(1+dice.IntN(300), "ms"), "--batch-rows", fmt.Sprint(1+dice.IntN(500)))
		if kill%3 > 0 { // the others die at the start, the first of them around its snapshot
			s.until(c.rows("SELECT count(*) > 3 + "+strings.Trim(before, "[]")+" FROM seen"), "[t]")
		}
		if kill%6 == 4 {
			stopLoad()
			[]func(){c.Crash, c.Down}[kill/6%2]()
			c.Up()
			stopLoad = load()
		}
		time.Sleep(time.Duration(dice.IntN(300)) * time.Millisecond)
		stderr.WriteString(s.stop(syscall.SIGKILL))
	}
	s := c.serve(sql, "--checkpoint", c.state())
	stopLoad()
	s.until(c.rows("SELECT (payments, history) = (SELECT count(*), sum(delta) FROM pgbench_history) FROM latest"), "[t]")
	stderr.WriteString(s.stop(syscall.SIGTERM))
	st.WantRows(t, c.Query("SELECT * FROM seen WHERE NOT (accounts = tellers AND tellers = branches AND branches = history)"))
	st.WantRows(t, c.Query("SELECT payments FROM seen GROUP BY 1 HAVING count(*) > 1"))
	st.WantRows(t, c.Query("SELECT count(*) FROM pg_replication_slots"), "[1]")
	if strings.Contains(stderr.String(), "new snapshot") {
		t.Errorf("a run did not go on from the log: %s", &stderr)
	}
	wantUnsaid(t, pgtest.Password, stderr.String(), c.dir)
	t.Log("batches and transactions:", c.Query("SELECT count(*), max(payments) FROM seen"))
}

const recordEachBatch = `CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen SELECT NEW.*; RETURN NULL; END';
	CREATE TRIGGER record AFTER INSERT OR UPDATE ON latest FOR EACH ROW EXECUTE FUNCTION record()`
