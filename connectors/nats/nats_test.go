package nats

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/message/messagetest"
	"github.com/streamsql/streamsql/connectors/nats/natstest"
	"github.com/streamsql/streamsql/connectors/sinktest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine"
)

type fixture struct {
	*messagetest.Fixture
	server natstest.Server
}

func newFixture(t *testing.T, config ...string) fixture {
	server := natstest.Start(t, config...)
	return fixture{&messagetest.Fixture{T: t, Connector: Connector(), Addr: server.Addr}, server}
}

// withStream returns a fixture whose stream "s" has some messages.
func withStream(t *testing.T, config jetstream.StreamConfig, payloads ...string) fixture {
	t.Parallel()
	f := newFixture(t)
	config.Name = "s"
	f.server.Stream(config)
	f.server.Store("s", payloads...)
	return f
}

func (f fixture) resume(arguments string, from st.Checkpoint) *st.Reader {
	return st.Must(st.Resume(f.T, f.Lines(arguments), from))
}

// stop returns where a reader stands once it has caught up.
func (f fixture) stop(r *st.Reader) st.Checkpoint {
	defer r.Stop()
	f.Until("the end", func() bool { _, _, err := r.Next(); return err != nil || r.States() == "caught-up" })
	return st.Must(r.Checkpoint())
}

func TestStreamPassesTheSuite(t *testing.T) {
	t.Parallel()
	f, made := newFixture(t), map[int]bool{}
	counting := func(_ *testing.T, rows int) engine.Table {
		name := fmt.Sprint("s", rows)
		if !made[rows] {
			f.server.Stream(jetstream.StreamConfig{Name: name, Storage: jetstream.MemoryStorage})
			f.server.Store(name, messagetest.Counting(rows)...)
		}
		made[rows] = true
		return f.Table(st.Schema(1), name+" format=json")
	}
	st.Run(t, messagetest.Subject(counting))
}

func TestCorePassesTheSuite(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	st.Run(t, f.LiveSubject(f.server.Publish))
}

func TestCoreCountsWhatItHasNoRoomFor(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	r := st.Must(st.Start(t, f.Lines("s"), []int{}...))
	f.server.Publish("s", slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 50)...) // which the server can hold for a reader
	f.Until("the first 50", func() bool { return r.Lag() == 50 })
	f.server.Publish("s", slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 31)...)
	f.Hear("nats s: 1 messages are lost")
	f.Expect(r, slices.Repeat([]string{"[]"}, 80)...)
}

func TestSinkPassesTheSuite(t *testing.T) {
	t.Parallel()
	for _, arguments := range []string{"s", "s jetstream=false"} {
		sinktest.Run(t, sinktest.Subject{Plain: func(t *testing.T) sinktest.Target {
			f := newFixture(t)
			f.server.Stream(jetstream.StreamConfig{Name: "s"})
			return sinktest.Target{
				Writer: func(env connectors.Env) connectors.Writer { f.Env = env; return f.Writer(st.Schema(2), arguments) },
				Rows: func() []string {
					f.server.Store("s", "end") // which is stored after what core NATS has passed on
					_, payloads := f.server.Read("s")
					return messagetest.Rows(payloads[:len(payloads)-1])
				},
				Stall: f.server.Freeze,
			}
		}})
	}
}

func TestMetadata(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{}, "other")
	stored, live := st.Must(st.Start(t, f.Lines("s.*"), 0, 1, 2, 4)), st.Must(st.Start(t, f.Lines("s.* jetstream=false"), 0, 1, 2, 4))
	f.server.With(func(js jetstream.JetStream) {
		st.Must(js.PublishMsg(t.Context(), &nats.Msg{Subject: "s.a", Data: []byte("x\ny"), Header: nats.Header{"k": {"1", "2"}, "j": {"0"}}}))
	})
	f.Expect(stored, "[x\ny, s.a, 2, {j=0, k=2}]")
	f.Expect(live, "[x\ny, s.a, null, {j=0, k=2}]")
}

func TestStarts(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{}, "old")
	since := time.Now().UTC().Format("2006-01-02T15:04:05.000000")
	f.server.Store("s", "newer")
	readers := map[string]*st.Reader{}
	for _, start := range []string{"beginning", "-1h", since, "end"} {
		first := f.resume("s start="+start, st.Checkpoint{})
		readers[start] = f.resume("s start=end", st.Must(first.Checkpoint())) // which the checkpoint outranks
	}
	f.server.Store("s", "newest")
	f.Expect(readers["beginning"], "[old]", "[newer]", "[newest]")
	f.Expect(readers["-1h"], "[old]", "[newer]", "[newest]")
	f.Expect(readers[since], "[newer]", "[newest]")
	f.Expect(readers["end"], "[newest]")
}

