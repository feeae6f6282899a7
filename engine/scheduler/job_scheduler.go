package scheduler

import (
	"cmp"
	"context"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

// jobSet is the jobs of one batch.
type jobSet struct {
	info BatchInfo
	jobs []engine.Job
}

// jobScheduler runs each job set, some jobs at a time, and stops at the first job that fails.
type jobScheduler struct {
	graph     *engine.Graph
	config    Config
	bus       *listenerBus
	loop      *eventLoop[jobSet] // holds one set at most, since one batch is in flight
	completed func()             // hands the graph back to the generator
}

// run returns when a job has failed or ctx is done, and no job is running.
func (s *jobScheduler) run(ctx context.Context) error {
	return s.loop.run(ctx, func(set jobSet) error { return s.runSet(ctx, set) })
}

func (s *jobScheduler) runSet(ctx context.Context, set jobSet) error {
	recordsBefore := xslices.Map(s.graph.Inputs(), (*engine.InputStream).Records)
	set.info.Started = s.config.Clock.Now()
	s.bus.post(BatchStarted{set.info})
	err := engine.RunTasks(s.config.ConcurrentJobs, len(set.jobs), func(t engine.Task) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		return set.jobs[t.Part].Run()
	})
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	set.info.Completed = s.config.Clock.Now()
	s.bus.post(s.report(set.info, recordsBefore))
	s.completed()
	return nil
}

// report describes the graph after a batch. A batch's records can be counted only then, once they have been decoded.
func (s *jobScheduler) report(info BatchInfo, recordsBefore []int64) BatchCompleted {
	e := BatchCompleted{BatchInfo: info}
	for i, in := range s.graph.Inputs() {
		e.Inputs = append(e.Inputs, InputInfo{in.Status(), in.Records() - recordsBefore[i]})
	}
	for _, stream := range s.graph.Streams() {
		if operator, ok := stream.Operator.(engine.Stateful); ok {
			e.States = append(e.States, StateInfo{stream, operator.StateSize()})
		}
	}
	e.Tables = make([]engine.StateSize, len(s.graph.Outputs()))
	for i, o := range s.graph.Outputs() {
		if sink, ok := engine.Unwrap(o.Sink).(engine.TableSink); ok {
			e.Tables[i] = sink.StateSize()
		}
	}
	return e
}
