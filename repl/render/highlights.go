package render

import (
	"slices"
	"strconv"
	"time"
)

// highlightLife is how long a cell stays marked once it has changed.
const highlightLife = 700 * time.Millisecond

// highlights finds the cells that have changed lately, by comparing each screenful with the one before.
type highlights struct {
	// fresh is set when the result has been updated, so that a row not seen before is highlighted.
	fresh bool
	seen  map[string]seenRow
}

type seenRow struct {
	cells     []string
	changedAt []time.Time
}

// findChanges takes the rows on the screen, and returns a test for their cells. A row is known by its key, or else by its place.
func (v *viewport) findChanges(rows rowValues, cells [][]string) (changed func(row, column int) bool) {
	h := v.highlights
	if h == nil {
		return func(int, int) bool { return false }
	}
	now, before, shown := time.Now(), h.seen, make([]seenRow, len(cells))
	h.seen = make(map[string]seenRow, len(cells))
	for r, row := range cells {
		name := strconv.FormatInt(v.top+int64(r), 10)
		if len(v.frame.key) > 0 {
			name = string(rows.appendValues(nil, r, v.frame.key))
		}
		old, known := before[name]
		shown[r] = seenRow{slices.Clone(row), make([]time.Time, len(row))}
		for i, cell := range row {
			if known && i < len(old.cells) && cell == old.cells[i] {
				shown[r].changedAt[i] = old.changedAt[i]
			} else if known || h.fresh && len(before) > 0 {
				shown[r].changedAt[i] = now
			}
		}
		h.seen[name] = shown[r]
	}
	h.fresh = false
	return func(row, column int) bool {
		return !rows.open[row] && now.Sub(shown[row].changedAt[column]) < highlightLife
	}
}
