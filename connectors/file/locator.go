package file

import (
	"fmt"
	"sync"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/records"
)

// stride is how far apart a locator remembers line numbers, and so the most that it counts twice.
const stride = 16 << 10

// locator places the records of plain files. It reads them again, so that a query
// with no bad or late record never counts lines.
type locator struct {
	mu     sync.Mutex // also guards the marks of each file
	window window
}

// Locate makes a plain file the column.Origin of its rows.
func (p *plain) Locate(position int64) (place, text string) {
	l, offset := &p.locator, position-p.in.base
	l.mu.Lock()
	defer l.mu.Unlock()
	lines, err := p.linesBefore(&l.window, offset)
	if err != nil {
		return fmt.Sprintf("%s, byte %d", p.in.shown, offset), ""
	}
	if end, err := l.window.recordEnd(p.projection, offset); err == nil {
		record, _ := format.NextRecord(p.projection, l.window.slice(offset, end))
		text = string(record)
	}
	return fmt.Sprintf("%s:%d", p.in.shown, lines+1), text
}

// linesBefore counts the line breaks before an offset, and leaves the window there.
func (p *plain) linesBefore(w *window, offset int64) (int64, error) {
	for n := min(int64(len(p.marks)), offset/stride); ; n++ {
		var before int64
		if n > 0 {
			before = p.marks[n-1]
		}
		if err := w.load(p.in, n*stride, min((n+1)*stride, offset)); err != nil {
			return 0, err
		}
		lines := before + records.Lines(w.data)
		if n == offset/stride {
			return lines, nil
		}
		p.marks = append(p.marks, lines)
	}
}

// release closes the file last asked about.
func (l *locator) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.window.release()
}
