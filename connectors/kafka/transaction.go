package kafka

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
)

// abortTimeout bounds the abort of a transaction at Close. The cluster aborts it anyway when it times out.
const abortTimeout = time.Second

const (
	// maxTimeouts of one batch show that it is too slow. An outage, however long, causes only one.
	maxTimeouts = 3
	// longestTimeout is the most that brokers allow by default, in transaction.max.timeout.ms.
	longestTimeout = 15 * time.Minute
)

// transactionalSink commits each batch in one transaction with a marker.
//
// After any failure it does what a restart would. A new producer takes over the transactional
// ID, which makes the cluster commit or abort what the last one left open, and the marker then
// tells whether the batch is there. So a time-out or a lost answer needs no case of its own.
type transactionalSink struct {
	*sink
	markers markerLog
	// run tells this run's markers from those of any other.
	run string
	// ready is set if the client is the latest producer, and between transactions.
	ready bool
	held  int64
	// timeout is that of the next producer's transactions.
	timeout time.Duration
}

// Recover marks the output as this run's, so that an earlier run which still lives stops.
func (s *transactionalSink) Recover(ctx context.Context, from engine.Recovery) (held int64, err error) {
	s.markers, s.run = markerLog{writeTarget: s.writeTarget, name: markerTopic.Of(s.options), key: from.ID}, rand.Text()
	if s.markers.name == s.topic {
		return 0, markerTopic.Errorf(s.options, "must differ from the topic")
	}
	s.timeout = time.Duration(transactionMillis.Of(s.options)) * time.Millisecond
	var last marker
	err = s.retry(ctx, func() (err error) {
		if err := s.markers.prepare(ctx, s.client); err != nil {
			return err
		} else if last, err = s.takeOver(ctx); err != nil {
			return err
		} else if from.Held != nil {
			if err := s.checkKept(last, *from.Held); err != nil {
				return err
			}
		}
		return s.transact(ctx, last.Batch, func() error { return nil })
	})
	return last.Batch, err
}

func (s *transactionalSink) Held() int64 { return s.held }

// checkKept refuses a marker that is gone, or older than one that was committed.
func (s *transactionalSink) checkKept(last marker, held int64) error {
	const remedy = "check the brokers and %s, or accept that by running once with '%s' = 'at-least-once'"
	switch {
	case last.Run == "":
		return cluster.Permanentf("%s: this job's marker is gone from the topic %s, so messages could be repeated or missing; "+remedy,
			s.topics.label(), s.markers.shownName(), markerTopic.Name, guarantee.Name)
	case last.Batch < held:
		return cluster.Permanentf("%s: the cluster has lost batches %d to %d, as after a restore or an unclean election; "+remedy,
			s.topics.label(), last.Batch+1, held, markerTopic.Name, guarantee.Name)
	}
	return nil
}

// UseAccount lets no batch spill, since a retry sends the whole batch again and must know which of its messages were skipped.
func (*transactionalSink) UseAccount(*spill.Account) {}

func (s *transactionalSink) Commit(b *engine.Batch) error {
	defer s.pending.Reset()
	timeouts := 0
	return s.flush(b, func() error {
		if !s.ready {
			last, err := s.takeOver(b.Context)
			switch err = cmp.Or(err, s.checkKept(last, s.held)); {
			case err != nil:
				return err
			case last.Run != s.run:
				return cluster.Permanentf("%s: another run has taken over from the same checkpoint, or a copy of it; run only one", s.topics.label())
			case last.Batch >= b.Number:
				s.ready, s.held = true, last.Batch
				return nil
			}
			s.queueAll()
		}
		began := time.Now()
		err := s.transact(b.Context, b.Number, func() error { return s.sendAndRecordSkips(b) })
		if _, rejected := errors.AsType[badRecordError](err); err == nil || rejected || cluster.IsPermanent(err) || time.Since(began) < s.timeout {
			return err
		}
		timeouts++
		return s.timedOut(timeouts)
	})
}

// sendAndRecordSkips makes the batch's dead letters durable too, since a batch that is committed is never sent again.
func (s *transactionalSink) sendAndRecordSkips(b *engine.Batch) error {
	if err := s.send(b); err != nil {
		return err
	} else if err := b.FlushRejects(); err != nil {
		return badRecordError{err}
	}
	return nil
}

// timedOut lengthens a timeout that the user has not set, and gives up on a batch that has outlasted too many.
func (s *transactionalSink) timedOut(times int) error {
	cause := fmt.Sprintf("sending a batch took longer than the transaction timeout of %s", s.timeout)
	if times == maxTimeouts {
		return cluster.Permanentf("%s: %s, in %d attempts; raise '%s', up to the brokers' transaction.max.timeout.ms, or the client's quota",
			s.topics.label(), cause, times, transactionMillis.Name)
	}
	if !transactionMillis.In(s.options) {
		s.timeout = min(4*s.timeout, longestTimeout)
	}
	return errors.New(cause)
}

// takeOver fences every earlier producer, and only then reads the marker.
func (s *transactionalSink) takeOver(ctx context.Context) (marker, error) {
	client, err := s.newProducer(kgo.TransactionalID(idPrefix.Of(s.options)+"-"+s.markers.key), kgo.TransactionTimeout(s.timeout))
	if err != nil {
		return marker{}, cluster.PermanentError(err.Error())
	}
	s.client.Close()
	s.client, s.window.open = client, false
	if _, _, err := client.ProducerID(ctx); err != nil {
		return marker{}, err
	}
	return s.markers.last(ctx, client)
}

// transact commits a marker with whatever send produces. It has no deadline, since the cluster ends a transaction that times out.
func (s *transactionalSink) transact(ctx context.Context, batch int64, send func() error) error {
	s.ready = false
	if err := s.client.BeginTransaction(); err != nil {
		return err
	}
	var marked delivery
	s.client.Produce(ctx, s.markers.record(marker{batch, s.run}), marked.record)
	if err := send(); err != nil {
		return err
	} else if err := s.client.Flush(ctx); err != nil {
		return err
	} else if marked.err != nil {
		return marked.err
	}
	// franz-go sends a topic's first records before it has stored the topic's partitions. Until it has, it takes the
	// transaction for empty, and aborts it without an error. Purging no topic waits for that metadata update to end.
	s.client.PurgeTopicsFromProducing("")
	err := s.client.EndTransaction(ctx, kgo.TryCommit)
	if err == nil {
		s.ready, s.held = true, batch
	}
	return err
}

// Close aborts a transaction that is open, since it holds up every reader of its partitions.
func (s *transactionalSink) Close(failure error) error {
	ctx, cancel := context.WithTimeout(context.Background(), abortTimeout)
	defer cancel()
	if !s.ready && s.client.AbortBufferedRecords(ctx) == nil {
		_ = s.client.EndTransaction(ctx, kgo.TryAbort)
	}
	return s.sink.Close(failure)
}
