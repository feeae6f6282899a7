package render

import (
	"iter"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/memlimit"
)

// directSink prints rows that arrive in order, as the workers encoded them.
type directSink struct {
	layout layout
	page   page
	// oneTable is set if the page draws them all as one table, which is whole only at the end.
	oneTable bool
}

// FirstWithheld implements engine.DelayedPublisher.
func (s *directSink) FirstWithheld() int64 {
	if s.oneTable {
		return 1
	}
	return engine.NoneWithheld
}

func (s *directSink) NewWriter() engine.Writer {
	return engine.ByteWriter(s.layout.newEncoder(), func(_ *engine.Batch, encoded []byte) error { return s.page.write(encoded) })
}

func (s *directSink) Commit(b *engine.Batch) error { return s.page.commit(b) }

func (s *directSink) Close(failure error) error { return s.page.close(failure != nil) }

// bufferedRows is what the sinks share that must sort their rows before printing them.
type bufferedRows struct {
	*printer
	unprinted changeList
}

func (h *bufferedRows) NewWriter() engine.Writer {
	return engine.ByteWriter(h.keys.newEncoder(), h.write)
}

// write fails once there would be no room to sort the rows, since a sort cannot be aborted.
func (h *bufferedRows) write(_ *engine.Batch, encoded []byte) error {
	h.keys.read(encoded, h.unprinted.add)
	return memlimit.Reserve(int64(h.unprinted.changes) * entryBytes)
}

// StateSize measures the rows, with the room that sorting them takes.
func (h *bufferedRows) StateSize() engine.StateSize {
	rows := int64(h.unprinted.changes)
	return engine.StateSize{Rows: rows, Bytes: h.unprinted.bytes + rows*entryBytes}
}

// take returns the net change since it was last called, in order.
func (h *bufferedRows) take(workers int) iter.Seq2[[]byte, int64] {
	taken := h.unprinted
	h.unprinted = changeList{}
	return taken.net(workers)
}

// changesSink prints each batch's net change: its removals, then its additions.
type changesSink struct {
	bufferedRows
	page page
}

func (s *changesSink) Commit(b *engine.Batch) error {
	net := s.take(b.Workers)
	err := s.print(s.page, func(yield func([]byte, int64) bool) {
		for _, removals := range []bool{true, false} {
			for key, count := range net {
				if count < 0 == removals && !yield(key, count) {
					return
				}
			}
		}
	}, b.Workers)
	if err != nil {
		return err
	}
	return s.page.commit(b)
}

func (s *changesSink) Close(failure error) error { return s.page.close(failure != nil) }

// wholeResult is what the sinks share that keep all of a result, in order.
type wholeResult struct {
	bufferedRows
	rows  rowList
	bytes int64 // of rows
}

func (w *wholeResult) StateSize() engine.StateSize {
	return w.bufferedRows.StateSize().Plus(engine.StateSize{Rows: w.rows.end(), Bytes: w.bytes})
}

// apply merges a batch's changes into the rows. It fails unless there is room for the blocks that they replace.
func (w *wholeResult) apply(workers int) (changed bool, _ error) {
	if err := memlimit.Reserve(w.unprinted.bytes + min(w.bytes, int64(w.unprinted.changes)*2*blockBytes)); err != nil {
		return false, err
	}
	if w.rows, changed = w.rows.merged(w.take(workers)); changed {
		w.bytes = w.rows.bytes()
	}
	return changed, nil
}

// completeSink prints the whole result after each batch that changed it.
type completeSink struct {
	wholeResult
	page page
}

func (s *completeSink) Commit(b *engine.Batch) error {
	changed, err := s.apply(b.Workers)
	if changed {
		s.page.restart(s.rows.end())
		err = s.print(s.page, s.rows.entries(0), b.Workers)
	}
	if err != nil {
		return err
	}
	return s.page.commit(b)
}

func (s *completeSink) Close(failure error) error { return s.page.close(failure != nil) }

// finalSink prints the whole result once, unless the query fails.
type finalSink struct {
	bufferedRows
	page    page
	workers int
}

func (*finalSink) FinalOnly() {}

func (s *finalSink) Commit(b *engine.Batch) error {
	if s.workers = b.Workers; !b.Final {
		s.unprinted.compact(b.Workers)
	}
	return nil
}

func (s *finalSink) Close(failure error) error {
	if failure != nil {
		return s.page.close(true)
	}
	s.page.restart(s.unprinted.rows)
	if err := s.print(s.page, s.take(s.workers), s.workers); err != nil {
		return err
	}
	return s.page.close(false)
}
