// Package extsort is the external sort: it orders byte strings, and sums the counts of equal ones, in bounded memory.
//
// Each worker makes sorted runs that fit in its cache. When memory is short, it merges its share of those into one run on disk.
// The same merge gives the result, from runs of either kind.
package extsort

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/xslices"
)

const (
	// A run that is made in memory ends at either bound, to fit in the cache. A small budget lowers the first.
	runBytes, runRows = 1 << 20, 32 << 10
	leastRunBytes     = 16 << 10
	// So many runs on disk are merged at once, if a block of each fits in a quarter of the budget.
	leastFanIn, greatestFanIn = 8, 1 << 10
	// leastCompacted is the number of rows from which removals are worth a Compact.
	leastCompacted = 1 << 16
)

// Sorter holds rows until they are sorted. Its zero value is ready, and spills only once it has an account.
// Workers may make and use Inputs side by side. All else is called while none does.
type Sorter struct {
	space spill.Space

	mu           sync.Mutex
	inputs       []*Input
	memory, disk []*run

	compacted int64                   // the rows that the last Compact left
	again     engine.PerWorker[Input] // for that
	saved     int                     // how many of the first runs on disk the last checkpoint has
	restored  bool                    // their pages have yet to be adopted
}

// UseAccount implements spill.Holder.
func (s *Sorter) UseAccount(a *spill.Account) { s.space.UseAccount(a) }

// Clear frees all rows, including those of a Sorted.
func (s *Sorter) Clear() error {
	for _, in := range s.inputs {
		in.rows.clear()
	}
	s.memory, s.disk, s.compacted, s.saved = nil, nil, 0, 0
	return s.space.Clear()
}

// Close implements io.Closer.
func (s *Sorter) Close() error { return cmp.Or(s.Clear(), s.space.Close()) }

// StateSize counts the rows before they are netted.
func (s *Sorter) StateSize() engine.StateSize {
	size := s.space.Size()
	size.Rows, _ = s.countRows()
	for _, in := range s.inputs {
		size = size.Plus(engine.StateSize{Rows: int64(in.rows.len()), Bytes: int64(len(in.rows.data))})
	}
	return size
}

func (s *Sorter) countRows() (rows, removals int64) {
	for _, r := range slices.Concat(s.memory, s.disk) {
		rows, removals = rows+r.Rows, removals+r.Removals
	}
	return rows, removals
}

// Input is one worker's way into a Sorter.
type Input struct {
	sorter *Sorter
	rows   block // in no run yet
	room   int
	netter netter
}

// NewInput returns an Input, which lasts as long as the sorter.
func (s *Sorter) NewInput() *Input {
	in := &Input{sorter: s, rows: block{offsets: []uint32{0}}, room: int(min(max(s.space.Budget()/128, leastRunBytes), runBytes))}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inputs = append(s.inputs, in)
	return in
}

// Add adds a count, which may be negative, to a row. It does not keep the slice.
func (in *Input) Add(row []byte, count int64) error {
	b := &in.rows
	if b.addRow(row, count); len(b.data)+4*len(b.offsets) < in.room && len(b.offsets) <= runRows {
		return nil
	}
	return in.finishRun()
}

func (in *Input) finishRun() error {
	s, b := in.sorter, &in.rows
	rows, counts := in.netter.net(*b)
	if b.clear(); len(rows) == 0 {
		return nil
	}
	r := newRun(rows, counts)
	s.mu.Lock()
	s.memory = append(s.memory, r)
	s.mu.Unlock()
	if !s.space.Grow(r.rows.memory()) {
		return nil
	}
	return s.writeShare(context.Background(), s.space.Size().Bytes)
}

// writeShare moves one worker's share of so many bytes to disk. The others soon find that they must do the same.
func (s *Sorter) writeShare(ctx context.Context, total int64) error {
	s.mu.Lock()
	n := 0
	for bytes := int64(0); n < len(s.memory) && bytes <= total/int64(len(s.inputs)); n++ {
		bytes += s.memory[n].rows.memory()
	}
	share := slices.Clone(s.memory[:n])
	s.memory = slices.Delete(s.memory, 0, n)
	s.mu.Unlock()
	return s.replace(ctx, share)
}

