package spill

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// worker runs one key group after another. It splits each into slices: ranges of codes whose work fits in its share of the memory.
type worker struct {
	disk     *diskState
	route    Router
	sender   shuffleWriter
	receiver shuffleReader
	spent    Spillable // the last slice's operator, if a Slicer made it in this batch

	// These are by family.
	sets    []workingSet
	exports []state.Export
	runs    []runWriter
}

func (w *worker) runGroup(x *diskBatch, group int, emit engine.Emit) error {
	for family := range w.disk.stores {
		if err := w.disk.stores[family][group].readIndexes(w.disk.file); err != nil {
			return err
		}
	}
	slices, err := w.split(x, group)
	for i := 0; i < len(slices) && err == nil; i++ {
		err = w.runSlice(x, group, slices[i], emit)
	}
	if err != nil {
		return err
	}
	defer x.op.trimIndexes(group)
	return w.endGroup(group)
}

// split returns a key group's slices in order.
func (w *worker) split(x *diskBatch, group int) (slices []codeRange, err error) {
	if input, due := x.cost(group, allCodes); input+due <= x.sliceBudget {
		return []codeRange{allCodes}, nil
	}
	const codesPerBucket = 1 << (32 - bucketBits)
	for bucket := uint32(0); bucket < 1<<bucketBits && err == nil; bucket++ {
		codes := codeRange{bucket * codesPerBucket, bucket*codesPerBucket + (codesPerBucket - 1)}
		if input, due := x.cost(group, codes); input+due <= x.sliceBudget {
			slices = append(slices, codes)
		} else {
			slices, err = w.splitBucket(slices, x, group, codes)
		}
	}
	return slices, err
}

// splitBucket goes by a histogram of the input's codes, since each slice reads all of the bucket, and a hot key cannot be split.
func (w *worker) splitBucket(slices []codeRange, x *diskBatch, group int, codes codeRange) ([]codeRange, error) {
	const cells = 1 << 10
	const codesPerCell = 1 << (32 - bucketBits) / cells
	var histogram [cells]float64
	var rows float64
	for _, in := range w.disk.input {
		if err := w.receiver.codes(in, w.disk.inputFile, group, codes, func(code uint32) {
			histogram[(code-codes.first)/codesPerCell]++
			rows++
		}); err != nil {
			return nil, err
		}
	}
	input, due := x.cost(group, codes)
	first, filled := codes.first, 0.0
	for cell, count := range &histogram {
		cost, start := count/max(rows, 1)*float64(input)+float64(due)/cells, codes.first+uint32(cell)*codesPerCell
		if cost > 0 && filled > 0 && filled+cost > float64(x.sliceBudget) {
			slices, first, filled = append(slices, codeRange{first, start - 1}), start, 0
		}
		filled += cost
	}
	return append(slices, codeRange{first, codes.last}), nil
}

func (w *worker) runSlice(x *diskBatch, group int, codes codeRange, emit engine.Emit) error {
	d, op := w.disk, w.spawn(x.template, group)
	if err := w.load(x, op, group, codes); err != nil {
		return err
	}
	rows, parents := op.StateSize().Rows, make([]engine.Delta, x.parents)
	for parent, in := range d.input {
		if in.size(group, codes).Rows > 0 {
			parents[parent] = engine.Delta{Parts: 1, Read: func(_ engine.Task, emit engine.Emit) error {
				return w.receiver.rows(in, d.inputFile, group, codes, emit)
			}}
		}
	}
	output, err := op.Compute(&x.alone, parents)
	if err != nil {
		return err
	}
	if err := x.alone.Run(output.Parts, func(t engine.Task) error { return output.Read(t, emit) }); err != nil {
		return err
	}
	if d.rows.Add(op.StateSize().Rows - rows); x.alone.Final || x.op.isLookup && parents[1].Parts == 0 {
		return nil
	}
	return w.writeBack(&x.alone, op, engine.Task{Part: group})
}

func (w *worker) spawn(template Spillable, group int) Spillable {
	if slicer, ok := template.(Slicer); ok {
		w.spent = slicer.SpawnSlice(group, w.spent)
		return w.spent
	}
	return template.Spawn()
}

// load gives an empty operator the state that a slice needs.
func (w *worker) load(x *diskBatch, op Spillable, group int, codes codeRange) error {
	d := w.disk
	for family := range w.sets {
		s, set := &d.stores[family][group], &w.sets[family]
		all := x.wantsAll(family, group)
		set.reset()
		if err := set.wantDue(d.file, s, codes, x.horizons[family], all); err != nil {
			return err
		}
		for parent, in := range d.input {
			if !x.needs(family, parent) || all {
				continue
			}
			if err := w.receiver.codes(in, d.inputFile, group, codes, set.want); err != nil {
				return err
			}
		}
		if err := set.fetch(d.file, s); err != nil {
			return err
		}
		if err := set.load(func(records []byte) error { return op.Import(family, group, records) }); err != nil {
			return err
		}
	}
	x.op.startTTL(op)
	return nil
}

// writeBack adds what an operator has of a key group to the open runs.
func (w *worker) writeBack(b *engine.Batch, op Spillable, t engine.Task) error {
	for family := range w.exports {
		w.exports[family].Reset()
	}
	err := op.Export(b, t, w.exports)
	for family := 0; family < len(w.sets) && err == nil; family++ {
		err = w.sets[family].writeBack(&w.disk.stores[family][t.Part], &w.exports[family], &w.runs[family])
	}
	return err
}

// endGroup gives the open runs to a key group's stores.
func (w *worker) endGroup(group int) error {
	for family := range w.runs {
		r, err := w.runs[family].finish()
		if err == nil {
			err = w.disk.stores[family][group].add(r, &w.runs[family], group)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
