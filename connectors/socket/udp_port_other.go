//go:build !linux

package socket

import (
	"net"
	"net/netip"
	"time"
)

// udpPort is an open UDP port.
type udpPort struct {
	conn *net.UDPConn
	// dropped stays zero, since only Linux tells of the datagrams that it has dropped.
	dropped uint32
}

func newUDPPort(conn *net.UDPConn) (*udpPort, error) { return &udpPort{conn: conn}, nil }

func (p *udpPort) read(data []byte) (int, netip.Addr, error) {
	n, from, err := p.conn.ReadFromUDPAddrPort(data)
	return n, from.Addr(), err
}

func (p *udpPort) interrupt() { _ = p.conn.SetReadDeadline(time.Now()) } // which fails only if reading does too

func (p *udpPort) Close() { _ = p.conn.Close() }
