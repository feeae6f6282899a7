package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/streamsql/streamsql/connectors/mqtt/mqtttest"
	"github.com/streamsql/streamsql/connectors/nats/natstest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine/xslices"
)

var messageKills = flag.Int("message-kills", 4, "how often each test of NATS, MQTT and UDP kills")

func TestInvoicesInProtobuf(t *testing.T) {
	t.Parallel()
	server, state := natstest.Start(t), t.TempDir()
	server.Stream(jetstream.StreamConfig{Name: "orders"})
	server.Stream(jetstream.StreamConfig{Name: "invoices"})
	for _, order := range []string{"\x08\x01\x12\x02de\x1a\x02\x10\x05\x1a\x02\x10\x07", "\x08\x02\x12\x02fr\x1a\x02\x10\x03"} {
		server.Store("orders", order)
		cmd := command(t, "-f", "examples/invoices.sql", "--var", "server="+server.Addr, "--checkpoint", state, "--once")
		cmd.Dir = "../.."
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	subjects, invoices := server.Read("invoices")
	st.WantRows(t, append(subjects, invoices...), "invoices.de", "invoices.fr", "\x08\x01\x10\x0c", "\x08\x02\x10\x03")
}

func TestHotSensorsRaiseAlarms(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Start(t)
	broker.Record("alarms/#")
	s := serve(t, example("hot-sensors.sql"), nil, "--var", "broker="+broker.Addr)
	s.until(func() []string { // what is sent before it has subscribed is lost
		broker.Publish("sensors/attic/heat", `{"celsius": 21}`, `{"celsius": 31.5}`)
		topics, alarms := broker.Read()
		return slices.Concat(slices.Compact(slices.Clone(topics)), slices.Compact(slices.Clone(alarms)))
	}, "alarms/attic", `{"celsius":31.5}`)
	s.stop(syscall.SIGTERM)
}

// sendDatagrams does not mind that nothing listens.
func sendDatagrams(address string, datagrams ...string) {
	conn, to := st.Must(net.ListenPacket("udp", "127.0.0.1:0")), st.Must(net.ResolveUDPAddr("udp", address))
	defer conn.Close()
	for _, d := range datagrams {
		st.Must(conn.WriteTo([]byte(d), to))
	}
}

func TestSyslogErrorsOverUDP(t *testing.T) {
	t.Parallel()
	address, done := testenv.FreeAddr(t), make(chan struct{})
	defer close(done)
	p := start(t, "-f", example("syslog-errors.sql"), "--var", "address="+address, "--batch-interval", "10ms", "--format", "csv")
	go func() {
		for {
			sendDatagrams(address, "<14>Mar  1 08:00:00 web cron[7]: done", "<11>Mar  1 08:00:01 web sshd[8]: no space left")
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	p.await("sender,app,message\n127.0.0.1,sshd,no space left\n")
	check(t, p.Process.Signal(os.Interrupt))
	check(t, p.Wait())
}

// orderBook sends numbered orders to a job, and kills it.
type orderBook struct {
	dice *rand.Rand
	sent []string
	send func(ids []string)
}

func newOrderBook(send func(ids []string)) *orderBook {
	return &orderBook{dice: rand.New(rand.NewPCG(1, 0)), send: send}
}

func (b *orderBook) order(bursts int) {
	for range bursts {
		from := len(b.sent)
		for range 1 + b.dice.IntN(40) {
			b.sent = append(b.sent, strconv.Itoa(len(b.sent)+1))
		}
		b.send(b.sent[from:])
	}
}

// killOften kills a job at any moment, and before every third time restarts its server. It returns all of the job's standard error.
func (b *orderBook) killOften(start func() *service, settle func(*service), restartServer func()) (stderr string) {
	for kill := range *messageKills {
		s := start()
		if kill%3 != 1 {
			b.order(1)
			settle(s) // so that it has connected
		}
		if b.order(1 + b.dice.IntN(30)); kill%3 == 2 {
			restartServer()
			b.order(1 + b.dice.IntN(30))
		}
		time.Sleep(time.Duration(b.dice.IntN(15_000)) * time.Microsecond) // the kill's moment, which nothing depends on
		stderr += s.stop(syscall.SIGKILL)
	}
	s := start()
	b.order(1)
	settle(s)
	return stderr + s.stop(syscall.SIGTERM)
}

func TestJetStreamLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	server, state := natstest.Start(t), t.TempDir()
	for _, name := range []string{"orders", "journal", "counts"} {
		server.Stream(jetstream.StreamConfig{Name: name})
	}
	asProtobuf := func(id string) string {
		return string(protowire.AppendVarint([]byte{0x08}, st.Must(strconv.ParseUint(id, 10, 64))))
	}
	book := newOrderBook(func(ids []string) {
		server.Store("orders.draft", asProtobuf("1"))
		server.Store("orders.paid", xslices.Map(ids, asProtobuf)...)
	})
	settle := func(s *service) {
		s.until(func() []string { _, journal := server.Read("journal"); return journal }, xslices.Map(book.sent, asProtobuf)...)
		s.until(func() []string { _, changes := server.Read("counts"); return liveCounts(changes) }, fmt.Sprint(len(book.sent), " 1"))
	}
	stderr := book.killOften(func() *service {
		return serve(t, restartScripts+"/nats-to-nats.sql", []string{"SERVER=" + server.Addr},
			append(variedSettings(book.dice), "--checkpoint", state, "--var", "proto="+example("order.proto"))...)
	}, settle, func() { server.Kill(); server.Up() })
	wantUnsaid(t, server.Addr, stderr, state)
}

// liveCounts returns each row that some changes leave, with its weight.
func liveCounts(changes []string) (rows []string) {
	weights := map[int]int{}
	for _, change := range changes {
		var event struct{ Before, After *struct{ N int } }
		if st.Must(0, json.Unmarshal([]byte(change), &event)); event.After != nil {
			weights[event.After.N]++
		} else {
			weights[event.Before.N]--
		}
	}
	for n, weight := range weights {
		if weight != 0 {
			rows = append(rows, fmt.Sprint(n, weight))
		}
	}
	return rows
}

// firstCopies leaves out each value that has come before.
func firstCopies(values []string) []string {
	seen := map[string]bool{}
	return xslices.Filter(values, func(v string) bool { defer func() { seen[v] = true }(); return !seen[v] })
}

func TestMQTTLosesNothing(t *testing.T) {
	t.Parallel()
	broker, state := mqtttest.Start(t), t.TempDir()
	broker.Record("journal")
	journal := func() []string { _, ids := broker.Read(); return ids }
	book := newOrderBook(func(ids []string) { broker.Publish("orders", ids...) })
	start := func(more ...string) *service {
		return serve(t, restartScripts+"/mqtt-to-mqtt.sql", []string{"SERVER=" + broker.Addr}, slices.Concat(variedSettings(book.dice), more, []string{"--checkpoint", state})...)
	}
	check(t, <-start("--once").exited) // which begins its session
	settle := func(s *service) { s.until(func() []string { return firstCopies(journal()) }, book.sent...) }
	stderr := book.killOften(func() *service { return start() }, settle, func() { broker.Down(); broker.Up() })
	wantUnsaid(t, broker.Addr, stderr, state)

	before, from := len(journal()), len(book.sent)
	t.Logf("%d of %d messages were repeated", before-from, from)
	for range 3 { // a stop repeats nothing
		s := start()
		book.order(1)
		settle(s)
		book.order(20)
		s.stop(syscall.SIGTERM)
	}
	check(t, <-start("--once").exited)
	st.WantRows(t, journal()[before:], book.sent[from:]...)
}

// checkAtMostOnce kills a job that archives the orders of a source which keeps none. Each order may be lost, but it
// is never repeated, it stays in its place once it has been archived, and the job takes new ones after each restart.
func checkAtMostOnce(t *testing.T, source string, send func(ids []string), restartServer func()) {
	state, folder := t.TempDir(), t.TempDir()
	archived := func() (ids []int) {
		for _, part := range st.Must(filepath.Glob(folder + "/part-*")) {
			ids = append(ids, xslices.Map(strings.Fields(string(st.Must(os.ReadFile(part)))), func(id string) int { return st.Must(strconv.Atoi(id)) })...)
		}
		return slices.Sorted(slices.Values(ids))
	}
	book, shown := newOrderBook(send), []int{}
	settle := func(s *service) {
		from := len(book.sent)
		s.until(func() []string {
			book.order(1)
			now := archived()
			if distinct := len(slices.Compact(slices.Clone(now))); distinct < len(now) || len(now) < len(shown) || !slices.Equal(now[:len(shown)], shown) {
				t.Fatalf("after %d orders were archived, %d are, of which %d differ", len(shown), len(now), distinct)
			}
			shown = now
			return []string{fmt.Sprint(len(now) > 0 && now[len(now)-1] > from)}
		}, "true")
	}
	var job *service
	book.killOften(func() *service {
		job = startService(t, command(t, append(variedSettings(book.dice), "--checkpoint", state, "--batch-interval", "10ms", "-e",
			fmt.Sprintf("COPY (SELECT line FROM %s) TO '%s' (format 'raw', roll_interval '10ms')", source, folder))...))
		return job
	}, settle, func() { restartServer(); settle(job) })
	t.Logf("%d of %d orders were archived", len(shown), len(book.sent))
}

func TestUDPKeepsWhatItHasShownAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	address := testenv.FreeAddr(t)
	checkAtMostOnce(t, "listen('udp://"+address+"', format => 'raw')", func(ids []string) { sendDatagrams(address, ids...) }, func() {})
}

func TestCoreNATSKeepsWhatItHasShownAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	checkAtMostOnce(t, "nats('"+server.Addr+"', 'orders', format => 'raw')", func(ids []string) { server.Publish("orders", ids...) }, func() { server.Kill(); server.Up() })
}

