package message

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// Outgoing is a message to be published.
type Outgoing struct {
	Topic   string
	Payload []byte
	// ID is set for a Publisher that Deduplicates. It is the same whenever this message is sent, in any run from a checkpoint.
	ID string
}

// Publisher is one connection's worth of publishing. An error that another connection may not meet is an *outage.Transient.
type Publisher interface {
	// Publish sends messages in order. For each in turn it calls settle, once the server has it or with the
	// cause for which the server never will, and it stops at settle's error. After any error only Close is called.
	Publish(ctx context.Context, messages []Outgoing, settle func(refusal error) error) error
	// Deduplicates reports whether the server drops a message whose ID it has lately seen.
	Deduplicates() bool
	Close()
}

// Connect makes a Publisher. previous is the sink's last, which is closed, or nil.
type Connect func(ctx context.Context, previous Publisher) (Publisher, error)

// target is a table for writing.
type target struct {
	*Table
	syntax   Syntax
	connect  Connect
	payloads payload.Writer
	// topicAt is the index in a row of its message's topic, or -1 if all have the table's.
	topicAt int
}

// Writer is as in a connectors.Table. If a METADATA column gives each row's topic, the table's is a filter that those must match.
func (t *Table) Writer(syntax Syntax, connect Connect) (_ connectors.Writer, err error) {
	w := &target{Table: t, syntax: syntax, connect: connect, topicAt: -1}
	for _, m := range t.Metadata {
		if m.Written && (w.topicAt >= 0 || m.Type.Kind != column.String) {
			return connectors.Writer{}, fmt.Errorf("column %s cannot be written as the metadata %q, which takes one column of type STRING; declare it so, or VIRTUAL",
				column.QuoteName(m.Name), m.Key)
		} else if m.Written {
			w.topicAt = m.At
		}
	}
	if w.topicAt < 0 && !syntax.IsTopic(t.Topic) {
		return connectors.Writer{}, fmt.Errorf("%s: a message cannot be sent to a wildcard; name one %s, or give each row's in a column %[2]s STRING METADATA", t.Label, syntax.Noun)
	}
	if which := FormatOption(); t.IsText && !which.In(t.Values) {
		return connectors.Writer{}, which.Errorf(t.Values, "is needed for writing, as in 'format' = 'json'")
	}
	w.payloads, err = t.codec.Writer()
	return connectors.Writer{
		Label: t.Label, TakesRemovals: w.payloads.Updating, TakesVariants: w.payloads.TakesVariants, Remedy: "use the format debezium-json", Open: w.open,
	}, err
}

func (w *target) open(how connectors.Write) (engine.Sink, error) {
	if how.Overwrite {
		return nil, fmt.Errorf("a %s cannot be overwritten; use INSERT INTO", w.syntax.Noun)
	}
	s := &sink{target: w, pending: pending.Batch{Updating: how.Updating}, job: uuid.NewString()}
	connect := func(ctx context.Context) (err error) {
		if err = w.connectFirst(ctx, how.Resumed, func() error { return s.reconnect(ctx) }); err == nil {
			s.newEncoder, err = w.payloads.Open(ctx, w.Topic+"-value")
		}
		return err
	}
	if err := s.ConnectOrDefer(w.Env, how, connect); err != nil {
		return nil, errors.Join(err, s.Close(err))
	}
	return s, nil
}

// messagesAtOnce is how many a Publisher is given in one call.
const messagesAtOnce = 64 << 10

// sink publishes each batch at its Commit, and waits until the server has it.
type sink struct {
	*target
	connectors.FirstConnection
	newEncoder func() payload.Encoder
	publisher  Publisher
	connected  bool
	job        string // what IDs are made from

	pending  pending.Batch
	rows     []pending.Row
	messages []Outgoing
}

func (s *sink) reconnect(ctx context.Context) error {
	publisher, err := s.connect(ctx, s.publisher)
	if err == nil {
		s.publisher, s.connected = publisher, true
	}
	return err
}

// Recover implements engine.RecoverableSink. The batch that was under way is sent again, with the IDs that it had.
func (s *sink) Recover(_ context.Context, from engine.Recovery) (held int64, _ error) {
	s.job = from.ID
	return max(from.Batch, from.Committed), nil
}

