package mqtt

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/paho"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message/messagetest"
	"github.com/streamsql/streamsql/connectors/mqtt/mqtttest"
	"github.com/streamsql/streamsql/connectors/sinktest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
)

type fixture struct {
	*messagetest.Fixture
	broker *mqtttest.Broker
}

func newFixture(t *testing.T, config ...string) fixture {
	broker := mqtttest.Start(t, config...)
	return fixture{&messagetest.Fixture{T: t, Connector: Connector(), Addr: broker.Addr}, broker}
}

func TestSourcePassesTheSuite(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "max_inflight_messages 1000")
	st.Run(t, f.LiveSubject(f.broker.Publish))
}

func TestSinkPassesTheSuite(t *testing.T) {
	t.Parallel()
	sinktest.Run(t, sinktest.Subject{Plain: func(t *testing.T) sinktest.Target {
		f := newFixture(t)
		f.broker.Record("t")
		return sinktest.Target{
			Writer: func(env connectors.Env) connectors.Writer { f.Env = env; return f.Writer(st.Schema(2), "t") },
			Rows:   func() []string { _, payloads := f.broker.Read(); return messagetest.Rows(payloads) },
			Stall:  f.broker.Freeze,
		}
	}})
}

func TestMetadataAndRetainedMessages(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	st.Must(f.Commit(f.Sink(st.Schema(2), "t retain=true"), 1, st.Change(1, 1, "old"), st.Change(1, 2, "kept")))
	r := st.Must(st.Resume(t, f.Lines("t/#"), st.Checkpoint{}, 0, 1, 3))
	f.broker.With("", nil, func(client *paho.Client) {
		st.Must(client.Publish(t.Context(), &paho.Publish{Topic: "t/a", Properties: &paho.PublishProperties{User: paho.UserProperties{{Key: "k", Value: "v"}}}}))
	})
	f.Expect(r, "[2,kept, t, {}]", "[, t/a, {k=v}]")
	from := st.Must(r.Checkpoint())
	r.Stop()
	r = st.Must(st.Resume(t, f.Lines("t/#"), from))
	f.broker.Publish("t", "new")
	f.Expect(r, "[new]")
}

func TestAcknowledgesOnlyWhatIsLogged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	r := st.Must(st.Resume(t, f.Lines("t"), st.Checkpoint{}))
	f.broker.Publish("t", "logged")
	f.Expect(r, "[logged]")
	from := st.Must(r.Checkpoint())
	f.broker.Publish("t", "received")
	r.Stop()
	f.broker.Publish("t", "queued")
	f.broker.Down()
	f.broker.Up()
	f.Expect(st.Must(st.Resume(t, f.Lines("t"), from)), "[received]", "[queued]")
}

func TestOnlyACheckpointTakesANamedSession(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.broker.Subscribe("job", "t", "former")
	f.broker.Publish("former", "of another table")
	f.broker.Publish("t", "a")
	glance := st.Must(st.Start(t, f.Lines("t client_id=job")))
	f.broker.Publish("t", "b")
	f.Expect(glance, "[b]")
	f.Expect(st.Must(st.Resume(t, f.Lines("t client_id=job"), st.Checkpoint{})), "[a]", "[b]")
}

func TestSharedSubscription(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	r := st.Must(st.Start(t, f.Lines("$$share/g/t/+"))) // the first $ is the fixture's
	f.broker.Publish("t/a", "x")
	f.Expect(r, "[x]")
}

