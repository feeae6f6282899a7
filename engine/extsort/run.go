package extsort

import (
	"context"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
)

// A block on disk ends at either bound.
const diskBlockRows, diskBlockBytes = 1 << 10, 32 << 10

// run is distinct rows in order, in memory or as the frames of an extent.
type run struct {
	spill.Extent
	Blocks int `json:"blocks"`
	// Largest is about the most memory that a block takes once it is read.
	Largest int64 `json:"largest"`
	// Removals counts those of its Rows whose counts are negative.
	Rows     int64 `json:"rows"`
	Removals int64 `json:"removals"`

	rows block
	file *spill.File // nil if it is in memory
}

func newRun(rows [][]byte, counts []int64) *run {
	r := &run{rows: newBlock(rows, counts), Blocks: (len(rows) + memoryBlockRows - 1) / memoryBlockRows}
	r.count(counts)
	return r
}

func (r *run) count(counts []int64) {
	r.Rows += int64(len(counts))
	for _, count := range counts {
		if count < 0 {
			r.Removals++
		}
	}
}

// writeRun merges some runs into one in a file, on the calling goroutine.
func writeRun(ctx context.Context, runs []*run, file *spill.File) (_ *run, err error) {
	b, r, w := &engine.Batch{Workers: 1, Context: ctx}, &run{file: file}, spill.Writer{File: file}
	merge := newMerge(b, runs)
	err = b.Run(merge.Parts, func(t engine.Task) error {
		rows, counts, err := merge.Read(t)
		for r.count(counts); len(rows) > 0 && err == nil; {
			n, size := 0, 0
			for ; n < min(len(rows), diskBlockRows) && size < diskBlockBytes; n++ {
				size += len(rows[n]) + 4
			}
			err = w.WriteFrame(func(dst []byte) []byte { return appendBlock(dst, rows[:n], counts[:n]) })
			r.Blocks, r.Largest, rows, counts = r.Blocks+1, max(r.Largest, int64(size)), rows[n:], counts[n:]
		}
		return err
	})
	if err == nil {
		r.Extent, err = w.Finish()
	}
	return r, err
}
