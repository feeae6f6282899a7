package containerlog

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/text"
)

// The fields of an envelope.
const (
	timeField = iota
	streamField
	attrsField
	// These two are the payload itself once it is whole, with its line break and without.
	logField
	lineField
	fieldCount
)

// envelope is one line of a runtime's log: a line that a program wrote, or a part of one.
type envelope struct {
	fields [fieldCount]string
	// payload is as it is written, without the program's line break.
	payload string
	// partial is set if the next envelope of the same stream continues the payload.
	partial bool
}

// stream returns 0 for stdout and 1 for stderr.
func (e *envelope) stream() int {
	if e.fields[streamField] == "stderr" {
		return 1
	}
	return 0
}

func isStream(s string) bool { return s == "stdout" || s == "stderr" }

// runtime is a way to write envelopes.
type runtime struct {
	// fields names those that are columns.
	fields [fieldCount]string
	read   func(e *envelope, line string) bool
	// appendPayload reports whether the payload is well formed.
	appendPayload func(dst []byte, payload string) ([]byte, bool)
	malformed     error
}

func cri() *runtime {
	return &runtime{
		fields: [fieldCount]string{"time", "stream"}, read: readCRI,
		appendPayload: func(dst []byte, payload string) ([]byte, bool) { return append(dst, payload...), true },
		malformed:     errors.New("the line is not in the CRI format: expected a time, stdout or stderr, and F or P"),
	}
}

// readCRI reads "2026-03-01T08:00:00.123456789Z stdout F payload". Further tags may follow the F or P, after colons.
func readCRI(e *envelope, line string) bool {
	const streamLength = len("stdout")
	n := strings.IndexByte(line, ' ')
	if n < 0 || len(line) < n+len(" stdout F") || !text.IsISO(line) {
		return false
	}
	stream, rest := line[n+1:][:streamLength], line[n+1+streamLength:]
	e.fields[timeField], e.fields[streamField], e.partial = line[:n], stream, rest[1] == 'P'
	if e.payload = rest[min(len(" F "), len(rest)):]; len(rest) > 2 && rest[2] == ':' {
		_, e.payload, _ = strings.Cut(e.payload, " ")
	} else if len(rest) > 2 && rest[2] != ' ' {
		return false
	}
	return isStream(stream) && rest[0] == ' ' && (e.partial || rest[1] == 'F')
}

func docker() *runtime {
	return &runtime{
		fields: [fieldCount]string{"time", "stream", "attrs", "log"}, read: readDocker, appendPayload: format.AppendUnescapedJSON,
		malformed: errors.New("the line is not in Docker's format: expected a JSON object of log, stream and time"),
	}
}

// readDocker reads {"log":"payload\n","stream":"stdout","time":"…"}. A payload without the line break is partial.
func readDocker(e *envelope, line string) bool {
	if !cutDocker(e, line) && !unmarshalDocker(e, line) {
		return false
	}
	body, ends := strings.CutSuffix(e.payload, `\n`)
	escaped := len(body) - len(strings.TrimRight(body, `\`))
	if e.partial = !ends || escaped%2 == 1; !e.partial {
		e.payload = body
	}
	return isStream(e.fields[streamField])
}

// cutDocker reads the keys in Docker's own order. It goes from the end, so that framing need not look at the payload.
func cutDocker(e *envelope, line string) bool {
	const attrs, stream = `,"attrs":`, `","stream":"`
	s, begins := strings.CutPrefix(line, `{"log":"`)
	s, ends := strings.CutSuffix(s, `"}`)
	n := strings.LastIndexByte(s, '"') + 1
	e.fields[timeField], e.fields[attrsField] = s[n:], ""
	s, timed := strings.CutSuffix(s[:n], `,"time":"`)
	if strings.HasSuffix(s, "}") {
		if n = strings.LastIndex(s, attrs+"{"); n >= 0 {
			s, e.fields[attrsField] = s[:n], s[n+len(attrs):]
		}
	}
	n = len(s) - len(stream+`stdout"`)
	if !begins || !ends || !timed || n < 0 || s[n:n+len(stream)] != stream || s[len(s)-1] != '"' {
		return false
	}
	e.payload, e.fields[streamField] = s[:n], s[n+len(stream):len(s)-1]
	return true
}

// unmarshalDocker reads the same keys in any order. An object with others, such as a log shipper adds, is plain JSON.
func unmarshalDocker(e *envelope, line string) bool {
	var entry struct {
		Log, Attrs   json.RawMessage
		Stream, Time string
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&entry) != nil || decoder.InputOffset() < int64(len(strings.TrimSpace(line))) ||
		len(entry.Log) == 0 || entry.Log[0] != '"' || entry.Time == "" {
		return false
	}
	e.payload, e.fields = string(entry.Log[1:len(entry.Log)-1]), [fieldCount]string{entry.Time, entry.Stream, string(entry.Attrs)}
	return true
}
