package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// attemptsWithoutCheckpoint is small, so that a failing reload of a lookup table does not hold its stream up.
const attemptsWithoutCheckpoint = 3

// source reads a table once, as one snapshot. Under a checkpoint it reads in the order of the
// table's primary key, so that after a crash or an outage another SELECT can take the rest.
type source struct {
	*table
	wanted       []int
	checkpointed bool
	at           scanPosition

	// ctx ends when the source is closed or its query aborted. A scan outlasts the call that begins it.
	ctx       context.Context
	cancel    context.CancelFunc
	conn      *conn
	selection *selection
	scan      *scan
	rows      []byte // of the last range
}

func (t *table) Open(columns []int) (engine.Source, error) {
	return &source{table: t, wanted: columns}, nil
}

func (s *source) Start(ctx context.Context) error {
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if err := s.CheckOnline(s.label); err != nil || s.at.Done {
		return err
	}
	return s.withLabel(s.connect(ctx))
}

func (s *source) connect(ctx context.Context) (err error) {
	if s.conn, err = s.server.connect(ctx); err != nil {
		return err
	}
	r, err := s.conn.describe(ctx, s.name)
	if err == nil {
		s.selection, err = selectionOf(r, s.columns, s.wanted)
	}
	if err != nil {
		s.disconnect()
	} else if s.checkpointed {
		s.selection.key = r.key
	}
	return err
}

func (s *source) disconnect() {
	s.conn.close()
	s.conn, s.scan = nil, nil
}

func (s *source) Close() error {
	s.cancel()
	s.disconnect()
	return nil
}

func (s *source) Partitions() ([]engine.Partition, error) {
	p := engine.Partition{Name: s.label, ID: partitionID, State: engine.Ready}
	if s.at.Done {
		p.State = engine.Ended
	}
	return []engine.Partition{p}, nil
}

func (s *source) Cut(b *engine.Batch, _ []int, limit engine.Limit) (engine.Range, error) {
	defer context.AfterFunc(b.Context, s.cancel)()
	first, policy := s.at.Rows, s.retryPolicy(attemptsWithoutCheckpoint)
	if s.checkpointed {
		policy.Attempts = 0
	}
	if err := policy.Do(b.Context, func() error { return s.take(limit) }); err != nil {
		return engine.Range{}, s.withLabel(err)
	}
	r, err := s.rangeOf(b, s.rows, first), error(nil)
	if s.checkpointed {
		r.Ends, err = s.at.mark(s.label, s.rows)
	}
	return r, err
}

// take reads the rows that follow the scan position, and moves it unless there is an error.
func (s *source) take(limit engine.Limit) (err error) {
	if s.scan == nil {
		if err := s.begin(); err != nil {
			return err
		}
	}
	var taken int64
	if s.rows, taken, err = s.scan.take(s.rows[:0], connectors.RoomOf(limit)); err != nil {
		s.disconnect()
		if lost, ok := errors.AsType[*outage.Transient](err); ok && s.at.Rows > 0 && len(s.at.After) == 0 {
			return fmt.Errorf("after row %d: %w; only a table with a primary key, read under --checkpoint, can go on from the middle", s.at.Rows, lost.Cause)
		}
		return err
	}
	s.at = scanPosition{Rows: s.at.Rows + taken, Done: !s.scan.more, Columns: s.signature(), Zoned: s.selection.zoned}
	if s.at.Done {
		s.disconnect()
	} else {
		s.at.Key, s.at.After = s.selection.key, xslices.Map(s.scan.lastKey, func(value []byte) string { return string(value) })
	}
	return nil
}

func (s *source) begin() error {
	if s.conn == nil {
		if err := s.connect(s.ctx); err != nil {
			return err
		}
	}
	if s.at.Rows > 0 && (len(s.at.Key) == 0 || !slices.Equal(s.at.Key, s.selection.key)) {
		return connectors.Gapf(s.label, "the rows after the first %d cannot be found, since the table had no primary key, or now has another", s.at.Rows)
	}
	s.scan = s.selection.begin(s.ctx, s.conn, s.at.After)
	return nil
}

// signature names the columns that are read, and their types.
func (s *source) signature() string {
	return column.RowOf(xslices.Pick(s.columns, s.wanted)...).String()
}

// rangeOf returns the range of the rows that end at the scan position.
func (s *source) rangeOf(b *engine.Batch, rows []byte, first int64) engine.Range {
	d := s.deltaOf(b, s.wanted, s.at.Zoned, morselsOf(rows, first))
	return engine.Range{Delta: d, Partitions: make([]int, d.Parts)}
}

func (s *source) Seek(marks []engine.Mark) (err error) {
	if s.checkpointed = true; len(marks) > 0 {
		s.at, _, err = scanPositionOf(marks[0])
	}
	return s.withLabel(err)
}

func (s *source) Marks() ([]engine.Mark, error) { return s.at.mark(s.label, nil) }

func (s *source) Reread(b *engine.Batch, ends []engine.Mark, _ engine.Limit) (engine.Range, bool, error) {
	if len(ends) == 0 {
		return engine.Range{}, true, nil
	}
	at, rows, err := scanPositionOf(ends[0])
	if err == nil && at.Columns != s.signature() {
		err = errOtherColumns
	}
	if err != nil {
		return engine.Range{}, false, s.withLabel(err)
	}
	first := s.at.Rows
	s.at = at
	r := s.rangeOf(b, rows, first)
	r.Ends = ends
	return r, true, nil
}

// NonReplayable says that what the table held is not to be had again.
func (*source) NonReplayable() {}
