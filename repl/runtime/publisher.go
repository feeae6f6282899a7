package runtime

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/repl/setting"
)

// Publisher keeps a ReadView ready, so that a reader has nothing to wait for, and nothing waits for it.
//
// A layer is a job that reads only tables in memory, and writes to others. After each change the publisher runs a round: layer by
// layer, it freezes the tables that the layer reads, and has it take their changes. Streams go on writing to frozen tables meanwhile.
type Publisher struct {
	rt      *Runtime
	current atomic.Pointer[ReadView]
	changed chan struct{}      // holds one at most: any table has changed
	syncs   chan chan struct{} // each is closed after a round
	stop    context.CancelFunc
	stopped chan struct{}
}

// ReadView has a version of each table in memory, such that every view agrees with the tables that it is built on.
type ReadView struct {
	// Superseded is closed once there is a later one.
	Superseded chan struct{}

	// versions has nil for a table that no layer reads or writes, whose latest version will always do.
	versions map[*memory.Table]*memory.Version
	layers   []*Job
	stale    map[*memory.Table]string
}

// Version returns that of a table, or nil if the table is newer than the view.
func (v *ReadView) Version(t *memory.Table) *memory.Version {
	version, known := v.versions[t]
	if known && version == nil {
		return t.Latest()
	}
	return version
}

// Warning returns a sentence for the readers of a materialized view whose job has stopped or failed, and otherwise "".
func (v *ReadView) Warning(t *memory.Table) string { return v.stale[t] }

// Publish starts a publisher, which must be closed before the runtime is.
func (rt *Runtime) Publish() *Publisher {
	ctx, stop := context.WithCancel(context.Background())
	p := &Publisher{rt: rt, changed: make(chan struct{}, 1), syncs: make(chan chan struct{}), stop: stop, stopped: make(chan struct{})}
	p.current.Store(&ReadView{Superseded: make(chan struct{})})
	go p.run(ctx)
	return p
}

// Current returns the latest view.
func (p *Publisher) Current() *ReadView { return p.current.Load() }

// Sync waits until Current has all the tables and changes that there were at the call.
func (p *Publisher) Sync(ctx context.Context) error {
	done := make(chan struct{})
	for syncs := p.syncs; ; syncs = nil {
		select {
		case syncs <- done:
		case <-done:
			return nil
		case <-p.stopped:
			return context.Canceled
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Close waits for the round that is running.
func (p *Publisher) Close() {
	p.stop()
	<-p.stopped
}

func (p *Publisher) run(ctx context.Context) {
	defer close(p.stopped)
	for jobsMayChange := time.Tick(time.Second); ; {
		done := make(chan struct{})
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
		case <-jobsMayChange:
		case done = <-p.syncs:
		}
		close(p.current.Swap(p.round(p.Current())).Superseded)
		close(done)
	}
}

func (p *Publisher) round(last *ReadView) *ReadView {
	rt := p.rt
	next := &ReadView{Superseded: make(chan struct{}), versions: map[*memory.Table]*memory.Version{}, stale: map[*memory.Table]string{}}
	for _, o := range xslices.Filter(rt.Catalog.Relations.All(), (*Object).IsServed) {
		if _, known := last.versions[o.Rows]; !known {
			o.Rows.Watch(p.changed)
		}
		next.versions[o.Rows] = nil
	}
	for _, j := range xslices.Filter(rt.Jobs(), func(j *Job) bool { return j.view != nil && j.view.IsServed() }) {
		if state := j.State(); state == "failed" || state == "stopped" {
			next.stale[j.view.Rows] = j.Staleness()
		} else {
			delete(next.stale, j.view.Rows)
		}
	}
	next.layers = xslices.Filter(rt.jobs.upstreamOf(xslices.Filter(rt.Jobs(), rt.isLayer)...), rt.isLayer)

	rt.holding.Lock()
	defer rt.holding.Unlock()
	frozen := map[*memory.Table]*memory.Version{}
	for _, j := range next.layers {
		behind := !slices.Contains(last.layers, j)
		for _, o := range j.follows {
			if frozen[o.Rows] == nil {
				var thaw func()
				frozen[o.Rows], thaw = o.Rows.Freeze()
				defer thaw()
			}
			behind = behind || frozen[o.Rows] != last.versions[o.Rows]
		}
		if behind {
			j.Tick()
		}
	}
	for _, j := range next.layers {
		for _, o := range slices.Concat(j.follows, j.tables) {
			if _, listed := next.versions[o.Rows]; listed {
				next.versions[o.Rows] = cmp.Or(frozen[o.Rows], o.Rows.Latest())
			}
		}
	}
	listed := map[*memory.Table]bool{}
	for _, o := range rt.Catalog.Relations.All() {
		listed[o.Rows] = true
	}
	maps.DeleteFunc(next.versions, func(t *memory.Table, _ *memory.Version) bool { return !listed[t] }) // the job of a dropped view has not caught up
	return next
}

// isLayer leaves out a job that also writes elsewhere, since that may have to wait for another system.
func (rt *Runtime) isLayer(j *Job) bool {
	return j.background && j.Running() && !j.lagging.Load() && rt.catchesUp(j) && len(j.follows) > 0 && j.writesOnlyMemory
}

// IsServed reports whether an object is a table in memory or a materialized view.
func (o *Object) IsServed() bool { return o.Rows != nil && o.unusable == nil }

// Key returns the columns in which no two rows of such an object agree, or none if none are known.
func (o *Object) Key() []int {
	if len(o.viewKeys) > 0 {
		return o.viewKeys[0]
	}
	return o.Rows.Key()
}

// ServedRelation returns such an object for a binder that has some settings. The caller gives it a Table.
func (o *Object) ServedRelation(s setting.Settings) *bind.Relation {
	r := o.relation(nil)
	if o.origin != nil {
		r.Env = new(o.origin.overriding(s).Env())
	}
	return r
}

// Footprint estimates the memory of the running jobs.
func (rt *Runtime) Footprint() (bytes int64) {
	for _, j := range rt.jobs.where((*Job).Running) {
		bytes += j.footprint.Estimate()
	}
	return bytes
}
