package file

import (
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
)

// cursor cuts one file into parts, from its start to its end.
type cursor interface {
	// next takes what follows the last part, if there is more. It uses up the room that it takes.
	next(b *engine.Batch, room *connectors.Room) part
	more() bool
	// done returns how many stored bytes have been taken.
	done() int64
	// close may be called once the last part has been read, or will never be.
	close()
}

// part emits some of a file's rows.
type part func(b *engine.Batch, t engine.Task, w *worker, emit engine.Emit) error

// failing returns a part that fails, so that an error keeps its place after the rows before it.
func failing(err error) part {
	return func(*engine.Batch, engine.Task, *worker, engine.Emit) error { return err }
}

type worker struct {
	window  window
	decoder *records.Decoder
}

// scan is what the cursors of one source share, and the range that they are cutting.
type scan struct {
	projection *records.Projection
	workers    engine.PerWorker[worker]
	locator    locator
	counting   window
	blocks     blockPool
	ahead      atomic.Int64 // bytes in blocks that wait for a range

	parts      []part
	partitions []int
}

func newScan(projection *records.Projection) *scan {
	s := &scan{projection: projection}
	s.workers.New = func() *worker { return &worker{decoder: projection.NewDecoder()} }
	return s
}

// newCursor returns the kind of cursor that a file's first bytes call for.
func (s *scan) newCursor(in *input) (cursor, error) {
	f, err := in.open()
	switch {
	case err != nil:
		return nil, err
	case s.projection.Scanner != nil:
		return s.newContainer(in, f)
	case !s.projection.Codec.Plain(f.start(records.PeekBytes)):
		return s.newSequential(in, f), nil
	}
	f.close()
	return &plain{scan: s, in: in}, nil
}

// begin ends the life of the last range.
func (s *scan) begin() {
	s.locator.release()
	s.blocks.reclaim()
	s.parts, s.partitions = nil, nil
}

// take adds parts of a file to the range, while there is room.
func (s *scan) take(b *engine.Batch, c cursor, partition int, room *connectors.Room) {
	defer s.counting.release()
	for c.more() && !room.Spent() {
		s.add(c.next(b, room), partition)
	}
}

func (s *scan) add(p part, partition int) {
	if p != nil {
		s.parts, s.partitions = append(s.parts, p), append(s.partitions, partition)
	}
}

// finish returns the range.
func (s *scan) finish(b *engine.Batch) engine.Range {
	s.workers.Prepare(b)
	parts := s.parts
	read := func(t engine.Task, emit engine.Emit) error { return parts[t.Part](b, t, s.workers.Of(t), emit) }
	return engine.Range{Delta: engine.Delta{Parts: len(parts), Read: read}, Partitions: s.partitions}
}
