package containerlog

import (
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// unwrapper takes the lines that a program wrote out of their envelopes, for one worker.
type unwrapper struct {
	*runtime
	// text has the payloads, each with a line break, in the order of their first parts.
	text  []byte
	lines []programLine

	parts []part // of the record that is being joined
}

// programLine is a line as the program wrote it, with the fields of its first envelope.
type programLine struct {
	fields [fieldCount]string
	// offset is that of the envelope in the input, and end is where the line ends in the text.
	offset, end int
	// malformed is set for a line of the input that is no envelope. It has no text.
	malformed bool
}

// part is a line of the input, linked to the one that continues it.
type part struct {
	envelope
	offset, next        int
	readable, continues bool
}

// unwrap reads whole records from an offset on, until it has about a chunk of lines, and returns the offset after them.
func (u *unwrapper) unwrap(data []byte, p int) int {
	u.text, u.lines = u.text[:0], u.lines[:0]
	for p < len(data) && len(u.lines) < column.ChunkRows {
		p = u.link(data, p)
		for i := range u.parts {
			if !u.parts[i].continues {
				u.join(&u.parts[i])
			}
		}
	}
	return p
}

// link reads the parts of the record at an offset, and returns the offset after it.
func (u *unwrapper) link(data []byte, p int) int {
	var (
		open splitLines
		last [len(open)]int
	)
	for u.parts = u.parts[:0]; p < len(data); {
		p += format.Padding(column.AsString(data[p:]))
		line, length := format.NextRecord(format.Lines{}, data[p:])
		u.parts = append(u.parts, part{offset: p})
		i := len(u.parts) - 1
		this := &u.parts[i]
		p += length
		if this.readable = u.read(&this.envelope, column.AsString(line)); this.readable {
			if this.continues = open[this.stream()] > 0; this.continues {
				u.parts[last[this.stream()]].next = i
			}
			open.note(&this.envelope, p)
			last[this.stream()] = i
		} else if strings.TrimSpace(column.AsString(line)) == "" {
			u.parts = u.parts[:i]
		}
		if open.expire(p); open.none() {
			break
		}
	}
	return p
}

// join adds the line that begins with a part.
func (u *unwrapper) join(first *part) {
	start, ok := len(u.text), first.readable
	for p := first; ok; p = &u.parts[p.next] {
		if u.text, ok = u.appendPayload(u.text, p.payload); p.next == 0 {
			break
		}
	}
	first.fields[lineField] = strings.TrimSuffix(column.AsString(u.text[start:]), "\r")
	if u.text = append(u.text, '\n'); !ok {
		u.text = u.text[:start]
	}
	first.fields[logField] = column.AsString(u.text[start:])
	u.lines = append(u.lines, programLine{first.fields, first.offset, len(u.text), !ok})
}
