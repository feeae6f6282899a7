package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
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

// groupReader does a key group's work for a batch, and emits its change.
type groupReader[S shard] func(t engine.Task, group int, own S, emit engine.Emit) error

// delta returns a part for each key group that has input, or whose state is due for work.
func (s *shards[S]) delta(hasInput func(group int) bool, due func(S) bool, read groupReader[S]) engine.Delta {
	var groups []int
	for group := range state.KeyGroups {
		if hasInput(group) || (s.made[group] && due(s.byGroup[group])) {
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
