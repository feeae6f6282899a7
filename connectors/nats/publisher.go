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

// sent is a message that has yet to be settled.
type sent struct {
	answer  jetstream.PubAckFuture
	refusal error
}

func (p *publisher) Publish(ctx context.Context, messages []message.Outgoing, settle func(refusal error) error) error {
	defer context.AfterFunc(ctx, p.abort)()
	return p.do(ctx, func(ctx context.Context) (err error) {
		var waiting []sent
		for len(messages)+len(waiting) > 0 {
			for ; len(messages) > 0 && (len(waiting) < publishWindow || !p.toStream); messages = messages[1:] {
				s, err := p.send(messages[0])
				if waiting = append(waiting, s); err != nil {
					return err
				}
			}
			if !p.toStream {
				err = p.flush(ctx)
			}
			for keep := min(len(messages), publishWindow/2); len(waiting) > keep && err == nil; waiting = waiting[1:] {
				err = p.await(ctx, waiting[0], settle)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *publisher) send(m message.Outgoing) (s sent, err error) {
	if p.toStream {
		// A message that the library tried again would come after later ones.
		s.answer, err = p.js.PublishAsync(m.Topic, m.Payload, jetstream.WithMsgID(m.ID), jetstream.WithRetryAttempts(0))
	} else {
		err = p.conn.Publish(m.Topic, m.Payload)
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		return sent{refusal: fmt.Errorf("its message has %d bytes, and the server's max_payload is %d with headers", len(m.Payload), p.conn.MaxPayload())}, nil
	}
	return s, err
}

func (p *publisher) await(ctx context.Context, s sent, settle func(refusal error) error) error {
	if s.answer != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.answer.Ok():
		case err := <-s.answer.Err():
			if refusal, ok := errors.AsType[*jetstream.APIError](err); !ok || refusal.ErrorCode != tooLarge {
				return err
			}
			s.refusal = errors.New("its message is larger than the stream's max_msg_size")
		}
	}
	if err := settle(s.refusal); err != nil {
		return permanent{err}
	}
	return nil
}
