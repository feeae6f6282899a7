package sourcetest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/streamsql/streamsql/engine"
)

// restarts checks resuming, replaying and rebuilding against the history of one undisturbed run.
func (s Subject) restarts(t *testing.T) {
	source := Must(s.Counting(t, 1).Open([]int{0}))
	_, resumable := source.(engine.Resumable)
	if _, pushed := source.(engine.PushSource); pushed || !resumable {
		t.Skip("the source does not read its input twice")
	}
	_, nonReplayable := source.(engine.NonReplayable)
	for _, c := range []struct {
		rows  int
		limit engine.Limit
	}{
		{20, engine.Limit{Rows: 7}},
		{20, engine.Limit{Bytes: 31}},
		{s.many(45_000), engine.Limit{Bytes: 300_001}},
	} {
		t.Run(fmt.Sprintf("%d rows by %v", c.rows, c.limit), func(t *testing.T) {
			h := s.record(t, c.rows, c.limit)
			t.Run("resume", h.resumes)
			t.Run("replay", h.replays)
			if !nonReplayable && !s.RebuildsFromSnapshot {
				t.Run("rebuild", h.rebuilds)
			}
		})
	}
}

// history is a run with a checkpoint before each batch, and one after the last.
type history struct {
	Subject
	table   engine.Table
	limit   engine.Limit
	total   int // rows in the input, which may have grown since
	batches []logged
}

type logged struct {
	from   Checkpoint
	before int // rows
	rows   []Row
	ends   []engine.Mark
}

func (s Subject) record(t *testing.T, total int, limit engine.Limit) *history {
	h, grow := &history{Subject: s, limit: limit, total: total}, func(int, int) {}
	if s.Growing != nil {
		h.table, grow = s.Growing(t, total)
		h.total += 5
	} else {
		h.table = s.Counting(t, total)
	}
	r := h.resume(t, Checkpoint{})
	from := Must(r.Checkpoint())
	s.each(t, r, total, func(before int, rows []Row) {
		if len(rows) > 0 && len(r.Ends) == 0 {
			t.Fatal("a range with rows has no Ends")
		} else if len(r.Ends) > 0 {
			from.Batch = r.batch.Number - 1
			h.batches = append(h.batches, logged{from, before, rows, r.Ends})
			from = Must(r.Checkpoint())
		}
	})
	h.batches = append(h.batches, logged{from: from, before: total})
	r.Stop()
	grow(total, h.total)
	return h
}

func (h *history) resume(t *testing.T, from Checkpoint) *Reader {
	r, err := Resume(t, h.table, from, 0)
	if err != nil {
		t.Fatal(err)
	}
	r.Limit = h.limit
	return r
}

// finish checks that a reader gives just the rows that the history lacked before a batch, at later positions.
func (h *history) finish(t *testing.T, r *Reader, batch int) {
	defer r.Stop()
	position, n := int64(-1), h.batches[batch].before
	for _, b := range h.batches[:batch] {
		if len(b.rows) > 0 {
			position = b.rows[len(b.rows)-1].Position
		}
	}
	h.each(t, r, h.total-n, func(_ int, rows []Row) {
		for i, row := range rows {
			if want := fmt.Sprintf("[%d]", n); row.Text != want || row.Position <= position {
				t.Fatalf("from batch %d: got %s at %d, want %s after %d", batch, row.Text, row.Position, want, position)
			} else if i == 0 {
				checkPlace(t, row, n)
			}
			position, n = row.Position, n+1
		}
	})
}

func (h *history) resumes(t *testing.T) {
	for i, b := range h.batches {
		r := h.resume(t, b.from)
		again := Must(r.Checkpoint()) // as when a run stops before its first batch
		r.Stop()
		h.finish(t, h.resume(t, again), i)
	}
}

func (h *history) replays(t *testing.T) {
	last := len(h.batches) - 1
	for i := range last {
		r, until := h.resume(t, h.batches[i].from), min(i+3, last)
		h.replay(t, r, h.batches[i:until])
		if i%2 == 1 { // a checkpoint may come straight after
			after := Must(r.Checkpoint())
			r.Stop()
			r = h.resume(t, after)
		}
		h.finish(t, r, until)
	}
}

func (h *history) replay(t *testing.T, r *Reader, batches []logged) {
	for _, b := range batches {
		for r.batch.Number < b.from.Batch {
			r.tick(true)
		}
		rows, err := r.Replay(b.ends)
		WantError(t, err, "")
		if WantRows(t, placed(rows), placed(b.rows)...); t.Failed() {
			t.Fatalf("batch %d differs in a replay", b.from.Batch+1)
		}
	}
}

// placed describes all that must be the same in a replay.
func placed(rows []Row) (texts []string) {
	for _, row := range rows {
		texts = append(texts, fmt.Sprint(row.Text, row.Weight, " at ", row.Position, " in part ", row.Part, " of ", row.Partition))
	}
	return texts
}

func (h *history) rebuilds(t *testing.T) {
	last := len(h.batches) - 1
	var all []Row
	for i, b := range h.batches {
		limit := []engine.Limit{{Rows: int64(h.total/5 + 1), Bytes: 1 << 30}, {Bytes: h.limit.Bytes*2/3 + 1}}[i%2]
		r := h.resume(t, Checkpoint{})
		steps, err := r.Rebuild(b.from, limit)
		WantError(t, err, "")
		if slices.ContainsFunc(steps, func(rows []Row) bool { return limit.Rows > 0 && len(rows) > int(limit.Rows) }) {
			t.Errorf("a step has more than %d rows", limit.Rows)
		}
		same := func(a, b Row) bool { return a.Text == b.Text && a.Position == b.Position }
		if got := slices.Concat(steps...); !slices.EqualFunc(got, all, same) {
			WantRows(t, Texts(got), Texts(all)...)
			t.Fatalf("rebuilding to batch %d gives other rows or positions", i)
		}
		until := min(i+1, last)
		h.replay(t, r, h.batches[i:until])
		h.finish(t, r, until)
		all = append(all, b.rows...)
	}
}
