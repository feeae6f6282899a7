package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
)

// sink sends each batch at its Commit, through an idempotent producer, and waits until the cluster has it.
type sink struct {
	*writeTarget
	connectors.FirstConnection
	client cluster.Client
	// newKeyEncoder is nil if messages have no key.
	newKeyEncoder, newValueEncoder func() payload.Encoder
	pending                        pending.Batch // is kept until Commit succeeds, since an outage may need it sent again
	window                         sendWindow
	// messages are the batch's, with nil for one that was skipped. rows has the row of each, or none for a tombstone that stands in for it.
	messages [][]byte
	rows     []pending.Row
	queue    []int // indexes the messages that are still to be sent
}

func (s *sink) connect(ctx context.Context, resumes bool) (err error) {
	if s.client, err = s.newProducer(); err != nil {
		return err
	}
	if err := s.awaitTopic(ctx, s.client, resumes); err != nil {
		return err
	}
	if s.key != nil {
		if s.newKeyEncoder, err = s.keys.Open(ctx, s.topic+"-key"); err != nil {
			return err
		}
	}
	s.newValueEncoder, err = s.values.Open(ctx, s.topic+"-value")
	return err
}

func (s *sink) NewWriter() engine.Writer {
	e := &encoder{writeTarget: s.writeTarget, encodeValues: s.newValueEncoder()}
	if s.newKeyEncoder != nil {
		e.encodeKeys = s.newKeyEncoder()
	}
	write := s.pending.NewWriter(func(dst []byte, _ *column.Chunk, row int) (_ []byte, err error) {
		if dst, err = e.appendRow(dst, row); err != nil {
			err = s.cannotTake(err)
		}
		return dst, err
	})
	return func(out *engine.WriteQueue, c *column.Chunk) error {
		e.load(c)
		return write(out, c)
	}
}

func (s *sink) cannotTake(cause error) error {
	return fmt.Errorf("%s cannot take the row: %w", s.topics.label(), cause)
}

func (s *sink) Commit(b *engine.Batch) error {
	err := s.pending.Seal(b)
	if err == nil {
		err = s.pending.EachShare(b, func() error { return s.flush(b, func() error { return s.send(b) }) })
	}
	if err == nil {
		s.pending.Reset()
	}
	return err
}

// UseAccount implements spill.Holder.
func (s *sink) UseAccount(a *spill.Account) { s.pending.UseAccount(a) }

// flush makes attempts to deliver the pending messages, if there are any.
func (s *sink) flush(b *engine.Batch, attempt func() error) error {
	s.rows, s.messages = s.pending.Changes(s.rows[:0]), s.messages[:0]
	for _, row := range s.rows {
		s.messages = append(s.messages, row.Payload())
	}
	if len(s.messages) == 0 {
		return nil
	}
	s.queueAll()
	return s.retry(b.Context, attempt)
}

// retry repeats an attempt through any outage, and says so.
func (s *sink) retry(ctx context.Context, attempt func() error) error {
	err := outage.Policy{Label: s.topics.label(), Notify: s.Notify}.Do(ctx, func() error {
		err := attempt()
		if errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.UnknownTopicID) {
			err = cmp.Or(s.checkTopic(ctx), err)
		}
		if _, rejected := errors.AsType[badRecordError](err); err == nil || rejected || cluster.IsPermanent(err) || ctx.Err() != nil {
			return err
		}
		return &outage.Transient{Cause: errors.New(s.cluster.Cause(err))}
	})
	if rejected, ok := errors.AsType[badRecordError](err); ok {
		return rejected.error
	}
	return s.cluster.Explain("write to", err)
}

// checkTopic refuses to go on if the topic is gone, and else lets the client learn it afresh.
func (s *sink) checkTopic(ctx context.Context) error {
	layout, err := s.client.Metadata(ctx, s.topics.names, false)
	if err != nil {
		return err
	}
	s.client.PurgeTopicsFromProducing(s.topic)
	s.window.open = false
	return s.topics.missing(layout, s.cluster)
}

func (s *sink) Close(error) error {
	if s.pending.Reset(); s.client.Client != nil {
		s.client.Close()
	}
	return nil
}
