package kafka

import (
	"sync"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamsql/streamsql/connectors/message/payload"
)

// block is what one fetch brought of a partition. It has no pointers for the collector to follow.
type block struct {
	data     []byte
	messages []message
	next     int // the first that no range has taken
}

// message is a record whose key, value and headers follow one another in its block's data.
type message struct {
	offset, millis int64
	start          int
	// key and value are lengths, or -1 for null.
	key, value, headers int32
	epoch               int32
	timeKind            int8 // see kgo.RecordAttrs.TimestampType
}

// size is what a message counts for in a batch's limit.
func (m *message) size() int64 { return int64(max(m.key, 0)) + int64(max(m.value, 0)) + 1 }

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// newBlock copies some records.
func newBlock(records []*kgo.Record) *block {
	b := spareBlocks.Get().(*block)
	size := 0
	for _, r := range records {
		size += len(r.Key) + len(r.Value)
	}
	b.data, b.messages, b.next = fitted(b.data, size), fitted(b.messages, len(records)), 0
	for _, r := range records {
		m := message{
			offset: r.Offset, millis: r.Timestamp.UnixMilli(), start: len(b.data),
			key: lengthOf(r.Key), value: lengthOf(r.Value), epoch: r.LeaderEpoch, timeKind: r.Attrs.TimestampType(),
		}
		b.data = append(append(b.data, r.Key...), r.Value...)
		end := len(b.data)
		for _, h := range r.Headers {
			b.data = payload.AppendHeader(b.data, h.Key, h.Value)
		}
		m.headers = int32(len(b.data) - end)
		b.messages = append(b.messages, m)
	}
	return b
}

// fitted returns an empty slice with room for n, and not far more, so that a small block does not hold a large one's memory.
func fitted[T any](s []T, n int) []T {
	if s == nil || cap(s) < n || cap(s) > 4*n {
		return make([]T, 0, n+n/4)
	}
	return s[:0]
}

func (b *block) bytes() int { return len(b.data) + len(b.messages)*int(unsafe.Sizeof(message{})) }

func (b *block) key(m *message) []byte { return b.field(m.start, m.key) }

func (b *block) value(m *message) []byte { return b.field(m.start+int(max(m.key, 0)), m.value) }

func (b *block) headers(m *message) []byte { return b.field(m.start+int(m.size())-1, m.headers) }

func (b *block) field(start int, length int32) []byte {
	if length < 0 {
		return nil
	}
	return b.data[start : start+int(length)]
}

func lengthOf(field []byte) int32 {
	if field == nil {
		return -1
	}
	return int32(len(field))
}
