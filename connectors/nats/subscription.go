package nats

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine/column"
)

// subscribe keeps to core NATS for as long as the run lasts, since a stream that is made meanwhile would repeat messages.
func (t *table) subscribe(ctx context.Context, into *message.Inbox) (s message.Subscription, _ error) {
	if consumerName.In(t.Values) && !into.Durable {
		return nil, errors.New("a durable consumer forgets what is acknowledged, so it needs a checkpoint; run with --checkpoint DIR")
	}
	c, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	err = c.do(ctx, func(ctx context.Context) (err error) {
		var stream jetstream.Stream
		usedStream := into.Cursor().Next > 0
		if usedStream || t.needsStream || !into.Reconnects() {
			stream, err = c.findStream(ctx, usedStream)
		}
		switch {
		case err != nil:
		case stream == nil && usedStream:
			if err = c.gap(into, "no stream covers it any more"); err == nil {
				into.SetCursor(message.Cursor{})
				s, err = c.subscribeToCore(ctx, into)
			}
		case stream == nil:
			s, err = c.subscribeToCore(ctx, into)
		case consumerName.In(t.Values):
			s, err = c.openConsumer(ctx, stream, into)
		default:
			s, err = c.openStream(ctx, stream, into)
		}
		return err
	})
	if err != nil {
		c.Close()
	}
	return s, err
}

func (c *connection) gap(in *message.Inbox, format string, args ...any) error {
	if err := in.Gap(fmt.Sprintf(format, args...)); err != nil {
		return permanent{err}
	}
	return nil
}

func appendHeaders(dst []byte, headers nats.Header) []byte {
	if len(headers) == 0 {
		return dst
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for _, value := range headers[name] {
			dst = payload.AppendHeader(dst, name, column.AsBytes(value))
		}
	}
	return dst
}
