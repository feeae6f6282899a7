package socket

import (
	"encoding/binary"
	"net"

	"golang.org/x/sys/unix"
)

// controlBytes has room for the one control message that a datagram comes with.
const controlBytes = 32

// countDrops has each datagram come with the number of those that the port has had no room for, once there are any.
func countDrops(conn *net.UDPConn) {
	if raw, err := conn.SyscallConn(); err == nil { // without the count, datagrams are read all the same
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RXQ_OVFL, 1) })
	}
}

func dropsIn(control []byte) uint32 {
	if len(control) < unix.CmsgLen(4) {
		return 0
	}
	return binary.NativeEndian.Uint32(control[unix.CmsgLen(0):])
}
