package http

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/socket"
	"github.com/streamsql/streamsql/connectors/stream"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/receiver"
)

func newSource(req connectors.Request, keeper *stream.Keeper) (connectors.Table, error) {
	if _, ok := address.Find(req.Options); !ok {
		return connectors.Table{}, &option.Error{Name: address.Name, Message: fmt.Sprintf("%s needs %s to be read, or the option url to be written to",
			req.Owner, records.Example(req, address.Name, "127.0.0.1:8080"))}
	}
	req.Owner += " with an address"
	codec, err := socket.BindListener(req, readOptions())
	if err != nil {
		return connectors.Table{}, err
	}
	v := codec.Values
	switch host, _, _ := net.SplitHostPort(address.Of(v)); {
	case maxBody.Of(v) > format.MaxRecordBytes:
		err = maxBody.Errorf(v, "may be at most %s", humanize.IBytes(format.MaxRecordBytes))
	case !isLoopback(host) && !token.In(v):
		err = address.Errorf(v, "is open to other machines, so it needs a token; add %s", records.Example(req, token.Name, "${env:TOKEN}"))
	}
	return connectors.Table{Reader: func() (engine.Table, error) {
		return posts(req.Env, v, keeper).Table(req.Context, codec, records.Line, records.RecordText)
	}}, err
}

// HasSenders is false, since a sender whose body comes too late gets a refusal, and keeps it.
func (*server) HasSenders() bool { return false }

// posts returns the stream of the bodies that are posted to an address.
func posts(env connectors.Env, v option.Values, keeper *stream.Keeper) stream.Stream {
	rules := &requestRules{token: token.Of(v), maxBody: maxBody.Of(v)}
	in := socket.Listen(env, "http", address, v, func(listener net.Listener, _ func(string)) io.ReadCloser { return serve(listener, rules) })
	tell := func(bad error) {
		env.Notify(fmt.Sprintf("%s: refused a body (%v). Later refusals are told only to their senders.", in.Label, bad))
	}
	in.Keeper, in.Strict = keeper, !env.SkipsBad
	in.Deliver = func(ctx context.Context, input io.ReadCloser, open stream.Opener, into *receiver.Receiver) error {
		return input.(*server).deliver(ctx, &destination{requestRules: rules, open: open, into: into, tell: tell})
	}
	return in
}
