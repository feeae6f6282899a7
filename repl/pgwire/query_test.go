package pgwire

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/repl/runtime"
)

func TestSimpleQueries(t *testing.T) {
	f := serveItems(t)
	f.expect(f.connect(), `
		-- nothing =>
		SELECT 1; SELECT name FROM public.items ORDER BY id DESC LIMIT 2 => tea; jam
		SELECT n FROM names WHERE name = 'tea' => 2
		SELECT n FROM names WHERE name = 'jam' => 1
		SELECT n FROM names WHERE name = 'it''s' =>
		SELECT n FROM names WHERE name = 7 => 42000 …
		SELECT name FROM items WHERE id = 1 => tea
		SELECT name FROM items WHERE id = 2 => jam
		SELECT name FROM items WHERE id = '3' => tea
		SELECT name FROM items WHERE id = 1 + 1 => jam
		SELECT name FROM items WHERE id = 3000000000 =>
		SELECT id FROM items WHERE name = 'tea' AND price IS NULL => 3
		SELECT id FROM items WHERE name = 'tea' LIMIT 1 => 1
		SELECT sum(id) FROM items WHERE id IN (1, 3, NULL) => 4
		SELECT a.id, b.id FROM items a JOIN items b USING (name) WHERE a.id = 1 ORDER BY 2 => 1 1; 1 3
		SELECT 'x' FROM items => x; x; x
		SELECT '${env:HOME}', '{1,2}'::int[], ARRAY(SELECT id FROM items ORDER BY name, 1 DESC) => ${env:HOME} {1,2} {2,3,1}
		SELECT * FROM itmes => 42P01 there is no table "itmes"; did you mean "items"?
		SELECT * FROM pg_locks => 42P01 there is no table "pg_locks": streamsql has only the part…
		SELECT nope FROM items => 42703 …
		SELECT nope(1) => 42883 …
		SELEC 1 => 42601 …
		SELECT $1 => 42P02 …
		SELECT 1 / (id - 1) FROM items => 22012 …
		SELECT 1 / (id - 1) FROM items WHERE id = 1 => 22012 …
		SELECT name::INT FROM items => 22P02 …
		SELECT 9223372036854775807 + id FROM items => 22003 …
		SHOW TABLES => items table; names materialized view`)
}

func TestTransactionsAndSettings(t *testing.T) {
	f := serveItems(t)
	conn := f.connect()
	f.expect(conn, `
		SET TIME ZONE 'Asia/Kolkata'; SELECT TIMESTAMPTZ '2026-03-01 00:00:00Z' => 2026-03-01 05:30:00+05:30
		SET timezone TO 'GMT+3'; SELECT TIMESTAMPTZ '2026-03-01 12:00:00Z' => 2026-03-01 09:00:00-03
		SET timezone = 'Mars' => 22023 …
		RESET timezone; SHOW TIME ZONE => UTC
		SET client_encoding = 'LATIN1' => 22023 …
		SET DateStyle = ISO, DMY; SET extra_float_digits = -1; SET search_path TO public => SET
		SET nope = 1 => 42704 …
		BEGIN; SET application_name = 'a'; SET LOCAL application_name = 'b'; SHOW application_name => b
		COMMIT; SHOW application_name => a
		START TRANSACTION READ ONLY; SET application_name = 'c'; ROLLBACK; SHOW application_name => a
		BEGIN; SAVEPOINT s; SELECT nope => 42703 …
		SELECT 1 => 25P02 …
		ROLLBACK TO SAVEPOINT s; SELECT 1 => 1
		SELECT nope => 42703 …
		COMMIT => ROLLBACK
		BEGIN; SET application_name = 'd'; DECLARE old CURSOR FOR SELECT 1; SAVEPOINT s; SET application_name = 'e'; SAVEPOINT t => SAVEPOINT
		DECLARE new CURSOR FOR SELECT 2; ROLLBACK TO s; SHOW application_name => d
		FETCH new => 34000 …
		ROLLBACK TO t => 3B001 …
		ROLLBACK TO s; FETCH old => 1
		RELEASE s; COMMIT; SHOW application_name => d
		BEGIN; SAVEPOINT s; DECLARE held CURSOR WITH HOLD FOR SELECT 1; RELEASE s; ROLLBACK TO s => 3B001 …
		ROLLBACK; FETCH held => 34000 …
		DECLARE c CURSOR FOR FROM items => 25P01 …
		BEGIN; DECLARE c CURSOR FOR SELECT id FROM items ORDER BY id; FETCH 2 FROM c => 1; 2
		DECLARE held CURSOR WITH HOLD FOR SELECT id FROM items WHERE name = 'tea'; FETCH ALL c => 3
		FETCH c => FETCH 0
		COMMIT; FETCH c => 34000 …
		FETCH FORWARD 5 IN held => 1; 3
		DISCARD ALL; FETCH held => 34000 …
		BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM items => 3`)
	f.run("DELETE FROM items WHERE id = 1")
	f.expect(conn, `
		SELECT n, (SELECT count(*) FROM items) FROM names WHERE name = 'tea' => 2 3
		SELECT name FROM items WHERE id = 1 => tea
		COMMIT; SELECT n FROM names WHERE name = 'tea' => 1`)
}

