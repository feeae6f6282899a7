package postgres

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
)

// maxQueuedBytes bounds the transactions that wait for a batch. The last may pass it.
const maxQueuedBytes = 32 << 20

// queuedTransaction is a transaction or a snapshot, with the changes of each member of a group.
type queuedTransaction struct {
	changes        []pgoutput.Changes
	end            logPosition
	records, bytes int64
}

// transactionQueue is all that a logReader and its group share. It is safe for concurrent use.
type transactionQueue struct {
	// arrived wakes the group, and taken the reader.
	arrived, taken chan struct{}

	mu             sync.Mutex
	queued         []queuedTransaction
	records, bytes int64
	waiting        []int // how many of them change each member
	// head is how far the log has been read, target where it ended when the reader connected, and confirmed what is safe to free.
	head, target, confirmed logPosition
	trouble                 string
	failure                 error
	awaited                 *connectors.Room // by the group, if it is waiting
}

func newTransactionQueue(members int) *transactionQueue {
	return &transactionQueue{arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1), waiting: make([]int, members)}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// update changes the queue, and wakes the group if that is what it waits for.
func (q *transactionQueue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if change(); q.awaited != nil && q.suffices(*q.awaited) {
		signal(q.arrived)
	}
}

// push moves the head past some changes, which may be nil, and then waits for room.
func (q *transactionQueue) push(ctx context.Context, changes []pgoutput.Changes, end logPosition) {
	var full bool
	q.update(func() {
		q.add(changes, end)
		full = q.full()
	})
	for ; full && ctx.Err() == nil; _, full = q.progress() {
		select {
		case <-q.taken:
		case <-ctx.Done():
		}
	}
}

func (q *transactionQueue) add(changes []pgoutput.Changes, end logPosition) {
	if q.head = end; changes == nil {
		return
	}
	t := queuedTransaction{changes: changes, end: end}
	for _, c := range changes {
		records, bytes := c.Size()
		t.records, t.bytes = t.records+records, t.bytes+bytes
	}
	q.queued = append(q.queued, t)
	q.count(t, 1)
}

func (q *transactionQueue) count(t queuedTransaction, sign int) {
	const overhead = 256 // of a transaction's slices, which is most of a small one
	q.records, q.bytes = q.records+int64(sign)*t.records, q.bytes+int64(sign)*(t.bytes+overhead)
	for i := range t.changes {
		if !t.changes[i].Empty() {
			q.waiting[i] += sign
		}
	}
}

func (q *transactionQueue) full() bool { return q.bytes >= maxQueuedBytes }

// connected gives the position from which the reader goes on, any snapshot that was taken there, and the position that it must reach.
func (q *transactionQueue) connected(snapshot []pgoutput.Changes, head, target logPosition) {
	q.update(func() {
		q.add(snapshot, head)
		q.target, q.trouble = target, ""
	})
}

func (q *transactionQueue) setTrouble(trouble string) { q.update(func() { q.trouble = trouble }) }

func (q *transactionQueue) fail(err error) { q.update(func() { q.failure = err }) }

func (q *transactionQueue) confirm(at logPosition) { q.update(func() { q.confirmed = at }) }

// progress is what the reader tells the server by.
func (q *transactionQueue) progress() (confirmed logPosition, full bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.confirmed, q.full()
}

// suffices reports whether a batch with so much room has nothing to wait for.
func (q *transactionQueue) suffices(room connectors.Room) bool {
	room.Take(q.records, q.bytes)
	return q.failure != nil || q.head.reaches(q.target) || q.full() || room.Spent()
}

// await returns once the queue suffices, or patience runs out.
func (q *transactionQueue) await(ctx context.Context, room connectors.Room, patience <-chan time.Time) (err error) {
	select {
	case <-q.arrived: // for an earlier wait
	default:
	}
	q.update(func() { q.awaited = &room })
	select {
	case <-q.arrived:
	case <-patience:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	q.update(func() {
		if q.awaited = nil; err == nil {
			err = q.failure
		}
	})
	return err
}

// take removes the transactions that fit, or else one, and returns the position after them.
func (q *transactionQueue) take(room connectors.Room) (taken []queuedTransaction, end, target logPosition) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer signal(q.taken)
	n := 0
	for ; n < len(q.queued) && (n == 0 || q.queued[n].records <= room.Rows && !room.Spent()); n++ {
		room.Take(q.queued[n].records, q.queued[n].bytes)
		q.count(q.queued[n], -1)
	}
	taken = slices.Clone(q.queued[:n])
	clear(q.queued[:n])
	if q.queued = q.queued[n:]; len(q.queued) > 0 {
		return taken, taken[n-1].end, q.target
	}
	return taken, q.head, q.target
}

// memberStatus is how the queue stands for one member.
type memberStatus struct {
	waiting bool
	target  logPosition
	trouble string
	failure error
}

func (q *transactionQueue) status(member int) memberStatus {
	q.mu.Lock()
	defer q.mu.Unlock()
	return memberStatus{q.waiting[member] > 0, q.target, q.trouble, q.failure}
}
