// Package sourcetest is the suite that every source passes, and a driver for a source's own tests.
package sourcetest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine"
)

// Subject makes the tables of one kind of source.
type Subject struct {
	// Counting returns a table whose first column counts from 0 to rows-1, a line for each.
	Counting func(t *testing.T, rows int) engine.Table
	// Endless is set if that table does not end there.
	Endless bool
	// Slow is set if each row is a message to a real server, which then gets a tenth as many.
	Slow bool
	// Silent, if set, returns a table that waits for input which never comes.
	Silent func(t *testing.T) engine.Table
	// Growing, if set, returns a table like Counting's, and what adds the numbers from one up to another to its input.
	Growing func(t *testing.T, rows int) (table engine.Table, grow func(from, to int))
	// RebuildsFromSnapshot is set if a rebuild reads the table as it is now, and not the input that earlier runs took.
	RebuildsFromSnapshot bool
	// Flood, if set, is a number of rows that is more than the source may fetch while no batch takes any.
	Flood int
}

// Run checks that a source keeps the contract of engine.Source and, if it is one, of
// engine.Resumable. A table is then opened many times. Pushed input is resumed by the engine instead.
func Run(t *testing.T, s Subject) {
	for _, c := range []struct {
		rows  int
		limit engine.Limit
	}{
		{0, engine.Limit{}},
		{1, engine.Limit{}},
		{s.many(120_000), engine.Limit{}},
		{s.many(120_000), engine.Limit{Rows: 70_001, Bytes: 1 << 30}},
		{s.several(120_000), engine.Limit{Bytes: 300_001}},
		{50, engine.Limit{Rows: 1}},
		{50, engine.Limit{Rows: 7}},
		{50, engine.Limit{Bytes: 1}},
		{500, engine.Limit{Rows: 9, Bytes: 31}},
	} {
		t.Run(fmt.Sprintf("%d rows by %v", c.rows, c.limit), func(t *testing.T) { s.readsInOrder(t, c.rows, c.limit) })
	}
	t.Run("no columns", s.readsNoColumns)
	t.Run("stops with input unread", s.stopsWithInputUnread)
	t.Run("restarts", s.restarts)
	if s.Flood > 0 {
		t.Run("holds back a flood", s.holdsBackAFlood)
	}
	if s.Silent != nil {
		t.Run("stops while waiting", s.stopsWhileWaiting)
	}
}

// many cuts a large number of rows to a tenth under -short, which the race detector's run uses.
func (s Subject) many(rows int) int {
	if testing.Short() {
		rows /= 10
	}
	return s.several(rows)
}

func (s Subject) several(rows int) int {
	if s.Slow {
		return rows / 10
	}
	return rows
}

func mustStart(t *testing.T, table engine.Table, columns []int) *Reader {
	r, err := Start(t, table, columns...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// each passes on every batch, with the number of rows before it.
func (s Subject) each(t *testing.T, r *Reader, total int, check func(before int, rows []Row)) {
	n := 0
	for done := false; !done; {
		rows, ended, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		check(n, rows)
		n += len(rows)
		done = ended || s.Endless && n >= total
	}
	if n != total {
		t.Errorf("read %d rows, want %d", n, total)
	}
}

func (s Subject) readsInOrder(t *testing.T, total int, limit engine.Limit) {
	table := s.Counting(t, total)
	r := mustStart(t, table, []int{0})
	r.Limit = limit
	exact := table.Describe().Finite && (limit.Bytes == 0 || limit.Bytes >= 1<<30)
	position := int64(-1)
	s.each(t, r, total, func(before int, rows []Row) {
		if most := min(int(limit.Rows), total-before); limit.Rows > 0 && (len(rows) > most || exact && len(rows) < most) {
			t.Fatalf("a batch has %d rows, want %d", len(rows), most)
		}
		for i, row := range rows {
			if want := fmt.Sprintf("[%d]", before+i); row.Text != want || row.Weight != 1 || row.Position <= position {
				t.Fatalf("got %s of weight %d at %d, want %s after %d", row.Text, row.Weight, row.Position, want, position)
			}
			position = row.Position
		}
		for i := len(rows) - 1; i >= 0; i -= 997 {
			checkPlace(t, rows[i], before+i)
		}
	})
}

func checkPlace(t *testing.T, row Row, n int) {
	place, text := row.Origin.Locate(row.Position)
	if place[strings.LastIndexAny(place, ": ")+1:] != fmt.Sprint(n+1) || text != "" && !strings.Contains(text, fmt.Sprint(n)) || strings.Contains(text, "\n") {
		t.Fatalf("row %d is placed at %q, as %q", n, place, text)
	}
}

func (s Subject) readsNoColumns(t *testing.T) {
	const total = 3000
	s.each(t, mustStart(t, s.Counting(t, total), []int{}), total, func(_ int, rows []Row) {
		if len(rows) > 0 && rows[0].Text != "[]" {
			t.Fatalf("got %s", rows[0].Text)
		}
	})
}

func (s Subject) stopsWhileWaiting(t *testing.T) {
	r := mustStart(t, s.Silent(t), nil)
	for range 1000 {
		if rows, ended, err := r.Next(); len(rows) > 0 || ended || err != nil {
			t.Fatalf("got %d rows, ended %v and error %v from no input", len(rows), ended, err)
		}
	}
	r.Stop()
}

func (s Subject) stopsWithInputUnread(t *testing.T) {
	r := mustStart(t, s.Counting(t, max(s.Flood, 3000)), []int{0})
	r.Limit = engine.Limit{Rows: 1}
	WantRows(t, Texts(r.some(t)), "[0]")
	r.awaitPressure(s.Flood)
	r.Stop()
}

func (s Subject) holdsBackAFlood(t *testing.T) {
	r := mustStart(t, s.Counting(t, s.Flood), []int{0})
	r.awaitPressure(s.Flood)
	r.Limit = engine.Limit{Bytes: 1 << 40}
	s.each(t, r, s.Flood, func(before int, rows []Row) {
		if len(rows) == s.Flood {
			t.Fatalf("all %d rows were fetched before a batch took any", s.Flood)
		} else if len(rows) > 0 && rows[0].Text != fmt.Sprintf("[%d]", before) {
			t.Fatalf("got %s after %d rows", rows[0].Text, before)
		}
	})
}

// some returns the rows of the next batch that has any.
func (r *Reader) some(t *testing.T) []Row {
	for {
		rows, ended, err := r.Next()
		if len(rows) > 0 && err == nil {
			return rows
		} else if ended || err != nil {
			t.Fatalf("ended %v with error %v, before any row", ended, err)
		}
	}
}

// awaitPressure returns once a flood has made a pushed source ask for a batch.
func (r *Reader) awaitPressure(flood int) {
	for pushed, ok := r.source.(engine.PushSource); ok && flood > 0 && !pushed.Pressing(); {
		runtime.Gosched()
	}
}

// Lines returns a line for each number below n, from a layout with one %d.
func Lines(layout string, n int) string {
	var lines []byte
	for i := range n {
		lines = append(fmt.Appendf(lines, layout, i), '\n')
	}
	return string(lines)
}