// TestNATSAtLeastOnce reads through a durable consumer and writes through core NATS, to a subject that a stream records.
// That is on a server which stays up, since core NATS promises nothing to a subscriber that is away.
func TestNATSAtLeastOnce(t *testing.T) {
	t.Parallel()
	source, sink, state := natstest.Start(t), natstest.Start(t), t.TempDir()
	source.Stream(jetstream.StreamConfig{Name: "orders", Retention: jetstream.WorkQueuePolicy})
	source.With(func(js jetstream.JetStream) {
		st.Must(js.CreateConsumer(t.Context(), "orders", jetstream.ConsumerConfig{Durable: "job", FilterSubject: "orders", AckWait: 300 * time.Millisecond}))
	})
	sink.Stream(jetstream.StreamConfig{Name: "journal"})
	book := newOrderBook(func(ids []string) { source.Store("orders", ids...) })
	journal := func() []string { _, ids := sink.Read("journal"); return ids }
	book.killOften(func() *service {
		return serve(t, restartScripts+"/consumer-to-core-nats.sql", nil,
			append(variedSettings(book.dice), "--checkpoint", state, "--var", "source="+source.Addr, "--var", "sink="+sink.Addr)...)
	}, func(s *service) {
		s.until(func() []string { return slices.Compact(slices.Sorted(slices.Values(journal()))) }, slices.Sorted(slices.Values(book.sent))...)
	}, func() { source.Kill(); source.Up() })
	t.Logf("%d of %d messages were repeated", len(journal())-len(book.sent), len(book.sent))
}

