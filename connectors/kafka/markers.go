package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamsql/streamsql/connectors/kafka/cluster"
)

// marker says that an output holds all batches up to one.
type marker struct {
	Batch int64  `json:"batch"`
	Run   string `json:"run"`
}

// markerLog is partition 0 of a compacted topic that jobs share. An output's markers have its ID for their key.
type markerLog struct {
	*writeTarget
	name, key string
}

func (l markerLog) record(m marker) *kgo.Record {
	value, _ := json.Marshal(m) // a number and a string
	return &kgo.Record{Topic: l.name, Key: []byte(l.key), Value: value}
}

const cleanupPolicy, compacted = "cleanup.policy", "compact"

// prepare creates the topic, or checks that retention will never take a marker from it.
func (l markerLog) prepare(ctx context.Context, client cluster.Client) error {
	layout, err := client.Metadata(ctx, []string{l.name}, false)
	if err == nil && !layout.Has(l.name) {
		err = l.create(ctx, client)
	} else if err == nil {
		var set string
		if set, err = client.TopicSetting(ctx, l.name, cleanupPolicy); errors.Is(err, kerr.TopicAuthorizationFailed) {
			return nil // writing needs no such permission
		} else if err == nil && set != compacted {
			return cluster.Permanentf("the marker topic %s has %s=%s, which would lose markers; make that %s", l.shownName(), cleanupPolicy, set, compacted)
		}
	}
	if cluster.IsPermanent(err) {
		return cluster.Permanentf("cannot set up the marker topic %s: %s; have it created with one partition and %s=%s, or name another in %s",
			l.shownName(), l.cluster.Cause(err), cleanupPolicy, compacted, markerTopic.Name)
	}
	return err
}

// create makes the topic. Its number of replicas never changes, so brokers that are down count too, as far as other topics' replicas show them.
func (l markerLog) create(ctx context.Context, client cluster.Client) error {
	all, err := client.Metadata(ctx, nil, false)
	if err != nil {
		return err
	}
	const mostReplicas = 3
	replicas := min(max(all.Brokers, all.Replicas), mostReplicas)
	// Only closed segments are compacted, so these are small, though not below what hosted clusters allow.
	// The records that end transactions outlive their markers by delete.retention.ms.
	settings := map[string]string{cleanupPolicy: compacted, "segment.bytes": "52428800", "delete.retention.ms": "3600000"}
	err = client.CreateTopic(ctx, l.name, replicas, settings)
	if errors.Is(err, kerr.InvalidReplicationFactor) && all.Brokers < replicas {
		return fmt.Errorf("the marker topic %s needs %d brokers to be created, and only %d can be reached", l.shownName(), replicas, all.Brokers)
	}
	return err
}

func (l markerLog) shownName() string { return markerTopic.Given(l.options).Quoted() }

// last returns the output's last committed marker, if any. It looks ever further back from the end.
func (l markerLog) last(ctx context.Context, client cluster.Client) (marker, error) {
	layout, err := client.Metadata(ctx, []string{l.name}, false)
	if err != nil {
		return marker{}, err
	} else if !layout.Has(l.name) { // it was deleted, or this broker has yet to hear of it
		return marker{}, cmp.Or(l.prepare(ctx, client), errors.New("the marker topic is not there"))
	}
	at := layout.Partitions[:1]
	earliest, err := client.Offsets(ctx, at, cluster.Earliest)
	if err != nil {
		return marker{}, err
	}
	end, err := client.Offsets(ctx, at, cluster.End)
	if err != nil {
		return marker{}, err
	}
	for reach := int64(1024); ; reach *= 16 {
		from := max(earliest[0], end[0]-reach)
		if found, err := l.scan(ctx, client, at[0], from, end[0]); err != nil || found.Run != "" || from == earliest[0] {
			return found, err
		}
	}
}

// scan reads uncommitted records, and follows the output's own transactions itself.
// A read of committed ones would stop at any other job's open transaction.
func (l markerLog) scan(ctx context.Context, client cluster.Client, at cluster.Partition, from, to int64) (last marker, _ error) {
	open := map[int64][]byte{} // the marker in each producer's transaction
	var committed []byte
	for from < to {
		records, next, err := client.Records(ctx, cluster.FetchPartition{Partition: at, Offset: from, Bytes: maxFetchBytes})
		if err != nil {
			return last, err
		}
		for _, r := range records {
			switch value, isOpen := open[r.ProducerID]; {
			case r.Attrs.IsControl():
				if delete(open, r.ProducerID); isOpen && isCommit(r) {
					committed = value
				}
			case string(r.Key) != l.key:
			case r.Attrs.IsTransactional():
				open[r.ProducerID] = r.Value
			default: // Redpanda's compaction makes a committed record a plain one, and may drop the record of its commit
				committed = r.Value
			}
		}
		from = next
	}
	if len(open) > 0 {
		return last, errors.New("an earlier transaction is still open")
	} else if committed != nil && json.Unmarshal(committed, &last) != nil {
		return last, cluster.Permanentf("the marker topic %s holds something other than markers; name another in %s", l.shownName(), markerTopic.Name)
	}
	return last, nil
}

// isCommit reads a control record's key: a version, and a type.
func isCommit(r *kgo.Record) bool {
	return len(r.Key) >= 4 && kmsg.ControlRecordKeyType(binary.BigEndian.Uint16(r.Key[2:])) == kmsg.ControlRecordKeyTypeCommit
}
