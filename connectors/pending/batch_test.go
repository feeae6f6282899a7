package pending

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
)

// refused is the value that the sink cannot take.
const refused = 4

// write gives a batch some rows (n, s), whose payloads are a byte for n and then s.
func write(b *Batch, chunks ...*column.Chunk) error {
	return (&engine.Batch{Rejects: skipAll{}}).Write(sink{b}, chunks...)
}

type skipAll struct{ engine.Rejects }

func (skipAll) Bad(engine.Record, error) error { return nil }

type sink struct{ batch *Batch }

func (sink) Commit(*engine.Batch) error { return nil }
func (sink) Close(error) error          { return nil }

func (s sink) NewWriter() engine.Writer {
	return s.batch.NewWriter(func(dst []byte, c *column.Chunk, row int) ([]byte, error) {
		n := c.Columns[0].Ints[row]
		if n == refused && c.Weight(row) > 0 {
			return nil, errors.New("refused")
		}
		return append(append(dst, byte(n)), c.Columns[1].Strings[row]...), nil
	})
}

// apply nets some rows by s, and makes a table follow them. It returns the number of changes.
func apply(t *rapid.T, b *Batch, table map[string]int64, chunks []*column.Chunk) int {
	if err := write(b, chunks...); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, row := range b.Changes(nil) {
		key := string(row.Payload()[1:])
		if seen[key] {
			t.Fatalf("key %q has two changes", key)
		}
		seen[key], table[key] = true, int64(row.Payload()[0])
		if row.Removes() {
			delete(table, key)
		}
	}
	b.Reset()
	return len(seen)
}

func describe(rows []Row) (texts []string) {
	for _, row := range rows {
		r := row.Record()
		texts = append(texts, fmt.Sprint(row.Removes(), " ", row.Payload()[0], r.Chunk.Columns[1].Strings[r.Row]))
	}
	return texts
}

func TestRowsWithoutAKey(t *testing.T) {
	appending := new(Batch)
	first := st.Change(2, 1, "a")
	st.WantError(t, write(appending, first, st.Change(1, refused, "b"), st.Change(1, 2, "c")), "")
	first.Columns[1].Strings[0] = "overwritten"
	st.WantRows(t, describe(appending.Changes(nil)), "false 1a", "false 1a", "false 2c")

	updating := &Batch{Updating: true}
	st.WantError(t, write(updating, st.Change(3, 1, "a"), st.Change(1, 2, "b"), st.Change(-1, 1, "a"), st.Change(-1, 2, "b"), st.Change(-1, 3, "c")), "")
	st.WantRows(t, describe(updating.Changes(nil)), "true 3c", "false 1a", "false 1a")
}

func TestOrderOfLastRows(t *testing.T) {
	b := &Batch{Key: []int{1}}
	st.WantError(t, write(b, st.Change(1, 1, "a"), st.Change(1, 2, "b"), st.Change(1, 3, "a")), "")
	st.WantRows(t, describe(b.Changes(nil)), "false 3a", "false 2b")
	last := b.LastRows(nil)
	st.WantRows(t, describe(last), "false 2b", "false 3a")
	earlier := b.Superseded()
	if st.WantRows(t, describe([]Row{earlier[last[1]]}), "false 1a"); len(earlier) != 1 {
		t.Errorf("%d rows supersede another", len(earlier))
	}
}

var (
	keys   = []string{"", "a", "b", strings.Repeat("long", 40)}
	anyKey = rapid.SampledFrom(keys)
)

func TestChangesMayComeInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		net, got, want := &Batch{Key: []int{1}, Updating: true}, map[string]int64{}, map[string]int64{}
		for range 5 {
			var batch []*column.Chunk
			before := maps.Clone(want)
			for _, key := range rapid.SliceOf(anyKey).Draw(t, "keys") {
				if old, had := want[key]; had {
					batch = append(batch, st.Change(-1, old, key))
					delete(want, key)
				}
				if value := rapid.Int64Range(0, 3).Draw(t, "value"); value > 0 {
					batch, want[key] = append(batch, st.Change(1, value, key)), value
				}
			}
			changed := 0
			for _, key := range keys {
				if before[key] != want[key] {
					changed++
				}
			}
			if n := apply(t, net, got, rapid.Permutation(batch).Draw(t, "order")); n != changed || !maps.Equal(got, want) {
				t.Fatalf("%d outcomes left %v; want %d and %v", n, got, changed, want)
			}
		}
	})
}

func TestLastAppendedRowWins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		net, got, want := &Batch{Key: []int{1}, Updating: false}, map[string]int64{}, map[string]int64{}
		for range 3 {
			var batch []*column.Chunk
			for _, key := range rapid.SliceOf(anyKey).Draw(t, "keys") {
				want[key] = rapid.Int64Range(0, 3).Draw(t, "value")
				batch = append(batch, st.Change(1, want[key], key))
			}
			if apply(t, net, got, batch); !maps.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestRefusedRowsCountForNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		updating := rapid.Bool().Draw(t, "updating")
		net, got, want, result := &Batch{Key: []int{1}, Updating: updating}, map[string]int64{}, map[string]int64{}, map[string]int64{}
		for range 5 {
			var batch []*column.Chunk
			for _, key := range rapid.SliceOf(anyKey).Draw(t, "keys") {
				if old, had := result[key]; had && updating {
					batch = append(batch, st.Change(-1, old, key))
					delete(want, key)
				}
				result[key] = rapid.Int64Range(2, refused).Draw(t, "value")
				if batch = append(batch, st.Change(1, result[key], key)); result[key] != refused {
					want[key] = result[key]
				}
			}
			if apply(t, net, got, batch); !maps.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestSharesHaveTheEffectOfTheWhole(t *testing.T) {
	const keys = 3000
	var chunks []*column.Chunk
	for round, weight := range []int64{1, -1, 1, -1} { // the last two add and remove different rows
		for key := range keys - 1000*(round/3) {
			chunks = append(chunks, st.Change(weight, int64(5+round/2+round/3), fmt.Sprint("key", (key+500*round)%keys)))
		}
	}
	for _, c := range []struct {
		key      []int
		updating bool
	}{{nil, false}, {nil, true}, {[]int{1}, true}} {
		whole, spilled := &Batch{Key: c.key, Updating: c.updating}, &Batch{Key: c.key, Updating: c.updating}
		spilled.UseAccount(&spill.Account{Config: spill.Config{Pool: new(spill.Pool), Budget: 100 << 10, Dir: t.TempDir()}})
		batch := &engine.Batch{Workers: 2}
		st.WantError(t, errors.Join(write(whole, chunks...), write(spilled, chunks...), spilled.Seal(batch)), "")
		want := describe(whole.Changes(nil))
		for range 2 {
			var got []string
			shares := 0
			st.WantError(t, spilled.EachShare(batch, func() error {
				got, shares = append(got, describe(spilled.Changes(nil))...), shares+1
				return nil
			}), "")
			if c.updating {
				if !slices.IsSortedFunc(got, func(a, b string) int { return strings.Compare(b[:1], a[:1]) }) {
					t.Errorf("%+v: a removal follows an addition", c)
				}
				slices.Sort(got)
				slices.Sort(want)
			}
			if shares < 3 || !slices.Equal(got, want) {
				t.Errorf("%+v: %d shares gave %d changes that differ from the whole's %d", c, shares, len(got), len(want))
			}
		}
		spilled.Reset()
	}
}
