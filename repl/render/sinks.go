package render

import (
	"iter"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// directSink prints rows that arrive in order, as the workers encoded them.
type directSink struct {
	layout layout
	page   page
}

func (s *directSink) NewEncoder() engine.Encoder { return s.layout.newEncoder() }

func (s *directSink) Write(_ *engine.Batch, encoded []byte) error { return s.page.write(encoded) }

func (s *directSink) Commit(b *engine.Batch) error { return s.page.commit(b) }

func (s *directSink) Close(failure error) error { return s.page.close(failure != nil) }

// heldRows is what the sinks share that must sort their rows before printing them.
type heldRows struct {
	keys *rowKeys
	*printer
}

func (h heldRows) NewEncoder() engine.Encoder { return h.keys.newEncoder() }

func (h heldRows) Close(failure error) error { return h.page.close(failure != nil) }

// show prints the rows behind some keys, until the page has no room for more.
func (h heldRows) show(keys iter.Seq2[[]byte, int64]) error {
	return h.print(func(yield func([]byte, int64) bool) {
		for key, count := range keys {
			if !yield(h.keys.row(key), count) {
				return
			}
		}
	})
}

// changesSink prints each batch's net change: its removals, then its additions.
type changesSink struct {
	heldRows
	batch changeList
}

func (s *changesSink) Write(_ *engine.Batch, encoded []byte) error {
	s.keys.read(encoded, s.batch.add)
	return nil
}

func (s *changesSink) Commit(b *engine.Batch) error {
	defer s.batch.reset()
	net := s.batch.net()
	err := s.show(func(yield func([]byte, int64) bool) {
		for _, removals := range []bool{true, false} {
			for _, c := range net {
				if c.count < 0 == removals && !yield(c.key, c.count) {
					return
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return s.page.commit(b)
}

// completeSink prints the whole result after each batch that changed it. It keeps
// the rows in order, so that a page which shows a few pays for no more.
type completeSink struct {
	heldRows
	batch changeList
	total state.Trees // one set, whose owner is 0
}

func (s *completeSink) Write(_ *engine.Batch, encoded []byte) error {
	s.keys.read(encoded, s.batch.add)
	return nil
}

func (s *completeSink) Commit(b *engine.Batch) error {
	defer s.batch.reset()
	net := s.batch.net()
	for _, c := range net {
		s.total.Add(0, c.key, c.count)
	}
	if len(net) > 0 {
		s.page.restart(s.total.Total(0))
		if err := s.show(s.ascend); err != nil {
			return err
		}
	}
	return s.page.commit(b)
}

func (s *completeSink) ascend(yield func([]byte, int64) bool) {
	for entry := range s.total.Ascend(0, nil) {
		if !yield(s.total.Value(entry), s.total.Count(entry)) {
			return
		}
	}
}

// finalSink prints the whole result once, unless the query fails.
type finalSink struct {
	heldRows
	total interface {
		add(key []byte, count int64)
		net() []change
	}
}

func (s *finalSink) Write(_ *engine.Batch, encoded []byte) error {
	s.keys.read(encoded, s.total.add)
	return nil
}

func (s *finalSink) Commit(*engine.Batch) error { return nil }

func (s *finalSink) Close(failure error) error {
	if failure != nil {
		return s.page.close(true)
	}
	net, rows := s.total.net(), int64(0)
	for _, c := range net {
		rows += c.count
	}
	s.page.restart(rows)
	err := s.show(func(yield func([]byte, int64) bool) {
		for _, c := range net {
			if !yield(c.key, c.count) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	return s.page.close(false)
}
