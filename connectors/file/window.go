package file

import (
	"errors"
	"io"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine/column"
)

// keptBytes is the largest buffer that a window keeps, once a long record has passed.
const keptBytes = 4 << 20

// window holds a stretch of one file, which it keeps open until it is released.
// Its zero value is ready to use.
type window struct {
	in   *input
	file stored
	from int64
	data []byte
}

// load makes the window hold the bytes of in from one offset up to another, or to its end.
func (w *window) load(in *input, from, to int64) error {
	if w.in != in {
		if err := w.open(in); err != nil {
			return err
		}
	}
	w.from, w.data = from, w.data[:0]
	return w.extend(to)
}

func (w *window) open(in *input) (err error) {
	w.release()
	if w.file, err = in.open(); err == nil {
		w.in = in
	}
	return err
}

// extend reads on, up to an offset or the end of the file.
func (w *window) extend(to int64) error {
	had, at := len(w.data), w.end()
	if to = min(to, w.in.Size); to <= at {
		return nil
	}
	w.data = column.Resized(w.data, int(to-w.from))
	if _, err := w.file.ReadAt(w.data[had:], at); errors.Is(err, io.EOF) {
		return w.in.errorf("shrank while it was being read; run the query again, or on a copy")
	} else if err != nil {
		return w.in.failed("read", err)
	}
	return nil
}

func (w *window) release() {
	w.file.close()
	w.in, w.file = nil, stored{}
	if cap(w.data) > keptBytes {
		w.data = nil
	}
}

func (w *window) end() int64 { return w.from + int64(len(w.data)) }

func (w *window) slice(from, to int64) []byte { return w.data[from-w.from : to-w.from] }

// heldEnd returns the end of the record that starts at an offset, if the window holds it.
func (w *window) heldEnd(framing format.Framing, start int64) (end int64, ok bool) {
	if length, n := framing.First(w.slice(start, w.end()), 1); n == 1 {
		return start + int64(length), true
	}
	return w.end(), w.end() == w.in.Size
}

// tooLong is the offset of a record past the limit.
type tooLong int64

func (tooLong) Error() string { return "the record is too long" }

// recordEnd returns the end of the record that starts at an offset, and reads on to there.
func (w *window) recordEnd(framing format.Framing, start int64) (int64, error) {
	for {
		end, ok := w.heldEnd(framing, start)
		if end-start > records.MaxBytes {
			return 0, tooLong(start)
		} else if ok {
			return end, nil
		}
		if err := w.extend(min(end+max(end-start, overhang), start+records.MaxBytes+1)); err != nil {
			return 0, err
		}
	}
}
