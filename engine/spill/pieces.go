package spill

import (
	"cmp"
	"os"
	"runtime"
)

// Pieces is byte strings in a temporary file, which are read by number. They never change, so any
// number of goroutines may read them at once. Their pages are freed once the collector finds them unreachable.
type Pieces struct {
	file   *File
	extent Extent
	starts []int64 // of each, and then where the last ends
}

// Read visits some pieces, whose numbers must rise. It reads neighbours together. A piece is valid until the next visit.
func (p *Pieces) Read(wanted []int32, buffer *[]byte, visit func(i int32, piece []byte)) error {
	defer runtime.KeepAlive(p)
	return (&run{Extent: p.extent}).readPieces(p.file, p.starts, wanted, buffer, visit)
}

// PieceWriter makes one Pieces after another. It must be given a File.
type PieceWriter struct {
	Writer
	starts []int64
	err    error
}

// Add copies a piece. Finish reports any error.
func (w *PieceWriter) Add(piece []byte) {
	if w.err == nil {
		w.starts = append(w.starts, w.Len())
		w.Buffer = seal(append(w.Buffer, piece...), len(w.Buffer))
		w.err = w.Flush()
	}
}

// Finish returns the pieces that were added since the last call.
func (w *PieceWriter) Finish() (*Pieces, error) {
	extent, err := w.Writer.Finish()
	p := &Pieces{w.File, extent, append(append(make([]int64, 0, len(w.starts)+1), w.starts...), extent.Length)}
	if err, w.starts, w.err = cmp.Or(w.err, err), w.starts[:0], nil; err != nil {
		w.File.discard(extent)
		return nil, err
	}
	runtime.AddCleanup(p, w.File.discard, extent)
	return p, nil
}

// discard frees an extent of a temporary file, and gives the file's unused end back to the disk.
func (f *File) discard(e Extent) {
	f.Free(e)
	f.mu.Lock()
	defer f.mu.Unlock()
	words := len(f.used)
	for words > 0 && f.used[words-1] == 0 {
		words--
	}
	if file, ok := f.SpillFile.(*os.File); ok && words < len(f.used) {
		f.used, f.lowest = f.used[:words], min(f.lowest, words)
		_ = file.Truncate(int64(words) * 64 * pageBytes) // it only saves room
	}
}
