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

func (k *screenBuffer) restart(rows int64) { k.rows, k.total, k.counted = rowList{}, rows, true }

func (k *screenBuffer) full() bool { return k.counted && !k.last && k.rows.end() >= keptRows }

func (k *screenBuffer) write(encoded []byte) error {
	var rows int64
	for _, count := range changesIn(encoded) {
		rows += count
	}
	if !k.counted {
		k.total += rows
	}
	if rows > 0 && (k.last || k.rows.end() < keptRows) {
		k.rows = k.rows.appended(encoded, rows)
	}
	if k.last {
		k.rows = k.rows.from(k.total - keptRows)
	}
	return nil
}

// snapshot returns the rows so far, followed by some open ones.
func (k *screenBuffer) snapshot(open openRows) snapshot {
	s := snapshot{closed: k.rows, open: open, unkept: k.total - k.rows.end()}
	if k.last {
		s.from = max(k.total-keptRows, 0)
	}
	return s
}
