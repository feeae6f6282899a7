// Package cluster reaches a Kafka cluster: the options that say how, the few
// requests that reading needs, and errors in words that hold no credential.
package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
)

const (
	dialTimeout = 5 * time.Second
	// retryTimeout ends the client's own retries of a request, so that the cause comes to light.
	retryTimeout = time.Second
)

var (
	// Brokers is the option that names the cluster.
	Brokers = option.New(option.Spec{
		Name: "properties.bootstrap.servers", Aliases: []string{"brokers"}, Required: true,
		Doc: "Some of the cluster's brokers, as in `host1:9092,host2:9092`.",
	}, "a list of host:port", parseBrokers)
	clientID = option.Text(option.Spec{Name: "properties.client.id", Default: "streamsql", Doc: "The client's name in the brokers' logs and quotas."})
)

func parseBrokers(text string) (brokers []string, ok bool) {
	for broker := range strings.SplitSeq(text, ",") {
		if _, address, found := strings.Cut(broker, "://"); found {
			broker = address // Kafka's own clients pass over a listener's name
		}
		brokers = append(brokers, strings.TrimSpace(broker))
	}
	return brokers, !slices.Contains(brokers, "") && !strings.Contains(text, "@") && kgo.ValidateOpts(kgo.SeedBrokers(brokers...)) == nil
}

// Options lists the options of a connection.
func Options() []option.Spec {
	return append([]option.Spec{Brokers.Spec, clientID.Spec}, securityOptions()...)
}

// Config says how to connect to a cluster.
type Config struct {
	values   option.Values
	security security
	env      connectors.Env
	secrets  []string
}

// Configure checks a request's Options. It touches neither files nor the network.
func Configure(req connectors.Request, v option.Values) (*Config, error) {
	security, err := securityOf(v, req.Dir)
	c := &Config{values: v, security: security, env: req.Env, secrets: []string{security.user, security.password}}
	for _, given := range req.Options {
		if given.Secret {
			c.secrets = append(c.secrets, given.Value)
		}
	}
	c.secrets = slices.DeleteFunc(c.secrets, func(s string) bool { return s == "" })
	return c, err
}

// String names the cluster to a person.
func (c *Config) String() string {
	if given := Brokers.Given(c.values); !given.Secret {
		return "Kafka at " + given.Value
	}
	return "Kafka"
}

// Client is a franz-go client. It is safe for concurrent use, and must be closed.
type Client struct{ *kgo.Client }

// NewClient returns a client that has not yet connected.
func (c *Config) NewClient(more ...kgo.Opt) (Client, error) {
	if err := c.env.CheckOnline(c.String()); err != nil {
		return Client{}, err
	}
	secure, err := c.security.options()
	if err != nil {
		return Client{}, err
	}
	client, err := kgo.NewClient(slices.Concat([]kgo.Opt{
		kgo.MaxVersions(groupsByTopicName()),
		kgo.SeedBrokers(Brokers.Of(c.values)...), kgo.ClientID(clientID.Of(c.values)), kgo.DisableClientMetrics(),
		kgo.DialTimeout(dialTimeout), kgo.RetryTimeout(retryTimeout), kgo.RetryBackoffFn(Backoff), kgo.MetadataMinAge(250 * time.Millisecond),
	}, secure, more)...)
	if err != nil {
		return Client{}, fmt.Errorf("the options for %s do not go together: %s", c, c.Cause(err))
	}
	return Client{client}, nil
}
