// Package connectors turns the tables that SQL names into things that a query reads
// and writes. Each system has a folder of its own, and package builtin lists them.
package connectors

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/disk"
)

// Env is all that a connector may know of the process around it.
type Env struct {
	// Context is the statement's, and ends a wait for input whose columns are to be inferred.
	Context context.Context
	// Dir is what relative paths start from. Empty means the process's working folder.
	Dir  string
	Zone *time.Location
	// Stdin is nil if standard input is taken, as it is when it holds the script.
	Stdin io.Reader
	// Stdout must be safe for concurrent use. Each Write holds whole lines.
	Stdout io.Writer
	// Notify tells the user, apart from the results, of something that stops nothing.
	// It must be safe for concurrent use.
	Notify func(message string)
	// InferenceCache is the statement's.
	InferenceCache *InferenceCache
	// ManualClock, if set, tells a time that moves only between statements, so none may wait for input.
	ManualClock func() time.Time
	// Once is set if queries stop at the input that is there, so none is to wait for a file.
	Once bool
	// SkipsBad is set if queries go on past a bad record.
	SkipsBad bool
	// Metrics is what /metrics serves, or nil if nothing does.
	Metrics prometheus.Registerer
	// Dropped, if set, reports at any time whether the declared table has been dropped or replaced.
	Dropped func() bool
	// Stale, if set, reports at any time whether its rows come through a view that is no longer kept up to date.
	Stale func() bool
	// Patient, if set, reports whether nobody waits for the job to start, and nobody would start it again if it failed.
	Patient func() bool
	// Offline forbids the network.
	Offline bool
	// Disk is what sinks change files through. The registry makes it disk.OS if it is nil.
	Disk disk.FS
}

// Now returns the time by which batches are cut.
func (e Env) Now() time.Time {
	if e.ManualClock != nil {
		return e.ManualClock()
	}
	return time.Now()
}

// IsPatient reports whether a job that resumes is to wait without end for a server that is down.
func (e Env) IsPatient() bool { return e.Patient != nil && e.Patient() }

// ErrOffline is wrapped by the error of a connector that Env.Offline keeps from the network.
var ErrOffline = errors.New("a test may not reach the network")

// CheckOnline fails if the network is forbidden. label names what would use it.
func (e Env) CheckOnline(label string) error {
	if e.Offline {
		return fmt.Errorf("%w, as %s would; replace its table with .mock", ErrOffline, label)
	}
	return nil
}

// Schema is what a user declared of a table's shape.
type Schema struct {
	// Columns are the physical ones. A table function may have none.
	Columns []column.Field
	// Types replaces the types of some columns that are inferred.
	Types    []column.Field
	Metadata []Metadata
	// PrimaryKey indexes Columns.
	PrimaryKey []int
	// Keyed is set in its place for a table function with a primary_key, whose columns may still be unknown.
	Keyed bool
	// PartitionedBy indexes the Columns whose values are in the names of folders.
	PartitionedBy []int
}

// Metadata is a METADATA column: the connector's fact called Key, under another name.
type Metadata struct {
	Name, Key string
	// Written is set if an INSERT gives it a value, of type Type, at the index At among those of a row.
	Written bool
	Type    column.Type
	At      int
}

// Table is a table whose options have been checked. Making one changes nothing outside.
type Table struct {
	// Reader describes the table for one query. Its columns are the physical ones, then
	// the metadata ones in the connector's own types, then any hidden ones.
	Reader func() (engine.Table, error)
	// Writer describes the table as the target of one query.
	Writer func() (Writer, error)
	// Place is set by the registry, which also adds to Unused the options given that are among the connector's Tuning.
	Place  Place
	Unused []string
}

// Writer is a table as the target of a query, whose columns must be its physical ones and any Written metadata.
type Writer struct {
	Label         string // names it to a person, without credentials
	TakesRemovals bool
	// TakesVariants is set if a column's values need not be of one type. TakesRest is set if it writes a column.Rest too.
	TakesVariants, TakesRest bool
	// Mirrors is set if its sink stands for the result as it is now, by key, and begins each run empty. It is then given all of the result.
	Mirrors bool
	// Remedy, if set, says how the table can be made to take removals.
	Remedy string
	// Open may touch the outside world, and the sink that it returns must be closed.
	Open func(Write) (engine.Sink, error)
}

// Drafted is a sink whose rows may stay invisible until it is closed without a failure. IsDraft reports whether they do.
type Drafted interface{ IsDraft() bool }

// Write says how a query will write to a table.
type Write struct {
	Endless bool
	// Overwrite asks that the result replace what the table holds: INSERT OVERWRITE.
	Overwrite bool
	// Updating is set if rows may be removed.
	Updating bool
	// AtEnd is set if the rows come only when the input ends, so that a query which is stopped has no result.
	AtEnd bool
	// Checkpointed is set if an engine.RecoverableSink will be asked to Recover. Resumed is
	// set too if an earlier run has opened it, so that what is there may be its own work.
	Checkpointed, Resumed bool
	// Key indexes the fewest columns in which no two rows agree, if Keyed is set. With none, there is at most one row.
	Key   []int
	Keyed bool
	// Ordinal tells the outputs of one statement apart.
	Ordinal int
}

// Connector declares one kind of table.
type Connector struct {
	// Name is its value of the option 'connector', and Function its name in FROM. One may be empty.
	Name, Function string
	Options        []option.Spec
	// Identity names those of the Options by which a checkpoint tells one table from another.
	Identity Identity
	// Sink says how a restart treats a table that is written to.
	Sink SinkKind
	// Mirrors is as in its Writers. A checkpoint knows such a table by its name.
	Mirrors bool
	// Tuning names Flink's options on which no result depends, and which have no counterpart. New does not see them.
	Tuning []string
	// Declared is, for a function with no Name, the options with which CREATE TABLE means the same, if any do.
	Declared []option.Given
	// Positional names the options that the function's positional arguments stand for.
	Positional []string
	// Metadata lists the keys that METADATA columns may name.
	Metadata []string
	// WrittenMetadata lists those of them that an INSERT sets, unless their column is VIRTUAL.
	WrittenMetadata []string
	// Partitioned is set if it takes PARTITIONED BY.
	Partitioned bool
	// HasCatalog is set if its server tells it the columns, whose Types the user may then replace.
	HasCatalog bool
	// New checks a request. It leaves nil what the table cannot do.
	New func(Request) (Table, error)
}

// Request asks a Connector for a table.
type Request struct {
	Env
	Schema
	// Owner names the connector in messages, as the user did.
	Owner string
	// Table is the name from CREATE TABLE, and is empty for a function.
	Table   string
	Options []option.Given
}
