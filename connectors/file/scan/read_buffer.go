package scan

import (
	"errors"
	"io"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine/column"
)

// maxKeptBytes is the largest buffer that a readBuffer keeps, once a long record has passed.
const maxKeptBytes = 4 << 20

// cacheLine is the unit in which a readBuffer is aligned as its file is. AMD's Zen processors copy five times
// slower to a place that is a few bytes further into its page than the source is.
const cacheLine = 64

// readBuffer holds a byte range of one file, which it keeps open until it is released.
// Its zero value is ready to use.
type readBuffer struct {
	in   *store.Input
	file store.Reader
	from int64
	data []byte
	// aligned ends with data, and starts at the cache line in which that does.
	aligned []byte
}

// load makes the buffer hold the bytes of in from one offset up to another, or to its end.
func (w *readBuffer) load(in *store.Input, from, to int64) error {
	if w.in != in {
		if err := w.open(in); err != nil {
			return err
		}
	}
	column.Poison(w.data)
	w.from, w.data, w.aligned = from, nil, w.aligned[:0]
	return w.extend(to)
}

func (w *readBuffer) open(in *store.Input) (err error) {
	w.release()
	if w.file, err = in.Open(); err == nil {
		w.in = in
	}
	return err
}

// extend reads on, up to an offset or the end of the file.
func (w *readBuffer) extend(to int64) error {
	had, at := len(w.data), w.end()
	if to = min(to, w.in.Size); to <= at {
		return nil
	}
	skew := w.from % cacheLine
	w.aligned = column.Resized(w.aligned, int(skew+to-w.from))
	w.data = w.aligned[skew:]
	if _, err := w.file.ReadAt(w.data[had:], at); errors.Is(err, io.EOF) {
		return w.in.Errorf("shrank while it was being read; run the query again, or on a copy")
	} else if err != nil {
		return w.in.Failed("read", err)
	}
	return nil
}

func (w *readBuffer) release() {
	w.file.Close()
	column.Poison(w.data)
	w.in, w.file = nil, store.Reader{}
	if cap(w.aligned) > maxKeptBytes {
		w.data, w.aligned = nil, nil
	}
}

func (w *readBuffer) end() int64 { return w.from + int64(len(w.data)) }

func (w *readBuffer) slice(from, to int64) []byte { return w.data[from-w.from : to-w.from] }

// heldEnd returns the end of the record that starts at an offset, if the buffer holds it.
func (w *readBuffer) heldEnd(framing format.Framing, start int64) (end int64, ok bool) {
	if length, n := framing.First(w.slice(start, w.end()), 1); n == 1 {
		return start + int64(length), true
	}
	return w.end(), w.end() == w.in.Size
}

// tooLong is the offset of a record past the limit.
type tooLong int64

func (tooLong) Error() string { return "the record is too long" }

// recordEnd returns the end of the record that starts at an offset, and reads on to there.
func (w *readBuffer) recordEnd(framing format.Framing, start int64) (int64, error) {
	for {
		end, ok := w.heldEnd(framing, start)
		if end-start > format.MaxRecordBytes {
			return 0, tooLong(start)
		} else if ok {
			return end, nil
		}
		if err := w.extend(min(end+max(end-start, overhang), start+format.MaxRecordBytes+1)); err != nil {
			return 0, err
		}
	}
}
