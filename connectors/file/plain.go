package file

import (
	"errors"
	"fmt"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
)

// plain is the cursor of a file that is stored as text. It cuts morsels, which workers read for themselves.
type plain struct {
	*scan
	in   *input
	cut  int64   // the offset up to which ranges have taken it
	last *morsel // the one that ends at cut
	// marks holds the line breaks up to the end of each stride, as far as anyone has asked.
	marks []int64
}

func (p *plain) more() bool  { return p.cut < p.in.Size }
func (p *plain) done() int64 { return p.cut }
func (p *plain) close()      {}

func (p *plain) next(_ *engine.Batch, room *connectors.Room) part {
	m := &morsel{in: p.in, from: p.cut, to: min(p.cut+min(morselBytes, room.Bytes), p.in.Size), before: p.last}
	if room.CountsRows() {
		if err := p.count(m, room); err != nil {
			m.to, m.before, m.settled, m.err = p.in.Size, nil, true, err
		}
	}
	room.Take(0, m.to-m.from)
	p.cut, p.last = m.to, m
	return func(b *engine.Batch, _ engine.Task, w *worker, emit engine.Emit) error { return p.read(b, m, w, emit) }
}

// count settles a morsel as it is cut, with no more records than there is room for.
func (p *plain) count(m *morsel, room *connectors.Room) error {
	w := &p.counting
	at, err := m.before.next(p.projection)
	if err != nil {
		return err
	}
	const usualRecord = 1 << 10 // so that a few rows cost a short read
	rows := min(room.Rows, morselBytes)
	if err := w.load(m.in, at.start, at.start+min(m.to-m.from, rows*usualRecord)); err != nil {
		return err
	}
	length, n := p.projection.First(w.data, int(rows))
	end := at.start + int64(length)
	if n == 0 && end < m.in.Size {
		if end, err = w.recordEnd(p.projection, at.start); err != nil {
			return err
		}
		n = 1
	}
	room.Take(int64(n), 0)
	m.to, m.before, m.settled, m.owned = end, nil, true, measure(p.projection, w, at.start, end)
	m.owned.line = at.line
	return nil
}

func (p *plain) read(b *engine.Batch, m *morsel, w *worker, emit engine.Emit) error {
	defer w.window.release()
	e, err := m.load(p.projection, &w.window)
	if offset, ok := errors.AsType[tooLong](err); ok {
		place, _ := p.Locate(p.in.base + int64(offset))
		return fmt.Errorf("%s: %w", place, records.TooLong(p.projection))
	} else if err != nil || e.start == e.end {
		return err
	}
	return w.decoder.Decode(b, records.Run{
		Data: w.window.slice(e.start, e.end), Position: p.in.base + e.start, Line: e.line + 1,
		AtStart: e.start == 0, Origin: p, From: &p.in.Provenance,
	}, emit)
}
