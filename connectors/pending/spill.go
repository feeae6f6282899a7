package pending

import (
	"bytes"
	"cmp"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/extsort"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
)

const (
	// indexRowBytes is about what a row takes in a Batch's own structures.
	indexRowBytes = 96
	// A share takes an eighth of the budget for state, between these bounds.
	leastShareBytes, largestShareBytes = 64 << 10, 64 << 20
)

// overflow holds a batch that is too large for memory. Each row is a record in an external sort:
// what it is netted by, if the batch is Updating, and then its number, its payload and its values.
type overflow struct {
	space   spill.Space // of the rows in memory
	spilled bool
	records extsort.Sorter
	input   *extsort.Input
	sorted  *extsort.Sorted
	types   []column.Type
	// only is the sign of the changes that a share gives, or zero for all.
	only int64

	encoder tuple.Encoder
	record  []byte
}

// UseAccount lets the batch go to disk. The sink must then call Seal, and read the changes within EachShare.
func (b *Batch) UseAccount(a *spill.Account) {
	b.space.UseAccount(a)
	b.records.UseAccount(a.Another())
}

// Spilled reports whether the batch has gone to disk.
func (b *Batch) Spilled() bool { return b.spilled }

func (c *chunk) bytes() int64 {
	return c.values.Bytes() + int64(len(c.payloads.data)+len(c.keys.data)+c.values.Len*indexRowBytes)
}

// receive takes in a worker's next chunk.
func (b *Batch) receive(c *chunk) error {
	c.numbers = column.Resized(c.numbers, c.values.Len)
	for i := range c.numbers {
		c.numbers[i] = b.received + int64(i)
	}
	b.received += int64(c.values.Len)
	if b.add(c); !b.spilled && b.space.Admits(c.bytes()) {
		return nil
	}
	if b.spilled, b.types = true, c.values.Types(); b.input == nil {
		b.input = b.records.NewInput()
	}
	defer b.forget()
	for _, c := range b.chunks {
		if err := b.write(c); err != nil {
			return err
		}
	}
	return b.space.Clear()
}

func (b *Batch) write(c *chunk) error {
	for i, values := range b.encoder.Encode(c.values.Columns, column.AllRows(c.values.Len)) {
		var group []byte
		switch {
		case !b.Updating:
		case len(b.Key) > 0:
			group = c.keys.at(i)
		case b.ByPayload:
			group = c.payloads.at(i)
		default:
			group = values
		}
		b.record = tuple.AppendInt(tuple.AppendSized(b.record[:0], group), c.numbers[i])
		b.record = append(tuple.AppendSized(b.record, c.payloads.at(i)), values...)
		if err := b.input.Add(b.record, c.values.Weight(i)); err != nil {
			return err
		}
	}
	return nil
}

// Seal follows the batch's last row. It may take long, so it comes before a transaction begins.
func (b *Batch) Seal(batch *engine.Batch) (err error) {
	if b.spilled {
		b.sorted, err = b.records.Sort(batch)
	}
	return err
}

// EachShare calls use once if the batch is in memory. Otherwise it loads one share of the rows after another, for which
// the Batch then stands. Sending the changes of each has the effect of the whole, and an Updating batch still has all its removals first.
// It may be called again. A Row stays valid after its share, but has lost its place in the input.
func (b *Batch) EachShare(batch *engine.Batch, use func() error) error {
	if !b.spilled {
		return use()
	} else if !b.Updating || !b.sorted.MayRemove {
		return b.loadShares(batch, 0, use)
	} else if err := b.loadShares(batch, -1, use); err != nil {
		return err
	}
	return b.loadShares(batch, 1, use)
}

func (b *Batch) loadShares(batch *engine.Batch, only int64, use func() error) error {
	var (
		w       indexer
		last    []byte
		records [][]byte
		weights []int64
		size    int64
	)
	b.only = only
	load := func() {
		b.add(b.chunkOf(&w, records, weights))
		records, weights = records[:0], weights[:0]
	}
	finish := func() error {
		defer b.forget()
		if size = 0; len(records) > 0 {
			load()
		}
		return use()
	}
	room := min(max(b.space.Budget()/8, leastShareBytes), largestShareBytes)
	for record, weight := range b.sorted.All(batch) {
		group, rest := tuple.CutSized(record)
		if size >= room && (!b.Updating || !bytes.Equal(group, last)) {
			if err := finish(); err != nil {
				return err
			}
		}
		last, records, weights, size = group, append(records, rest), append(weights, weight), size+int64(2*len(record)+indexRowBytes)
		if len(records) == column.ChunkRows {
			load()
		}
	}
	if err := b.sorted.Err(); err != nil {
		return err
	}
	return finish()
}

// chunkOf undoes write.
func (b *Batch) chunkOf(w *indexer, records [][]byte, weights []int64) *chunk {
	c, rows := &chunk{numbers: make([]int64, len(records))}, column.AllRows(len(records))
	for i, record := range records {
		var payload []byte
		c.numbers[i], record = tuple.ReadInt(record)
		payload, records[i] = tuple.CutSized(record)
		c.payloads.push(append(c.payloads.data, payload...))
	}
	values := column.NewChunk(b.types)
	values.Len, values.Weights = len(records), weights
	tuple.Decode(values.Columns, records)
	w.index(b, c, values, rows)
	return c
}

// dropRecords frees what is on disk.
func (b *Batch) dropRecords() {
	b.spilled, b.sorted, b.only = false, nil, 0
	_ = cmp.Or(b.space.Clear(), b.records.Clear()) // nothing is lost if a temporary file fails to close
}
