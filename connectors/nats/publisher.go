package nats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/message"
)

const (
	// publishWindow is how many messages may wait for the server's answer, and ackTimeout for how long.
	publishWindow = 2048
	ackTimeout    = 30 * time.Second
	// tooLarge is JetStream's code for a message that is past its stream's max_msg_size.
	tooLarge jetstream.ErrorCode = 10054
)

// publisher waits for a stream to store each message or, if there is none, for the server to have passed it on.
type publisher struct {
	*connection
	toStream bool
}

func (t *table) newPublisher(ctx context.Context, previous message.Publisher) (message.Publisher, error) {
	c, err := t.connect(ctx)
	if err != nil {
		return nil, err
	} else if previous != nil {
		return &publisher{c, previous.Deduplicates()}, nil
	}
	p := &publisher{connection: c}
	err = c.do(ctx, func(ctx context.Context) error {
		stream, err := c.findStream(ctx, false)
		p.toStream = stream != nil && !stream.CachedInfo().Config.NoAck
		return err
	})
	if err != nil {
		c.Close()
	}
	return p, err
}

func (p *publisher) Deduplicates() bool { return p.toStream }

func (p *publisher) Publish(ctx context.Context, messages []message.Outgoing, settle func(refusal error) error) error {
	defer context.AfterFunc(ctx, p.abort)()
	settleOrStop := func(refusal error) error {
		if err := settle(refusal); err != nil {
			return permanent{err}
		}
		return nil
	}
	return p.do(ctx, func(ctx context.Context) error {
		if p.toStream {
			return p.store(ctx, messages, settleOrStop)
		}
		return p.broadcast(ctx, messages, settleOrStop)
	})
}

func (p *publisher) broadcast(ctx context.Context, messages []message.Outgoing, settle func(refusal error) error) error {
	most := int(p.conn.MaxPayload())
	for _, m := range messages {
		if len(m.Payload) <= most {
			if err := p.conn.Publish(m.Topic, m.Payload); err != nil {
				return err
			}
		}
	}
	err := p.flush(ctx)
	for i := 0; i < len(messages) && err == nil; i++ {
		if len(messages[i].Payload) <= most {
			err = settle(nil)
		} else {
			err = settle(p.pastMaxPayload(messages[i]))
		}
	}
	return err
}

func (p *publisher) pastMaxPayload(m message.Outgoing) error {
	return fmt.Errorf("its message has %d bytes, and the server's max_payload is %d with headers", len(m.Payload), p.conn.MaxPayload())
}

// store keeps between half a window and a whole one of messages under way.
func (p *publisher) store(ctx context.Context, messages []message.Outgoing, settle func(refusal error) error) (err error) {
	var answers [publishWindow]jetstream.PubAckFuture // by index modulo their number; nil for a message that is too large to send
	for settled, sent := 0, 0; settled < len(messages); {
		for ; sent < min(len(messages), settled+publishWindow); sent++ {
			m := messages[sent] // if the library tried it again, it would come after later ones
			answers[sent%publishWindow], err = p.js.PublishAsync(m.Topic, m.Payload, jetstream.WithMsgID(m.ID), jetstream.WithRetryAttempts(0))
			if err != nil && !errors.Is(err, nats.ErrMaxPayload) {
				return err
			}
		}
		for end := min(sent, settled+publishWindow/2); settled < end; settled++ {
			if err := p.await(ctx, messages[settled], answers[settled%publishWindow], settle); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *publisher) await(ctx context.Context, m message.Outgoing, answer jetstream.PubAckFuture, settle func(refusal error) error) error {
	if answer == nil {
		return settle(p.pastMaxPayload(m))
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-answer.Ok():
		return settle(nil)
	case err := <-answer.Err():
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == tooLarge {
			return settle(errors.New("its message is larger than the stream's max_msg_size"))
		}
		return err
	}
}
