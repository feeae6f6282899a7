package scan

import (
	"errors"
	"fmt"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

// PlainCursor reads a file that is stored as plain text. It cuts morsels, which workers read for themselves.
type PlainCursor struct {
	*Scan
	in   *store.Input
	cut  int64   // the offset up to which ranges have taken it
	last *morsel // the one that ends at cut
	// lineIndex holds the line breaks up to the end of each stride, as far as anyone has asked.
	lineIndex []int64
	// hash, if set, covers what was read before the unhashed morsels. Workers hash those while they have them in cache.
	hash     *ContentHash
	unhashed []*morsel
}

// updateHash takes in the morsels that have been read.
func (p *PlainCursor) updateHash() {
	for _, m := range p.unhashed {
		if !m.hash.Empty() && m.hash.From == p.hash.To {
			p.hash.join(m.hash)
		}
	}
	p.unhashed = nil
}

func (p *PlainCursor) More() bool       { return p.cut < p.in.Size }
func (p *PlainCursor) BytesRead() int64 { return p.cut }
func (p *PlainCursor) Close()           { p.updateHash() }
func (p *PlainCursor) Offset() int64    { return p.cut }

func (p *PlainCursor) Position() (Position, error) {
	p.updateHash()
	at, err := p.last.next(p.Projection)
	if !p.Projection.NeedsLines() {
		at.line = 0
	}
	return Position{p.cut, at.line, max(0, at.start-p.cut)}, err
}

func (p *PlainCursor) SeekTo(at Position) (err error) {
	start := at.Offset + at.Overrun
	if at.Lines == 0 && p.Projection.NeedsLines() { // the earlier run did not count them
		defer p.counting.release()
		at.Lines, err = p.linesBefore(&p.counting, start)
	}
	p.cut, p.last = at.Offset, &morsel{resolved: true, owned: recordRange{start: start, end: start, line: at.Lines}}
	return err
}

func (p *PlainCursor) replay(_ *engine.Batch, until int64) part {
	return p.take(&morsel{in: p.in, from: p.cut, to: min(until, p.in.Size), before: p.last})
}

func (p *PlainCursor) next(_ *engine.Batch, room *connectors.Room, until int64) part {
	m := &morsel{in: p.in, from: p.cut, to: min(p.cut+min(MorselBytes, room.Bytes), p.in.Size, until), before: p.last}
	if room.CountsRows() {
		if err := p.count(m, room, until); err != nil {
			m.to, m.before, m.resolved, m.err = p.in.Size, nil, true, err
		}
	}
	room.Take(0, m.to-m.from)
	return p.take(m)
}

func (p *PlainCursor) take(m *morsel) part {
	if p.cut, p.last = m.to, m; p.hash != nil {
		p.unhashed = append(p.unhashed, m)
	}
	from, file := p.provenance(p.in), p.share(p.in)
	return func(b *engine.Batch, _ engine.Task, w *worker, emit engine.Emit) error {
		file.lend(&w.buffer)
		defer file.takeBack(&w.buffer)
		return p.read(b, m, from, w, emit)
	}
}

// count resolves a morsel as it is cut, with no more records than there is room for.
func (p *PlainCursor) count(m *morsel, room *connectors.Room, until int64) error {
	w := &p.counting
	at, err := m.before.next(p.Projection)
	if err != nil || at.start >= until {
		return err
	}
	const usualRecord = 1 << 10 // so that a few rows cost a short read
	rows := min(room.Rows, MorselBytes)
	if err := w.load(m.in, at.start, min(at.start+min(m.to-m.from, rows*usualRecord), until)); err != nil {
		return err
	}
	length, n := p.Projection.First(w.data, int(rows))
	end := at.start + int64(length)
	if n == 0 && end < m.in.Size {
		if end, err = w.recordEnd(p.Projection, at.start); err != nil {
			return err
		}
		n = 1
	}
	room.Take(int64(n), 0)
	m.to, m.before, m.resolved, m.owned = min(end, until), nil, true, measure(p.Projection, w, at.start, end)
	m.owned.line = at.line
	return nil
}

func (p *PlainCursor) read(b *engine.Batch, m *morsel, from *records.Provenance, w *worker, emit engine.Emit) error {
	e, err := m.load(p.Projection, &w.buffer)
	if offset, ok := errors.AsType[tooLong](err); ok {
		place, _ := p.Locate(p.in.Base + int64(offset))
		return fmt.Errorf("%s: %w", place, records.TooLong(p.Projection))
	} else if err != nil || e.start == e.end {
		return err
	}
	if p.hash != nil {
		m.hash = HashAt(e.start)
		m.hash.Add(w.buffer.slice(e.start, e.end))
	}
	return w.decoder.Decode(b, records.Morsel{
		Data: w.buffer.slice(e.start, e.end), Position: p.in.Base + e.start, Line: e.line + 1,
		AtStart: e.start == 0, Origin: p, From: from,
	}, emit)
}
