package memory

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zeebo/xxh3"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

func tinyBudget(t *testing.T, bytes int64) spill.Config {
	before := leastShare
	t.Cleanup(func() { leastShare = before })
	leastShare = 512
	return spill.Config{Pool: new(spill.Pool), Budget: bytes, Dir: t.TempDir()}
}

type modelRow struct {
	n int64
	s string
}

func (r modelRow) String() string { return fmt.Sprintf("[%d, %s]", r.n, r.s) }

// model is a table as a plain slice.
type model struct {
	keyed bool
	rows  []modelRow
}

// apply returns the rows after a transaction, or false if it must fail.
func (m model) apply(removals, additions []modelRow) (model, bool) {
	m.rows, additions = slices.Clone(m.rows), slices.Clone(additions)
	for _, row := range removals {
		slices.Reverse(m.rows)
		if i := slices.Index(m.rows, row); i >= 0 {
			m.rows = slices.Delete(m.rows, i, i+1)
		} else if i := slices.Index(additions, row); i >= 0 {
			additions = slices.Delete(additions, i, i+1)
		} else {
			return m, false
		}
		slices.Reverse(m.rows)
	}
	for _, row := range additions {
		if m.keyed && slices.Contains(m.rows, row) {
			continue
		}
		m.rows = append(slices.DeleteFunc(m.rows, func(old modelRow) bool { return m.keyed && old.n == row.n }), row)
	}
	return m, true
}

func (m model) texts() []string { return xslices.Map(m.rows, modelRow.String) }

func commitRows(sink engine.Sink, removals, additions []modelRow) error {
	return st.Commit(sink, &engine.Batch{}, slices.Concat(
		xslices.Map(additions, func(r modelRow) *column.Chunk { return st.Change(1, r.n, r.s) }),
		xslices.Map(removals, func(r modelRow) *column.Chunk { return st.Change(-1, r.n, r.s) }))...)
}

// collidingKeys returns two numbers whose hashes an index on disk cannot tell apart.
var collidingKeys = sync.OnceValue(func() [2]int64 {
	seen := map[uint64]int64{}
	for n := int64(0); ; n++ {
		hash := xxh3.Hash(tuple.AppendValue(nil, column.VectorOf(column.BigInt.Type(), n), 0)) >> 32
		if other, ok := seen[hash]; ok {
			return [2]int64{other, n}
		}
		seen[hash] = n
	}
})

// follower sums what a query has read.
type follower struct {
	*st.Reader
	copies map[string]int64
}

func follow(t *testing.T, table engine.Table) follower {
	return follower{st.Must(st.Start(t, table)), map[string]int64{}}
}

func (f follower) read(t *testing.T) (more bool) {
	rows, _, err := f.Next()
	st.WantError(t, err, "")
	for _, row := range rows {
		if f.copies[row.Text] += row.Weight; f.copies[row.Text] == 0 {
			delete(f.copies, row.Text)
		}
	}
	return len(rows) > 0
}

func (f follower) wantRows(t *testing.T, m model) {
	t.Helper()
	want := map[string]int64{}
	for _, text := range m.texts() {
		want[text]++
	}
	for more := true; more; {
		more = f.read(t)
	}
	if !maps.Equal(f.copies, want) {
		t.Fatalf("a query has %d distinct rows, which are not the table's %d", len(f.copies), len(want))
	}
}

func wantVersion(t *testing.T, rows Rows, m model, sought modelRow) {
	t.Helper()
	st.WantRows(t, st.Must(st.Read(t, rows, engine.Limit{Rows: 300})), m.texts()...)
	for i, key := range []*column.Vector{column.VectorOf(column.BigInt.Type(), sought.n), column.VectorOf(column.String.Type(), sought.s)} {
		want := xslices.Filter(m.rows, func(r modelRow) bool { return i == 0 && r.n == sought.n || i == 1 && r.s == sought.s })
		narrowed := NewLookup(expr.NewColumn(i, "", key.Type)).Narrow(rows, &column.Chunk{Len: 1, Columns: []*column.Vector{key}})
		texts := model{rows: want}.texts()
		got := xslices.Filter(st.Must(st.Read(t, narrowed, engine.Limit{})), func(text string) bool { return slices.Contains(texts, text) })
		st.WantRows(t, got, texts...)
	}
}

