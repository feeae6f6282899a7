package nats

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamsql/streamsql/connectors/message"
)

// maxParsed is several times as many messages as one read of the socket can bring.
const maxParsed = 16_384

// coreSubscription gets the messages that are sent while it lasts. The library's reader itself moves them to the inbox: through a
// shortcut unless they are encrypted, and else between its reads. A handler on another goroutine would fall far behind.
type coreSubscription struct {
	*connection
	subscription *nats.Subscription
	parsed       chan *nats.Msg
	into         *message.Inbox
	dropped      atomic.Int64 // since the last report

	delivering sync.Mutex
}

func (c *connection) subscribeToCore(ctx context.Context, into *message.Inbox) (_ message.Subscription, err error) {
	if into.Durable && !into.Reconnects() && !c.shunsStream {
		into.Notify("no stream covers the subject, so messages that are sent while the job is stopped are lost")
	}
	s := &coreSubscription{connection: c, parsed: make(chan *nats.Msg, maxParsed), into: into}
	read := func(p []byte) (int, error) { s.deliver(); return c.socket.Conn.Read(p) }
	if _, err := c.conn.TLSConnectionState(); errors.Is(err, nats.ErrConnectionNotTLS) {
		read = s.readThrough(newShortcut(c.socket.Conn, s.offer))
	}
	c.socket.read.Store(&read)
	if err := c.flush(ctx); err != nil { // whose answer ends the read that is under way, before any message comes
		return nil, err
	}
	if s.subscription, err = c.conn.ChanQueueSubscribe(c.Topic, queueGroup.Of(c.Values), s.parsed); err != nil {
		return nil, err
	}
	return s, c.flush(ctx)
}

// readThrough returns a read for the library. That gets one frame at a time, so a message that it has parsed is the last that was passed.
func (s *coreSubscription) readThrough(from *shortcut) func([]byte) (int, error) {
	return func(p []byte) (int, error) {
		if len(s.parsed) > 0 {
			from.adopt()
		}
		s.deliver()
		return from.Read(p)
	}
}

// offer never waits for room, since the server cuts off a reader that is slow, and does not say how much is lost.
func (s *coreSubscription) offer(m *message.Message) {
	if !s.into.Offer(m) {
		s.dropped.Add(1)
	}
}

// deliver offers the messages that the library has parsed.
func (s *coreSubscription) deliver() {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	m := message.Message{Time: time.Now().UnixNano()}
	for range len(s.parsed) {
		received := <-s.parsed
		m.Topic, m.Payload, m.Headers = received.Subject, received.Data, appendHeaders(m.Headers[:0], received.Header)
		s.offer(&m)
	}
}

func (s *coreSubscription) Receive(ctx context.Context) error {
	defer s.reportDropped()
	defer s.deliver()
	for {
		select {
		case <-s.alive.Done():
			return context.Cause(s.alive)
		case <-time.After(time.Second):
			s.reportDropped()
		case <-ctx.Done():
			s.drain()
			return nil
		}
	}
}

func (s *coreSubscription) reportDropped() {
	if dropped := s.dropped.Swap(0); dropped > 0 {
		s.into.Notify(fmt.Sprintf("%d messages are lost, since they came faster than the query takes them; a JetStream stream would keep them", dropped))
	}
}

// drain ends the subscription, and waits for the messages that the server has sent already.
func (s *coreSubscription) drain() {
	if closed := s.subscription.StatusChanged(nats.SubscriptionClosed); s.subscription.Drain() == nil {
		select {
		case <-closed:
		case <-time.After(2 * time.Second):
		}
	}
}
