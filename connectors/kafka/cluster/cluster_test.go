package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/kafkatest"
	"github.com/streamsql/streamsql/connectors/option"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
)

func configure(env connectors.Env, options ...string) (*Config, error) {
	given := st.Options(options...)
	v, err := option.Bind("kafka", Options(), given)
	if err != nil {
		return nil, err
	}
	return Configure(connectors.Request{Env: env, Options: given}, v)
}

// start returns a broker that has the topic t of two partitions, a client of it, and those partitions.
func start(t *testing.T) (*kafkatest.Broker, Client, []Partition) {
	broker := kafkatest.Start(t)
	broker.Topic("t", 2)
	client := st.Must(st.Must(configure(connectors.Env{}, "brokers="+broker.Addr)).NewClient())
	t.Cleanup(client.Close)
	return broker, client, st.Must(client.Metadata(t.Context(), []string{"t"}, false)).Partitions
}

func TestSecurityOptions(t *testing.T) {
	for options, want := range map[string]string{
		"":                      "tls false, user ",
		"username=u password=p": "tls true, user u",
		"ca_file=ca.pem":        "tls true, user ",
		"username=u password=p security_protocol=SASL_PLAINTEXT": "tls false, user u",
		"username=u password=p security_protocol=SSL":            "needs the security protocol SASL_SSL or SASL_PLAINTEXT",
		"ca_file=ca.pem security_protocol=PLAINTEXT":             "needs the security protocol SSL or SASL_SSL",
		"username=u":                 `option "properties.sasl.password" is needed for SASL`,
		"security_protocol=SASL_SSL": `option "properties.sasl.username" is needed for SASL`,
	} {
		c, err := configure(connectors.Env{}, strings.Fields("brokers=a:1 "+options)...)
		if err != nil {
			st.WantError(t, err, want)
		} else if got := fmt.Sprintf("tls %v, user %s", c.security.tls, c.security.user); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}

func TestParsing(t *testing.T) {
	if got, ok := parseBrokers("SSL://a:1, b:2"); !ok || !slices.Equal(got, []string{"a:1", "b:2"}) {
		t.Errorf("the brokers are %q, %v", got, ok)
	}
	for _, bad := range []string{"a:1,", "user:secret@a:1", "a:port"} {
		if _, ok := parseBrokers(bad); ok {
			t.Errorf("%q was taken for brokers", bad)
		}
	}
	if got, ok := parseJAAS(`PlainLoginModule required username='u' password="p\"q;";`); !ok || got != (login{"u", `p"q;`}) {
		t.Errorf("the login is %q, %v", got, ok)
	}
	if _, ok := parseJAAS(`ScramLoginModule required username="u" password="p" tokenauth=true;`); ok {
		t.Error("a setting that has no effect was taken")
	}
}

func TestOfflineMakesNoClient(t *testing.T) {
	if _, err := st.Must(configure(connectors.Env{Offline: true}, "brokers=a:1")).NewClient(); !errors.Is(err, connectors.ErrOffline) {
		t.Errorf("got %v", err)
	}
}

func TestExplainGivesTheNextStepAndNoSecret(t *testing.T) {
	c := st.Must(configure(connectors.Env{}, "$brokers=hidden:1", "username=u5er", "password=hunter2"))
	for _, e := range []struct {
		err       error
		permanent bool
		want      string
	}{
		{kerr.SaslAuthenticationFailed, true, "cannot read from Kafka: SASL_AUTHENTICATION_FAILED; check the username"},
		{kerr.NotLeaderForPartition, false, "see to the cluster's health"},
		{fmt.Errorf("reading: %w", io.EOF), false, "the broker closed the connection; check that it is up"},
		{&net.DNSError{Err: "no such host", Name: "hidden"}, false, "Kafka: no such host; check the address"},
		{errors.New("u5er may not use hunter2 at hidden:1"), false, "Kafka: … may not use … at …;"},
		{Permanentf("as it is"), true, "as it is"},
	} {
		if st.WantError(t, c.Explain("read from", e.err), e.want); IsPermanent(e.err) != e.permanent {
			t.Errorf("%v: permanent is not %v", e.err, e.permanent)
		}
	}
}

func TestRetryWaitsAsLongAsAnErrorDeserves(t *testing.T) {
	for err, want := range map[error]time.Duration{
		kerr.TopicAuthorizationFailed: 0,
		io.EOF:                        StartupTimeout,
		kerr.LeaderNotAvailable:       FailoverTimeout,
	} {
		synctest.Test(t, func(t *testing.T) {
			began, told := time.Now(), 0
			got := Retry(t.Context(), func(error) string { told++; return "" }, func() (time.Duration, error) { return StartupTimeout, err })
			if took := time.Since(began); !errors.Is(got, err) || took < want || took > want+min(want, Backoff(99)) || told != int(want/FailoverTimeout) {
				t.Errorf("%v: got %v after %v, and told the user %d times", err, got, took, told)
			}
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Retry(ctx, nil, func() (time.Duration, error) { return time.Hour, io.EOF }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled retry gave %v", err)
	}
}

func TestMetadataAndNewTopics(t *testing.T) {
	_, client, _ := start(t)
	for range 2 { // the second finds it there
		st.WantError(t, client.CreateTopic(t.Context(), "a", 1, map[string]string{"cleanup.policy": "compact"}), "")
	}
	st.WantRows(t, []string{st.Must(client.TopicSetting(t.Context(), "a", "cleanup.policy"))}, "compact")
	metadata := st.Must(client.Metadata(t.Context(), []string{"t", "missing", "a"}, false))
	var names []string
	for _, p := range metadata.Partitions {
		names = append(names, fmt.Sprint(p.Name()))
	}
	if st.WantRows(t, names, "{a 0}", "{t 0}", "{t 1}"); metadata.Has("missing") || metadata.Brokers != 1 {
		t.Errorf("got %+v", metadata)
	}
}

func TestOffsetsAndRecords(t *testing.T) {
	broker, client, partitions := start(t)
	broker.Produce("t", 1, "a", "b")
	defer broker.Begin(kafkatest.Records("t", 1, "uncommitted")...)(false)
	for at, want := range map[OffsetSpec][]int64{Earliest: {0, 0}, Stable: {0, 2}, End: {0, 3}} {
		if got := st.Must(client.Offsets(t.Context(), partitions, at)); !slices.Equal(got, want) {
			t.Errorf("the offsets at %d are %v, want %v", at, got, want)
		}
	}
	records, next, err := client.Records(t.Context(), FetchPartition{Partition: partitions[1], Offset: 1, Bytes: 1 << 20})
	if err != nil || next != 3 || len(records) != 2 || string(records[1].Value) != "uncommitted" {
		t.Errorf("got %d records up to %d, with the error %v", len(records), next, err)
	}
	if _, _, err := client.Records(t.Context(), FetchPartition{Partition: partitions[1], Offset: 3, Bytes: 1}); !errors.Is(err, ErrAtEnd) {
		t.Errorf("reading at the end gave %v", err)
	}
	partitions[0].Leader = -1
	if _, err := client.Offsets(t.Context(), partitions[:1], End); !errors.Is(err, kerr.LeaderNotAvailable) {
		t.Errorf("a partition with no leader gave %v", err)
	}
}

func TestFetchAnswersInTheOrderAsked(t *testing.T) {
	broker, client, partitions := start(t)
	broker.Produce("t", 1, "a")
	answers := st.Must(client.Fetch(t.Context(), Fetch{Partitions: []FetchPartition{
		{Partition: partitions[1], Bytes: 1 << 10}, {Partition: partitions[0], Offset: 7, Bytes: 1 << 10},
	}}))
	if len(answers[0].RecordBatches) == 0 || answers[1].ErrorCode != kerr.OffsetOutOfRange.Code {
		t.Errorf("got %+v", answers)
	}
}

func TestGroupOffsets(t *testing.T) {
	_, client, _ := start(t)
	if got := st.Must(client.GroupOffsets(t.Context(), "g")); len(got) > 0 {
		t.Errorf("a new group has the offsets %v", got)
	}
	want := map[TopicPartition]int64{{"t", 0}: 0, {"t", 1}: 5}
	st.WantError(t, client.CommitOffsets(t.Context(), "g", want), "")
	if got := st.Must(client.GroupOffsets(t.Context(), "g")); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRetryListsALongOutageUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var outages engine.Outages
		began := time.Now()
		err := Retry(outages.Context(t.Context()), func(error) string { return "down" }, func() (time.Duration, error) {
			if time.Since(began) < 2*FailoverTimeout {
				return time.Hour, kerr.LeaderNotAvailable
			} else if listed := outages.Current(); len(listed) != 1 || listed[0].Cause != "down" {
				t.Errorf("the outages are %v", listed)
			}
			return time.Hour, nil
		})
		if err != nil || len(outages.Current()) > 0 {
			t.Errorf("got %v, and the outages %v", err, outages.Current())
		}
	})
}