func TestParameters(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in.jsonl"), []byte(`{"k":7,"code":"12"}`+"\n"), 0o600))
	f := serve(t, runtime.Config{Dir: dir}, Config{}, items+"CREATE MATERIALIZED VIEW inferred AS SELECT k, code, count(*) AS n FROM tail('in.jsonl') GROUP BY ALL")
	conn := f.connect()
	f.expect(conn, `BEGIN; DECLARE c CURSOR FOR FROM inferred EMIT CHANGES; FETCH c; COMMIT => COMMIT`)
	noon := time.Date(2026, 3, 1, 8, 0, 30, 0, time.UTC)
	for _, c := range []struct {
		sql    string
		args   []any
		want   string
		lookup bool
	}{
		{"SELECT name FROM items WHERE id = $1", []any{2}, "[[jam]]", true},
		{"SELECT name FROM items WHERE id = $1", []any{nil}, "[]", true},
		{"SELECT n + $2 FROM names WHERE $1 = name", []any{"tea", 10}, "[[12]]", true},
		{"SELECT n FROM inferred WHERE k = $1 AND code = $2", []any{7, "12"}, "[[1]]", true},
		{"SELECT n FROM inferred WHERE k = $1", []any{7.5}, "[]", true},
		{"SELECT id FROM items WHERE price = $1", []any{2.5}, "[[1]]", true},
		{"SELECT id FROM items WHERE price = $1", []any{2.501}, "[]", true},
		{"SELECT id FROM items WHERE added > $1", []any{noon}, "[[2]]", false},
		{"SELECT id FROM items WHERE added - $1 < $2", []any{30 * time.Second, noon}, "[[1] [2]]", false},
		{"SELECT id FROM items WHERE id = ANY($1) AND name = ANY($2)", []any{[]int{1, 2}, []string{"tea"}}, "[[1]]", false},
		{"SELECT id FROM items WHERE $1 IS NULL OR id IN ($1, $2)", []any{3, 9}, "[[3]]", false},
		{"SELECT id FROM items ORDER BY id LIMIT $1 OFFSET $2", []any{1, 1}, "[[2]]", false},
		{"SELECT id FROM items WHERE name = $1 LIMIT $2", []any{"tea", 1}, "[[1]]", false},
		{"SELECT $1 || upper($2), right(name, $3), CASE WHEN $4 THEN $5 ELSE id END, $6::INT FROM items WHERE name LIKE $7", []any{"'", "$1", 2, true, 5, 6, "j%"}, "[['$1 am 5 6]]", false},
	} {
		for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec} {
			rows, _ := conn.Query(f.ctx, c.sql, append([]any{mode}, c.args...)...) // CollectRows returns its error
			got, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
			if fmt.Sprint(got) != c.want || err != nil {
				t.Errorf("%s with %v: %v, %v", c.sql, c.args, got, err)
			}
		}
		commands, err := parseCommands(c.sql)
		check(t, err)
		if lookup := f.started[conn.PgConn().PID()].prepare(commands[0], nil).prepared.IsLookup(); lookup != c.lookup {
			t.Errorf("%s is a lookup: %v", c.sql, lookup)
		}
	}

	// A function that needs a constant gets one, if the client does not ask for the columns before it gives the value.
	if got := spell(conn.PgConn().ExecParams(f.ctx, "SELECT date_trunc($1, added) FROM items WHERE id = 2", [][]byte{[]byte("minute")}, nil, nil, nil).Read()); got != "2026-03-01 08:00:00" {
		t.Error(got)
	}
	for value, want := range map[string]string{"6.5": "1", "7.5": ""} { // a column of whole numbers that nobody declared may get a fraction
		if got := spell(conn.PgConn().ExecParams(f.ctx, "SELECT n FROM inferred WHERE k > $1", [][]byte{[]byte(value)}, nil, nil, nil).Read()); got != want {
			t.Errorf("k > %s gives %q", value, got)
		}
	}
	if got := spell(conn.PgConn().ExecParams(f.ctx, "FROM items WHERE id = $1", [][]byte{[]byte("x")}, nil, nil, nil).Read()); !matches(got, "22P02 parameter $1: …") {
		t.Error(got)
	}
}

