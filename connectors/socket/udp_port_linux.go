package socket

import (
	"cmp"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// An empty port is left to fill before it is waited for: for a millisecond, or less if 30 Gbit/s would fill it sooner.
const longestGathering, bytesPerNanosecond = time.Millisecond, 4

// udpPort is an open UDP port. It is kept out of Go's poller, which would wake a thread for each datagram: that costs far more than reading one.
type udpPort struct {
	socket, stop int
	gathering    unix.Timespec
	// dropped is how many datagrams the port had had no room for when the last one came, in a control message.
	dropped uint32
	control [32]byte
}

// newUDPPort takes over a connection's socket.
func newUDPPort(conn *net.UDPConn) (p *udpPort, err error) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	p = new(udpPort)
	if failure := raw.Control(func(fd uintptr) { p.socket, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); failure != nil || err != nil {
		return nil, cmp.Or(failure, err)
	}
	_ = unix.SetsockoptInt(p.socket, unix.SOL_SOCKET, unix.SO_RXQ_OVFL, 1) // without the count, datagrams are read all the same
	if room, err := unix.GetsockoptInt(p.socket, unix.SOL_SOCKET, unix.SO_RCVBUF); err == nil {
		p.gathering = unix.NsecToTimespec(min(longestGathering.Nanoseconds(), int64(room/bytesPerNanosecond)))
	}
	if p.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return nil, errors.Join(err, unix.Close(p.socket))
	}
	return p, nil
}

// read waits for a datagram, and returns its length and sender.
func (p *udpPort) read(data []byte) (int, netip.Addr, error) {
	for attempt := 0; ; attempt++ {
		n, controlLength, _, from, err := syscall.Recvmsg(p.socket, data, p.control[:], syscall.MSG_DONTWAIT)
		switch {
		case err == nil:
			if controlLength >= unix.CmsgLen(4) {
				p.dropped = binary.NativeEndian.Uint32(p.control[unix.CmsgLen(0):])
			}
			return n, addressOf(from), nil
		case !errors.Is(err, unix.EAGAIN):
		case attempt == 0:
			err = unix.Nanosleep(&p.gathering, nil) // time.Sleep cannot be so brief
		default:
			err = p.await()
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, netip.Addr{}, err
		}
	}
}

func (p *udpPort) await() error {
	events := []unix.PollFd{{Fd: int32(p.stop), Events: unix.POLLIN}, {Fd: int32(p.socket), Events: unix.POLLIN}}
	if _, err := unix.Poll(events, -1); events[0].Revents == 0 {
		return err
	}
	return os.ErrDeadlineExceeded
}

func addressOf(s syscall.Sockaddr) netip.Addr {
	switch s := s.(type) {
	case *syscall.SockaddrInet4:
		return netip.AddrFrom4(s.Addr)
	case *syscall.SockaddrInet6:
		return netip.AddrFrom16(s.Addr)
	}
	return netip.Addr{}
}

// interrupt makes read fail from now on, where it would wait. Unlike the other methods it may be called during a read.
func (p *udpPort) interrupt() { _, _ = unix.Write(p.stop, binary.NativeEndian.AppendUint64(nil, 1)) } // which cannot fail

func (p *udpPort) Close() { _, _ = unix.Close(p.socket), unix.Close(p.stop) }
