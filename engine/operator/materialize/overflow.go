package materialize

import (
	"cmp"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/extsort"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// overflow is the state of an operator that only sums its input, and reads the sum all at once. That needs no lookups,
// so once the keyed state is too large for memory, sorted runs take its place. A checkpoint saves whichever is in use.
type overflow struct {
	operator.DurableState             // the keyed state
	space                 spill.Space // of that
	runs                  *extsort.Sorter
	// spilled is set once new rows go to runs. The keyed state must follow them before the batch ends.
	spilled atomic.Bool
}

// UseAccount implements spill.Holder.
func (o *overflow) UseAccount(a *spill.Account) {
	o.space.UseAccount(a)
	o.runs.UseAccount(a.Another())
}

// overflows reports whether some more rows must go to runs, given the bytes of their values. Workers may call it at once.
func (o *overflow) overflows(rows, bytes int64) bool {
	const rowBytes = 64 // apart from its values, in the exchange and then in the keyed state
	if !o.spilled.Load() && o.space.Grow(2*bytes+rows*rowBytes) {
		o.spilled.Store(true)
	}
	return o.spilled.Load()
}

// measure replaces the estimates that a batch has made.
func (o *overflow) measure() { o.space.Grow(o.DurableState.StateSize().Bytes - o.space.Size().Bytes) }

func (o *overflow) StateSize() engine.StateSize {
	return o.DurableState.StateSize().Plus(o.runs.StateSize())
}

// UseFolder implements engine.Spilling.
func (o *overflow) UseFolder(folder engine.SpillFolder, number int64) error {
	o.spilled.Store(number != 0)
	return o.runs.UseFolder(folder, number)
}

// BeginCheckpoint implements engine.Spilling. If the runs have needed no file they are empty, and the keyed state is in use again.
func (o *overflow) BeginCheckpoint() (engine.Spilled, error) {
	spilled, err := o.runs.BeginCheckpoint()
	o.spilled.Store(spilled.File != nil)
	return spilled, err
}

func (o *overflow) Save(part int, whole bool, write func(records []byte) error) error {
	if !o.spilled.Load() {
		return o.DurableState.Save(part, whole, write)
	} else if part > 0 {
		return nil
	}
	return o.runs.Save(whole, write)
}

func (o *overflow) Load(part int, records []byte) error {
	if !o.spilled.Load() {
		return o.DurableState.Load(part, records)
	} else if part > 0 {
		return state.ErrMalformed
	}
	return o.runs.Load(records)
}

// Close implements io.Closer.
func (o *overflow) Close() error { return cmp.Or(o.space.Close(), o.runs.Close()) }
