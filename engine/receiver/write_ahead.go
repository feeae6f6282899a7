package receiver

import (
	"context"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
)

// A Receiver's input cannot be read twice, so under a checkpoint its ranges carry their blocks into the log.

// partitionID is a receiver's in marks. Its name may change with an address.
const partitionID = "received"

// offer is a caller that waits until the input before an offset is logged.
type offer struct {
	until int64
	kept  chan struct{}
}

// Offer is Store for a sender that wants an answer. It refuses records rather than wait for room.
// kept is closed once they would survive a crash, or at once if the query has no checkpoint.
// It never is if the query fails first.
func (r *Receiver) Offer(records []byte) (kept <-chan struct{}, ok bool) {
	size, o := extentOf(records), offer{kept: make(chan struct{})}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.full() || r.stopping {
		return nil, false
	}
	if size.bytes > 0 {
		r.blockFor(len(records)).add(records, size.lines)
		r.count(size)
	}
	if size.bytes == 0 || !r.logged {
		close(o.kept)
		return o.kept, true
	}
	o.until = r.mark.bytes
	r.offered = append(r.offered, o)
	r.wake()
	return o.kept, true
}

// writeAhead returns the Ends of a range, and what answers those who offered it.
func (r *Receiver) writeAhead(blocks []*Block) (ends []engine.Mark, logged func()) {
	for _, block := range blocks {
		r.cutTo = block.Offset + int64(len(block.Data))
		ends = append(ends, engine.Mark{Partition: partitionID, Offset: r.cutTo, Line: block.Line, Detail: block.Data})
	}
	n := 0
	for n < len(r.offered) && r.offered[n].until <= r.cutTo {
		n++
	}
	served := slices.Clone(r.offered[:n])
	r.offered = slices.Delete(r.offered, 0, n)
	return ends, func() {
		for _, o := range served {
			close(o.kept)
		}
	}
}

// awaitStop gives a stop a moment to overtake the end of input, which would finish
// the job for good. Ctrl-C reaches a pipe's writer too, and that may be the first to exit.
func awaitStop(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(250 * time.Millisecond):
	}
}

// NonReplayable says that past input is gone.
func (*Receiver) NonReplayable() {}

// Seek makes offsets go on rising from those of the last run. Lines count from this run's first.
func (r *Receiver) Seek(marks []engine.Mark) error {
	r.logged = true
	r.skipTo(marks)
	return r.seekRepeated(marks)
}

func (r *Receiver) skipTo(marks []engine.Mark) {
	for _, m := range marks {
		r.cutTo, r.mark.bytes = m.Offset, m.Offset
	}
}

func (r *Receiver) Marks() ([]engine.Mark, error) {
	detail, err := r.repeatedDetail()
	return []engine.Mark{{Partition: partitionID, Name: r.name, Offset: r.cutTo, Detail: detail}}, err
}

// Reread comes before Receive.
func (r *Receiver) Reread(b *engine.Batch, ends []engine.Mark, _ engine.Limit) (engine.Range, bool, error) {
	blocks := make([]*Block, len(ends))
	for i, end := range ends {
		blocks[i] = &Block{Data: end.Detail, Offset: end.Offset - int64(len(end.Detail)), Line: end.Line, receiver: r}
	}
	r.skipTo(ends)
	return r.rangeOf(b, blocks), true, nil
}
