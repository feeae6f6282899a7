package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"
	"golang.org/x/sync/errgroup"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine/xslices"
)

const (
	reconnectPause = 200 * time.Millisecond
	// slotPatience is how long making a slot may take before the user is told why.
	slotPatience = 3 * time.Second
)

// logReader fills a group's queue: with a snapshot if one is needed, and then from the log. It outlasts connections.
type logReader struct {
	group *captureGroup
	// at is how far it has read. It has no Definition once that is known to be out of date.
	at        logPosition
	skipsRows []bool // of each member, in the next snapshot

	// catalog and replication are its connections. A walsender takes no statement with parameters.
	catalog, replication *conn
	tables               []*selectedTable
	system               pglogrepl.IdentifySystemResult
	slot                 slotState
}

func (r *logReader) notifyf(format string, args ...any) {
	r.group.members[0].Notify(r.group.label() + ": " + fmt.Sprintf(format, args...))
}

func (r *logReader) run(ctx context.Context) error {
	g := r.group
	for ctx.Err() == nil {
		err := outage.Policy{Label: g.label(), Notify: g.members[0].Notify}.Do(ctx, func() error { return r.noteTrouble(r.connect(ctx)) })
		if err == nil {
			err = r.session(ctx)
		}
		r.disconnect()
		err = r.noteTrouble(err)
		_, transient := errors.AsType[*outage.Transient](err)
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, pgoutput.ErrAltered):
			r.at.Definition = ""
		case transient:
			r.notifyf("%v; trying again", err)
		default:
			return err
		}
		outage.Sleep(ctx, reconnectPause)
	}
	return nil
}

// noteTrouble puts an error that may pass on the status line, and returns it without a label.
func (r *logReader) noteTrouble(err error) error {
	if transient, ok := errors.AsType[*outage.Transient](err); ok {
		r.group.queue.setTrouble(transient.Error())
		return transient
	}
	return err
}

func (r *logReader) connect(ctx context.Context) (err error) {
	r.disconnect()
	g, s := r.group, r.group.members[0].server
	walsender := s
	walsender.settings = maps.Clone(s.settings)
	walsender.settings["replication"] = "database"
	var connecting errgroup.Group
	connecting.Go(func() (err error) {
		r.replication, err = walsender.connect(ctx)
		return err
	})
	if r.catalog, g.spare = g.spare, nil; r.catalog == nil {
		r.catalog, err = s.connect(ctx)
	}
	if err == nil {
		r.tables, err = g.prepare(ctx, r.catalog, false)
	}
	if err = cmp.Or(err, connecting.Wait()); err != nil { // the catalog's error says what to grant
		return err
	} else if r.system, err = pglogrepl.IdentifySystem(ctx, r.replication.pg); err != nil {
		return explain(err)
	}
	if !g.checkpointed { // the last slot ends with its connection, which the server may not have noticed
		g.slot = newSlotName()
	} else if r.slot, err = r.catalog.slotState(ctx, g.slot); r.slot.active {
		return errSlotInUse(g.slot)
	}
	return err
}

func (r *logReader) disconnect() {
	r.catalog.close()
	r.replication.close()
	r.catalog, r.replication = nil, nil
}

// session reads for as long as the connections last.
func (r *logReader) session(ctx context.Context) error {
	if goesOn, err := r.canGoOn(); err != nil {
		return err
	} else if goesOn {
		target := r.at
		target.LSN = max(r.at.LSN, r.system.XLogPos)
		r.group.queue.connected(nil, r.at, target)
	} else if err := r.snapshot(ctx); err != nil {
		return err
	}
	return r.follow(ctx)
}

// canGoOn reports whether the slot has all that has happened to the tables since the reader's position.
func (r *logReader) canGoOn() (bool, error) {
	g := r.group
	switch gap := r.gap(); {
	case r.at.LSN == 0:
	case !g.checkpointed && r.at.Definition != "":
		r.notifyf("the temporary slot ended with its connection, so a new snapshot is taken")
	case g.checkpointed && gap != "":
		err := connectors.Gapf(g.label(), "%s", gap)
		if !slices.ContainsFunc(g.members, func(s *captureSource) bool { return s.Skip(err) == nil }) {
			return false, fmt.Errorf("%s, so changes are missing; --on-change reset takes a new snapshot, and corrects the results by it", gap)
		}
	case r.at.Definition != definitionOf(r.tables):
		r.notifyf("a table is not defined as it was, or the query reads other columns, so a new snapshot is taken")
	default:
		return true, nil
	}
	return false, nil
}

