package containerlog

import (
	"bytes"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// A runtime is its own format.Framing. A record is the shortest run of lines after which neither stream is in the middle
// of a split line. So no morsel, batch or checkpoint ends between the parts of one, even if the other stream wrote between them.

// maxWait is how many bytes may follow a part before its line counts as ended. A program that exits in the middle of a line never ends it.
const maxWait = 16 << 20

// splitLines has, for each stream that is in the middle of a line, the offset at which its last part ends. It is otherwise 0.
type splitLines [2]int

// expire ends the lines that have waited too long for a part at an offset.
func (s *splitLines) expire(offset int) {
	for stream, end := range s {
		if offset-end > maxWait {
			s[stream] = 0
		}
	}
}

// note takes in an envelope that ends at an offset.
func (s *splitLines) note(e *envelope, end int) {
	if s[e.stream()] = 0; e.partial {
		s[e.stream()] = end
	}
}

func (s *splitLines) none() bool { return s[0]|s[1] == 0 }

func (r *runtime) Whole(buf []byte) int {
	length, _ := r.First(buf, len(buf))
	return length
}

func (r *runtime) First(buf []byte, n int) (length, records int) {
	var (
		open splitLines
		e    envelope
	)
	for p := 0; records < n; {
		size := bytes.IndexByte(buf[p:], '\n')
		if size < 0 {
			break
		}
		line := strings.TrimSuffix(column.AsString(buf[p:p+size]), "\r")
		if p == 0 {
			line = strings.TrimPrefix(line, format.ByteOrderMark)
		}
		if p += size + 1; r.read(&e, line[format.Padding(line):]) {
			open.note(&e, p)
		}
		if open.expire(p); open.none() {
			length, records = p, records+1
		}
	}
	return length, records
}

func (*runtime) FirstAtEnd(buf []byte) int { return len(buf) }

func (*runtime) Multiline() bool { return true }
