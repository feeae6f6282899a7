package guest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/repl/runtime"
)

// batchRows bounds a batch of a finite query, after each of which its memory is measured.
const batchRows = 1 << 18

// Job is a query that runs beside the caller. It goes no faster than its rows are taken.
type Job struct {
	// Pieces is closed when the job has ended. Err then says why.
	Pieces <-chan Piece
	// Endless is set for a subscription.
	Endless bool

	session *Session
	ctx     context.Context
	cancel  context.CancelCauseFunc
	cursors []cursor
	err     error
}

// Piece is some rows of a result, which belong to the receiver. No weight is negative.
type Piece struct {
	*column.Chunk
	// EndsBatch is set for the last rows of a subscription's batch.
	EndsBatch bool
}

// cursor is how far a subscription has read one table.
type cursor struct {
	*memory.Cursor
	rows *memory.Table
}

// Start runs the query over the tables as they are now. ctx bounds only the wait for a new table: the caller must Stop the job, or take all its Pieces.
func (q *Query) Start(ctx context.Context) (*Job, error) {
	s, bound := q.session, q.bound
	if bound == nil {
		again, err := s.Query(q.parsed, q.values)
		if err != nil {
			return nil, err
		} else if bound = again.bound; !column.RowOf(again.Fields...).Equal(column.RowOf(q.Fields...)) {
			return nil, ErrDropped
		}
	}
	j := &Job{session: s, Endless: !bound.Finite()}
	if err := j.supplyRows(ctx, bound); err != nil {
		return nil, err
	}
	if bound.Written, bound.Final = true, !j.Endless; j.Endless {
		bound.Order = nil
	}
	planned, err := planner.New(planner.Settings{Env: s.settings.Env(), OnlyFinal: !j.Endless}, bound)
	if err != nil {
		return nil, err
	}
	instance, err := planned.Instantiate(func(string) {})
	if err != nil {
		return nil, err
	}
	pieces := make(chan Piece)
	j.Pieces, q.bound = pieces, nil
	j.ctx, j.cancel = context.WithCancelCause(context.Background())
	out := newSink(j, pieces, planned.Outputs[0], bound.EmitChanges)
	graph := instance.Graph(physical.Target{Label: "the result", Sink: out})
	for _, stream := range graph.Streams() {
		stream.Vet = s.Limits.checkSize
	}
	out.watchdog = newWatchdog(j, graph)
	go func() {
		defer close(pieces)
		defer j.cancel(nil)
		j.err = explained(engine.Guard(func() error { return j.run(graph, out.watchdog) }))
	}()
	return j, nil
}

// supplyRows puts the rows of one ReadView in place of the query's tables.
func (j *Job) supplyRows(ctx context.Context, q *plan.Query) error {
	s, objects := j.session, map[*plan.Table]table{}
	var all []*memory.Table
	for n := range plan.Nodes(q.Root) {
		if scan, ok := n.(*plan.Scan); ok {
			if t, ok := scan.Table.Source.(table); ok {
				objects[scan.Table], all = t, append(all, t.object.Rows)
			}
		}
	}
	view, err := s.viewOf(ctx, all...)
	if err != nil || len(all) == 0 {
		return err
	}
	keys := keysOf(q)
	for scanned, t := range objects {
		rows := t.object.Rows
		switch s.warnOf(view, rows); {
		case j.Endless:
			c := cursor{memory.NewCursor(view.Version(rows), t.mode()), rows}
			scanned.Source, j.cursors = c.Cursor, append(j.cursors, c)
		case keys[scanned].Constants() != nil:
			scanned.Source = memory.NewLookup(keys[scanned].By...).Narrow(s.rowsOf(view, rows), keys[scanned].Constants())
		default:
			scanned.Source = s.rowsOf(view, rows)
		}
	}
	return nil
}

// Stop ends the job, and waits for that.
func (j *Job) Stop() {
	j.cancel(context.Canceled)
	for range j.Pieces { //nolint:revive // it only drains them
	}
}

// Err returns what the job failed with, or nil.
func (j *Job) Err() error { return j.err }

// run drives the batches by a clock of its own, so that the cursors move only between them.
func (j *Job) run(graph *engine.Graph, w *watchdog) error {
	defer w.close()
	clock := scheduler.NewManualClock(time.Now())
	config := scheduler.Config{Clock: clock, BatchRows: batchRows, Seed: rand.Uint64(), Rejects: failing{}, Listeners: []scheduler.Listener{w.listen}}
	query := scheduler.NewQuery(graph, config)
	if err := query.Start(j.ctx); err != nil || !j.Endless {
		return query.Wait()
	}
	var ticks <-chan time.Time
	if !graph.Untimed {
		ticks = time.Tick(scheduler.DefaultInterval)
	}
	for due := true; ; {
		view := j.session.Publisher.Current()
		if moved, err := j.moveCursors(view); err != nil {
			query.Abort(err)
		} else if due || moved {
			clock.Advance(time.Now().Round(0).Sub(clock.Now()))
			_ = query.Tick() // Wait returns its error too
		}
		select {
		case <-query.Done():
			return query.Wait()
		case <-view.Superseded:
			due = false
		case <-ticks:
			due = true
		}
	}
}

func (j *Job) moveCursors(view *runtime.ReadView) (moved bool, _ error) {
	for _, c := range j.cursors {
		version := view.Version(c.rows)
		if version == nil {
			return false, ErrDropped
		}
		moved = c.MoveTo(version) || moved
	}
	return moved, nil
}

// backlog returns the size of the changes that the cursors have yet to reach.
func (j *Job) backlog() int64 {
	return slices.Max(xslices.Map(j.cursors, func(c cursor) int64 { return c.rows.Latest().BytesSince(c.Version()) }))
}

// failing is the engine.Rejects of a guest, who has nowhere to keep a skipped row.
type failing struct{}

func (failing) Bad(_ engine.Record, cause error) error { return cause }

func (failing) Late(_ engine.Record, by time.Duration) error {
	return fmt.Errorf("a row is later than its table's watermark allows, by %v; group by TIME_BUCKET instead of a window", by)
}
