package nats

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamsql/streamsql/connectors/message"
)

// maxParsed is several times as many messages as one read of the socket can bring.
const maxParsed = 16_384

// coreSubscription gets the messages that are sent while it lasts. The library's reader itself moves them to the inbox, between
// its reads. A handler on another goroutine would fall behind by thousands of messages, which the collector would have to trace.
type coreSubscription struct {
	*connection
	subscription *nats.Subscription
	parsed       chan *nats.Msg
	into         *message.Inbox

	mu      sync.Mutex // guards dropped, and taking from parsed
	dropped int        // since the last report
}

func (c *connection) subscribeToCore(ctx context.Context, into *message.Inbox) (_ message.Subscription, err error) {
	if into.Durable && !into.Reconnects() && !c.shunsStream {
		into.Notify("no stream covers the subject, so messages that are sent while the job is stopped are lost")
	}
	s := &coreSubscription{connection: c, parsed: make(chan *nats.Msg, maxParsed), into: into}
	c.socket.beforeRead.Store(new(s.deliver))
	if s.subscription, err = c.conn.ChanQueueSubscribe(c.Topic, queueGroup.Of(c.Values), s.parsed); err != nil {
		return nil, err
	}
	return s, c.flush(ctx)
}

// deliver never waits for room, since the server cuts off a reader that is slow, and does not say how much is lost.
func (s *coreSubscription) deliver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := message.Message{Time: time.Now().UnixNano()}
	for range len(s.parsed) {
		received := <-s.parsed
		if m.Topic, m.Payload, m.Headers = received.Subject, received.Data, appendHeaders(m.Headers[:0], received.Header); !s.into.Offer(&m) {
			s.dropped++
		}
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
	s.mu.Lock()
	dropped := s.dropped
	s.dropped = 0
	s.mu.Unlock()
	if dropped > 0 {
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
