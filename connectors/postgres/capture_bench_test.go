package postgres

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/materialize"
)

const loggedRows, snapshotRows = 200_000, 1_000_000

// BenchmarkCapture reads the same rows from a snapshot and from the log: into a replica on all cores,
// and by the bare libraries, which drop each message or keep a snapshot's rows as text.
func BenchmarkCapture(b *testing.B) {
	db := start(b)
	name := db.create("id bigint PRIMARY KEY, customer text, amount numeric(10, 2), at timestamp(3)")
	table := st.Must(db.capture(name, connectors.Schema{}))
	first := st.Must(st.Resume(b, table, st.Checkpoint{}))
	next(first)
	empty := st.Must(first.Checkpoint()).Marks
	first.Stop()
	slot := db.Query("SELECT slot_name FROM pg_replication_slots")[0]
	insert := "INSERT INTO " + name + " SELECT n, 'customer-' || n % 5000, n * 37 % 100000 / 100.0, timestamp '2026-03-01' + n * interval '1 ms' FROM generate_series"
	db.Query(fmt.Sprintf("DO $$ BEGIN FOR i IN 0..%d BY 10 LOOP %s(i, i + 9) n; COMMIT; END LOOP; END $$", loggedRows-1, insert))
	db.Query(fmt.Sprintf("%s(%d, %d) n", insert, loggedRows, snapshotRows-1))
	db.Query("VACUUM " + name)
	for _, c := range []struct {
		name string
		rows int
		read func()
	}{
		{"log/bare", loggedRows, func() { db.readBareLog(b, slot[1:len(slot)-1]) }},
		{"log/replica", loggedRows, func() { replicate(b, table, empty, loggedRows, true) }},
		{"snapshot/bare", snapshotRows, func() { db.readBareSnapshot(b, name, dropRows) }},
		{"snapshot/bare, kept", snapshotRows, func() { db.readBareSnapshot(b, name, keepRows) }},
		{"snapshot/bare, keyed", snapshotRows, func() { db.readBareSnapshot(b, name, keyRows) }},
		{"snapshot/columns", snapshotRows, func() { replicate(b, table, nil, snapshotRows, false) }},
		{"snapshot/replica", snapshotRows, func() { replicate(b, table, nil, snapshotRows, true) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.read()
			}
			b.ReportMetric(float64(b.N*c.rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

// replicate reads so many rows into columns and, if keeps is set, through a replica.
func replicate(b *testing.B, table engine.Table, from []engine.Mark, want int64, keeps bool) {
	source := st.Must(table.Open([]int{0, 1, 2, 3, 4})).(*captureSource)
	if from != nil {
		st.WantError(b, source.Seek(from), "")
	}
	st.WantError(b, source.Start(b.Context()), "")
	defer source.Close()
	replica := materialize.NewReplica(materialize.Replica{Row: column.TypesOf(source.layout.Fields), Key: []int{0}})
	var rows atomic.Int64
	for run := (&engine.Batch{Workers: runtime.GOMAXPROCS(0), Context: b.Context()}); rows.Load() < want; {
		st.WantError(b, source.Advance(run, engine.Limit{Rows: 50_000}), "")
		changes := st.Must(source.Cut(run, nil, engine.Limit{})).Delta
		if keeps {
			changes = st.Must(replica.Compute(run, []engine.Delta{changes}))
		}
		st.WantError(b, run.Drain(changes, func(_ engine.Task, c *column.Chunk) error { rows.Add(int64(c.Len)); return nil }), "")
	}
}

func (db database) readBareLog(b *testing.B, slot string) {
	pg := st.Must(pgconn.Connect(b.Context(), db.Login()+"&replication=database"))
	defer pg.Close(b.Context())
	st.WantError(b, pglogrepl.StartReplication(b.Context(), pg, slot, 0, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names 'streamsql'"},
	}), "")
	for rows := 0; rows < loggedRows; {
		if m, ok := st.Must(pg.ReceiveMessage(context.Background())).(*pgproto3.CopyData); ok && m.Data[0] == pglogrepl.XLogDataByteID {
			if st.Must(pglogrepl.Parse(st.Must(pglogrepl.ParseXLogData(m.Data[1:])).WALData)).Type() == pglogrepl.MessageTypeInsert {
				rows++
			}
		}
	}
}

func dropRows(results *pgconn.MultiResultReader) error { return results.Close() }

func keepRows(results *pgconn.MultiResultReader) error {
	_, err := results.ReadAll()
	return err
}

// keyRows does the least that a copy needs: it keeps each row's text under its key, and parses nothing else.
func keyRows(results *pgconn.MultiResultReader) error {
	rows := map[int64][]byte{}
	for results.NextResult() {
		for result := results.ResultReader(); result.NextRow(); {
			values := result.Values()
			rows[st.Must(strconv.ParseInt(string(values[0]), 10, 64))] = bytes.Join(values[1:], []byte{0})
		}
	}
	return results.Close()
}

func (db database) readBareSnapshot(b *testing.B, name string, read func(*pgconn.MultiResultReader) error) {
	pg := st.Must(pgconn.Connect(b.Context(), db.Login()+"&replication=database"))
	defer pg.Close(b.Context())
	st.Must(pg.Exec(b.Context(), "BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ").ReadAll())
	st.Must(pglogrepl.CreateReplicationSlot(b.Context(), pg, newSlotName(), "pgoutput", pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "USE_SNAPSHOT"}))
	st.WantError(b, read(pg.Exec(b.Context(), "TABLE "+name)), "")
}
