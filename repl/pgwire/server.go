// Package pgwire serves a runtime's tables in memory and materialized views over PostgreSQL's wire protocol.
//
// One goroutine serves each connection. It reads messages with pgproto3, answers the statements that concern
// only the connection, such as BEGIN and SET, and passes queries to package guest, which is all that it knows of the runtime.
package pgwire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"maps"
	"math"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/runtime/guest"
	"github.com/streamsql/streamsql/repl/setting"
)

// The defaults of Config.
const (
	DefaultConnections   = 100
	DefaultStatementTime = time.Minute
	DefaultClientMemory  = 512 << 20
)

// The fixed limits.
const (
	maxMessageBytes = 4 << 20
	maxLexemes      = 200_000 // in one, since each takes far more memory once it is parsed
	maxStatements   = 2_000   // that a connection has prepared
	maxPreparedSize = 8 << 20 // of their text, and of what its portals hold
	maxSavepoints   = 10_000
	maxPortals      = 32 // with cursors
	// maxStarting connections may be yet to give their password. The one that has waited longest makes way for another.
	maxStarting = 256
	maxStartup  = 10 * time.Second
	// maxSilence is for how long a client may leave a transaction open, or a result unread.
	maxSilence = 10 * time.Minute
	// shutdownGrace is how long a shutdown waits for the queries that are running.
	shutdownGrace = 5 * time.Second
)

// Config says whom a server takes, and what each may use.
type Config struct {
	Password string
	// Certificate, if set, has every client use TLS.
	Certificate *tls.Certificate
	Connections int
	Limits      guest.Limits
	// Settings give each connection its time zone, and the meaning of its divisions.
	Settings setting.Settings
}

// Server takes connections until it is shut down.
type Server struct {
	config    Config
	rt        *runtime.Runtime
	publisher *runtime.Publisher
	login     *login

	closing chan struct{}
	serving sync.WaitGroup

	mu       sync.Mutex
	starting []*conn          // oldest first
	started  map[uint32]*conn // by process ID
	lastPID  uint32
}

// NewServer returns a server of a runtime, which a publisher publishes.
func NewServer(rt *runtime.Runtime, publisher *runtime.Publisher, config Config) (*Server, error) {
	login, err := newLogin(config)
	return &Server{config: config, rt: rt, publisher: publisher, login: login, closing: make(chan struct{}), started: map[uint32]*conn{}}, err
}

// Serve takes connections until ctx ends. It then closes the listener, tells each client, and returns once all have gone.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		} else if err != nil { // the process may be out of files for a while
			time.Sleep(100 * time.Millisecond)
			continue
		}
		c := s.admit(socket)
		s.serving.Go(c.serve)
	}
	close(s.closing)
	s.each(func(c *conn) { _ = c.socket.SetReadDeadline(time.Now()) })
	interrupt := time.AfterFunc(shutdownGrace, func() {
		s.each(func(c *conn) {
			c.interrupt(errShutdown)
			_ = c.socket.SetWriteDeadline(time.Now().Add(time.Second))
		})
	})
	defer interrupt.Stop()
	s.serving.Wait()
}

func (s *Server) isClosing() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}

func (s *Server) each(do func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range slices.AppendSeq(slices.Clone(s.starting), maps.Values(s.started)) {
		do(c)
	}
}

func (s *Server) admit(socket net.Conn) *conn {
	c := newConn(s, socket)
	_ = socket.SetDeadline(time.Now().Add(maxStartup))
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.starting) == maxStarting {
		_ = s.starting[0].socket.Close()
		s.starting = slices.Delete(s.starting, 0, 1)
	}
	s.starting = append(s.starting, c)
	return c
}

// register counts a connection that has given its password, and gives it the key by which its queries are cancelled.
func (s *Server) register(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.started) >= s.config.Connections {
		return fatalf(tooManyConnections, "the server has its limit of %d connections; close one, or raise --max-connections", s.config.Connections)
	}
	for c.pid == 0 || s.started[c.pid] != nil {
		s.lastPID = (s.lastPID + 1) & math.MaxInt32
		c.pid = s.lastPID
	}
	_, _ = rand.Read(c.secret[:]) // it never fails
	s.started[c.pid], s.starting = c, slices.DeleteFunc(s.starting, func(other *conn) bool { return other == c })
	return nil
}

func (s *Server) remove(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.started, c.pid)
	s.starting = slices.DeleteFunc(s.starting, func(other *conn) bool { return other == c })
}

func (s *Server) cancel(pid uint32, secret []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.started[pid]; c != nil && subtle.ConstantTimeCompare(secret, c.secret[:]) == 1 {
		c.interrupt(errCanceled)
	}
}
