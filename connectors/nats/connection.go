package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/outage"
)

// pingInterval is how often a quiet server is asked for a sign of life. The third ping without an answer ends the connection.
const pingInterval = 10 * time.Second

// connection is never reconnected by the library, which would hide the messages that were lost meanwhile.
type connection struct {
	*table
	conn   *nats.Conn
	js     jetstream.JetStream
	socket hookedSocket
	// alive ends, with the cause, when the connection is lost or a permission is denied.
	alive context.Context
}

// hookedSocket lets a function of ours take over the library's reads, from the next one on.
type hookedSocket struct {
	net.Conn
	read atomic.Pointer[func([]byte) (int, error)]
}

func (s *hookedSocket) Read(p []byte) (int, error) {
	if read := s.read.Load(); read != nil {
		return (*read)(p)
	}
	return s.Conn.Read(p)
}

type dialer func(network, host string) (net.Conn, error)

func (d dialer) Dial(network, host string) (net.Conn, error) { return d(network, host) }

var (
	errLogin      = errors.New("the server refuses the login; check username and password, token or credentials_file")
	errPermission = errors.New("the user lacks a permission; it needs the subject and, unless jetstream is false, to publish to $JS.> and subscribe to _INBOX.>")
)

func (t *table) connect(ctx context.Context) (*connection, error) {
	c := &connection{table: t}
	alive, lose := context.WithCancelCause(context.Background())
	options, err := t.loginOptions()
	if err != nil {
		lose(err)
		return nil, err
	}
	var dialFailure error // which the library reports only as "no servers available"
	c.alive = alive
	c.conn, err = nats.Connect(strings.Join(t.server.Hosts, ","), append(options,
		nats.Name("streamsql"), nats.NoReconnect(), nats.SkipHostLookup(), nats.Timeout(message.ConnectTimeout), nats.PingInterval(pingInterval),
		nats.SetCustomDialer(dialer(func(_, host string) (net.Conn, error) {
			if c.socket.Conn, dialFailure = message.Dial(ctx, host); dialFailure != nil {
				return nil, dialFailure
			}
			return &c.socket, nil
		})),
		nats.ClosedHandler(func(*nats.Conn) { lose(t.server.Failed(io.EOF)) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				lose(errPermission)
			}
		}))...)
	switch {
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked):
		return nil, errLogin
	case errors.Is(err, nats.ErrSecureConnWanted):
		return nil, errors.New("the server does not offer TLS; to do without it, begin the address with nats://")
	case err != nil:
		return nil, t.server.Failed(cmp.Or(dialFailure, err))
	}
	c.js, err = jetstream.New(c.conn, jetstream.WithDefaultTimeout(message.ConnectTimeout),
		jetstream.WithPublishAsyncMaxPending(2*publishWindow), jetstream.WithPublishAsyncTimeout(ackTimeout))
	return c, err
}

func (t *table) loginOptions() ([]nats.Option, error) {
	v := t.Values
	options := []nats.Option{nats.UserInfo(t.server.User, t.server.Password), nats.Token(token.Of(v))}
	config, err := t.server.TLS()
	if config != nil {
		options = append(options, nats.Secure(config))
	}
	if credentialsFile.In(v) && err == nil {
		var credentials []byte
		credentials, err = t.ReadFile(credentialsFile, v)
		login := nats.UserCredentialBytes(credentials)
		if options = append(options, login); err == nil && !canSign(login) {
			err = credentialsFile.Errorf(v, "must give a user's JWT and seed, as nsc generate creds writes them")
		}
	}
	return options, err
}

// canSign tries credentials at once, since the library would report a fault in them as one of the connection.
func canSign(login nats.Option) bool {
	var o nats.Options
	err := login(&o)
	if err == nil {
		_, err = o.SignatureCB(nil)
	}
	return err == nil
}

// do runs an action with a context that also ends with the connection, and explains the library's errors.
func (c *connection) do(ctx context.Context, action func(ctx context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.alive, cancel)()
	err := action(ctx)
	refusal, answered := errors.AsType[*jetstream.APIError](err)
	_, ours := errors.AsType[permanent](err)
	switch {
	case err == nil, ours:
		return err
	case c.alive.Err() != nil:
		return context.Cause(c.alive)
	case answered && refusal.Code == http.StatusServiceUnavailable:
		return &outage.Transient{Cause: errors.New(refusal.Description)}
	case answered:
		return fmt.Errorf("the server answers: %s", refusal.Description)
	}
	return c.server.Failed(err)
}

// permanent is an error of ours, which another connection would meet too.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

func newPermanent(text string) error { return permanent{errors.New(text)} }

// Close sends what is still buffered.
func (c *connection) Close() {
	defer time.AfterFunc(2*time.Second, c.abort).Stop()
	_ = c.conn.Flush() // whatever is lost with it is sent again
	c.conn.Close()
}

// flush returns once the server has dealt with all that was sent.
func (c *connection) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	err := c.conn.FlushWithContext(ctx)
	if errors.Is(c.conn.LastError(), nats.ErrPermissionViolation) { // of which the handler may be yet to hear
		return permanent{errPermission}
	}
	return err
}

// abort ends any write that waits for the server.
func (c *connection) abort() { _ = c.socket.Close() }

// findStream returns the table's stream, or nil for core NATS. If one has been used before, a server that seems to have no JetStream is waited for.
func (c *connection) findStream(ctx context.Context, usedBefore bool) (jetstream.Stream, error) {
	if c.shunsStream {
		return nil, nil
	} else if streamName.In(c.Values) {
		return c.js.Stream(ctx, streamName.Of(c.Values))
	}
	lister := c.js.ListStreams(ctx, jetstream.WithStreamListSubject(c.Topic))
	var partial []string
	covering := ""
	for info := range lister.Info() {
		if slices.ContainsFunc(info.Config.Subjects, func(s string) bool { return syntax.Covers(s, c.Topic) }) {
			covering = info.Config.Name
		}
		partial = append(partial, info.Config.Name)
	}
	err := lister.Err()
	disabled := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
	switch {
	case err != nil && (!disabled || usedBefore):
		return nil, err
	case covering != "":
		return c.js.Stream(ctx, covering)
	case c.needsStream:
		return nil, newPermanent("no stream covers the subject, and the options need one; create it, or name it with the option stream")
	case len(partial) > 0 && !usedBefore:
		c.InferenceCache.Tell(c.Notify, fmt.Sprintf("%s: only part of the subject is in a stream (%s), so core NATS is used; to use a stream, name it with the option stream",
			c.Label, strings.Join(partial, ", ")))
	}
	return nil, nil
}
