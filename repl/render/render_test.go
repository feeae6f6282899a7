package render

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

type row struct {
	s      string
	n      int64
	weight int64
}

var columns = []column.Field{{Name: "s", Type: column.String.Type()}, {Name: "n", Type: column.BigInt.Type()}}

// query stands in for the engine.
type query struct {
	t       rapid.TB
	sink    engine.Sink
	console *Console
	batches int64
	out     bytes.Buffer
}

// newQuery prints to a terminal if it is given a size.
func newQuery(t rapid.TB, r Result, o Options, size ...int) *query {
	return newQueryOn(t, size...).open(r, o)
}

func newQueryOn(t rapid.TB, size ...int) *query {
	q := &query{t: t}
	q.console = NewConsole(&q.out, &q.out)
	if size != nil {
		q.console.terminal, q.console.measure = &q.out, func() (int, int) { return size[0], size[1] }
	}
	return q
}

func (q *query) open(r Result, o Options) *query {
	if r.Columns == nil {
		r.Columns = columns
	}
	o.Zone = time.UTC
	var err error
	q.sink, err = NewSink(q.console, r, o)
	q.check(err)
	return q
}

func (q *query) check(err error) {
	if err != nil {
		q.t.Fatal(err)
	}
}

func (q *query) batch(rows ...row) *query {
	q.batches++
	b := &engine.Batch{Number: q.batches, Time: time.Unix(q.batches, 0), Workers: 2}
	for some := range slices.Chunk(rows, column.ChunkRows) {
		c := column.NewChunk(column.TypesOf(columns))
		c.Reset(len(some))
		for i, r := range some {
			c.Columns[0].Strings[i], c.Columns[1].Ints[i], c.Weights = r.s, r.n, append(c.Weights, r.weight)
		}
		q.check(b.Write(q.sink, c))
	}
	q.check(q.sink.Commit(b))
	return q
}

func (q *query) close() string {
	q.check(q.sink.Close(nil))
	return q.out.String()
}

func TestModes(t *testing.T) {
	growing := [][]row{{{"b", 1, 1}, {"a", 2, 2}}, {}, {{"a", 0, 1}}}
	updating := [][]row{{{"b", 1, 1}, {"a", 1, 1}}, {{"x", 1, -1}, {"x", 1, 1}}, {{"a", 2, 1}, {"b", 1, -1}}}
	byN := []tuple.SortKey{{Column: 1, Descending: true}}
	for _, c := range []struct {
		result Result
		emit   Emit
		want   string
	}{
		{Result{Order: AsTheyCome}, Auto, "s,n b,1 a,2 a,2 a,0"},
		{Result{Order: AsTheyCome}, Final, "s,n b,1 a,2 a,2 a,0"},
		{Result{Order: AsTheyCome}, Changes, "_op,s,n +,b,1 +,a,2 +,a,2 +,a,0"},
		{Result{Order: AsTheyCome}, Complete, "s,n b,1 a,2 a,2 b,1 a,2 a,2 a,0"},
		{Result{Order: SortEachBatch}, Auto, "s,n a,2 a,2 b,1 a,0"},
		{Result{Order: SortEachBatch}, Final, "s,n a,0 a,2 a,2 b,1"},
		{Result{Order: SortWhole, SortKeys: byN, Columns: columns[:1]}, Auto, "s a a b a"},
		{Result{Updating: true}, Auto, "_op,s,n +,a,1 +,b,1 -,b,1 +,a,2"},
		{Result{Updating: true}, Complete, "s,n a,1 b,1 a,1 a,2"},
		{Result{Updating: true, Finite: true, SortKeys: byN}, Auto, "s,n a,2 a,1"},
	} {
		q, batches := newQuery(t, c.result, Options{Format: CSV, Emit: c.emit}), growing
		if c.result.Updating {
			batches = updating
		}
		for _, rows := range batches {
			q.batch(rows...)
		}
		if got := strings.Join(strings.Fields(q.close()), " "); got != c.want {
			t.Errorf("%s of %+v:\ngot  %s\nwant %s", c.emit, c.result, got, c.want)
		}
	}
}

func TestChangesAddUpToFinalResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		changes := newQuery(t, Result{Updating: true}, Options{Format: CSV, Emit: Changes})
		final := newQuery(t, Result{Updating: true}, Options{Format: CSV, Emit: Final})
		held := map[int64]int64{}
		for range 5 {
			var rows []row
			for _, n := range rapid.SliceOf(rapid.Int64Range(0, 5)).Draw(t, "keys") {
				if weight := rapid.Int64Range(-held[n], 2).Draw(t, "weight"); weight != 0 {
					rows, held[n] = append(rows, row{"k", n, weight}), held[n]+weight
				}
			}
			rows = rapid.Permutation(rows).Draw(t, "order")
			changes.batch(rows...)
			final.batch(rows...)
		}
		want, printed := "s,n\n", changes.close()
		for _, n := range slices.Sorted(maps.Keys(held)) {
			line := fmt.Sprintf("k,%d\n", n)
			want += strings.Repeat(line, int(held[n]))
			if net := strings.Count(printed, "+,"+line) - strings.Count(printed, "-,"+line); int64(net) != held[n] {
				t.Fatalf("%d is held %d times, but its changes add up to %d", n, held[n], net)
			}
		}
		if got := final.close(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestDataStaysText(t *testing.T) {
	hostile := []row{{"\x1b[2J\r\n\t\u009b\u202e", 1, 1}, {" 世界 |<b>_x_ a_b", 22, 1}}
	for format, want := range map[Format]string{
		Table: `┌───────────────────────────┬────┐
│ s                         │  n │
├───────────────────────────┼────┤
│ \x1b[2J\r\n\t\u009b\u202e │  1 │
│  世界 |<b>_x_ a_b         │ 22 │
└───────────────────────────┴────┘
`,
		Markdown: `| s                                |  n |
|:---------------------------------|---:|
| \\x1b\[2J\\r\\n\\t\\u009b\\u202e |  1 |
|  世界 \|\<b\>\_x\_ a_b           | 22 |
`,
		Record: "── record 1 ──\ns │ \\x1b[2J\n  │     \\u009b\\u202e\nn │ 1\n── record 2 ──\ns │  世界 |<b>_x_ a_b\nn │ 22\n",
		CSV:    "s,n\n\"\\x1b[2J\\r\n\t\\u009b\\u202e\",1\n 世界 |<b>_x_ a_b,22\n",
		JSONL:  `{"s":"\u001b[2J\r\n\t\u009b\u202e","n":1}` + "\n" + `{"s":" 世界 |<b>_x_ a_b","n":22}` + "\n",
	} {
		got := newQuery(t, Result{Order: AsTheyCome, Finite: true}, Options{Format: format, Emit: Auto}, 80, 24).batch(hostile...).close()
		if got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func numbered(n int, s string) []row {
	rows := make([]row, n)
	for i := range rows {
		rows[i] = row{s, int64(i), 1}
	}
	return rows
}

func TestLongTableIsOneTable(t *testing.T) {
	const n = 5000
	wide := strings.Repeat("w", 2*sampleBytes/n)
	for _, format := range []Format{Table, Markdown} {
		q := newQuery(t, Result{Order: AsTheyCome, Finite: true}, Options{Format: format, Emit: Auto}).batch(numbered(n, wide)...)
		if q.out.Len() == 0 {
			t.Errorf("%s: all rows are held until the end", format)
		}
		lines := strings.Split(strings.TrimSpace(q.close()), "\n")
		for i, line := range lines {
			if width(line) != width(lines[0]) {
				t.Fatalf("%s: line %d is out of line: %q", format, i, line)
			}
		}
		if rows := strings.Count(q.out.String(), wide); rows != n || !strings.Contains(lines[len(lines)-2]+lines[len(lines)-1], strconv.Itoa(n-1)) {
			t.Errorf("%s: got %d rows", format, rows)
		}
	}
}

func TestLongTableWidensAndNeverCuts(t *testing.T) {
	q := newQuery(t, Result{Order: AsTheyCome, Finite: true}, Options{Format: Table, Emit: Auto})
	got := q.batch(numbered(5000, strings.Repeat("w", sampleBytes/4000))...).batch(row{"w", 1234567, 1}).close()
	if !strings.Contains(got, "│ 1234567 │\n└") || !strings.HasSuffix(got, "┴─────────┘\n") {
		t.Errorf("the table ends in %q", got[len(got)-40:])
	}
}