func TestResumesAfterWhatIsReplayed(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{MaxMsgs: 3}, "a", "b", "c")
	killed := f.resume("s", st.Checkpoint{})
	killed.Limit.Rows = 1
	f.Expect(killed, "[a]")
	from := st.Must(killed.Checkpoint())
	f.Expect(killed, "[b]")
	killed.Stop()
	f.server.Store("s", "d", "e") // so that only the log has b

	source := st.Must(f.Lines("s").Open([]int{0})).(engine.Resumable)
	st.Must(0, source.Seek(from.Marks))
	st.Must(0, source.Start(t.Context()))
	replayed, _, err := source.Reread(&engine.Batch{Workers: 1}, killed.Ends, engine.Limit{})
	from.Marks = st.Must(source.Marks())
	st.WantRows(t, []string{fmt.Sprint(replayed.Parts, err, source.Close())}, "1 <nil> <nil>")
	f.Expect(f.resume("s", from), "[c]", "[d]", "[e]")
}

// TestOpensStoredMarks has marks as checkpoints hold them, which must never be changed.
func TestOpensStoredMarks(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{}, "a", "b")
	f.Expect(f.resume("s", st.Checkpoint{Marks: []engine.Mark{{Partition: "messages", Offset: 1, Detail: []byte(`{"next":2}`)}}}), "[b]")
	r := st.Must(st.Resume(t, f.Lines("live"), st.Checkpoint{}, 0, 1, 2, 3, 4))
	rows := st.Must(r.Replay([]engine.Mark{{Partition: "messages", Offset: 1, Detail: []byte("\x07\x00\xca\x9a\x3b\x00\x00\x00\x00\x02s\x08\x02k\x02v\x04hi")}}))
	st.WantRows(t, st.Texts(rows), "[hi, s, 7, 1970-01-01 00:00:01.000, {k=v}]")
}

func TestGaps(t *testing.T) {
	for want, c := range map[string]struct {
		spoil func(f fixture)
		then  []string
	}{
		"its stream has dropped the messages 3 to 4": {func(f fixture) { f.server.Store("s", "c", "d", "e", "f", "g") }, []string{"[e]", "[f]", "[g]"}},
		"its stream no longer has the message 2":     {func(f fixture) { f.remake("x", "y", "z") }, []string{"[x]", "[y]", "[z]"}},
		"made anew or has lost its end":              {func(f fixture) { f.remake("x") }, []string{"[x]"}},
	} {
		t.Run(want, func(t *testing.T) {
			f := withStream(t, jetstream.StreamConfig{MaxMsgs: 3}, "a", "b")
			from := f.stop(f.resume("s", st.Checkpoint{}))
			c.spoil(f)
			err := f.Failure(f.resume("s", from))
			st.WantError(t, err, want)
			st.WantError(t, err, "cannot resume nats s: ")
			from.Skip = func(*connectors.Gap) {}
			f.Expect(f.resume("s", from), c.then...)
		})
	}
}

func (f fixture) remake(payloads ...string) {
	f.server.With(func(js jetstream.JetStream) { st.Must(0, js.DeleteStream(f.T.Context(), "s")) })
	f.server.Stream(jetstream.StreamConfig{Name: "s"})
	f.server.Store("s", payloads...)
}

func TestAQuietSubjectKeepsUpWithItsStream(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{MaxMsgs: 3})
	f.server.Store("s.quiet", "a")
	var from st.Checkpoint
	for range 3 {
		f.server.Store("s.busy", "1", "2")
		from = f.stop(f.resume("s.quiet", from))
	}
	f.server.Store("s.quiet", "b")
	f.Expect(f.resume("s.quiet", from), "[b]")
}

func TestOutlastsTheServer(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{}, "a")
	stored, live, sink := f.resume("s", st.Checkpoint{}), f.resume("live", st.Checkpoint{}), f.Sink(st.Schema(2), "s")
	f.Expect(stored, "[a]")
	f.Hear("nats live: no stream covers the subject")
	f.server.Kill()
	f.Hear("nats s: " + f.Addr + ": it has closed the connection; trying again")
	st.WantRows(t, []string{fmt.Sprint(strings.HasPrefix(stored.Trouble(), "nats s is unreachable"))}, "true")
	f.server.Up()
	st.Must(f.Commit(sink, 1, st.Change(1, 1, "b")))
	f.Expect(stored, "[1,b]")
	f.Hear("nats live: working again")
	f.server.Publish("live", "c")
	f.Expect(live, "[c]")
}

