package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/xslices"
)

// begin makes a wait for a lock an outage that the user hears of, makes the server free the locks of a client that has
// vanished, and makes it answer a commit only once that is on disk. It sets nothing for the session, which a pooler may share.
const begin = `
BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '1min';
SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10;
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

// sink applies each batch in one transaction. It holds the batch's rows until then, to send them again after an outage.
type sink struct {
	*table
	connectors.FirstConnection
	updating bool
	loader   *loader
	commits  commitTracker
	held     int64
	conn     *conn // nil in an outage

	pending pending.Batch
	changes []pending.Row
	rows    []byte // for one COPY
}

func (t *table) openSink(how connectors.Write) (engine.Sink, error) {
	if err := t.CheckOnline(t.label); err != nil {
		return nil, err
	} else if how.Overwrite {
		return nil, t.withLabel(errors.New("INSERT OVERWRITE is not supported; empty the table in the database, and use INSERT INTO"))
	}
	s := &sink{table: t, updating: how.Updating, commits: &transactionLog{idempotent: len(t.key) > 0}}
	s.pending.Key, s.pending.Updating = t.key, how.Updating
	policy := t.retryPolicy(1)
	if how.Resumed { // the address has worked, so a failure to connect is an outage
		policy.Attempts = t.attempts
	}
	connect := func(ctx context.Context) error {
		return t.withLabel(policy.Do(ctx, func() error { return s.dryRun(ctx, how.Resumed) }))
	}
	if err := s.ConnectOrDefer(t.Env, how, connect); err != nil {
		return nil, err
	}
	return s, nil
}

// dryRun applies no rows and rolls back, so that a missing privilege or index shows before any input is read.
func (s *sink) dryRun(ctx context.Context, resumed bool) error {
	return s.connected(ctx, func() (err error) {
		if s.updating && s.loader.merges {
			if s.loader.owners, err = openKeyOwners(ctx, s.conn, s.loader, resumed); err != nil {
				return err
			}
		}
		if err := s.conn.exec(ctx, begin); err != nil {
			return err
		} else if err := s.loader.add(ctx, s.conn, nil); err != nil {
			return err
		}
		if s.updating {
			if err := s.loader.remove(ctx, s.conn, nil); err != nil {
				return err
			}
		}
		return s.conn.exec(ctx, "ROLLBACK")
	})
}

// connected does some work, with a new connection if there is none. After an error there is none.
func (s *sink) connected(ctx context.Context, work func() error) (err error) {
	if s.conn == nil {
		err = s.connect(ctx)
	}
	if err == nil {
		err = work()
	}
	if err != nil {
		s.disconnect()
	}
	return err
}

func (s *sink) connect(ctx context.Context) (err error) {
	if s.conn, err = s.server.connect(ctx); err != nil || s.loader != nil {
		return err
	}
	r, err := s.conn.describe(ctx, s.name)
	if err == nil {
		s.loader, err = s.newLoader(r)
	}
	return err
}

func (s *sink) disconnect() {
	s.conn.close()
	s.conn = nil
}

// retry does some work, and repeats it through any outage.
func (s *sink) retry(ctx context.Context, work func() error) error {
	return s.withLabel(s.retryPolicy(s.attempts).Do(ctx, func() error { return s.connected(ctx, work) }))
}

func (s *sink) Recover(ctx context.Context, from engine.Recovery) (held int64, err error) {
	err = s.retry(ctx, func() error {
		marker, err := claimMarker(ctx, s.conn, s.loader.into.schema, from)
		if err == nil {
			s.commits, s.held = marker, marker.last
		}
		return err
	})
	return s.held, err
}

func (s *sink) Held() int64 { return s.held }

// Commit sends the batch whole. If the server refuses a row, it starts again and searches for those that it refuses.
func (s *sink) Commit(b *engine.Batch) error {
	defer s.pending.Reset()
	if err := s.pending.Seal(b); err != nil {
		return err
	} else if s.collect(); len(s.changes) == 0 && !s.pending.Spilled() {
		return nil
	}
	search := bisection{sink: s, batch: b}
	err := s.retry(b.Context, func() error {
		err := s.transact(b, func() error {
			return s.eachShare(b, func() error { return s.apply(b.Context, s.changes) })
		})
		if !isRowError(err) {
			return err
		} else if err := s.conn.exec(b.Context, "ROLLBACK"); err != nil {
			return err
		}
		return s.transact(b, search.run)
	})
	if err == nil {
		s.commits.committed(b.Number)
		s.held = b.Number
	}
	return cmp.Or(search.stopped, err)
}

// UseAccount implements spill.Holder.
func (s *sink) UseAccount(a *spill.Account) { s.pending.UseAccount(a) }

// eachShare calls send for the batch's changes or, if they are on disk, for each share of them.
func (s *sink) eachShare(b *engine.Batch, send func() error) error {
	if !s.pending.Spilled() {
		return send()
	}
	defer func(restaged bool) { s.loader.restages = restaged }(s.loader.restages)
	s.loader.restages = true
	return s.pending.EachShare(b, func() error {
		if s.collect(); len(s.changes) == 0 {
			return s.conn.exec(b.Context, "SELECT") // or the server may end a transaction that has been idle
		}
		return send()
	})
}

// collect lists the batch's changes. Those of an updating result have their removals first.
func (s *sink) collect() {
	if s.loader.merges && !s.updating {
		s.changes = s.pending.LastRows(s.changes[:0])
	} else if s.changes = s.pending.Changes(s.changes[:0]); s.updating {
		added := xslices.Filter(s.changes, func(row pending.Row) bool { return !row.Removes() })
		s.changes = append(slices.DeleteFunc(s.changes, func(row pending.Row) bool { return !row.Removes() }), added...)
	}
}

// transact does a batch's work in a transaction, unless the table has the batch already.
func (s *sink) transact(b *engine.Batch, work func() error) error {
	ctx := b.Context
	if err := s.conn.exec(ctx, begin); err != nil {
		return err
	}
	if held, err := s.commits.enter(ctx, s.conn, b.Number); err != nil {
		return err
	} else if held {
		return s.conn.exec(ctx, "ROLLBACK")
	}
	if err := work(); err != nil {
		return err
	}
	s.commits.committing()
	return s.conn.exec(ctx, "COMMIT")
}

// apply sends each run of removals or of additions with one COPY.
func (s *sink) apply(ctx context.Context, changes []pending.Row) error {
	for len(changes) > 0 {
		removes, send := changes[0].Removes(), s.loader.add
		if removes {
			send = s.loader.remove
		}
		for s.rows = s.rows[:0]; len(changes) > 0 && changes[0].Removes() == removes; changes = changes[1:] {
			if removes {
				s.rows = s.loader.appendKey(s.rows, changes[0].Payload())
			} else {
				s.rows = append(s.rows, changes[0].Payload()...)
			}
		}
		if err := send(ctx, s.conn, s.rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *sink) Close(error) error {
	s.pending.Reset()
	s.disconnect()
	return nil
}
