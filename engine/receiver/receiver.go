// Package receiver is the source of input that is pushed, such as a pipe's or a socket's. It buffers
// records in blocks of bounded total size and, under a checkpoint, writes them ahead to the log.
package receiver

import (
	"bytes"
	"context"
	"sync"

	"github.com/streamsql/streamsql/engine"
)

const (
	blockBytes = 256 << 10
	// maxBufferedBytes bounds the input that waits for a batch. A batch is asked for at
	// half of it, so that the pusher fills one half while the workers read the other.
	maxBufferedBytes = 16 << 20
)

// Feed is a connector's half of a Receiver: where input comes from, and its format.
// A record is one or more whole lines. Only the input's last may lack its newline.
type Feed interface {
	// Start connects. Close is called if it succeeds, after Push has returned.
	Start(ctx context.Context) error
	// Push stores input until it ends, which is a nil result. When ctx is done it must
	// store the whole records that it has already read, and return soon.
	Push(ctx context.Context, into *Receiver) error
	Close() error
	// AwaitsSenders is as in PushSource.
	AwaitsSenders() bool

	// Split returns the length and number of the first records in data, at most so many.
	// It need not count one that lacks its newline. It must be safe for concurrent use.
	Split(data []byte, most int64) (length int, records int64)
	// NewDecoder returns a decoder for one worker.
	NewDecoder() BlockDecoder
}

// BlockDecoder emits a block's records. A chunk's Origin is the block, and a row's
// position is the block's Offset plus the index in Data of its record's first byte.
type BlockDecoder func(b *engine.Batch, block *Block, emit engine.Emit) error

// Receiver is the Source of a Feed. It has one partition, whose records wait in blocks
// of bounded total size, and each block of a range is a morsel.
type Receiver struct {
	name     string
	feed     Feed
	decoders engine.PerWorker[BlockDecoder]

	mu      sync.Mutex
	changed sync.Cond // signals that blocks were taken or, while behind, stored; or that stopping or behind has changed
	wake    func()
	waiting []*Block
	taken   []*Block // by the last range
	spare   [][]byte // buffers of earlier ranges, so no more than were once in use
	// A mark counts what was stored or skipped, and held what is waiting.
	mark, held extent
	stopping   bool
	ended      bool
	failure    error

	logged  bool    // set if ranges are written ahead
	cutTo   int64   // the offset after the last range
	offered []offer // that no range has taken whole; at most one for each caller that waits

	repeated repeatedInput
	behind   bool  // a Repeater has yet to catch up
	toDrop   int64 // bytes still to be pushed that an earlier run has taken
}

type extent struct{ bytes, lines int64 }

func extentOf(data []byte) extent {
	return extent{int64(len(data)), int64(bytes.Count(data, []byte{'\n'}))}
}

func (e extent) plus(f extent) extent  { return extent{e.bytes + f.bytes, e.lines + f.lines} }
func (e extent) minus(f extent) extent { return extent{e.bytes - f.bytes, e.lines - f.lines} }

// New returns a source that places its records as "name:line".
func New(name string, feed Feed) *Receiver {
	r := &Receiver{name: name, feed: feed}
	r.changed.L = &r.mu
	r.decoders.New = func() *BlockDecoder { return new(feed.NewDecoder()) }
	return r
}

// Store copies whole records, which the next batch may take however few they are. What
// one call stores is never divided among workers, so a fast feed should pass some tens or
// hundreds of kilobytes. Store waits while the receiver is full, unless it is being
// stopped. It is safe for concurrent use.
func (r *Receiver) Store(records []byte) {
	records = r.dropRepeated(records)
	r.store(records, func(lines int64) { r.blockFor(len(records)).add(records, lines) })
}

// Hand is Store without the copy, for records that begin their buffer. It
// returns an empty buffer in exchange, which may be nil.
func (r *Receiver) Hand(records []byte) (empty []byte) {
	if len(records) < cap(records)/4 || len(records) < blockBytes/4 || r.toDrop > 0 { // a trickle would hold far more than it fills
		r.Store(records)
		return records[:0]
	}
	r.store(records, func(lines int64) {
		block := r.newBlock()
		empty, block.buffer, block.Data, block.lines = block.buffer, records, records, lines
	})
	return empty
}

// store waits for room, and accounts for records that put makes wait.
func (r *Receiver) store(records []byte, put func(lines int64)) {
	if len(records) == 0 {
		return
	}
	size := extentOf(records)
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.full() && !r.stopping {
		r.changed.Wait()
	}
	put(size.lines)
	if r.count(size); r.behind {
		r.changed.Broadcast()
	}
}

func (r *Receiver) full() bool { return r.held.bytes >= maxBufferedBytes }

func (r *Receiver) count(size extent) {
	wasPressing := r.pressing()
	r.mark, r.held = r.mark.plus(size), r.held.plus(size)
	if r.pressing() && !wasPressing {
		r.wake()
	}
}

