package attach

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const socketName = "socket"

// inFolder calls use with a path to a folder that is short enough for a socket's address, which has about 100 bytes.
func inFolder(dir string, use func(dir string) error) error {
	const longest = 64
	if len(dir) <= longest {
		return use(dir)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	short := fmt.Sprint("/proc/self/fd/", folder.Fd())
	if _, err := os.Stat(short); err != nil { // the system has no such paths
		short = dir
	}
	return use(short)
}

// Listen makes the socket of a workspace whose lock the caller holds. Closing the listener removes it.
func Listen(workspace string) (net.Listener, error) {
	var socket *net.UnixListener
	err := inFolder(workspace, func(dir string) error {
		private, err := os.MkdirTemp(dir, "."+socketName) // where nobody else can connect before its mode is set
		if err != nil {
			return err
		}
		defer os.RemoveAll(private)
		draft := filepath.Join(private, socketName)
		if socket, err = net.ListenUnix("unix", &net.UnixAddr{Name: draft}); err != nil {
			return err
		}
		socket.SetUnlinkOnClose(false)
		if err = cmp.Or(os.Chmod(draft, 0o600), os.Rename(draft, filepath.Join(dir, socketName))); err != nil {
			_ = socket.Close()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make the socket of the workspace %s: %w", workspace, err)
	}
	return listener{socket, filepath.Join(workspace, socketName)}, nil
}

type listener struct {
	net.Listener
	path string
}

func (l listener) Close() error {
	_ = os.Remove(l.path) // one that is left refuses connections, and the next server replaces it
	return l.Listener.Close()
}

// Dial returns a connection to the server that holds a workspace, or nil if none does.
func Dial(workspace string) (socket net.Conn) {
	_ = inFolder(workspace, func(dir string) (err error) { // opening the workspace will meet any fault of the folder's
		socket, err = net.Dial("unix", filepath.Join(dir, socketName))
		return err
	})
	return socket
}
