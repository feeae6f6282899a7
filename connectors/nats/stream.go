package nats

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/message"
)

const (
	// abandonedAfter is when the server removes the consumer of a run that was killed.
	abandonedAfter = 5 * time.Minute
	// lookBack is how many sequences before its end a stream is sampled from, at the least.
	lookBack = 1000
)

// streamReader reads a stream from the inbox's cursor, through a consumer of its own that takes no acknowledgements.
// The checkpoint alone knows how far it has read, so no message is lost or repeated.
type streamReader struct {
	*connection
	stream   jetstream.Stream
	into     *message.Inbox
	consumer jetstream.Consumer
	received uint64 // through that
}

func (c *connection) openStream(ctx context.Context, stream jetstream.Stream, into *message.Inbox) (message.Subscription, error) {
	if stream.CachedInfo().Config.Retention != jetstream.LimitsPolicy {
		return nil, newPermanent("its stream keeps a message only until it is acknowledged; name a durable consumer with the option consumer, and run with --checkpoint DIR")
	}
	r := &streamReader{connection: c, stream: stream, into: into}
	into.ExpectBacklog()
	if into.Cursor().Next > 0 {
		return r, nil
	}
	start, err := r.findStart(ctx)
	if state := stream.CachedInfo().State; into.Sampling && start.Next > int64(state.LastSeq)-lookBack {
		start = message.Cursor{Next: max(1, int64(state.LastSeq)-lookBack)}
	}
	if err == nil {
		into.SetCursor(start)
	}
	return r, err
}

func endOf(state jetstream.StreamState) message.Cursor {
	return message.Cursor{Next: int64(state.LastSeq) + 1, Time: max(1, state.LastTime.UnixNano())}
}

// findStart returns a cursor with no Time unless it is at the end, since retention may take the first messages before they are asked for.
func (r *streamReader) findStart(ctx context.Context) (message.Cursor, error) {
	switch start, state := r.start(), r.stream.CachedInfo().State; {
	case start.AtEnd:
		return endOf(state), nil
	case start.Time.IsZero():
		return message.Cursor{Next: max(1, int64(state.FirstSeq))}, nil
	default:
		if err := r.createConsumer(ctx, jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &start.Time}); err != nil {
			return message.Cursor{}, err
		}
		defer r.deleteConsumer()
		return message.Cursor{Next: int64(r.consumer.CachedInfo().Delivered.Stream) + 1}, nil
	}
}

func (r *streamReader) createConsumer(ctx context.Context, config jetstream.ConsumerConfig) (err error) {
	config.FilterSubject, config.AckPolicy, config.InactiveThreshold = r.filter(), jetstream.AckNonePolicy, abandonedAfter
	config.MemoryStorage, config.Replicas = true, 1
	r.consumer, err = r.stream.CreateConsumer(ctx, config)
	return err
}

// filter is empty for all of a stream.
func (t *table) filter() string {
	if t.Topic == syntax.AnyRest {
		return ""
	}
	return t.Topic
}

func (r *streamReader) deleteConsumer() {
	ctx, cancel := context.WithTimeout(r.alive, time.Second)
	defer cancel()
	if r.consumer != nil {
		_ = r.stream.DeleteConsumer(ctx, r.consumer.CachedInfo().Name) // or else the server does, in time
	}
	r.consumer = nil
}

func (r *streamReader) Close() {
	r.deleteConsumer()
	r.connection.Close()
}

func (r *streamReader) Receive(ctx context.Context) error {
	return r.do(ctx, func(ctx context.Context) error {
		if err := r.checkSameStream(ctx); err != nil {
			return err
		}
		for keptUp := false; ; {
			began := time.Now()
			info, err := r.stream.Info(ctx)
			if errors.Is(err, jetstream.ErrStreamNotFound) {
				return newPermanent("its stream has been deleted")
			} else if err == nil && !keptUp {
				err = r.checkRetention(info)
			}
			if err == nil {
				keptUp, err = r.readSome(ctx, endOf(info.State))
			}
			if keptUp = keptUp && time.Since(began) < 2*pullWait; err != nil {
				return err
			}
		}
	})
}

// checkSameStream compares the last message that was read with the one that now has its sequence.
func (r *streamReader) checkSameStream(ctx context.Context) error {
	cursor, state := r.into.Cursor(), r.stream.CachedInfo().State
	last := uint64(cursor.Next - 1)
	same := last <= state.LastSeq
	if same && cursor.Time > 0 && last >= max(1, state.FirstSeq) {
		stored, err := r.stream.GetMsg(ctx, last)
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
		same = err != nil || stored.Time.UnixNano() == cursor.Time
	}
	if same {
		return nil
	}
	err := r.gap(r.into, "its stream no longer has the message %d that was read last, so it has been made anew or has lost its end", last)
	if state.FirstTime.UnixNano() > cursor.Time && err == nil { // all that it has is new
		r.into.SetCursor(message.Cursor{Next: 1})
	} else if err == nil {
		r.into.SetCursor(message.Cursor{Next: min(cursor.Next, endOf(state).Next)})
	}
	return err
}

// checkRetention fails if the stream has dropped messages that the cursor has yet to pass. It cannot tell whether any had the subject.
// A stream that keeps only the last messages of each subject drops them by design, as a compacted topic does.
func (r *streamReader) checkRetention(info *jetstream.StreamInfo) error {
	cursor, first := r.into.Cursor(), int64(info.State.FirstSeq)
	if cursor.Time == 0 || cursor.Next >= first || info.Config.MaxMsgsPerSubject > 0 || r.into.Sampling {
		return nil
	}
	return r.gap(r.into, "its stream has dropped the messages %d to %d before they were read", cursor.Next, first-1)
}

// errMissed means that a message was lost on its way, so that the consumer has to begin again at the cursor.
var errMissed = errors.New("a message did not arrive")

// readSome makes one pull, and reports whether it left no backlog. The cursor is then at least at an end that the stream had before.
func (r *streamReader) readSome(ctx context.Context, end message.Cursor) (caughtUp bool, _ error) {
	noteBacklog := func(backlog uint64) {
		if caughtUp = backlog == 0; caughtUp && r.into.Cursor().Next < end.Next {
			r.into.SetCursor(end)
		}
	}
	noteState := func(info *jetstream.ConsumerInfo) {
		noteBacklog(info.NumPending)
		r.into.SetBacklog(int64(info.NumPending))
	}
	if r.consumer == nil {
		if err := r.createConsumer(ctx, jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(r.into.Cursor().Next)}); err != nil {
			return false, err
		}
		noteState(r.consumer.CachedInfo())
	}
	before := r.received
	err := r.pull(ctx, r.consumer, func(m *message.Message, _ string, delivery uint64) error {
		if r.received++; delivery != r.received {
			return errMissed
		}
		r.into.Put(m)
		noteBacklog(uint64(m.Backlog))
		return nil
	})
	if err != nil || r.received > before {
		return caughtUp, err
	}
	info, err := r.consumer.Info(ctx)
	if errors.Is(err, jetstream.ErrConsumerNotFound) || err == nil && info.Delivered.Consumer != r.received {
		return false, errMissed
	} else if err == nil {
		noteState(info)
	}
	return caughtUp, err
}
