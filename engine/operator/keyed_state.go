package operator

import (
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// Shard is the state of one key group. It is dropped when it has no keys, so all else in it must belong to a key.
type Shard interface {
	// DeclareState lists every structure that lasts from one batch to the next.
	DeclareState(*state.Schema)
}

// KeyedState holds an operator's state by key group, each made when first needed.
// Embedding it makes an operator engine.Durable, with a part for each key group.
type KeyedState[S Shard] struct {
	layout   engine.StateLayout // without its Sets
	newShard func() S
	byGroup  [state.KeyGroups]S
	schemas  [state.KeyGroups]*state.Schema // nil where there is no shard

	tracked bool
	saved   [state.KeyGroups]savedGroup

	retention Retention // see ExpireBy
	timersOf  func(S) *state.Timers
}

// Init must be called first. A checkpoint records the kind and the version with the shard's declaration. Never change
// the kind. Raise the version whenever saved records would be misread, even if the declaration stays the same.
func (s *KeyedState[S]) Init(kind string, version int, newShard func() S) {
	s.layout, s.newShard = engine.StateLayout{Kind: kind, Version: version}, newShard
}

// RecycleShard follows Init in an operator that has one key group at a time. Each new shard is then the same one, after reset.
func (s *KeyedState[S]) RecycleShard(reset func(S)) {
	shard := s.newShard()
	s.newShard = func() S {
		reset(shard)
		return shard
	}
}

// StateLayouts implements engine.Durable.
func (s *KeyedState[S]) StateLayouts() []engine.StateLayout {
	layout, schema := s.layout, state.NewSchema(false)
	s.newShard().DeclareState(schema)
	layout.Sets = schema.Layout()
	return []engine.StateLayout{layout}
}

// savedGroup says what a checkpoint holds of a key group.
type savedGroup uint8

const (
	savedNothing savedGroup = iota
	savedShard
	savedDropped // a shard that is gone
)

// dropRecord, on its own, says that a key group holds nothing. No other record is so short.
const dropRecord = "\x00"

// groupReader does a key group's work for a batch, and emits its change.
type groupReader[S Shard] func(t engine.Task, group int, own S, emit engine.Emit) error

// Delta returns a part for each key group that has input, or for whose shard due, which may be nil, is true.
// Reading a part calls read, on a worker that has the key group to itself.
func (s *KeyedState[S]) Delta(hasInput func(group int) bool, due func(S) bool, read groupReader[S]) engine.Delta {
	var groups []int
	for group := range state.KeyGroups {
		if hasInput(group) || (s.schemas[group] != nil && due != nil && due(s.byGroup[group])) {
			groups = append(groups, group)
		}
	}
	return engine.Delta{Parts: len(groups), Read: func(t engine.Task, emit engine.Emit) error {
		group := groups[t.Part]
		shard, schema := s.Shard(group), s.schemas[group]
		err := read(t, group, shard, emit)
		if schema.Rows() == 0 { // frees the memory that a large window needed
			s.Drop(group)
		}
		return err
	}}
}

// Shard returns a key group's shard, and makes it if there is none.
func (s *KeyedState[S]) Shard(group int) S { return s.shard(group, s.tracked) }

func (s *KeyedState[S]) shard(group int, tracked bool) S {
	if s.schemas[group] == nil {
		s.byGroup[group], s.schemas[group] = s.newShard(), state.NewSchema(tracked)
		s.byGroup[group].DeclareState(s.schemas[group])
	}
	return s.byGroup[group]
}

// At returns a key group's shard, or nil if it has none.
func (s *KeyedState[S]) At(group int32) S { return s.byGroup[group] }

// All yields each key group that has a shard, with that shard.
func (s *KeyedState[S]) All(yield func(int, S) bool) {
	for group, shard := range s.byGroup {
		if s.schemas[group] != nil && !yield(group, shard) {
			return
		}
	}
}

// Drop forgets all of a key group's state.
func (s *KeyedState[S]) Drop(group int) {
	var none S
	s.byGroup[group], s.schemas[group] = none, nil
	if s.saved[group] == savedShard {
		s.saved[group] = savedDropped
	}
}

// Clear forgets all state.
func (s *KeyedState[S]) Clear() {
	for group := range state.KeyGroups {
		s.Drop(group)
	}
}

// StateSize adds up the key groups.
func (s *KeyedState[S]) StateSize() (total engine.StateSize) {
	for group := range s.All {
		total = total.Plus(s.SizeOf(group))
	}
	return total
}

// SizeOf measures a key group that has a shard.
func (s *KeyedState[S]) SizeOf(group int) engine.StateSize {
	return engine.StateSize{Rows: s.schemas[group].Rows(), Bytes: s.schemas[group].Bytes()}
}

func (s *KeyedState[S]) Track() (parts int) {
	s.tracked = true
	return state.KeyGroups
}

func (s *KeyedState[S]) Save(group int, whole bool, write func(records []byte) error) error {
	if s.saved[group] == savedDropped && !whole {
		if err := write([]byte(dropRecord)); err != nil {
			return err
		}
	}
	if s.schemas[group] == nil {
		s.saved[group] = savedNothing
		return nil
	}
	s.saved[group] = savedShard
	return s.schemas[group].Save(whole, write)
}

func (s *KeyedState[S]) Load(group int, records []byte) error {
	if string(records) == dropRecord {
		s.saved[group] = savedNothing
		s.Drop(group)
		return nil
	}
	s.Shard(group)
	s.saved[group] = savedShard
	return s.schemas[group].Load(records)
}

// Export implements spill.Spillable.
func (s *KeyedState[S]) Export(_ *engine.Batch, t engine.Task, families []state.Export) error {
	s.ExportBy(t.Part, &families[0], nil)
	return nil
}

// Import implements spill.Spillable.
func (s *KeyedState[S]) Import(_, group int, records []byte) error {
	s.shard(group, true)
	return s.schemas[group].Load(records)
}

// ExportBy moves a key group's state to an export, as state.Schema's Export describes.
func (s *KeyedState[S]) ExportBy(group int, to *state.Export, routed func(key []byte) []byte) {
	if schema := s.schemas[group]; schema != nil {
		schema.Export(to, routed)
		s.Drop(group)
	}
}

// Horizons implements spill.Spillable, for state whose only timers are those of ExpireBy.
func (s *KeyedState[S]) Horizons(b *engine.Batch, _ int) state.Times {
	return state.Times{s.retention.Horizon(b), engine.BeginningOfTime}
}

// TrackIf prepares the state for ForkInto if copied is set, and returns copied. It is called before the first batch.
func (s *KeyedState[S]) TrackIf(copied bool) bool {
	s.tracked = s.tracked || copied
	return copied
}

// ForkInto implements engine.Forkable's Fork. It copies all state into a new operator that has the same spec, and returns that.
func (s *KeyedState[S]) ForkInto(fork engine.Operator) (engine.Operator, error) {
	empty := fork.(interface{ self() *KeyedState[S] }).self()
	empty.tracked = true
	for group := range s.All {
		empty.Shard(group)
		if err := s.schemas[group].CopyTo(empty.schemas[group]); err != nil {
			return nil, err
		}
	}
	return fork, nil
}

func (s *KeyedState[S]) self() *KeyedState[S] { return s } //nolint:unused // ForkInto calls it

// ExpireBy names the timers by which a Retention frees the state. TimersDue, Wait and StartTTL read them.
func (s *KeyedState[S]) ExpireBy(r Retention, timersOf func(S) *state.Timers) {
	s.retention, s.timersOf = r, timersOf
}

// TimersDue returns a test, for Delta, of whether a shard may have a timer before the horizon.
func (s *KeyedState[S]) TimersDue(horizon int64) func(S) bool {
	return func(shard S) bool { return s.timersOf(shard).MayBeDue(horizon) }
}

// Wait implements engine.Waiting: it returns the watermark that closes the next window.
func (s *KeyedState[S]) Wait() (engine.Wait, bool) {
	watermark, ok := s.NextWatermark(s.retention.Frontier, s.timersOf)
	return engine.Wait{Watermark: watermark, Window: true}, ok
}

// NextWatermark returns the watermark that takes a frontier, which may be nil, past the earliest of some timers.
func (s *KeyedState[S]) NextWatermark(frontier engine.Frontier, timersOf func(S) *state.Timers) (int64, bool) {
	if frontier == nil {
		return 0, false
	}
	earliest := int64(engine.EndOfTime)
	for _, shard := range s.All {
		if at, ok := timersOf(shard).Earliest(); ok {
			earliest = min(earliest, at)
		}
	}
	return frontier.Passes(earliest)
}

// StartTTL implements engine.Expiring.
func (s *KeyedState[S]) StartTTL(now time.Time) {
	if s.retention.HasTTL() {
		for _, shard := range s.All {
			s.timersOf(shard).SetMissing(now.UnixMicro())
		}
	}
}

// Tables returns a table from each shard, for lookups across all key groups.
func (s *KeyedState[S]) Tables(pick func(S) *state.Table) *[state.KeyGroups]*state.Table {
	var tables [state.KeyGroups]*state.Table
	for group, shard := range s.All {
		tables[group] = pick(shard)
	}
	return &tables
}
