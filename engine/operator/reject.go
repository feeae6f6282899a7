package operator

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// ErrNoTime is the cause for a row that an operator on event time cannot place.
var ErrNoTime = errors.New("the row's time is NULL, so it belongs nowhere in time; filter such rows out, or give them a time with COALESCE")

// RejectNullTimes reports each row whose time is NULL as a bad record, and returns the other rows. It may use scratch for them.
func RejectNullTimes(b *engine.Batch, c *column.Chunk, time int, scratch *[]int32) ([]int32, error) {
	times, rows := c.Columns[time], column.AllRows(c.Len)
	if len(times.Nulls) == 0 {
		return rows, nil
	}
	for row, null := range times.Nulls[:c.Len] {
		if null {
			if err := b.Rejects.Bad(engine.RecordOf(c, row), ErrNoTime); err != nil {
				return nil, err
			}
		}
	}
	*scratch = times.NotNull((*scratch)[:0], rows)
	return *scratch, nil
}

// RejectFaults reports each row on which a program failed as a bad record, and returns the other rows. It may use scratch for them.
func RejectFaults(b *engine.Batch, p *expr.Program, in *column.Chunk, rows []int32, scratch *[]int32) ([]int32, error) {
	faults := p.Faults()
	if len(faults) == 0 {
		return rows, nil
	}
	for _, fault := range faults {
		if err := b.Rejects.Bad(engine.RecordOf(in, int(fault.Row)), fault.Err); err != nil {
			return nil, err
		}
	}
	*scratch = slices.DeleteFunc(append((*scratch)[:0], rows...), func(row int32) bool {
		_, faulty := slices.BinarySearchFunc(faults, row, func(f expr.Fault, row int32) int { return int(f.Row - row) })
		return faulty
	})
	return *scratch, nil
}
