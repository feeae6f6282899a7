package file

import (
	"context"
	"errors"
	"fmt"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
)

// finite is the table of some files.
type finite struct {
	label  string
	layout *records.Layout
	list   func() ([]*input, error)
}

func (t *finite) Describe() engine.TableInfo { return t.layout.Describe(t.label, true) }

func (t *finite) Open(columns []int) (engine.Source, error) {
	projection, err := t.layout.Project(columns)
	if err != nil {
		return nil, err
	}
	s := &source{list: t.list, projection: projection}
	s.workers.New = func() *worker { return &worker{decoder: projection.NewDecoder()} }
	return s, nil
}

// source has a partition for each file. Its positions count bytes through them all.
type source struct {
	list       func() ([]*input, error)
	projection *records.Projection
	files      []*input
	partitions []engine.Partition
	locator    locator
	workers    engine.PerWorker[worker]
	counting   window
}

type worker struct {
	window  window
	decoder *records.Decoder
}

func (s *source) Start(context.Context) (err error) {
	if s.files, err = s.list(); err != nil {
		return err
	}
	s.locator.files, s.locator.framing = s.files, s.projection
	var base int64
	for _, in := range s.files {
		in.base, base = base, base+in.Size
		s.partitions = append(s.partitions, in.partition())
		if in.Size == 0 && in.inherited == nil {
			if err := in.checkEmpty(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *input) partition() engine.Partition {
	if in.cut < in.Size {
		return engine.Partition{Name: in.shown, State: engine.Ready}
	}
	return engine.Partition{Name: in.shown, State: engine.Ended}
}

func (s *source) Partitions() ([]engine.Partition, error) { return s.partitions, nil }

func (s *source) Close() error {
	s.locator.release()
	return nil
}

func (s *source) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	s.locator.release()
	defer s.counting.release()
	var (
		r       engine.Range
		morsels []*morsel
		room    = connectors.RoomOf(limit)
	)
	for _, partition := range partitions {
		in := s.files[partition]
		for in.cut < in.Size && !room.Spent() {
			m := &morsel{in: in, from: in.cut, to: min(in.cut+min(morselBytes, room.Bytes), in.Size), before: in.last}
			if limit.Rows > 0 {
				if err := s.count(m, &room); err != nil {
					return engine.Range{}, s.explain(in, err)
				}
			}
			room.Take(0, m.to-m.from)
			in.cut, in.last = m.to, m
			morsels, r.Partitions = append(morsels, m), append(r.Partitions, partition)
		}
		s.partitions[partition] = in.partition()
	}
	s.workers.Prepare(b)
	r.Delta = engine.Delta{Parts: len(morsels), Read: func(t engine.Task, emit engine.Emit) error {
		return s.read(b, morsels[t.Part], s.workers.Of(t), emit)
	}}
	return r, nil
}

// count settles a morsel as it is cut, with no more records than there is room for.
func (s *source) count(m *morsel, room *connectors.Room) error {
	p, w := s.projection, &s.counting
	at, err := m.before.next(p)
	if err != nil {
		return err
	}
	const usualRecord = 1 << 10 // so that a few rows cost a short read
	rows := min(room.Rows, morselBytes)
	if err := w.load(m.in, at.start, at.start+min(m.to-m.from, rows*usualRecord)); err != nil {
		return err
	}
	length, n := p.First(w.data, int(rows))
	end := at.start + int64(length)
	if n == 0 && end < m.in.Size {
		if end, err = w.recordEnd(p, at.start); err != nil {
			return err
		}
		n = 1
	}
	room.Take(int64(n), 0)
	m.to, m.before, m.settled, m.owned = end, nil, true, measure(p, w, at.start, end)
	m.owned.line = at.line
	return nil
}

func (s *source) read(b *engine.Batch, m *morsel, w *worker, emit engine.Emit) error {
	defer w.window.release()
	e, err := m.load(s.projection, &w.window)
	if err != nil || e.start == e.end {
		return s.explain(m.in, err)
	}
	return w.decoder.Decode(b, records.Run{
		Data: w.window.slice(e.start, e.end), Position: m.in.base + e.start, Line: e.line + 1,
		AtStart: e.start == 0, Origin: &s.locator, From: &m.in.Provenance,
	}, emit)
}

// explain gives a record that is too long its place.
func (s *source) explain(in *input, err error) error {
	if offset, ok := errors.AsType[tooLong](err); ok {
		place, _ := s.locator.Locate(in.base + int64(offset))
		return fmt.Errorf("%s: %w", place, records.TooLong(s.projection))
	}
	return err
}
