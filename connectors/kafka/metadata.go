package kafka

import (
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine/column"
)

// metadataField is something known of a message that no format decodes.
type metadataField uint8

const (
	metaTopic metadataField = iota
	metaPartition
	metaOffset
	metaTimestamp
	metaHeaders
	metaEpoch
	metaTimeKind
	metaKey
	metaText
)

// metadataKeys are Flink's.
var metadataKeys = [...]string{
	metaTopic: "topic", metaPartition: "partition", metaOffset: "offset", metaTimestamp: "timestamp",
	metaHeaders: "headers", metaEpoch: "leader-epoch", metaTimeKind: "timestamp-type",
}

var hiddenColumns = [...]struct {
	name string
	fact metadataField
}{
	{"_topic", metaTopic}, {"_partition", metaPartition}, {"_offset", metaOffset},
	{"_key", metaKey}, {"_timestamp", metaTimestamp}, {"_headers", metaHeaders}, {"_raw", metaText},
}

func (f metadataField) typeOf() column.Type {
	switch f {
	case metaPartition, metaEpoch:
		return column.Int.Type()
	case metaOffset:
		return column.BigInt.Type()
	case metaTimestamp:
		return column.Type{Kind: column.TimestampLTZ, Precision: 3}
	case metaHeaders:
		return payload.HeadersType()
	}
	return column.String.Type()
}

// messageRef is a message, and the block that holds its bytes.
type messageRef struct {
	*message
	in *block
}

// fill makes a vector hold the field for each of some messages of a morsel.
func (f metadataField) fill(v *column.Vector, of *morsel, messages []messageRef, picked []int32, text func([]byte) string) {
	v.Reset(len(picked))
	for row, i := range picked {
		switch m := messages[i]; {
		case f == metaTopic:
			v.Strings[row] = of.partition.Topic
		case f == metaPartition:
			v.Ints[row] = int64(of.partition.Number)
		case f == metaOffset:
			v.Ints[row] = m.offset
		case f == metaTimestamp && m.millis >= 0 && m.millis <= lastMillis:
			v.Ints[row] = m.millis * 1000
		case f == metaHeaders:
			payload.SetHeaders(v, row, m.in.headers(m.message))
		case f == metaEpoch && m.epoch >= 0:
			v.Ints[row] = int64(m.epoch)
		case f == metaTimeKind:
			v.Strings[row] = [...]string{"NoTimestampType", "CreateTime", "LogAppendTime"}[m.timeKind+1]
		case f == metaKey && m.key >= 0:
			v.Strings[row] = payload.Text(m.in.key(m.message))
		case f == metaText && m.value >= 0:
			v.Strings[row] = text(m.in.value(m.message))
		default:
			v.SetNull(row)
		}
	}
}

// lastMillis is the end of the year 9999, and so of timestamps.
const lastMillis = 253402300799999
