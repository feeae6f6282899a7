package render

import (
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/xslices"
)

// liveView redraws results in place: one above its query's status, or a dashboard of several. The queries,
// the keyboard and the console all call it. It never calls the console with mu held, and holds mu only for
// work in proportion to the screen, so that a key is answered however busy the queries are.
type liveView struct {
	console     *Console
	panes       []*Pane
	isDashboard bool
	release     func()

	mu      sync.Mutex
	hasKeys bool
	paused  bool
	stopped bool
	focus   int         // the pane that takes the keys
	zoomed  bool        // that pane fills a dashboard
	record  *recordView // or nil
	notice  string      // answers the last key

	// typing is set from a slash to Enter, and searching from then until a row is found.
	typing, searching bool
	typed             string
	sought            *search // or nil
	direction         int64
}

func newLiveView(console *Console, titles ...string) *liveView {
	l := &liveView{console: console}
	for _, title := range titles {
		l.panes = append(l.panes, &Pane{view: l, title: Escape(title)})
	}
	return l
}

// start takes the screen and the keyboard, until the view is closed.
func (l *liveView) start() {
	if l.console.Keyboard != nil {
		l.release = l.console.Keyboard(l)
	}
	l.locked(func() { l.hasKeys = l.release != nil })
	l.console.live.Store(l)
	_ = l.console.Show(l.draw) // the first batch meets the same error
}

func (l *liveView) focused() *Pane { return l.panes[l.focus] }

func (l *liveView) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

// edit makes a change that the next frame shows.
func (l *liveView) edit(change func()) error {
	l.locked(change)
	return l.console.refresh()
}

// draw leaves the cursor on a line of its own, where a search is typed.
func (l *liveView) draw(columns, lines int) (Picture, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	text, prompt := l.compose(columns, lines-1), clip(l.notice, columns)
	if l.typing {
		for prompt = Escape(l.typed); prompt != "" && width(prompt) > columns-2; {
			prompt = prompt[len(prefixOfWidth(prompt, 1)):]
		}
		return Picture{Lines: append(text, "/"+prompt), Row: len(text), Column: 1 + width(prompt)}, nil
	} else if l.searching {
		prompt = clip("searching…", columns)
	}
	return Picture{Lines: append(text, prompt), Row: len(text)}, nil
}

// compose returns the results, a line about the view, and the status if there is room for it.
func (l *liveView) compose(columns, lines int) (text []string) {
	tiled := l.isDashboard && (!l.zoomed || !l.focused().hasRows())
	for i, p := range l.panes {
		if p.viewport == nil {
			continue
		}
		if p.viewport.compact, p.viewport.sought = tiled, nil; i == l.focus {
			p.viewport.sought = l.sought
		}
		if !l.paused && !l.searching && l.record == nil {
			p.advance()
		}
	}
	switch p := l.focused(); {
	case l.record != nil:
		var extent string
		text, extent = l.record.draw(l.console.palette, l.sought, columns, lines-1)
		text = append(text, l.footer(columns, extent))
	case tiled:
		text = l.composeDashboard(columns, lines)
	default:
		v, status := p.viewport, p.status.Lines(columns)
		if l.isDashboard {
			text = []string{l.drawTitle(p, nil, columns)}
		}
		status = status[:min(len(status), max(lines-len(text)-v.frameLines()-3, 0))]
		shown := v.draw(p.shown, columns, lines-len(text)-len(status)-1)
		text = append(append(text, shown.lines...), l.footer(columns, slices.Insert(p.remarks(l.stopped), 0, shown.extent())...))
		for _, line := range status {
			text = append(text, v.palette.Faint(line))
		}
	}
	return text[:min(len(text), max(lines, 0))]
}

// footer follows some remarks with as many of the keys as fit.
func (l *liveView) footer(columns int, remarks ...string) string {
	if l.paused {
		remarks = append(remarks, "PAUSED")
	}
	if l.hasKeys {
		remarks = append(remarks, l.keyHints()...)
	}
	return firstThatFit(columns, remarks)
}

// firstThatFit joins the leading remarks into one line, and leaves out those that are empty.
func firstThatFit(columns int, remarks []string) string {
	return append(wrap(columns, separator, xslices.Filter(remarks, func(remark string) bool { return remark != "" })...), "")[0]
}

func (l *liveView) keyHints() []string {
	pause, find := "space pauses", "/ searches"
	if l.paused {
		pause = "space resumes"
	}
	if l.sought != nil {
		find = "n finds the next"
	}
	switch {
	case l.typing:
		return []string{"Enter searches", "Esc cancels"}
	case l.record != nil:
		return []string{"Esc goes back", "↑↓ scroll", "←→ other rows", find}
	case l.isDashboard && l.zoomed:
		return []string{"q stops", "z shows all", pause, "Enter opens", find, "c charts"}
	case l.isDashboard:
		return []string{"q stops", pause, "Tab moves", "z zooms", "c charts", "Enter opens", find}
	}
	return []string{"q stops", pause, "Enter opens", find, "arrows select", "c charts"}
}

// close leaves the last screenful in place or, if a lone query's input has ended, its whole result.
func (l *liveView) close(failed bool) error {
	if l.release != nil {
		l.release()
	}
	l.console.live.Store(nil)
	if err := l.console.Show(nil); err != nil { // from here on, nobody else calls l
		return err
	}
	l.hasKeys, l.paused, l.stopped, l.record, l.sought = false, false, true, nil, nil
	for _, p := range l.panes {
		if p.viewport != nil {
			p.viewport.highlights, p.viewport.selects = nil, false
		}
	}
	switch p := l.focused(); {
	case failed && (l.isDashboard || p.latest.total() == 0):
		return nil
	case !l.isDashboard && (p.ended || p.status.Done):
		p.latest.open = openRows{}
		return p.viewport.print(l.console, p.latest, "")
	}
	columns, lines := l.console.Size()
	_, err := l.console.Write([]byte(strings.TrimRight(strings.Join(l.compose(columns, lines-1), "\n"), "\n") + "\n"))
	return err
}
