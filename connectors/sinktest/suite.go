// Package sinktest is the suite that every sink which writes to another system passes.
package sinktest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
)

// Subject makes the targets of one kind of sink. They are empty, and have the columns of sourcetest.Schema(2).
type Subject struct {
	Plain func(t *testing.T) Target
	// Keyed, if set, returns a target whose primary key is n.
	Keyed func(t *testing.T) Target
	// ExactlyOnce is set if a sink that is opened under a checkpoint is engine.RecoverableSink.
	ExactlyOnce bool
}

// Target is a place that outlives the sinks which write to it.
type Target struct {
	// Writer describes the target afresh, as a new process would.
	Writer func(connectors.Env) connectors.Writer
	// Rows returns what a reader sees now, as print shows rows, in any order.
	Rows func() []string
	// Stall, if set, keeps the target from taking rows until resume is called.
	Stall func() (resume func())
}

var errFailed = errors.New("the query failed")

// Run checks that a sink keeps the contracts of engine.Sink and engine.RecoverableSink.
func Run(t *testing.T, s Subject) {
	t.Run("holds every row after a stop", s.holdsEveryRow)
	t.Run("waits out a stall", s.waitsOutStall)
	t.Run("aborts in a stall", s.abortsInStall)
	if s.Keyed != nil {
		t.Run("nets changes by key", s.netsByKey)
		t.Run("keeps a key's last row", s.keepsLastRow)
	}
	if s.ExactlyOnce {
		t.Run("shows nothing of a failed batch", s.hidesFailedBatch)
		t.Run("resumes after a stop", s.resumes)
		t.Run("holds replayed batches once", s.replays)
		t.Run("keeps checkpoints apart", s.keepsCheckpointsApart)
	}
}

func (s Subject) holdsEveryRow(t *testing.T) {
	target := s.Plain(t)
	r := target.open(t, connectors.Write{})
	r.must(r.commit(1))
	r.must(r.commit(2, numbers(0, 1000), numbers(1000, 1500)))
	r.must(r.commit(3))
	r.must(r.commit(4, st.Change(2, 7, "twice"), st.Change(1, 7, "x")))
	r.must(r.close(nil))
	target.want(t, append(texts(numbers(0, 1500)), "[7, twice]", "[7, twice]", "[7, x]")...)
}

// stalled commits a second batch to a stalled target, and returns once the sink is waiting.
func (s Subject) stalled(ctx context.Context, t *testing.T) (target Target, r *run, resume func(), done <-chan error) {
	if target = s.Plain(t); target.Stall == nil {
		t.Skip("the target cannot be stalled")
	}
	r = target.open(t, connectors.Write{})
	r.must(r.commit(1, numbers(0, 1)))
	resume, r.ctx = target.Stall(), ctx
	committed := make(chan error, 1)
	go func() { committed <- r.commit(2, numbers(1, 3)) }()
	select {
	case err := <-committed:
		resume()
		t.Fatalf("a stalled batch ended with %v", err)
	case <-r.told:
	case <-time.After(300 * time.Millisecond): // a sink need not tell of a short wait
	}
	return target, r, resume, committed
}

func (s Subject) waitsOutStall(t *testing.T) {
	target, r, resume, done := s.stalled(t.Context(), t)
	resume()
	r.must(<-done)
	r.must(r.commit(3, numbers(3, 4)))
	r.must(r.close(nil))
	target.want(t, texts(numbers(0, 4))...)
}

func (s Subject) abortsInStall(t *testing.T) {
	ctx, abort := context.WithCancel(t.Context())
	defer abort()
	_, r, resume, done := s.stalled(ctx, t)
	defer resume()
	abort()
	err := <-done
	if err == nil {
		t.Error("an aborted batch counts as committed")
	}
	_ = r.close(err) // it need only return
}

