package golden

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/setting"
)

// Harness is a session for a test, on a runtime of its own. It has a clock that
// only .tick moves, no network, and the tables that .mock asks for.
type Harness struct {
	*session.Session
	clock *scheduler.ManualClock
	mocks mocks
	// checkpoints is a temporary folder, or empty. A test never touches the one that its script names.
	checkpoints string
}

// NewHarness returns a harness whose paths start from dir. Only a restartable one takes .restart. It must be closed.
func NewHarness(dir string, restartable bool, config session.Config) (_ *Harness, err error) {
	h := &Harness{clock: scheduler.NewManualClock(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))}
	if restartable {
		if h.checkpoints, err = os.MkdirTemp("", "streamsql-test-"); err != nil {
			return nil, err
		}
	}
	config.Variables.DeferUnset = true
	h.Session = session.New(runtime.New(runtime.Config{
		Dir: dir, Clock: h.clock, Offline: true, Mocks: &h.mocks, CheckpointDir: &h.checkpoints, WarmRestarts: true,
	}), config)
	h.Commands = append(slices.DeleteFunc(h.Commands, func(c session.Command) bool { return c.Name == "timer" }), []session.Command{
		{Name: "tick", Args: "[TIME]", Doc: "move the clock, and run one batch of every running query", Run: h.tick},
		{Name: "mock", Args: "TABLE...", Doc: "keep tables in memory, and print what they receive as sinks", Run: h.mock},
		{Name: "feed", Args: "TABLE FILE", Doc: "send a file through a mocked table's real decoder", Run: h.feed},
		{Name: "restart", Doc: "checkpoint every running query, and recover it", Run: h.restart},
	}...)
	return h, nil
}

// Close stops the jobs, and returns their failures.
func (h *Harness) Close() error { return errors.Join(h.Runtime.Close(), os.RemoveAll(h.checkpoints)) }

func (h *Harness) tick(x *runtime.Execution, st *ast.Command) error {
	by := setting.BatchInterval.Of(x.Settings.Values)
	if len(st.Args) > 0 {
		var ok bool
		if by, ok = text.ParseDuration(st.Args[0]); !ok {
			return st.Errorf("%q is not a length of time; write one such as 5s or 1m", st.Args[0])
		}
	}
	h.clock.Advance(by)
	for _, j := range h.Runtime.Jobs() {
		j.Tick()
	}
	return h.Failures()
}

func (h *Harness) restart(x *runtime.Execution, st *ast.Command) error {
	if h.checkpoints == "" {
		return st.Errorf(".restart needs a session that has kept checkpoints from its start")
	}
	return h.Runtime.Restart(x.Context)
}
