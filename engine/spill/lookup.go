package spill

import (
	"cmp"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// lookupOperator is the Operator of a join that streams its first parent past a table.
type lookupOperator struct{ *Operator }

// Lookup marks it as an engine.Lookup.
func (lookupOperator) Lookup() {}

// DropTable implements engine.TableHolder.
func (o lookupOperator) DropTable() error {
	d := o.disk
	if d == nil {
		return o.inner.(engine.TableHolder).DropTable()
	}
	o.inner, o.disk, o.moved = o.spawnToStay(), nil, true
	return cmp.Or(d.dropInput(), o.retire(d.file))
}

// inInputOrder reads changes into memory, and returns them in the order of their positions. A position
// is the part of the input above the row's index in that. counts has the number of rows in each part.
func inInputOrder(b *engine.Batch, changes engine.Delta, counts []int64) (engine.Delta, error) {
	var rows int64
	for part, count := range counts {
		counts[part], rows = rows, rows+count
	}
	var (
		mu    sync.Mutex
		all   rowBuffer
		order []uint64
	)
	if err := b.Drain(changes, func(_ engine.Task, c *column.Chunk) error {
		mu.Lock()
		defer mu.Unlock()
		for _, position := range c.Positions[:c.Len] {
			order = append(order, uint64(counts[position>>32]+int64(uint32(position)))<<32|uint64(len(order)))
		}
		all.add(c)
		return nil
	}); err != nil {
		return engine.Delta{}, err
	}
	order, _ = sortByCode(order, nil)
	parts := slices.Collect(slices.Chunk(order, 16*column.ChunkRows))
	return engine.Delta{Parts: len(parts), Read: func(t engine.Task, emit engine.Emit) error {
		out, rows := column.NewChunk(all.rows.Types()), make([]int32, column.ChunkRows)
		for words := range slices.Chunk(parts[t.Part], column.ChunkRows) {
			for i, word := range words {
				rows[i] = int32(word)
			}
			out.Gather(all.rows, rows[:len(words)])
			if err := emit(out); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}
