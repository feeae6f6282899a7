// Package socket reads the records that a TCP server sends, or that clients do.
package socket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"syscall"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/stream"
	"github.com/streamsql/streamsql/engine"
)

const dialTimeout = 10 * time.Second

var (
	address  = option.New(option.Spec{Name: "address", Doc: "The server, in place of `hostname` and `port`."}, "host:port", parseAddress)
	hostname = option.Text(option.Spec{Name: "hostname", Default: "localhost", Doc: "The server's name or IP address."})
	port     = option.Int(option.Spec{Name: "port", Doc: "The server's port."}, 1, math.MaxUint16)
)

func parseAddress(text string) (string, bool) {
	_, number, _ := net.SplitHostPort(text)
	n, err := strconv.ParseUint(number, 10, 16)
	return text, err == nil && n > 0
}

// Connector declares the socket connector, and socket().
func Connector() connectors.Connector {
	keeper := new(stream.Keeper)
	return connectors.Connector{
		Name: "socket", Function: "socket", Positional: []string{address.Name}, Options: options(),
		Identity: connectors.Identity{address.Name: connectors.Verbatim, hostname.Name: connectors.Verbatim, port.Name: connectors.Verbatim},
		New:      func(req connectors.Request) (connectors.Table, error) { return newTable(req, keeper) },
	}
}

func options() []option.Spec {
	return []option.Spec{address.Spec, hostname.Spec, port.Spec, records.FormatOption("Inferred unless given.").Spec}
}

func newTable(req connectors.Request, keeper *stream.Keeper) (connectors.Table, error) {
	codec, err := records.Bind(req, options(), "")
	if err != nil {
		return connectors.Table{}, err
	}
	s, err := serverOf(req, codec.Values)
	return connectors.Table{Reader: func() (engine.Table, error) {
		in := stream.Stream{Label: s.label(), Key: s.address, Connect: s.connect, Keeper: keeper}
		return in.Table(req.Context, codec, records.Line, records.RecordText)
	}}, err
}

type server struct {
	connectors.Env
	address string
	secret  bool
}

func serverOf(req connectors.Request, v option.Values) (server, error) {
	s := server{address: address.Of(v), Env: req.Env}
	s.secret = address.Given(v).Secret || hostname.Given(v).Secret || port.Given(v).Secret
	switch {
	case address.In(v) && (hostname.In(v) || port.In(v)):
		return s, address.Errorf(v, "already names the server; leave out hostname and port")
	case port.In(v):
		s.address = net.JoinHostPort(hostname.Of(v), strconv.FormatInt(port.Of(v), 10))
	case !address.In(v) && req.Table != "":
		return s, port.Errorf(v, "is needed, as in 'hostname' = 'localhost', 'port' = '9999'")
	case !address.In(v):
		return s, address.Errorf(v, "is needed, as in socket('localhost:9999')")
	}
	return s, nil
}

func (s server) label() string {
	if s.secret {
		return "socket"
	}
	return "socket " + s.address
}

func (s server) connect(ctx context.Context) (io.ReadCloser, error) {
	if err := s.CheckOnline(s.label()); err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", s.address)
	if err == nil {
		return conn, nil
	}
	next := "check the host and port"
	if errors.Is(err, syscall.ECONNREFUSED) {
		next = "start the server first"
		if _, number, _ := net.SplitHostPort(s.address); !s.secret {
			next += ", for example with: nc -lk " + number
		}
	}
	return nil, fmt.Errorf("cannot connect to %s: %w; %s", s.label(), connectors.Cause(err), next)
}
