package render

const (
	// printedRows is the most rows of a table that are printed to a terminal at once.
	printedRows = 1_000
	// keptRows is the most rows that are kept of a result that only grows, and that a line chart draws.
	keptRows = 10_000
)

// screenBuffer holds the first or the last keptRows rows that are written to it, as tuples.
type screenBuffer struct {
	last    bool
	rows    rowList
	total   int64
	counted bool // total is known beforehand
}

func (b *screenBuffer) restart(rows int64) { b.rows, b.total, b.counted = rowList{}, rows, true }

func (b *screenBuffer) full() bool { return b.counted && !b.last && b.rows.end() >= keptRows }

func (b *screenBuffer) write(encoded []byte) error {
	var rows int64
	for _, count := range changesIn(encoded) {
		rows += count
	}
	if !b.counted {
		b.total += rows
	}
	if rows > 0 && (b.last || b.rows.end() < keptRows) {
		b.rows = b.rows.appended(encoded, rows)
	}
	if b.last {
		b.rows = b.rows.from(b.total - keptRows)
	}
	return nil
}

// snapshot returns the rows so far, followed by some open ones.
func (b *screenBuffer) snapshot(open openRows) snapshot {
	s := snapshot{closed: b.rows, open: open, unkept: b.total - b.rows.end()}
	if b.last {
		s.from = max(b.total-keptRows, 0)
	}
	return s
}
