package operator

import (
	"errors"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// shard is the state of one key group. One whose size has no rows must hold nothing of value.
type shard interface{ size() engine.StateSize }

// shards holds an operator's state by key group, each made when first needed.
// Embedding it makes an operator engine.Stateful.
type shards[S shard] struct {
	newShard func() S
	byGroup  [state.KeyGroups]S
	made     [state.KeyGroups]bool
}

// delta returns a part for each key group that has input, or whose state is due for work.
func (s *shards[S]) delta(hasInput func(group int) bool, due func(S) bool, read func(t engine.Task, group int, own S, emit engine.Emit) error) engine.Delta {
	var groups []int
	for group := range state.KeyGroups {
		if hasInput(group) || s.made[group] && due(s.byGroup[group]) {
			groups = append(groups, group)
		}
	}
	return engine.Delta{Parts: len(groups), Read: func(t engine.Task, emit engine.Emit) error {
		group := groups[t.Part]
		if !s.made[group] {
			s.byGroup[group], s.made[group] = s.newShard(), true
		}
		err := read(t, group, s.byGroup[group], emit)
		if s.byGroup[group].size().Rows == 0 { // or each group in turn would keep the room that a large window needed
			var none S
			s.byGroup[group], s.made[group] = none, false
		}
		return err
	}}
}

// StateSize adds up the key groups.
func (s *shards[S]) StateSize() (total engine.StateSize) {
	for group, own := range s.byGroup {
		if s.made[group] {
			total = total.Plus(own.size())
		}
	}
	return total
}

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

var errAbsent = errors.New("the input removes a row that it never added; if it is a changelog that starts midway or repeats changes, declare its primary key")
