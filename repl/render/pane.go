package render

import (
	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine"
)

// Pane is one query's part of a live view. The view's lock guards it.
type Pane struct {
	view      *liveView
	title     string     // escaped
	previewer *previewer // only the query uses it

	viewport *viewport // nil until the query has been planned
	// shown is what is on the screen, and latest what the query has since made, if fresh is set.
	shown, latest snapshot
	fresh         bool
	status        Status
	ended         bool   // its input has
	failure       string // or empty
}

// openPane gives a query its place in a dashboard or, without one, the whole screen until the pane is closed.
func openPane(console *Console, v *viewport, l layout, r Result, o Options) *Pane {
	p := o.Pane
	if p == nil {
		p = newLiveView(console, "").panes[0]
		defer p.view.start()
	}
	p.previewer = newPreviewer(l, r)
	p.view.locked(func() { p.viewport, p.shown, p.latest, p.ended = v, snapshot{}, snapshot{}, r.Finite && o.Pane == nil })
	return p
}

// commit takes the result of a batch.
func (p *Pane) commit(b *engine.Batch, rows func(openRows) snapshot) error {
	latest := rows(p.previewer.after(b))
	return p.view.edit(func() { p.latest, p.fresh, p.ended = latest, true, p.ended || b.Final })
}

func (p *Pane) close(failed bool) error {
	if p.view.isDashboard {
		return nil
	}
	return p.view.close(failed)
}

// Planned reports whether the pane's query has got so far as to say what its columns are.
func (p *Pane) Planned() (planned bool) {
	p.view.locked(func() { planned = p.viewport != nil })
	return planned
}

// Fail shows why the pane's query has ended, in place of rows that no longer follow their input.
func (p *Pane) Fail(err error) {
	_ = p.view.edit(func() { p.failure = err.Error() }) // closing the dashboard meets the same error
}

// advance shows the latest rows, unless those that are being read have been dropped from them.
func (p *Pane) advance() {
	if v := p.viewport; p.fresh && (v.follows || p.latest.from <= v.top) {
		v.turnTo(p.shown, p.latest)
		p.shown, p.fresh = p.latest, false
	}
}

// remarks returns what the footer says of the rows, beside their extent.
func (p *Pane) remarks(stopped bool) (parts []string) {
	switch open := int64(len(p.shown.open.keys)); {
	case p.shown.open.tooLarge:
		parts = append(parts, "too much is open to show")
	case open > 0 && stopped:
		parts = append(parts, humanize.Comma(open)+" open, and not final")
	case open > 0:
		parts = append(parts, humanize.Comma(open)+" open")
	}
	if v := p.viewport; !v.follows && p.latest.from > v.top {
		parts = append(parts, humanize.Comma(p.latest.total()-p.shown.total())+" newer at End")
	}
	return parts
}
