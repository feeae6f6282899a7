// Package runtime runs statements against the state of one process: its catalog, jobs, checkpoint
// folder, connectors and memory. A Runtime is safe for concurrent use and prints nothing.
//
// A session calls Begin for each statement, with its settings and the Results that are to take the
// output. The Execution binds the statement in a Scope, plans it as a pipeline, and runs that as a Job.
// If an attempt learns something that would make another succeed, retry.go has it start again.
package runtime

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/builtin"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/secret"
	"github.com/streamsql/streamsql/repl/status"
)

// Config is all that a runtime knows of the process around it. Every field is optional.
type Config struct {
	// Dir is what relative paths start from. Empty means the working folder.
	Dir string
	// Disk is what checkpoints and sinks change files through.
	Disk disk.FS
	// Board shows every job, and Log reports on those that may never end.
	Board *status.Board
	Log   *slog.Logger

	// CheckpointDir overrides the setting 'checkpoint'. An empty folder turns checkpoints off.
	CheckpointDir *string
	// Workspace is a folder that keeps the catalog and the jobs, in place of any for checkpoints. See OpenWorkspace.
	Workspace string
	// Preview keeps jobs from running: each says instead what it would keep of this folder.
	Preview *checkpoint.Folder
	// Release, with Preview, has each job give up what other systems keep for it, such as a replication slot.
	Release bool

	// Clock replaces the machine's clock. Endless jobs then run in the background, one batch for each
	// Tick, and nothing is reported that would vary between runs: random numbers repeat, and timings are left out.
	Clock *scheduler.ManualClock
	// Offline keeps connectors from the network.
	Offline bool
	// Mocks replaces tables.
	Mocks Mocks
	// WarmRestarts says that jobs are restarted by Restart, and never by a new process. Tables in memory and
	// printed results then outlive a restart, so checkpoints leave them out, and only endless jobs have any.
	WarmRestarts bool
}

// Runtime is the state that the sessions of one process share.
type Runtime struct {
	Catalog    Catalog
	Connectors connectors.Registry
	// Secrets has the values that any statement took from the environment.
	Secrets secret.Redactor

	config Config
	jobs   jobList
	memory *memoryPool
	// workspace is nil unless one has been opened, which is before any statement.
	workspace *openWorkspace
	// holding lets one statement at a time hold tables still.
	holding sync.Mutex

	// hasOutput is set once a statement has printed a result, or written one outside memory.
	hasOutput atomic.Bool
	// draining is set once no statement can follow.
	draining atomic.Bool

	mu          sync.Mutex
	checkpoints *checkpoints // nil until a statement needs them
}

// New returns a runtime with an empty catalog. It must be closed.
func New(config Config) *Runtime {
	rt := &Runtime{Connectors: builtin.Registry(), config: config}
	rt.memory = newMemoryPool(&rt.jobs, rt.Catalog.Relations.All)
	return rt
}

// Drain promises that no statement follows, and waits for the background jobs to end. It does not wait
// for a materialized view if there has been other output, since the view only served that.
func (rt *Runtime) Drain() {
	rt.draining.Store(true)
	for _, j := range rt.Jobs() {
		if j.view == nil || j.view.Kind != ast.MaterializedViewObject || !rt.hasOutput.Load() {
			rt.await(j)
		}
	}
}

// await waits for a job to end. In a workspace, one that follows tables never does, so it waits for the streams behind them.
func (rt *Runtime) await(j *Job) {
	if rt.workspace == nil {
		<-j.done
	} else if !j.client.Load().unattended {
		for _, upstream := range rt.jobs.upstreamOf(j) {
			if upstream.readsStream {
				<-upstream.done
			}
		}
	}
}

// Close stops each background job gracefully, in the order in which they started, and returns
// the failures that no client has been given. No statement may be running.
func (rt *Runtime) Close() error {
	if rt.workspace != nil {
		rt.stopInLayers()
		rt.workspace.close()
	}
	for _, j := range rt.Jobs() {
		j.stopAndWait()
	}
	rt.memory.close()
	return errors.Join(rt.Failures(nil), rt.closeCheckpoints())
}

// Path resolves a path that a user wrote.
func (rt *Runtime) Path(name string) string { return resolve(rt.config.Dir, name) }

// PathFor is Path for a client that may have a folder of its own.
func (rt *Runtime) PathFor(c *Client, name string) string {
	return resolve(cmp.Or(c.Dir, rt.config.Dir), name)
}

// realTime reports whether batches follow the machine's clock.
func (rt *Runtime) realTime() bool { return rt.config.Clock == nil }

// Mocks lets a test put tables in memory in place of real ones, and see what is written to them.
type Mocks interface {
	// Declare is given each new table before any statement sees it, and may set its Rows and Mock.
	Declare(*Execution, *Object) error
	// Insert returns the statement to bind in place of an INSERT into a mocked table.
	Insert(*Execution, *Object, *ast.Insert) *ast.Insert
	// Outputs returns the outputs of a write to a table. Scope.OutputOf makes the usual one.
	Outputs(*Scope, Write) ([]Output, error)
}
