// Package scan cuts files into the parts of a range, for finite tables and tails alike.
//
// A Scan collects the parts of one range at a time. Each file has a Cursor, of a kind that suits how
// it is stored: plain text, text that must be read in order, or a container. A FileMark records how
// far a cursor has read, for a checkpoint.
package scan

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Cursor cuts one file into parts, from its start to its end.
type Cursor interface {
	// next takes what follows the last part, if there is more, but nothing from an offset on. It uses up the room that it takes.
	next(b *engine.Batch, room *connectors.Room, until int64) part
	// replay is next for the part that an earlier run ended at an offset.
	replay(b *engine.Batch, until int64) part
	More() bool
	// Offset returns how much has been taken. So does Position, once the parts have been read.
	Offset() int64
	Position() (Position, error)
	// SeekTo goes on from an earlier run's place, before anything is taken.
	SeekTo(Position) error
	// BytesRead returns how many stored bytes have been taken.
	BytesRead() int64
	// Close may be called once the last part has been read, or will never be.
	Close()
}

// part emits some of a file's rows.
type part func(b *engine.Batch, t engine.Task, w *worker, emit engine.Emit) error

// PositionBits is the size of the share of row positions that a file gets, at most.
const PositionBits = 44

// failing returns a part that fails, so that an error keeps its place after the rows before it.
func failing(err error) part {
	return func(*engine.Batch, engine.Task, *worker, engine.Emit) error { return err }
}

type worker struct {
	buffer  readBuffer
	decoder *records.Decoder
}

// Scan builds the ranges of one source, and holds the buffers that its cursors share.
type Scan struct {
	connectors.Gaps // what to do about files that are gone or changed
	Projection      *records.Projection
	MaxOpen         int
	workers         engine.PerWorker[worker]
	locator         locator
	counting        readBuffer
	blocks          blockPool
	ahead           atomic.Int64       // bytes in blocks that wait for a range
	prefetcher      *remote.Prefetcher // nil until a remote file is met
	remoteFiles     map[*store.Input]*remoteFile

	parts      []part
	partitions []int
	shared     []*sharedFile
	Ends       []FileMark
	containers map[int]*containerCursor // by partition
	replaying  *FileMark                // the end of the logged range whose parts are being added, if any
	// abandoned has the Base of each file that a logged range could not be read from. Its later ranges cannot be either.
	abandoned map[int64]bool
}

// New returns a scan that decodes the columns of a projection.
func New(projection *records.Projection) *Scan {
	s := &Scan{Projection: projection, MaxOpen: store.MaxOpenFiles(), containers: map[int]*containerCursor{}, abandoned: map[int64]bool{}}
	s.workers.New = func() *worker { return &worker{decoder: projection.NewDecoder()} }
	return s
}

// NewCursor returns the kind of cursor that a file's first bytes call for.
func (s *Scan) NewCursor(in *store.Input) (Cursor, error) {
	if in.Object == nil {
		return s.newCursor(in)
	}
	f := s.remoteFile(in)
	f.stream.Begin()
	return f.cursor()
}

func (s *Scan) newCursor(in *store.Input) (Cursor, error) {
	f, err := in.Open()
	switch {
	case err != nil:
		return nil, err
	case s.Projection.Scanner != nil:
		return s.newContainer(in, f)
	case !s.Projection.Codec.Plain(f.Head(records.PeekBytes)):
		return s.newSequential(in, f), nil
	}
	f.Close()
	return &PlainCursor{Scan: s, in: in}, nil
}

// Begin starts a range. The parts of the last one can no longer be read.
func (s *Scan) Begin() {
	s.locator.release()
	s.blocks.reclaim()
	for _, f := range s.shared {
		f.close()
	}
	s.parts, s.partitions, s.shared, s.Ends = nil, nil, nil, nil
	clear(s.containers)
}

// Take adds parts of a file to the range, while there is room and up to an offset. It returns where each ends.
func (s *Scan) Take(b *engine.Batch, c Cursor, partition int, room *connectors.Room, until int64) (cuts []int64) {
	defer s.counting.release()
	for from := c.Offset(); c.More() && !room.Spent() && from < until; from = c.Offset() {
		if s.addFrom(c, c.next(b, room, until), partition); c.Offset() > from {
			cuts = append(cuts, c.Offset())
		}
	}
	return cuts
}

// Replay adds the parts that an earlier run took of a file. With toEnd it also reads on to the end, to meet any error there.
func (s *Scan) Replay(b *engine.Batch, c Cursor, partition int, end *FileMark, toEnd bool) {
	s.replaying = end
	defer func() { s.replaying = nil }()
	for _, cut := range end.Cuts {
		for c.More() && c.Offset() < cut {
			s.addFrom(c, c.replay(b, cut), partition)
		}
	}
	if c.Offset() < end.Offset {
		s.Fail(end.GapChanged(), partition)
	} else if toEnd {
		s.Take(b, c, partition, new(connectors.RoomOf(engine.Limit{})), math.MaxInt64)
	}
}

// provenance is that of the part that is being cut. A replayed one has the size and time that its file had at first.
func (s *Scan) provenance(in *store.Input) *records.Provenance {
	if s.replaying == nil {
		return &in.Provenance
	}
	then := in.Provenance
	then.Size, then.Modified = s.replaying.Size, time.Unix(0, s.replaying.Modified)
	return &then
}

func (s *Scan) addFrom(c Cursor, p part, partition int) {
	if c, ok := c.(*containerCursor); ok {
		s.containers[partition] = c
	}
	s.add(p, partition)
}

// unread is a Range's Unread.
func (s *Scan) unread(partition, i int) *column.Vector {
	c := s.containers[partition]
	if wanted, decoded := s.Projection.Wanted(i); decoded && c != nil && c.unread != nil {
		return c.unread(wanted)
	}
	return nil
}

func (s *Scan) add(p part, partition int) {
	if p != nil {
		s.parts, s.partitions = append(s.parts, p), append(s.partitions, partition)
	}
}

// Fail adds a part that fails.
func (s *Scan) Fail(err error, partition int) { s.add(failing(err), partition) }

// Savepoint returns a function that removes the parts which are added from now on.
func (s *Scan) Savepoint() (rollBack func()) {
	n := len(s.parts)
	return func() { s.parts, s.partitions = s.parts[:n], s.partitions[:n] }
}

// Finish returns the range.
func (s *Scan) Finish(b *engine.Batch) (engine.Range, error) {
	s.workers.Prepare(b)
	parts := s.parts
	read := func(t engine.Task, emit engine.Emit) error { return parts[t.Part](b, t, s.workers.Of(t), emit) }
	ends, err := marksOf(s.Ends)
	return engine.Range{Delta: engine.Delta{Parts: len(parts), Read: read}, Partitions: s.partitions, Ends: ends, Unread: s.unread}, err
}
