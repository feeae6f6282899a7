package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

const (
	// heartbeatInterval is how often a batch moves on past transactions of other tables. Each such batch costs a sync.
	heartbeatInterval = time.Second
	// backlogPatience is how long a batch waits to be full while the server has more to send.
	backlogPatience = 200 * time.Millisecond
)

// captureGroup is the tables that a job reads from one database, through one slot.
type captureGroup struct {
	members      []*captureSource
	checkpointed bool
	slot         string
	database     string
	spare        *conn // that start made, until the reader takes it

	queue *transactionQueue
	// at is where the members' shares end, and movedAt when it last changed.
	at      logPosition
	movedAt time.Time

	rebuilding bool
	cancel     context.CancelFunc // nil until the reader runs
	reading    sync.WaitGroup
}

func newSlotName() string { return "streamsql_" + strings.ToLower(rand.Text()[:12]) }

func (g *captureGroup) add(s *captureSource) {
	s.group, g.members = g, append(g.members, s)
	g.queue = newTransactionQueue(len(g.members))
}

func (g *captureGroup) label() string {
	return "postgres_cdc" + xslices.Join(g.members, ",", func(s *captureSource) string { return strings.TrimPrefix(s.label, "postgres_cdc") })
}

// start names a new job's slot, and fails if the job could not read. The slot is made only once a checkpoint has its name.
func (g *captureGroup) start(ctx context.Context) error {
	if g.slot != "" {
		return nil
	}
	for _, s := range g.members {
		if g.checkpointed {
			g.slot = cmp.Or(g.slot, s.slot)
		}
	}
	g.slot = cmp.Or(g.slot, newSlotName())
	c, err := g.members[0].server.connect(ctx)
	if err != nil {
		return labelled(g.label(), err)
	}
	g.spare = c
	if _, err := g.prepare(ctx, c, true); err != nil {
		return err
	}
	state, err := c.slotState(ctx, g.slot)
	if state.active {
		err = fmt.Errorf("%w; each job needs a slot of its own, so leave slot.name out or give it another value", errSlotInUse(g.slot))
	}
	return labelled(g.label(), err)
}

// prepare checks the server and each table.
func (g *captureGroup) prepare(ctx context.Context, c *conn, newSlot bool) (tables []*selectedTable, err error) {
	if g.database, err = c.checkServer(ctx, newSlot); err != nil {
		return nil, labelled(g.label(), err)
	}
	for _, s := range g.members {
		t, err := s.prepareTable(ctx, c)
		if err != nil {
			return nil, s.withLabel(err)
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// read starts the reader where the members stand, or with a snapshot unless they agree.
func (g *captureGroup) read(ctx context.Context) {
	first := g.members[0].at
	if !g.rebuilding && xslices.Every(g.members, func(s *captureSource) bool { return s.at == first }) {
		g.at = first
	}
	r := &logReader{group: g, at: g.at, skipsRows: xslices.Map(g.members, func(s *captureSource) bool {
		return s.fromLatest && s.at.LSN == 0 && !g.rebuilding
	})}
	ctx, g.cancel = context.WithCancel(ctx)
	g.reading.Go(func() { g.queue.fail(labelled(g.label(), engine.Guard(func() error { return r.run(ctx) }))) })
}

func (g *captureGroup) stop() {
	if g.cancel != nil {
		g.cancel()
	}
	g.reading.Wait()
	g.spare.close()
	g.spare = nil
}

// rebuild gives the members a snapshot, the first time that one of them asks.
func (g *captureGroup) rebuild(ctx context.Context) error {
	if g.rebuilding {
		return nil
	}
	g.rebuilding = true
	return g.advance(ctx, engine.Limit{Rows: 1})
}

// advance adds whole transactions to the members' shares. It waits for the first snapshot, so that no result is of empty tables.
func (g *captureGroup) advance(ctx context.Context, limit engine.Limit) error {
	if g.cancel == nil {
		g.read(ctx)
	}
	var patience <-chan time.Time
	if g.at.LSN != 0 {
		patience = time.After(backlogPatience)
	}
	if err := g.queue.await(ctx, connectors.RoomOf(limit), patience); err != nil {
		return err
	}
	taken, end, target := g.queue.take(connectors.RoomOf(limit))
	for _, t := range taken {
		for i, changes := range t.changes {
			g.members[i].share.Append(changes)
		}
	}
	if len(taken) > 0 || end.LSN > g.at.LSN && (!g.at.reaches(target) || time.Since(g.movedAt) >= heartbeatInterval) {
		g.at, g.movedAt = end, time.Now()
	}
	return nil
}

// stateOf says that no member has caught up before all have reached what was in the log when the reader connected.
func (g *captureGroup) stateOf(s *captureSource) (engine.PartitionState, error) {
	status := g.queue.status(slices.Index(g.members, s))
	switch caughtUp := s.at.reaches(status.target); {
	case status.failure != nil:
		return engine.Unreachable, status.failure
	case caughtUp && s.Once:
		return engine.CaughtUp, nil
	case status.waiting || !s.share.Empty():
		return engine.Ready, nil
	case status.trouble != "":
		return engine.Unreachable, nil
	case !caughtUp:
		return engine.Ready, nil
	}
	return engine.CaughtUp, nil
}
