package spill

import (
	"slices"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// These estimate the memory that an operator takes for a row of its input, for each byte of that, and for each byte of loaded records.
const memoryPerRow, memoryPerInputByte, memoryPerRecordByte = 128, 3, 8

// diskBatch is one batch of an Operator that has spilled.
type diskBatch struct {
	op *Operator
	// alone is the batch as each spawned operator sees it, which has one worker to itself.
	alone    engine.Batch
	template Spillable
	parents  int
	horizons []state.Times // by family
	// loadsAll is set for each family of which the batch needs every key.
	loadsAll []bool
	// due has, by family and key group, about how many bytes of records are loaded whatever the input.
	due         [][state.KeyGroups]int64
	sliceBudget int64
}

func (o *Operator) computeOnDisk(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	d := o.disk
	if d.workers.Prepare(b); d.restored {
		d.adoptPages()
	}
	mayHold := o.holdUntil != nil && b.DeferOutput
	if !d.holding { // a LIMIT that is met leaves batches unread
		if err := d.dropInput(); err != nil {
			return engine.Delta{}, err
		}
	}
	var numbered []int64 // by part of the first parent, its rows
	if o.isLookup && o.holdUntil == nil && !o.floods {
		numbered = make([]int64, parents[0].Parts)
	}
	if err := o.shuffleInput(b, parents, mayHold, numbered); err != nil {
		return engine.Delta{}, err
	}
	// Held rows are run once a bucket would take several slices, each of which reads it all, unless reading the state costs more still.
	d.holding = mayHold && o.holdUntil(b, engine.BatchEnd) != engine.EndOfTime &&
		o.heldCost() < max(buckets*o.account.Budget, d.liveBytes()*memoryPerRecordByte)
	if d.holding {
		o.floods = false
		return engine.Delta{}, nil
	}
	x, err := o.planBatch(b, len(parents))
	if err == nil {
		err = x.survey(b)
	}
	if err != nil {
		return engine.Delta{}, err
	}
	var groups []int
	var output int64
	for group := range state.KeyGroups {
		if x.hasWork(group) {
			groups, output = append(groups, group), output+x.dueCost(group)
		}
	}
	o.floods = output+d.heldSize().Bytes*memoryPerInputByte > o.account.Budget
	d.changed = d.changed || len(groups) > 0
	var read atomic.Int64
	changes := engine.Delta{Parts: len(groups), Read: func(t engine.Task, emit engine.Emit) error {
		if err := d.workers.Of(t).runGroup(x, groups[t.Part], emit); err != nil || read.Add(1) < int64(len(groups)) {
			return err
		}
		for _, w := range d.workers.All() { // since other operators need the memory
			w.spent = nil
		}
		return d.dropInput()
	}}
	if numbered != nil {
		return inInputOrder(b, changes, numbered)
	}
	return changes, nil
}

// shuffleInput reads the parents. Unless the rows may be held, each part of them gets segments of its own, which keeps their order.
// If numbered is set, the first parent's rows get positions, as inInputOrder describes.
func (o *Operator) shuffleInput(b *engine.Batch, parents []engine.Delta, mayHold bool, numbered []int64) error {
	const leastSegment, largestSegment = 16 << 10, 16 << 20
	d, budget := o.disk, o.account.Budget
	segmentBytes := min(max(budget/int64(8*b.Workers), leastSegment), largestSegment)
	file := func() (*File, error) { return d.openInputFile(o.tempDir()) }
	for len(d.input) < len(parents) {
		d.input = append(d.input, new(shuffle))
	}
	for parent, in := range parents {
		inMemory := budget / int64(8*len(parents))
		flush := func(w *worker, part int) error { return w.sender.flush(d.input[parent], part, inMemory, file) }
		err := b.Run(in.Parts, func(t engine.Task) error {
			w := d.workers.Of(t)
			if w.route == nil {
				w.route = o.NewRouter()
			}
			err := in.Read(t, func(c *column.Chunk) error {
				if parent == 0 && numbered != nil {
					w.sender.number(t.Part, &numbered[t.Part], c.Len)
				}
				if w.route(parent, c, w.sender.add); w.sender.bytes < segmentBytes {
					return nil
				}
				return flush(w, t.Part)
			})
			if err != nil || mayHold {
				return err
			}
			return flush(w, t.Part)
		})
		if workers := d.workers.All(); err == nil {
			err = b.Run(len(workers), func(t engine.Task) error {
				defer workers[t.Part].sender.forgetTypes(len(parents))
				return flush(workers[t.Part], 0)
			})
		}
		if d.input[parent].sortByPart(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Operator) planBatch(b *engine.Batch, parents int) (*diskBatch, error) {
	const leastSliceBudget = 16 << 10
	d := o.disk
	x := &diskBatch{
		op: o, alone: *b, template: o.inner, parents: parents, due: make([][state.KeyGroups]int64, len(d.stores)),
		sliceBudget: max(o.account.Budget/int64(b.Workers), leastSliceBudget),
	}
	if x.alone.Workers = 1; !b.Final { // a slice's export takes about as much as its state
		x.sliceBudget /= 2
	}
	for family := range d.stores {
		horizons := o.inner.Horizons(b, family)
		all := slices.Contains(horizons[:], engine.EndOfTime)
		for timer, horizon := range horizons { // after an edit that adds a TTL, no key has a timer yet
			timed := &d.timed[family*len(horizons)+timer]
			all, *timed = all || d.restored && !*timed && horizon != engine.BeginningOfTime, horizon != engine.BeginningOfTime
		}
		x.horizons, x.loadsAll = append(x.horizons, horizons), append(x.loadsAll, all)
	}
	d.restored = false
	o.inner = o.inner.Spawn()
	next, err := o.inner.Compute(&x.alone, make([]engine.Delta, parents))
	if err == nil {
		err = x.alone.Drain(next, nil)
	}
	if err != nil {
		return nil, err
	}
	return x, b.Run(state.KeyGroups, x.measureDue)
}

func (x *diskBatch) survey(b *engine.Batch) error {
	surveyor, ok := x.template.(Surveyor)
	if !ok {
		return nil
	}
	dry := *x
	dry.alone.Final = true // so that nothing is written back
	return surveyor.Survey(func(groups []int) error {
		return b.Run(len(groups), func(t engine.Task) error {
			return x.op.disk.workers.Of(t).runGroup(&dry, groups[t.Part], func(*column.Chunk) error { return nil })
		})
	})
}

func (x *diskBatch) measureDue(t engine.Task) (err error) {
	d := x.op.disk
	for family := 0; family < len(d.stores) && err == nil; family++ {
		switch s, due := &d.stores[family][t.Part], &x.due[family][t.Part]; {
		case x.loadsAll[family]:
			*due = s.live
		case s.mayBeDue(x.horizons[family]):
			if err = s.readIndexes(d.file); err == nil {
				*due, err = d.workers.Of(t).sets[family].estimateDue(d.file, s, x.horizons[family])
			}
		}
	}
	x.op.trimIndexes(t.Part)
	return err
}

// trimIndexes holds a key group to its share of a quarter of the budget, since indexes grow with the state on disk.
func (o *Operator) trimIndexes(group int) {
	for family := range o.disk.stores {
		o.disk.stores[family][group].trimIndexes(o.account.Budget / int64(4*state.KeyGroups*len(o.disk.stores)))
	}
}

func (x *diskBatch) hasWork(group int) bool {
	for family := range x.op.disk.stores {
		if s := &x.op.disk.stores[family][group]; x.loadsAll[family] && s.live > 0 || s.mayBeDue(x.horizons[family]) {
			return true
		}
	}
	return slices.ContainsFunc(x.op.disk.input, func(in *shuffle) bool { return in.size(group, allCodes).Rows > 0 })
}

func (x *diskBatch) needs(family, parent int) bool {
	return x.op.Needs == nil || slices.Contains(x.op.Needs[family], parent)
}

// wantsAll reports whether a key group needs every key of a family, or has so much input that listing its keys would cost more.
func (x *diskBatch) wantsAll(family, group int) bool {
	var rows int64
	for parent, in := range x.op.disk.input {
		if x.needs(family, parent) {
			rows += in.size(group, allCodes).Rows
		}
	}
	return x.loadsAll[family] || rows > 4*x.op.disk.stores[family][group].keys
}

// inputCost returns the memory that some rows of a parent take.
func (o *Operator) inputCost(parent int, size engine.StateSize) int64 {
	switch {
	case o.isLookup && parent == 0: // is not kept
		return 0
	case o.Packed:
		return size.Rows*memoryPerRow/4 + size.Bytes*memoryPerInputByte/2
	}
	return size.Rows*memoryPerRow + size.Bytes*memoryPerInputByte
}

func (o *Operator) heldCost() (bytes int64) {
	for parent, in := range o.disk.input {
		for _, size := range &in.sizes {
			bytes += max(o.inputCost(parent, size), size.Bytes)
		}
	}
	return bytes
}

// dueCost returns the memory that a key group takes whatever its input.
func (x *diskBatch) dueCost(group int) (bytes int64) {
	for family := range x.due {
		bytes += x.due[family][group] * memoryPerRecordByte
	}
	return bytes
}

// cost returns the memory that a key group's input takes, with the records that it leads to, and then that of the records which are due.
func (x *diskBatch) cost(group int, codes codeRange) (input, due int64) {
	share := float64(codes.last-codes.first) / float64(allCodes.last)
	for parent, in := range x.op.disk.input {
		size := in.size(group, codes)
		input += x.op.inputCost(parent, size)
		for family := range x.op.disk.stores {
			if s := &x.op.disk.stores[family][group]; x.needs(family, parent) && !x.loadsAll[family] {
				input += int64(min(float64(size.Rows)/float64(max(s.keys, 1)), share) * float64(s.live*memoryPerRecordByte))
			}
		}
	}
	return input, int64(share * float64(x.dueCost(group)))
}
