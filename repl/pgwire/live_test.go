package pgwire

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	rt "github.com/streamsql/streamsql/repl/runtime"
)

func TestSubscriptionGivesRowsAndThenNetChanges(t *testing.T) {
	f := serveItems(t)
	conn := f.connect()
	f.expect(conn, `BEGIN; DECLARE c CURSOR FOR SELECT id, name FROM items WHERE id < 3 ORDER BY price EMIT CHANGES; FETCH ALL c => + 1 tea; + 2 jam
		DECLARE total CURSOR FOR SELECT sum(n), (SELECT count(*) FROM items) FROM names EMIT CHANGES; FETCH ALL total => + 3 3`)
	f.run("UPDATE items SET price = 1; UPDATE items SET name = 'ham' WHERE id = 2; DELETE FROM items WHERE id = 3")
	f.expect(conn, "FETCH ALL c => - 2 jam; + 2 ham\nFETCH ALL total => - 3 3; + 2 2")
	f.run("DROP MATERIALIZED VIEW names")
	f.expect(conn, "FETCH ALL total => 55000 …")
}

func TestCancelAndHangUp(t *testing.T) {
	f := serveItems(t)
	client := f.connect()
	subscribe := func() *pgconn.ResultReader {
		rows := client.PgConn().ExecParams(f.ctx, "SELECT count(*) FROM items EMIT CHANGES", nil, nil, nil, nil)
		if !rows.NextRow() {
			t.Fatal(rows.Close())
		}
		return rows
	}
	rows := subscribe()
	f.cancel(client.PgConn().PID(), []byte("nope"))
	if f.run("DELETE FROM items WHERE id = 1"); !rows.NextRow() {
		t.Fatal("a wrong key has cancelled it")
	}
	check(t, client.PgConn().CancelRequest(f.ctx))
	if _, err := rows.Close(); !matches(outcome(err), "57014 …") {
		t.Error(err)
	}
	check(t, client.PgConn().CancelRequest(f.ctx)) // which finds nothing running
	f.expect(client, "SELECT count(*) FROM items => 2")

	subscribe()
	check(t, client.PgConn().Conn().Close())
	for connections := 1; connections > 0 && f.ctx.Err() == nil; runtime.Gosched() {
		connections = 0
		f.each(func(*conn) { connections++ })
	}
	check(t, f.ctx.Err())
}

func TestSlowSubscriberIsDroppedAndHoldsUpNothing(t *testing.T) {
	f := serve(t, rt.Config{}, Config{}, "CREATE TABLE t (s STRING); CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM t")
	slow := f.connect()
	f.run("INSERT INTO t VALUES ('first')")
	rows := slow.PgConn().ExecParams(f.ctx, "FROM t EMIT CHANGES", nil, nil, nil, nil)
	rows.NextRow()
	const batches, megabytes = 12, 8
	for range batches {
		f.run(fmt.Sprintf("INSERT INTO t SELECT repeat('x', 1024) || n FROM generate(rows => %d)", megabytes<<10))
	}
	f.expect(f.connect(), fmt.Sprint("FROM total => ", 1+batches*megabytes<<10))
	if _, err := rows.Close(); !matches(outcome(err), "53000 the subscriber has been dropped, since it has fallen behind by more than 32 MiB…") {
		t.Error(err)
	}
	f.expect(slow, "SELECT 1 => 1")
}

func TestLayeredViewsAgree(t *testing.T) {
	for _, workspace := range []string{"", "w"} {
		f := serve(t, rt.Config{Workspace: workspace}, Config{}, `
			CREATE MATERIALIZED VIEW counts AS SELECT n % 500 AS k, count(*) AS n FROM generate(rate => 50000) GROUP BY 1;
			SET 'batch-interval' = '7ms'; SET 'batch-rows' = '200';
			CREATE MATERIALIZED VIEW halves AS SELECT k % 2 AS half, sum(n) AS n FROM counts GROUP BY 1;
			SET 'batch-interval' = '3ms';
			CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM halves;
			CREATE MATERIALIZED VIEW diamond AS SELECT 1 AS k, a.n, a.n - b.n AS gap FROM total a, (SELECT sum(n) AS n FROM counts) b`)
		conn, subscriber := f.connect(), f.connect()
		f.expect(subscriber, "BEGIN; DECLARE c CURSOR FOR SELECT gap FROM diamond WHERE n > 0 EMIT CHANGES; FETCH c => + 0")
		for seen := map[string]bool{}; len(seen) < 30 && !t.Failed(); {
			sums := strings.Fields(f.ask(conn, "SELECT (SELECT sum(n) FROM counts), (SELECT sum(n) FROM halves), (FROM total), (SELECT n FROM diamond)"))
			if seen[sums[0]] = true; strings.Count(strings.Join(sums, " "), sums[0]) != 4 {
				t.Errorf("the layers have %v", sums)
			}
			f.expect(conn, "SELECT gap FROM diamond WHERE k = 1 => 0")
		}
		f.run("DROP MATERIALIZED VIEW diamond")
		f.expect(subscriber, "FETCH c => 55000 …") // and no other gap before that
	}
}

func TestReaderIsToldOfAStoppedView(t *testing.T) {
	f := serveItems(t)
	config := f.connect().Config()
	var notices []string
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { notices = append(notices, n.Message) }
	conn, err := pgconn.ConnectConfig(f.ctx, &config.Config)
	check(t, err)
	defer conn.Close(f.ctx)
	f.run("STOP JOB names")
	check(t, conn.Exec(f.ctx, "FROM names; FROM names WHERE name = 'tea'; FROM items").Close())
	if len(notices) != 2 || notices[0] != "names is no longer kept up to date: job 1 has stopped." {
		t.Error(notices)
	}
}
