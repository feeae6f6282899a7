package operator

import (
	"errors"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Retention says when an operator frees a key's state. The zero value keeps it for ever.
type Retention struct {
	// Frontier, if set, is that of the first key column, a time such as window_end.
	// A key closes once the frontier is past it, and only then is its result emitted.
	Frontier engine.Frontier
	// Early also emits the results of open keys, as updates.
	Early bool
	// TTL, if there is no Frontier, forgets a key that has had no input for this long.
	TTL time.Duration
}

// updates reports whether results are emitted as they change, rather than once.
func (r Retention) updates() bool { return r.Frontier == nil || r.Early }

// horizon returns the time before which timers are due, once the batch's input has been read.
func (r Retention) horizon(b *engine.Batch) int64 {
	switch {
	case r.Frontier != nil:
		return r.Frontier(b, engine.BatchEnd)
	case r.TTL > 0:
		return b.Time.UnixMicro() - r.TTL.Microseconds() + 1
	}
	return engine.BeginningOfTime
}

// arm sets the timer of a key that has had input.
func (r Retention) arm(b *engine.Batch, timers *state.Timers, id int32, key []byte) {
	switch {
	case r.Frontier != nil && tuple.IsNull(key): // only the end of input closes it
		timers.Set(id, engine.EndOfTime-1)
	case r.Frontier != nil:
		at, _ := tuple.ReadInt(key)
		timers.Set(id, at)
	case r.TTL > 0:
		timers.Set(id, b.Time.UnixMicro())
	}
}

// absent returns the error for removing a row that is not there,
// or nil if it may have been forgotten.
func (r Retention) absent() error {
	if r.TTL > 0 {
		return nil
	}
	return errAbsent
}

var errAbsent = errors.New("the input removes a row that it never added; " +
	"if it is a changelog that starts midway or repeats changes, declare its primary key")

// store adds so many copies of a row to a key's rows or, if weight is negative, removes them.
// Removing more than there are leaves none, unless that is an error.
func (r Retention) store(rows *state.Trees, key int32, row []byte, weight int64) error {
	entry := rows.Add(key, row, weight)
	if entry == state.None || rows.Count(entry) >= 0 {
		return nil
	}
	if err := r.absent(); err != nil {
		return err
	}
	rows.Add(key, row, -rows.Count(entry))
	return nil
}
