package engine

import (
	"context"
	"time"
)

// Mark is how far one partition of a source has been read.
type Mark struct {
	// Partition is the partition's ID, and Name what a person calls it. Neither holds a credential.
	Partition string `json:"partition"`
	Name      string `json:"name,omitempty"`
	// Offset counts what has been taken, in the source's own unit, and Line the lines, if it has any.
	Offset int64 `json:"offset"`
	Line   int64 `json:"line,omitempty"`
	// Detail is whatever else the source needs. In a range's Ends, it holds any input that cannot be read twice.
	Detail []byte `json:"detail,omitempty"`
	// Holds names what another system keeps for the job, such as a replication slot. The source is then a Releaser.
	Holds string `json:"holds,omitempty"`
}

// Resumable is a Source that a checkpoint can put back where it stood.
type Resumable interface {
	Source
	// Seek is called before Start if the query has a checkpoint, and ranges then need their Ends.
	// It is given what Marks returned, or nil on a first run. A mark outranks any option that
	// says where to begin, and a partition that has none among others is read from its start.
	// Seek or Start fails, naming the gap, if input that is still to be read is gone or changed.
	Seek(marks []Mark) error
	// Marks returns, between batches and after Start, where each partition worth remembering stands.
	Marks() ([]Mark, error)
	// Reread is Cut for input that an earlier run took: it reads toward ends, in that order, waiting
	// for the input if need be, and reports whether it has reached them all. With a zero Limit, ends are
	// the Ends of the range that began here, and its rows, positions and parts must come again,
	// unless the source has been told to skip gaps.
	// With any other Limit, ends come from Marks; a source that cannot go back so far is NonReplayable.
	Reread(b *Batch, ends []Mark, limit Limit) (r Range, reached bool, err error)
}

// Releaser is a Resumable source for which another system keeps something from one run to the next.
type Releaser interface {
	// Release gives up what some marks hold, unless it is gone already. The source is not running.
	Release(ctx context.Context, marks []Mark) error
}

// NonReplayable is a Resumable source whose past input is gone once a checkpoint covers it.
type NonReplayable interface{ NonReplayable() }

// Durable is an Operator whose state a checkpoint holds, as records in a fixed number of parts.
// Its methods are called between batches, and for different parts at the same time.
type Durable interface {
	Stateful
	// StateLayouts describes the records, with one element for each state that the operator is made of.
	StateLayouts() []StateLayout
	// Track makes the operator note what it changes from now on, and returns the number of its parts.
	// It is called once, before Save, Load and the first batch.
	Track() (parts int)
	// Save passes to write the records of what has changed in a part since it was last saved or
	// loaded or, if whole is set, of all that it holds. Each call of write has whole records, about
	// a megabyte of them at most, and does not keep them. An untouched part costs nothing.
	Save(part int, whole bool, write func(records []byte) error) error
	// Load applies what one call of write was given, and does not keep it. A part's records
	// come in the order in which they were saved, since it was last saved whole.
	Load(part int, records []byte) error
}

// StateLayout says how to read a state's records. A checkpoint stores it, so that another release never misreads them.
type StateLayout struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
	// Sets is the state.Schema's Layout, if the state has one.
	Sets []string `json:"sets,omitempty"`
}

// Expiring is a Durable whose state may expire once it has been unused for some time.
type Expiring interface {
	// StartTTL follows the last Load. State that was saved without a time of last use counts as used now.
	StartTTL(now time.Time)
}

// Recovery is what a checkpoint tells a sink before the first batch.
type Recovery struct {
	// ID is the same in every run of this output from this checkpoint, and in no
	// other. It has at most 40 lower-case letters, digits and dashes.
	ID string
	// Batch is the last that the checkpoint's state covers, and Staged what Stage returned then.
	Batch  int64
	Staged []byte
	// Committed is the last batch whose Commit is known to have returned. It is Batch or later.
	Committed int64
	// Held is what a TransactionalSink's Held returned then. It is nil if the sink has yet to be asked.
	Held *int64
	// Documents are the sink's own.
	Documents Documents
	// Folder is the job's. The sink may keep files of its own there, whose names hold the ID.
	Folder string
}

// Documents are small files that a sink keeps in a checkpoint's folder. They change when the sink says, and not
// with the checkpoint, so they can follow what another system has been told. They are safe for concurrent use under different names.
type Documents interface {
	// Load returns nil if nothing has been stored under a name.
	Load(name string) ([]byte, error)
	// Store returns once data would survive a crash. After an error, either version may be there.
	Store(name string, data []byte) error
}

// RecoverableSink is a Sink that holds each batch exactly once. Any other may get the last batch again.
//
// It is either a TransactionalSink or a StagingSink, or it keeps Documents, or its server drops the rows that it sends again.
type RecoverableSink interface {
	Sink
	// Recover is called first, if the query has a checkpoint. It returns the
	// last batch whose rows the sink holds, and the sink is given only later ones.
	Recover(ctx context.Context, from Recovery) (held int64, err error)
}

// TransactionalSink is a sink that commits a batch together with a marker: its number and the Recovery's ID.
// It need not record a batch that had no rows. Its Recover leaves a marker, unless the Recovery has a Held
// and the marker is gone or older: then it fails, naming the loss, and would fail again.
type TransactionalSink interface {
	RecoverableSink
	// Held returns, between batches, the number in the marker.
	Held() int64
}

// StagingSink is a sink that shows rows only once a checkpoint covers them. Its Recover finishes
// publishing what was staged, undoes all that came after, and returns the Recovery's Batch.
// After Recover, Close publishes and removes nothing.
type StagingSink interface {
	RecoverableSink
	// Stage makes all that has been committed durable but not visible, and describes it.
	Stage(why CheckpointReason) ([]byte, error)
	// Publish shows what the last Stage had finished, now that its checkpoint
	// is durable. It is called between batches, and some may have run since Stage.
	Publish() error
}

// CheckpointReason is why a checkpoint is taken.
type CheckpointReason uint8

// The reasons.
const (
	WhileRunning CheckpointReason = iota
	AtStop                        // the run ends, and another may continue it
	AtEnd                         // all input has ended
)

// CheckpointRequester is a Sink or an Operator that may need a checkpoint before the next is due.
type CheckpointRequester interface {
	// NeedsCheckpoint is called after each batch.
	NeedsCheckpoint() bool
}
