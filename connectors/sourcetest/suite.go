// Package sourcetest is the suite that every source passes, and a driver for a source's own tests.
package sourcetest

import (
	"fmt"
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
	// Silent, if set, returns a table that waits for input which never comes.
	Silent func(t *testing.T) engine.Table
}

// Run checks that a source keeps the contract of engine.Source.
func Run(t *testing.T, s Subject) {
	for _, c := range []struct {
		rows  int
		limit engine.Limit
	}{
		{0, engine.Limit{}},
		{1, engine.Limit{}},
		{120_000, engine.Limit{}},
		{120_000, engine.Limit{Rows: 70_001, Bytes: 1 << 30}},
		{120_000, engine.Limit{Bytes: 300_001}},
		{50, engine.Limit{Rows: 1}},
		{50, engine.Limit{Rows: 7}},
		{50, engine.Limit{Bytes: 1}},
		{500, engine.Limit{Rows: 9, Bytes: 31}},
	} {
		t.Run(fmt.Sprintf("%d rows by %v", c.rows, c.limit), func(t *testing.T) { s.readsInOrder(t, c.rows, c.limit) })
	}
	t.Run("no columns", s.readsNoColumns)
	if s.Silent != nil {
		t.Run("stops while waiting", s.stopsWhileWaiting)
	}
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
	if !strings.HasSuffix(place, fmt.Sprintf(":%d", n+1)) || text != "" && !strings.Contains(text, fmt.Sprint(n)) || strings.Contains(text, "\n") {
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

// Lines returns a line for each number below n, from a layout with one %d.
func Lines(layout string, n int) string {
	var lines []byte
	for i := range n {
		lines = append(fmt.Appendf(lines, layout, i), '\n')
	}
	return string(lines)
}
