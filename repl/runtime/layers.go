package runtime

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

// Each job runs at its own pace, so a view is some batches behind the tables that it is built on. This file has it catch up.

// upstreamOf returns some jobs and the running ones that feed them through tables in memory, each after those that feed it.
func (l *jobList) upstreamOf(jobs ...*Job) []*Job {
	return xslices.PostOrder(jobs, func(j *Job) []*Job { return l.writersOf(j.follows) })
}

func (l *jobList) writersOf(tables []*Object) []*Job {
	return slices.Concat(xslices.Map(tables, l.writers)...)
}

// StaleViews returns the failed and stopped jobs of the views that some objects are, or are built on.
func (rt *Runtime) StaleViews(objects ...*Object) []*Job {
	jobsOf := func(objects []*Object) []*Job {
		return rt.jobs.where(func(j *Job) bool {
			return slices.ContainsFunc(objects, func(o *Object) bool { return o.sharesRows(j.view) || slices.ContainsFunc(j.tables, o.sharesRows) })
		})
	}
	upstream := xslices.PostOrder(jobsOf(objects), func(j *Job) []*Job { return jobsOf(j.follows) })
	return xslices.Filter(upstream, func(j *Job) bool {
		return j.view != nil && j.view.Kind == ast.MaterializedViewObject && !j.Running() && j.State() != "finished"
	})
}

// Staleness tells of one of StaleViews.
func (j *Job) Staleness() string { return j.staleClause() + "." }

func (j *Job) staleClause() string {
	return fmt.Sprintf("%s is no longer kept up to date: job %d has %s", j.view.Name, j.ID, j.State())
}

// catchUp has each of some jobs that reads only tables in memory take all their changes, in the order given.
func (rt *Runtime) catchUp(jobs []*Job) {
	for _, j := range jobs {
		if j.background && j.Running() && !j.lagging.Load() && rt.catchesUp(j) {
			j.Tick()
		}
	}
}

// holdStill makes some tables in memory agree with each other, until release is called. Streams wait
// meanwhile to change the tables that those are built on, and the views between catch up.
func (rt *Runtime) holdStill(tables []*Object) (release func()) {
	jobs := rt.jobs.upstreamOf(rt.jobs.writersOf(tables)...)
	if len(tables) < 2 || !rt.realTime() || !slices.ContainsFunc(jobs, rt.catchesUp) {
		return func() {}
	}
	rt.holding.Lock()
	var releases []func()
	var seen []*Object
	for _, j := range jobs {
		for _, o := range j.tables {
			if o.Rows != nil && !slices.ContainsFunc(seen, o.sharesRows) && !slices.ContainsFunc(rt.jobs.writers(o), rt.catchesUp) {
				seen, releases = append(seen, o), append(releases, o.Rows.Hold())
			}
		}
	}
	rt.catchUp(jobs)
	return func() {
		for _, release := range releases {
			release()
		}
		rt.holding.Unlock()
	}
}

// sharesRows reports whether two objects are the same, or one has replaced the other and kept its rows.
func (o *Object) sharesRows(other *Object) bool {
	return o == other || other != nil && o.Rows != nil && o.Rows == other.Rows
}

// stopInLayers stops a workspace's jobs, each once it has taken the last changes of those that feed it.
func (rt *Runtime) stopInLayers() {
	for _, j := range rt.jobs.upstreamOf(rt.Jobs()...) {
		if j.Running() {
			j.stopping.Store(true) // so that Abort reaches it
			rt.catchUp([]*Job{j})
			j.stopAndWait()
		}
	}
}
