package render

import (
	"math"
	"strings"

	"github.com/streamsql/streamsql/engine"
)

// screenPage prints a table or a chart that is cut to the screen: once, or for each batch that changes it.
type screenPage struct {
	screenBuffer
	console   *Console
	viewport  *viewport
	eachBatch bool
	options   Options
	changed   bool
}

func (p *screenPage) restart(rows int64) {
	p.screenBuffer.restart(rows)
	p.changed = true
}

func (p *screenPage) write(encoded []byte) error {
	p.changed = true
	return p.screenBuffer.write(encoded)
}

func (p *screenPage) commit(b *engine.Batch) error {
	if !p.eachBatch || !p.changed {
		return nil
	}
	p.changed = false
	return p.viewport.print(p.console, p.snapshot(openRows{}), p.options.batchCaption(b)+"\n")
}

func (p *screenPage) close(failed bool) error {
	if failed || p.eachBatch {
		return nil
	}
	return p.viewport.print(p.console, p.snapshot(openRows{}), "")
}

// print writes as much of a result as a terminal is given, and says what that leaves out.
func (v *viewport) print(console *Console, rows snapshot, caption string) error {
	columns, lines := console.Size()
	if lines = lines * 2 / 3; v.format != Line {
		lines = math.MaxInt32
	}
	v.top, v.column = 0, 0
	v.deselect()
	shown := v.draw(rows, columns, lines)
	if !shown.whole {
		shown.lines = append(shown.lines, wrap(columns, " ", shown.extent()+";", v.overflowHint)...)
	}
	_, err := console.Write([]byte(caption + strings.Join(shown.lines, "\n") + "\n"))
	return err
}

// tailPage shows a result that only grows in a live view.
type tailPage struct {
	screenBuffer
	pane *Pane
}

func (p *tailPage) commit(b *engine.Batch) error { return p.pane.commit(b, p.snapshot) }

func (p *tailPage) close(failed bool) error { return p.pane.close(failed) }