func TestConsumerIsAcknowledgedOnlyWhatIsLogged(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}, "a")
	left := func() (n uint64) {
		f.server.With(func(js jetstream.JetStream) { n = st.Must(js.Stream(t.Context(), "s")).CachedInfo().State.Msgs })
		return n
	}
	_, err := st.Start(t, f.Lines("s"))
	st.WantError(t, err, "name a durable consumer")
	_, err = st.Start(t, f.Lines("s consumer=c"))
	st.WantError(t, err, "needs a checkpoint")
	r := f.resume("s consumer=c", st.Checkpoint{})
	f.Expect(r, "[a]")
	f.Until("an acknowledgement", func() bool { return left() == 0 })
	f.server.Store("s", "b")
	f.server.With(func(js jetstream.JetStream) {
		f.Until("a delivery", func() bool { return st.Must(js.Consumer(t.Context(), "s", "c")).CachedInfo().NumAckPending == 1 })
	})
	if r.Stop(); left() != 1 {
		t.Error("a message that no batch took is gone")
	}
	_, err = st.Resume(t, f.Lines("s.other consumer=c"), st.Checkpoint{})
	st.WantError(t, err, "the consumer also delivers other subjects")
}

func TestAStreamDropsAReplayedBatch(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{})
	for run := range int64(2) {
		sink := f.Sink(st.Schema(2), "s")
		st.WantRows(t, []string{fmt.Sprint(sink.(engine.RecoverableSink).Recover(t.Context(), engine.Recovery{ID: "job", Batch: 2, Committed: 4}))}, "4 <nil>")
		st.Must(f.Commit(sink, 5, st.Change(1, run, "x"), st.Change(2, 7, "x"), st.Change(1, 1-run, "x")))
		st.Must(f.Commit(sink, 6+run, st.Change(1, 7, "x")))
	}
	_, payloads := f.server.Read("s")
	st.WantRows(t, payloads, "0,x", "7,x", "7,x", "1,x", "7,x", "7,x")
}

func TestRefusesRows(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "max_payload: 2000")
	f.server.Stream(jetstream.StreamConfig{Name: "s", MaxMsgSize: 1000})
	st.WantRows(t, st.Must(f.Commit(f.Sink(st.Schema(2), "s"), 1, st.Change(1, 1, strings.Repeat("x", 1500)), st.Change(1, 2, strings.Repeat("x", 2500)), st.Change(1, 3, "x"))),
		"nats s cannot take the row: its message is larger than the stream's max_msg_size",
		"nats s cannot take the row: its message has 2502 bytes, and the server's max_payload is 2000 with headers")
	st.WantRows(t, st.Must(f.Commit(f.Sink(messagetest.Routed("subject"), "s.*"), 1, st.Change(1, 4, "s.a 9\r\nPUB x"), st.Change(1, 5, "$JS.API"), st.Change(1, 6, "s.b"))),
		`nats s.* cannot take the row: "s.a 9\r\nPUB x" is no subject to which a message can be sent`,
		`nats s.* cannot take the row: the subject "$JS.API" does not match the table's; widen that with a wildcard`)
	subjects, payloads := f.server.Read("s")
	st.WantRows(t, append(subjects, payloads...), "s", "s.b", "3,x", "6")
}

