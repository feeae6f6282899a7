package spill

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/state"
)

// run is entries in the order of their codes. Its extent has blocks, then the filter of each, and then an index.
// Only the index is kept in memory, while there is room for it. Lookups are sorted, so many of them read the filters as one piece.
type run struct {
	Extent
	IndexAt int64 `json:"index"`
	Entries int64 `json:"entries"`
	// Bytes counts its records.
	Bytes int64 `json:"bytes"`
	// Due is no later than any of its timers that have yet to be found due.
	Due state.Times `json:"due"`

	firsts          []uint32      // by block, its first code
	blocks, filters []int64       // where each starts, and then where the last ends
	due             []state.Times // by block, unless the run has no timers
}

func (r *run) memory() int64 {
	return state.SliceBytes(r.firsts) + state.SliceBytes(r.blocks) + state.SliceBytes(r.filters) + state.SliceBytes(r.due)
}

// indexRowBytes is the size of what the index has of a block: its first code, the sizes of it and its filter, and its times.
const indexRowBytes = 12 + 8*len(state.Times{})

func (r *run) readIndex(f *File) error {
	if r.firsts != nil {
		return nil
	}
	index := make([]byte, max(r.Length-r.IndexAt, 4))
	if err := f.Read(&r.Extent, r.IndexAt, index); err != nil {
		return err
	}
	index, intact := unseal(index)
	if !intact {
		return f.damaged()
	}
	r.parseIndex(index)
	return nil
}

func (r *run) parseIndex(index []byte) {
	n := len(index) / indexRowBytes
	r.firsts, r.blocks, r.filters = make([]uint32, n), make([]int64, n+1), make([]int64, n+1)
	if r.Due != state.NoTimes {
		r.due = make([]state.Times, n)
	}
	for i := range n {
		row := index[i*indexRowBytes:]
		r.firsts[i], r.blocks[i+1], r.filters[i+1] = le.Uint32(row), r.blocks[i]+int64(le.Uint32(row[4:])), r.filters[i]+int64(le.Uint32(row[8:]))
		for timer := 0; r.due != nil && timer < len(r.Due); timer++ {
			r.due[i][timer] = int64(le.Uint64(row[12+8*timer:]))
		}
	}
	for i := range r.filters {
		r.filters[i] += r.blocks[n]
	}
}

// blockOf returns the only block that can have a code, or -1.
func (r *run) blockOf(code uint32) int {
	return sort.Search(len(r.firsts), func(i int) bool { return r.firsts[i] > code }) - 1
}

// Pieces are read together unless more than gapBytes lie between them, which take as long to copy as a system call does.
const gapBytes, readBytes = 8 << 10, 128 << 10

// readPieces visits some blocks or filters, given where each starts. wanted must rise. A piece is valid until the next visit.
func (r *run) readPieces(f *File, starts []int64, wanted []int32, buffer *[]byte, visit func(i int32, piece []byte)) error {
	for len(wanted) > 0 {
		from, n := starts[wanted[0]], 1
		for n < len(wanted) && starts[wanted[n]]-starts[wanted[n-1]+1] <= gapBytes && starts[wanted[n]+1]-from <= readBytes {
			n++
		}
		*buffer = column.Resized((*buffer)[:0], int(starts[wanted[n-1]+1]-from))
		if err := f.Read(&r.Extent, from, *buffer); err != nil {
			return err
		}
		for _, i := range wanted[:n] {
			piece, intact := unseal((*buffer)[starts[i]-from : starts[i+1]-from])
			if !intact {
				return f.damaged()
			}
			visit(i, piece)
		}
		wanted = wanted[n:]
	}
	return nil
}

// cursor reads all of a run's entries in order.
type cursor struct {
	entry
	run    *run
	buffer []byte
	blocks []block // that have been read, the first of which is open
	at     int     // in that block
	next   int32   // the first block that has not been read
}

// advance moves to the next entry, and reports whether there is one. The last entry's records are then invalid.
func (c *cursor) advance(f *File) (bool, error) {
	if c.at++; len(c.blocks) > 0 && c.at == c.blocks[0].len() {
		c.blocks, c.at = c.blocks[1:], 0
	}
	if r := c.run; len(c.blocks) == 0 {
		var wanted []int32
		for ; int(c.next) < len(r.firsts) && (wanted == nil || r.blocks[c.next+1]-r.blocks[wanted[0]] <= readBytes); c.next++ {
			wanted = append(wanted, c.next)
		}
		err := r.readPieces(f, r.blocks, wanted, &c.buffer, func(_ int32, piece []byte) { c.blocks = append(c.blocks, parseBlock(piece)) })
		if c.at = 0; err != nil || wanted == nil {
			return false, err
		}
	}
	c.blocks[0].read(c.at, &c.entry)
	return true, nil
}

// runWriter makes one run after another.
type runWriter struct {
	Writer
	open block
	due  state.Times // of the open block
	// filters wait in an extent of their own if they are many, since they come after all blocks.
	filters Writer
	index   []byte
	run     *run // nil until the first entry
}

var errKeyTooLarge = fmt.Errorf("%w: one key has more than %s of state", memlimit.ErrFull, humanize.Bytes(largestEntry))

// add takes an entry with a greater code than the last.
func (w *runWriter) add(e *entry) error {
	if len(e.records) > largestEntry {
		return errKeyTooLarge
	}
	if w.run == nil {
		w.run, w.due = &run{Due: state.NoTimes}, state.NoTimes
	}
	if w.open.size()+len(e.records) > blockBytes { // so that a large entry is read only for its own sake
		if err := w.closeBlock(); err != nil {
			return err
		}
	}
	w.open.add(e)
	w.due = w.due.Earliest(e.due)
	w.run.Entries++
	w.run.Bytes += int64(len(e.records))
	return nil
}

func (w *runWriter) closeBlock() error {
	if w.open.len() == 0 {
		return nil
	}
	blockAt, filterAt := len(w.Buffer), len(w.filters.Buffer)
	w.Buffer, w.filters.Buffer = seal(w.open.appendTo(w.Buffer), blockAt), seal(w.open.appendFilter(w.filters.Buffer), filterAt)
	w.index = le.AppendUint32(le.AppendUint32(le.AppendUint32(w.index, w.open.code(0)), uint32(len(w.Buffer)-blockAt)), uint32(len(w.filters.Buffer)-filterAt))
	for _, at := range w.due {
		w.index = le.AppendUint64(w.index, uint64(at))
	}
	w.run.Due, w.due = w.run.Due.Earliest(w.due), state.NoTimes
	w.open = block{w.open.codes[:0], w.open.ends[:0], w.open.data[:0]}
	w.filters.File = w.File
	return cmp.Or(w.Flush(), w.filters.Flush())
}

// finish returns the run, or nil if it has no entries.
func (w *runWriter) finish() (_ *run, err error) {
	r := w.run
	if r == nil {
		return nil, nil
	}
	if err := cmp.Or(w.closeBlock(), w.take(&w.filters)); err != nil {
		return nil, err
	}
	r.IndexAt = w.Len()
	r.parseIndex(w.index)
	w.Buffer, w.run, w.index = append(w.Buffer, seal(w.index, 0)...), nil, w.index[:0]
	r.Extent, err = w.Finish()
	return r, err
}
