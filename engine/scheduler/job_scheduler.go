package scheduler

import (
	"context"
	"sync"

	"github.com/streamsql/streamsql/engine"
)

// schedulerEvent is one of the types below. One set is in flight, with one event for each job.
type schedulerEvent interface{ schedulerEvent() }

type (
	jobSetSubmitted struct{ set *jobSet }
	jobFinished     struct {
		info JobInfo
		err  error
	}
)

func (jobSetSubmitted) schedulerEvent() {}
func (jobFinished) schedulerEvent()     {}

// jobScheduler runs each job set, some jobs at a time, and stops at the first that fails.
type jobScheduler struct {
	graph     *engine.Graph
	config    Config
	bus       *listenerBus
	inputs    *inputInfoTracker
	loop      *eventLoop[schedulerEvent]
	completed func() // hands the graph back

	set     *jobSet
	running sync.WaitGroup
}

func (s *jobScheduler) submit(set *jobSet) {
	set.info.Submitted = s.config.Clock.Now()
	s.bus.post(BatchSubmitted{set.info})
	s.loop.post(jobSetSubmitted{set})
}

// run returns when a job has failed or ctx is done, and no job is running.
func (s *jobScheduler) run(ctx context.Context) error {
	defer s.running.Wait()
	return s.loop.run(ctx, func(e schedulerEvent) error {
		switch e := e.(type) {
		case jobSetSubmitted:
			s.startSet(e.set)
		case jobFinished:
			return s.finishJob(e)
		}
		return nil
	})
}

func (s *jobScheduler) startSet(set *jobSet) {
	s.set = set
	set.info.Started = s.config.Clock.Now()
	s.bus.post(BatchStarted{set.info})
	s.startJobs()
}

func (s *jobScheduler) startJobs() {
	for {
		job, ok := s.set.next(s.config.ConcurrentJobs)
		if !ok {
			return
		}
		info := JobInfo{Job: job, Started: s.config.Clock.Now()}
		s.bus.post(JobStarted{info})
		s.running.Go(func() { s.loop.post(jobFinished{info, job.Run()}) })
	}
}

func (s *jobScheduler) finishJob(e jobFinished) error {
	now := s.config.Clock.Now()
	e.info.Completed = now
	s.bus.post(JobCompleted{e.info, e.err})
	if e.err != nil {
		return e.err
	}
	if !s.set.finishOne() {
		s.startJobs()
		return nil
	}
	s.set.info.Completed = now
	s.bus.post(BatchCompleted{s.set.info, s.inputs.report(), s.stateSizes()})
	s.completed()
	return nil
}

func (s *jobScheduler) stateSizes() (states []StateInfo) {
	for _, stream := range s.graph.Streams() {
		if operator, ok := stream.Operator.(engine.Stateful); ok {
			states = append(states, StateInfo{stream, operator.StateSize()})
		}
	}
	return states
}
