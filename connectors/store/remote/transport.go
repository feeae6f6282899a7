package remote

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// stallTimeout is how long a connection may pass no bytes.
	stallTimeout = time.Minute
)

// Transport carries every table's requests, so that they share connections. It speaks
// HTTP/1.1 alone, since ranges arrive faster on a connection each.
var Transport = sync.OnceValue(func() http.RoundTripper {
	dialer := &net.Dialer{Timeout: connectTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		host, _, _ := net.SplitHostPort(address)
		return refuseMetadata(host)
	}}
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			if err := refuseMetadata(r.URL.Hostname()); err != nil { // a proxy would dial it for us
				return nil, err
			}
			return http.ProxyFromEnvironment(r)
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn}, nil
		},
		TLSHandshakeTimeout: connectTimeout, MaxIdleConnsPerHost: MaxRequests, IdleConnTimeout: stallTimeout / 4,
		DisableCompression: true, // offsets count stored bytes
	}
})

// refuseMetadata keeps a URL, a redirect or a name from leading to where clouds hand out a machine's credentials.
func refuseMetadata(host string) error {
	address, _ := netip.ParseAddr(host) // a name is in no range, and is checked once it is resolved
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address.Unmap().WithZone("")) }
	if slices.ContainsFunc([]string{"169.254.169.0/24", "169.254.170.0/24", "fd00:ec2::/64", "100.100.100.200/32"}, within) {
		return Errorf(nil, "it leads to an instance-metadata address, which is never read as a table")
	}
	return nil
}

// watchedConn fails once it stalls, however long a transfer that moves may take.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // a closed connection fails the read too
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(p)
}

// ReadRange fills data from the answer to a request for that range of an object. Since not
// every server heeds a request's conditions, it checks the answer's version and range.
func ReadRange(o Object, offset int64, data []byte, version string, header http.Header, body io.Reader) error {
	got := header.Get("Content-Range")
	switch whole := got == "" && header.Get("Content-Length") == fmt.Sprint(len(data)) && int64(len(data)) == o.Size; {
	case version != o.Version, got != "" && !strings.HasSuffix(got, fmt.Sprint("/", o.Size)):
		return ErrChanged
	case !whole && got != fmt.Sprintf("bytes %d-%d/%d", offset, offset+int64(len(data))-1, o.Size):
		return Errorf(nil, "the server sent other bytes than the range that was asked for; download the file, and read the copy")
	}
	if _, err := io.ReadFull(body, data); err != nil {
		return NetworkError(err, "check the network")
	}
	return nil
}