// Lines returns how many have been stored or skipped.
func (r *Receiver) Lines() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mark.lines
}

// Skip counts lines that are no records, such as a header, so that later ones keep their numbers.
func (r *Receiver) Skip(lines []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mark = r.mark.plus(extentOf(lines))
}

// blockFor returns the block that the next n bytes go to.
func (r *Receiver) blockFor(n int) *Block {
	if len(r.waiting) > 0 {
		if last := r.waiting[len(r.waiting)-1]; last.accepts(r.mark.bytes, n) {
			return last
		}
	}
	return r.newBlock()
}

func (r *Receiver) newBlock() *Block {
	block := &Block{Offset: r.mark.bytes, Line: r.mark.lines + 1, receiver: r}
	if last := len(r.spare) - 1; last >= 0 {
		block.buffer, r.spare = r.spare[last], r.spare[:last]
	}
	r.waiting = append(r.waiting, block)
	return block
}

func (r *Receiver) Start(ctx context.Context) error {
	id, _ := r.repeats()
	r.behind = id != ""
	return r.feed.Start(ctx)
}

func (r *Receiver) AwaitsSenders() bool { return r.feed.AwaitsSenders() }

func (r *Receiver) Close() error { return r.feed.Close() }

func (r *Receiver) Receive(ctx context.Context, wake func()) {
	r.wake = wake
	defer context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stopping, r.behind = true, false
		r.changed.Broadcast()
	})()
	err := r.planRepeat()
	if err == nil {
		err = engine.Guard(func() error { return r.feed.Push(ctx, r) })
	}
	if r.CaughtUp(); r.logged && err == nil {
		awaitStop(ctx)
	}
	if ctx.Err() != nil {
		return // a stop is not the end of input, and closes no windows
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended, r.failure = err == nil, err
	wake()
}

func (r *Receiver) Pressing() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pressing()
}

func (r *Receiver) pressing() bool {
	return r.held.bytes >= maxBufferedBytes/2 || len(r.offered) > 0 || r.ended || r.failure != nil
}

// Partitions is Ready after a failure, which Cut reports once the records before it are read.
func (r *Receiver) Partitions() ([]engine.Partition, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := engine.CaughtUp
	switch {
	case len(r.waiting) > 0 || r.failure != nil || r.behind:
		state = engine.Ready
	case r.ended:
		state = engine.Ended
	}
	return []engine.Partition{{Name: r.name, State: state, ID: partitionID}}, nil
}

func (r *Receiver) Cut(b *engine.Batch, _ []int, limit engine.Limit) (engine.Range, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.waiting) == 0 && r.behind { // the feed is only reading what it has kept
		r.changed.Wait()
	}
	if len(r.waiting) == 0 {
		return engine.Range{}, r.failure
	}
	r.recycle()
	r.take(limit)
	r.changed.Broadcast()
	taken := r.rangeOf(b, r.taken)
	if r.logged {
		taken.Ends, taken.Logged = r.writeAhead(r.taken)
	}
	return taken, nil
}

func (r *Receiver) rangeOf(b *engine.Batch, blocks []*Block) engine.Range {
	r.decoders.Prepare(b)
	read := func(t engine.Task, emit engine.Emit) error { return (*r.decoders.Of(t))(b, blocks[t.Part], emit) }
	return engine.Range{Delta: engine.Delta{Parts: len(blocks), Read: read}, Partitions: make([]int, len(blocks))}
}

func (r *Receiver) recycle() {
	for _, block := range r.taken {
		if block.buffer != nil && cap(block.buffer) <= 8*blockBytes {
			r.spare = append(r.spare, block.buffer[:0])
		}
	}
	clear(r.taken)
	r.taken = r.taken[:0]
}

// split is the feed's Split, for data that is known to be whole.
func (r *Receiver) split(data []byte, most int64) (length int, records int64) {
	length, records = r.feed.Split(data, most)
	if records < most && length < len(data) {
		return len(data), records + 1
	}
	return length, records
}

// take moves blocks from waiting to taken, up to the limit.
func (r *Receiver) take(limit engine.Limit) {
	// There are no more records than lines, so a generous limit needs no splitting.
	counted := limit.Rows > 0 && limit.Rows <= r.held.lines
	for len(r.waiting) > 0 {
		block := r.waiting[0]
		length := len(block.Data)
		if counted {
			var records int64
			length, records = r.split(block.Data, limit.Rows)
			limit.Rows -= records
		}
		if length < len(block.Data) {
			block = block.cutFront(length)
		} else {
			r.waiting[0], r.waiting = nil, r.waiting[1:]
		}
		r.taken = append(r.taken, block)
		r.held = r.held.minus(extent{int64(length), block.lines})
		limit.Bytes -= int64(length)
		if limit.Bytes <= 0 || (counted && limit.Rows <= 0) {
			return
		}
	}
}
