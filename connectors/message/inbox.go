package message

import (
	"errors"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
)

const (
	// maxHeldBytes bounds the messages that wait for a batch. One is asked for at half of it.
	maxHeldBytes = 16 << 20
	// maxOfferedBytes is the bound where senders cannot be made to wait, so that a burst or a pause loses nothing.
	maxOfferedBytes = 80 << 20
	// A batch is also asked for once so many wait to be acknowledged, since a server may send no more than twenty ahead.
	pressingAcks = 16
)

// Inbox holds messages between a Subscription and the batches of its source. It is safe for concurrent use.
type Inbox struct {
	// Durable is set if the query has a checkpoint. Sampling is set if the messages are first wanted for inferring columns.
	Durable, Sampling bool

	label  string
	notify func(string)

	mu      sync.Mutex
	changed sync.Cond // signals room, and the clearing of parked or the setting of stopping
	wake    func()
	gaps    *connectors.Gaps
	waiting []*block
	taken   []*block // by the last range
	spare   [][]byte // buffers of earlier ranges
	held    struct{ bytes, messages, acks int64 }
	cursor  Cursor // after the last message that was put

	readsBacklog, reconnects bool
	backlog                  int64
	// catchingUp is set from a connection until its backlog is first empty. justCaughtUp then asks for a batch.
	catchingUp, justCaughtUp bool
	// parked is set while a sample's messages wait for a query.
	parked, stopping bool
	trouble, failure error
}

func (t *Table) newInbox(durable bool) *Inbox {
	in := &Inbox{Durable: durable, label: t.Label, notify: t.Notify, wake: func() {}, gaps: new(connectors.Gaps)}
	in.changed.L = &in.mu
	return in
}

// update changes the inbox under its lock, and tells those who wait.
func (in *Inbox) update(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	wasPressing := in.pressing()
	if change(); in.pressing() && !wasPressing {
		in.wake()
	}
	in.changed.Broadcast()
}

// await returns once a condition holds, or the subscription is being stopped.
func (in *Inbox) await(holds func() bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for !holds() && !in.stopping {
		in.changed.Wait()
	}
}

func (in *Inbox) pressing() bool {
	return in.held.bytes >= maxHeldBytes/2 || in.held.acks >= pressingAcks || in.justCaughtUp || in.failure != nil
}

// Put copies a message. It waits while the inbox is full, unless the subscription is being stopped.
// With no checkpoint nothing would be gained by waiting to acknowledge it, since the next run has a new session.
func (in *Inbox) Put(m *Message) {
	in.mu.Lock() // not through update, which would cost as much again
	defer in.mu.Unlock()
	for in.held.bytes >= maxHeldBytes && !in.stopping {
		in.changed.Wait()
	}
	in.add(m)
}

// Offer is Put for a server that cannot be made to wait. It reports whether there was room.
func (in *Inbox) Offer(m *Message) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	hasRoom := in.held.bytes < maxOfferedBytes
	if hasRoom {
		in.add(m)
	}
	return hasRoom
}

func (in *Inbox) add(m *Message) {
	wasPressing := in.pressing()
	if len(in.waiting) == 0 || len(in.waiting[len(in.waiting)-1].data) >= blockBytes {
		in.waiting = append(in.waiting, &block{data: in.newBuffer()})
	}
	last := in.waiting[len(in.waiting)-1]
	before := len(last.data)
	last.data, last.count = m.appendTo(last.data), last.count+1
	in.held.bytes, in.held.messages = in.held.bytes+int64(len(last.data)-before), in.held.messages+1
	in.cursor.pass(m)
	in.setBacklog(m.Backlog)
	if m.Ack != nil && in.Durable {
		last.acks, in.held.acks = append(last.acks, m.Ack), in.held.acks+1
	} else if m.Ack != nil {
		m.Ack()
	}
	if in.pressing() && !wasPressing {
		in.wake()
	}
}

// newBuffer lets a trickle's block stay small, and allocates a flood's once.
func (in *Inbox) newBuffer() (empty []byte) {
	if last := len(in.spare) - 1; last >= 0 {
		empty, in.spare = in.spare[last], in.spare[:last]
	} else if len(in.waiting) > 0 {
		empty = make([]byte, 0, bufferBytes)
	}
	return empty
}

// Cursor returns where the messages that have been put, and those of earlier runs, end.
func (in *Inbox) Cursor() (c Cursor) {
	in.update(func() { c = in.cursor })
	return c
}

// SetCursor moves the cursor on, past no message that the query wants.
func (in *Inbox) SetCursor(c Cursor) { in.update(func() { in.cursor = c }) }

// Reconnects reports whether this run has had a subscription before.
func (in *Inbox) Reconnects() (yes bool) {
	in.update(func() { yes = in.reconnects })
	return yes
}

// ExpectBacklog says that the server keeps its messages, and may have some until SetBacklog or a message tells otherwise.
func (in *Inbox) ExpectBacklog() {
	in.update(func() { in.readsBacklog, in.catchingUp, in.backlog = true, true, 1 })
}

// SetBacklog says how many messages the server has that are still to be put.
func (in *Inbox) SetBacklog(messages int64) { in.update(func() { in.setBacklog(messages) }) }

func (in *Inbox) setBacklog(messages int64) {
	if in.backlog = messages; in.catchingUp && messages == 0 {
		in.catchingUp, in.justCaughtUp = false, true
	}
}

// Gap returns the error for messages that are lost before they were read, or nil if the user has said to skip them.
func (in *Inbox) Gap(cause string) (err error) {
	if !in.Durable {
		return errors.New(cause)
	}
	in.update(func() { err = in.gaps.Skip(&connectors.Gap{Input: in.label, Cause: cause}) })
	return err
}

// Notify tells the user something about the input.
func (in *Inbox) Notify(message string) { in.notify(in.label + ": " + message) }

// take removes the first blocks, up to a limit, and ends the life of those that it last returned. Its error comes only once there are none.
func (in *Inbox) take(limit engine.Limit) (taken []*block, failure error) {
	in.update(func() {
		if in.justCaughtUp = false; len(in.waiting) == 0 {
			failure = in.failure
		}
		for _, b := range in.taken {
			if cap(b.data) == bufferBytes && !b.split && len(in.spare) < maxHeldBytes/blockBytes {
				in.spare = append(in.spare, b.data[:0])
			}
		}
		defer func() { in.taken = taken }()
		room := connectors.RoomOf(limit)
		for room.Bytes = min(room.Bytes, maxHeldBytes); len(in.waiting) > 0 && !room.Spent(); {
			b := in.waiting[0]
			if b.count > room.Rows {
				b = b.cutFront(room.Rows)
			} else {
				in.waiting[0], in.waiting = nil, in.waiting[1:]
			}
			taken = append(taken, b)
			room.Take(b.count, int64(len(b.data)))
			in.held.bytes, in.held.messages, in.held.acks = in.held.bytes-int64(len(b.data)), in.held.messages-b.count, in.held.acks-int64(len(b.acks))
		}
	})
	return taken, failure
}

// state is Ready after a failure, for take to report it.
func (in *Inbox) state() (state engine.PartitionState) {
	in.update(func() {
		switch in.justCaughtUp = in.justCaughtUp && len(in.waiting) > 0; {
		case len(in.waiting) > 0, in.failure != nil:
			state = engine.Ready
		case in.trouble != nil, in.backlog > 0 && in.stopping:
			state = engine.Unreachable
		case in.backlog > 0:
			state = engine.Ready
		default:
			state = engine.CaughtUp
		}
	})
	return state
}
