package pgwire

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/streamsql/streamsql/repl/pgwire/pgcatalog"
)

const (
	plainSCRAM = "SCRAM-SHA-256"
	boundSCRAM = "SCRAM-SHA-256-PLUS" // which also proves that nobody has put another certificate in between
	// maxLoginBytes bounds a message until the client has given its password.
	maxLoginBytes = 4 << 10
)

// login is what the server needs to check a client.
type login struct {
	scram   *scram.Server
	tls     *tls.Config          // or nil
	binding scram.ChannelBinding // zero without TLS, or if the certificate's signature names no hash
}

func newLogin(config Config) (*login, error) {
	const iterations = 4096 // as in PostgreSQL
	client, err := scram.SHA256.NewClient("", config.Password, "")
	if err != nil { // clients then use its bytes as they are
		client, _ = scram.SHA256.NewClientUnprepped("", config.Password, "")
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
	if err != nil {
		return nil, err
	}
	l := new(login)
	if cert := config.Certificate; cert != nil {
		l.tls = &tls.Config{Certificates: []tls.Certificate{*cert}, MinVersion: tls.VersionTLS12, NextProtos: []string{"postgresql"}}
		l.binding, _ = scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{cert.Leaf}})
	}
	l.scram, err = scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return stored, nil })
	return l, err
}

// start takes a connection up to its first ReadyForQuery.
func (c *conn) start() error {
	hello, err := c.negotiate()
	if err != nil {
		return err
	}
	var unknown []string
	for name := range hello.Parameters {
		if strings.HasPrefix(name, "_pq_.") {
			unknown = append(unknown, name)
		}
	}
	if hello.ProtocolVersion != pgproto3.ProtocolVersion30 || unknown != nil {
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: unknown})
	}
	if err := c.authenticate(); err != nil {
		return err
	}
	return c.welcome(hello.Parameters)
}

// welcome answers a client that has given its password.
func (c *conn) welcome(startup map[string]string) error {
	user := startup["user"]
	if err := c.server.register(c); err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationOk{})
	c.session.System = &pgcatalog.Catalog{
		Session: c.session, User: user, Database: cmp.Or(startup["database"], user), PID: c.pid,
		Settings: func() map[string]string { return c.settings },
	}
	if err := c.initSettings(startup); err != nil {
		return err
	}
	c.send(&pgproto3.BackendKeyData{ProcessID: c.pid, SecretKey: c.secret[:]})
	c.backend.SetMaxBodyLen(maxMessageBytes)
	c.setReadDeadline(0)
	return c.ready()
}

// negotiate reads up to the startup message. A request to cancel ends the connection instead.
func (c *conn) negotiate() (*pgproto3.StartupMessage, error) {
	config := c.server.login.tls
	for encrypted := false; ; {
		message, err := c.backend.ReceiveStartupMessage()
		if err != nil {
			return nil, c.receiveError(err)
		}
		switch m := message.(type) {
		case *pgproto3.CancelRequest:
			c.server.cancel(m.ProcessID, m.SecretKey)
			return nil, io.EOF
		case *pgproto3.StartupMessage:
			if config != nil && !encrypted {
				return nil, fatalf(invalidAuthorization, "this server needs TLS; connect with sslmode=require or verify-full")
			}
			return m, nil
		}
		_, wantsTLS := message.(*pgproto3.SSLRequest)
		if c.out = append(c.out, 'N'); wantsTLS && config != nil && !encrypted {
			c.out[0] = 'S'
		}
		upgrades := c.out[0] == 'S'
		if err := c.flush(); err != nil {
			return nil, err
		} else if upgrades { // whatever came in the clear behind the request goes with the old buffers
			c.use(tls.Server(c.socket, config))
			encrypted = true
		}
	}
}

func (c *conn) authenticate() error {
	l, mechanisms := c.server.login, []string{plainSCRAM}
	if l.binding.IsSupported() {
		mechanisms = []string{boundSCRAM, plainSCRAM}
	}
	message, err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, pgproto3.AuthTypeSASL)
	if err != nil {
		return err
	}
	first, ok := message.(*pgproto3.SASLInitialResponse)
	if !ok || !slices.Contains(mechanisms, first.AuthMechanism) {
		return fatalf(protocolViolation, "this server takes a password only by SCRAM-SHA-256")
	}
	conversation := l.scram.NewConversationWithChannelBinding(l.binding)
	challenge, err := conversation.Step(string(first.Data))
	if err != nil {
		return fatalf(protocolViolation, "SCRAM has failed: %v", err)
	}
	if message, err = c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, pgproto3.AuthTypeSASLContinue); err != nil {
		return err
	}
	if proof, ok := message.(*pgproto3.SASLResponse); ok {
		if signature, err := conversation.Step(string(proof.Data)); err == nil && conversation.Valid() {
			c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
			return nil
		}
	}
	return fatalf(invalidPassword, `password authentication failed; give the server's STREAMSQL_PASSWORD, or else the one in its workspace's file "password"`)
}

func (c *conn) ask(question pgproto3.BackendMessage, authType uint32) (pgproto3.FrontendMessage, error) {
	c.send(question)
	if err := cmp.Or(c.flush(), c.backend.SetAuthType(authType)); err != nil {
		return nil, err
	}
	answer, err := c.backend.Receive()
	return answer, c.receiveError(err)
}
