package postgres

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/postgres/pgtest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

func (db database) capture(name string, schema connectors.Schema) (engine.Table, error) {
	options := st.Options("connector=postgres-cdc", "url="+db.url, "table-name="+name, "username="+pgtest.User, "password="+pgtest.Password)
	return st.Readable(connectors.Registry{Capture()}.Define(connectors.Env{}, "t", schema, options))
}

// insert adds the numbers from one up to another, in transactions of one row or, if they are many, of a thousand.
func (db database) insert(name string, from, to int) {
	step := 1
	if to-from > 3000 {
		step = 1000
	}
	db.Query(fmt.Sprintf(`DO $$ BEGIN FOR i IN %d..%d BY %d LOOP
		INSERT INTO %s SELECT generate_series(i, least(i + %[3]d - 1, %[2]d)); COMMIT; END LOOP; END $$`, from, to-1, step, name))
}

// filledLater is a table that gets its rows after the first snapshot, so that they come through the log.
type filledLater struct {
	engine.Table
	fill func(*transactionQueue)
}

func (t filledLater) Open(columns []int) (engine.Source, error) {
	return fillingSource{st.Must(t.Table.Open(columns)).(*captureSource), t.fill}, nil
}

type fillingSource struct {
	*captureSource
	fill func(*transactionQueue)
}

// Cut confirms nothing, since the suite goes back to earlier checkpoints without replaying what they logged.
func (s fillingSource) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	r, err := s.captureSource.Cut(b, partitions, limit)
	r.Logged = nil
	s.fill(s.group.queue)
	return r, err
}

func (q *transactionQueue) awaitRecords(want int) {
	for got := int64(0); got < int64(want); time.Sleep(time.Millisecond) {
		q.update(func() { got = q.records })
	}
}

func TestCaptureSource(t *testing.T) {
	db := start(t)
	growing := func(_ *testing.T, rows int) (engine.Table, func(from, to int)) {
		name := db.create("n bigint PRIMARY KEY")
		var once sync.Once
		table := filledLater{st.Must(db.capture(name, st.Schema(1))), func(q *transactionQueue) {
			once.Do(func() {
				db.insert(name, 0, rows)
				q.awaitRecords(rows)
			})
		}}
		return table, func(from, to int) { db.insert(name, from, to) }
	}
	counting := func(t *testing.T, rows int) engine.Table {
		table, _ := growing(t, rows)
		return table
	}
	st.Run(t, st.Subject{
		Counting: counting, Growing: growing, Silent: func(t *testing.T) engine.Table { return counting(t, 0) },
		Endless: true, RebuildsFromSnapshot: true,
	})
	t.Run("types", db.capturesTypes)
	_, err := db.capture(db.create("v timestamp PRIMARY KEY"), schemaOf(column.TimestampOf(3)))
	st.WantError(t, err, "two rows could have one key; declare it as TIMESTAMP(6)")
	t.Run("declared key", db.keepsADeclaredKeyExact)
}

func (db database) keepsADeclaredKeyExact(t *testing.T) {
	name := db.create("v numeric")
	db.Query(fmt.Sprintf("ALTER TABLE %s REPLICA IDENTITY FULL; INSERT INTO %[1]s VALUES (1 / 3.0)", name))
	keyedAs := func(declared column.Type) (engine.Table, error) {
		schema := schemaOf(declared)
		schema.PrimaryKey = []int{0}
		return db.capture(name, schema)
	}
	_, err := keyedAs(column.DecimalOf(10, 2))
	st.WantError(t, err, "two rows could have one key")
	r := st.Must(st.Start(t, st.Must(keyedAs(column.DecimalOf(38, 19)))))
	var rows []st.Row
	for err = nil; err == nil && len(rows) == 0; {
		rows, _, err = r.Next()
	}
	st.WantError(t, err, "a key cannot be rounded; declare the column as STRING")
}

