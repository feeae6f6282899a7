package engine

import (
	"context"
	"errors"

	"github.com/streamsql/streamsql/engine/column"
)

// Sink receives a query's result. Workers prepare its chunks in parallel, and what
// they have prepared is then written in the order of the rows, by one worker at a time.
type Sink interface {
	// NewWriter returns a Writer for one worker.
	NewWriter() Writer
	// Commit follows a batch's last write. It is called for an empty batch too.
	Commit(b *Batch) error
	// Close ends the result. failure is the error that stopped the query, if any.
	Close(failure error) error
}

// ConnectingSink is a Sink that may have yet to reach its server. Connect is called first, when the query starts.
type ConnectingSink interface {
	Sink
	Connect(ctx context.Context) error
}

// FinalOnly is a Sink that shows only the result as it stands when the sink is closed.
type FinalOnly interface {
	Sink
	FinalOnly()
}

// TableSink is a Sink whose rows the process itself keeps, so that they count as the job's state.
type TableSink interface {
	Sink
	TableSink()
	// StateSize is called between batches.
	StateSize() StateSize
}

// Unwrap returns the sink within one that only watches it, or else the sink itself.
func Unwrap(sink Sink) Sink {
	if wrapper, ok := sink.(interface{ Unwrap() Sink }); ok {
		return wrapper.Unwrap()
	}
	return sink
}

// Writer does a worker's share of writing a chunk, which it borrows, and queues the rest in out.
// A sink that takes bytes uses ByteWriter. One that takes chunks, or values of its own, calls out.Defer.
// If the sink can never take some of the rows, the error is Refusals.
type Writer func(out *WriteQueue, c *column.Chunk) error

// Encoder appends a chunk to dst. If it has left out rows that it can never encode, the error is Refusals.
type Encoder func(dst []byte, c *column.Chunk) ([]byte, error)

// ByteWriter returns a Writer that encodes chunks. write gets the bytes of one or more
// whole chunks, and must not keep them. It is never called for no bytes.
func ByteWriter(encode Encoder, write func(b *Batch, encoded []byte) error) Writer {
	return func(out *WriteQueue, c *column.Chunk) error {
		encoded, err := encode(out.encoded, c)
		if _, partial := errors.AsType[Refusals](err); err == nil || partial {
			out.encoded, out.writeEncoded = encoded, write
		}
		return err
	}
}

// WriteQueue holds the writes of consecutive chunks until all earlier rows have been written.
type WriteQueue struct {
	encoded      []byte
	writeEncoded func(*Batch, []byte) error

	deferred      []func(*Batch) error
	deferredBytes int
}

// Defer queues a write that holds about so many bytes, which must be above zero. After a failure it may never be called.
func (q *WriteQueue) Defer(bytes int, write func(*Batch) error) {
	q.deferred, q.deferredBytes = append(q.deferred, write), q.deferredBytes+bytes
}

// Bytes returns the size of what is queued.
func (q *WriteQueue) Bytes() int { return len(q.encoded) + q.deferredBytes }

// footprint returns the memory that the queue holds.
func (q *WriteQueue) footprint() int { return cap(q.encoded) + q.deferredBytes }

// flush does the writes, up to the first that fails, and empties the queue.
func (q *WriteQueue) flush(b *Batch) error {
	defer q.reset()
	for _, write := range q.deferred {
		if err := write(b); err != nil {
			return err
		}
	}
	if len(q.encoded) == 0 {
		return nil
	}
	return q.writeEncoded(b, q.encoded)
}

func (q *WriteQueue) reset() {
	clear(q.deferred)
	*q = WriteQueue{encoded: q.encoded[:0], deferred: q.deferred[:0]}
}

// Write passes chunks that are already at hand to a sink, on the calling goroutine. It does not commit them.
func (b *Batch) Write(sink Sink, chunks ...*column.Chunk) error {
	var queue WriteQueue
	writer := sink.NewWriter()
	for _, c := range chunks {
		if err := b.rejectRefused(c, writer(&queue, c)); err != nil {
			return err
		}
		if err := queue.flush(b); err != nil {
			return err
		}
	}
	return nil
}
