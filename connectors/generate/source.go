package generate

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

const (
	morselChunks = 16
	chunkBytes   = 1 << 20 // wide rows come in shorter chunks
	mostRows     = 1 << 24 // of a range with no limit
)

// table is rows 0, 1, 2, …, of which row n is due n/rate seconds after the first batch.
type table struct {
	label    string
	columns  []column.Field
	rate     float64 // zero for full speed
	rows     int64
	rowBytes int64
	// newFillers returns one worker's filler of each column.
	newFillers func() []filler
}

// filler sets every row of v.
type filler func(v *column.Vector, r *run)

// run is what a filler may know: nothing in it depends on the worker, or on which columns are read.
type run struct {
	first      int64 // the number of the first row
	start, now int64 // the times of the first batch and of this one
	random     *rand.Rand
	arena      column.Arena
}

// Describe calls a paced table endless even if it has a last row, as one would a pipe.
func (t *table) Describe() engine.TableInfo {
	return engine.TableInfo{Label: t.label, Columns: t.columns, Finite: t.rate == 0 && t.rows != unbounded}
}

func (t *table) Open(columns []int) (engine.Source, error) {
	s := &source{table: t, wanted: columns}
	s.workers.New = s.newWorker
	return s, nil
}

func (t *table) Locate(position int64) (place, text string) {
	return fmt.Sprintf("%s:%d", t.label, position+1), ""
}

type source struct {
	*table
	wanted  []int
	workers engine.PerWorker[worker]

	begun    bool
	start    int64
	taken    int64
	caughtUp bool
}

func (*source) Start(context.Context) error { return nil }
func (*source) Close() error                { return nil }

// Partitions has no clock. It says CaughtUp once after a cut that took all that was due,
// so that the next batch waits for its tick, and then Ready, so that that batch asks.
func (s *source) Partitions() ([]engine.Partition, error) {
	state := engine.Ready
	if s.taken == s.rows {
		state = engine.Ended
	} else if s.caughtUp {
		state, s.caughtUp = engine.CaughtUp, false
	}
	return []engine.Partition{{Name: s.label, State: state}}, nil
}

func (s *source) Cut(b *engine.Batch, _ []int, limit engine.Limit) (engine.Range, error) {
	now := b.Time.UnixMicro()
	if !s.begun {
		s.begun, s.start = true, now
	}
	due, room := s.due(now), connectors.RoomOf(limit)
	from := s.taken
	to := from + min(due-from, room.Rows, max(1, room.Bytes/s.rowBytes), mostRows)
	s.taken, s.caughtUp = to, to == due

	s.workers.Prepare(b)
	chunkRows := min(max(1, chunkBytes/s.rowBytes), column.ChunkRows)
	morselRows := morselChunks * chunkRows
	parts := int((to - from + morselRows - 1) / morselRows)
	read := func(t engine.Task, emit engine.Emit) error {
		start := from + int64(t.Part)*morselRows
		for first, end := start, min(start+morselRows, to); first < end; first += chunkRows {
			if err := emit(s.fill(s.workers.Of(t), b, first, min(chunkRows, end-first))); err != nil {
				return err
			}
		}
		return nil
	}
	return engine.Range{Delta: engine.Delta{Parts: parts, Read: read}, Partitions: make([]int, parts)}, nil
}

// due returns the number of rows that are due by a time.
func (s *source) due(now int64) int64 {
	if s.rate == 0 {
		return s.rows
	}
	return min(s.rows, int64(float64(now-s.start)*s.rate/float64(text.Second))+1)
}

type worker struct {
	fillers []filler
	salts   []uint64 // keep columns and tables from drawing the same numbers
	chunk   *column.Chunk
	seeded  rand.PCG
	run     run
}

func (s *source) newWorker() *worker {
	w, all := &worker{chunk: &column.Chunk{}}, s.newFillers()
	w.run.random = rand.New(&w.seeded)
	for _, i := range s.wanted {
		w.fillers = append(w.fillers, all[i])
		w.salts = append(w.salts, xxh3.HashStringSeed(s.label, uint64(i)))
		w.chunk.Columns = append(w.chunk.Columns, column.NewVector(s.columns[i].Type, 0))
	}
	return w
}

func (s *source) fill(w *worker, b *engine.Batch, first, n int64) *column.Chunk {
	c := w.chunk
	c.Reset(int(n))
	c.Origin, c.Positions = s.table, column.Resized(c.Positions, c.Len)
	for i := range c.Positions {
		c.Positions[i] = first + int64(i)
	}
	w.run.first, w.run.start, w.run.now = first, s.start, b.Time.UnixMicro()
	w.run.arena.Reset()
	for i, fill := range w.fillers {
		w.seeded.Seed(b.Seed^w.salts[i], uint64(first))
		fill(c.Columns[i], &w.run)
	}
	return c
}
