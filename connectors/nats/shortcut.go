package nats

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/engine/column"
)

const shortcutBytes = 256 << 10

// shortcut takes one subscription's messages straight out of what a server sends, since the library spends more on allocating one than a query does on its row.
// The library reads all the rest from it, and that includes any message which is larger than its buffer.
type shortcut struct {
	in *bufio.Reader
	// take borrows each message.
	take    func(*message.Message)
	message message.Message
	// subscription is the id whose messages it takes, or "" until adopt is called.
	subscription string
	// passing is how many bytes of the present frame the library has yet to read, and passedTo is that frame's subscription.
	passing  int
	passedTo string
}

func newShortcut(from io.Reader, take func(*message.Message)) *shortcut {
	return &shortcut{in: bufio.NewReaderSize(from, shortcutBytes), take: take}
}

// adopt makes it take the later messages of the subscription that the library has just read one for. The library does not tell its ids.
func (s *shortcut) adopt() { s.subscription = cmp.Or(s.subscription, s.passedTo) }

func (s *shortcut) takes(f frame) bool {
	return len(f.subscription) > 0 && string(f.subscription) == s.subscription
}

func (s *shortcut) Read(p []byte) (int, error) {
	for s.passing == 0 {
		data, _ := s.in.Peek(s.in.Buffered()) // which cannot fail, nor can Discard
		s.message.Time = time.Now().UnixNano()
		next := frameOf(data)
		for ; s.takes(next) && next.length <= len(data); next = frameOf(data) {
			s.takeFrame(next, data)
			data = data[next.length:]
		}
		_, _ = s.in.Discard(s.in.Buffered() - len(data))
		if next.length > 0 && !s.takes(next) {
			s.passing, s.passedTo = next.length, string(next.subscription)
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
	subject, subscription        []byte // empty unless it is a message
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
	subscription, _, _ := bytes.Cut(rest[end+1:], []byte(" "))
	return frame{rest[:end], subscription, len(line), len(line) + headerSize, len(line) + size + len("\r\n")}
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
