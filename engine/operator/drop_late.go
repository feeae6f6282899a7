package operator

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/window"
)

// DropLate rejects the rows whose time is behind the frontier that the last batch left,
// so that the operators after it can rely on that frontier.
type DropLate struct {
	Input    []column.Type
	Time     int
	Frontier engine.Frontier
	// Inputs are those whose watermarks move the frontier.
	Inputs []*engine.InputStream
	// Windows, if set, makes a row late only if one of its windows has closed,
	// and passes it on as long as another is open.
	Windows *window.Spec
	// KeepNulls passes on rows without a time, as a join needs. Otherwise they are bad records.
	KeepNulls bool
}

// NewDropLate returns the operator that spec describes.
func NewDropLate(spec DropLate) engine.Operator {
	return NewFilter(spec.Input, func(b *engine.Batch, in *column.Chunk, rows []int32) (_ []int32, err error) {
		frontier, times := spec.Frontier(b, engine.BatchStart), in.Columns[spec.Time]
		if len(times.Nulls) == 0 && !slices.ContainsFunc(times.Ints[:in.Len], func(t int64) bool { return t < frontier }) {
			return column.AllRows(in.Len), nil
		}
		for row := 0; row < in.Len && err == nil; row++ {
			keep := times.Ints[row] >= frontier && !times.IsNull(row)
			if !keep {
				keep, err = spec.checkRow(b, in, row, frontier)
			}
			if keep {
				rows = append(rows, int32(row))
			}
		}
		return rows, err
	})
}

// checkRow reports whether to keep a row that has no time or is behind the frontier, and reports it if it is bad or late.
func (spec DropLate) checkRow(b *engine.Batch, in *column.Chunk, row int, frontier int64) (keep bool, err error) {
	times, record := in.Columns[spec.Time], engine.RecordOf(in, row)
	if times.IsNull(row) {
		if spec.KeepNulls {
			return true, nil
		}
		return false, b.Rejects.Bad(record, ErrNoTime)
	}
	t := times.Ints[row]
	if spec.Windows != nil {
		first := spec.Windows.FirstOpen(t)
		if first.End > frontier || first.Start > t {
			return true, nil
		}
		keep = frontier != engine.EndOfTime && spec.Windows.FirstOpen(frontier).Start <= t
		t = window.Time.Of(first)
	}
	record.Finite = slices.ContainsFunc(spec.Inputs, func(in *engine.InputStream) bool { return in.GaveFinite(record) })
	return keep, b.Rejects.Late(record, time.UnixMicro(frontier).Sub(time.UnixMicro(t)))
}
