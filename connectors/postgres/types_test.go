package postgres

import (
	"bytes"
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

func schemaOf(t column.Type) connectors.Schema {
	return connectors.Schema{Columns: []column.Field{{Name: "v", Type: t}}}
}

// pour writes what one table holds to another.
func pour(t *testing.T, from engine.Table, to connectors.Table) error {
	source := st.Must(from.Open([]int{0}))
	defer source.Close()
	if err := source.Start(t.Context()); err != nil {
		return err
	}
	b := batch(t, 1)
	return b.Drain(st.Must(source.Cut(b, []int{0}, engine.Limit{})).Delta, func(_ engine.Task, c *column.Chunk) error { return write(t, to, c) })
}

func TestTypes(t *testing.T) {
	db := start(t)
	db.Query("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN code AS varchar(3); CREATE DOMAIN tally AS int CHECK (VALUE >= 0)")
	str, ltz := column.String.Type(), column.Type{Kind: column.TimestampLTZ, Precision: 6}
	tokyo := connectors.Env{Zone: time.FixedZone("", 9*60*60)}

	for _, c := range []struct {
		stored   string
		declared column.Type
		value    string // in SQL
		read     string // in UTC
	}{
		{"boolean", column.Boolean.Type(), "true", "true"},
		{"smallint", column.TinyInt.Type(), "-128", "-128"},
		{"integer", column.BigInt.Type(), "-2147483648", "-2147483648"},
		{"bigint", column.BigInt.Type(), "9223372036854775807", "9223372036854775807"},
		{"tally", column.Int.Type(), "7", "7"},
		{"bigint", column.DecimalOf(20, 0), "-10000", "-10000"},
		{"numeric(10, 2)", column.DecimalOf(10, 2), "-12345.60", "-12345.60"},
		{"numeric(10, 5)", column.DecimalOf(10, 5), "0.00001", "0.00001"},
		{"numeric(9, 9)", column.DecimalOf(9, 9), "0", "0.000000000"},
		{"numeric", column.DecimalOf(38, 1), "-9999999999999999999999999999999999999.9", "-9999999999999999999999999999999999999.9"},
		{"numeric", column.Double.Type(), "1.5", "1.5"},
		{"real", column.Float.Type(), "0.1", "0.1"},
		{"double precision", column.Double.Type(), "'NaN'", "NaN"},
		{"text", str, `'a''"\ é'`, `a'"\ é`},
		{"text", str, "''", ""},
		{"char(3)", str, "'ab'", "ab "},
		{"code", str, "'abc'", "abc"},
		{"mood", str, "'ok'", "ok"},
		{"jsonb", str, `'{"a": [1]}'`, `{"a": [1]}`},
		{"uuid", str, "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"bit(3)", str, "'101'", "101"},
		{"bytea", column.Bytes.Type(), `'\x00ff'`, "\x00\xff"},
		{"date", column.Date.Type(), "'1969-12-31'", "1969-12-31"},
		{"time", column.Type{Kind: column.Time, Precision: 3}, "'23:59:59.5'", "23:59:59.500"},
		{"timestamp", column.TimestampOf(6), "'1960-03-01 08:00:00.000001'", "1960-03-01 08:00:00.000001"},
		{"timestamptz", ltz, "'2026-03-01 08:00+00'", "2026-03-01 08:00:00.000000"},
		{"timestamptz", column.TimestampOf(0), "'2026-03-01 08:00+00'", "2026-03-01 17:00:00"},
		{"timestamp", ltz, "'2026-03-01 17:00'", "2026-03-01 08:00:00.000000"},
		{"integer[]", column.ArrayOf(column.Int.Type()), "'{1,NULL,3}'", "[1, NULL, 3]"},
		{"text[]", column.ArrayOf(str), "'{}'", "[]"},
		{"inet[]", column.ArrayOf(str), "'{127.0.0.0/8}'", "[127.0.0.0/8]"},
		{"numeric[]", column.ArrayOf(column.DecimalOf(3, 1)), "'{1.5}'", "[1.5]"},
	} {
		t.Run("round trip of "+c.stored+" as "+c.declared.String(), func(t *testing.T) {
			from, to := db.create("v "+c.stored), db.create("v "+c.stored)
			db.Query("INSERT INTO " + from + " VALUES (" + c.value + "), (NULL)")
			table := st.Must(db.declare(tokyo, from, schemaOf(c.declared)).Reader())
			st.WantRows(t, st.Must(st.Read(t, table, engine.Limit{})), "["+c.read+"]", "[null]")
			st.WantError(t, pour(t, table, db.declare(tokyo, to, schemaOf(c.declared))), "")
			st.WantRows(t, db.Query("TABLE "+to), db.Query("TABLE "+from)...)
		})
	}

	for _, c := range []struct {
		stored      string
		declared    column.Type
		value, want string
	}{
		{"text", column.Int.Type(), "'1'", "column v is declared INT, but is text in the database; declare it as STRING"},
		{"numeric", column.BigInt.Type(), "1", "declare it as DECIMAL(precision, scale)"},
		{"float8", column.Float.Type(), "1", "declare it as DOUBLE"},
		{"date[]", column.ArrayOf(column.Int.Type()), "'{}'", "declare it as ARRAY<DATE>"},
		{"bigint", column.Int.Type(), "1e10", ":1: column v: 10000000000 is out of range for INT"},
		{"numeric", column.DecimalOf(3, 1), "100", "out of range for DECIMAL(3, 1)"},
		{"numeric", column.DecimalOf(3, 1), "'NaN'", `"NaN" is not a valid DECIMAL`},
		{"numeric", plainDecimal, "1 / 3.0", "0.33333333333333333333 has more than 18 digits after the point; declare the column as STRING"},
		{"numeric[]", column.ArrayOf(plainDecimal), "'{1e-19}'", "more than 18 digits"},
		{"numeric", plainDecimal, "1 / 4.0", ""},
		{"date", column.Date.Type(), "'infinity'", "it is infinite"},
		{"timestamptz", ltz, "'-infinity'", "it is infinite"},
		{"time", column.Time.Type(), "'24:00'", "24:00:00 is not a TIME"},
		{"int[]", column.ArrayOf(column.Int.Type()), "'{{1},{2}}'", "has 2 dimensions"},
	} {
		t.Run("reading "+c.stored+" as "+c.declared.String(), func(t *testing.T) {
			name := db.create("v " + c.stored)
			db.Query("INSERT INTO " + name + " VALUES (" + c.value + ")")
			_, err := st.Read(t, db.reader(name, schemaOf(c.declared)), engine.Limit{})
			st.WantError(t, err, c.want)
		})
	}

	pair := column.NewVector(column.RowOf(column.Field{Name: "a", Type: str}), 1)
	pair.Children[0].Strings[0] = "b"
	for _, c := range []struct {
		stored     string
		value      *column.Vector
		want, fail string
	}{
		{"jsonb", pair, `[{"a": "b"}]`, ""},
		{"numeric(5, 1)", column.VectorOf(column.BigInt.Type(), int64(12)), "[12.0]", ""},
		{"real", column.VectorOf(column.Double.Type(), 0.5), "[0.5]", ""},
		{"integer", column.VectorOf(column.BigInt.Type(), int64(1)<<31), "", "column v: 2147483648 is out of range for integer"},
		{"integer", column.VectorOf(column.Double.Type(), 0.5), "", "is declared DOUBLE, but is integer"},
		{"text", pair, "", "but is text"},
		{"code", column.VectorOf(str, "abcd"), "", "column v: value too long"},
		{"varchar(2)[]", column.VectorOf(str, "{abcd}"), "", "value too long"},
		{"text", column.VectorOf(str, "a\x00"), "", "column v: PostgreSQL's text cannot hold a NUL"},
		{"uuid", column.VectorOf(str, "x\x1b"), "", `invalid input syntax for type uuid: "x "`},
		{"tally", column.VectorOf(column.Int.Type(), int64(-1)), "", `violates check constraint "tally_check"`},
	} {
		t.Run("writing "+c.value.Type.String()+" to "+c.stored, func(t *testing.T) {
			name := db.create("v " + c.stored)
			err := write(t, db.declare(tokyo, name, schemaOf(c.value.Type)), &column.Chunk{Len: 1, Columns: []*column.Vector{c.value}})
			if st.WantError(t, err, c.fail); err == nil {
				st.WantRows(t, db.Query("TABLE "+name), c.want)
			}
		})
	}
}

func TestServerReadsAnyDecimal(t *testing.T) {
	conn := start(t).Connect()
	defer conn.Close(t.Context())
	rapid.Check(t, func(r *rapid.T) {
		v := column.NewVector(column.DecimalOf(column.MaxDecimalDigits, rapid.IntRange(0, column.MaxDecimalDigits).Draw(r, "scale")), 1)
		digits, _ := new(big.Int).SetString(rapid.StringMatching(`-?[0019]{1,38}`).Draw(r, "digits"), 10)
		v.Decimals[0], _ = column.Int128OfBig(digits)
		got := conn.ExecParams(t.Context(), "SELECT $1::numeric", [][]byte{st.Must(appendNumeric(nil, v, 0))}, nil, []int16{asBinary}, nil).Read()
		if want := text.Append(nil, v, 0, nil); got.Err != nil || !bytes.Equal(got.Rows[0][0], want) {
			r.Fatalf("the server took %s for %s: %v", want, got.Rows, got.Err)
		}
	})
}
