package nats

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/engine/xslices"
)

// maxUnacknowledged is how far a consumer that is created here may send ahead of the checkpoint's log.
const maxUnacknowledged = 65_536

// consumerReader reads through a durable consumer, which sends each message until it is acknowledged.
type consumerReader struct {
	*connection
	consumer jetstream.Consumer
	into     *message.Inbox
}

func (c *connection) openConsumer(ctx context.Context, stream jetstream.Stream, into *message.Inbox) (message.Subscription, error) {
	name := consumerName.Of(c.Values)
	consumer, err := stream.Consumer(ctx, name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		config := jetstream.ConsumerConfig{Durable: name, FilterSubject: c.filter(), AckPolicy: jetstream.AckExplicitPolicy, MaxAckPending: maxUnacknowledged}
		if start := c.start(); start.AtEnd {
			config.DeliverPolicy = jetstream.DeliverNewPolicy
		} else if !start.Time.IsZero() {
			config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &start.Time
		}
		consumer, err = stream.CreateConsumer(ctx, config)
	}
	if errors.Is(err, jetstream.ErrNotPullConsumer) {
		return nil, newPermanent("the consumer is a push consumer; name a pull consumer, or a new one")
	} else if err != nil {
		return nil, err
	}
	config := consumer.CachedInfo().Config
	delivered := config.FilterSubjects
	if config.FilterSubject != "" {
		delivered = []string{config.FilterSubject}
	} else if len(delivered) == 0 {
		delivered = stream.CachedInfo().Config.Subjects
	}
	if !xslices.Every(delivered, func(s string) bool { return syntax.Covers(c.Topic, s) }) {
		return nil, newPermanent("the consumer also delivers other subjects; name a new one, or widen the subject")
	} else if config.MaxRequestBatch+config.MaxRequestMaxBytes > 0 || config.MaxRequestExpires > 0 {
		return nil, newPermanent("the consumer limits the size or length of a pull; name one that does not, or a new one")
	}
	return &consumerReader{c, consumer, into}, nil
}

func (r *consumerReader) Receive(ctx context.Context) error {
	return r.do(ctx, func(ctx context.Context) (err error) {
		for err == nil {
			err = r.pull(ctx, r.consumer, func(m *message.Message, reply string, _ uint64) error {
				m.Backlog, m.Ack = 0, func() { _ = r.conn.Publish(reply, nil) } // if it is lost, the message comes again
				r.into.Put(m)
				return nil
			})
		}
		return err
	})
}
