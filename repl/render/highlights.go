package render

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// highlightLife is how long a cell stays marked once it has changed.
const highlightLife = 700 * time.Millisecond

// highlights finds the cells that have changed lately, by comparing each screenful with the one before.
type highlights struct {
	key []int // the columns that tell a row; with none, its place does
	// fresh is set when the result has been updated, so that a row not seen before is highlighted.
	fresh bool
	seen  map[string]seenRow
}

type seenRow struct {
	cells     []string
	changedAt []time.Time
}

// find takes the rows from a place on, and returns a test for their cells. Nil marks find nothing.
func (m *highlights) find(rows [][]string, top int64) (marked func(row, column int) bool) {
	if m == nil {
		return func(int, int) bool { return false }
	}
	now, before, shown := time.Now(), m.seen, make([]seenRow, len(rows))
	m.seen = make(map[string]seenRow, len(rows))
	for r, cells := range rows {
		name := m.name(cells, top+int64(r))
		old, known := before[name]
		shown[r] = seenRow{slices.Clone(cells), make([]time.Time, len(cells))}
		for i, cell := range cells {
			if known && i < len(old.cells) && cell == old.cells[i] {
				shown[r].changedAt[i] = old.changedAt[i]
			} else if known || m.fresh && len(before) > 0 {
				shown[r].changedAt[i] = now
			}
		}
		m.seen[name] = shown[r]
	}
	m.fresh = false
	return func(row, column int) bool { return now.Sub(shown[row].changedAt[column]) < highlightLife }
}

func (m *highlights) name(cells []string, place int64) string {
	if len(m.key) == 0 {
		return strconv.FormatInt(place, 10)
	}
	var name strings.Builder
	for _, i := range m.key {
		name.WriteString(cells[i] + cellEnd)
	}
	return name.String()
}
