// Package remote reads objects that a server holds, in spite of its latency and its failures.
//
// A Service makes single requests, and a Client repeats those that fail. A Reader fetches ranges as
// they are asked for, which suits headers and samples. A Prefetcher fetches them ahead of a scan.
package remote

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
)

// Object is one version of a stored file.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
	// Version changes whenever the content does.
	Version string
	// Download holds the content, if the server cannot give ranges of it.
	Download io.ReaderAt
}

// Service is a server of objects. It is safe for concurrent use. Its errors name no address
// and no credential, and are an outage.Transient if a later attempt may succeed.
type Service interface {
	// Stat fails with fs.ErrNotExist if there is no such object.
	Stat(ctx context.Context, key string) (Object, error)
	// Get fills data from an offset. It fails with ErrChanged if the server no longer has this version.
	Get(ctx context.Context, o Object, offset int64, data []byte) error
}

const (
	// MaxRequests bounds the reads that one table has in flight.
	MaxRequests = 64
	// quietAttempts are made before the user is told, since a busy server often refuses a request or two.
	quietAttempts = 3
	// patience is how long a query that is not endless repeats a request.
	patience = 30 * time.Second
)

// Client makes one table's requests under one context.
type Client struct {
	*session
	ctx     context.Context
	endless bool
	// planning is set if its reads come before a scan of the same objects.
	planning bool
}

// session is what the clients of one table share.
type session struct {
	Service
	env      connectors.Env
	label    string
	slots    chan struct{} // one for each read in flight
	recent   extentCache
	answered atomic.Bool // some request has reached the server
	telling  atomic.Bool // some request speaks for all that are waiting
}

// NewClient returns a client for the statement of an Env. label names the table in messages.
func NewClient(env connectors.Env, label string, service Service) *Client {
	s := &session{Service: service, env: env, label: label, slots: make(chan struct{}, MaxRequests)}
	return &Client{session: s, ctx: env.Context, planning: true}
}

// With returns a client under another context. An endless one waits for the server however long that takes.
func (c *Client) With(ctx context.Context, endless bool) *Client {
	return &Client{session: c.session, ctx: ctx, endless: endless}
}

// Do repeats a request while it fails in a way that may pass. A server that has never been
// reached is not waited for, since its address is most likely wrong.
func (c *Client) Do(request func(context.Context) error) error {
	if err := c.env.CheckOnline(c.label); err != nil {
		return Errorf(connectors.ErrOffline, "%v", err)
	}
	begun := time.Now()
	attempt := func() error {
		err := request(c.ctx)
		if !errors.Is(err, errUnreachable) {
			c.answered.Store(true)
		}
		passing, ok := errors.AsType[*outage.Transient](err)
		if ok && (!c.answered.Load() || !c.endless && time.Since(begun)+passing.Pause > patience) {
			return passing.Cause
		}
		return err
	}
	policy := outage.Policy{Label: c.label, Notify: func(string) {}, Attempts: quietAttempts}
	err := policy.Do(c.ctx, attempt)
	if _, passing := errors.AsType[*outage.Transient](err); !passing {
		return err
	}
	if policy.Attempts = 0; c.telling.CompareAndSwap(false, true) {
		defer c.telling.Store(false)
		policy.Notify = c.env.Notify
	}
	return policy.Do(c.ctx, attempt)
}

// Stat describes the present version of an object.
func (c *Client) Stat(key string) (o Object, err error) {
	err = c.Do(func(ctx context.Context) (err error) {
		o, err = c.Service.Stat(ctx, key)
		return err
	})
	return o, err
}

// get fills data from an offset of an object.
func (c *Client) get(o Object, offset int64, data []byte) error {
	if o.Download != nil {
		_, err := o.Download.ReadAt(data, offset)
		return err
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
	return c.Do(func(ctx context.Context) error { return c.Get(ctx, o, offset, data) })
}