func TestPreparedStatementFollowsTheCatalog(t *testing.T) {
	f := serveItems(t)
	conn := f.connect()
	_, err := conn.PgConn().Prepare(f.ctx, "s", "SELECT n FROM names WHERE name = $1", nil)
	check(t, err)
	for _, c := range []struct{ change, want string }{
		{"", "2"},
		{"CREATE OR REPLACE MATERIALIZED VIEW names AS SELECT name, 10 * count(*) AS n FROM items GROUP BY name", "20"},
		{"CREATE OR REPLACE MATERIALIZED VIEW names AS SELECT name, 'many' AS n FROM items", "0A000 cached plan must not change result type"},
		{"DROP MATERIALIZED VIEW names", "42P01 …"},
	} {
		if f.run(c.change); !matches(spell(conn.PgConn().ExecPrepared(f.ctx, "s", [][]byte{[]byte("tea")}, nil, nil).Read()), c.want) {
			t.Errorf("after %q it does not give %s", c.change, c.want)
		}
	}
}

// Each value must print as PostgreSQL prints it, mean the same to pgx in binary, and come back from a parameter in either format.
func TestValues(t *testing.T) {
	f := serveItems(t)
	conn, types := f.connect().PgConn(), pgtype.NewMap()
	for line := range strings.Lines(strings.TrimSpace(`
		TRUE => bool t
		CAST(-7 AS TINYINT) => int2 -7
		2147483647 => int4 2147483647
		-9223372036854775808 => int8 -9223372036854775808
		-0.00125 => numeric -0.00125
		10000.00 => numeric 10000.00
		0.0 => numeric 0.0
		99999999999999999999999999999999999999 => numeric 99999999999999999999999999999999999999
		CAST(0.1 AS FLOAT) => float4 0.1
		1e15 => float8 1e+15
		1772352000e0 => float8 1772352000
		'-Infinity'::DOUBLE => float8 -Infinity
		'é' || chr(0) => text é�
		x'00ff' => bytea \x00ff
		DATE '1969-12-31' => date 1969-12-31
		TIME '08:00:00.120' => time 08:00:00.12
		TIMESTAMP '1999-12-31 23:59:59.000001' => timestamp 1999-12-31 23:59:59.000001
		TIMESTAMP_LTZ '2026-03-01 08:00:00' => timestamptz 2026-03-01 08:00:00+00
		INTERVAL '26' HOUR => interval 1 day 02:00:00
		-INTERVAL '49' HOUR => interval -2 days -01:00:00
		INTERVAL '14' MONTH => interval 1 year 2 mons
		ARRAY[1, NULL] => _int4 {1,NULL}
		ARRAY[1.5, -20.25] => _numeric {1.50,-20.25}
		ARRAY['', 'a,b', 'null', '"\'] => _text {"","a,b","null","\"\\"}
		ARRAY[DATE '2026-03-01'][2:] => _date {}
		ARRAY[ARRAY[1]] => json [[1]]
		MAP['a', 1] => json {"a":1}
		{'x': 1, 'y': 'z'} => json {"x":1,"y":"z"}`)) {
		sql, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		var meanings []string
		for _, format := range []int16{pgtype.TextFormatCode, pgtype.BinaryFormatCode} {
			r := conn.ExecParams(f.ctx, "SELECT "+sql, nil, nil, nil, []int16{format}).Read()
			check(t, r.Err)
			oid, value := r.FieldDescriptions[0].DataTypeOID, r.Rows[0][0]
			known, _ := types.TypeForOID(oid)
			if got := known.Name + " " + string(value); format == pgtype.TextFormatCode && got != want {
				t.Errorf("%s is %s, not %s", sql, got, want)
			}
			meaning, err := known.Codec.DecodeValue(types, oid, format, value)
			check(t, err)
			if n, ok := meaning.(pgtype.Numeric); ok {
				meaning, _ = n.Float64Value()
			} else if moment, ok := meaning.(time.Time); ok {
				meaning = moment.UTC()
			}
			meanings = append(meanings, fmt.Sprint(meaning))
			same := "SELECT $1 IS NOT DISTINCT FROM " + sql
			if known.Name != "json" && known.Name != "text" {
				if got := spell(conn.ExecParams(f.ctx, same, [][]byte{value}, []uint32{oid}, []int16{format}, nil).Read()); got != "t" {
					t.Errorf("%s as a parameter in format %d: %s", sql, format, got)
				}
			}
		}
		if meanings[0] != meanings[1] {
			t.Errorf("%s is %s in text, and %s in binary", sql, meanings[0], meanings[1])
		}
	}
}

