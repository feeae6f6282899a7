package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/paho"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/streamsql/streamsql/connectors/mqtt/mqtttest"
	"github.com/streamsql/streamsql/connectors/nats/natstest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Each of these benchmarks takes turns at a bare client, which only counts or sends messages, and at a run of the binary, start and all.

const (
	clickLayout    = `{"id":%d,"user":"user-%d","page":"/products/%d"}`
	clickProto     = `syntax = "proto3"; message Click { int64 id = 1; string user = 2; string page = 3; }`
	clickColumns   = `format => 'json', columns => 'id BIGINT, page STRING'`
	generateClicks = `CREATE TABLE out (id BIGINT, "user" STRING, page STRING) WITH ('format' = 'json', %s);
		INSERT INTO out SELECT n, 'user-' || n %% 100003, '/products/' || n %% 1000 FROM generate(rows => %d)`
)

func clicks(n int) []string {
	payloads := make([]string, n)
	for i := range payloads {
		payloads[i] = fmt.Sprintf(clickLayout, i, i%100_003, i%1000)
	}
	return payloads
}

func clickInProtobuf(click string) string {
	var c struct {
		ID         uint64
		User, Page string
	}
	st.Must(0, json.Unmarshal([]byte(click), &c))
	id := protowire.AppendVarint([]byte{0x08}, c.ID)
	return string(protowire.AppendString(append(protowire.AppendString(append(id, 0x12), c.User), 0x1a), c.Page))
}

// aggregateOf is a query that ends once it has so many rows of a source.
func aggregateOf(source string, rows int) string {
	return fmt.Sprintf("SELECT page, max(id) FROM (SELECT * FROM %s LIMIT %d) GROUP BY page", source, rows)
}

// compareRates calls before ahead of each turn, and does not count its time.
func compareRates(b *testing.B, messages int, before func(), bare func(), args func() []string) {
	var bareTime, sqlTime time.Duration
	timed := func(run func()) time.Duration {
		before()
		began := time.Now()
		run()
		return time.Since(began)
	}
	for b.Loop() {
		bareTime += timed(bare)
		sqlTime += timed(func() { runBinary(b, args()...) })
	}
	b.ReportMetric(float64(b.N*messages)/bareTime.Seconds(), "bare-msg/s")
	b.ReportMetric(float64(b.N*messages)/sqlTime.Seconds(), "sql-msg/s")
	b.ReportMetric(100*bareTime.Seconds()/sqlTime.Seconds(), "%-of-bare")
}

func runBinary(b *testing.B, args ...string) {
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "streamsql", append(args, "--emit", "final", "--batch-interval", "50ms")...) // or the last rows would wait for a tick
	if cmd.Stdout, cmd.Stderr = io.Discard, &stderr; cmd.Run() != nil {
		b.Error(stderr.String())
	}
}

func BenchmarkJetStream(b *testing.B) {
	const messages = 1_000_000
	server, payloads := natstest.Start(b), clicks(messages)
	server.Stream(jetstream.StreamConfig{Name: "in"})
	server.Store("in", payloads...)
	consume := func(messages int, open func(jetstream.JetStream) (jetstream.Consumer, error), each func(jetstream.Msg)) {
		server.With(func(js jetstream.JetStream) {
			n, done := 0, make(chan struct{})
			defer st.Must(st.Must(open(js)).Consume(func(m jetstream.Msg) {
				each(m)
				if n++; n == messages {
					close(done)
				}
			}, jetstream.PullMaxMessages(16_384))).Stop()
			<-done
		})
	}
	inOrder := func(stream string) func() {
		return func() {
			consume(messages, func(js jetstream.JetStream) (jetstream.Consumer, error) {
				return js.OrderedConsumer(b.Context(), stream, jetstream.OrderedConsumerConfig{})
			}, func(jetstream.Msg) {})
		}
	}
	query := aggregateOf(fmt.Sprintf("nats('%s', 'in', %s)", server.Addr, clickColumns), messages)
	b.Run("read", func(b *testing.B) {
		compareRates(b, messages, func() {}, inOrder("in"), func() []string { return []string{"-e", query} })
	})
	b.Run("read with a checkpoint", func(b *testing.B) {
		compareRates(b, messages, func() {}, inOrder("in"), func() []string { return []string{"-e", query, "--checkpoint", b.TempDir()} })
	})
	b.Run("read Protobuf with a checkpoint", func(b *testing.B) {
		server.Stream(jetstream.StreamConfig{Name: "protobuf"})
		server.Store("protobuf", xslices.Map(payloads, clickInProtobuf)...)
		proto := filepath.Join(b.TempDir(), "click.proto")
		st.Must(0, os.WriteFile(proto, []byte(clickProto), 0o600))
		query := aggregateOf(fmt.Sprintf("nats('%s', 'protobuf', proto => '%s')", server.Addr, proto), messages)
		compareRates(b, messages, func() {}, inOrder("protobuf"), func() []string { return []string{"-e", query, "--checkpoint", b.TempDir()} })
	})
	b.Run("read through a consumer", func(b *testing.B) {
		const messages = messages / 5
		query := aggregateOf(fmt.Sprintf("nats('%s', 'in', consumer => 'c', %s)", server.Addr, clickColumns), messages)
		compareRates(b, messages, func() {
			server.With(func(js jetstream.JetStream) { _ = js.DeleteConsumer(b.Context(), "in", "c") }) // at first there is none
		}, func() {
			consume(messages, func(js jetstream.JetStream) (jetstream.Consumer, error) {
				return js.CreateConsumer(b.Context(), "in", jetstream.ConsumerConfig{Durable: "c", MaxAckPending: 65_536})
			}, func(m jetstream.Msg) { _ = m.Ack() }) // which fails for those that come after the last
		}, func() []string { return []string{"-e", query, "--checkpoint", b.TempDir()} })
	})
	b.Run("write", func(b *testing.B) {
		const messages = messages / 5
		compareRates(b, messages, func() {
			server.With(func(js jetstream.JetStream) { _ = js.DeleteStream(b.Context(), "out") }) // at first there is none
			server.Stream(jetstream.StreamConfig{Name: "out"})
		}, func() {
			server.With(func(js jetstream.JetStream) {
				for i, p := range payloads[:messages] {
					st.Must(js.PublishAsync("out", []byte(p), jetstream.WithMsgID(fmt.Sprintf("%022d", i)), jetstream.WithStallWait(patience)))
				}
				<-js.PublishAsyncComplete()
			})
		}, func() []string {
			return []string{"-e", fmt.Sprintf(generateClicks, "'connector' = 'nats', 'subject' = 'out', 'address' = '"+server.Addr+"'", messages)}
		})
	})
}

