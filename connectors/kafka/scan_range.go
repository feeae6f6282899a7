package kafka

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/connectors/option"
)

// Flink's words for where reading starts and stops.
const (
	atEarliest  = "earliest-offset"
	atLatest    = "latest-offset"
	atGroup     = "group-offsets"
	atTimestamp = "timestamp"
	atOffsets   = "specific-offsets"
	unbounded   = "unbounded"
)

// endless is the offset at which a partition stops if it does not.
const endless = math.MaxInt64

var (
	startAt   = connectors.StartOption
	isBounded = option.Bool(option.Spec{Name: "bounded", Default: "false", Doc: "Reads only the messages that exist when the query starts, and then ends."})
	startup   = declareBound("startup", "Flink's form of `start`. If unset, a declared table with a group begins at the group's offsets, unless it has a primary key or is in `debezium-json`.", atEarliest)
	bounding  = declareBound("bounded", "Flink's form of `bounded`.", unbounded)

	groupID    = option.Text(option.Spec{Name: "properties.group.id", Aliases: []string{"group_id"}, Doc: "A consumer group for which offsets are committed."})
	autoCommit = option.Bool(option.Spec{Name: "properties.enable.auto.commit", Default: "true", Doc: "Whether to commit offsets for the consumer group."})
	reset      = option.Enum(option.Spec{
		Name: "properties.auto.offset.reset", Default: "earliest", Doc: "Where `group-offsets` begins if the group has no offset.",
	}, "earliest", "latest", "none")
	isolation = option.Enum(option.Spec{Name: "properties.isolation.level", Doc: "Only committed records are read."}, "read_committed")
	discovery = option.Duration(option.Spec{
		Name: "scan.topic-partition-discovery.interval", Default: "10s", Doc: "How often to look for new partitions and topics, or 0 for never.",
	})
)

// boundOptions are those that place one end of what is read.
type boundOptions struct {
	mode    option.Option[string]
	millis  option.Option[int64]
	offsets option.Option[map[int32]int64]
}

func declareBound(name, doc, plainest string) boundOptions {
	name = "scan." + name
	return boundOptions{
		mode:   option.Enum(option.Spec{Name: name + ".mode", Doc: doc}, plainest, atLatest, atGroup, atTimestamp, atOffsets),
		millis: option.Int(option.Spec{Name: name + ".timestamp-millis", Doc: "The time for the mode `timestamp`, in milliseconds since 1970."}, 0, math.MaxInt64),
		offsets: option.New(option.Spec{Name: name + ".specific-offsets", Doc: "The offsets for the mode `specific-offsets`."},
			"like 'partition:0,offset:42;partition:1,offset:7'", parseOffsets),
	}
}

func scanOptions() []option.Spec {
	return []option.Spec{
		startAt.Spec, startup.mode.Spec, startup.millis.Spec, startup.offsets.Spec,
		isBounded.Spec, bounding.mode.Spec, bounding.millis.Spec, bounding.offsets.Spec,
		groupID.Spec, autoCommit.Spec, reset.Spec, isolation.Spec, discovery.Spec,
	}
}

func parseOffsets(s string) (map[int32]int64, bool) {
	offsets := map[int32]int64{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(s, " ", ""), ";") {
		var (
			number int32
			offset int64
		)
		_, err := fmt.Sscanf(pair+"\n", "partition:%d,offset:%d\n", &number, &offset)
		if _, twice := offsets[number]; err != nil || twice || number < 0 || offset < 0 {
			return nil, false
		}
		offsets[number] = offset
	}
	return offsets, true
}

func startBound(s string, now time.Time, zone *time.Location) scanBound {
	switch start := connectors.StartOf(s, now, zone); {
	case start.AtEnd:
		return scanBound{mode: atLatest}
	case start.Time.IsZero():
		return scanBound{mode: atEarliest}
	default:
		return scanBound{mode: atTimestamp, millis: max(0, start.Time.UnixMilli())}
	}
}

// scanBound is one end of what is read.
type scanBound struct {
	mode    string
	millis  int64
	offsets map[int32]int64
}