func TestInferredNumbersKeepTheirValues(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "in.jsonl")
	check(t, os.WriteFile(path, []byte(`{"n":9007199254740993}`+"\n"), 0o600))
	f := serve(t, runtime.Config{Dir: dir}, Config{}, "CREATE MATERIALIZED VIEW v AS FROM tail('in.jsonl')")
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	check(t, err)
	defer file.Close()
	_, err = file.WriteString(`{"n":-20.5}` + "\n")
	check(t, err)
	conn := f.connect()
	f.expect(conn, "BEGIN; DECLARE c CURSOR FOR FROM v EMIT CHANGES; FETCH 2 c => + 9007199254740993; + -20.5")
	rows, _ := conn.Query(f.ctx, "FROM v") // CollectRows returns its error
	numbers, err := pgx.CollectRows(rows, pgx.RowTo[pgtype.Numeric])
	if got := xslices.Join(numbers, " ", func(n pgtype.Numeric) string { return fmt.Sprint(n.Int, "e", n.Exp) }); got != "9007199254740993e0 -205e-1" || err != nil {
		t.Error(got, err)
	}
	_, err = file.WriteString(`{"n":"n/a"}` + "\n")
	check(t, err)
	f.expect(conn, "FETCH c => 22P02 …")
}

func TestCopy(t *testing.T) {
	f := serveItems(t)
	conn := f.connect().PgConn()
	for sql, want := range map[string]string{
		"COPY (SELECT id, price, E'a\\tb\\\\' FROM items WHERE id > 1) TO STDOUT":     "2\t4.00\ta\\tb\\\\\n3\t\\N\ta\\tb\\\\\n",
		`COPY (SELECT NULL AS a, '' AS b, 'x,"' AS c) TO STDOUT (FORMAT csv, HEADER)`: "a,b,c\n,\"\",\"x,\"\"\"\n",
		`COPY public.items ("name", id) TO STDOUT`:                                    "tea\t1\njam\t2\ntea\t3\n",
		"COPY public.items TO STDOUT WITH CSV":                                        "1,tea,2.50,2026-03-01 08:00:10\n2,jam,4.00,2026-03-01 08:00:50\n3,tea,,\n",
	} {
		var got strings.Builder
		if _, err := conn.CopyTo(f.ctx, &got, sql); got.String() != want || err != nil {
			t.Errorf("%s gave %q, %v", sql, &got, err)
		}
	}
}

