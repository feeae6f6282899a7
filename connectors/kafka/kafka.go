// Package kafka reads and writes Kafka topics.
//
// The source is a direct stream: it joins no consumer group, and each batch is a range of offsets
// in each partition. The sink commits each batch in one transaction with a marker of its number.
package kafka

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// Connector declares the kafka connector, and kafka().
func Connector() connectors.Connector {
	c := declare("kafka", append(sharedOptions(), keyFields.Spec), false)
	c.Function, c.Positional = "kafka", []string{cluster.Brokers.Aliases[0], topicNames.Name}
	return c
}

// Upsert declares the upsert-kafka connector, in which a message replaces the last with its key.
func Upsert() connectors.Connector {
	c := declare("upsert-kafka", sharedOptions(), true)
	c.Sink = connectors.Keyed
	return c
}

func declare(name string, specs []option.Spec, upsert bool) connectors.Connector {
	return connectors.Connector{
		Name: name, Options: specs, Tuning: tuning(),
		Identity: connectors.Identity{topicNames.Name: connectors.NameList, topicPattern.Name: connectors.Verbatim},
		Metadata: metadataKeys[:], WrittenMetadata: []string{metadataKeys[metaTimestamp], metadataKeys[metaHeaders]},
		New: func(req connectors.Request) (connectors.Table, error) {
			t, err := newTable(req, specs, upsert)
			if err != nil {
				return connectors.Table{}, err
			}
			return connectors.Table{Reader: t.reader, Writer: t.writer}, nil
		},
	}
}

func sharedOptions() []option.Spec {
	return slices.Concat(
		[]option.Spec{topicNames.Spec, topicPattern.Spec}, cluster.Options(),
		[]option.Spec{valueFormat().Spec, keyFormat().Spec, keyPrefix.Spec, valueFields.Spec},
		scanOptions(), sinkOptions())
}

func tuning() []string {
	return []string{
		"scan.parallelism", "sink.parallelism", "sink.buffer-flush.max-rows", "sink.buffer-flush.interval",
		"properties.auto.commit.interval.ms", "properties.batch.size", "properties.buffer.memory", "properties.client.dns.lookup",
		"properties.connections.max.idle.ms", "properties.delivery.timeout.ms", "properties.enable.idempotence",
		"properties.fetch.max.bytes", "properties.fetch.max.wait.ms", "properties.fetch.min.bytes", "properties.heartbeat.interval.ms",
		"properties.linger.ms", "properties.max.in.flight.requests.per.connection", "properties.max.partition.fetch.bytes",
		"properties.max.poll.interval.ms", "properties.max.poll.records", "properties.metadata.max.age.ms", "properties.request.timeout.ms",
		"properties.retries", "properties.retry.backoff.ms", "properties.session.timeout.ms",
	}
}

func valueFormat() option.Option[string] {
	return payload.FormatOption(option.Spec{Name: "format", Aliases: []string{"value.format"}, Doc: "The format of message values. `kafka()` infers it."})
}

func keyFormat() option.Option[string] {
	return payload.FormatOption(option.Spec{Name: "key.format", Doc: "The format of message keys. Put `key.` before that format's options too."})
}

// table is a request whose options have been checked.
type table struct {
	connectors.Request
	options   option.Values
	upsert    bool
	cluster   *cluster.Config
	topics    subscription
	scanRange scanRange
	fields    fields
	// key is nil if no column is in the key.
	key, value payload.Codec
}

func newTable(req connectors.Request, specs []option.Spec, upsert bool) (t *table, err error) {
	req.InferenceCache = cmp.Or(req.InferenceCache, &connectors.InferenceCache{})
	t = &table{Request: req, upsert: upsert}
	own, ofKey, ofValue := sortOptions(req.Options, specs)
	if t.options, err = option.Bind(req.Owner, specs, own); err != nil {
		_, _, unknown := payload.Bind(t.with(nil, slices.Concat(own, ofValue)), specs, "value.")
		return nil, cmp.Or(unknown, err) // an option that is missing may only be misspelt
	}
	if t.fields, err = fieldsOf(req, t.options, upsert); err != nil {
		return nil, err
	}
	if err := t.bindFormats(specs, ofKey, slices.Concat(own, ofValue)); err != nil {
		return nil, err
	}
	if t.topics, err = subscriptionOf(req, t.options); err != nil {
		return nil, err
	}
	if t.scanRange, err = scanRangeOf(req, t.options); err != nil {
		return nil, err
	}
	t.cluster, err = cluster.Configure(req, t.options)
	return t, err
}

// sortOptions tells the connector's options from those of its two formats.
func sortOptions(options []option.Given, specs []option.Spec) (own, ofKey, ofValue []option.Given) {
	for _, o := range options {
		switch {
		case slices.ContainsFunc(specs, func(s option.Spec) bool { return s.IsCalled(o.Name) }):
			own = append(own, o)
		case strings.HasPrefix(o.Name, "key."):
			ofKey = append(ofKey, o)
		default:
			ofValue = append(ofValue, o)
		}
	}
	return own, ofKey, ofValue
}

func (t *table) bindFormats(specs []option.Spec, ofKey, ofValue []option.Given) (err error) {
	if which := valueFormat(); t.Table != "" && len(t.Columns) > 0 && !which.In(t.options) {
		return &option.Error{Name: which.Name, Message: t.Owner + " needs a format, as in 'value.format' = 'json'"}
	}
	if t.value, _, err = payload.Bind(t.with(t.fields.valueColumns(t.Columns), ofValue), specs, "value."); err != nil {
		return err
	}
	which := keyFormat()
	if !which.In(t.options) {
		if len(ofKey) > 0 {
			err = &option.Error{Name: ofKey[0].Name, Message: fmt.Sprintf("%s has no option %q, unless a key.format takes it", t.Owner, ofKey[0].Name)}
		}
		return err
	}
	req := t.with(t.fields.keyColumns(t.Columns), append(ofKey, which.Given(t.options)))
	req.InferenceCache, req.Types = &connectors.InferenceCache{}, nil // nothing of a key is inferred
	t.key, _, err = payload.Bind(req, []option.Spec{valueFormat().Spec}, "key.")
	return err
}

// resumeTimeout is how long a job that has run before waits for its cluster. The address has worked, so it is worth the wait.
func (t *table) resumeTimeout() time.Duration {
	if t.IsPatient() {
		return math.MaxInt64
	}
	return cluster.FailoverTimeout
}

// tellWaiting says why a query has yet to start.
func (t *table) tellWaiting(cause error) (why string) {
	why = t.topics.label() + ": " + t.cluster.Cause(cause)
	t.Notify(why + "; trying again")
	return why
}

// with returns the table's request, for a format that has other columns and options.
func (t *table) with(columns []column.Field, options []option.Given) connectors.Request {
	req := t.Request
	req.Columns, req.Options, req.Metadata = columns, options, nil
	return req
}
