package render

import (
	"cmp"
	"iter"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/extsort"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/spill"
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

// UseAccount implements spill.Holder.
func (s *directSink) UseAccount(a *spill.Account) { shareAccount(s.page, a) }

// shareAccount lets a page that holds rows keep them on disk.
func shareAccount(p page, a *spill.Account) {
	if holder, ok := p.(spill.Holder); ok {
		holder.UseAccount(a.Another())
	}
}

// bufferedRows is what the sinks share that must sort their rows before printing them.
type bufferedRows struct {
	*printer
	unprinted extsort.Sorter
	total     int64          // of their counts
	inOrder   *extsort.Input // of rows that are numbered as they come
}

func newBufferedRows(r Result, l layout) *bufferedRows {
	return &bufferedRows{printer: newPrinter(&rowKeys{result: r}, l)}
}

func (h *bufferedRows) NewWriter() engine.Writer {
	if h.keys.result.Order == AsTheyCome {
		return engine.ByteWriter(h.keys.newEncoder(), h.writeInOrder)
	}
	keyer, add := h.keys.newKeyer(), h.unprinted.NewInput().Add
	return func(out *engine.WriteQueue, c *column.Chunk) error {
		var total int64
		for row := range c.Len {
			total += c.Weight(row)
		}
		out.Defer(1, func(*engine.Batch) error { h.total += total; return nil })
		return keyer(c, add)
	}
}

func (h *bufferedRows) writeInOrder(_ *engine.Batch, encoded []byte) error {
	if h.inOrder == nil {
		h.inOrder = h.unprinted.NewInput()
	}
	for key, weight := range changesIn(encoded) {
		if err := h.inOrder.Add(h.keys.number(key), weight); err != nil {
			return err
		}
		h.total += weight
	}
	return nil
}

func (h *bufferedRows) StateSize() engine.StateSize { return h.unprinted.StateSize() }

// take lends the net change since it was last called, in order.
func (h *bufferedRows) take(workers int, use func(net iter.Seq2[[]byte, int64], mayRemove bool) error) error {
	b := &engine.Batch{Workers: max(workers, 1)}
	sorted, err := h.unprinted.Sort(b)
	if h.total = 0; err == nil {
		err = use(sorted.All(b), sorted.MayRemove)
	}
	return cmp.Or(err, sorted.Err(), h.unprinted.Clear())
}

// changesSink prints each batch's net change: its removals, then its additions.
type changesSink struct {
	*bufferedRows
	page page
}

// UseAccount implements spill.Holder.
func (s *changesSink) UseAccount(a *spill.Account) {
	s.unprinted.UseAccount(a)
	shareAccount(s.page, a)
}

func (s *changesSink) Commit(b *engine.Batch) error {
	err := s.take(b.Workers, func(net iter.Seq2[[]byte, int64], mayRemove bool) error {
		if mayRemove {
			net = removalsFirst(net)
		}
		return s.print(s.page, net, b.Workers)
	})
	if err != nil {
		return err
	}
	return s.page.commit(b)
}

func removalsFirst(net iter.Seq2[[]byte, int64]) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		for _, removals := range []bool{true, false} {
			for key, count := range net {
				if count < 0 == removals && !yield(key, count) {
					return
				}
			}
		}
	}
}

func (s *changesSink) Close(failure error) error {
	return cmp.Or(s.page.close(failure != nil), s.unprinted.Close())
}

// wholeResult is what the sinks share that keep all of a result in memory, in order.
type wholeResult struct {
	*bufferedRows
	rows  rowList
	bytes int64 // of rows
}

func (w *wholeResult) StateSize() engine.StateSize {
	return w.bufferedRows.StateSize().Plus(engine.StateSize{Rows: w.rows.end(), Bytes: w.bytes})
}

// apply merges a batch's changes into the rows. It fails unless there is room for the blocks that they replace.
func (w *wholeResult) apply(workers int) (changed bool, _ error) {
	size := w.unprinted.StateSize()
	if err := memlimit.Reserve(size.Bytes + min(w.bytes, size.Rows*2*blockBytes)); err != nil {
		return false, err
	}
	err := w.take(workers, func(net iter.Seq2[[]byte, int64], _ bool) error {
		if w.rows, changed = w.rows.merged(net); changed {
			w.bytes = w.rows.bytes()
		}
		return nil
	})
	return changed, err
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
	*bufferedRows
	page    page
	workers int
}

func (*finalSink) FinalOnly() {}

// UseAccount implements spill.Holder.
func (s *finalSink) UseAccount(a *spill.Account) { s.unprinted.UseAccount(a) }

func (s *finalSink) Commit(b *engine.Batch) error {
	if s.workers = b.Workers; b.Final {
		return nil
	}
	return s.unprinted.Compact(b)
}

func (s *finalSink) Close(failure error) error {
	if failure != nil {
		return cmp.Or(s.page.close(true), s.unprinted.Close())
	}
	s.page.restart(s.total)
	if err := s.take(s.workers, func(net iter.Seq2[[]byte, int64], _ bool) error { return s.print(s.page, net, s.workers) }); err != nil {
		return err
	}
	return s.page.close(false)
}
