package pending

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Row is one row of a Batch. The zero value is none.
type Row struct {
	chunk     *chunk
	index     int32
	asRemoval bool
}

// Payload returns what the sink's Encoder made of the row.
func (r Row) Payload() []byte { return r.chunk.payloads.at(int(r.index)) }

// Removes reports whether the row is removed, rather than added.
func (r Row) Removes() bool { return r.asRemoval || r.weight() < 0 }

// AsRemoval returns the row as if it were removed, with the payload that it has.
func (r Row) AsRemoval() Row { return Row{r.chunk, r.index, true} }

// ID tells a row from all others of its batch, and from itself AsRemoval. It stays the same when its share is loaded again.
type ID struct {
	number    int64
	asRemoval bool
}

// ID returns the row's.
func (r Row) ID() ID { return ID{r.chunk.numbers[r.index], r.asRemoval} }

// Record returns the row as engine.Rejects takes it.
func (r Row) Record() engine.Record { return engine.RecordOf(&r.chunk.values.Chunk, int(r.index)) }

func (r Row) weight() int64 { return r.chunk.values.Weight(int(r.index)) }
func (r Row) key() int32    { return r.chunk.keyIDs[r.index] }
func (r Row) refused() bool { return len(r.Payload()) == 0 }

// chunk is some rows, with what a worker has computed of each.
type chunk struct {
	values         *column.Copy
	payloads, keys byteStrings
	digests        state.Keys
	keyIDs         []int32
	numbers        []int64
}

func (c *chunk) row(i int) Row { return Row{chunk: c, index: int32(i)} }

// byteStrings is a list of them in one buffer.
type byteStrings struct {
	data []byte
	ends []int
}

// reserve empties the list, and makes room for so many strings and bytes, up to a bound in case those are a poor guess.
func (s *byteStrings) reserve(count, bytes int) {
	s.data, s.ends = slices.Grow(s.data[:0], min(bytes, 1<<20)), slices.Grow(s.ends[:0], count)
}

// push adds a string, given data with that appended.
func (s *byteStrings) push(grown []byte) { s.data, s.ends = grown, append(s.ends, len(grown)) }

func (s *byteStrings) at(i int) []byte {
	start := 0
	if i > 0 {
		start = s.ends[i-1]
	}
	return s.data[start:s.ends[i]:s.ends[i]]
}

func (s *byteStrings) appendAll(dst [][]byte) [][]byte {
	for i := range s.ends {
		dst = append(dst, s.at(i))
	}
	return dst
}

// Encoder appends a row's payload, or says why the sink can never take the row. It appends nothing to leave the row out silently.
type Encoder func(dst []byte, c *column.Chunk, row int) ([]byte, error)

// NewWriter returns the engine.Writer of one worker. The sink ends up as if the result lacked the rows that
// have no payload. So in an Updating batch with a Key, such a row still makes its key's earlier row go.
func (b *Batch) NewWriter(encode Encoder) engine.Writer {
	var (
		w        indexer
		kept     []int32
		rowBytes int // about that of a payload in the last chunk
	)
	return func(out *engine.WriteQueue, in *column.Chunk) error {
		var refusals engine.Refusals
		c := b.newChunk()
		c.payloads.reserve(in.Len, in.Len*rowBytes)
		kept = kept[:0]
		for row := range in.Len {
			grown, err := encode(c.payloads.data, in, row)
			if err != nil {
				grown, refusals = c.payloads.data, append(refusals, engine.Refusal{Row: row, Cause: err})
			}
			if len(grown) > len(c.payloads.data) || b.Updating && len(b.Key) > 0 {
				c.payloads.push(grown)
				kept = append(kept, int32(row))
			}
		}
		if len(kept) == 0 {
			return refusals.Err()
		}
		rowBytes = len(c.payloads.data)/len(kept) + 1
		w.index(b, c, in, kept)
		out.Defer(len(c.payloads.data)+len(kept), func(*engine.Batch) error { return b.receive(c) })
		return refusals.Err()
	}
}

// indexer is one worker's memory for index.
type indexer struct {
	tuples     tuple.Encoder
	keyColumns []*column.Vector
}

// index completes a chunk that has the payloads of some rows.
func (w *indexer) index(b *Batch, c *chunk, in *column.Chunk, rows []int32) {
	if c.values = b.copies.Of(in, rows); len(b.Key) > 0 {
		w.keyColumns = in.Pick(w.keyColumns[:0], b.Key)
		keys := w.tuples.Encode(w.keyColumns, rows)
		c.keys.reserve(len(keys), len(keys)*len(keys[0]))
		for _, key := range keys {
			c.keys.push(append(c.keys.data, key...))
		}
	}
	if b.Updating && b.ByPayload {
		c.digest(c.payloads.appendAll(nil))
	} else if b.Updating {
		c.digest(w.tuples.Encode(in.Columns, rows))
	}
}

func (b *Batch) newChunk() *chunk {
	c, ok := b.spare.Get().(*chunk)
	if !ok {
		return new(chunk)
	}
	c.digests.Reset()
	return c
}

// digest hashes each row to as many bytes as a state.Table holds inline.
func (c *chunk) digest(rows [][]byte) {
	for _, row := range rows {
		sum := xxh3.Hash128(row).Bytes()
		c.digests.AddShort(tuple.ShortOf(sum[:tuple.ShortBytes]))
	}
}
