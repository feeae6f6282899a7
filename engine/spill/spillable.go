package spill

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// Spillable is an operator whose keys are independent: running it on some keys' input and state gives those keys' output.
// It has a part for each key group, and its output has no order unless it is an engine.Lookup.
// The output of that must carry the positions of its first parent's rows.
type Spillable interface {
	engine.Durable
	// Partitioning describes its keys. It returns false if there are none.
	Partitioning() (Partitioning, bool)
	// Spawn returns an operator without state, that would treat the next batch as this one would.
	Spawn() Spillable
	// Horizons returns the times before which a family's timers are due, once the batch's input has been read.
	// With engine.EndOfTime the batch needs all keys, even those that have no timer.
	Horizons(b *engine.Batch, family int) state.Times
	// Export adds to each family the records of the key group that is the task's part. Several workers may call it at once,
	// between batches, whether or not the operator is tracked. After that it is not run again.
	Export(b *engine.Batch, t engine.Task, families []state.Export) error
	// Import takes whole records that were exported, and does not keep them. It comes before the first batch, and for different key groups at once.
	Import(family, group int, records []byte) error
}

// Surveyor is a Spillable whose keys become independent only once it has seen all of a batch.
type Surveyor interface {
	// Survey is called after Horizons, and before the batch's slices are spawned from the operator.
	// dryRun spawns and runs the slices of some key groups, and keeps neither their output nor their state.
	Survey(dryRun func(groups []int) error) error
}

// Slicer is a Spillable that has a faster way to run a slice.
type Slicer interface {
	// SpawnSlice is Spawn for an operator that gets the keys of only one key group, from one worker.
	// spent is nil, or an earlier result that is not used again and whose memory it may take.
	SpawnSlice(group int, spent Spillable) Spillable
}

// Partitioning says how an operator's input and state divide by key.
type Partitioning struct {
	// NewRouter returns one worker's Router.
	NewRouter func() Router
	// Needs is set if a key's state has several families, which are stored apart, as the sides of a join are.
	// For each, it lists the parents whose rows need it to be loaded. Rows of other parents may only add to it.
	Needs [][]int
	// Packed is set if it keeps rows in little more memory than their values take.
	Packed bool
}

// Router passes on a parent's chunk with each row's key, whose hash must be that under which its state is exported.
type Router func(parent int, c *column.Chunk, send func(*column.Chunk, *state.Keys))

// ByColumns returns the Partitioning of an operator with one parent, whose key is some of its columns.
func ByColumns(key []int) (Partitioning, bool) {
	return Partitioning{NewRouter: func() Router {
		var (
			keys    state.Keys
			columns []*column.Vector
		)
		return func(_ int, c *column.Chunk, send func(*column.Chunk, *state.Keys)) {
			columns = c.Pick(columns[:0], key)
			keys.Encode(columns, column.AllRows(c.Len))
			send(c, &keys)
		}
	}}, len(key) > 0
}