func (s *sink) NewWriter() engine.Writer {
	var (
		encode   = s.newEncoder()
		physical column.Chunk
		payloads payload.Payloads
	)
	write := s.pending.NewWriter(func(dst []byte, c *column.Chunk, row int) ([]byte, error) {
		topic, err := s.topicOf(c, row)
		if err = cmp.Or(err, payloads.Faults[row]); err != nil {
			return nil, s.cannotTake(err)
		}
		return append(payload.AppendString(dst, topic), payloads.Data[row]...), nil
	})
	return func(out *engine.WriteQueue, c *column.Chunk) error {
		physical.Len, physical.Columns, physical.Weights = c.Len, append(physical.Columns[:0], c.Columns...), physical.Weights[:0]
		if s.topicAt >= 0 {
			physical.Columns = slices.Delete(physical.Columns, s.topicAt, s.topicAt+1)
		}
		for _, weight := range c.Weights {
			physical.Weights = append(physical.Weights, max(-1, min(weight, 1))|1)
		}
		payloads = encode.EncodeAll(&physical)
		return write(out, c)
	}
}

// topicOf returns none for the table's own.
func (s *sink) topicOf(c *column.Chunk, row int) (string, error) {
	if s.topicAt < 0 {
		return "", nil
	}
	switch v := c.Columns[s.topicAt]; {
	case v.IsNull(row):
		return "", fmt.Errorf("its %s is NULL; give it a value with COALESCE, or leave such rows out", s.syntax.Noun)
	case !s.syntax.IsTopic(v.Strings[row]):
		return "", fmt.Errorf("%s is no %s to which a message can be sent", text.Quote(v.Strings[row]), s.syntax.Noun)
	case !s.syntax.Covers(s.Topic, v.Strings[row]):
		return "", fmt.Errorf("the %s %s does not match the table's; widen that with a wildcard", s.syntax.Noun, text.Quote(v.Strings[row]))
	default:
		return v.Strings[row], nil
	}
}

func (s *sink) cannotTake(cause error) error {
	return fmt.Errorf("%s cannot take the row: %w", s.Label, cause)
}

func (s *sink) Commit(b *engine.Batch) error {
	s.rows = s.pending.Changes(s.rows[:0])
	ids := identifier{seed: xxh3.HashStringSeed(s.job, uint64(b.Number)), copies: map[xxh3.Uint128]uint64{}}
	needsIDs := s.publisher.Deduplicates()
	for rows := range slices.Chunk(s.rows, messagesAtOnce) {
		s.messages = s.messages[:0]
		for _, row := range rows {
			topic, body := payload.CutField(row.Payload())
			m := Outgoing{Topic: s.Topic, Payload: body}
			if len(topic) > 0 {
				m.Topic = column.AsString(topic)
			}
			if needsIDs {
				m.ID = ids.next(row.Payload())
			}
			s.messages = append(s.messages, m)
		}
		if err := s.send(b, rows); err != nil {
			return err
		}
	}
	s.pending.Reset()
	return nil
}

// identifier gives the messages of one batch IDs that do not depend on their order, which a replay need not keep.
type identifier struct {
	seed   uint64
	copies map[xxh3.Uint128]uint64
}

func (i identifier) next(message []byte) string {
	digest := xxh3.Hash128Seed(message, i.seed)
	i.copies[digest]++
	id := xxh3.Uint128{Hi: digest.Hi, Lo: digest.Lo + i.copies[digest]}.Bytes()
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// send publishes the messages of some rows. It goes on through any outage, from the first message that the server has not answered.
func (s *sink) send(b *engine.Batch, rows []pending.Row) error {
	var (
		settled  int
		rejected error
	)
	settle := func(refusal error) error {
		if settled++; refusal != nil {
			rejected = b.Rejects.Bad(rows[settled-1].Record(), s.cannotTake(refusal))
		}
		return rejected
	}
	err := outage.Policy{Label: s.Label, Notify: s.Notify}.Do(b.Context, func() (err error) {
		if !s.connected {
			err = s.reconnect(b.Context)
		}
		if err == nil {
			err = s.publisher.Publish(b.Context, s.messages[settled:], settle)
		}
		if err != nil {
			_ = s.Close(err) // which has no error
		}
		return err
	})
	if b.Context.Err() != nil {
		return err
	}
	return cmp.Or(rejected, s.labelled(err))
}

func (s *sink) Close(error) error {
	if s.connected {
		s.publisher.Close()
	}
	s.connected = false
	return nil
}
