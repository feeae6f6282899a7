package postgres

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// find returns, sorted, the first column of the rows that have some keys.
func find(t *testing.T, f engine.Finder, number int64, keys ...*column.Vector) (found []string, _ error) {
	b := batch(t, number)
	d, err := f.Find(b, &column.Chunk{Len: keys[0].Len, Columns: keys})
	if err == nil {
		err = b.Drain(d, func(_ engine.Task, c *column.Chunk) error {
			for row := range c.Len {
				found = append(found, string(text.Append(nil, c.Columns[0], row, time.UTC)))
			}
			return nil
		})
	}
	slices.Sort(found)
	return found, err
}

func finderOf(t *testing.T, table connectors.Table, columns, keys []int) engine.Finder {
	f := st.Must(table.Reader()).Describe().Lookup.Open(columns, keys)
	t.Cleanup(func() { st.WantError(t, f.Close(), "") })
	return f
}

func TestLookup(t *testing.T) {
	db := start(t)
	db.Query("CREATE TYPE mood AS ENUM ('sad', 'ok')")
	t.Run("keys", db.findsKeysOfEveryType)
	t.Run("composite key", db.findsByIndex)
	t.Run("rounding", db.roundsOnlyIfAsked)
	t.Run("outage", db.waitsOutAnOutage)
}

func (db database) findsKeysOfEveryType(t *testing.T) {
	const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	str, ltz := column.String.Type(), column.Type{Kind: column.TimestampLTZ, Precision: 0}
	berlin := connectors.Env{Zone: st.Must(time.LoadLocation("Europe/Berlin"))}
	for _, c := range []struct {
		stored           string
		declared         column.Type
		rows, keys, want string // with | between values
	}{
		{"int", column.BigInt.Type(), "1|1|2", "1|3|9000000000", "1|1"},
		{"int", column.DecimalOf(38, 1), "2|3", "1.5|2|1e30", "2.0"},
		{"int", column.Double.Type(), "2|3", "1.5|2|NaN", "2.0"},
		{"int", str, "7|8", "7|08|x", "7"},
		{"numeric(10, 2)", column.DecimalOf(10, 2), "1.5|2", "1.5|3", "1.50"},
		{"numeric", column.DecimalOf(10, 2), "1.234|1.235|-1.235|1.245", "1.24|-1.24", "-1.24|1.24"},
		{"real", column.Float.Type(), "0.1|0.2", "0.1", "0.1"},
		{"boolean", column.Boolean.Type(), "t|f", "true", "TRUE"},
		{"text", str, `a"\{,|NULL|b`, "a\"\\{,|NULL|\x00|\xff|B", `NULL|a"\{,`},
		{"varchar(2)", str, "ab", "ab|abc", "ab"},
		{"char(3)", str, "ab|c", "ab|ab |abcd", "ab|ab "},
		{"uuid", str, id, id + "|" + strings.ToUpper(id) + "|none", strings.ToUpper(id) + "|" + id},
		{"inet", str, "10.0.0.1|10.0.0.2", "10.0.0.1|10.0.0.2/32", "10.0.0.1"},
		{"inet", str, "10.0.0.1", "10.0.0.1|none", "10.0.0.1"},
		{"mood", str, "ok|sad", "ok|glad", "ok"},
		{"json", str, "{}|[]", "{}", "{}"},
		{"bytea", column.Bytes.Type(), `\x00ff|a`, "\x00\xff", "\x00\xff"},
		{"date", column.Date.Type(), "1969-12-31|0001-01-01 BC", "1969-12-31|0000-01-01|2026-01-01", "0000-01-01|1969-12-31"},
		{"time", column.Type{Kind: column.Time}, "23:59:59.5|12:00", "23:59:59", "23:59:59"},
		{"timestamp", column.TimestampOf(3), "2026-03-01 08:00:00.001999|2026-03-01 08:00:00.002", "2026-03-01 08:00:00.001", "2026-03-01 08:00:00.001"},
		{"timestamp(3)", column.TimestampOf(3), "2026-03-01 08:00:00.001", "2026-03-01 08:00:00.001", "2026-03-01 08:00:00.001"},
		{"timestamptz", ltz, "2026-03-01 08:00+00|2026-03-01 09:00+00", "2026-03-01 08:00:00", "2026-03-01 08:00:00"},
		{"timestamp", ltz, "2026-03-01 08:00|2026-03-01 09:00", "2026-03-01 08:00:00", "2026-03-01 08:00:00"},
		{"timestamptz", column.TimestampOf(0), "2026-10-25 00:30+00|2026-10-25 01:30+00", "2026-10-25 02:30:00", "2026-10-25 02:30:00|2026-10-25 02:30:00"},
	} {
		t.Run(c.stored+" as "+c.declared.String(), func(t *testing.T) {
			name, keys := db.create("v "+c.stored), column.NewVector(c.declared, 0)
			db.Query("INSERT INTO " + name + " VALUES (NULL), ('" + strings.ReplaceAll(c.rows, "|", "'), ('") + "')")
			for key := range strings.SplitSeq(c.keys, "|") {
				if row := keys.Extend(); c.declared.Kind.Layout() == column.Strings {
					keys.Strings[row] = key
				} else {
					st.WantError(t, text.NewParser(c.declared, time.UTC)(keys, row, key), "")
				}
			}
			f := finderOf(t, db.declare(berlin, name, schemaOf(c.declared)), []int{0}, []int{0})
			st.WantRows(t, st.Must(find(t, f, 1, keys)), strings.Split(c.want, "|")...)
		})
	}
}

