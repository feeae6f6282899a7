package runtime

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

// ErrAborted is the failure of a job that was stopped in the middle of a batch.
var ErrAborted = errors.New("aborted")

// jobList holds the background jobs, even those that have ended, and those running in the foreground. It is safe for concurrent use.
type jobList struct {
	mu     sync.Mutex
	jobs   []*Job
	lastID atomic.Int64
}

// number gives a background job its ID: a new one, or that of the job that it replaces.
func (l *jobList) number(j *Job) {
	if j.predecessor != nil {
		j.ID = j.predecessor.ID
	} else if j.background {
		j.ID = int(l.lastID.Add(1))
	}
}

func (l *jobList) add(j *Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.jobs, j.predecessor); i >= 0 {
		l.jobs[i], j.predecessor = j, nil
	} else {
		l.jobs = append(l.jobs, j)
	}
}

func (l *jobList) remove(j *Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs = slices.DeleteFunc(l.jobs, func(other *Job) bool { return other == j })
}

// where returns the jobs that pass a test, in the order in which they started.
func (l *jobList) where(test func(*Job) bool) []*Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return xslices.Filter(l.jobs, test)
}

// writers returns the running jobs that write to an object.
func (l *jobList) writers(o *Object) []*Job {
	return l.where(func(j *Job) bool { return j.Running() && slices.ContainsFunc(j.tables, o.sharesRows) })
}

// feeds reports whether a running job writes rows from a stream to an object.
func (l *jobList) feeds(o *Object) bool {
	return slices.ContainsFunc(l.writers(o), func(j *Job) bool { return j.streaming })
}

// Jobs returns the background jobs, even those that have ended, in the order in which they started.
func (rt *Runtime) Jobs() []*Job { return rt.jobs.where(func(j *Job) bool { return j.background }) }

// Stop asks every job to stop gracefully, and does not wait.
func (rt *Runtime) Stop() {
	for _, j := range rt.jobs.where((*Job).Running) {
		j.stop()
	}
}

// Abort fails, in the middle of their batches, the jobs that are being stopped.
func (rt *Runtime) Abort() {
	for _, j := range rt.jobs.where(func(j *Job) bool { return j.stopping.Load() }) {
		j.query.Abort(ErrAborted)
	}
}

// Failures returns, once each, the errors of the background jobs of a client or, given nil, of all clients.
func (rt *Runtime) Failures(of *Client) error {
	var failures []error
	for _, j := range rt.Jobs() {
		if client := j.client.Load(); (of == nil || client == of) && !client.unattended && !j.Running() && j.err != nil && !j.reported.Swap(true) {
			failures = append(failures, j.failure())
		}
	}
	return errors.Join(failures...)
}

func (rt *Runtime) jobsNamed(at ast.Span, name string) ([]*Job, error) {
	named := xslices.Filter(rt.Jobs(), func(j *Job) bool { return strconv.Itoa(j.ID) == name || strings.EqualFold(j.Name, name) })
	if len(named) == 0 {
		return nil, at.Errorf("there is no job %q; SHOW JOBS lists their numbers and names", name)
	}
	return named, nil
}

func (rt *Runtime) stopJob(st *ast.StopJob) error {
	named, err := rt.jobsNamed(st.Span, st.Job)
	for _, j := range named {
		if j.Running() {
			j.stopAndWait()
		}
		if st.Drop {
			rt.jobs.remove(j)
		}
	}
	return err
}

// AwaitStdin waits for a client's background jobs that read its standard input. The end of ctx stops them gracefully.
func (rt *Runtime) AwaitStdin(ctx context.Context, of *Client) {
	for _, j := range rt.Jobs() {
		if j.readsStdin && j.client.Load() == of {
			stopped := context.AfterFunc(ctx, j.stop)
			<-j.done
			stopped()
		}
	}
}
