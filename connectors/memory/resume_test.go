package memory

import (
	"slices"
	"strconv"
	"testing"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
)

func TestRestarts(t *testing.T) {
	for name, c := range map[string]struct {
		mode Mode
		// The query reads the first changes and stops before the unread ones. If refill is set, another process inserts that.
		read         []string
		unread       string
		refill       string
		rest, reread string
		gap          string
	}{
		"same script":        {mode: snapshot, read: []string{"+1a +2b"}, refill: "+2b +1a", reread: "2b 1a"},
		"edited script":      {mode: snapshot, read: []string{"+1a +2b"}, refill: "+1a +2c", gap: "2 then, 2 now"},
		"longer script":      {mode: snapshot, read: []string{"+1a"}, refill: "+1a +2b", gap: "1 then, 2 now"},
		"snapshot left":      {mode: snapshot, read: []string{"+1a"}, unread: "+2b", reread: "1a"},
		"grown":              {mode: AppendOnly, read: []string{"+1a", "+2b"}, unread: "+3c", rest: "3c", reread: "1a 2b"},
		"updated":            {mode: Updating, read: []string{"+1a +2b", "+1c"}, reread: "2b 1c"},
		"updates not read":   {mode: Updating, read: []string{"+1a +2b"}, unread: "-2b +1c", rest: "-2b -1a 1c", reread: "1a 2b"},
		"followed, but lost": {mode: Updating, read: []string{"+1a", "+2b"}, refill: "+1a", gap: "2 then, 1 now"},
	} {
		t.Run(name, func(t *testing.T) {
			table := newTable(0)
			st.WantError(t, write(table.Sink(), c.read[0]), "")
			r := st.Must(st.Resume(t, view{table: table, mode: c.mode}, st.Checkpoint{}))
			next(t, r)
			for _, changes := range c.read[1:] {
				st.WantError(t, write(table.Sink(), changes), "")
				next(t, r)
			}
			st.WantError(t, write(table.Sink(), c.unread), "")
			at := st.Must(r.Checkpoint())
			if r.Stop(); c.refill != "" {
				table = newTable(0)
				st.WantError(t, write(table.Sink(), c.refill), "")
			}
			r, err := st.Resume(t, view{table: table, mode: c.mode}, at)
			if st.WantError(t, err, c.gap); err != nil {
				return
			}
			st.WantRows(t, []string{brief(next(t, r))}, c.rest)
			r = st.Must(st.Resume(t, view{table: table, mode: c.mode}, st.Checkpoint{}))
			reread := slices.Concat(st.Must(r.Rebuild(at, engine.Limit{Rows: 1}))...)
			st.WantRows(t, []string{brief(st.Texts(reread)), brief(next(t, r))}, c.reread, c.rest)
		})
	}
}

func TestRestartsWithALargeBacklogOfRemovals(t *testing.T) {
	table := newTable(0)
	table.store.config.Store(new(tinyBudget(t, 1)))
	st.WantError(t, write(table.Sink(), "+0a"), "")
	r := st.Must(st.Resume(t, view{table: table, mode: Updating}, st.Checkpoint{}))
	next(t, r)
	var added []modelRow
	for n := range 500 {
		added = append(added, modelRow{int64(n + 1), strconv.Itoa(n)})
	}
	st.WantError(t, commitRows(table.Sink(), []modelRow{{0, "a"}}, added), "")
	at := st.Must(r.Checkpoint())
	r.Stop()
	f := follower{st.Must(st.Resume(t, view{table: table, mode: Updating}, at)), map[string]int64{}}
	if f.read(t); len(f.copies) != 501 || f.copies["[0, a]"] != -1 {
		t.Errorf("got %d changes, and %d for the removed row; want 501 and -1", len(f.copies), f.copies["[0, a]"])
	}
}
