package randomquery

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/disk/disktest"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/planner/physical"
)

// run is a scenario's query, running in the product.
type run struct {
	*result
	scenario  *scenario
	clock     *scheduler.ManualClock
	query     *scheduler.Query
	stateRows int64

	// The rest serve a scenario that restarts.
	dice    *rand.Rand
	fragile bool // whether it may crash after a commit
	dir     string
	disk    *disktest.Disk
	folder  *checkpoint.Folder
}

var errCrashed = errors.New("crashed")

func start(s *scenario) (r *run, err error) {
	r = &run{scenario: s, clock: scheduler.NewManualClock(time.Unix(0, 0)), dice: rand.New(rand.NewPCG(s.seed, 1)), fragile: s.restarts}
	r.result = &result{counts: map[string]*change{}, committed: func() error {
		if r.fragile && r.dice.IntN(5) == 0 {
			return errCrashed
		}
		return nil
	}}
	if s.restarts {
		if r.dir, err = os.MkdirTemp("", "randomquery"); err != nil {
			return nil, err
		}
		r.disk = disktest.New(s.seed)
	}
	if err := r.launch(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// launch plans the query afresh, and starts it.
func (r *run) launch() error {
	p, err := planOf(r.scenario)
	if err != nil {
		return err
	}
	config := scheduler.Config{
		Clock: r.clock, Workers: r.scenario.workers, Rejects: noRejects{},
		ReadPolicy: engine.ReadPolicy{IdleTimeout: time.Duration(idleTimeout) * time.Millisecond, IdleAdvance: true},
		Listeners: []scheduler.Listener{func(e scheduler.Event) {
			if completed, ok := e.(scheduler.BatchCompleted); ok {
				r.stateRows = completed.StateSize().Rows
			}
		}},
	}
	if r.scenario.restarts {
		if r.folder, err = checkpoint.Open(r.disk, r.dir); err != nil {
			return err
		}
		job, err := r.folder.Job("result")
		if err != nil {
			return err
		}
		config.Workers = 1 + r.dice.IntN(4)
		config.Checkpoint = &scheduler.Checkpointing{Job: job, Interval: time.Duration(1+r.dice.IntN(4)) * time.Second}
	}
	r.claims = p.Outputs[0]
	instance, err := p.Instantiate(nil)
	if err != nil {
		return err
	}
	graph := instance.Graph(physical.Target{Label: "result", Sink: r.result})
	if r.scenario.stateBytes > 0 {
		spill.Attach(graph, spill.Config{Pool: new(spill.Pool), Budget: r.scenario.stateBytes})
	}
	r.query = scheduler.NewQuery(graph, config)
	return r.query.Start(context.Background())
}

// tick runs, at the given time, a batch of whatever the tables have received.
func (r *run) tick(now instant) error {
	r.clock.Advance(time.UnixMilli(int64(now)).Sub(r.clock.Now()))
	for {
		if err := r.query.Tick(); !errors.Is(err, errCrashed) {
			return err
		}
		if err := r.restart(); err != nil {
			return err
		}
	}
}

// disturb may stop or crash the query between batches, and start it again.
// Tables are known to be idle only by a run that has looked at them, so it must not come too late.
func (r *run) disturb(allowed bool) error {
	if r.fragile = r.fragile && allowed; !r.fragile {
		return nil
	}
	switch r.dice.IntN(4) {
	case 0:
		r.query.Stop()
	case 1:
		r.query.Abort(errCrashed)
	default:
		return nil
	}
	return r.restart()
}

// restart waits for the query to end, cuts the power, and starts it again.
func (r *run) restart() error {
	if err := r.query.Wait(); err != nil && !errors.Is(err, errCrashed) {
		return err
	}
	if err := errors.Join(r.folder.Close(), r.disk.Crash()); err != nil {
		return err
	}
	return r.launch()
}

func (r *run) close() {
	if r.query != nil {
		r.query.Stop()
		<-r.query.Done()
	}
	if r.folder != nil {
		_ = r.folder.Close()
	}
	_ = os.RemoveAll(r.dir)
}
