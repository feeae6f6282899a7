package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
)

// page frames encoded rows: with a header line, as tables, or as a view that redraws.
type page interface {
	// restart says that the rows to come are the whole result, of so many rows.
	restart(rows int64)
	rowWriter
	// commit ends a batch, whether or not it wrote anything.
	commit(b *engine.Batch) error
	close(failed bool) error
}

func newPage(console *Console, l layout, r Result, o Options) page {
	switch {
	case !o.Format.isDrawn():
		return &linesPage{out: lineWriter{console, o.Format == JSONL}, header: slices.Clip(l.Header)}
	case o.showsTail(r):
		v := newViewport(console, l, o)
		v.newestLast = v.newestLast || !r.Finite
		v.deselect()
		return &tailPage{screenBuffer{last: v.follows}, openPane(console, v, l, r, o)}
	case o.Format == Record:
		return &recordsPage{console: console, frame: l.frame}
	case o.printsCells(console, r):
		return &tablesPage{console: console, frame: l.frame, eachBatch: o.Emit != Final, options: o}
	}
	v := newViewport(console, l, o)
	v.newestLast = v.newestLast || o.Emit == newRows
	return &screenPage{screenBuffer: screenBuffer{last: v.newestLast}, console: console, viewport: v, eachBatch: o.Emit != Final, options: o}
}

// showsTail reports whether a live view shows rows as they are printed.
func (o Options) showsTail(r Result) bool {
	return o.Pane != nil || o.Live && o.Emit != Final && !r.Finite
}

// printsCells reports whether a result is printed as tables that nothing is cut from.
func (o Options) printsCells(console *Console, r Result) bool {
	onScreen := o.showsTail(r) || o.Live && o.Emit == Complete || o.Emit == Final && console.IsTerminal()
	return o.Format == Markdown || o.Format == Table && !onScreen
}

// batchCaption names a batch, on the line above its table.
func (o Options) batchCaption(b *engine.Batch) string {
	batch := "Batch"
	if o.Title != "" {
		batch = Escape(o.Title) + ", batch"
	}
	return fmt.Sprintf("%s %d at %s", batch, b.Number, b.Time.In(o.Zone).Format("2006-01-02 15:04:05.000"))
}

// linesPage passes on CSV or JSON Lines, behind their header.
type linesPage struct {
	out    lineWriter
	header []byte // until it is written
}

func (p *linesPage) restart(int64) {}

func (p *linesPage) full() bool { return false }

func (p *linesPage) write(encoded []byte) error {
	if p.header != nil {
		encoded, p.header = append(p.header, encoded...), nil
	}
	_, err := p.out.Write(encoded)
	return err
}

func (p *linesPage) commit(*engine.Batch) error { return nil }

func (p *linesPage) close(failed bool) error {
	if failed || p.header == nil {
		return nil
	}
	return p.write(nil)
}

// mostHeld bounds the bytes that a heldPage keeps beyond one batch.
const mostHeld = 64 << 20

// heldPage keeps a result's first rows from its page, until they are many or the query ends. It lets go only between batches.
type heldPage struct {
	page
	held     spill.Queue
	bytes    int
	released bool
}

// UseAccount implements spill.Holder.
func (p *heldPage) UseAccount(a *spill.Account) {
	p.held.UseAccount(a)
	shareAccount(p.page, a)
}

func (p *heldPage) write(encoded []byte) error {
	if p.released {
		return p.page.write(encoded)
	}
	p.bytes += len(encoded)
	return p.held.Add(encoded)
}

func (p *heldPage) release() error {
	p.released = true
	return p.held.Drain(p.page.write)
}

func (p *heldPage) commit(b *engine.Batch) error {
	if !p.released && p.bytes < mostHeld && !b.Final {
		return nil
	} else if err := p.release(); err != nil {
		return err
	}
	return p.page.commit(b)
}

func (p *heldPage) close(failed bool) error {
	if failed {
		return cmp.Or(p.page.close(true), p.held.Close())
	}
	return cmp.Or(p.release(), p.page.close(false))
}

// tablesPage prints one table, or one under a caption for each batch that changed the result.
type tablesPage struct {
	console   *Console
	frame     frame
	eachBatch bool
	options   Options

	table   *longTable  // the one being printed, if any
	batch   spill.Queue // its rows, if they wait for their caption
	changed bool
	printed bool
}

// UseAccount implements spill.Holder.
func (p *tablesPage) UseAccount(a *spill.Account) { p.batch.UseAccount(a) }

func (p *tablesPage) restart(int64) { p.changed = true }

func (p *tablesPage) full() bool { return false }

func (p *tablesPage) write(encoded []byte) error {
	p.changed = true
	if p.eachBatch {
		return p.batch.Add(encoded)
	}
	return p.open("").write(encoded)
}

func (p *tablesPage) open(caption string) *longTable {
	if p.table == nil {
		p.table, p.printed = newLongTable(p.console, p.frame, caption), true
	}
	return p.table
}

func (p *tablesPage) commit(b *engine.Batch) error {
	if !p.eachBatch || !p.changed {
		return nil
	}
	caption := p.options.batchCaption(b) + "\n"
	if p.frame.markdown { // where a table needs a blank line on either side
		caption = "\n" + caption + "\n"
	}
	table := p.open(caption)
	p.table, p.changed = nil, false
	if err := p.batch.Drain(table.write); err != nil {
		return err
	}
	return table.close()
}

func (p *tablesPage) close(failed bool) error {
	if failed || p.eachBatch && p.printed {
		return p.batch.Close()
	}
	if p.options.Title != "" {
		return p.open(Escape(p.options.Title) + ", at its end\n").close()
	}
	return p.open("").close()
}