// gap says why the slot cannot go on from the reader's position, if it cannot.
func (r *logReader) gap() string {
	slot := "the replication slot " + r.group.slot
	switch confirmed, _ := pglogrepl.ParseLSN(r.slot.confirmed); {
	case r.system.SystemID != r.at.System || r.system.XLogPos < r.at.LSN:
		return "the server is another, or has been restored from a backup"
	case !r.slot.exists:
		return slot + " is gone"
	case r.slot.lost:
		return slot + " fell too far behind, and the server has freed its log"
	case confirmed > r.at.LSN:
		return fmt.Sprintf("%s has moved on to %s, past this job's %s", slot, confirmed, r.at.LSN)
	}
	return ""
}

func definitionOf(tables []*selectedTable) string {
	return digest(slices.Sorted(slices.Values(xslices.Map(tables, func(t *selectedTable) string { return t.definition })))...)
}

// snapshot reads every table as of the place where a new slot begins. If the job's own slot is there
// already, the new one only marks that place, and the job's slot is then read from it.
func (r *logReader) snapshot(ctx context.Context) error {
	g, c, slot := r.group, r.replication, r.group.slot
	if r.slot.lost {
		if err := r.catalog.dropSlot(ctx, slot); err != nil {
			return err
		}
	} else if r.slot.exists {
		slot = newSlotName()
	}
	if err := c.exec(ctx, "BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return err
	}
	slow := time.AfterFunc(slotPatience, func() {
		r.notifyf("the snapshot waits for the server's open transactions to end; pg_stat_activity lists them")
	})
	created, err := pglogrepl.CreateReplicationSlot(ctx, c.pg, slot, "pgoutput", pglogrepl.CreateReplicationSlotOptions{
		Temporary: !g.checkpointed || slot != g.slot, SnapshotAction: "USE_SNAPSHOT",
	})
	if slow.Stop(); err != nil {
		return explain(err)
	}
	lsn, err := pglogrepl.ParseLSN(created.ConsistentPoint)
	if err != nil {
		return err
	}
	changes := make([]pgoutput.Changes, len(r.tables))
	for i, t := range r.tables {
		if !r.skipsRows[i] {
			if changes[i], err = c.copyTable(ctx, t); err != nil {
				return g.members[i].withLabel(err)
			}
		}
	}
	if err = c.exec(ctx, "COMMIT"); err == nil && slot != g.slot {
		err = explain(pglogrepl.DropReplicationSlot(ctx, c.pg, slot, pglogrepl.DropReplicationSlotOptions{}))
	}
	if err != nil {
		return err
	}
	clear(r.skipsRows)
	r.at = logPosition{r.system.SystemID, definitionOf(r.tables), lsn, lsn}
	g.queue.connected(changes, r.at, r.at)
	return nil
}

// rewrittenQuery finds a table whose rows have been written anew since the snapshot, to which they are then invisible.
const rewrittenQuery = `
SELECT FROM pg_class WHERE oid IN (SELECT %[1]s::oid UNION SELECT relid FROM pg_partition_tree(%[1]s::oid)) AND relfilenode <> pg_relation_filenode(oid)`

// copyTable reads a table's rows in the transaction's snapshot.
func (c *conn) copyTable(ctx context.Context, t *selectedTable) (pgoutput.Changes, error) {
	stored := xslices.Filter(t.Columns, func(c pgoutput.Column) bool { return c.Name != "" })
	names, rows := xslices.Join(stored, ", ", func(c pgoutput.Column) string { return quote(c.Name) }), pgoutput.Changes{Truncated: true}
	results := c.pg.Exec(ctx, "SELECT "+names+" FROM "+t.name)
	for results.NextResult() {
		for result := results.ResultReader(); result.NextRow(); {
			t.AddRow(&rows, result.Values())
		}
	}
	if err := results.Close(); err != nil {
		return rows, explain(err)
	}
	rewritten, err := c.pg.Exec(ctx, fmt.Sprintf(rewrittenQuery, t.oid)).ReadAll()
	if err == nil && rewritten[0].CommandTag.RowsAffected() > 0 {
		return rows, &outage.Transient{Cause: errors.New("a table was truncated or rewritten during the snapshot")}
	}
	return rows, explain(err)
}
