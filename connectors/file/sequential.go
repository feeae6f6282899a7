package file

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
)

const (
	// A source reads ahead in as many files as it has workers, up to aheadFiles, and up to
	// aheadBytes in each: a usual batch, so that the next is ready when this one is done.
	aheadFiles = 8
	aheadBytes = 32 << 20
)

// sequential is the cursor of a file that can only be read in order, being compressed or
// transcoded. Its blocks depend on its text alone, however far ahead they are read.
type sequential struct {
	*scan
	in    *input
	file  stored
	front *block // what is left of one that was cut in two
	taken int64  // stored bytes
	ended bool

	// These belong to whoever has set reading.
	text         records.Blocks
	offset, line int64

	mu      sync.Mutex
	changed sync.Cond
	queue   []*block
	queued  int64 // bytes
	reading bool
	drained bool // nothing more is to be read
}

// block is a run of whole records, and its own column.Origin.
type block struct {
	records.Run
	of     *sequential
	buffer []byte
	stored int64 // bytes read so far
	err    error // follows the records, and is io.EOF after the last
}

func (s *scan) newSequential(in *input, f stored) *sequential {
	q := &sequential{scan: s, in: in, file: f, text: records.Blocks{Framing: s.projection, Full: true}, line: 1}
	q.changed.L = &q.mu
	return q
}

func (q *sequential) more() bool  { return !q.ended }
func (q *sequential) done() int64 { return q.taken }

func (q *sequential) next(_ *engine.Batch, room *connectors.Room) part {
	b := q.front
	if b == nil {
		b = q.pop()
	}
	q.front, q.taken = nil, b.stored
	if length := q.fit(b.Data, room); length < len(b.Data) {
		q.front, b = b, b.cutFront(length)
	}
	q.blocks.lend(b.buffer)
	if q.ended = b.err != nil; q.ended && b.err != io.EOF {
		room.Take(0, room.Bytes) // no row after the error is needed
	}
	return b.read
}

// fit takes room for some of a block's records, and returns their length.
func (q *sequential) fit(data []byte, room *connectors.Room) int {
	length, rows := len(data), int64(0)
	if room.CountsRows() {
		length, rows = records.Split(q.projection, data, room.Rows)
	}
	room.Take(rows, int64(length))
	return length
}

// pop returns the next block, and reads it itself unless someone is reading ahead.
func (q *sequential) pop() *block {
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

func (q *sequential) enqueue(b *block) {
	q.queue, q.drained = append(q.queue, b), q.drained || b.err != nil
	q.count(int64(cap(b.buffer)))
	q.changed.Broadcast()
}

func (q *sequential) count(bytes int64) {
	q.queued += bytes
	q.ahead.Add(bytes)
}

// readAhead reads in the background, until this file has its share or the source has so many shares.
func (q *sequential) readAhead(shares int) {
	wanted := func() bool {
		return !q.drained && q.queued < aheadBytes && q.ahead.Load() < int64(shares)*aheadBytes
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.reading || !wanted() {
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

func (q *sequential) read() *block {
	b := &block{of: q, Run: records.Run{Position: q.in.base + q.offset, Line: q.line, AtStart: q.offset == 0, From: &q.in.Provenance}}
	b.err = engine.Guard(func() (err error) {
		if q.text.Text == nil {
			if q.text.Text, err = q.projection.Codec.Text(q.file); err != nil {
				return err
			}
		}
		b.buffer, err = q.text.Next(q.blocks.get())
		return err
	})
	b.Data, q.offset, q.line = b.buffer, q.offset+int64(len(b.buffer)), q.line+records.Lines(b.buffer)
	b.stored, _ = q.file.Seek(0, io.SeekCurrent) // which a section answers without fail
	if b.err != nil {
		q.text.Text = nil // a decompressor is large
	}
	if b.err != nil && b.err != io.EOF {
		b.err = fmt.Errorf("%s:%d: %w", q.in.shown, q.line, connectors.Cause(b.err))
	}
	return b
}

func (q *sequential) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.drained = true; q.reading; {
		q.changed.Wait()
	}
	q.count(-q.queued)
	q.queue = nil
	q.file.close()
}

// cutFront removes the first n bytes and returns them as a block.
func (b *block) cutFront(n int) *block {
	front := &block{Run: b.Run, of: b.of}
	front.Data = b.Data[:n]
	b.Data, b.Position, b.Line, b.AtStart = b.Data[n:], b.Position+int64(n), b.Line+records.Lines(front.Data), false
	return front
}

func (b *block) read(batch *engine.Batch, _ engine.Task, w *worker, emit engine.Emit) error {
	if b.Origin = b; len(b.Data) > 0 {
		if err := w.decoder.Decode(batch, b.Run, emit); err != nil {
			return err
		}
	}
	if b.err == io.EOF {
		return nil
	}
	return b.err
}

func (b *block) Locate(position int64) (place, text string) {
	before, rest := b.Data[:position-b.Position], b.Data[position-b.Position:]
	length, _ := records.Split(b.of.projection, rest, 1)
	return fmt.Sprintf("%s:%d", b.of.in.shown, b.Line+records.Lines(before)), string(bytes.TrimRight(rest[:length], "\r\n"))
}

// blockPool keeps the buffers of earlier ranges, so no more than were once in use.
type blockPool struct {
	lent  [][]byte // to the last range
	mu    sync.Mutex
	spare [][]byte
}

func (p *blockPool) get() (buffer []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.spare) - 1; last >= 0 {
		buffer, p.spare = p.spare[last], p.spare[:last]
	}
	return buffer
}

func (p *blockPool) lend(buffer []byte) {
	if buffer != nil && cap(buffer) <= keptBytes {
		p.lent = append(p.lent, buffer)
	}
}

func (p *blockPool) reclaim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare, p.lent = append(p.spare, p.lent...), p.lent[:0]
}