func (db database) roundsOnlyIfAsked(t *testing.T) {
	name, keys := db.create("v numeric, n bigint"), column.VectorOf(column.BigInt.Type(), int64(1))
	db.Query("INSERT INTO " + name + " VALUES (1 / 3.0, 1), (2 / 3.0, 1)")
	var told []string
	lookUp := func(declared column.Type) ([]string, error) {
		schema := connectors.Schema{Columns: []column.Field{{Name: "v", Type: declared}, {Name: "n", Type: keys.Type}}}
		table := db.declare(connectors.Env{Notify: func(message string) { told = append(told, message) }}, name, schema)
		return find(t, finderOf(t, table, []int{0, 1}, []int{1}), 1, keys)
	}
	_, err := lookUp(plainDecimal)
	st.WantError(t, err, "more than 18 digits after the point")
	st.WantRows(t, st.Must(lookUp(column.DecimalOf(3, 2))), "0.33", "0.67")
	st.WantRows(t, told, "postgres "+name+": column v has values with more than 2 digits after the point, which are rounded to fit DECIMAL(3, 2)")
}

func (db database) findsByIndex(t *testing.T) {
	name := db.create("n bigint, s char(8), PRIMARY KEY (s, n)")
	db.Query(fmt.Sprintf("INSERT INTO %s SELECT n, n %% 10 FROM generate_series(1, 20000) n; ANALYZE %[1]s", name))
	f := finderOf(t, db.declare(connectors.Env{}, name, st.Schema(2)), []int{0, 1}, []int{1, 0})
	st.WantRows(t, st.Must(find(t, f, 1, column.VectorOf(column.String.Type(), "1", "2"), column.VectorOf(column.BigInt.Type(), int64(11), 12))), "11", "12")

	c := f.(*lookupClient).conn
	st.WantError(t, c.exec(t.Context(), "BEGIN"), "")
	scans := func() string {
		return st.Must(c.query(t.Context(), "SELECT pg_stat_get_xact_numscans($1::regclass)", name))[0][0]
	}
	before := scans()
	st.WantRows(t, st.Must(find(t, f, 2, column.VectorOf(column.String.Type(), "1", "2"), column.VectorOf(column.BigInt.Type(), int64(12), 22))), "22")
	if after := scans(); after != before {
		t.Errorf("the table's sequential scans went from %s to %s", before, after)
	}
}

func (db database) waitsOutAnOutage(t *testing.T) {
	var said []string
	env := connectors.Env{Notify: func(message string) {
		if said = append(said, message); len(said) == 1 {
			db.Up()
		}
	}}
	table, key := db.declare(env, db.counting("", 3, 1), st.Schema(2)), column.VectorOf(column.BigInt.Type(), int64(2))
	f := finderOf(t, table, []int{0}, []int{0})
	st.WantRows(t, st.Must(find(t, f, 1, key)), "2")
	db.Crash()
	_, err := find(t, finderOf(t, table, []int{0}, []int{0}), 1, key)
	st.WantError(t, err, "cannot connect") // as a new job starts
	st.WantRows(t, st.Must(find(t, f, 2, key)), "2")
	if len(said) != 2 || !strings.HasSuffix(said[0], "trying again") || !strings.HasSuffix(said[1], "working again") {
		t.Errorf("said %q", said)
	}
}

