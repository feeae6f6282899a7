package runtime

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/parser/ast"
)

// snapshot reads a table in memory as it stands. A materialized view of other such
// tables catches up first, so that a statement sees the effect of those before it.
func (rt *Runtime) snapshot(o *Object) engine.Table {
	switch writers := rt.jobs.writers(o); {
	case !slices.ContainsFunc(writers, rt.catchesUp):
	case rt.realTime():
		rt.holding.Lock() // or a Publisher might have frozen those tables
		defer rt.holding.Unlock()
		rt.catchUp(rt.jobs.upstreamOf(writers...))
	default: // nothing else moves the other jobs
		rt.catchUp(rt.Jobs())
	}
	return o.Rows.Snapshot()
}

// backlogPatience is how long a script waits for a table's jobs to read their backlog.
const backlogPatience = 20 * time.Second

// snapshotAfterBacklog is snapshot, once the streams that feed a table have read the input that came while they were not
// running. It does not wait for a job whose server is away.
func (x *Execution) snapshotAfterBacklog(o *Object) engine.Table {
	isBehind := func(j *Job) bool {
		return j.readsStream && j.Running() && !j.opening.Load() && len(j.Graph.Outages.Current()) == 0 &&
			slices.ContainsFunc(j.tables, func(o *Object) bool { return o.Rows != nil && o.Rows.IsBehind() })
	}
	feeders, deadline := x.rt.jobs.upstreamOf(x.rt.jobs.writers(o)...), time.Now().Add(backlogPatience)
	for slices.ContainsFunc(feeders, isBehind) && x.Context.Err() == nil {
		if time.Sleep(10 * time.Millisecond); time.Now().After(deadline) {
			x.Notef("%s has not caught up with its input yet; --once waits until it has.", o.Name)
			break
		}
	}
	return x.rt.snapshot(o)
}

// catchesUp reports whether a job runs a batch before its table is read. On a manual clock, a stream's rows move only when it does.
func (rt *Runtime) catchesUp(j *Job) bool { return !j.streaming || !j.readsStream && rt.realTime() }

// follower returns how a continuous statement reads a table in memory: its rows and then its changes, until none can come.
func (x *Execution) follower(st ast.Statement, assumeAppendOnly bool) func(*Object) engine.Table {
	rt, waits := x.rt, x.rt.waitsFor(st)
	return func(o *Object) engine.Table {
		endsWithFeed := waits && rt.jobs.feeds(o)
		if waits && !endsWithFeed && !st.(*ast.QueryStatement).EmitChanges {
			return rt.snapshot(o) // its client cannot change the table meanwhile
		}
		changes := memory.Updating
		if o.AppendOnly || assumeAppendOnly && o.removesOnlyByEdits() {
			changes = memory.AppendOnly
		}
		if x.keeping != nil { // a later run may bring more
			return o.Rows.Resumable(changes)
		}
		return o.Rows.LiveUntil(changes, func() bool {
			return (endsWithFeed || rt.draining.Load()) && len(rt.jobs.writers(o)) == 0
		})
	}
}

// removesOnlyByEdits reports whether only UPDATE and DELETE can remove an object's rows.
func (o *Object) removesOnlyByEdits() bool {
	st := o.Table()
	return st != nil && o.Mock == nil && st.PrimaryKey == nil && st.Query == nil
}