func BenchmarkMQTT(b *testing.B) {
	const messages = 40_000
	broker, payloads := mqtttest.Start(b), clicks(messages)
	b.Run("read with a checkpoint", func(b *testing.B) {
		var id int
		compareRates(b, messages, func() {
			id++
			broker.Subscribe(fmt.Sprint("reader", id), fmt.Sprint("in", id))
			broker.Publish(fmt.Sprint("in", id), payloads...)
		}, func() {
			n, done := 0, make(chan struct{})
			broker.With(fmt.Sprint("reader", id), func(*paho.Publish) {
				if n++; n == messages {
					close(done)
				}
			}, func(*paho.Client) { <-done })
		}, func() []string {
			source := fmt.Sprintf("mqtt('%s', 'in%d', client_id => 'reader%[2]d', %s)", broker.Addr, id, clickColumns)
			return []string{"-e", aggregateOf(source, messages), "--checkpoint", b.TempDir()}
		})
	})
	b.Run("write", func(b *testing.B) {
		compareRates(b, messages, func() {}, func() { broker.Publish("out", payloads...) }, func() []string {
			return []string{"-e", fmt.Sprintf(generateClicks, "'connector' = 'mqtt', 'topic' = 'out', 'address' = '"+broker.Addr+"'", messages)}
		})
	})
}

// compareUnderFlood is compareRates for messages that nothing keeps, and that are therefore sent without end.
func compareUnderFlood(b *testing.B, messages int, send func(), bare func(), source string) {
	ctx, stop := context.WithCancel(b.Context())
	var flooding sync.WaitGroup
	defer flooding.Wait()
	defer stop()
	flooding.Go(func() {
		for ctx.Err() == nil {
			send()
		}
	})
	compareRates(b, messages, func() {}, bare, func() []string { return []string{"-e", aggregateOf(source, messages)} })
}

func BenchmarkCoreNATS(b *testing.B) {
	const messages = 2_000_000
	server, payloads := natstest.Start(b), clicks(messages)
	b.Run("read", func(b *testing.B) {
		compareUnderFlood(b, messages, func() { server.Publish("in", payloads[:100_000]...) }, func() {
			server.With(func(js jetstream.JetStream) {
				n, done := 0, make(chan struct{})
				st.Must(js.Conn().Subscribe("in", func(*nats.Msg) {
					if n++; n == messages {
						close(done)
					}
				}))
				<-done
			})
		}, fmt.Sprintf("nats('%s', 'in', %s)", server.Addr, clickColumns))
	})
	b.Run("write", func(b *testing.B) {
		compareRates(b, messages, func() {}, func() {
			server.With(func(js jetstream.JetStream) {
				var payload []byte
				for i := range messages { // making a message costs about as much as sending it
					payload = fmt.Appendf(payload[:0], clickLayout, i, i%100_003, i%1000)
					st.Must(0, js.Conn().Publish("out", payload))
				}
			})
		}, func() []string {
			return []string{"-e", fmt.Sprintf(generateClicks, "'connector' = 'nats', 'subject' = 'out', 'address' = '"+server.Addr+"'", messages)}
		})
	})
}

func BenchmarkUDP(b *testing.B) {
	const messages = 300_000
	address, payloads := testenv.FreeAddr(b), clicks(1000)
	compareUnderFlood(b, messages, func() { sendDatagrams(address, payloads...) }, func() {
		conn, buffer := st.Must(net.ListenPacket("udp", address)).(*net.UDPConn), make([]byte, 1<<16)
		defer conn.Close()
		for range messages {
			st.Must(conn.Read(buffer))
		}
	}, fmt.Sprintf("listen('udp://%s', %s)", address, clickColumns))
}