// capturesTypes reads each value from a snapshot and from the log, on a server whose own settings would spell them otherwise.
func (db database) capturesTypes(t *testing.T) {
	db.Query(`CREATE DOMAIN price AS numeric(5, 2); CREATE TYPE mood AS ENUM ('calm');
		ALTER DATABASE postgres SET DateStyle = 'German'; ALTER DATABASE postgres SET bytea_output = 'escape'; ALTER DATABASE postgres SET extra_float_digits = -3`)
	columns, values, types, want := "id serial PRIMARY KEY", "DEFAULT", "ROW<id INT", ""
	for i, c := range [][4]string{
		{"boolean", "true", "BOOLEAN", "true"},
		{"smallint", "-7", "SMALLINT", "-7"},
		{"bigint", "NULL", "BIGINT", "null"},
		{"price", "1.5", "DECIMAL(5, 2)", "1.50"},
		{"numeric", "1.5", "DECIMAL(38, 18)", "1.500000000000000000"},
		{"numeric(50, 1)", "1.5", "STRING", "1.5"},
		{"numeric(2, -3)", "12345", "STRING", "12000"},
		{"real", "'-Infinity'", "FLOAT", "-Infinity"},
		{"float8", "0.1::float8 + 0.2", "DOUBLE", "0.30000000000000004"},
		{"text", "''", "STRING", ""},
		{"char(3)", "'é'", "STRING", "é  "},
		{"bytea", "'hi'", "BYTES", "hi"},
		{"date", "'2026-03-01'", "DATE", "2026-03-01"},
		{"time(3)", "'08:00:01.25'", "TIME(3)", "08:00:01.250"},
		{"timestamp", "'2026-03-01 08:00:00.000001'", "TIMESTAMP(6)", "2026-03-01 08:00:00.000001"},
		{"timestamptz(0)", "'2026-03-01 08:00+02'", "TIMESTAMP_LTZ(0)", "2026-03-01 06:00:00"},
		{"inet", "'10.0.0.1'", "STRING", "10.0.0.1"},
		{"mood", "'calm'", "STRING", "calm"},
		{"jsonb", `'{"a":1}'`, "STRING", `{"a": 1}`},
		{"int[]", "'[0:1]={1,NULL}'", "ARRAY<INT>", "[1, NULL]"},
		{"text[]", `ARRAY['NULL', 'a,"b"\', '', 'c']`, "ARRAY<STRING>", `[NULL, a,"b"\, , c]`},
		{"date[]", "'{}'", "ARRAY<DATE>", "[]"},
	} {
		columns, values = fmt.Sprint(columns, ", c", i, " ", c[0]), values+", "+c[1]
		types, want = fmt.Sprint(types, ", c", i, " ", c[2]), want+", "+c[3]
	}
	name := db.create(columns)
	insert := "INSERT INTO " + name + " VALUES (" + values + ")"
	db.Query(insert)
	table := st.Must(db.capture(name, connectors.Schema{}))
	if fields := table.Describe().Columns; column.RowOf(fields[:len(fields)-1]...).String() != types+">" {
		t.Errorf("got  %s\nwant %s>", column.RowOf(fields...), types)
	}
	r := st.Must(st.Start(t, table))
	st.WantRows(t, next(r), "[1"+want+"]")
	db.Query(insert)
	var rows []string
	for len(rows) == 0 {
		rows = next(r)
	}
	st.WantRows(t, rows, "[2"+want+"]")
}

func TestCaptureOptions(t *testing.T) {
	for options, want := range map[string]string{
		"":                                     `needs the options "hostname" and "database-name", or else "url"`,
		"url=postgres://h/d port=1":            `option "port" is part of the url`,
		"url=mysql://u:hidden@h/d":             "must be a URL such as postgresql://host:5432/database, not the value given",
		"url=postgres://h/d slot.name=a;b":     "lower-case letters, digits and underscores",
		"url=postgres://h/d connect.timeout=0": "must be longer than zero",
		"hostname=h database-name=d schema-name=s decoding.plugin.name=pgoutput scan.incremental.snapshot.enabled=true": "",
	} {
		_, err := connectors.Registry{Capture()}.Define(connectors.Env{}, "t", st.Schema(1), st.Options(strings.Fields("connector=postgres-cdc table-name=t "+options)...))
		st.WantError(t, err, want)
	}
}
