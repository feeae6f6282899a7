package spill

import "slices"

// A frame is a byte string between its length and its checksum. An extent of frames is read from its start, and needs no index.

// WriteFrame adds a frame of what fill appends.
func (w *Writer) WriteFrame(fill func(dst []byte) []byte) error {
	start := len(w.Buffer) + 4
	w.Buffer = fill(le.AppendUint32(w.Buffer, 0))
	le.PutUint32(w.Buffer[start-4:], uint32(len(w.Buffer)-start))
	w.Buffer = seal(w.Buffer, start)
	return w.Flush()
}

// FrameReader reads the frames of an extent in order.
type FrameReader struct {
	File   *File
	Extent *Extent
	offset int64
}

// More reports whether there is another frame.
func (r *FrameReader) More() bool { return r.offset < r.Extent.Length }

// Next returns a frame, in the memory of buffer if that is large enough. It has eight bytes of spare capacity.
func (r *FrameReader) Next(buffer []byte) ([]byte, error) {
	var header [4]byte
	if err := r.File.Read(r.Extent, r.offset, header[:]); err != nil {
		return nil, err
	}
	start, size := r.offset+4, int64(le.Uint32(header[:]))+4
	if r.offset = start + size; r.offset > r.Extent.Length {
		return nil, r.File.damaged()
	}
	buffer = slices.Grow(buffer[:0], int(size)+4)[:size]
	if err := r.File.Read(r.Extent, start, buffer); err != nil {
		return nil, err
	}
	frame, intact := unseal(buffer)
	if !intact {
		return nil, r.File.damaged()
	}
	return frame, nil
}
