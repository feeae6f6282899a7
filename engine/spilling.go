package engine

import (
	"io"
	"slices"
)

// Spilling is a Durable operator whose state may be in a file of its own. Its records then only say what that file holds.
type Spilling interface {
	Durable
	// UseFolder is called before Load, with the number of the file that the saved state is in, or zero.
	UseFolder(folder SpillFolder, number int64) error
	// BeginCheckpoint is called before Save, once the last checkpoint is durable.
	BeginCheckpoint() (Spilled, error)
}

// Spilled says where a state is as a checkpoint begins.
type Spilled struct {
	// File must be synced with the checkpoint. It is nil, and Number is zero, if the state is in memory.
	File   SpillFile
	Number int64
	// Moved is set if it has gone to disk or come back since the last checkpoint. It must then be saved whole.
	Moved bool
}

// SpillFolder is where a checkpoint keeps such files. It removes those that it no longer needs. It is safe for concurrent use.
type SpillFolder interface {
	Dir() string
	Create() (number int64, _ SpillFile, _ error)
	Open(number int64) (SpillFile, error)
}

// SpillFile is an open file of spilled state.
type SpillFile interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Sync() error
}

// DiskBound is an Operator whose batches may each have a high cost, since its state is on disk. It is asked between batches.
type DiskBound interface {
	// WantsDeferral reports whether DeferOutput would save it much work. It gets that if all input is finite.
	WantsDeferral() bool
	// WantsLongBatches reports whether longer ones would, and there is room for them.
	WantsLongBatches() bool
}

func (g *Graph) anyDiskBound(wants func(DiskBound) bool) bool {
	return slices.ContainsFunc(g.streams, func(s *DStream) bool {
		op, ok := s.Operator.(DiskBound)
		return ok && wants(op)
	})
}

// WantsLongBatches reports whether any operator does.
func (g *Graph) WantsLongBatches() bool { return g.anyDiskBound(DiskBound.WantsLongBatches) }
