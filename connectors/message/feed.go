package message

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/engine"
)

// resumeAttempts lets a job that has run before wait about half a minute for its server. A new one fails at once.
const resumeAttempts = 15

// feed fills an inbox, through one subscription after another.
type feed struct {
	*Table
	inbox        *Inbox
	subscription Subscription // nil in an outage; it belongs to run while that goes on
	cancel       context.CancelFunc
	running      sync.WaitGroup
}

func (t *Table) openFeed(ctx context.Context, inbox *Inbox, resumes bool) (*feed, error) {
	f := &feed{Table: t, inbox: inbox}
	return f, t.connectFirst(ctx, resumes, func() error { return f.subscribe(ctx) })
}

// connectFirst makes the first connection of a source or a sink.
func (t *Table) connectFirst(ctx context.Context, resumes bool, connect func() error) error {
	if err := t.CheckOnline(t.Label); err != nil {
		return err
	}
	attempts := uint(1)
	if resumes && t.IsPatient() {
		attempts = 0
	} else if resumes {
		attempts = resumeAttempts
	}
	err := outage.Policy{Label: t.Label, Notify: t.Notify, Attempts: attempts}.Do(ctx, connect)
	if isTransient(err) {
		return fmt.Errorf("%s: %w; check the address, and that the server is up", t.Label, err)
	}
	return t.labelled(err)
}

func isTransient(err error) bool {
	_, ok := errors.AsType[*outage.Transient](err)
	return ok
}

func (t *Table) labelled(err error) error {
	if _, named := errors.AsType[*connectors.Gap](err); named || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", t.Label, err)
}

func (f *feed) subscribe(ctx context.Context) error {
	subscription, err := f.Subscribe(ctx, f.inbox)
	if err == nil {
		f.subscription = subscription
	}
	f.inbox.update(func() { f.inbox.trouble, f.inbox.reconnects = err, f.inbox.reconnects || err == nil })
	return err
}

// start does nothing if the feed runs already.
func (f *feed) start(ctx context.Context) {
	if f.cancel != nil {
		return
	}
	ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	f.running.Go(func() {
		if err := engine.Guard(func() error { return f.run(ctx) }); ctx.Err() == nil {
			f.inbox.update(func() { f.inbox.failure = f.labelled(err) })
		}
	})
}

func (f *feed) run(ctx context.Context) error {
	for {
		lost := f.subscription.Receive(ctx)
		if ctx.Err() != nil || !isTransient(lost) {
			return lost
		}
		f.subscription.Close()
		f.subscription = nil
		f.inbox.update(func() { f.inbox.trouble = lost })
		f.inbox.await(func() bool { return !f.inbox.parked }) // or it might take a session back from a job
		err := outage.Policy{Label: f.Label, Notify: f.Notify}.Do(ctx, func() error {
			if err := lost; err != nil { // to be told of, and waited after, as a failed attempt is
				lost = nil
				return err
			}
			return f.subscribe(ctx)
		})
		if err != nil {
			return err
		}
	}
}

// stop returns once Receive has.
func (f *feed) stop() {
	if f.cancel != nil {
		f.cancel()
	}
	f.inbox.update(func() { f.inbox.stopping = true })
	f.running.Wait()
}

func (f *feed) close() {
	if f.stop(); f.subscription != nil {
		f.subscription.Close()
	}
}
