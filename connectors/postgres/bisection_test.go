package postgres

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
)

// skipping writes batches to a new table, and keeps the rows that it skips.
type skipping struct {
	engine.Rejects
	t       *testing.T
	db      database
	name    string
	schema  connectors.Schema
	sink    engine.Sink
	batches int64
	skipped []string
}

func (db database) skipping(t *testing.T, columns string, schema connectors.Schema, updating bool) *skipping {
	s := &skipping{t: t, db: db, name: db.create(columns), schema: schema}
	s.open(connectors.Write{Updating: updating})
	return s
}

func (s *skipping) open(how connectors.Write) {
	s.sink = st.Must(open(s.t, s.db.declare(connectors.Env{SkipsBad: true}, s.name, s.schema), how))
}

func (s *skipping) Bad(r engine.Record, _ error) error {
	s.skipped = append(s.skipped, string(connectors.AppendRow(nil, r.Chunk.Columns, r.Row, nil)))
	return nil
}

// commit checks which rows a batch skips and then which the table has, each sorted and joined by spaces.
func (s *skipping) commit(skipped, held string, changes ...*column.Chunk) {
	s.t.Helper()
	s.batches, s.skipped = s.batches+1, nil
	b := batch(s.t, s.batches)
	b.Rejects = s
	st.WantError(s.t, st.Commit(s.sink, b, changes...), "")
	joined := func(rows []string) string { return strings.Join(slices.Sorted(slices.Values(rows)), " ") }
	if gotSkipped, gotHeld := joined(s.skipped), joined(s.db.Query("TABLE "+s.name)); gotSkipped != skipped || gotHeld != held {
		s.t.Errorf("batch %d skipped %q and left %q; want %q and %q", s.batches, gotSkipped, gotHeld, skipped, held)
	}
}

func TestRefusedRows(t *testing.T) {
	db := start(t)
	db.Query(`CREATE FUNCTION picky() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.s = 'bad' THEN RAISE 'no'; END IF; RETURN NEW; END $$`)
	for definition, bad := range map[string]string{
		"text": "\x00", "varchar(2)": "bad", "text CHECK (s <> 'bad')": "bad", "int": "bad", "jsonb": "bad", "numeric(1)": "77", "text /* picky */": "bad",
	} {
		t.Run(definition, func(t *testing.T) {
			table := func(key string, schema connectors.Schema, updating bool) *skipping {
				s := db.skipping(t, "n bigint "+key+", s "+definition, schema, updating)
				if strings.Contains(definition, "picky") {
					db.Query("CREATE TRIGGER picky BEFORE INSERT ON " + s.name + " FOR EACH ROW EXECUTE FUNCTION picky()")
				}
				return s
			}
			row := func(n int) string { return fmt.Sprintf("[%d, %s]", n, bad) }

			s := table("", st.Schema(2), false)
			s.commit(row(2)+" "+row(2), "[1, 1] [3, 3]", st.Change(1, 1, "1"), st.Change(2, 2, bad), st.Change(1, 3, "3"))

			s = table("PRIMARY KEY", keyed(), false)
			s.commit(row(1), "[1, 2] [2, 1]", st.Change(1, 1, "1"), st.Change(1, 1, "2"), st.Change(1, 2, "1"), st.Change(1, 1, bad))
			s.commit(row(2), "[1, 2] [2, 1]", st.Change(1, 2, bad))

			s = table("PRIMARY KEY", keyed(), true)
			s.commit("", "[1, 1] [2, 1]", st.Change(1, 1, "1"), st.Change(1, 2, "1"))
			s.commit(row(1)+" "+row(2), "[3, 1]", st.Change(1, 1, bad), st.Change(-1, 1, "1"), st.Change(-1, 2, "1"), st.Change(1, 2, bad), st.Change(1, 3, "1"))
			s.commit("", "[2, 2] [3, 1]", st.Change(-1, 1, bad), st.Change(1, 2, "2"), st.Change(-1, 2, bad))
		})
	}

	t.Run("keys that cannot be stored", func(t *testing.T) {
		byText := st.Schema(2)
		byText.PrimaryKey = []int{1}
		for definition, bad := range map[string]string{"varchar(2)": "12x", "int": "x", "numeric(2)": "123", "char(2)": "12x"} {
			s := db.skipping(t, "n bigint, s "+definition+" PRIMARY KEY", byText, true)
			s.commit("[2, "+bad+"]", "[1, 12]", st.Change(1, 1, "12"), st.Change(1, 2, bad))
			s.commit("", "[1, 12] [3, 13]", st.Change(-1, 2, bad), st.Change(1, 3, "13"))
		}
	})

	t.Run("constraints between rows", func(t *testing.T) {
		s := db.skipping(t, "n bigint PRIMARY KEY, s bigint", keyed(), true)
		db.Query("ALTER TABLE " + s.name + " ADD FOREIGN KEY (s) REFERENCES " + s.name + " DEFERRABLE INITIALLY DEFERRED")
		s.commit("[9, 7]", "[1, 2] [2, 3] [3, 3]", st.Change(1, 1, "2"), st.Change(1, 2, "3"), st.Change(1, 9, "7"), st.Change(1, 3, "3"))
		s.commit("[2, 3]", "[1, 2] [2, 3] [3, 3] [4, 3]", st.Change(-1, 2, "3"), st.Change(1, 4, "3"))
	})
}

