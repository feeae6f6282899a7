package engine

import (
	"context"
	"time"

	"github.com/streamsql/streamsql/engine/column"
)

// Sampler is a Table that can describe the rows that it has now, quickly and without taking any from a reader.
type Sampler interface {
	// Sample returns false if it cannot tell. It reports no error, since reading the table will.
	Sample(columns []int) (Statistics, bool)
}

// Statistics are what a planner estimates from. No result may depend on them.
type Statistics struct {
	// Rows is about how many the table has.
	Rows int64
	// Sample has the wanted columns of its first rows.
	Sample *column.Chunk
	// Bounds, if set, returns the least and the greatest value of a wanted column, or nil if they are not known.
	Bounds func(wanted int) *column.Vector
}

// The most that a sample takes.
const (
	SampleRows  = 8192
	sampleBytes = 512 << 10
)

// SampleSource reads the first rows of a source that has not started, and closes it. Its progress tells how many more there are.
func SampleSource(source interface {
	Source
	ProgressReporter
}, types []column.Type) (Statistics, bool) {
	var text column.Arena
	sample := column.NewChunk(types)
	for _, v := range sample.Columns {
		v.Resize(SampleRows) // for the capacity
		v.Reset(0)
	}
	err := Guard(func() error {
		return readFirstRange(source, func(c *column.Chunk) error {
			for i, v := range c.Columns {
				sample.Columns[i].AppendOwned(v, column.AllRows(c.Len), &text)
			}
			sample.Len += c.Len
			return nil
		})
	})
	done, total := source.Progress()
	rows := float64(sample.Len) * float64(max(total, 1)) / float64(max(done, 1))
	return Statistics{Rows: int64(rows), Sample: sample}, err == nil && (sample.Len > 0 || done == total)
}

func readFirstRange(source Source, emit Emit) error {
	b := &Batch{Number: 1, Workers: 1, Rejects: skipAll{}, Context: context.Background()}
	if err := source.Start(b.Context); err != nil {
		return err
	}
	defer source.Close()
	partitions, err := source.Partitions()
	if err != nil {
		return err
	}
	var ready []int
	for i, p := range partitions {
		if p.State == Ready {
			ready = append(ready, i)
		}
	}
	r, err := source.Cut(b, ready, Limit{Rows: SampleRows, Bytes: sampleBytes})
	if err != nil {
		return err
	}
	return b.Drain(r.Delta, func(_ Task, c *column.Chunk) error { return emit(c) })
}

type skipAll struct{}

func (skipAll) Bad(Record, error) error          { return nil }
func (skipAll) Late(Record, time.Duration) error { return nil }