func TestSpilledTableEqualsASlice(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, m := rand.New(rand.NewPCG(seed, 0)), model{keyed: seed%2 == 1}
			config, keys := tinyBudget(t, []int64{1, 8 << 10, 40 << 10}[seed%3]), []int64{400, 5000}[seed/2%2]
			random := func() modelRow {
				row := modelRow{r.Int64N(keys), strings.Repeat(string(rune('a'+r.IntN(3))), 1+r.IntN(2)*r.IntN(2)*200)}
				switch r.IntN(10) {
				case 0:
					row.n = collidingKeys()[r.IntN(2)]
				case 1, 2:
					row = modelRow{7, "a"} // whose copies fill several pieces of an index
				}
				return row
			}
			folder := st.Must(checkpoint.Open(disk.OS{}, t.TempDir()))
			defer folder.Close()
			open := func(journal *checkpoint.Journal) *Table {
				table := newTable([][]int{nil, {0}}[seed%2]...)
				st.WantError(t, errors.Join(table.Persist(journal, config), table.CreateJournal()), "")
				t.Cleanup(table.CloseJournal)
				return table
			}
			table := open(folder.NewJournal("t"))
			table.Watch(make(chan struct{}))
			cursor := NewCursor(table.Latest(), Updating)
			subscriber, slow, layer := follow(t, cursor), follow(t, table.Live(Updating)), follow(t, table.Resumable(Updating))
			slow.Limit.Rows = 150
			var past []func()
			spilled := false
			for step := range 40 {
				size, before := []int{3, 30, 600}[r.IntN(3)], m
				var removals, additions []modelRow
				for range r.IntN(size) {
					additions = append(additions, random())
				}
				pool := slices.Concat(m.rows, additions[:len(additions)/8])
				for _, i := range r.Perm(len(pool))[:min(len(pool), r.IntN(size)*(step/10%2*3+1)/3)] { // it grows and shrinks by turns
					removals = append(removals, pool[i])
				}
				sink := table.newSink()
				switch r.IntN(12) {
				case 0:
					removals = append(removals, modelRow{-1, "absent"})
				case 1:
					sink.overwrite, before.rows, removals = true, nil, removals[:r.IntN(2)*len(removals)]
				}
				after, ok := before.apply(removals, additions)
				if err := commitRows(sink, removals, additions); ok != (err == nil) {
					t.Fatalf("step %d: %v", step, err)
				} else if ok {
					m = after
				}
				rows, now, sought := table.Latest().Rows, m, random()
				spilled, past = spilled || rows.disk.len() > 0, append(past, func() { wantVersion(t, rows, now, sought) })
				past[step]()
				switch r.IntN(8) {
				case 0:
					runtime.GC() // which frees the pages that no version needs
					past[r.IntN(len(past))]()
					past[r.IntN(len(past))] = func() {}
				case 1:
					slow.read(t)
				case 2:
					cursor.MoveTo(table.Latest())
					subscriber.wantRows(t, m)
				case 3:
					layer.wantRows(t, m)
				}
				if t.Failed() {
					t.Fatalf("at step %d", step)
				}
			}
			slow.wantRows(t, m)
			table.CloseJournal()
			reopened := open(st.Must(folder.OpenJournal("t")))
			wantVersion(t, reopened.Latest().Rows, m, random())
			follow(t, reopened.Resumable(Updating)).wantRows(t, m)
			if !spilled {
				t.Error("no row went to disk")
			}
		})
	}
}

func numbered(from, to int64) []modelRow {
	return xslices.Map(xslices.Range(int(from), int(to)), func(n int) modelRow { return modelRow{int64(n), "a"} })
}

