package scheduler

import "github.com/streamsql/streamsql/engine"

// jobSet is the jobs of one batch, and how far they have come.
type jobSet struct {
	info             BatchInfo
	jobs             []engine.Job
	started, running int
}

// next takes a job to start, if one is left and fewer than limit are running.
func (s *jobSet) next(limit int) (engine.Job, bool) {
	if s.started == len(s.jobs) || s.running >= limit {
		return engine.Job{}, false
	}
	s.started++
	s.running++
	return s.jobs[s.started-1], true
}

// finishOne notes that a job has completed, and reports whether all have.
func (s *jobSet) finishOne() bool {
	s.running--
	return s.running == 0 && s.started == len(s.jobs)
}
