package mqtt

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine/column"
)

const (
	// briefExpiry is how long the session of a query with no checkpoint outlasts a lost connection.
	briefExpiry = 5 * time.Minute
	// retainedIfNew asks for retained messages only if the session lacks the subscription.
	retainedIfNew = 1
)

// subscription reads through a session, in which the broker keeps each message until it is acknowledged.
type subscription struct {
	*connection
	into *message.Inbox
	// filter is the topic without the prefix of a shared subscription.
	filter  string
	message message.Message
	// answered is set once the broker has granted the subscription, and lost once the connection has failed.
	answered, lost bool
}

func (t *table) subscribe(ctx context.Context, into *message.Inbox) (message.Subscription, error) {
	known := into.Cursor().Session
	session := cmp.Or(known, randomEnding())
	id, expiry := t.idWith(session), briefExpiry
	if into.Durable {
		id, expiry = cmp.Or(clientID.Of(t.Values), id), sessionExpiry.Of(t.Values)
	}
	c, err := t.connect(ctx, id, expiry)
	if err != nil {
		return nil, err
	}
	s := &subscription{connection: c, into: into, filter: t.Topic}
	if shared, ok := strings.CutPrefix(t.Topic, "$share/"); ok {
		_, s.filter, _ = strings.Cut(shared, "/")
	}
	s.send(&packets.Subscribe{PacketID: 1, Subscriptions: []packets.SubOptions{{Topic: t.Topic, QoS: 1, RetainHandling: retainedIfNew}}})
	if !c.granted.SessionPresent { // or else its backlog may come first, and fill the inbox before any batch runs
		if known != "" {
			into.Notify("the broker no longer has the session, so messages that were sent since the last connection are lost")
		}
		if err := s.receiveUntil(ctx, &s.answered); err != nil {
			s.Close()
			return nil, err
		}
	}
	into.SetCursor(message.Cursor{Session: session})
	return s, nil
}

func (s *subscription) Receive(ctx context.Context) error {
	err := s.receiveUntil(ctx, new(false))
	s.lost = ctx.Err() == nil
	return err
}

func (s *subscription) receiveUntil(ctx context.Context, done *bool) error {
	defer context.AfterFunc(ctx, s.interrupt)()
	for !*done {
		packet, err := s.read()
		switch p := packet.(type) {
		case *packets.Publish:
			s.put(p)
		case *packets.Pubrel:
			s.send(&packets.Pubcomp{PacketID: p.PacketID})
		case *packets.Suback:
			s.answered, err = true, s.checkGranted(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *subscription) checkGranted(answer *packets.Suback) error {
	for i, code := range answer.Reasons {
		if code >= packets.SubackUnspecifiederror {
			return refused("the subscription", code, answer.Reason(i))
		} else if code == packets.SubackGrantedQoS0 {
			s.into.Notify("the broker grants only QoS 0, so messages may be lost")
		}
	}
	return nil
}

// put passes over a message for another subscription, which an earlier user of the session may have left.
func (s *subscription) put(p *packets.Publish) {
	m, id := &s.message, p.PacketID
	switch p.QoS {
	case 0:
		m.Ack = nil
	case 1:
		m.Ack = func() { s.send(puback(id)) }
	default:
		m.Ack = func() { s.send(&packets.Pubrec{PacketID: id}) }
	}
	if !syntax.Covers(s.filter, p.Topic) {
		if m.Ack != nil {
			m.Ack()
		}
		return
	}
	m.Topic, m.Payload, m.Headers, m.Time = p.Topic, p.Payload, m.Headers[:0], time.Now().UnixNano()
	for _, property := range p.Properties.User {
		m.Headers = payload.AppendHeader(m.Headers, property.Key, column.AsBytes(property.Value))
	}
	s.into.Put(m)
}

// puback is the short form of the packet that acknowledges a message, which the library does not write.
type puback uint16

func (id puback) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write([]byte{packets.PUBACK << 4, 2, byte(id >> 8), byte(id)})
	return int64(n), err
}

// Close ends the session too, unless another connection or run is to take it up.
func (s *subscription) Close() {
	var properties packets.Properties
	if !s.into.Durable && !s.lost {
		properties.SessionExpiryInterval = new(uint32(0))
	}
	s.disconnect(&properties)
}
