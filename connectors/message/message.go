// Package message is what the connectors of separate messages share: NATS, MQTT and UDP. Its package payload,
// which Kafka uses too, has the formats.
//
// A connector's Subscription puts messages in an Inbox, from which a source cuts its ranges. Under a checkpoint they
// are written ahead to the log, and acknowledged only once that is durable. A sink hands each batch to a Publisher.
package message

import (
	"context"
	"encoding/binary"

	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine/column"
)

// Message is one that has been received.
type Message struct {
	// Topic is its subject or topic, or else its sender's address.
	Topic   string
	Payload []byte
	// Headers are made by payload.AppendHeader.
	Headers []byte
	// Sequence is its number in a stream, or zero, and Backlog how many more the stream has for this reader.
	Sequence, Backlog int64
	// Time is when its stream took it, or else when it came, in nanoseconds since 1970.
	Time int64
	// Ack, if set, tells the server that it need not send the message again. It must not wait.
	Ack func()
}

func (m *Message) appendTo(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(binary.AppendUvarint(dst, uint64(m.Sequence)), uint64(m.Time))
	return payload.AppendString(payload.AppendField(payload.AppendString(dst, m.Topic), m.Headers), column.AsString(m.Payload))
}

// cut reads what appendTo wrote, and returns the rest. The message shares its memory, and its Payload is not nil.
func (m *Message) cut(data []byte) []byte {
	sequence, n := binary.Uvarint(data)
	m.Sequence, m.Time = int64(sequence), int64(binary.LittleEndian.Uint64(data[n:]))
	topic, data := payload.CutField(data[n+8:])
	m.Topic = column.AsString(topic)
	m.Headers, data = payload.CutField(data)
	m.Payload, data = payload.CutField(data)
	return data
}

// Cursor is what a subscription needs in order to go on where an earlier one ended. A checkpoint keeps it.
type Cursor struct {
	// Session is a random name for what the server remembers of this reader.
	Session string `json:"session,omitempty"`
	// Next is the first sequence of a stream that is still to be read, and Time that of the message before it, if that is known.
	Next int64 `json:"next,omitempty"`
	Time int64 `json:"time,omitempty"`
}

func (c *Cursor) pass(m *Message) {
	if m.Sequence > 0 {
		c.Next, c.Time = m.Sequence+1, m.Time
	}
}

// Subscribe connects to a server. Here and in a Subscription, an error that another connection may not meet is an *outage.Transient.
type Subscribe func(ctx context.Context, into *Inbox) (Subscription, error)

// Subscription is one connection's worth of messages.
type Subscription interface {
	// Receive puts messages in the inbox until it fails or ctx is done. By then the inbox's Cursor is past any batches that were replayed.
	Receive(ctx context.Context) error
	// Close comes after Receive has returned, if it was called. It sends the acknowledgements that are still on their way.
	Close()
}
