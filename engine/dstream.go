package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/column"
)

// Operator maps the changes of a stream's parents to the stream's own.
type Operator interface {
	// Compute is called once a batch, with a Delta for each parent, which it or its
	// result must read. After an error the operator's state is undefined.
	Compute(b *Batch, parents []Delta) (Delta, error)
}

// Stateful is an Operator that keeps rows from one batch to the next.
type Stateful interface {
	Operator
	// StateSize may be called between batches.
	StateSize() StateSize
}

// StateSize measures what an operator keeps.
// Bytes is what it has in memory, and Disk what has spilled.
type StateSize struct{ Rows, Bytes, Disk int64 }

// Plus returns the sum of two sizes.
func (s StateSize) Plus(t StateSize) StateSize {
	return StateSize{s.Rows + t.Rows, s.Bytes + t.Bytes, s.Disk + t.Disk}
}

// Buffer holds one change at a time.
type Buffer interface {
	// Hold reads d. The result may be read any number of times, even at once, until the next call of either method.
	Hold(b *Batch, d Delta) (Delta, error)
	Clear() error
}

// DStream is a table that changes with each batch: one node of a DStreamGraph.
type DStream struct {
	Label    string // says what it does, to a person
	Operator Operator
	Parents  []*DStream
	Columns  []string // the names, for reports of rows that have no text
	// Fingerprint is what a checkpoint knows a Durable operator's state or an input's
	// position by. It is the same for streams that mean the same, and unique in a graph.
	Fingerprint string
	// Buffer keeps a batch's change if several consumers share it. If it is nil, Materialize does.
	Buffer Buffer
	// Vet, if set, may fail the query at a chunk, before a consumer copies it.
	Vet func(*column.Chunk) error

	ctx       context.Context // set, like consumers, when the graph starts
	consumers int
	sources   func() string // names the inputs upstream
	rows      atomic.Int64
	skipped   atomic.Int64

	suspended  bool // see Suspend
	onRecovery func() error

	mu       sync.Mutex // guards the rest, which only a shared stream uses
	cachedAt *Batch
	cached   Delta
	failure  error
}

// NewDStream returns a stream that applies an operator to its parents.
func NewDStream(label string, operator Operator, parents ...*DStream) *DStream {
	return &DStream{Label: label, Operator: operator, Parents: parents}
}

// Rows returns the number of changes that the stream has produced.
func (s *DStream) Rows() int64 { return s.rows.Load() }

// Skipped returns the number of rows that the operator has rejected. It leaves out records that a source could not decode.
func (s *DStream) Skipped() int64 { return s.skipped.Load() }

// getOrCompute returns the stream's change in a batch. A stream with several consumers
// is computed by the first to ask, and kept for the others until clearMetadata.
func (s *DStream) getOrCompute(b *Batch) (Delta, error) {
	if s.consumers <= 1 {
		return s.compute(b)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cachedAt != b {
		s.cachedAt = b
		s.failure = Guard(func() error { // a panic must fail the other consumers too
			d, err := s.compute(b)
			if err == nil && s.Buffer != nil {
				s.cached, err = s.Buffer.Hold(b, d)
			} else if err == nil {
				s.cached, err = Materialize(b, d)
			}
			return err
		})
	}
	return s.cached, s.failure
}

func (s *DStream) compute(b *Batch) (Delta, error) {
	if s.suspended {
		return Delta{}, nil
	}
	parents := make([]Delta, len(s.Parents))
	for i, parent := range s.Parents {
		var err error
		if parents[i], err = parent.getOrCompute(b); err != nil {
			return Delta{}, err
		}
	}
	rejected := s
	if len(s.Parents) > 0 {
		rejected = s.Parents[0]
	}
	d, err := s.Operator.Compute(b.countingSkips(&s.skipped, rejected), parents)
	return Delta{Parts: d.Parts, Read: func(t Task, emit Emit) error {
		return d.Read(t, func(c *column.Chunk) error {
			if s.ctx.Err() != nil { // one part of a join may run for long
				return context.Cause(s.ctx)
			}
			if c.Len == 0 {
				return nil
			} else if s.Vet != nil {
				if err := s.Vet(c); err != nil {
					return err
				}
			}
			s.rows.Add(int64(c.Len))
			return column.Lend(c, emit)
		})
	}}, err
}

func (s *DStream) clearMetadata() {
	if s.cachedAt, s.cached = nil, (Delta{}); s.Buffer != nil {
		_ = s.Buffer.Clear() // nothing is lost if a temporary file fails to close
	}
}

// Materialize reads d into memory. The result may be read any number of times.
func Materialize(b *Batch, d Delta) (Delta, error) {
	parts := make([][]*column.Chunk, d.Parts)
	err := b.Drain(d, func(t Task, c *column.Chunk) error {
		parts[t.Part] = append(parts[t.Part], c.Clone())
		return nil
	})
	return DeltaOf(parts...), err
}

// DeltaOf returns a Delta over chunks in memory.
func DeltaOf(parts ...[]*column.Chunk) Delta {
	return Delta{Parts: len(parts), Read: func(t Task, emit Emit) error {
		for _, c := range parts[t.Part] {
			if err := emit(c); err != nil {
				return err
			}
		}
		return nil
	}}
}
