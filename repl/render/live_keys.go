package render

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// longestSearch bounds the bytes that can be typed or pasted after a slash.
const longestSearch = 1 << 10

// Press implements KeyHandler. The answer is drawn at once, without the wait that spaces out the query's frames.
func (l *liveView) Press(key Key) (stop bool) {
	var step int64
	l.answer(func() {
		if l.notice = ""; l.typing {
			step = l.typeKey(key)
		} else {
			step, stop = l.command(cmp.Or(viKeys[key], key))
		}
	})
	if step != 0 {
		l.find(step)
	}
	return stop
}

// Paste implements KeyHandler.
func (l *liveView) Paste(text string) (taken bool) {
	l.answer(func() {
		if taken = l.typing; taken {
			line, _, _ := strings.Cut(text, "\n")
			l.setTyped(l.typed + line)
		}
	})
	return taken
}

func (l *liveView) answer(change func()) {
	l.locked(change)
	_ = l.console.redrawNow() // the next batch meets the same error
}

// command returns the direction of the search that a key asks for, if any.
func (l *liveView) command(key Key) (step int64, stop bool) {
	p := l.focused()
	switch {
	case key == " ":
		l.paused = !l.paused
	case key == "/":
		l.typing = true
		l.setTyped("")
	case key == "n" && l.sought != nil:
		return l.beginSearch(l.direction), false
	case key == "N" && l.sought != nil:
		return l.beginSearch(-l.direction), false
	case l.record != nil:
		l.recordKey(key)
	case key == "q":
		return 0, true
	case key == Tab:
		l.focus = (l.focus + 1) % len(l.panes)
	case key == BackTab:
		l.focus = (l.focus + len(l.panes) - 1) % len(l.panes)
	case key == "z":
		l.zoomed = !l.zoomed
	case p.viewport == nil:
	case key == Enter:
		l.openRecord()
	case key == Esc:
		l.sought = nil
		p.viewport.deselect()
	case key == "c":
		l.notice = p.viewport.nextFormat()
	default:
		p.viewport.move(key, p.shown)
	}
	return 0, false
}

func (l *liveView) openRecord() {
	if p := l.focused(); p.shown.to() > p.shown.from {
		v := p.viewport
		l.record = &recordView{record: v.frame.record(v.frame.read(p.shown, v.cursor, v.cursor+1), 0, v.cursor+1), found: -1}
	}
}

func (l *liveView) recordKey(key Key) {
	switch p := l.focused(); key {
	case Enter, Esc, "q":
		l.record = nil
	case Left:
		p.viewport.selectRow(p.viewport.cursor-1, p.shown)
		l.openRecord()
	case Right:
		p.viewport.selectRow(p.viewport.cursor+1, p.shown)
		l.openRecord()
	default:
		l.record.scroll(key)
	}
}

// typeKey edits the text to search for, which is marked on the screen as it is typed.
func (l *liveView) typeKey(key Key) (step int64) {
	switch {
	case key == Enter && l.sought != nil:
		l.typing, l.direction = false, 1
		if v := l.focused().viewport; l.record == nil && v != nil && v.newestLast {
			l.direction = -1
		}
		return l.beginSearch(l.direction)
	case key == Enter, key == Esc, key == Backspace && l.typed == "":
		l.typing, l.sought = false, nil
	case key == Backspace:
		_, size := utf8.DecodeLastRuneInString(l.typed)
		l.setTyped(l.typed[:len(l.typed)-size])
	case utf8.RuneCountInString(string(key)) == 1:
		l.setTyped(l.typed + string(key))
	}
	return 0
}

func (l *liveView) setTyped(text string) {
	l.typed = strings.ToValidUTF8(text[:min(len(text), longestSearch)], "")
	l.sought = newSearch(l.typed)
}

// beginSearch searches a record at once. For a result it returns the step, since that may be too long to search under the lock.
func (l *liveView) beginSearch(step int64) int64 {
	if l.record == nil && l.focused().viewport != nil {
		l.searching = true
		return step
	} else if l.record != nil && !l.record.find(l.sought, int(step)) {
		l.notice = l.notFound()
	}
	return 0
}

// find selects the next row that matches. The pane keeps the snapshot that is searched until then.
func (l *liveView) find(step int64) {
	l.mu.Lock()
	p := l.focused()
	v, in := p.viewport, p.shown
	f, start := v.frame, v.cursor
	if v.selects {
		start += step
	}
	l.mu.Unlock()
	place, ok := l.sought.find(f, in, start, step)
	l.answer(func() {
		if l.searching = false; !ok {
			l.notice = l.notFound()
			return
		}
		if v.format == Line { // which shows no rows
			v.format = Table
		}
		v.selectRow(place, in)
	})
}

func (l *liveView) notFound() string { return "no match for " + Escape(l.sought.text) }
