package render

import (
	"errors"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/extsort"
)

// paneOf returns the pane that an output prints to, or nil.
func paneOf(o *engine.OutputStream) *Pane {
	var to page
	switch s := o.Sink.(type) {
	case *liveSink:
		return s.pane
	case *directSink:
		to = s.page
	case *changesSink:
		to = s.page
	}
	if tail, ok := to.(*tailPage); ok {
		return tail.pane
	}
	return nil
}

// ShowOpenRows has an output show its open windows too, if it is a live view. It is called before the graph starts.
func ShowOpenRows(o *engine.OutputStream) {
	if p := paneOf(o); p != nil && p.previewer != nil {
		p.previewer.preview = engine.NewPreview(o.Parent)
	}
}

// The query runs for so many times as long as a preview took, before the next is made.
const restFactor, backlogRestFactor = 20, 100

// previewPeriod is the least time between two previews, unless a window has closed.
const previewPeriod = 200 * time.Millisecond

// previewer keeps a live view's open rows up to date, at a small share of the query's time. A nil one has none.
type previewer struct {
	preview *engine.Preview // or nil
	result  Result

	rows             openRows
	version, emitted int64 // as of rows
	madeAt           time.Time
	took             time.Duration
}

func newPreviewer(l layout, r Result) *previewer {
	if l.frame.signs {
		return nil
	}
	return &previewer{result: r}
}

// openRows are the rows that a result would gain if its input ended now.
type openRows struct {
	keys     [][]byte // in order, as rowKeys makes them
	rowOf    func(key []byte) (tuple []byte)
	tooLarge bool
}

// after returns the open rows to show beside the result of a batch.
func (p *previewer) after(b *engine.Batch) openRows {
	if p == nil || p.preview == nil || b.Final {
		return openRows{}
	}
	rest := restFactor * p.took
	if p.preview.Behind() {
		rest = backlogRestFactor * p.took
	}
	if p.preview.Emitted() == p.emitted {
		rest = max(rest, previewPeriod)
	}
	if start := time.Now(); p.preview.Version() != p.version && start.Sub(p.madeAt) >= rest {
		p.rows, p.version, p.emitted = p.read(b), p.preview.Version(), p.preview.Emitted()
		p.madeAt, p.took = time.Now(), time.Since(start)
	}
	return p.latest()
}

// latest returns the last open rows, unless some may have closed since.
func (p *previewer) latest() openRows {
	if p == nil || p.preview == nil {
		return openRows{}
	}
	if p.preview.Emitted() != p.emitted {
		return openRows{tooLarge: p.rows.tooLarge}
	}
	return p.rows
}

// read gives no rows after an error, which a half-filled window may cause and a full one not.
func (p *previewer) read(b *engine.Batch) openRows {
	chunks, err := p.preview.Rows(b)
	keys := rowKeys{result: p.result}
	rows := openRows{rowOf: keys.row, tooLarge: errors.Is(err, engine.ErrPreviewTooLarge)}
	var changes extsort.Sorter // without an account it has no file that could fail
	keyer, in, alone := keys.newKeyer(), changes.NewInput(), &engine.Batch{Workers: 1}
	for _, c := range chunks {
		_ = keyer(c, func(key []byte, weight int64) error { return in.Add(keys.number(key), weight) })
	}
	sorted, _ := changes.Sort(alone)
	for key, count := range sorted.All(alone) {
		for range min(count, printedRows) {
			rows.keys = append(rows.keys, key)
		}
	}
	return rows
}
