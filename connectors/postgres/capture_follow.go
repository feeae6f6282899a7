package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"

	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

const (
	// statusInterval is how often the server is told what it may free, and asked how far it has read.
	statusInterval = 500 * time.Millisecond
	// longestSilence is the default of PostgreSQL's own wal_receiver_timeout.
	longestSilence = time.Minute
	// catalogInterval is how often the tables are checked for changes that leave no trace in the log.
	catalogInterval, longestCatalogInterval = 2 * time.Second, 15 * time.Second
)

// follow reads the log from the reader's position, until the connection fails or a table is altered.
func (r *logReader) follow(ctx context.Context) error {
	g, pg := r.group, r.replication.pg
	publications := slices.Sorted(slices.Values(xslices.Map(g.members, func(s *captureSource) string { return quote(s.publication) })))
	err := explain(pglogrepl.StartReplication(ctx, pg, g.slot, r.at.LSN, pglogrepl.StartReplicationOptions{PluginArgs: []string{
		"proto_version '1'", "publication_names '" + strings.ReplaceAll(strings.Join(slices.Compact(publications), ","), "'", "''") + "'",
	}}))
	if hasSQLState(err, objectInUse) {
		return errSlotInUse(g.slot)
	} else if err != nil {
		return err
	}
	from := r.at
	tasks, running := errgroup.WithContext(ctx)
	for _, task := range []func() error{
		func() error { return r.receive(running) },
		func() error { return r.report(running, from) },
		func() error { return r.watchCatalog(running, from.Definition) },
	} {
		tasks.Go(func() error { return engine.Guard(task) })
	}
	tasks.Go(func() error {
		<-running.Done()
		return pg.Conn().SetDeadline(time.Now())
	})
	if err = tasks.Wait(); ctx.Err() != nil && pg.Conn().SetDeadline(time.Now().Add(time.Second)) == nil {
		// The next run confirms the same, so errors do not matter. The server answers once it has let go of the slot.
		confirmed, _ := g.queue.progress()
		_ = r.sendStatus(confirmed, from)
		_, _ = pglogrepl.SendStandbyCopyDone(ctx, pg)
	}
	return err
}

// receive reads through the connection's frontend, which unlike the connection may be written to meanwhile.
func (r *logReader) receive(ctx context.Context) error {
	pg, stream := r.replication.pg, r.newStream()
	for frontend := pg.Frontend(); ; {
		if frontend.ReadBufferLen() == 0 || !stream.InTransaction() {
			if err := pg.Conn().SetReadDeadline(time.Now().Add(longestSilence)); err != nil || ctx.Err() != nil {
				return explain(err)
			}
		}
		message, err := frontend.Receive()
		switch m := message.(type) {
		case nil:
			return explain(err)
		case *pgproto3.ErrorResponse:
			return explain(pgconn.ErrorResponseToPgError(m))
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return &outage.Transient{Cause: errors.New("the server is shutting down")}
		case *pgproto3.CopyData:
			if err := r.handle(ctx, stream, m.Data); err != nil {
				return err
			}
		}
	}
}

func (r *logReader) newStream() *pgoutput.Stream {
	stream := new(pgoutput.Stream)
	for i, t := range r.tables {
		if s := r.group.members[i]; len(s.declared.Columns) == 0 {
			for _, f := range s.info.Columns {
				t.Known = append(t.Known, f.Name)
			}
			t.Added = func(name string) {
				s.Notify(fmt.Sprintf("%s: the table has a new column %s, which this job does not read", s.label, printable(quote(name))))
			}
		}
		stream.Tables = append(stream.Tables, &t.Table)
	}
	return stream
}

func (r *logReader) handle(ctx context.Context, stream *pgoutput.Stream, data []byte) error {
	var done pgoutput.Transaction
	switch {
	case len(data) == 0:
		return nil
	case data[0] == pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if done.End = keepalive.ServerWALEnd; err != nil || stream.InTransaction() {
			return err
		}
	case data[0] == pglogrepl.XLogDataByteID:
		logged, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil {
			return err
		}
		if done, err = stream.Read(logged.WALData); err != nil {
			return err
		}
	}
	if done.End > r.at.LSN { // the server begins to read before the position, and says so
		r.at.LSN = done.End
		r.group.queue.push(ctx, done.Changes, r.at)
	}
	return nil
}

// report keeps the connection alive, also while a batch takes long. A temporary slot whose job has stalled is
// left to time out instead, so that it cannot fill the server's disk.
func (r *logReader) report(ctx context.Context, from logPosition) error {
	var last logPosition
	for more := true; more; more = outage.Sleep(ctx, statusInterval) {
		confirmed, full := r.group.queue.progress()
		if full && confirmed == last && !r.group.checkpointed {
			continue
		} else if err := r.sendStatus(confirmed, from); err != nil {
			return explain(err)
		}
		last = confirmed
	}
	return nil
}

// sendStatus confirms a position, unless that is from before the snapshot that the connection follows.
func (r *logReader) sendStatus(confirmed, from logPosition) error {
	status := pglogrepl.StandbyStatusUpdate{ReplyRequested: true}
	if confirmed.System == from.System && confirmed.Snapshot == from.Snapshot {
		status.WALWritePosition = confirmed.LSN
	}
	return pglogrepl.SendStandbyStatusUpdate(context.Background(), r.replication.pg, status)
}

// watchCatalog also notices a server that is shutting down, which would otherwise wait until all that it has sent is confirmed.
func (r *logReader) watchCatalog(ctx context.Context, definition string) error {
	const idleFactor = 50 // so that many tables do not keep a connection busy
	for pause := catalogInterval; outage.Sleep(ctx, pause); {
		var tables []*selectedTable
		began := time.Now()
		for _, s := range r.group.members {
			t, err := s.selectTable(ctx, r.catalog)
			if err != nil {
				return s.withLabel(err)
			}
			tables = append(tables, t)
		}
		if definitionOf(tables) != definition {
			return pgoutput.ErrAltered
		}
		pause = min(max(catalogInterval, idleFactor*time.Since(began)), longestCatalogInterval)
	}
	return nil
}
