package socket

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strings"
	"sync"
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
		udp := conn.(*net.UDPConn)
		_ = udp.SetReadBuffer(receiveBuffer) // the usual size will do
		p, err := newUDPPort(udp)
		return &datagrams{udpPort: p, into: into, text: t.IsText}, err
	}
	return connectors.Table{Reader: t.Reader}, nil
}

// datagrams is a subscription to a port.
type datagrams struct {
	*udpPort
	into *message.Inbox
	text bool

	// reported is how many dropped datagrams the user has been told of, and when.
	reported   uint32
	reportedAt time.Time
}

func (d *datagrams) Receive(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { <-ctx.Done(); d.interrupt() })
	defer watching.Wait() // so that the port is still open for that
	defer stop()
	defer d.reportDrops()
	var (
		m    message.Message
		last netip.Addr
		data = make([]byte, math.MaxUint16)
	)
	for ctx.Err() == nil {
		n, from, err := d.read(data)
		if err != nil {
			return connectors.Cause(err)
		} else if from != last {
			last, m.Topic = from, from.Unmap().String()
		}
		now := time.Now()
		if m.Payload, m.Time = data[:n], now.UnixNano(); d.text { // senders end a line in any of these ways, or in none
			m.Payload = bytes.TrimRight(m.Payload, "\x00\r\n")
		}
		if d.into.Put(&m); d.dropped > d.reported && now.Sub(d.reportedAt) >= dropReports {
			d.reportDrops()
		}
	}
	return nil
}

func (d *datagrams) reportDrops() {
	if d.dropped > d.reported {
		d.into.Notify(fmt.Sprintf("%d datagrams are lost, since they came faster than they were read; raise net.core.rmem_max, or send over TCP", d.dropped-d.reported))
		d.reported, d.reportedAt = d.dropped, time.Now()
	}
}
