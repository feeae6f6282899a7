// Package exchange shuffles a batch's rows from the workers that read them to the key groups that own them.
package exchange

import (
	"encoding/binary"
	"unsafe"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/prefetch"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Exchange carries a batch's rows, as tuples, from the workers that read them to the key
// groups that own them. It keeps their order, and holds no more than one batch unless it is told to Hold them.
type Exchange struct {
	outboxes engine.PerWorker[Outbox]
	filled   []*Outbox
	// While it is holding, the parts of each batch are numbered from firstPart, after those of the batch before.
	holding             bool
	firstPart, lastPart int
}

// Change is a weighted row, addressed to the key group of its key.
type Change struct {
	Key, Row     []byte
	Weight, Time int64 // Time means whatever the operator needs, such as when the row expires
}

// Outbox is one worker's side of an exchange, with scratch space for encoding.
type Outbox struct {
	groups [state.KeyGroups]partitionBuffer
	part   int
	// pages are shared by all key groups, so that memory depends on the batch's size and not on its skew.
	pages     [][]byte
	pagesUsed int
	sent      Sent

	keys, Encoder tuple.Encoder
	picked        []*column.Vector
}

// Sent measures the changes in an exchange.
type Sent struct {
	engine.StateSize
	// Weighted is set if one has a weight other than 1, or a time.
	Weighted bool
}

// partitionBuffer holds what one worker sends to one key group. The open run grows until its input part ends or a page is full.
type partitionBuffer struct {
	runs    []changeRun
	open    changeRun
	changes int
}

// changeRun is consecutive changes from one input part. Rows are stored apart from
// headers and keys, so that reading the keys does not cost a cache miss for each row.
type changeRun struct {
	part          int
	headers, rows []byte
}

// pageBytes is small enough that a half-empty page in each partitionBuffer wastes little.
const pageBytes = 16 << 10

// page returns an empty slice with room for at least n bytes, valid for this batch.
func (o *Outbox) page(n int) []byte {
	if n > pageBytes {
		return make([]byte, 0, n)
	}
	o.pagesUsed++
	if o.pagesUsed > len(o.pages) {
		o.pages = append(o.pages, memlimit.Make[byte](0, pageBytes))
	}
	return o.pages[o.pagesUsed-1]
}

// close ends the open run. The next one starts in what is left of its pages.
func (buffer *partitionBuffer) close() {
	if r := &buffer.open; len(r.headers) > 0 {
		buffer.runs = append(buffer.runs, *r)
		r.headers, r.rows = r.headers[len(r.headers):], r.rows[len(r.rows):]
	}
}

// Fill reads all of a parent's change. route must send each chunk's rows to the outbox.
func (x *Exchange) Fill(b *engine.Batch, in engine.Delta, route func(engine.Task, *Outbox, *column.Chunk) error) error {
	x.Open(b)
	x.lastPart = x.firstPart + in.Parts
	defer x.Seal()
	return b.Drain(in, func(t engine.Task, c *column.Chunk) error { return route(t, x.OutboxOf(t), c) })
}

// Open empties the exchange, unless it was told to Hold. Changes may then be sent, until Seal lets them be received.
func (x *Exchange) Open(b *engine.Batch) {
	x.outboxes.New = func() *Outbox { return new(Outbox) }
	x.outboxes.Prepare(b)
	if x.holding {
		x.holding, x.firstPart = false, x.lastPart
		return
	}
	x.firstPart = 0
	for _, o := range x.filled {
		for _, page := range o.pages[:o.pagesUsed] {
			column.Poison(page[:cap(page)])
		}
		o.pagesUsed, o.sent = 0, Sent{}
		for i := range o.groups {
			o.groups[i] = partitionBuffer{runs: o.groups[i].runs[:0]}
		}
	}
}

func (x *Exchange) OutboxOf(t engine.Task) *Outbox {
	o := x.outboxes.Of(t)
	o.part = x.firstPart + t.Part
	return o
}

func (x *Exchange) Seal() {
	x.filled = x.outboxes.All()
	for _, o := range x.filled {
		for i := range o.groups {
			o.groups[i].close()
		}
	}
}

// EncodeKeys returns a tuple of the given columns for each of rows.
func (o *Outbox) EncodeKeys(c *column.Chunk, columns []int, rows []int32) [][]byte {
	o.picked = c.Pick(o.picked[:0], columns)
	return o.keys.Encode(o.picked, rows)
}

// EncodeRows is like EncodeKeys, and leaves the result of that valid.
func (o *Outbox) EncodeRows(c *column.Chunk, columns []int, rows []int32) [][]byte {
	o.picked = c.Pick(o.picked[:0], columns)
	return o.Encoder.Encode(o.picked, rows)
}

// A header is a word with the lengths of the key and the row. If isLongHeader is set in that word,
// the weight and the time follow. The key comes after the header.
const (
	shortHeader, longHeader = 8, 24
	isLongHeader            = 1 << 63
)

func (o *Outbox) Send(c Change) { copy(o.Reserve(c.Key, len(c.Row), c.Weight, c.Time), c.Row) }

// Reserve sends a change, and returns the memory into which the caller must write its row.
func (o *Outbox) Reserve(key []byte, rowBytes int, weight, time int64) (row []byte) {
	buffer := &o.groups[state.KeyGroup(key)]
	header, sizes := shortHeader, uint64(len(key))<<32|uint64(rowBytes)
	if weight != 1 || time != 0 {
		header, sizes, o.sent.Weighted = longHeader, sizes|isLongHeader, true
	}
	o.sent.Rows++
	buffer.changes++
	o.sent.Bytes += int64(header + len(key) + rowBytes)
	r, headBytes := &buffer.open, header+len(key)
	headsFull, rowsFull := cap(r.headers)-len(r.headers) < headBytes, cap(r.rows)-len(r.rows) < rowBytes || len(r.rows) > pageBytes
	if r.part != o.part || headsFull || rowsFull {
		buffer.close()
		r.part = o.part
		if headsFull {
			r.headers = o.page(headBytes)
		}
		if rowsFull {
			r.rows = o.page(rowBytes)
		}
	}
	headAt, rowAt := len(r.headers), len(r.rows)
	r.headers, r.rows = r.headers[:headAt+headBytes], r.rows[:rowAt+rowBytes]
	head, row := r.headers[headAt:], r.rows[rowAt:]
	prefetch.Ahead(&head[0], unsafe.SliceData(row))
	if binary.LittleEndian.PutUint64(head, sizes); header == longHeader {
		binary.LittleEndian.PutUint64(head[8:], uint64(weight))
		binary.LittleEndian.PutUint64(head[16:], uint64(time))
	}
	copy(head[header:], key)
	return row
}

// HasChanges reports whether a key group has any changes.
func (x *Exchange) HasChanges(group int) bool { return x.count(group) > 0 }
