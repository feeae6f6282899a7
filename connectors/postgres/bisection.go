package postgres

import (
	"errors"
	"fmt"

	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
)

// maxPostponed ends a search that is going to stop the query anyway.
const maxPostponed = 100

// bisection applies a batch of which the server refuses some rows, and makes those bad records.
// It halves the changes, under savepoints, until each part is taken or is one row.
type bisection struct {
	*sink
	batch *engine.Batch
	// stopped is the error of a bad record that may not be skipped.
	stopped error
	// reported counts the refusals of each row that the batch's Rejects has had, and found those of this
	// transaction. They differ if an outage has made the search start again.
	reported, found map[pending.ID]int
	// postponed are changes that broke a constraint between rows, which a later change may mend.
	postponed []refusedChange
	earlier   map[pending.Row]pending.Row // see pending.Batch.Superseded
}

type refusedChange struct {
	pending.Row
	cause error
}

// run is the work of one transaction.
func (s *bisection) run() error {
	s.loader.restages = true
	defer func() { s.loader.restages = false }()
	if s.found, s.postponed = map[pending.ID]int{}, nil; s.reported == nil {
		s.reported = map[pending.ID]int{}
	}
	if err := s.conn.exec(s.batch.Context, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return err
	}
	err := s.eachShare(s.batch, func() error {
		s.earlier = nil
		return s.bisect(s.changes)
	})
	if err != nil {
		return err
	}
	for len(s.postponed) > 0 {
		if err := s.retryPostponed(); err != nil {
			return err
		}
	}
	return s.batch.FlushRejects()
}

func (s *bisection) bisect(changes []pending.Row) error {
	if len(s.postponed) >= maxPostponed && !s.SkipsBad {
		if err := s.retryPostponed(); err != nil {
			return err
		}
	}
	switch cause, err := s.try(changes); {
	case cause == nil || err != nil:
		return err
	case len(changes) > 1:
		if err := s.bisect(changes[:len(changes)/2]); err != nil {
			return err
		}
		return s.bisect(changes[len(changes)/2:])
	case errors.Is(cause, errImpossibleKey): // the removal of a row that was refused
		return nil
	case hasSQLState(cause, badReference, keyExists, excluded):
		s.postponed = append(s.postponed, refusedChange{changes[0], cause})
		return nil
	default:
		return s.refuse(refusedChange{changes[0], cause})
	}
}

// try applies all of some changes, or else none and says why the server refused them.
func (s *bisection) try(changes []pending.Row) (cause, err error) {
	ctx := s.batch.Context
	if err := s.conn.exec(ctx, "SAVEPOINT part"); err != nil {
		return nil, err
	}
	if err = s.apply(ctx, changes); isRowError(err) {
		return err, s.conn.exec(ctx, "ROLLBACK TO part; RELEASE part")
	} else if err != nil {
		return nil, err
	}
	return nil, s.conn.exec(ctx, "RELEASE part")
}

// retryPostponed tries each such change again, and refuses them all if none is taken.
func (s *bisection) retryPostponed() error {
	tried := s.postponed
	s.postponed = nil
	for _, r := range tried {
		if cause, err := s.try([]pending.Row{r.Row}); err != nil {
			return err
		} else if cause != nil {
			s.postponed = append(s.postponed, refusedChange{r.Row, cause})
		}
	}
	if len(s.postponed) < len(tried) {
		return nil
	}
	s.postponed = nil
	for _, r := range tried {
		if err := s.refuse(r); err != nil {
			return err
		}
	}
	return nil
}

// refuse reports a change, and leaves its key as if the result lacked the row.
func (s *bisection) refuse(r refusedChange) error {
	if s.found[r.ID()]++; s.found[r.ID()] > s.reported[r.ID()] {
		s.reported[r.ID()]++
		if r.Removes() {
			r.cause = fmt.Errorf("cannot delete the row: %w", r.cause)
		}
		if s.stopped = s.batch.Rejects.Bad(r.Record(), s.withLabel(r.cause)); s.stopped != nil {
			return errors.New("a row was refused") // which must not look like an outage
		}
	}
	switch {
	case r.Removes() || len(s.key) == 0:
		return nil
	case s.updating:
		return s.bisect([]pending.Row{r.AsRemoval()})
	case s.earlier == nil:
		s.earlier = s.pending.Superseded()
	}
	if earlier, ok := s.earlier[r.Row]; ok {
		return s.bisect([]pending.Row{earlier})
	}
	return nil
}
