package extsort

import (
	"iter"

	"github.com/streamsql/streamsql/engine"
)

// Sorted is the rows that a Sorter holds. They may be read any number of times.
type Sorted struct {
	// MayRemove is set unless all counts are known to be positive.
	MayRemove bool

	runs  []*run
	whole *part // if there is only one, which is then not merged again
	err   error
}

// Merge begins a reading, each of whose parts is to be read once.
func (s *Sorted) Merge(b *engine.Batch) *Merge { return newMerge(b, s.runs) }

// All yields each distinct row in order, with its count. It ends early after an error, which Err returns.
func (s *Sorted) All(b *engine.Batch) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		if s.whole != nil {
			s.whole.yield(yield)
			return
		}
		merge, read := s.Merge(b), make([]part, b.Workers)
		for first := 0; first < merge.Parts; first += b.Workers {
			read = read[:min(b.Workers, merge.Parts-first)]
			s.err = b.Run(len(read), func(t engine.Task) (err error) {
				read[t.Part].rows, read[t.Part].counts, err = merge.Read(engine.Task{Worker: t.Part, Part: first + t.Part})
				return err
			})
			if s.err != nil {
				return
			} else if merge.Parts == 1 {
				s.whole = &read[0]
			}
			for _, p := range read {
				if !p.yield(yield) {
					return
				}
			}
		}
	}
}

// part is what a Merge's Read has returned.
type part struct {
	rows   [][]byte
	counts []int64
}

func (p *part) yield(yield func([]byte, int64) bool) (more bool) {
	for i, row := range p.rows {
		if !yield(row, p.counts[i]) {
			return false
		}
	}
	return true
}

// Err returns the error that has ended a reading by All, if any.
func (s *Sorted) Err() error { return s.err }
