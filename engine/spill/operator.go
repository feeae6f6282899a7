package spill

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// Operator runs a Spillable in memory for as long as there is room, and otherwise from disk.
type Operator struct {
	Partitioning
	// inner has all state unless disk is set. It then has none, and only follows the batches, for Spawn.
	inner Spillable
	disk  *diskState
	// holdUntil is as in New.
	holdUntil engine.Frontier
	isLookup  bool

	account  *Account
	upstream []Flooder
	// floods is set if this batch's output may be too much for memory, so that the operators downstream must spill before they read it.
	floods bool

	checkpointing
	ttlStart time.Time // is zero unless the state was restored
	// previewed is set if EnablePreview has returned true, and downstream is what that was given.
	previewed, downstream bool
}

// New returns op itself if it has no keys. holdUntil, if set, reaches the end of time when the input ends. Until then, batches
// with DeferOutput may be put off, so that spilled state is read once and not for each. The order of rows is then lost.
func New(op Spillable, holdUntil engine.Frontier) engine.Operator {
	partitioning, keyed := op.Partitioning()
	if !keyed {
		return op
	}
	o := &Operator{Partitioning: partitioning, inner: op, holdUntil: holdUntil}
	if _, o.isLookup = op.(engine.Lookup); o.isLookup {
		return lookupOperator{o}
	}
	return o
}

func (o *Operator) self() *Operator { return o }

// Floods implements Flooder.
func (o *Operator) Floods() bool { return o.floods }

// UseAccount implements Holder.
func (o *Operator) UseAccount(a *Account) { o.account = a }

func (o *Operator) Compute(b *engine.Batch, parents []engine.Delta) (_ engine.Delta, err error) {
	o.floods = slices.ContainsFunc(o.upstream, Flooder.Floods)
	switch {
	case o.account == nil:
	case o.disk == nil && (o.floods || !b.Final && o.account.MustSpill(o.inner.StateSize().Bytes)):
		err = o.moveToDisk(b)
	case o.disk != nil && !o.floods && !o.disk.holding && o.account.HasRoomFor(o.disk.liveBytes()*memoryPerRecordByte):
		err = o.moveToMemory(b)
	}
	if err != nil {
		return engine.Delta{}, err
	} else if o.disk == nil {
		return o.inner.Compute(b, parents)
	}
	return o.computeOnDisk(b, parents)
}

func (o *Operator) families() int { return max(len(o.Needs), 1) }

func (o *Operator) moveToDisk(b *engine.Batch) error {
	file, err := o.createFile()
	if err != nil {
		return err
	}
	o.disk = newDiskState(file, o.families())
	o.disk.workers.Prepare(b)
	size := o.inner.StateSize()
	o.disk.rows.Store(size.Rows)
	if err := b.Run(state.KeyGroups, func(t engine.Task) error {
		w := o.disk.workers.Of(t)
		for family := range w.sets {
			w.sets[family].reset()
		}
		if err := w.writeBack(b, o.inner, t); err != nil {
			return err
		}
		return w.endGroup(t.Part)
	}); err != nil {
		return err
	}
	o.inner, o.moved = o.inner.Spawn(), true
	if o.account.Release(); size.Bytes > collectedBytes { // or the next holder would find the heap as full
		runtime.GC()
	}
	return nil
}

const collectedBytes = 4 << 20

func (o *Operator) moveToMemory(b *engine.Batch) error {
	d, op := o.disk, o.spawnToStay()
	d.workers.Prepare(b)
	if err := b.Run(state.KeyGroups, func(t engine.Task) error {
		for family := range d.stores {
			s, set := &d.stores[family][t.Part], &d.workers.Of(t).sets[family]
			set.reset()
			if err := s.readIndexes(d.file); err != nil {
				return err
			}
			if err := set.wantDue(d.file, s, allCodes, state.NoHorizons, true); err != nil {
				return err
			}
			if err := cmp.Or(set.fetch(d.file, s), set.load(func(records []byte) error { return op.Import(family, t.Part, records) })); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	o.startTTL(op)
	o.inner, o.disk, o.moved = op, nil, true
	return cmp.Or(d.dropInput(), o.retire(d.file))
}

// spawnToStay returns an empty operator that can take the place of the first.
func (o *Operator) spawnToStay() Spillable {
	op := o.inner.Spawn()
	if o.folder != nil {
		op.Track()
	}
	if o.previewed {
		op.(engine.Forkable).EnablePreview(o.downstream)
	}
	return op
}

func (o *Operator) startTTL(op Spillable) {
	if expiring, ok := op.(engine.Expiring); ok && !o.ttlStart.IsZero() {
		expiring.StartTTL(o.ttlStart)
	}
}

// StartTTL implements engine.Expiring.
func (o *Operator) StartTTL(now time.Time) {
	o.ttlStart = now
	o.startTTL(o.inner)
}

func (o *Operator) StateSize() engine.StateSize {
	if o.disk == nil {
		return o.inner.StateSize()
	}
	return o.disk.size()
}

// Close implements io.Closer.
func (o *Operator) Close() (err error) {
	if o.account.Release(); o.disk != nil {
		err = cmp.Or(o.disk.dropInput(), o.retire(o.disk.file))
	}
	return cmp.Or(err, o.closeRetired())
}

// WantsLongBatches implements engine.DiskBound. They could make the state that is still in memory grow too fast.
func (o *Operator) WantsLongBatches() bool {
	return o.disk != nil && !o.disk.holding && o.account.Pool.held() < o.account.Budget/8
}

// WantsDeferral implements engine.DiskBound.
func (o *Operator) WantsDeferral() bool { return o.disk != nil && o.holdUntil != nil }

// Revised implements engine.Reviser. Larger batches are not worth the risk to state that is near its bound.
func (o *Operator) Revised() int64 {
	if reviser, ok := o.inner.(engine.Reviser); ok && (o.account == nil || o.account.bytes < o.account.Budget/8) {
		return reviser.Revised()
	}
	return 0
}

// Wait implements engine.Waiting.
func (o *Operator) Wait() (engine.Wait, bool) { return engine.EarliestWait(o.inner) }

// RuntimeFilters implements engine.FilterProducer. A filter that is not set before the state spills never is.
func (o *Operator) RuntimeFilters() []*engine.RuntimeFilter {
	if producer, ok := o.inner.(engine.FilterProducer); ok {
		return producer.RuntimeFilters()
	}
	return nil
}

// EnablePreview implements engine.Forkable.
func (o *Operator) EnablePreview(downstream bool) bool {
	forkable, ok := o.inner.(engine.Forkable)
	o.previewed, o.downstream = ok && forkable.EnablePreview(downstream), downstream
	return o.previewed
}

// Fork implements engine.Forkable.
func (o *Operator) Fork() (engine.Operator, error) {
	if o.disk != nil {
		return nil, engine.ErrPreviewTooLarge
	}
	return o.inner.(engine.Forkable).Fork()
}
