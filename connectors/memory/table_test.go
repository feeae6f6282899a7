package memory

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

func newTable(key ...int) *Table { return New("t", st.Schema(2).Columns, key) }

// write commits changes such as "+1a -2b".
func write(sink engine.Sink, changes string) error {
	var chunks []*column.Chunk
	for c := range strings.FieldsSeq(changes) {
		chunks = append(chunks, st.Change(map[byte]int64{'+': 1, '*': 2, '-': -1}[c[0]], int64(c[1]-'0'), c[2:]))
	}
	return st.Commit(sink, &engine.Batch{}, chunks...)
}

func brief(rows []string) string {
	return strings.NewReplacer("[", "", "]", "", ", ", "").Replace(strings.Join(rows, " "))
}

func held(t *testing.T, table *Table) string {
	return brief(st.Must(st.Read(t, table.Snapshot(), engine.Limit{})))
}

func next(t *testing.T, r *st.Reader) []string {
	rows, _, err := r.Next()
	st.WantError(t, err, "")
	return st.Texts(rows)
}

func TestSuite(t *testing.T) {
	counting := func(t *testing.T, rows int) *Table {
		table, c := New("t", st.Schema(1).Columns, nil), column.NewChunk([]column.Type{column.BigInt.Type()})
		c.Reset(rows)
		for i := range rows {
			c.Columns[0].Ints[i] = int64(i)
		}
		st.WantError(t, st.Commit(table.Sink(), &engine.Batch{}, c), "")
		return table
	}
	st.Run(t, st.Subject{Counting: func(t *testing.T, rows int) engine.Table { return counting(t, rows).Snapshot() }})
	st.Run(t, st.Subject{
		Counting: func(t *testing.T, rows int) engine.Table { return counting(t, rows).Live(Updating) }, Endless: true,
		Silent: func(*testing.T) engine.Table { return newTable().Live(AppendOnly) },
	})
}

func TestChanges(t *testing.T) {
	const grows = "expects it only to grow"
	for _, c := range []struct {
		key                             []int
		mode                            Mode
		before, batch, held, seen, fail string
	}{
		{nil, Updating, "+1a +2b", "*1a", "1a 2b 1a 1a", "1a 1a", ""},
		{nil, Updating, "*1a +2b", "+3c -1a", "1a 2b 3c", "-1a 3c", ""},
		{nil, Updating, "+1a", "-2b +2b", "1a", "", ""},
		{nil, Updating, "+1a", "+2b -1a -1a", "1a", "", `cannot remove the row "[1, a]" from t`},
		{nil, AppendOnly, "+1a", "+2b -1a", "1a", "", grows},
		{[]int{0}, Updating, "+1a +2b", "+1c +1d +2b", "2b 1d", "-1a 1c -1c 1d", ""},
		{[]int{0}, Updating, "+1a +2b", "-1a +2a -2b +3b", "2a 3b", "-1a -2b 2a 3b", ""},
		{[]int{0}, Updating, "+1a", "-1b", "1a", "", "does not hold it"},
		{[]int{0}, AppendOnly, "+1a", "+1a +2b", "1a 2b", "2b", ""},
		{[]int{0}, AppendOnly, "+1a", "+1b", "1a", "", grows},
		{[]int{0}, AppendOnly, "+1a", "+2b +2c", "1a", "", grows},
	} {
		table := newTable(c.key...)
		st.WantError(t, write(table.Sink(), c.before), "")
		r := st.Must(st.Start(t, table.Live(c.mode)))
		st.WantRows(t, []string{brief(next(t, r))}, held(t, table))
		st.WantError(t, write(table.Sink(), c.batch), c.fail)
		st.WantRows(t, []string{held(t, table), brief(next(t, r))}, c.held, c.seen)
		r.Stop()
		if c.fail == grows {
			st.WantError(t, write(table.Sink(), c.batch), "")
		}
	}
}

func TestSlowReaderKeepsOnlyNetChanges(t *testing.T) {
	table := newTable(0)
	st.WantError(t, write(table.Sink(), "+1a +2a"), "")
	r := st.Must(st.Start(t, table.Live(Updating)))
	st.WantRows(t, []string{brief(next(t, r))}, "1a 2a")
	for i := range 3 * (fewRemovals + 1) {
		st.WantError(t, write(table.Sink(), fmt.Sprint("+1v", i%2)), "")
	}
	st.WantRows(t, []string{brief(next(t, r))}, "-1a 1v0")
}

func TestTransaction(t *testing.T) {
	table := newTable()
	st.WantError(t, write(table.Sink(), "+1a"), "")
	for _, failure := range []error{errors.New("failed"), nil} {
		sink := table.Transaction("")
		st.WantError(t, errors.Join(write(sink, "-1a"), write(sink, "+1b")), "")
		st.WantRows(t, []string{held(t, table)}, "1a")
		st.WantError(t, sink.Close(failure), "")
	}
	st.WantRows(t, []string{held(t, table)}, "1b")

	sink := st.Must(table.Writer("").Open(connectors.Write{Overwrite: true, Endless: true}))
	st.WantError(t, errors.Join(write(sink, "+2a"), write(sink, "+3a")), "")
	st.WantRows(t, []string{held(t, table)}, "2a 3a")
}

func TestConcurrentWritersAndReader(t *testing.T) {
	table := newTable()
	r := st.Must(st.Start(t, table.Live(Updating)))
	var writers sync.WaitGroup
	kept := make([][]string, 4)
	for w := range kept {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(w), 0))
			for range 2000 {
				change := fmt.Sprintf("+%d%c", w, 'a'+random.IntN(4))
				if i := slices.Index(kept[w], change[1:]); i >= 0 && random.IntN(2) == 0 {
					change, kept[w] = "-"+change[1:], slices.Delete(kept[w], i, i+1)
				} else {
					kept[w] = append(kept[w], change[1:])
				}
				st.WantError(t, write(table.Sink(), change), "")
			}
		})
	}
	var seen []string
	for range 1000 {
		seen = append(seen, next(t, r)...)
	}
	writers.Wait()
	want := tally(strings.Join(slices.Concat(kept...), " "))
	if live, still := tally(brief(append(seen, next(t, r)...))), tally(held(t, table)); !maps.Equal(live, want) || !maps.Equal(still, want) {
		t.Errorf("the reader has %v and the table %v, want %v", live, still, want)
	}
}

func tally(changes string) map[string]int {
	copies := map[string]int{}
	for change := range strings.FieldsSeq(changes) {
		if row, removed := strings.CutPrefix(change, "-"); !removed {
			copies[row]++
		} else if copies[row]--; copies[row] == 0 {
			delete(copies, row)
		}
	}
	return copies
}
