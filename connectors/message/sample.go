package message

import (
	"context"
	"sync"
	"time"

	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/records"
)

const (
	sampleMessages, sampleBytes = 10_000, 4 << 20
	// A sample goes on for sampleDelay after its first message, and for up to sampleTimeout while the server has more.
	sampleDelay, sampleTimeout = 100 * time.Millisecond, 2 * time.Second
	samplePoll                 = 20 * time.Millisecond
)

// Keeper holds subscriptions that have been sampled, open and with all their messages,
// for the next statement that reads them. Its zero value is ready to use.
type Keeper struct {
	held sync.Map // of *feed, by Table.key
}

// claim returns the feed that a sample has left, if there is one and it suits a first run with or without a checkpoint.
func (t *Table) claim(durable, resumes bool) *feed {
	held, ok := t.Keeper.held.LoadAndDelete(t.key)
	if !ok {
		return nil
	}
	f := held.(*feed)
	if f.inbox.Durable != durable || resumes {
		f.close()
		return nil
	}
	f.inbox.update(func() { f.inbox.parked = false })
	return f
}

// sample returns the first payloads that a query would read. With none, it waits.
func (t *Table) sample() (_ [][]byte, err error) {
	f := t.claim(t.InferenceCache.Resumable, false)
	if f == nil {
		inbox := t.newInbox(t.InferenceCache.Resumable)
		inbox.Sampling = true
		if f, err = t.openFeed(t.Context, inbox, false); err != nil {
			return nil, err
		}
		f.start(t.Context)
	}
	payloads, err := t.awaitSample(f.inbox)
	var readsAgain bool
	f.inbox.update(func() { readsAgain, f.inbox.parked = f.inbox.readsBacklog, true })
	if err != nil || readsAgain {
		f.close()
	} else if other, ok := t.Keeper.held.Swap(t.key, f); ok {
		other.(*feed).close()
	}
	return payloads, err
}

func (t *Table) awaitSample(in *Inbox) (payloads [][]byte, err error) {
	var began time.Time
	for told, opened := false, time.Now(); outage.Sleep(t.Context, samplePoll); {
		var full, behind, exhausted bool
		in.update(func() {
			payloads, full = in.peek()
			behind, exhausted, err = in.backlog > 0, in.readsBacklog && in.backlog == 0, in.failure
		})
		quiet := !behind && time.Since(opened) >= records.Quiet
		switch {
		case len(payloads) == 0 && (err != nil || t.Once && (exhausted || quiet)):
			return nil, err
		case len(payloads) == 0 && !behind && !told:
			in.Notify("waiting for a message to take columns from")
			told = true
		case len(payloads) == 0:
		case full, exhausted, !began.IsZero() && time.Since(began) >= sampleDelay && !behind, !began.IsZero() && time.Since(began) >= sampleTimeout:
			return payloads, nil
		case began.IsZero():
			began = time.Now()
		}
	}
	return nil, context.Cause(t.Context)
}

// peek returns the first payloads that are not empty. They stay valid until a range has taken them.
func (in *Inbox) peek() (payloads [][]byte, full bool) {
	size := 0
	for _, b := range in.waiting {
		for m := range b.messages() {
			if len(m.Payload) > 0 {
				payloads, size = append(payloads, m.Payload), size+len(m.Payload)
			}
			if len(payloads) == sampleMessages || size >= sampleBytes {
				return payloads, true
			}
		}
	}
	return payloads, false
}
