package scan

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

const (
	// ReadAheadFiles is the most files that a source reads ahead in. Below that, it reads ahead in one for each worker.
	ReadAheadFiles = 8
	// ReadAheadBytes of each file make a usual batch, so that the next is ready when this one is done.
	// Under a small memory limit, a batch and a share are both a fraction of that.
	ReadAheadBytes, sharesInMemory = 32 << 20, 32
)

// SequentialCursor is the cursor of a file that is read in order, because it is compressed, transcoded
// or still being written. Its blocks depend on its text alone, however far ahead they are read.
type SequentialCursor struct {
	*Scan
	in          *store.Input
	file        store.Reader
	front       *Block // what is left of one that was cut in two
	taken       Position
	storedBytes int64 // the bytes of the file that gave what was taken
	ended       bool
	end         error       // that followed the last block taken
	growing     GrowingText // if the file is followed

	// These belong to whoever has set reading.
	text   records.Blocks
	passed Position
	skip   int64 // the offset before which an earlier run took the text

	mu      sync.Mutex
	changed sync.Cond
	queue   []*Block
	queued  int64 // bytes
	reading bool
	pausing bool
	drained bool // nothing more is to be read
}

func (s *Scan) newSequential(in *store.Input, f store.Reader) *SequentialCursor {
	q := &SequentialCursor{Scan: s, in: in, file: f, text: records.Blocks{Framing: s.Projection, Full: true}}
	q.changed.L = &q.mu
	return q
}

// GrowingText is the unread text of a followed file, which the caller decodes and keeps open.
type GrowingText struct {
	io.Reader
	From Position
	// Size is the length of the whole text, or 0 if that is not known.
	Size int64
	// OnTake gets each block that is not empty, as a range takes it.
	OnTake func(*Block)
	// SkippedLines, if set, counts the lines that From.Lines leaves out.
	SkippedLines func() int64
}

// NewGrowingCursor returns a cursor over the text of a followed file.
func (s *Scan) NewGrowingCursor(in *store.Input, text GrowingText) *SequentialCursor {
	q := s.newSequential(in, store.Reader{})
	q.text.Text, q.taken, q.passed, q.growing = text.Reader, text.From, text.From, text
	if text.Size > 0 {
		q.text.Left = func() int64 { return max(0, text.Size-q.passed.Offset) }
	}
	return q
}

// ReachedEOF reports whether the last block that was taken ended with io.EOF.
func (q *SequentialCursor) ReachedEOF() bool { return errors.Is(q.end, io.EOF) }

func (q *SequentialCursor) More() bool       { return !q.ended }
func (q *SequentialCursor) BytesRead() int64 { return q.storedBytes }
func (q *SequentialCursor) Offset() int64    { return q.taken.Offset }

func (q *SequentialCursor) Position() (Position, error) { return q.taken, nil }

func (q *SequentialCursor) SeekTo(at Position) error {
	q.taken, q.skip = at, at.Offset
	return nil
}

func (q *SequentialCursor) next(_ *engine.Batch, room *connectors.Room, until int64) part {
	return q.nextBlock(room, until).part()
}

// replay joins blocks, if the text was plain and still being written when it was first read.
func (q *SequentialCursor) replay(_ *engine.Batch, until int64) part {
	room := connectors.RoomOf(engine.Limit{})
	b := q.nextBlock(&room, until)
	for q.More() && q.Offset() < until {
		more := q.nextBlock(&room, until)
		b.Data, b.lines, b.err = append(slices.Clip(b.Data), more.Data...), b.lines+more.lines, more.err
	}
	return b.part()
}

func (q *SequentialCursor) nextBlock(room *connectors.Room, until int64) *Block {
	b := q.front
	if b == nil {
		b = q.pop()
	}
	q.front, q.storedBytes = nil, b.storedBytes
	if length := int(min(int64(q.fit(b, room)), until-q.Offset())); length < len(b.Data) {
		q.front, b = b, b.CutFront(length)
	}
	q.blocks.lend(b.buffer)
	q.ended, q.end, b.From = b.err != nil, b.err, q.provenance(q.in)
	if b.failure() != nil {
		room.Take(0, room.Bytes) // no row after the error is needed
	}
	if len(b.Data) > 0 {
		q.taken = Position{Offset: q.Offset() + int64(len(b.Data)), Lines: b.Line - 1 + b.lines}
		if q.growing.OnTake != nil {
			q.growing.OnTake(b)
		}
	}
	return b
}

