package alert

import (
	"context"

	"github.com/streamsql/streamsql/connectors/http"
	"github.com/streamsql/streamsql/engine"
)

// courier sends a ledger's announcements in order on a goroutine of its own, so that a slow or absent server holds up no batch.
type courier struct {
	*Alert
	// done is nil unless a goroutine has been started, whose outcome it gives.
	done   chan error
	cancel context.CancelFunc
}

// dispatch has the announcements sent, and does not wait. It returns the failure of an earlier one, if any.
func (c *courier) dispatch(b *engine.Batch) error {
	select {
	case err := <-c.done:
		if err = c.ended(b, err); err != nil {
			return err
		}
	default:
	}
	if _, unsent := c.ledger.next(); unsent && c.done == nil {
		// A post outlives a graceful stop, which ends the batch's context. That context still lists the outages.
		ctx, cancel := context.WithCancel(context.WithoutCancel(b.Context))
		done := make(chan error, 1)
		c.done, c.cancel = done, cancel
		go func() { done <- engine.Guard(func() error { return c.sendAll(ctx) }) }()
	}
	return nil
}

// flush returns once all announcements have been sent.
func (c *courier) flush(b *engine.Batch) error {
	for {
		if err := c.dispatch(b); err != nil || c.done == nil {
			return err
		}
		select {
		case err := <-c.done:
			if err = c.ended(b, err); err != nil {
				return err
			}
		case <-b.Context.Done():
			return context.Cause(b.Context)
		}
	}
}

func (c *courier) sendAll(ctx context.Context) error {
	for an, ok := c.ledger.next(); ok; an, ok = c.ledger.next() {
		if err := c.announce(ctx, an); err != nil {
			return err
		} else if err := c.ledger.markSent(); err != nil {
			return err
		}
	}
	return nil
}

// ended takes the goroutine's outcome. An announcement that the server refuses is a bad record.
func (c *courier) ended(b *engine.Batch, err error) error {
	c.cancel()
	if c.done = nil; !http.IsRefusal(err) {
		return err
	}
	refused, _ := c.ledger.next()
	if err := b.Rejects.Bad(engine.Record{Text: string(c.body(refused))}, err); err != nil {
		return err
	}
	return c.ledger.markSent()
}

// stop ends the goroutine once it has sent all, or else when ctx ends. It returns the failure of a post, if any.
func (c *courier) stop(ctx context.Context) error {
	if c.done == nil {
		return nil
	}
	defer c.cancel()
	select {
	case err := <-c.done:
		return err
	case <-ctx.Done():
		c.cancel()
		<-c.done
		return nil
	}
}