func TestOutlastsTheBroker(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	r, sink := st.Must(st.Start(t, f.Lines("t"))), f.Sink(st.Schema(2), "t")
	f.broker.Down()
	f.Hear("; trying again")
	f.broker.Up()
	st.Must(f.Commit(sink, 1, st.Change(1, 1, "a")))
	f.Expect(r, "[1,a]")

	f = newFixture(t)
	r = st.Must(st.Start(t, f.Lines("t")))
	f.broker.Kill()
	f.broker.Up()
	f.Hear("mqtt t: the broker no longer has the session")
	f.Hear("mqtt t: working again")
	f.broker.Publish("t", "b")
	f.Expect(r, "[b]")
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	st.Must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestRefusesRows(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "max_packet_size 1000", "message_size_limit 500", "acl_file "+writeFile(t, "topic readwrite t/#\ntopic readwrite end\ntopic write none\n"))
	f.broker.Record("t/#")
	st.WantRows(t, st.Must(f.Commit(f.Sink(st.Schema(2), "t"), 1, st.Change(1, 1, strings.Repeat("x", 1500)), st.Change(1, 2, strings.Repeat("x", 700)), st.Change(1, 3, "x"))),
		"mqtt t cannot take the row: its message has 1502 bytes, and the broker takes packets of at most 1000",
		"mqtt t cannot take the row: the broker refuses its message (packet too large)")
	st.WantRows(t, st.Must(f.Commit(f.Sink(messagetest.Routed("topic"), "t/+"), 1, st.Change(1, 4, "t/#"), st.Change(1, 5, "t/a/b"), st.Change(1, 6, "t/b"))),
		`mqtt t/+ cannot take the row: "t/#" is no topic to which a message can be sent`,
		`mqtt t/+ cannot take the row: the topic "t/a/b" does not match the table's; widen that with a wildcard`)
	topics, payloads := f.broker.Read()
	st.WantRows(t, append(topics, payloads...), "t", "t/b", "3,x", "6")
	_, err := f.Commit(f.Sink(st.Schema(2), "closed"), 1, st.Change(1, 1, "x"))
	st.WantError(t, err, "mqtt closed: the broker refuses a message (not authorized)")
	_, err = st.Must(f.Call(st.Schema(1), "t")).Writer()
	st.WantError(t, err, `option "format" is needed for writing`)
	_, err = st.Must(f.Call(st.Schema(2), "t/# format=csv")).Writer()
	st.WantError(t, err, "mqtt t/#: a message cannot be sent to a wildcard; name one topic, or give each row's in a column topic STRING METADATA")
}

// answering returns the address of a server that sends one client some bytes.
func answering(t *testing.T, answer string) string {
	listener := st.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, answer)
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return listener.Addr().String()
}

func TestLogins(t *testing.T) {
	t.Parallel()
	const ann = "ann:$7$101$ibuZ1YNC7KnkhMwB$zVtEYsSYFhm7XmbUkUuBRUNtoqO47IPI4oiguiV/3Bmqv6kNuSJ3lIb5w1FJDlxJCv5SakpAp903x3GHk8PEow==" // hunter2
	identity := writeFile(t, string(testenv.SelfSigned(t)))
	f := newFixture(t, "certfile "+identity, "keyfile "+identity, "cafile "+identity, "require_certificate true", "password_file "+writeFile(t, ann))
	host, trusted := f.Addr, " ca_file="+identity+" key_file="+identity
	for arguments, want := range map[string]string{
		host + " t username=ann password=hunter2" + trusted:                                "",
		"mqtts://" + testenv.FreeAddr(t) + ",mqtts://ann:hunter2@" + host + " t" + trusted: "",
		host + " t username=ann password=hunter3" + trusted:                                "mqtt t: the broker refuses the login",
		"mqtts://ann:hunter2@" + host + " t":                                               "the certificate of " + host + " is not trusted",
		"mqtt://" + host + " t" + trusted:                                                  "has mqtt://, which is without TLS",
		host + " t ca_file=gone":                                                           `option "ca_file" names a file that cannot be read`,
		answering(t, "\x20\x02\x00\x01") + " t":                                            "does not answer as a broker of MQTT 5 does",
		answering(t, "INFO {}\r\n") + " t":                                                 "does not answer as a broker of MQTT 5 does",
		answering(t, "\x20\x03\x00\x00\x00\x90\x04\x00\x01\x00\x87") + " t":                "the broker refuses the subscription (not authorized)",
		host + " a/#/b": "must be levels with slashes between them",
	} {
		f.Addr = ""
		table, err := st.Readable(f.Call(connectors.Schema{}, arguments+" format=raw"))
		if err == nil {
			_, err = st.Start(t, table)
		}
		if st.WantError(t, err, want); err != nil && strings.Contains(err.Error(), "hunter") {
			t.Errorf("%v shows a password", err)
		}
	}
}