func (s Subject) netsByKey(t *testing.T) {
	target := s.Keyed(t)
	r := target.open(t, connectors.Write{Updating: true})
	r.must(r.commit(1, numbers(1, 6)))
	r.must(r.commit(2,
		st.Change(-1, 1, "x"), st.Change(1, 1, "removed first"),
		st.Change(1, 2, "added first"), st.Change(-1, 2, "x"),
		st.Change(-1, 3, "x"),
		st.Change(-1, 4, "brief"), st.Change(1, 4, "brief"),
		st.Change(1, 6, "brief"), st.Change(-1, 6, "brief")))
	target.want(t, "[1, removed first]", "[2, added first]", "[4, x]", "[5, x]")
	r.must(r.commit(3, st.Change(-1, 5, "x")))
	r.must(r.commit(4, st.Change(1, 3, "back")))
	r.must(r.close(nil))
	target.want(t, "[1, removed first]", "[2, added first]", "[3, back]", "[4, x]")
}

func (s Subject) keepsLastRow(t *testing.T) {
	target := s.Keyed(t)
	r := target.open(t, connectors.Write{})
	r.must(r.commit(1, st.Change(1, 1, "a"), st.Change(1, 2, "a"), st.Change(1, 1, "b"), st.Change(1, 1, "a")))
	r.must(r.commit(2, st.Change(2, 2, "b")))
	r.must(r.close(nil))
	target.want(t, "[1, a]", "[2, b]")
}

func (s Subject) hidesFailedBatch(t *testing.T) {
	target := s.Plain(t)
	r, _ := target.recover(t, engine.Recovery{ID: uuid.NewString(), Folder: t.TempDir()}, false)
	r.must(r.commit(1, numbers(0, 1)))
	r.checkpoint(engine.WhileRunning)
	r.begin(2, numbers(1, 1000))
	target.want(t, "[0, x]")
	_ = r.close(errFailed) // which it may repeat
	target.want(t, "[0, x]")
}

func (s Subject) resumes(t *testing.T) {
	target, from := s.Plain(t), engine.Recovery{ID: uuid.NewString(), Folder: t.TempDir()}
	for n := range int64(3) {
		r, held := target.recover(t, from, n > 0)
		if held > from.Batch {
			t.Fatalf("the sink holds batch %d of %d", held, from.Batch)
		}
		r.must(r.commit(from.Batch+1, numbers(n, n+1)))
		r.must(r.commit(from.Batch + 2))
		from.Batch += 2
		if from.Staged, from.Held = r.checkpoint(engine.AtStop); from.Held != nil && *from.Held < from.Batch-1 {
			t.Errorf("the sink knows of batch %d, but had rows in batch %d", *from.Held, from.Batch-1)
		}
		r.must(r.close(nil))
		target.want(t, texts(numbers(0, n+1))...)
	}
}

// replays abandons a sink in the middle of batch 4, as a kill does, after a checkpoint of batch 1.
func (s Subject) replays(t *testing.T) {
	target, from := s.Plain(t), engine.Recovery{ID: uuid.NewString(), Folder: t.TempDir()}
	killed, _ := target.recover(t, from, false)
	killed.must(killed.commit(1, numbers(1, 2)))
	from.Batch = 1
	from.Staged, from.Held = killed.checkpoint(engine.WhileRunning)
	killed.must(killed.commit(2, numbers(2, 3)))
	killed.must(killed.commit(3, numbers(3, 4)))
	killed.begin(4, numbers(4, 5))

	r, held := target.recover(t, from, true)
	if _, staging := r.sink.(engine.StagingSink); !staging && killed.sink.Commit(killed.batch(4)) == nil {
		t.Error("a sink that another has replaced can still commit")
	}
	for n := max(held, from.Batch) + 1; n <= 5; n++ {
		r.must(r.commit(n, numbers(n, n+1)))
	}
	r.checkpoint(engine.AtEnd)
	r.must(r.close(nil))
	target.want(t, texts(numbers(1, 6))...)
}

func (s Subject) keepsCheckpointsApart(t *testing.T) {
	target := s.Plain(t)
	for n := range int64(2) {
		r, held := target.recover(t, engine.Recovery{ID: uuid.NewString(), Folder: t.TempDir()}, false)
		if held != 0 {
			t.Fatalf("a new checkpoint's sink holds batch %d", held)
		}
		r.must(r.commit(1, numbers(n, n+1)))
		r.checkpoint(engine.AtEnd)
		r.must(r.close(nil))
	}
	target.want(t, texts(numbers(0, 2))...)
}
