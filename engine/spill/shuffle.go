package spill

import (
	"cmp"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// A shuffle sorts rows into buckets: by key group, and within that by the first bits of their codes.
const (
	bucketBits = 2
	buckets    = state.KeyGroups << bucketBits
)

var allCodes = codeRange{0, 1<<32 - 1}

func bucketOf(hash uint64) int {
	return state.GroupOf(hash)<<bucketBits | int(uint32(hash)>>(32-bucketBits))
}

// shuffle holds one parent's rows until their key groups take them. Workers add segments side by side, and then read them so.
type shuffle struct {
	types []column.Type

	mu       sync.Mutex
	segments []*segment
	sizes    [buckets]engine.StateSize
	inMemory int64
}

// segment is some rows of one worker, with a piece for each bucket. A piece has the rows' count, their codes, and then the rows.
type segment struct {
	part   int // of the input, that it ends with
	starts [buckets + 1]uint32
	data   []byte // nil if it is in the extent
	extent Extent
}

// rowBuffer copies chunks into one, without their positions.
type rowBuffer struct {
	rows  *column.Chunk // nil until there are any
	text  column.Arena
	bytes int64
}

func (r *rowBuffer) add(c *column.Chunk) {
	if c.Len == 0 {
		return
	} else if r.rows == nil {
		r.rows = column.NewChunk(c.Types())
	}
	for i, v := range r.rows.Columns {
		v.AppendOwned(c.Columns[i], column.AllRows(c.Len), &r.text)
	}
	r.rows.AppendWeights(c, column.AllRows(c.Len))
	r.bytes += c.Bytes()
}

// shuffleWriter gathers one worker's rows for a segment.
type shuffleWriter struct {
	rowBuffer
	rowCodec
	Writer
	hashes    []uint64
	positions []int64
	sorted    []int32
}

func (w *shuffleWriter) add(c *column.Chunk, keys *state.Keys) {
	w.rowBuffer.add(c)
	w.hashes, w.bytes = keys.Hashes(w.hashes), w.bytes+12*int64(c.Len)
}

// number gives positions to so many rows that are about to be added, and counts them among those of their part.
func (w *shuffleWriter) number(part int, count *int64, rows int) {
	for range rows {
		w.positions = append(w.positions, int64(part)<<32|*count)
		*count++
	}
}

// flush adds a segment to a shuffle. It goes to a file if the shuffle would then have more than so many bytes in memory.
func (w *shuffleWriter) flush(s *shuffle, part int, mostInMemory int64, file func() (*File, error)) (err error) {
	if w.rows == nil || w.rows.Len == 0 {
		return nil
	}
	g, counts := &segment{part: part}, w.sortRows()
	rows := w.sorted
	w.rows.Positions, w.positions = w.positions, w.positions[:0]
	for bucket, count := range counts {
		if count > 0 {
			w.Buffer = le.AppendUint32(w.Buffer, uint32(count))
			for _, row := range rows[:count] {
				w.Buffer = le.AppendUint32(w.Buffer, uint32(w.hashes[row]))
			}
			w.Buffer, rows = w.appendRows(w.Buffer, w.rows, rows[:count]), rows[count:]
		}
		g.starts[bucket+1] = uint32(len(w.Buffer))
	}
	s.mu.Lock()
	fits := s.inMemory+int64(len(w.Buffer)) <= mostInMemory
	if s.segments, s.types = append(s.segments, g), w.rows.Types(); fits {
		s.inMemory += int64(len(w.Buffer))
	}
	for bucket, count := range counts {
		s.sizes[bucket] = s.sizes[bucket].Plus(engine.StateSize{Rows: int64(count), Bytes: int64(g.starts[bucket+1] - g.starts[bucket])})
	}
	s.mu.Unlock()
	w.rows.Reset(0)
	w.text.Reset()
	if w.hashes, w.bytes = w.hashes[:0], 0; fits {
		g.data, w.Buffer = append(make([]byte, 0, len(w.Buffer)+8), w.Buffer...), w.Buffer[:0]
	} else if w.File, err = file(); err == nil {
		g.extent, err = w.Finish()
	}
	return err
}

// forgetTypes follows the last flush of one of so many parents.
func (w *shuffleWriter) forgetTypes(parents int) {
	if parents > 1 {
		w.rows = nil
	}
}

// sortRows sets w.sorted, and returns the number of rows in each bucket.
func (w *shuffleWriter) sortRows() (counts [buckets]int32) {
	for _, hash := range w.hashes {
		counts[bucketOf(hash)]++
	}
	var next [buckets]int32
	for bucket := 1; bucket < buckets; bucket++ {
		next[bucket] = next[bucket-1] + counts[bucket-1]
	}
	w.sorted = column.Resized(w.sorted, len(w.hashes))
	for row, hash := range w.hashes {
		bucket := bucketOf(hash)
		w.sorted[next[bucket]] = int32(row)
		next[bucket]++
	}
	return counts
}

// sortByPart puts segments that each have rows of only one part in the order of the input.
func (s *shuffle) sortByPart() {
	slices.SortStableFunc(s.segments, func(a, b *segment) int { return cmp.Compare(a.part, b.part) })
}

func bucketsOf(group int, codes codeRange) (from, to int) {
	return group<<bucketBits | int(codes.first>>(32-bucketBits)), group<<bucketBits | int(codes.last>>(32-bucketBits)) + 1
}

// size measures the buckets that a range of a key group's codes is in.
func (s *shuffle) size(group int, codes codeRange) (total engine.StateSize) {
	from, to := bucketsOf(group, codes)
	for _, size := range s.sizes[from:to] {
		total = total.Plus(size)
	}
	return total
}

// shuffleReader reads pieces, for one worker.
type shuffleReader struct {
	rowCodec
	buffer []byte
	kept   []int32
}

// pieces visits the codes and the rows of each piece in the buckets of a range. They stay valid until the next call of release.
func (r *shuffleReader) pieces(s *shuffle, f *File, group int, codes codeRange, visit func(codes, rows []byte) error, release func() error) error {
	from, to := bucketsOf(group, codes)
	for _, g := range s.segments {
		start, size := g.starts[from], int(g.starts[to]-g.starts[from])
		if size == 0 {
			continue
		}
		if len(r.buffer) > readBytes {
			if err := release(); err != nil {
				return err
			}
			r.buffer = r.buffer[:0]
		}
		var data []byte
		if g.data != nil {
			data = g.data[start:]
		} else {
			r.buffer = slices.Grow(r.buffer, size+8)
			data, r.buffer = r.buffer[len(r.buffer):][:size], r.buffer[:len(r.buffer)+size]
			if err := f.Read(&g.extent, int64(start), data); err != nil {
				return err
			}
		}
		for bucket := from; bucket < to; bucket++ {
			if piece := data[g.starts[bucket]-start : g.starts[bucket+1]-start]; len(piece) > 0 {
				end := 4 + 4*le.Uint32(piece)
				if err := visit(piece[4:end], piece[end:]); err != nil {
					return err
				}
			}
		}
	}
	return release()
}

// codes visits those of the rows in a range.
func (r *shuffleReader) codes(s *shuffle, f *File, group int, within codeRange, visit func(code uint32)) error {
	return r.pieces(s, f, group, within, func(codes, _ []byte) error {
		for ; len(codes) > 0; codes = codes[4:] {
			if code := le.Uint32(codes); within.has(code) {
				visit(code)
			}
		}
		return nil
	}, func() error { return nil })
}

// rows emits those in a range. Rows with one code keep the order of the segments.
func (r *shuffleReader) rows(s *shuffle, f *File, group int, within codeRange, emit engine.Emit) error {
	const wholeBucket = 1<<(32-bucketBits) - 1
	filters := within.first&wholeBucket != 0 || within.last&wholeBucket != wholeBucket
	read, picked := column.NewChunk(s.types), column.NewChunk(s.types)
	flush := func() error {
		kept := column.AllRows(read.Len)
		if filters {
			kept, r.kept = r.kept, r.kept[:0]
		}
		defer read.Reset(0)
		for rows := range slices.Chunk(kept, column.ChunkRows) {
			c := read
			if len(rows) < read.Len {
				c = picked
				c.Gather(read, rows)
			}
			if err := column.Lend(c, emit); err != nil {
				return err
			}
		}
		return nil
	}
	return r.pieces(s, f, group, within, func(codes, rows []byte) error {
		if read.Len+len(codes)/4 > column.ChunkRows {
			if err := flush(); err != nil {
				return err
			}
		}
		for i := 0; filters && i < len(codes)/4; i++ {
			if within.has(le.Uint32(codes[4*i:])) {
				r.kept = append(r.kept, int32(read.Len+i))
			}
		}
		r.readRows(rows, read)
		return nil
	}, flush)
}
