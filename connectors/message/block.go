package message

import (
	"fmt"
	"iter"
)

// blockBytes is the size at which a block takes no more messages. bufferBytes leaves room for its last.
const blockBytes, bufferBytes = 256 << 10, 272 << 10

// block is a run of messages: a morsel, and what a checkpoint's log holds of it.
type block struct {
	data  []byte
	count int64
	acks  []func()
	split bool // is set if its buffer is shared with another block

	// A range sets these. A message's position is the number of those before it.
	label string
	first int64
}

// messages yields the same Message each time.
func (b *block) messages() iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		var m Message
		for rest := b.data; len(rest) > 0; {
			if rest = m.cut(rest); !yield(&m) {
				return
			}
		}
	}
}

// cutFront removes the first messages and returns them as a block. They are acknowledged with the rest.
func (b *block) cutFront(count int64) *block {
	var m Message
	rest := b.data
	for range count {
		rest = m.cut(rest)
	}
	front := &block{data: b.data[:len(b.data)-len(rest)], count: count, split: true}
	b.data, b.count, b.split = rest, b.count-count, true
	return front
}

// Locate makes a block the column.Origin of its rows. A place ends in the message's sequence, or else in its number among those read.
func (b *block) Locate(position int64) (place, text string) {
	at, number := b.first, position+1
	for m := range b.messages() {
		if at++; at > position {
			if text = string(m.Payload); m.Sequence > 0 {
				number = m.Sequence
			}
			break
		}
	}
	return fmt.Sprintf("%s:%d", b.label, number), text
}
