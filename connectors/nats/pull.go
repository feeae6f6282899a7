package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/message"
)

const (
	// One pull takes up to so many messages and bytes, or those that come within pullWait.
	pullMessages, pullBytes = 16_384, 8 << 20
	pullWait                = 2 * time.Second
)

// pull passes on the messages of one request as they come, each with the subject that acknowledges it and its number among the
// consumer's deliveries. The library's Fetch would take each through another goroutine, and parse that subject twice.
func (c *connection) pull(ctx context.Context, from jetstream.Consumer, each func(m *message.Message, reply string, delivery uint64) error) error {
	answers := make(chan *nats.Msg, pullMessages+1) // and a status
	inbox, err := c.conn.ChanSubscribe(c.conn.NewInbox(), answers)
	if err != nil {
		return err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // it fails only for a lost connection
	info, bytesLeft := from.CachedInfo(), pullBytes+int(c.conn.MaxPayload())
	request := fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d,"expires":%d}`, pullMessages, bytesLeft, pullWait.Nanoseconds())
	if err := c.conn.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+info.Stream+"."+info.Name, inbox.Subject, request); err != nil {
		return err
	}
	var m message.Message
	for left := pullMessages; left > 0 && bytesLeft > 0; left-- {
		received, err := nextAnswer(ctx, answers)
		if received == nil {
			return err
		} else if received.Reply == "" {
			return statusError(received.Header)
		}
		m.Topic, m.Payload, m.Headers = received.Subject, received.Data, appendHeaders(m.Headers[:0], received.Header)
		delivery, err := readReply(received.Reply, &m)
		if err == nil {
			err = each(&m, received.Reply, delivery)
		}
		if bytesLeft -= received.Size(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// nextAnswer returns nil if the server has let a pull expire without a word.
func nextAnswer(ctx context.Context, answers <-chan *nats.Msg) (*nats.Msg, error) {
	select {
	case received := <-answers:
		return received, nil
	default: // a select of several is much slower
	}
	select {
	case received := <-answers:
		return received, nil
	case <-time.After(pullWait + time.Second):
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// statusError returns nil for a status that only ends a pull, because its time or its bytes have run out.
func statusError(status nats.Header) error {
	code, description := status.Get("Status"), strings.ToLower(status.Get("Description"))
	if code == "404" || code == "408" || strings.Contains(description, "message size exceeds maxbytes") {
		return nil
	}
	return fmt.Errorf("it ends a pull with the status %s (%s)", code, cmp.Or(description, "no such consumer"))
}

var errReply = errors.New("it has sent a message without its place in the stream")

// readReply sets a message's place in its stream from the subject that acknowledges it, which is one of these:
//
//	$JS.ACK.stream.consumer.attempt.sequence.delivery.time.backlog
//	$JS.ACK.domain.account.stream.consumer.attempt.sequence.delivery.time.backlog, and perhaps more
func readReply(reply string, m *message.Message) (delivery uint64, _ error) {
	const short, long = 9, 11
	var tokens [long]int64 // as numbers, which the names are not
	count, n := 0, int64(0)
	for i := 0; i <= len(reply) && count < long; i++ {
		if i < len(reply) && reply[i] != '.' {
			n = n*10 + int64(reply[i]-'0')
		} else {
			tokens[count], count, n = n, count+1, 0
		}
	}
	if count != short && count != long {
		return 0, errReply
	}
	m.Sequence, m.Time, m.Backlog = tokens[count-4], tokens[count-2], tokens[count-1]
	return uint64(tokens[count-3]), nil
}
