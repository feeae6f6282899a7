package format

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function/regex"
)

// Pattern declares an option that takes a regular expression, in which . matches a line break too.
func Pattern(spec option.Spec) option.Option[*regexp.Regexp] {
	return option.New(spec, "a regular expression in RE2 syntax", func(s string) (*regexp.Regexp, bool) {
		re, err := regexp.Compile("(?s)" + s)
		return re, err == nil
	})
}

// RecordStart is the option that gathers lines into records.
var RecordStart = Pattern(option.Spec{
	Name: "record_start", Doc: "A pattern that matches the first line of each record. Other lines, such as those of a stack trace, are added to the previous record.",
})

// FramingOf returns the framing that RecordStart asks for, or else Lines.
func FramingOf(v option.Values) Framing {
	if start := RecordStart.Of(v); start != nil {
		return patternFraming{&sync.Pool{New: func() any {
			m, _ := regex.Compile(start.String()) // which takes whatever regexp does
			return m
		}}}
	}
	return Lines{}
}

// patternFraming ends a record where the next line that matches a pattern begins. A
// record is therefore whole only once all of that line has arrived.
type patternFraming struct{ matchers *sync.Pool }

func (s patternFraming) begins(line []byte) bool {
	m := s.matchers.Get().(*regex.Matcher)
	defer s.matchers.Put(m)
	return m.Find(column.AsString(bytes.TrimRight(line, "\r\n")))
}

func (s patternFraming) Whole(buf []byte) int {
	for end := (Lines{}).Whole(buf); end > 0; {
		start := Lines{}.Whole(buf[:end-1])
		if s.begins(buf[start:end]) {
			return start
		}
		end = start
	}
	return 0
}

func (s patternFraming) First(buf []byte, n int) (length, records int) {
	for p, _ := (Lines{}).First(buf, 1); records < n; {
		size, whole := Lines{}.First(buf[p:], 1)
		if whole == 0 {
			break
		}
		if s.begins(buf[p : p+size]) {
			length, records = p, records+1
		}
		p += size
	}
	return length, records
}

// FirstAtEnd lets a last line without a line break start a new record.
func (s patternFraming) FirstAtEnd(buf []byte) int {
	if last := (Lines{}).Whole(buf); 0 < last && last < len(buf) && s.begins(buf[last:]) {
		return last
	}
	return len(buf)
}

func (patternFraming) Multiline() bool { return true }