func TestLogins(t *testing.T) {
	t.Parallel()
	identity := filepath.Join(t.TempDir(), "identity.pem")
	st.Must(0, os.WriteFile(identity, testenv.SelfSigned(t), 0o600))
	f := newFixture(t, fmt.Sprintf(`tls {cert_file: %q, key_file: %[1]q}
		authorization {users: [{user: ann, password: hunter2}, {user: bob, password: hunter2, permissions: {publish: "none", subscribe: "open"}}]}`, identity))
	host, trusted := f.Addr, " ca_file="+identity
	for arguments, want := range map[string]string{
		host + " s username=ann password=hunter2" + trusted:                    "",
		"tls://ann:hunter2@" + host + " s" + trusted:                           "",
		host + " open jetstream=false username=bob password=hunter2" + trusted: "",
		host + " s jetstream=false username=bob password=hunter2" + trusted:    "nats s: the user lacks a permission",
		host + " open username=bob password=hunter2" + trusted:                 "nats open: the user lacks a permission",
		host + " s username=ann password=hunter3" + trusted:                    "nats s: the server refuses the login",
		"tls://ann:hunter2@" + host + " s":                                     "the certificate of " + host + " is not trusted",
		"$" + testenv.FreeAddr(t) + " $s":                                      "nats: the server: connection refused; check the address",
		host + " s stream=gone username=ann password=hunter2" + trusted:        "the server answers: stream not found",
		host + " s start=-1h username=ann password=hunter2" + trusted:          "no stream covers the subject, and the options need one",
		"nats://hunter2@" + host + " s":                                        `option "address" must be host:port, which nats:// or tls:// may precede, not the value given`,
		host + " s credentials_file=" + identity:                               `option "credentials_file" must give a user's JWT and seed`,
		host + " a..b":                                                         "must be words with dots between them",
		host + " s stream=s queue_group=g":                                     "keep the options of one",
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

func TestCoreKeepsTheOrderOfLargeAndSmallMessages(t *testing.T) {
	t.Parallel()
	identity := filepath.Join(t.TempDir(), "identity.pem")
	st.Must(0, os.WriteFile(identity, testenv.SelfSigned(t), 0o600))
	for config, options := range map[string]string{"": "", fmt.Sprintf("tls {cert_file: %q, key_file: %[1]q}", identity): " ca_file=" + identity} {
		f, large := newFixture(t, config), strings.Repeat("x", shortcutBytes)
		r := st.Must(st.Start(t, f.Lines("s"+options)))
		st.Must(f.Commit(f.Sink(st.Schema(2), "s"+options), 1, st.Change(1, 1, "a"), st.Change(1, 2, large), st.Change(1, 3, "b")))
		f.Expect(r, "[1,a]", "[2,"+large+"]", "[3,b]")
	}
}

func TestAServerWithoutJetStream(t *testing.T) {
	t.Parallel()
	server := natstest.Server{Daemon: testenv.StartDaemon(t, "nats-server", "listen: {host}:{port}")}
	f := &messagetest.Fixture{T: t, Connector: Connector(), Addr: server.Addr}
	r := st.Must(st.Start(t, f.Lines(">")))
	st.Must(f.Commit(f.Sink(st.Schema(2), "s jetstream=false"), 1, st.Change(1, 1, "a")))
	f.Expect(r, "[1,a]")
}

func TestReadsBothFormsOfAReply(t *testing.T) {
	for reply, want := range map[string]string{
		"$JS.ACK.s.c.1.20.3.400.5":                  "20 3 400 5 true",
		"$JS.ACK._.account.s.c.1.20.3.400.5":        "20 3 400 5 true",
		"$JS.ACK.hub.account.s.c.1.20.3.400.5.more": "20 3 400 5 true",
		"_INBOX.x": "0 0 0 0 false",
	} {
		var m message.Message
		delivery, err := readReply(reply, &m)
		st.WantRows(t, []string{fmt.Sprint(m.Sequence, delivery, m.Time, m.Backlog, err == nil)}, want)
	}
}

func TestAnEmptyMessageIsNoStatus(t *testing.T) {
	f := withStream(t, jetstream.StreamConfig{})
	f.server.With(func(js jetstream.JetStream) {
		st.Must(js.PublishMsg(t.Context(), &nats.Msg{Subject: "s", Header: nats.Header{"Status": {"paid"}}}))
	})
	f.Expect(st.Must(st.Start(t, f.Lines("s"), 0, 4)), "[, {Status=paid}]")
}

func TestSyntax(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.b a.b": true, "a.* a.b": true, "a.* a.*": true, "a.> a.b.c": true, "a.> a.*": true, "> >": true,
		"a.b a.*": false, "a.* a.>": false, "a.> a": false, "a.* a.b.c": false, "a.b.c a.b": false,
	} {
		if filter, other, _ := strings.Cut(pair, " "); syntax.Covers(filter, other) != want || !syntax.IsFilter(filter) {
			t.Errorf("whether %s covers %s is not %v", filter, other, want)
		}
	}
	for _, invalid := range []string{"", ".", "a.", ".>", ">.a", ">.>", "a b"} {
		if syntax.IsFilter(invalid) {
			t.Errorf("%q is taken for a filter", invalid)
		}
	}
}
