package nats

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine/column"
)

// subscribe keeps to core NATS for as long as the run lasts, since a stream that is made meanwhile would repeat messages.
func (t *table) subscribe(ctx context.Context, into *message.Inbox) (s message.Subscription, _ error) {
	if consumerName.In(t.Values) && !into.Durable {
		return nil, errors.New("a durable consumer forgets what is acknowledged, so it needs a checkpoint; run with --checkpoint DIR")
	}
	c, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	err = c.do(ctx, func(ctx context.Context) (err error) {
		var stream jetstream.Stream
		usedStream := into.Cursor().Next > 0
		if usedStream || t.needsStream || !into.Reconnects() {
			stream, err = c.findStream(ctx, usedStream)
		}
		switch {
		case err != nil:
		case stream == nil && usedStream:
			if err = c.gap(into, "no stream covers it any more"); err == nil {
				into.SetCursor(message.Cursor{})
				s, err = c.subscribeToCore(ctx, into)
			}
		case stream == nil:
			s, err = c.subscribeToCore(ctx, into)
		case consumerName.In(t.Values):
			s, err = c.openConsumer(ctx, stream, into)
		default:
			s, err = c.openStream(ctx, stream, into)
		}
		return err
	})
	if err != nil {
		c.Close()
	}
	return s, err
}

func (c *connection) gap(in *message.Inbox, format string, args ...any) error {
	if err := in.Gap(fmt.Sprintf(format, args...)); err != nil {
		return permanent{err}
	}
	return nil
}

func appendHeaders(dst []byte, headers nats.Header) []byte {
	if len(headers) == 0 {
		return dst
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			dst = payload.AppendHeader(dst, name, column.AsBytes(value))
		}
	}
	return dst
}

// coreSubscription gets the messages that are sent while it lasts. The library holds up to 64 MiB of them for a full inbox, and then drops more.
type coreSubscription struct {
	*connection
	subscription *nats.Subscription
	into         *message.Inbox
	dropped      int
}

func (c *connection) subscribeToCore(ctx context.Context, into *message.Inbox) (_ message.Subscription, err error) {
	if into.Durable && !into.Reconnects() && !c.shunsStream {
		into.Notify("no stream covers the subject, so messages that are sent while the job is stopped are lost")
	}
	s := &coreSubscription{connection: c, into: into}
	var m message.Message
	s.subscription, err = c.conn.QueueSubscribe(c.Topic, queueGroup.Of(c.Values), func(received *nats.Msg) {
		m.Topic, m.Payload, m.Headers, m.Time = received.Subject, received.Data, appendHeaders(m.Headers[:0], received.Header), c.socket.lastRead.Load()
		into.Put(&m)
	})
	if err != nil {
		return nil, err
	}
	return s, c.flush(ctx)
}

// flush returns once the server has dealt with all that was sent.
func (c *connection) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	err := c.conn.FlushWithContext(ctx)
	if errors.Is(c.conn.LastError(), nats.ErrPermissionViolation) { // of which the handler may be yet to hear
		return permanent{errPermission}
	}
	return err
}

func (s *coreSubscription) Receive(ctx context.Context) error {
	for {
		select {
		case <-s.alive.Done():
			return context.Cause(s.alive)
		case <-time.After(time.Second):
			s.reportDropped()
		case <-ctx.Done():
			s.reportDropped()
			s.drain()
			return nil
		}
	}
}

func (s *coreSubscription) reportDropped() {
	if dropped, _ := s.subscription.Dropped(); dropped > s.dropped { // it fails only for a lost connection
		s.into.Notify(fmt.Sprintf("%d messages are lost, since they came faster than the query takes them; a JetStream stream would keep them", dropped-s.dropped))
		s.dropped = dropped
	}
}

// drain puts the messages that the server has sent already.
func (s *coreSubscription) drain() {
	if closed := s.subscription.StatusChanged(nats.SubscriptionClosed); s.subscription.Drain() == nil {
		select {
		case <-closed:
		case <-time.After(2 * time.Second):
		}
	}
}