// These follow postgresMetaQuery.ts and macros.go of Grafana's PostgreSQL data source, in each construct that they use.
func TestGrafana(t *testing.T) {
	const path = `string_to_array(current_setting('search_path'),',')`
	const onPath = `quote_ident(table_schema) IN (SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END ` +
		`FROM generate_series(array_lower(` + path + `,1), array_upper(` + path + `,1)) as i, ` + path + ` s)`
	named := func(table string) string {
		return fmt.Sprintf(`SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns WHERE `+
			`CASE WHEN array_length(parse_ident(%s),1) = 2 THEN quote_ident(table_schema) = (parse_ident(%[1]s))[1] `+
			`AND quote_ident(table_name) = (parse_ident(%[1]s))[2] ELSE quote_ident(table_name) = %[1]s AND %s END`, table, onPath)
	}
	f := serveItems(t)
	f.run(`CREATE TABLE "Odd one" ("order" INT)`)
	f.expect(f.connect(), `
		SELECT current_setting('server_version_num')::int/100 as version => 1400
		SELECT extversion FROM pg_extension WHERE extname = 'timescaledb' =>
		SELECT schema_name AS "name" FROM information_schema.schemata WHERE schema_name NOT IN ('information_schema', 'pg_catalog') ORDER BY schema_name => public
		SELECT quote_ident(table_name) AS "table" FROM information_schema.tables WHERE quote_ident(table_schema) = 'public' ORDER BY 1 => "Odd one"; items; names
		SELECT CASE WHEN `+onPath+` THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table" `+
		`FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('pg_catalog') ORDER BY CASE WHEN `+onPath+` THEN 0 ELSE 1 END, 1 => "Odd one"; items; names
		`+named("'items'")+` => id integer; name text; price numeric; added timestamp without time zone
		`+named("'public.names'")+` => name text; n bigint
		`+named(`'"Odd one"'`)+` => "order" integer
		SELECT floor(extract(epoch from added)/60)*60 AS "time", avg(price) FROM items WHERE added BETWEEN '2026-03-01T07:00:00.123Z' AND '2026-03-01T09:00:00Z' GROUP BY 1 ORDER BY 1 => 1772352000 3.25…
		SELECT time_bucket('30.000s',added) AS "time", extract(epoch from added) FROM items WHERE id = 2 => 2026-03-01 08:00:30 1772352050…`)
}

func TestLookupsAreExact(t *testing.T) {
	f := serve(t, runtime.Config{}, Config{}, `CREATE TABLE t (id DECIMAL(20, 0) PRIMARY KEY, day DATE);
		INSERT INTO t VALUES (90071992547409930, DATE '2024-01-01'), (90071992547409931, NULL)`)
	conn := f.connect()
	f.expect(conn, `
		SELECT id FROM t WHERE day = '2024-01-01' => 90071992547409930
		SELECT id FROM t WHERE day = '2024-01-01 10:00:00' =>`)
	for day, want := range map[string]string{"2024-01-01": "90071992547409930", "2024-01-01 10:00:00": ""} {
		if got := spell(conn.PgConn().ExecParams(f.ctx, "SELECT id FROM t WHERE day = $1", [][]byte{[]byte(day)}, []uint32{pgtype.TextOID}, nil, nil).Read()); got != want {
			t.Errorf("the text %s finds %q", day, got)
		}
	}
	exponent := conn.PgConn().ExecParams(f.ctx, "SELECT id FROM t WHERE id = $1", [][]byte{[]byte("9.007199254740993E+16")}, []uint32{pgtype.NumericOID}, nil, nil)
	if got := spell(exponent.Read()); got != "90071992547409930" {
		t.Error(got)
	}
}