func TestTableStaysUsableWithoutItsDisk(t *testing.T) {
	config, table := tinyBudget(t, 8<<10), newTable(0)
	config.Dir = filepath.Join(config.Dir, "absent")
	table.AllowSpilling(config)
	m := model{}
	var err error
	for n := int64(0); err == nil; n += 5 {
		if err = commitRows(table.Sink(), nil, numbered(n, n+5)); err == nil {
			m.rows = numbered(0, n+5)
		}
	}
	st.WantError(t, err, "cannot be kept in "+config.Dir)
	wantVersion(t, table.Latest().Rows, m, m.rows[1])
	st.WantError(t, errors.Join(commitRows(table.Sink(), m.rows[:1], nil), os.Mkdir(config.Dir, 0o700), commitRows(table.Sink(), nil, numbered(1, 500))), "")
	wantVersion(t, table.Latest().Rows, model{rows: numbered(1, 500)}, m.rows[1])
}

func TestIdleTableYieldsAndShrunkenTableComesBack(t *testing.T) {
	config, table := tinyBudget(t, 1<<20), newTable()
	table.AllowSpilling(config)
	for n := int64(0); n < 6000; n += 500 {
		st.WantError(t, commitRows(table.Sink(), nil, numbered(n, n+500)), "")
	}
	onDisk := func(want int) {
		t.Helper()
		if got := table.Latest().disk.len(); got != want {
			t.Fatalf("%d rows are on disk, want %d", got, want)
		}
	}
	table.Yield()
	onDisk(0)
	(&spill.Account{Config: config}).MustSpill(config.Budget)
	table.Yield()
	onDisk(6000)
	if size := table.size(); size.Rows != 6000 || size.Disk == 0 || size.Bytes > 4<<10 {
		t.Errorf("its size is %+v", size)
	}
	st.WantError(t, commitRows(table.Sink(), numbered(0, 6000)[10:], nil), "")
	wantVersion(t, table.Latest().Rows, model{rows: numbered(0, 10)}, modelRow{3, "a"})
	onDisk(0)
}

func TestReadersSeeWholeVersionsWhileRowsSpill(t *testing.T) {
	const rows = 300
	table := newTable(0)
	table.AllowSpilling(tinyBudget(t, 16<<10))
	st.WantError(t, commitRows(table.Sink(), nil, numbered(0, rows)), "")
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			lookup, found := NewLookup(expr.NewColumn(0, "", column.BigInt.Type())), column.NewChunk(column.TypesOf(table.columns))
			for n := range int64(2000) {
				key := &column.Chunk{Len: 1, Columns: []*column.Vector{column.VectorOf(column.BigInt.Type(), n%rows)}}
				if lookup.Fetch(table.Latest().Rows, key, found) && (found.Len != 1 || found.Columns[0].Ints[0] != n%rows) {
					t.Errorf("found %d rows for %d", found.Len, n%rows)
					return
				}
			}
		})
	}
	for n := range int64(1500) {
		st.WantError(t, commitRows(table.Sink(), nil, []modelRow{{n * 7 % rows, fmt.Sprint(n)}}), "")
	}
	readers.Wait()
}

func TestRemovesManyEqualRowsFromDisk(t *testing.T) {
	table := newTable()
	table.store.config.Store(new(tinyBudget(t, 1)))
	a, b := modelRow{1, "a"}, modelRow{2, "b"}
	st.WantError(t, commitRows(table.Sink(), nil, slices.Repeat([]modelRow{a, b}, 3*piecePostings)), "")
	if st.WantError(t, table.spillIdle(), ""); table.rows.disk.len() != 6*piecePostings {
		t.Fatalf("only %d rows are on disk", table.rows.disk.len())
	}
	st.WantError(t, commitRows(table.Sink(), slices.Repeat([]modelRow{a}, 3*piecePostings+1), nil), "does not hold it")
	st.WantError(t, commitRows(table.Sink(), slices.Repeat([]modelRow{a, b}, 3*piecePostings)[1:], nil), "")
	f := follow(t, view{table: table, mode: snapshot})
	if f.read(t); !maps.Equal(f.copies, map[string]int64{a.String(): 1}) {
		t.Errorf("the table has %v, want one %v", f.copies, a)
	}
}
