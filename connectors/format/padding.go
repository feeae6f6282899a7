package format

import (
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

// Padding returns the length of what s begins with that comes before a record and is no data. That is a run of NULs, as a
// crash or a writer that keeps its offset in an emptied file leaves, or the byte-order mark of a file that was appended.
func Padding(s string) int {
	if len(s) > 1 && s[0]|s[1] == 0 {
		return len(s) - len(strings.TrimLeft(s, "\x00"))
	}
	return len(s) - len(strings.TrimPrefix(s, ByteOrderMark))
}

// Unpadded returns the excerpt without the padding before its lines, and without the NULs at its end.
func (s Excerpt) Unpadded() Excerpt {
	text := strings.TrimRight(s.Text(), "\x00")
	if !strings.Contains(text, "\x00\x00") && !strings.Contains(text, ByteOrderMark) {
		s.Data = column.AsBytes(text)
		return s
	}
	s.Data = nil
	for line := range strings.Lines(text) {
		s.Data = append(s.Data, line[Padding(line):]...)
	}
	return s
}
