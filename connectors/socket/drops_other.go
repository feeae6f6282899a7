//go:build !linux

package socket

import "net"

// Only Linux tells of the datagrams that it has dropped.

const controlBytes = 0

func countDrops(*net.UDPConn) {}

func dropsIn([]byte) uint32 { return 0 }