// fit takes room for some of a block's records, and returns their length.
func (q *SequentialCursor) fit(b *Block, room *connectors.Room) int {
	length, rows := len(b.Data), b.lines
	// Lines are never fewer than records, and a growing text needs no exact count.
	if room.CountsRows() && (q.growing.OnTake == nil || rows >= room.Rows || errors.Is(b.err, io.EOF)) {
		length, rows = records.Split(q.Projection, b.Data, room.Rows)
	}
	room.Take(rows, int64(length))
	return length
}

// pop returns the next block, and reads it itself unless someone is reading ahead.
func (q *SequentialCursor) pop() *Block {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.queue) == 0 && q.reading {
		q.changed.Wait()
	}
	if len(q.queue) == 0 {
		q.enqueue(q.read())
	}
	b := q.queue[0]
	q.queue[0], q.queue = nil, q.queue[1:]
	q.count(-int64(cap(b.buffer)))
	return b
}

func (q *SequentialCursor) enqueue(b *Block) {
	q.queue, q.drained = append(q.queue, b), q.drained || b.err != nil
	q.count(int64(cap(b.buffer)))
	q.changed.Broadcast()
}

func (q *SequentialCursor) count(bytes int64) {
	q.queued += bytes
	q.ahead.Add(bytes)
}

// ReadAhead reads in the background, until this file has its share or the source has so many shares.
func (q *SequentialCursor) ReadAhead(shares int) {
	share := min(ReadAheadBytes, debug.SetMemoryLimit(-1)/sharesInMemory)
	wanted := func() bool {
		return !q.drained && !q.pausing && q.queued < share && q.ahead.Load() < int64(shares)*share
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.reading || q.ended || !wanted() {
		return
	}
	q.reading = true
	go func() {
		for going := true; going; {
			b := q.read()
			q.mu.Lock()
			q.enqueue(b)
			going = wanted()
			q.reading = going
			q.mu.Unlock()
		}
	}()
}

// read returns the next block that an earlier run has not taken.
func (q *SequentialCursor) read() *Block {
	b := q.readInto(q.blocks.get())
	for q.skip > 0 && q.passed.Offset <= q.skip && b.err == nil {
		b = q.readInto(b.buffer)
	}
	if taken := q.skip - (b.Position - q.in.Base); taken > 0 {
		if q.passed.Offset < q.skip && b.failure() == nil {
			b.err = connectors.Gapf(q.in.Shown, "its text ends before the %d bytes that were read", q.skip)
		}
		b.CutFront(int(min(taken, int64(len(b.Data)))))
	}
	return b
}

func (q *SequentialCursor) readInto(buffer []byte) *Block {
	at := &q.passed
	b := &Block{cursor: q, Morsel: records.Morsel{Position: q.in.Base + at.Offset, Line: at.Lines + 1, AtStart: at.Offset == 0}}
	b.err = engine.Guard(func() (err error) {
		if q.text.Text == nil {
			if q.text.Text, err = q.Projection.Codec.Text(q.file); err != nil {
				return err
			}
		}
		b.buffer, err = q.text.Next(buffer)
		return err
	})
	b.Data, b.lines = b.buffer, records.Lines(b.buffer)
	at.Offset, at.Lines = at.Offset+int64(len(b.Data)), at.Lines+b.lines
	if q.file.SectionReader == nil { // the text was given
		return b
	}
	b.storedBytes, _ = q.file.Seek(0, io.SeekCurrent)
	if b.err != nil { // a section tells its offset without fail
		q.text = records.Blocks{} // a decompressor is large
	}
	return b
}

func (q *SequentialCursor) where(line int64) string {
	if q.growing.SkippedLines != nil {
		line += q.growing.SkippedLines()
	}
	return fmt.Sprintf("%s:%d", q.in.Shown, line)
}

// Pause returns once no one is reading ahead.
func (q *SequentialCursor) Pause() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.pausing = true; q.reading; {
		q.changed.Wait()
	}
	q.pausing = false
}

func (q *SequentialCursor) Close() {
	q.Pause()
	q.count(-q.queued)
	q.queue = nil
	q.file.Close()
}
