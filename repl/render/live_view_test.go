package render

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/streamsql/streamsql/engine/tuple"
)

var live = Options{Format: Table, Emit: Auto, Live: true}

// shown returns the picture, once any frame that is due has been drawn on the bubble's clock.
func (q *query) shown(keys ...Key) string {
	for _, key := range keys {
		q.console.live.Load().Press(key)
	}
	time.Sleep(framePeriod)
	synctest.Wait()
	q.console.mu.Lock()
	defer q.console.mu.Unlock()
	return strings.Join(q.console.drawn.Lines, "\n")
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func TestLiveViewFitsAndStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuery(t, Result{Order: AsTheyCome}, live, 34, 8)
		for range 100 {
			q.batch(numbered(30, strings.Repeat("世", 40))...)
		}
		if q.shown(); strings.Count(q.out.String(), "┌") != 2 {
			t.Errorf("100 batches within one period drew more than the first and the last frame:\n%s", &q.out)
		}
		const want = "\x1b[7A\x1b[J\x1b[?7h" + `┌───────────────────────────┬────┐
│ s                         │  n │
├───────────────────────────┼────┤
│ 世世世世世世世世世世世世… │ 28 │
│ 世世世世世世世世世世世世… │ 29 │
└───────────────────────────┴────┘
last 2 of 3,000 rows
`
		if printed := q.close(); !strings.HasSuffix(printed, want) {
			t.Errorf("got:\n%s", printed)
		}
	})
}

func TestLiveViewScrollsAndPauses(t *testing.T) {
	for name, r := range map[string]Result{"growing": {Order: AsTheyCome}, "updating": {Updating: true, Key: []int{1}}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := newQuery(t, r, live, 40, 10).batch(numbered(100, strings.Repeat("w", 50))...)
				q.shown()
				wantAll(t, q.shown(Home), " 0 │", "first 3 of 100 rows")
				wantAll(t, q.shown(Up, PageDown, Down, Down, Down), "6 │\n└", "5–7 of 100 rows")
				wantAll(t, q.shown(End, Down, " "), "99 │", "last 3 of 100 rows · PAUSED")
				wantAll(t, q.batch(row{"new", 100, 1}).shown(Home), "first 3 of 100 rows")
				wantAll(t, q.shown(" ", End), " new ", "last 3 of 101 rows")
				q.shown(" ")
				wantAll(t, q.batch(row{"held", 101, 1}).close(), "of 102 rows")
			})
		})
	}
}

func TestLiveViewScrollsSideways(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuery(t, Result{Order: AsTheyCome}, live, 30, 9).batch(row{strings.Repeat("w", 50), 77, 1})
		wantAll(t, q.shown(), "www… │", "1 of 2 columns")
		wantAll(t, q.shown(Right, Right), "│ 77 │", "2–2 of 2 columns")
		wantAll(t, q.shown(Left, Left), "www… │")
		q.close()
	})
}

func TestChangedCellsAreMarkedAndRowsStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuery(t, Result{Updating: true, Key: []int{1}}, live, 80, 24)
		q.sink.(*liveSink).pane.viewport.palette = Monochrome
		q.batch(row{"a", 1, 1}, row{"b", 2, 1}).shown()
		got := q.batch(row{"a", 1, -1}, row{"z", 1, 1}, row{"c", 3, 1}).shown()
		wantAll(t, strings.NewReplacer("\x1b[1m", "<", "\x1b[0m", ">").Replace(got), "│ <z> │ 1 │\n│ b │ 2 │\n│ <c> │ <3> │")
		time.Sleep(highlightLife)
		wantAll(t, q.batch().shown(), "│ z │ 1 │\n│ b │ 2 │\n│ c │ 3 │")
		q.close()
	})
}

func TestSelectionFollowsItsRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuery(t, Result{Updating: true, Key: []int{0}, SortKeys: []tuple.SortKey{{Column: 1, Descending: true}}}, live, 80, 24)
		q.batch(row{"a", 3, 1}, row{"b", 2, 1}, row{"c", 1, 1}).shown()
		wantAll(t, q.shown(Down, Down), "▸ b │ 2 │\n│ c")
		wantAll(t, q.batch(row{"b", 2, -1}, row{"b", 9, 1}).shown(), "┤\n▸ b │ 9 │")
		wantAll(t, q.shown(Enter), "── record 1 ──\ns │ b\nn │ 9\n")
		wantAll(t, q.shown(Right), "── record 2 ──\ns │ a\n")
		wantAll(t, q.batch(row{"a", 3, -1}, row{"b", 9, -1}).shown(Esc), "▸ c │ 1 │")
		wantAll(t, q.batch(row{"c", 1, -1}).shown("j", Enter, "/", "x", Enter, "c", "c"), "0 rows")
		q.close()
	})
}

func TestRowsThatAreBeingReadAreNotDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuery(t, Result{Order: AsTheyCome}, live, 80, 10).batch(numbered(100, "old")...)
		q.shown()
		q.shown(Up, Up)
		wantAll(t, q.batch(numbered(2*keptRows, "new")...).shown(), "▸ old │ 98 │", "20,000 newer at End")
		wantAll(t, q.shown(End), "│ new │ 19999 │\n└", "last 3 of 20,100 rows")
		wantAll(t, q.shown(Home), "▸ new │ 10000 │")
		q.close()
	})
}

func TestSearchGoesRoundTheWholeResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows := numbered(5000, "hay")
		rows[10].s, rows[4000].s = "a NEEDLE", "two\nneedles"
		q := newQuery(t, Result{Updating: true, Key: []int{1}}, live, 80, 10).batch(rows...)
		q.shown()
		wantAll(t, q.shown("/", "n", "e", "q", Backspace, "e"), "\n/nee")
		wantAll(t, q.shown(Enter), "▸ a NEEDLE")
		wantAll(t, q.shown("n"), `▸ two\nneedles`)
		wantAll(t, q.shown("n"), "▸ a NEEDLE")
		wantAll(t, q.shown("N"), `▸ two\nneedles`)
		wantAll(t, q.shown("/", "4", "9", "9", "9", Enter), "4999 │\n└")
		wantAll(t, q.shown("/", "\u202e", Enter), `no match for \u202e`)
		q.close()
	})
}

// TestAnyKeysLeaveAScreenThatFits presses keys at random, on a view or a dashboard whose text is hostile.
func TestAnyKeysLeaveAScreenThatFits(t *testing.T) {
	keys := []Key{Up, Down, Left, Right, PageUp, PageDown, Home, End, Enter, Esc, Tab, BackTab, Backspace, " ", "/", "n", "N", "c", "z", "世", "\x9b"}
	texts := []string{"", "n", "世界世界世界世界世界世界", "\x1b[2J\u202e\r\xff", "12:00", "a\n\tb\n" + strings.Repeat("long ", 40)}
	rapid.Check(t, func(t *rapid.T) {
		columns, lines := rapid.SampledFrom([]int{1, 3, 20, 80, 200}).Draw(t, "columns"), rapid.SampledFrom([]int{1, 2, 6, 24, 50}).Draw(t, "lines")
		o := Options{Format: rapid.SampledFrom([]Format{Table, Record, Bars, Line}).Draw(t, "format"), Emit: Auto, Live: true}
		r := rapid.SampledFrom([]Result{{Order: AsTheyCome}, {Updating: true}, {Updating: true, Key: []int{0}}}).Draw(t, "result")
		q := newQueryOn(t, columns, lines)
		q.console.palette = rapid.SampledFrom([]Palette{Monochrome, Colour}).Draw(t, "palette")
		if panes := rapid.IntRange(0, 9).Draw(t, "panes"); panes > 0 {
			dashboard := NewDashboard(q.console, slices.Repeat(texts[2:5], 3)[:panes])
			o.Pane = dashboard.Panes()[0]
			defer func() { q.check(dashboard.Close(false)) }()
			if panes > 1 {
				dashboard.Panes()[1].Fail(errors.New(strings.Join(texts, "")))
			}
		}
		q.open(r, o)
		defer func() { q.check(q.sink.Close(nil)) }()
		for range 20 {
			q.batch(rapid.SliceOf(rapid.Custom(func(t *rapid.T) row {
				return row{rapid.SampledFrom(texts).Draw(t, "s"), rapid.Int64().Draw(t, "n"), rapid.Int64Range(1, 3).Draw(t, "weight")}
			})).Draw(t, "rows")...)
			view := q.console.live.Load()
			view.Press(rapid.SampledFrom(keys).Draw(t, "key"))
			p, _ := view.draw(columns, lines)
			for _, line := range p.Lines {
				if line = unstyled(line); len(p.Lines) > lines || columns >= 20 && width(line) > columns || Escape(line) != line {
					t.Fatalf("%q does not belong among %d lines:\n%s", line, len(p.Lines), strings.Join(p.Lines, "\n"))
				}
			}
		}
	})
}

func TestStatusLines(t *testing.T) {
	s := Status{Batch: 1200, Rate: 0.5, Read: 5, Lag: 7, Skipped: 2, Late: 1, Emitted: 3, StateBytes: 2500, Watermark: "12:00", Waits: []string{"waits", "for \x1b[2J"}}
	const want = `batch 1,200 · 0.5 rows/s · read 5 · lag 7
skipped 2 · late 1 · emitted 3 · state 2.5 kB
watermark 12:00
waits; for \x1b[2J`
	if got := strings.Join(s.Lines(50), "\n"); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestPictureFindsItsTopAfterTheTerminalNarrows(t *testing.T) {
	p := Picture{Lines: []string{Colour.Faint("0123456789"), "", "01234567890", "0123456"}, Row: 3, Column: 7}
	for columns, want := range map[int]int{20: 3, 10: 4, 5: 7} {
		if got := p.rowAt(columns, 20); got != want {
			t.Errorf("at %d columns the cursor is on row %d, want %d", columns, got, want)
		}
	}
}
