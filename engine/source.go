package engine

import (
	"context"

	"github.com/streamsql/streamsql/engine/column"
)

// Table is something that a query can read, as a connector offers it to the planner.
type Table interface {
	Describe() TableInfo
	// Open returns a source of the columns at the given indexes, in that order.
	// It must not touch the outside world: EXPLAIN opens sources and never starts them.
	Open(columns []int) (Source, error)
}

// Sized is a finite Table that can estimate its size, so that a join keeps the smaller of its sides.
type Sized interface {
	Bytes() int64
}

// TableInfo is what the planner knows of a Table.
type TableInfo struct {
	Label string // names it to a person, without credentials
	// Columns ends with Hidden columns, such as _file, which * leaves out.
	Columns []column.Field
	Hidden  int
	Finite  bool
	// Columnar is set if reading some columns costs little, and nothing for the others.
	Columnar bool
	// Updating is set if chunks may carry removals.
	Updating bool
	// Partial is set if those changes may leave values out.
	Partial *PartialRows
	// Log is set in its place if the changes are a database's own log.
	Log *ChangeLog
	// Lookup is set if the rows are a snapshot of a database's table, which keeps its own key.
	Lookup *LookupPolicy
	// Guess says how far to trust columns that came from a sample. Such a table may have a column.Rest, which is hidden.
	Guess Guess
}

// Guess is how a table's columns stand to its input.
type Guess uint8

// The guesses.
const (
	NoGuess     Guess = iota // the columns were declared, or their sample was all the input
	Provisional              // a later value may need a wider type, with which the statement must start again
	PlainText                // the sample was in no format, but may have been only a banner
	Open                     // the types leave room for later values
)

// Source cuts its input into ranges, one for each batch. Its methods are called one at a
// time, and never while the last range is being read.
type Source interface {
	Start(ctx context.Context) error
	// Partitions returns how each partition stands. The list may grow, but keeps its order.
	Partitions() ([]Partition, error)
	// Cut takes the next range from the given partitions, in that order, up to the limit.
	// It ends the life of the range before. What it takes of finite input depends on the
	// arguments and the input alone, never on timing.
	Cut(b *Batch, partitions []int, limit Limit) (Range, error)
	Close() error
}

// PushSource is a Source whose input arrives unasked, as a pipe's does. Package receiver has the implementation.
type PushSource interface {
	Source
	// Receive takes input until it ends or ctx is done, and calls wake when Pressing
	// becomes true. It runs beside the other methods, after Start and before Close.
	Receive(ctx context.Context, wake func())
	// Pressing reports whether a batch is needed before the next tick.
	Pressing() bool
	// AwaitsSenders reports whether the input has no end, since senders come and go, and none is connected now.
	AwaitsSenders() bool
}

// BacklogReader is a PushSource whose input may be kept by its server, as in a log.
type BacklogReader interface {
	// ReadsBacklog reports whether it is. The source is then CaughtUp only if the server has no more, and may leave the rest for the next run.
	ReadsBacklog() bool
}

// ProgressReporter is a finite Source that knows its size.
type ProgressReporter interface {
	// Progress returns the bytes that ranges have taken, and those of all the input.
	Progress() (done, total int64)
}

// LagReporter is an endless Source that knows how far it is behind.
type LagReporter interface {
	// Lag returns how many records no range has taken. After Start it may be called at any time, from any goroutine.
	Lag() int64
}

// TroubleReporter is a Source that can say why partitions are Unreachable.
type TroubleReporter interface {
	// Trouble returns, between batches, a few words for the status line, or none.
	Trouble() string
}

// NoticeReporter is a Source that can say why it holds some input back, although nothing is wrong.
type NoticeReporter interface {
	// Notice returns, between batches, a few words for the status line and the log, or none.
	Notice() string
}

// Partition is a part of a source that has its own order and watermark, such as a file.
type Partition struct {
	Name  string
	State PartitionState
	// ID, if it is not Name, tells it from the source's others in every run.
	ID string
	// Finished is set for a file that is not expected to grow. It holds no watermark back while it is CaughtUp.
	Finished bool
	// HasHistory is set if it held records before the place where this job began to read it.
	// Such a partition holds the watermark back even before its first row is read.
	HasHistory bool
}

// PartitionState says whether a partition has more to read.
type PartitionState uint8

// The states of a partition.
const (
	Ready       PartitionState = iota // has input that no range has taken
	CaughtUp                          // is known to be at its end, for now
	Unreachable                       // cannot be asked
	Ended                             // will never have more
)

// Limit bounds a range. Rows is exact, and zero for no bound; Bytes may be passed by a record.
type Limit struct {
	Rows, Bytes int64
	// Level is how many of the first partitions are at about the same event time. A source that can gives
	// them equal shares of the bytes, so that no rows have to wait for the next batch to catch up.
	Level int
}

// Range is a source's input for one batch. Each part of its Delta is a morsel
// of one partition, and its chunks carry Positions and an Origin.
type Range struct {
	Delta
	// Partitions gives the partition of each part.
	Partitions []int
	// Ends says, in order, how far it takes each partition that it moves. See Resumable.
	Ends []Mark
	// Unread, if set, returns values of a column such that no row left in a partition has less than
	// all of them, as a file's statistics tell. It returns nil if nothing is known.
	Unread func(partition, column int) *column.Vector
	// Logged, if set, is called once a checkpoint's log durably holds Ends.
	Logged func()
}

// DerivedSource is a Source whose rows another query writes.
type DerivedSource interface {
	// UpstreamBacklog reports whether that query is still reading the input that was there at its start.
	UpstreamBacklog() bool
}

// Pruner is a Source that can pass over input that a query has no use for.
type Pruner interface {
	// Prune is called at most once, before Start. The source may then leave out any row that
	// fails one of the comparisons, or none. It returns those that it will try to use.
	Prune([]Comparison) ([]Comparison, error)
}

// Comparison holds for a row whose value is not NULL, and compares with one of Values in a way that is set.
// With Null, it also holds for NULL.
type Comparison struct {
	// Column is an index of the source's columns. It is a number, a time or a string.
	Column               int
	Less, Equal, Greater bool
	Null                 bool
	// Values has no NULL, and is stored as the column is. It has one row if Less or Greater is set.
	Values *column.Vector
}

// PartialRows describes a changelog that may leave values out, as a database's log does. A removal
// may have only its key, with NULL or zero for the rest, and an update may not repeat a large value.
type PartialRows struct {
	// Columns counts the table's first columns, which are the row's own. The others describe the change.
	Columns int
	// Unchanged reports whether a value stands for the one that the row had before.
	Unchanged func(v *column.Vector, row int) bool
}

// ChangeLog describes a table that is read from a database's log. A removal may have only its key.
// The table's last column, which no query can name, is a note of type BYTES. It is empty but in two cases:
//
//   - An addition that leaves values out has a byte for each column that is read, which is not zero if the value is left out.
//     It directly follows the removal of the row that has those values.
//   - A removal that has a note stands for that of all rows. It is the first row of its range.
type ChangeLog struct {
	// Key indexes the columns by which the log finds a row. If it is empty, removals are whole rows.
	Key []int
}