func TestKeysThatTheColumnAlters(t *testing.T) {
	db := start(t)
	str := func(s string) *column.Vector { return column.VectorOf(column.String.Type(), s) }
	decimal := func(n int64) *column.Vector { return column.VectorOf(column.DecimalOf(10, 3), column.Int128Of(n)) }
	millis := func(n int64) *column.Vector { return column.VectorOf(column.TimestampOf(3), 1000*n) }
	double := func(f float64) *column.Vector { return column.VectorOf(column.Double.Type(), f) }
	cases := map[string][2]*column.Vector{
		"numeric(10, 2)": {decimal(1234), decimal(1231)}, "numeric(10, 1)": {double(1.26), double(1.3)}, "timestamp(0)": {millis(600), millis(1400)},
		"real": {double(0.1), double(0.1000000001)}, "char(3)": {str("a"), str("a ")},
	}
	if len(db.Query("SELECT FROM pg_available_extensions WHERE name = 'citext'")) > 0 {
		db.Query("CREATE EXTENSION citext")
		cases["citext"] = [2]*column.Vector{str("Ann"), str("ANN")}
	}
	for stored, keys := range cases {
		t.Run(stored, func(t *testing.T) {
			schema := connectors.Schema{Columns: []column.Field{{Name: "k", Type: keys[0].Type}, {Name: "v", Type: column.String.Type()}}, PrimaryKey: []int{0}}
			change := func(weight int64, key int, v string) *column.Chunk {
				return &column.Chunk{Len: 1, Columns: []*column.Vector{keys[key], str(v)}, Weights: []int64{weight}}
			}
			s := db.skipping(t, "k "+stored+" PRIMARY KEY, v text", schema, true)
			want := func(skipped int, held []string, changes ...*column.Chunk) {
				t.Helper()
				s.skipped = nil
				b := batch(t, 1)
				b.Rejects = s
				st.WantError(t, st.Commit(s.sink, b, changes...), "")
				if st.WantRows(t, db.Query("SELECT v FROM "+s.name), held...); len(s.skipped) != skipped {
					t.Errorf("skipped %q", s.skipped)
				}
			}
			want(0, []string{"[a]"}, change(1, 0, "a"))
			want(0, nil, change(-1, 0, "a"))
			want(1, []string{"[a]"}, change(1, 0, "a"), change(1, 1, "b"))
			s.open(connectors.Write{Updating: true, Resumed: true})
			want(1, []string{"[a]"}, change(-1, 1, "b"), change(1, 1, "c"))
			want(0, []string{"[a]"}, change(-1, 1, "c"))
			want(0, []string{"[d]"}, change(1, 1, "d"), change(-1, 0, "a"))
			s.open(connectors.Write{})
			want(0, []string{"[g]"}, change(1, 0, "e"), change(1, 1, "f"), change(1, 0, "g"))
		})
	}
}

func TestOnlyAPoolersOutagesPass(t *testing.T) {
	for message, want := range map[string]bool{
		"query_wait_timeout": true, "server conn crashed?": true, "server login has been failing, try again later (server_login_retry)": true,
		"no more connections allowed (max_client_conn)": true, "transaction blocks not allowed in statement pooling mode": false, "SSL required": false,
	} {
		if got := isTransient(&pgconn.PgError{Severity: "FATAL", Code: protocolViolation, Message: message}); got != want {
			t.Errorf("%s: passes is %v", message, got)
		}
	}
	if isTransient(&pgconn.PgError{Severity: "ERROR", Code: protocolViolation, Routine: "pq_copymsgbytes"}) {
		t.Error("the server's own protocol violation passes")
	}
	st.WantError(t, explainConnect(&pgconn.PgError{Code: protocolViolation, Message: "password authentication failed"}), "refused the username or password")
	st.WantError(t, explainConnect(&pgconn.PgError{Code: protocolViolation, Message: "no such database: shop"}), "that the url names does not exist")
}

func TestBatchOnDisk(t *testing.T) {
	const rows = 3000
	s := start(t).skipping(t, "n bigint PRIMARY KEY, s text UNIQUE CHECK (s <> 'bad')", keyed(), true)
	s.sink.(spill.Holder).UseAccount(&spill.Account{Config: spill.Config{Pool: new(spill.Pool), Budget: 1, Dir: t.TempDir()}})
	var first, second []*column.Chunk
	var before, after []string
	for n := range int64(rows) {
		first, before = append(first, st.Change(1, n, fmt.Sprint("v", n))), append(before, fmt.Sprintf("[%d, v%[1]d]", n))
		second = append(second, st.Change(1, n+rows, fmt.Sprint("v", rows-1-n)), st.Change(-1, n, fmt.Sprint("v", n)))
		after = append(after, fmt.Sprintf("[%d, v%d]", n+rows, rows-1-n))
	}
	slices.Sort(before)
	slices.Sort(after)
	s.commit("", strings.Join(before, " "), first...)
	s.commit("[-1, bad]", strings.Join(after, " "), append(second, st.Change(1, -1, "bad"))...)
}
