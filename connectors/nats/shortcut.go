package nats

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/engine/column"
)

const shortcutBytes = 256 << 10

// shortcut takes messages straight out of what a server sends, since the library spends more on allocating one than a query does on its row.
// The library reads all the rest from it, and that includes any message which is larger than its buffer.
type shortcut struct {
	in *bufio.Reader
	// take borrows each message.
	take    func(*message.Message)
	message message.Message
	// passing is how many bytes of the present frame the library has yet to read.
	passing int
}

func newShortcut(from io.Reader, take func(*message.Message)) *shortcut {
	return &shortcut{in: bufio.NewReaderSize(from, shortcutBytes), take: take}
}

func (s *shortcut) Read(p []byte) (int, error) {
	for s.passing == 0 {
		data, _ := s.in.Peek(s.in.Buffered()) // which cannot fail, nor can Discard
		s.message.Time = time.Now().UnixNano()
		next := frameOf(data)
		for ; next.isMessage && next.length <= len(data); next = frameOf(data) {
			s.takeFrame(next, data)
			data = data[next.length:]
		}
		_, _ = s.in.Discard(s.in.Buffered() - len(data))
		if next.length > 0 && !next.isMessage {
			s.passing = next.length
		} else if _, err := s.in.Peek(len(data) + 1); errors.Is(err, bufio.ErrBufferFull) {
			s.passing = max(next.length, len(data))
		} else if err != nil {
			return 0, err
		}
	}
	n, err := s.in.Read(p[:min(len(p), s.passing)])
	s.passing -= n
	return n, err
}

func (s *shortcut) takeFrame(f frame, data []byte) {
	m := &s.message
	m.Topic, m.Payload, m.Headers = column.AsString(f.subject), data[f.payloadAt:f.length-len("\r\n")], m.Headers[:0]
	if f.headersAt < f.payloadAt {
		headers, _ := nats.DecodeHeadersMsg(data[f.headersAt:f.payloadAt]) // the library too passes on a message without headers that it cannot read
		m.Headers = appendHeaders(m.Headers, headers)
	}
	s.take(m)
}

// frame is a line of the protocol, with what follows it if it is one of these:
//
//	MSG subject subscription [reply] bytes
//	HMSG subject subscription [reply] header-bytes bytes
type frame struct {
	isMessage                    bool
	subject                      []byte
	headersAt, payloadAt, length int
}

// frameOf returns the frame that data begins with. Its length is 0 until its line is whole.
func frameOf(data []byte) frame {
	line := data[:bytes.IndexByte(data, '\n')+1]
	other := frame{length: len(line)}
	rest, hasHeaders := bytes.CutPrefix(line, []byte("H"))
	rest, isMessage := bytes.CutPrefix(rest, []byte("MSG "))
	if !isMessage {
		return other
	}
	rest, size := cutSize(rest[:max(0, len(rest)-len("\r\n"))])
	headerSize := 0
	if hasHeaders {
		rest, headerSize = cutSize(rest)
	}
	end := bytes.IndexByte(rest, ' ')
	if end < 0 || headerSize < 0 || size < headerSize { // which is for the library to refuse
		return other
	}
	return frame{true, rest[:end], len(line), len(line) + headerSize, len(line) + size + len("\r\n")}
}

// cutSize removes the last word, and returns it as a number of bytes, or else -1.
func cutSize(words []byte) (rest []byte, size int) {
	space := bytes.LastIndexByte(words, ' ')
	size, err := strconv.Atoi(column.AsString(words[space+1:]))
	if err != nil || space < 0 || size > 1<<30 {
		return nil, -1
	}
	return words[:space], size
}