// of returns the bound that the options give, if they do, and else the fallback.
func (o boundOptions) of(v option.Values, short option.Spec, fallback scanBound) (e scanBound, err error) {
	e = scanBound{o.mode.Of(v), o.millis.Of(v), o.offsets.Of(v)}
	for mode, needed := range map[string]option.Spec{atTimestamp: o.millis.Spec, atOffsets: o.offsets.Spec} {
		if needed.In(v) && e.mode != mode {
			return e, needed.Errorf(v, "needs '%s' = '%s'", o.mode.Name, mode)
		}
	}
	switch {
	case !o.mode.In(v):
		e = fallback
	case short.In(v):
		err = short.Errorf(v, "contradicts %q; keep one", o.mode.Name)
	case e.mode == atTimestamp && !o.millis.In(v):
		err = o.mode.Errorf(v, "needs %q", o.millis.Name)
	case e.mode == atOffsets && (!o.offsets.In(v) || len(topicNames.Of(v)) != 1):
		err = o.mode.Errorf(v, "needs %q, and just one topic", o.offsets.Name)
	case e.mode == atGroup && groupID.Of(v) == "":
		err = o.mode.Errorf(v, "needs %q", groupID.Name)
	}
	return e, err
}

// scanRange is the offsets of each partition that a table stands for.
type scanRange struct {
	start, stop  scanBound
	group, reset string
	// startImplied is set if no option says where to start.
	startImplied bool
}

func scanRangeOf(req connectors.Request, v option.Values) (e scanRange, err error) {
	e = scanRange{start: scanBound{mode: atEarliest}, stop: scanBound{mode: unbounded}, group: groupID.Of(v), reset: reset.Of(v)}
	e.startImplied = !startAt.In(v) && !startup.mode.In(v)
	if startAt.In(v) {
		e.start = startBound(startAt.Of(v), req.Now(), req.Zone)
	} else if req.Table != "" && e.group != "" {
		e.start.mode = atGroup
	}
	if isBounded.Of(v) {
		e.stop.mode = atLatest
	}
	if e.start, err = startup.of(v, startAt.Spec, e.start); err == nil {
		e.stop, err = bounding.of(v, isBounded.Spec, e.stop)
	}
	return e, err
}

func (e scanRange) finite() bool { return e.stop.mode != unbounded }

// setOffsets sets where some partitions start and stop, given what they hold.
func (e scanRange) setOffsets(ctx context.Context, client cluster.Client, partitions []*partition) error {
	starts, err := e.offsetsAt(ctx, client, e.start, partitions)
	if err != nil {
		return err
	}
	stops, err := e.offsetsAt(ctx, client, e.stop, partitions)
	if err != nil {
		return err
	}
	for i, p := range partitions {
		switch grouped := e.start.mode == atGroup; {
		case starts[i] >= 0:
			p.read.offset = starts[i]
		case grouped && e.reset == "none":
			return cluster.Permanentf("the group has no offset in %s; change %s", p.name, reset.Name)
		case grouped && e.reset == "latest", e.start.mode == atLatest, e.start.mode == atTimestamp:
			p.read.offset = p.stable
		}
		if stops[i] >= 0 {
			p.read.stop = stops[i]
		} else if e.finite() {
			p.read.stop = p.stable
		}
	}
	return nil
}

// offsetsAt returns a negative offset for each partition in which the bound names none.
func (e scanRange) offsetsAt(ctx context.Context, client cluster.Client, at scanBound, partitions []*partition) (offsets []int64, err error) {
	var known map[cluster.TopicPartition]int64
	switch at.mode {
	case atTimestamp:
		return client.Offsets(ctx, locationsOf(partitions), cluster.OffsetSpec(at.millis))
	case atGroup:
		known, err = client.GroupOffsets(ctx, e.group)
	case atOffsets:
		known = map[cluster.TopicPartition]int64{}
		for number, offset := range at.offsets {
			if int(number) >= len(partitions) {
				return nil, cluster.Permanentf("specific-offsets names partition %d, but the topic has only %d", number, len(partitions))
			}
			known[partitions[number].Name()] = offset
		}
	}
	for _, p := range partitions {
		offset, ok := known[p.Name()]
		if !ok {
			offset = -1
		}
		offsets = append(offsets, offset)
	}
	return offsets, err
}
