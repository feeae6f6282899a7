package socket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/stream"
	"github.com/streamsql/streamsql/engine"
)

var (
	listenAddress = option.New(option.Spec{Name: "address", Required: true, Doc: "Where to listen. A port alone is on `127.0.0.1`."},
		"a port, or host:port, which tcp:// or udp:// may precede", parseListenAddress)
	maxConnections = option.Int(option.Spec{
		Name: "max_connections", Default: "1024", Doc: "How many clients are read at once. More wait their turn.",
	}, 1, 1<<16)
)

// BindAddress declares an option that says where to listen.
func BindAddress(spec option.Spec) option.Option[string] {
	return option.New(spec, "a port, or host:port", parseBindAddress)
}

// parseBindAddress takes every interface only if asked to by name, as with 0.0.0.0.
func parseBindAddress(text string) (string, bool) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, number, _ := net.SplitHostPort(text)
	return parseAddress(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), number))
}

// parseListenAddress keeps the scheme of UDP.
func parseListenAddress(text string) (string, bool) {
	if rest, ok := strings.CutPrefix(text, udpScheme); ok {
		address, ok := parseBindAddress(rest)
		return udpScheme + address, ok
	}
	return parseBindAddress(strings.TrimPrefix(text, "tcp://"))
}

func listenOptions() []option.Spec {
	return []option.Spec{listenAddress.Spec, maxConnections.Spec, records.FormatOption("Inferred unless given.").Spec}
}

// Listener declares listen().
func Listener() connectors.Connector {
	keeper, datagramKeeper := new(stream.Keeper), new(message.Keeper)
	return connectors.Connector{
		Function: "listen", Positional: []string{listenAddress.Name}, Options: listenOptions(),
		Identity: connectors.Identity{listenAddress.Name: connectors.Verbatim},
		New: func(req connectors.Request) (connectors.Table, error) {
			if given, _ := listenAddress.Find(req.Options); strings.HasPrefix(given.Value, udpScheme) {
				return newDatagramTable(req, datagramKeeper)
			}
			codec, err := BindListener(req, listenOptions())
			return connectors.Table{Reader: func() (engine.Table, error) {
				in := Listen(req.Env, "listen", listenAddress, codec.Values, func(listener net.Listener, notify func(string)) io.ReadCloser {
					return serve(listener, maxConnections.Of(codec.Values), req.SkipsBad, notify)
				})
				in.Keeper, in.Mixed = keeper, true
				return in.Table(req.Context, codec, records.Line, records.RecordText)
			}}, err
		},
	}
}

// BindListener checks the options of a table whose records come from many clients.
func BindListener(req connectors.Request, specs []option.Spec) (*records.Codec, error) {
	codec, err := records.Bind(req, specs, "")
	if err == nil && codec.GathersLines() {
		err = format.RecordStart.Errorf(codec.Values, "would join the lines of different clients; send each record as one line")
	}
	return codec, err
}

// Server serves an open port until it is closed. notify tells the user something about the port.
type Server func(listener net.Listener, notify func(message string)) io.ReadCloser

// Listen returns the stream that opens the port in an option, and serves it. Messages name the port only if it is no secret.
func Listen(env connectors.Env, label string, address option.Option[string], v option.Values, serve Server) stream.Stream {
	if !address.Given(v).Secret {
		label += " " + address.Of(v)
	}
	return stream.Stream{Label: label, Key: address.Of(v), Connect: func(ctx context.Context) (io.ReadCloser, error) {
		if err := env.CheckOnline(label); err != nil {
			return nil, err
		}
		listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", address.Of(v))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", label, cannotListen(err))
		}
		return serve(listener, func(message string) { env.Notify(label + ": " + message) }), nil
	}}
}

func cannotListen(err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return errors.New("the port is in use; stop what listens there, or choose another")
	}
	return fmt.Errorf("%w; name an address of this machine, and a port from 1024 up", connectors.Cause(err))
}
