package mqtt

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/outage"
)

const (
	// keepAlive is the longest silence that either side takes for granted.
	keepAlive = 20 * time.Second
	// closeTimeout is how long a broker is given to take the last packets.
	closeTimeout = 2 * time.Second
)

// connection is read by one goroutine, and written by one of its own, which gathers whatever has been queued meanwhile.
type connection struct {
	*table
	socket  net.Conn
	in      *bufio.Reader
	granted *packets.Connack
	// patience is how long a read waits.
	patience    time.Duration
	interrupted atomic.Bool

	mu sync.Mutex
	// queued is bounded by the packets that the other side lets go unanswered.
	queued  *bytes.Buffer
	flush   chan struct{}
	closing chan struct{}
	writing sync.WaitGroup
}

// randomEnding makes a client's ID, with "streamsql", the 23 letters and digits that every broker accepts.
func randomEnding() string { return rand.Text()[:14] }

func (t *table) idWith(ending string) string {
	return cmp.Or(clientID.Of(t.Values), "streamsql") + ending
}

// connect takes up the session of an ID, or begins one. The broker keeps it for some time after the connection.
func (t *table) connect(ctx context.Context, id string, expiry time.Duration) (c *connection, err error) {
	config, err := t.server.TLS()
	if err != nil {
		return nil, err
	}
	c = &connection{table: t, patience: message.ConnectTimeout, queued: new(bytes.Buffer), flush: make(chan struct{}, 1), closing: make(chan struct{})}
	for _, host := range t.server.Hosts {
		if c.socket, err = dial(ctx, host, config); err == nil {
			break
		}
	}
	if err != nil {
		return nil, t.server.Failed(err)
	}
	c.in = bufio.NewReaderSize(patientReader{c}, 64<<10)
	if err := c.logIn(ctx, id, expiry); err != nil {
		_ = c.socket.Close() // nothing has been said on it
		return nil, err
	}
	interval := keepAlive
	if asked := c.granted.Properties.ServerKeepAlive; asked != nil && *asked > 0 {
		interval = min(interval, time.Duration(*asked)*time.Second)
	}
	c.patience = keepAlive + keepAlive/2
	c.writing.Go(func() { c.write(interval / 2) })
	return c, nil
}

func dial(ctx context.Context, host string, config *tls.Config) (net.Conn, error) {
	if config == nil {
		return message.Dial(ctx, host)
	}
	return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: message.ConnectTimeout}, Config: config}).DialContext(ctx, "tcp", host)
}

var errNotMQTT5 = errors.New("the server does not answer as a broker of MQTT 5 does; check the port, and that the broker has that version")

func (c *connection) logIn(ctx context.Context, id string, expiry time.Duration) error {
	defer context.AfterFunc(ctx, c.interrupt)()
	hello := &packets.Connect{
		ProtocolName: "MQTT", ProtocolVersion: 5, ClientID: id, KeepAlive: uint16(keepAlive.Seconds()),
		Username: c.server.User, UsernameFlag: c.server.User != "", Password: []byte(c.server.Password), PasswordFlag: c.server.Password != "",
		Properties: &packets.Properties{SessionExpiryInterval: new(uint32(min(expiry.Seconds(), math.MaxUint32))), ReceiveMaximum: new(uint16(math.MaxUint16))},
	}
	if _, err := hello.WriteTo(c.socket); err != nil {
		return c.server.Failed(err)
	}
	const earlierVersion = "\x20\x02" // begins a CONNACK without properties
	start, err := c.in.Peek(len(earlierVersion))
	if err != nil {
		return c.server.Failed(err)
	} else if start[0] != earlierVersion[0] || string(start) == earlierVersion {
		return errNotMQTT5
	}
	answer, err := c.read()
	if err != nil {
		return err
	}
	switch c.granted = answer.(*packets.Connack); c.granted.ReasonCode {
	case packets.ConnackSuccess:
		return nil
	case packets.ConnackBadUsernameOrPassword, packets.ConnackNotAuthorized:
		return errors.New("the broker refuses the login; check username and password")
	}
	return refused("the connection", c.granted.ReasonCode, c.granted.Reason())
}

// refused takes a reason as the library spells it. Only a broker that is busy, over its quota or going away is waited for.
func refused(what string, code byte, reason string) error {
	err := fmt.Errorf("the broker refuses %s (%s)", what, brief(code, reason))
	switch code {
	case packets.ConnackServerUnavailable, packets.ConnackServerBusy, packets.ConnackQuotaExceeded, packets.ConnackConnectionRateExceeded,
		packets.DisconnectServerShuttingDown, packets.DisconnectKeepAliveTimeout, packets.DisconnectMessageRateTooHigh, packets.DisconnectMaximumConnectTime,
		packets.DisconnectAdministrativeAction, packets.DisconnectUnspecifiedError, packets.DisconnectNormalDisconnection:
		return &outage.Transient{Cause: err}
	}
	return err
}

func brief(code byte, reason string) string {
	name, _, _ := strings.Cut(reason, " - ")
	return cmp.Or(strings.ToLower(name), fmt.Sprintf("reason %#x", code))
}

// patientReader fails if the broker is silent for too long. It does not count the time in which nothing reads.
type patientReader struct{ *connection }

func (r patientReader) Read(p []byte) (int, error) {
	if err := r.socket.SetReadDeadline(time.Now().Add(r.patience)); err != nil || r.interrupted.Load() {
		return 0, cmp.Or(err, os.ErrDeadlineExceeded)
	}
	return r.socket.Read(p)
}

// interrupt ends all reading, and leaves the connection fit for writing.
func (c *connection) interrupt() {
	c.interrupted.Store(true)
	_ = c.socket.SetReadDeadline(time.Now()) // which fails only if reading does too
}

func (c *connection) read() (packets.Packet, error) {
	p, err := packets.ReadPacket(c.in)
	if err != nil {
		return nil, c.server.Failed(err)
	}
	switch end, ends := p.Content.(*packets.Disconnect); {
	case !ends:
		return p.Content, nil
	case end.ReasonCode == packets.DisconnectSessionTakenOver:
		return nil, errors.New("another client has taken its session; give each job a client_id of its own, and run only one copy of a checkpoint")
	default:
		return nil, refused("to go on", end.ReasonCode, end.Reason())
	}
}

// send queues a packet.
func (c *connection) send(p io.WriterTo) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = p.WriteTo(c.queued) // its parts have been checked
	select {
	case c.flush <- struct{}{}:
	default:
	}
}

// write leaves it to the reader to find that the connection is lost.
func (c *connection) write(pingInterval time.Duration) {
	pings, spare := time.NewTicker(pingInterval), new(bytes.Buffer)
	defer pings.Stop()
	for closing := false; !closing; {
		select {
		case <-pings.C:
			c.send(&packets.Pingreq{})
		case <-c.flush:
		case <-c.closing:
			closing = true
		}
		c.mu.Lock()
		c.queued, spare = spare, c.queued
		c.mu.Unlock()
		if _, err := spare.WriteTo(c.socket); err != nil {
			return
		}
	}
}

// disconnect waits for the broker to close its side, since a socket that is closed with input unread may take the last acknowledgements with it.
func (c *connection) disconnect(properties *packets.Properties) {
	defer c.socket.Close()
	defer time.AfterFunc(closeTimeout, func() { _ = c.socket.Close() }).Stop()
	c.send(&packets.Disconnect{Properties: properties})
	close(c.closing)
	c.writing.Wait()
	if c.socket.SetReadDeadline(time.Time{}) == nil {
		_, _ = io.Copy(io.Discard, c.socket) // any error ends the wait as well
	}
}
