package message

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/outage"
)

// ConnectTimeout bounds each step of making a connection.
const ConnectTimeout = 10 * time.Second

var (
	username = option.Text(option.Spec{Name: "username", Secret: true, Doc: "The user name."})
	password = option.Text(option.Spec{Name: "password", Secret: true, Doc: "The user's password. Write it as `${env:NAME}`."})
	caFile   = option.Text(option.Spec{Name: "ca_file", Doc: "A PEM file of the certificate authorities to trust, instead of the system's."})
	keyFile  = option.Text(option.Spec{Name: "key_file", Doc: "A PEM file with the client's certificates and its unencrypted key."})
)

// Address is the option that names a protocol's servers.
type Address struct {
	option.Option[[]*url.URL]
	plain, secure scheme
}

type scheme struct{ name, port string }

// AddressOption declares an Address. plain and secure are the schemes of URLs without and with TLS, each with its port, as in "mqtts:8883".
func AddressOption(plain, secure string) (a Address) {
	a.plain.name, a.plain.port, _ = strings.Cut(plain, ":")
	a.secure.name, a.secure.port, _ = strings.Cut(secure, ":")
	spec := option.Spec{Name: "address", Aliases: []string{"url"}, Required: true, Doc: "The server, or several with commas between them."}
	a.Option = option.New(spec, fmt.Sprintf("host:port, which %s:// or %s:// may precede", a.plain.name, a.secure.name), a.parse)
	return a
}

func (a Address) parse(text string) (urls []*url.URL, ok bool) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); !strings.Contains(item, "://") {
			item = "//" + item
		}
		u, err := url.Parse(strings.TrimSuffix(item, "/"))
		if err != nil || u.Hostname() == "" || u.Path+u.RawQuery+u.Fragment != "" || !slices.Contains([]string{"", a.plain.name, a.secure.name}, u.Scheme) {
			return nil, false
		} else if _, whole := u.User.Password(); u.User != nil && (!whole || u.Scheme == "") { // which a message might not know to hide
			return nil, false
		}
		urls = append(urls, u)
	}
	return urls, true
}

// Options lists the Address, and the options that say how to log in.
func (a Address) Options() []option.Spec {
	return []option.Spec{a.Spec, username.Spec, password.Spec, caFile.Spec, keyFile.Spec}
}

// Server is how to reach a server, and who logs in.
type Server struct {
	// Hosts each have a port.
	Hosts          []string
	User, Password string

	table *Table
	tls   bool
	shown string
}

// ServerOf uses TLS if the address or a certificate asks for it. Unless the address says otherwise, it also does
// so to send another machine a password, or a token in one of the options given.
func (a Address) ServerOf(t *Table, tokens ...option.Spec) (Server, error) {
	v, urls := t.Values, a.Of(t.Values)
	s := Server{User: username.Of(v), Password: password.Of(v), table: t, tls: caFile.In(v) || keyFile.In(v), shown: "the server"}
	var plain, remote bool
	for _, u := range urls {
		if secret, ok := u.User.Password(); ok {
			s.User, s.Password = cmp.Or(s.User, u.User.Username()), cmp.Or(s.Password, secret)
		}
		s.tls, plain = s.tls || u.Scheme == a.secure.name, plain || u.Scheme == a.plain.name
		remote = remote || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()
	}
	if s.tls && plain {
		return s, a.Errorf(v, "has %s://, which is without TLS; write %s://, or leave out the certificates", a.plain.name, a.secure.name)
	}
	hasSecret := s.Password != "" || slices.ContainsFunc(tokens, func(token option.Spec) bool { return token.In(v) })
	usual := a.plain
	if s.tls = s.tls || hasSecret && remote && !plain; s.tls {
		usual = a.secure
	}
	for _, u := range urls {
		s.Hosts = append(s.Hosts, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usual.port)))
	}
	if !a.Given(v).Secret {
		s.shown = strings.Join(s.Hosts, ", ")
	}
	return s, nil
}

// TLS reads the certificates that the options name. It returns nil if the connection is plain.
func (s Server) TLS() (*tls.Config, error) {
	if !s.tls {
		return nil, nil
	}
	config, v := &tls.Config{MinVersion: tls.VersionTLS12}, s.table.Values
	if caFile.In(v) {
		text, err := s.table.ReadFile(caFile, v)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, cmp.Or(err, caFile.Errorf(v, "holds no certificate in PEM"))
		}
	}
	if keyFile.In(v) {
		text, err := s.table.ReadFile(keyFile, v)
		pair, invalid := tls.X509KeyPair(text, text)
		if config.Certificates = append(config.Certificates, pair); invalid != nil {
			return nil, cmp.Or(err, keyFile.Errorf(v, "must give a certificate and its unencrypted key, both in PEM"))
		}
	}
	return config, nil
}

// Dial opens a plain connection to one host.
func Dial(ctx context.Context, host string) (net.Conn, error) {
	return (&net.Dialer{Timeout: ConnectTimeout}).DialContext(ctx, "tcp", host)
}

// Failed describes a failure of a connection, without any address that is secret. Only one of a certificate is not transient.
func (s Server) Failed(err error) error {
	cause := outage.Cause(err)
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		cause = "it is for another host"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted (%s); check the address, or name its authority with ca_file", s.shown, cause)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		cause = "it has closed the connection"
	}
	if s.tls {
		return &outage.Transient{Cause: fmt.Errorf("%s, over TLS: %s", s.shown, cause)}
	}
	return &outage.Transient{Cause: fmt.Errorf("%s: %s", s.shown, cause)}
}
