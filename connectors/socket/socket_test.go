package socket

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
)

func listen(t *testing.T) net.Listener {
	l := st.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { l.Close() })
	return l
}

func call(env connectors.Env, options ...string) (engine.Table, error) {
	return st.Readable(connectors.Registry{Connector()}.Call(env, "socket", connectors.Schema{}, st.Options(append(options, "format=raw")...)))
}

func TestSuite(t *testing.T) {
	st.Run(t, st.Subject{
		Counting: func(t *testing.T, rows int) engine.Table {
			l := listen(t)
			go func() {
				if conn, err := l.Accept(); err == nil {
					fmt.Fprint(conn, st.Lines("%d", rows))
					conn.Close()
				}
			}()
			return st.Must(call(connectors.Env{}, "hostname=127.0.0.1", fmt.Sprint("port=", l.Addr().(*net.TCPAddr).Port)))
		},
		Silent: func(t *testing.T) engine.Table { return st.Must(call(connectors.Env{}, listen(t).Addr().String())) },
	})
}

func TestCannotConnect(t *testing.T) {
	l := listen(t)
	address := l.Addr().String()
	_, err := st.Start(t, st.Must(call(connectors.Env{Offline: true}, address)))
	if !errors.Is(err, connectors.ErrOffline) {
		t.Errorf("offline: got %v", err)
	}
	l.Close()
	_, err = st.Start(t, st.Must(call(connectors.Env{}, address)))
	st.WantError(t, err, "cannot connect to socket "+address+": connection refused; start the server first, for example with: nc -lk ")
	_, err = st.Start(t, st.Must(call(connectors.Env{}, "$"+address)))
	if want := "cannot connect to socket: connection refused; start the server first"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestBadAddress(t *testing.T) {
	for options, want := range map[string]string{
		"": "socket('localhost:9999')", "9999": "must be host:port", "a:1 port=2": "already names the server", "port=0": "from 1 to 65535",
	} {
		_, err := call(connectors.Env{}, strings.Fields(options)...)
		st.WantError(t, err, want)
	}
}
