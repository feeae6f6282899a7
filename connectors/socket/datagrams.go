package socket

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/option"
)

const (
	udpScheme = "udp://"
	// receiveBuffer is how much the system is asked to hold while the query is busy. It may allow less.
	receiveBuffer = 8 << 20
	// dropReports is the least time between two reports of datagrams that were dropped.
	dropReports = 10 * time.Second
)

// newDatagramTable is listen() for UDP, in which each datagram is a message.
func newDatagramTable(req connectors.Request, keeper *message.Keeper) (connectors.Table, error) {
	req.Owner += " of UDP"
	t, err := message.Bind(req, []option.Spec{listenAddress.Spec, message.FormatOption()})
	if err != nil {
		return connectors.Table{}, err
	}
	t.Name("listen", listenAddress.Spec)
	t.Keeper, t.Parts = keeper, []message.Metadata{{Key: "sender", Part: message.Topic}, {Key: "timestamp", Part: message.Time}}
	t.Fallbacks = map[message.FormatColumn]message.Part{ // as in section 4.3.2 of RFC 3164
		{Format: "syslog", Name: "ts"}: message.Time, {Format: "syslog", Name: "host"}: message.Topic,
	}
	t.Subscribe = func(ctx context.Context, into *message.Inbox) (message.Subscription, error) {
		conn, err := (&net.ListenConfig{}).ListenPacket(ctx, "udp", strings.TrimPrefix(listenAddress.Of(t.Values), udpScheme))
		if err != nil {
			return nil, cannotListen(err)
		}
		d := &datagrams{conn: conn.(*net.UDPConn), into: into, text: t.IsText}
		_ = d.conn.SetReadBuffer(receiveBuffer) // the usual size will do
		countDrops(d.conn)
		return d, nil
	}
	return connectors.Table{Reader: t.Reader}, nil
}

// datagrams is an open port.
type datagrams struct {
	conn *net.UDPConn
	into *message.Inbox
	text bool

	// dropped is the system's count, and reported what the user has been told of it, and when.
	dropped, reported uint32
	reportedAt        time.Time
}

func (d *datagrams) Receive(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { _ = d.conn.SetReadDeadline(time.Now()) })() // which fails only if reading does too
	defer d.reportDrops()
	var (
		m             message.Message
		last          netip.Addr
		data, control = make([]byte, math.MaxUint16), make([]byte, controlBytes)
	)
	for {
		n, controlLength, _, from, err := d.conn.ReadMsgUDPAddrPort(data, control)
		if err != nil {
			return connectors.Cause(err)
		} else if from.Addr() != last {
			last, m.Topic = from.Addr(), from.Addr().Unmap().String()
		}
		now := time.Now()
		if m.Payload, m.Time = data[:n], now.UnixNano(); d.text { // senders end a line in any of these ways, or in none
			m.Payload = bytes.TrimRight(m.Payload, "\x00\r\n")
		}
		d.into.Put(&m)
		if d.dropped = max(d.dropped, dropsIn(control[:controlLength])); d.dropped > d.reported && now.Sub(d.reportedAt) >= dropReports {
			d.reportDrops()
		}
	}
}

func (d *datagrams) reportDrops() {
	if d.dropped > d.reported {
		d.into.Notify(fmt.Sprintf("%d datagrams are lost, since they came faster than they were read; raise net.core.rmem_max, or send over TCP", d.dropped-d.reported))
		d.reported, d.reportedAt = d.dropped, time.Now()
	}
}

func (d *datagrams) Close() { _ = d.conn.Close() }
