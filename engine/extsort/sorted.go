package extsort

import (
	"iter"

	"github.com/streamsql/streamsql/engine"
)

// Sorted is the rows that a Sorter holds. They may be read any number of times.
type Sorted struct {
	// MayRemove is set unless all counts are known to be positive.
	MayRemove bool

	runs []*run
	err  error
}

// Merge begins a reading, each of whose parts is to be read once.
func (s *Sorted) Merge(b *engine.Batch) *Merge { return newMerge(b, s.runs) }

// All yields each distinct row in order, with its count. It ends early after an error, which Err returns.
func (s *Sorted) All(b *engine.Batch) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		merge := s.Merge(b)
		rows, counts := make([][][]byte, b.Workers), make([][]int64, b.Workers)
		for first := 0; first < merge.Parts && s.err == nil; first += b.Workers {
			parts := min(b.Workers, merge.Parts-first)
			s.err = b.Run(parts, func(t engine.Task) (err error) {
				rows[t.Part], counts[t.Part], err = merge.Read(engine.Task{Worker: t.Part, Part: first + t.Part})
				return err
			})
			for part := 0; part < parts && s.err == nil; part++ {
				for i, row := range rows[part] {
					if !yield(row, counts[part][i]) {
						return
					}
				}
			}
		}
	}
}

// Err returns the error that has ended a reading by All, if any.
func (s *Sorted) Err() error { return s.err }
