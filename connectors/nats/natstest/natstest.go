// Package natstest gives a test a nats-server of its own, with JetStream.
package natstest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
)

// Server is a running server. Each method has a connection of its own, so the server may be restarted between them.
type Server struct{ *testenv.Daemon }

// Start starts a server with some more lines of configuration, or skips the test if nats-server is not installed.
func Start(t testing.TB, config ...string) Server {
	t.Helper()
	return Server{testenv.StartDaemon(t, "nats-server", "listen: {host}:{port}\njetstream {store_dir: \"{dir}\"}\n"+strings.Join(config, "\n"))}
}

// With calls a function with a connection.
func (s Server) With(use func(js jetstream.JetStream)) {
	conn := st.Must(nats.Connect(s.Addr, nats.NoReconnect()))
	defer conn.Close()
	use(st.Must(jetstream.New(conn)))
	st.Must(0, conn.Flush())
}

// Stream creates a stream of one subject, which is its name, and of those below it.
func (s Server) Stream(config jetstream.StreamConfig) {
	config.Subjects = []string{config.Name, config.Name + ".>"}
	s.With(func(js jetstream.JetStream) { st.Must(js.CreateStream(context.Background(), config)) })
}

// Store returns once a stream has some messages.
func (s Server) Store(subject string, payloads ...string) {
	s.With(func(js jetstream.JetStream) {
		for i, p := range payloads {
			if i%2000 == 1999 || i == len(payloads)-1 {
				st.Must(js.Publish(context.Background(), subject, []byte(p)))
			} else {
				st.Must(0, js.Conn().Publish(subject, []byte(p)))
			}
		}
	})
}

// Publish sends messages through core NATS.
func (s Server) Publish(subject string, payloads ...string) {
	s.With(func(js jetstream.JetStream) {
		for _, p := range payloads {
			st.Must(0, js.Conn().Publish(subject, []byte(p)))
		}
	})
}

// Read returns the subject and the payload of each message in a stream.
func (s Server) Read(name string) (subjects, payloads []string) {
	s.With(func(js jetstream.JetStream) {
		ctx := context.Background()
		stream := st.Must(js.Stream(ctx, name))
		consumer := st.Must(stream.CreateConsumer(ctx, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true}))
		if count := int(consumer.CachedInfo().NumPending); count > 0 {
			for m := range st.Must(consumer.Fetch(count, jetstream.FetchMaxWait(time.Minute))).Messages() {
				subjects, payloads = append(subjects, m.Subject()), append(payloads, string(m.Data()))
			}
		}
		st.Must(0, stream.DeleteConsumer(ctx, consumer.CachedInfo().Name))
	})
	return subjects, payloads
}