// replace adds a run on disk in place of some that have been taken out of the lists.
func (s *Sorter) replace(ctx context.Context, runs []*run) error {
	if len(runs) == 0 {
		return nil
	}
	s.adoptPages()
	file, err := s.space.File()
	if err != nil {
		return err
	}
	merged, err := writeRun(ctx, runs, file)
	if s.free(runs); err == nil && merged.Rows > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.disk = append(s.disk, merged)
	}
	return err
}

func (s *Sorter) free(runs []*run) {
	var bytes int64
	for _, r := range runs {
		if bytes += r.rows.memory(); r.file != nil {
			r.file.Free(r.Extent)
		}
	}
	s.space.Grow(-bytes)
}

// flush puts all rows into runs, of which there are few enough to merge. They go to disk if that is asked for, or if some are there already.
func (s *Sorter) flush(b *engine.Batch, toDisk bool) error {
	s.adoptPages()
	filled := xslices.Filter(s.inputs, func(in *Input) bool { return in.rows.len() > 0 })
	if len(filled) > 1 && xslices.Every(filled, func(in *Input) bool { return in.rows.len() < memoryBlockRows }) { // too few to share out
		for _, in := range filled[1:] {
			filled[0].rows.add(&in.rows)
			in.rows.clear()
		}
		filled = filled[:1]
	}
	err := b.Run(len(filled), func(t engine.Task) error { return filled[t.Part].finishRun() })
	if total := s.space.Size().Bytes; err == nil && (toDisk || len(s.disk) > 0) {
		err = b.Run(len(s.inputs), func(engine.Task) error { return s.writeShare(b.Context, total) })
	}
	if err != nil {
		return err
	}
	return s.narrow(b)
}

// narrow merges the smallest runs on disk until all can be read at once.
func (s *Sorter) narrow(b *engine.Batch) (err error) {
	largest := int64(diskBlockBytes)
	for _, r := range s.disk {
		largest = max(largest, r.Largest)
	}
	fanIn := int(min(max(s.space.Budget()/4/largest, leastFanIn), greatestFanIn))
	for size := max(fanIn/max(b.Workers, 1), leastFanIn); len(s.disk) > fanIn && err == nil; {
		groups := min((len(s.disk)-fanIn-1)/(size-1)+1, len(s.disk)/size)
		slices.SortFunc(s.disk, func(a, b *run) int { return cmp.Compare(a.Length, b.Length) })
		smallest := s.disk[:groups*size]
		s.disk, s.saved = s.disk[len(smallest):], 0
		err = b.Run(groups, func(t engine.Task) error { return s.replace(b.Context, smallest[t.Part*size:][:size]) })
	}
	return err
}

// Sort returns the rows, which the sorter keeps. They are valid until it is next used.
func (s *Sorter) Sort(b *engine.Batch) (*Sorted, error) {
	err := s.flush(b, false)
	_, removals := s.countRows()
	return &Sorted{MayRemove: removals > 0, runs: slices.Concat(s.memory, s.disk)}, err
}

// Compact nets the rows if removals are a third of many, so that the sorter holds a few times the result at most.
func (s *Sorter) Compact(b *engine.Batch) error {
	if rows, removals := s.countRows(); rows < max(leastCompacted, 2*s.compacted) || 3*removals < rows {
		return nil
	}
	sorted, err := s.Sort(b)
	if err != nil {
		return err
	}
	s.memory, s.disk, s.saved, s.again.New = nil, nil, 0, s.NewInput
	s.again.Prepare(b)
	merge := sorted.Merge(b)
	err = b.Run(merge.Parts, func(t engine.Task) error {
		rows, counts, err := merge.Read(t)
		for i, in := 0, s.again.Of(t); i < len(rows) && err == nil; i++ {
			err = in.Add(rows[i], counts[i])
		}
		return err
	})
	s.free(sorted.runs)
	s.compacted = s.StateSize().Rows
	return err
}