func TestOnceEndsOnAQuietTopic(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]func(t *testing.T) string{
		"core NATS": func(t *testing.T) string { return "nats('" + natstest.Start(t).Addr + "', 'quiet'" },
		"JetStream": func(t *testing.T) string {
			server := natstest.Start(t)
			server.Stream(jetstream.StreamConfig{Name: "quiet"})
			return "nats('" + server.Addr + "', 'quiet'"
		},
		"MQTT": func(t *testing.T) string { return "mqtt('" + mqtttest.Start(t).Addr + "', 'quiet'" },
		"UDP":  func(t *testing.T) string { return "listen('udp://" + testenv.FreeAddr(t) + "'" },
	} {
		for how, options := range map[string]string{"inferred": "", "declared": ", format => 'json', columns => 'n INT'"} {
			t.Run(name+" "+how, func(t *testing.T) {
				t.Parallel()
				output, err := command(t, "--once", "--format", "csv", "-e", "SELECT count(*) AS n FROM "+source(t)+options+")").Output()
				st.WantRows(t, []string{string(output), fmt.Sprint(err)}, "n\n0\n", "<nil>")
			})
		}
	}
}

func TestAStopBeforeTheFirstMessageIsNoFailure(t *testing.T) {
	t.Parallel()
	cmd := command(t, "-e", "SELECT * FROM listen('udp://"+testenv.FreeAddr(t)+"'); SELECT 'not reached'")
	said := transcript{t, bufio.NewReader(st.Must(cmd.StdoutPipe()))}
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	said.await("waiting for a message to take columns from\n")
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	st.WantRows(t, []string{string(st.Must(io.ReadAll(said))), fmt.Sprint(cmd.Wait())}, "", "<nil>")
}

func TestSuggestsAFieldOfAProtobufMessage(t *testing.T) {
	t.Parallel()
	output, err := command(t, "-e", fmt.Sprintf("SELECT * FROM listen('udp://%s', proto => '%s', message => 'Invoice', columns => 'cnets BIGINT')",
		testenv.FreeAddr(t), example("order.proto"))).CombinedOutput()
	if want := `there is no field "cnets" (known: order_id, cents); did you mean "cents"?`; err == nil || !strings.Contains(string(output), want) {
		t.Errorf("exit: %v; output: %s", err, output)
	}
}
