package render

import "fmt"

// recordView shows one row whole, as it was when it was opened.
type recordView struct {
	record
	wrapped []recordLine
	columns int // that those fit
	top     int
	room    int
	found   int // the line of the last match, or -1
}

func (r *recordView) draw(p Palette, sought *search, columns, lines int) (text []string, extent string) {
	if columns != r.columns {
		r.wrapped, r.columns = r.lines(columns), columns
	}
	r.room = max(lines-1, 1)
	r.top = max(min(r.top, len(r.wrapped)-r.room), 0)
	end := min(r.top+r.room, len(r.wrapped))
	text = []string{p.heading(clip(r.title(), columns))}
	for _, line := range r.wrapped[r.top:end] {
		text = append(text, line.draw(p, sought))
	}
	if end-r.top < len(r.wrapped) {
		extent = fmt.Sprintf("lines %d–%d of %d", r.top+1, end, len(r.wrapped))
	}
	return text, extent
}

func (r *recordView) scroll(key Key) {
	r.top, r.found = r.top+int(key.distance(int64(r.room))), -1
}

// find scrolls to the next or the previous line that matches, and goes round at either end.
func (r *recordView) find(sought *search, step int) bool {
	n, at := len(r.wrapped), r.found
	if at < 0 {
		at = r.top - max(step, 0)
	}
	for range n {
		if at = (at + step + n) % n; sought.isIn([]byte(r.wrapped[at].source)) {
			r.top, r.found = at, at
			return true
		}
	}
	return false
}
