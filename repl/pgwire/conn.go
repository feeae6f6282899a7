package pgwire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

// flushBytes is how much output waits, at most, for the client's Sync or the end of a batch.
const flushBytes = 32 << 10

// conn is one connection. Other goroutines use only its socket, its key, and interrupt.
type conn struct {
	server *Server
	socket net.Conn
	pid    uint32
	secret [4]byte
	// cancel ends ctx, which is that of the statement that is running, or else of the next.
	cancel atomic.Pointer[context.CancelCauseFunc]
	ctx    context.Context

	stream  io.Writer // the socket, or TLS over it
	in      *bufio.Reader
	backend *pgproto3.Backend // only reads
	out     []byte
	// writesUntil is the socket's deadline for writing, and hasDeadline says whether it has one for reading.
	writesUntil time.Time
	hasDeadline bool

	session *guest.Session
	transaction
	settings, defaults map[string]string
	zone               *time.Location

	statements  map[string]*statement
	portals     map[string]*portal
	portalsMade int64
	shapes      map[string]*statement // see shapeOf
	// skipping is set from an error in an extended query until its Sync.
	skipping bool
}

func newConn(s *Server, socket net.Conn) *conn {
	c := &conn{server: s, socket: socket, statements: map[string]*statement{}, portals: map[string]*portal{}, hasDeadline: true}
	c.session = &guest.Session{Runtime: s.rt, Publisher: s.publisher, Limits: s.config.Limits, Warn: c.warn}
	c.use(socket)
	c.renewContext()
	return c
}

func (c *conn) use(stream io.ReadWriter) {
	c.stream, c.in = stream, bufio.NewReader(stream)
	c.backend = pgproto3.NewBackend(c.in, io.Discard)
	c.backend.SetMaxBodyLen(maxLoginBytes)
}

func (c *conn) renewContext() {
	ctx, cancel := context.WithCancelCause(context.Background())
	c.ctx = ctx
	c.cancel.Store(&cancel)
}

// interrupt fails the statement that is running, if there is one.
func (c *conn) interrupt(cause error) { (*c.cancel.Load())(cause) }

func (c *conn) serve() { c.serveAfter(c.start) }

func (c *conn) serveAfter(start func() error) {
	defer c.socket.Close()
	err := engine.Guard(func() error {
		err := start()
		for err == nil {
			err = c.step()
		}
		return err
	})
	c.closePortals(func(*portal) bool { return true })
	c.server.remove(c)
	if !isHangUp(err) {
		c.send(response(stateError{err, stateOf(err).state, true}))
		_ = c.flush()
	}
}

// hangUp is an error after which nothing more can be sent.
type hangUp struct{ error }

func isHangUp(err error) bool {
	_, ok := errors.AsType[hangUp](err)
	return ok || errors.Is(err, io.EOF)
}

// step answers one message. Its error ends the connection.
func (c *conn) step() error {
	message, err := c.backend.Receive()
	if err != nil {
		return c.receiveError(err)
	}
	if c.ctx.Err() != nil { // a cancellation that came between statements applies to none
		if c.renewContext(); c.server.isClosing() {
			return errShutdown
		}
	}
	switch m := message.(type) {
	case *pgproto3.Terminate:
		return io.EOF
	case *pgproto3.Sync:
		return c.ready()
	case *pgproto3.Flush:
		return c.flush()
	case *pgproto3.Query:
		if c.skipping {
			return nil
		} else if err := c.attempt(func() error { return c.simpleQuery(m.String) }); err != nil {
			return err
		}
		return c.ready()
	}
	if c.skipping {
		return nil
	} else if err := c.attempt(func() error { return c.extended(message) }); err != nil || len(c.out) < flushBytes {
		return err
	}
	return c.flush()
}

// attempt sends the error of some work, unless that ends the connection.
func (c *conn) attempt(work func() error) error {
	err := engine.Guard(work)
	if err == nil || isHangUp(err) || stateOf(err).fatal {
		return err
	}
	c.send(response(err))
	c.skipping, c.failed = true, c.open
	return c.flush()
}

func (c *conn) receiveError(err error) error {
	if err == nil {
		return nil
	}
	long, isLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	_, isNetwork := errors.AsType[net.Error](err)
	switch late := errors.Is(err, os.ErrDeadlineExceeded); {
	case late && c.server.isClosing():
		return errShutdown
	case late && c.open:
		return fatalf(idleInTransactionTimeout, "the transaction has been idle for %v", maxSilence)
	case isNetwork, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return hangUp{err}
	case isLong:
		return fatalf(programLimitExceeded, "a message may have at most %s, and this one has %s",
			humanize.IBytes(uint64(long.MaxExpectedBodyLen)), humanize.IBytes(uint64(long.ActualBodyLen)))
	}
	return fatalf(protocolViolation, "this is not PostgreSQL's protocol: %v", err)
}

// ready ends a simple query, or a series of extended ones.
func (c *conn) ready() error {
	status := byte('I')
	switch c.skipping = false; {
	case c.failed:
		status = 'E'
	case c.open:
		status = 'T'
	default:
		c.closePortals((*portal).endsWithTransaction)
	}
	if c.open {
		c.setReadDeadline(maxSilence)
	} else if c.hasDeadline {
		c.setReadDeadline(0)
	}
	c.out = append(c.out, 'Z', 0, 0, 0, 5, status)
	return c.flush()
}

// setReadDeadline takes zero for none. It leaves that of a shutdown in force.
func (c *conn) setReadDeadline(after time.Duration) {
	var deadline time.Time
	if c.hasDeadline = after > 0; c.hasDeadline {
		deadline = time.Now().Add(after)
	}
	if _ = c.socket.SetReadDeadline(deadline); c.server.isClosing() {
		_ = c.socket.SetReadDeadline(time.Now())
	}
}

func (c *conn) send(m pgproto3.BackendMessage) {
	out, err := m.Encode(c.out)
	if err != nil {
		panic(err) // only for sizes beyond our limits
	}
	c.out = out
}

func (c *conn) warn(message string) {
	c.send(&pgproto3.NoticeResponse{Severity: "WARNING", SeverityUnlocalized: "WARNING", Code: string(warning), Message: message})
}

func (c *conn) flush() error {
	if len(c.out) == 0 {
		return nil
	}
	if c.pid != 0 && time.Until(c.writesUntil) < maxSilence && !c.server.isClosing() { // it is moved seldom, since that costs as much as a lookup
		c.writesUntil = time.Now().Add(maxSilence + time.Second)
		_ = c.socket.SetWriteDeadline(c.writesUntil)
	}
	_, err := c.stream.Write(c.out)
	if c.out = c.out[:0]; cap(c.out) > 4*flushBytes {
		c.out = nil
	}
	if err != nil {
		return hangUp{err}
	}
	return nil
}

// watchForHangUp interrupts the statement if the client goes, until stop is called. It reads ahead into the buffer to find out.
func (c *conn) watchForHangUp() (stop func()) {
	var watcher sync.WaitGroup
	c.setReadDeadline(0)
	watcher.Go(func() {
		var err error
		for err == nil {
			_, err = c.in.Peek(c.in.Buffered() + 1)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
			c.interrupt(hangUp{err})
		}
	})
	return func() {
		_ = c.socket.SetReadDeadline(time.Now())
		watcher.Wait()
		c.setReadDeadline(maxSilence)
	}
}
