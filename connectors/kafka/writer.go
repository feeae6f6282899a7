package kafka

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
)

const exactlyOnce, usualMarkerTopic = "exactly-once", "streamsql-commits"

var (
	guarantee = option.Enum(option.Spec{
		Name: "sink.delivery-guarantee", Aliases: []string{"sink.semantic"},
		Doc: "If unset, it is `exactly-once` under a checkpoint. The other two both mean at least once.",
	}, exactlyOnce, "at-least-once", "none")
	idPrefix    = option.Text(option.Spec{Name: "sink.transactional-id-prefix", Default: "streamsql", Doc: "The prefix of the producer's transactional ID."})
	markerTopic = option.New(option.Spec{Name: "sink.marker-topic", Default: usualMarkerTopic, Doc: "The compacted topic that records committed batches."},
		"the name of a topic", func(name string) (string, bool) { return name, isTopic(name) })
	partitioning = option.Enum(option.Spec{
		Name: "sink.partitioner", Default: "default", Doc: "`default` hashes keys as Kafka's Java client does, and `fixed` is partition 0.",
	}, "default", "fixed", "round-robin")
	compression = option.Enum(option.Spec{Name: "properties.compression.type", Default: "none", Doc: "How batches are compressed."},
		"none", "gzip", "snappy", "lz4", "zstd")
	requestBytes = option.Int(option.Spec{
		Name: "properties.max.request.size", Default: "1000012", Doc: "The maximum size in bytes of a batch of messages, and therefore of one message.",
	}, 1024, 64<<20)
	transactionMillis = option.Int(option.Spec{
		Name: "properties.transaction.timeout.ms", Default: "60000",
		Doc: "How long a batch's transaction may take, which is also how long a killed run can block consumers. If unset, it is raised for a batch that needs longer.",
	}, 1000, math.MaxInt32)
	acks       = option.Enum(option.Spec{Name: "properties.acks", Doc: "Writing always waits for all in-sync replicas."}, "all", "-1")
	autoCreate = option.Bool(option.Spec{
		Name: "properties.allow.auto.create.topics", Default: "true", Doc: "Whether writing lets a cluster create the topic on demand. Reading never does.",
	})
)

func sinkOptions() []option.Spec {
	return []option.Spec{
		guarantee.Spec, idPrefix.Spec, markerTopic.Spec, partitioning.Spec, compression.Spec, requestBytes.Spec, transactionMillis.Spec, acks.Spec,
		autoCreate.Spec,
	}
}

// writeTarget is a table for writing.
type writeTarget struct {
	*table
	topic        string
	keys, values payload.Writer
	columns      writtenColumns
}

func (t *table) writer() (_ connectors.Writer, err error) {
	if len(t.topics.names) != 1 {
		return connectors.Writer{}, errors.New("a table that is written to must name just one topic")
	}
	w := &writeTarget{table: t, topic: t.topics.names[0]}
	if t.key != nil {
		if w.keys, err = t.key.Writer(); err != nil {
			return connectors.Writer{}, err
		}
	}
	if w.values, err = t.value.Writer(); err != nil {
		return connectors.Writer{}, err
	}
	removes := t.upsert || w.values.Updating
	if removes && partitioning.Of(t.options) == "round-robin" {
		return connectors.Writer{}, partitioning.Errorf(t.options, "would scatter the changes of a row; remove it")
	}
	w.columns, err = t.writtenColumns()
	const remedy = "use the connector upsert-kafka or the format debezium-json"
	textual := w.values.TakesVariants && (t.key == nil || w.keys.TakesVariants)
	writer := connectors.Writer{Label: t.topics.label(), TakesRemovals: removes, TakesVariants: textual, Remedy: remedy, Open: w.open}
	return writer, cmp.Or(err, t.checkUpdating(w.keys.Updating, w.values.Updating))
}

func (w *writeTarget) open(how connectors.Write) (engine.Sink, error) {
	asked := guarantee.Of(w.options)
	if how.Overwrite {
		return nil, errors.New("a topic cannot be overwritten; use INSERT INTO")
	} else if asked == exactlyOnce && !how.Checkpointed {
		return nil, guarantee.Errorf(w.options, "needs a checkpoint; run with --checkpoint DIR")
	}
	s := &sink{writeTarget: w, pending: pending.Batch{Updating: how.Updating}, window: sendWindow{bytes: windowBytes, ceiling: windowBytes}}
	if w.upsert {
		s.pending.Key = w.columns.key
	}
	if err := s.ConnectOrDefer(w.Env, how, func(ctx context.Context) error { return s.connect(ctx, how.Resumed) }); err != nil {
		return nil, errors.Join(err, s.Close(err))
	}
	if how.Checkpointed && cmp.Or(asked, exactlyOnce) == exactlyOnce {
		return &transactionalSink{sink: s}, nil
	}
	return s, nil
}

// awaitTopic lets a cluster that creates topics on demand do so, as it would for any producer.
func (w *writeTarget) awaitTopic(ctx context.Context, client cluster.Client, resumes bool) error {
	var layout cluster.Metadata
	errAbsent := errors.New("absent")
	err := cluster.Retry(ctx, w.tellWaiting, func() (_ time.Duration, err error) {
		if layout, err = client.Metadata(ctx, w.topics.names, autoCreate.Of(w.options)); err == nil && !layout.Has(w.topic) {
			return cluster.StartupTimeout, errAbsent
		} else if resumes {
			return w.resumeTimeout(), err
		}
		return cluster.StartupTimeout, err
	})
	if errors.Is(err, errAbsent) {
		return w.topics.missing(layout, w.cluster)
	}
	return w.cluster.Explain("write to", err)
}

func (w *writeTarget) newProducer(more ...kgo.Opt) (cluster.Client, error) {
	v := w.options
	codec := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[compression.Of(v)]
	// Nothing is sent before a Flush, so that no message can overtake one that is refused. A marker may come with a full window.
	return w.cluster.NewClient(append(more,
		kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(int32(requestBytes.Of(v))), kgo.MaxBufferedRecords(windowMessages+1),
		kgo.ManualFlushing(), kgo.RecordPartitioner(partitioner{w}))...)
}

// partitioner places the table's messages by its options, and markers in partition 0.
type partitioner struct{ *writeTarget }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	switch mode := partitioning.Of(p.options); {
	case topic != p.topic, mode == "fixed", p.values.Updating && p.key == nil: // changes with no key keep their order only there
		return kgo.ManualPartitioner().ForTopic(topic)
	case mode == "round-robin":
		return kgo.RoundRobinPartitioner().ForTopic(topic)
	}
	const stickyBytes = 64 << 10
	return kgo.UniformBytesPartitioner(stickyBytes, true, true, nil).ForTopic(topic)
}
