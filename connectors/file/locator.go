package file

import (
	"bytes"
	"fmt"
	"sort"
	"sync"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/records"
)

// stride is how far apart a locator remembers line numbers, and so the most that it counts twice.
const stride = 16 << 10

// locator is the column.Origin of a source. It reads files again, so that a query
// with no bad or late record never counts lines.
type locator struct {
	files   []*input
	framing format.Framing

	mu     sync.Mutex
	window window
	// marks holds, for each file asked about, the line breaks up to the end of each stride.
	marks map[*input][]int64
}

func (l *locator) Locate(position int64) (place, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in := l.files[sort.Search(len(l.files), func(i int) bool { return l.files[i].base > position })-1]
	offset := position - in.base
	line, err := l.line(in, offset)
	if err != nil {
		return fmt.Sprintf("%s, byte %d", in.shown, offset), ""
	}
	if end, err := l.window.recordEnd(l.framing, offset); err == nil {
		text = string(bytes.TrimRight(l.window.slice(offset, end), "\r\n"))
	}
	return fmt.Sprintf("%s:%d", in.shown, line), text
}

// line returns the number of the line at an offset, and leaves the window there.
func (l *locator) line(in *input, offset int64) (int64, error) {
	if l.marks == nil {
		l.marks = map[*input][]int64{}
	}
	marks := l.marks[in]
	for n := min(int64(len(marks)), offset/stride); ; n++ {
		var before int64
		if n > 0 {
			before = marks[n-1]
		}
		to := min((n+1)*stride, offset)
		if err := l.window.load(in, n*stride, to); err != nil {
			return 0, err
		}
		lines := before + records.Lines(l.window.data)
		if n == offset/stride {
			l.marks[in] = marks
			return lines + 1, nil
		}
		marks = append(marks, lines)
	}
}

// release closes the file last asked about.
func (l *locator) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.window.release()
}
