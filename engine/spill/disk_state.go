package spill

import (
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// diskState is all that an Operator has once it has spilled.
type diskState struct {
	file   *File
	stores [][state.KeyGroups]store // by family
	rows   atomic.Int64
	// timed says, by family and timer, which had a horizon in the last batch. changed is set if that or rows is not saved.
	timed   []bool
	changed bool
	// restored is set from a restart until the first batch.
	restored bool

	// input has the rows of each parent that have yet to be run. Those that do not fit in memory are in inputFile.
	input     []*shuffle
	holding   bool       // is set if the last batch was put off
	mu        sync.Mutex // for making that
	inputFile *File

	workers engine.PerWorker[worker]
}

func newDiskState(file *File, families int) *diskState {
	d := &diskState{file: file, stores: make([][state.KeyGroups]store, families), timed: make([]bool, families*len(state.Times{}))}
	d.workers.New = func() *worker {
		w := &worker{disk: d, sets: make([]workingSet, families), exports: make([]state.Export, families), runs: make([]runWriter, families)}
		for family := range w.runs {
			w.runs[family].File = file
		}
		return w
	}
	return d
}

func (d *diskState) allStores(yield func(*store) bool) {
	for family := range d.stores {
		for group := 0; group < state.KeyGroups && yield(&d.stores[family][group]); group++ {
		}
	}
}

func (d *diskState) liveBytes() (total int64) {
	for s := range d.allStores {
		total += s.live
	}
	return total
}

func (d *diskState) heldSize() (total engine.StateSize) {
	for _, in := range d.input {
		for _, size := range &in.sizes {
			total = total.Plus(size)
		}
	}
	return total
}

func (d *diskState) size() engine.StateSize {
	if d.liveBytes() == 0 { // a count of rows need not add up exactly over slices
		d.rows.Store(0)
	}
	size := engine.StateSize{Rows: max(d.rows.Load(), 0) + d.heldSize().Rows, Disk: d.file.Bytes()}
	for s := range d.allStores {
		for _, r := range s.runs {
			size.Bytes += r.memory()
		}
	}
	for _, in := range d.input {
		size.Bytes += in.inMemory + int64(len(in.segments))*4*buckets
	}
	if d.inputFile != nil {
		size.Disk += d.inputFile.Bytes()
	}
	return size
}

func (d *diskState) openInputFile(dir string) (_ *File, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.inputFile == nil {
		d.inputFile, err = NewTempFile(dir)
	}
	return d.inputFile, err
}

func (d *diskState) dropInput() error {
	f := d.inputFile
	if d.input, d.inputFile = nil, nil; f == nil {
		return nil
	}
	return f.Close()
}

// adoptPages follows the Load of all key groups. It keeps their pages from being used again.
func (d *diskState) adoptPages() {
	for s := range d.allStores {
		for _, r := range s.runs {
			d.file.adopt(r.Extent)
		}
	}
}