func TestLookupOptions(t *testing.T) {
	began := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for options, want := range map[string]string{
		"cache=none":                        "{0 0s 0s false} []",
		"cache.ttl=1m":                      "{0 0s 0s false} [lookup.cache.ttl]",
		"cache.ttl=1m cache.max-rows=5":     "{5 1m0s 0s true} []",
		"cache=PARTIAL":                     "{0 10s 0s true} []",
		"cache=PARTIAL cache.max-rows=0":    "{0 0s 0s false} []",
		"cache=PARTIAL cache.ttl=0s":        "must be longer than zero",
		"cache=FULL cache.max-rows=5":       "[lookup.cache.max-rows] 2026-03-01 12:00:11",
		"partial-cache.max-rows=5":          "{0 0s 0s false} [lookup.partial-cache.max-rows]",
		"cache=FULL *reload-strategy=TIMED": "iso-time\" must be given",

		"cache=PARTIAL partial-cache.expire-after-access=1m partial-cache.cache-missing-key=false":         "{0 0s 1m0s false} []",
		"cache=FULL *periodic-reload.interval=1m *periodic-reload.schedule-mode=FIXED_RATE":                "[] 2026-03-01 12:01:00",
		"cache=FULL *reload-strategy=TIMED *timed-reload.iso-time=10:15":                                   "[] 2026-03-02 09:15:00",
		"cache=FULL *reload-strategy=TIMED *timed-reload.iso-time=20:15+07:00":                             "[] 2026-03-01 13:15:00",
		"cache=FULL *reload-strategy=TIMED *timed-reload.iso-time=10:15Z *timed-reload.interval-in-days=7": "[] 2026-03-05 10:15:00",
	} {
		given := strings.Fields("lookup." + strings.NewReplacer(" ", " lookup.", "*", "full-cache.").Replace(options))
		l, unused, err := lookupOf(st.Must(option.Bind("t", append(slices.Clip(cacheOptions), cacheKind.Spec), st.Options(given...))), time.FixedZone("", 3600))
		got := fmt.Sprint(l.Cache, " ", unused)
		if err != nil {
			got = err.Error()
		} else if l.Reload != nil {
			got += " " + l.Reload(began, time.Second).UTC().Format(time.DateTime)
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want %s", options, got, want)
		}
	}
}

func TestTextIsSpelledAsTheServerShowsIt(t *testing.T) {
	db, str := start(t), column.String.Type()
	db.Query("CREATE TYPE pair AS (a int, b bool); CREATE DOMAIN host AS inet")
	for stored, value := range map[string]string{
		"inet": "10.0.0.1", "cidr": "10.0.0.1", "host": "::1", "boolean": "yes", "char(4)": "ab", `"char"`: "a", "name": "a", "money": "1.5",
		"xml": "<?xml version=\"1.0\"?><a/>", "interval": "1 day", "real": "0.1", "bytea": "a", "timestamptz": "2026-03-01 08:00",
		"pair": "(,)", "box": "(1,1),(0,0)", "regclass": "pg_class", "bit(2)": "10",
	} {
		name := db.create(fmt.Sprintf("v %s, list %[1]s[], whole %[1]s[]", stored))
		db.Query(fmt.Sprintf("INSERT INTO %s SELECT v, ARRAY[v, v], ARRAY[v, NULL] FROM (SELECT CAST('%s' AS %s) v) s; "+
			"INSERT INTO %[1]s DEFAULT VALUES", name, value, stored))
		schema := connectors.Schema{Columns: []column.Field{{Name: "v", Type: str}, {Name: "whole", Type: str}, {Name: "list", Type: column.ArrayOf(str)}}}
		want := db.Query("SELECT v, whole, CASE WHEN list IS NOT NULL THEN concat('[', v, ', ', v, ']') END FROM " + name)
		st.WantRows(t, st.Must(st.Read(t, db.reader(name, schema), engine.Limit{})), want...)
	}
}
