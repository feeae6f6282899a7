package guest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/planner/physical"
)

// A subscriber is dropped if, while rows wait for it, so many more changes come to a table, or so much time passes.
const (
	maxBacklogBytes = 32 << 20
	maxStall        = 30 * time.Second
)

// sink hands a result to the client. It gives each batch of a subscription as its net change, with the removals first.
type sink struct {
	job      *Job
	pieces   chan<- Piece
	watchdog *watchdog
	types    []column.Type
	withOp   bool

	// nets is set if the batch may have removals, and updating if any may.
	nets, updating bool
	net            state.ZSet
	held           *column.Chunk // a subscription's latest rows, until it is known whether they end the batch
}

func newSink(j *Job, pieces chan<- Piece, o physical.Output, withOp bool) *sink {
	// The first batch has the tables' rows, which are often many. Only a step with state could turn those into removals.
	stateful := slices.ContainsFunc(physical.Upstream(o.Node), func(n *physical.Node) bool { return n.Input() == nil && n.Role() != physical.NoState })
	return &sink{job: j, pieces: pieces, types: column.TypesOf(o.Columns), withOp: withOp, nets: o.Updating && stateful, updating: o.Updating}
}

func (s *sink) NewWriter() engine.Writer {
	return func(out *engine.WriteQueue, c *column.Chunk) error {
		kept := (&column.Chunk{Len: c.Len, Columns: c.Columns[:len(s.types)], Weights: c.Weights}).Clone()
		out.Defer(1+bytesOf(kept), func(*engine.Batch) error {
			if !s.nets {
				return s.add(kept, "+")
			}
			s.net.AddChunk(kept, 1)
			return nil
		})
		return nil
	}
}

// StateSize measures the batch's net change.
func (s *sink) StateSize() engine.StateSize {
	return engine.StateSize{Bytes: s.net.Rows.Bytes() + state.SliceBytes(s.net.Weights)}
}

func (s *sink) Commit(b *engine.Batch) error {
	if !s.job.Endless && !b.Final {
		return nil
	} else if err := s.addNet(-1, "-"); err != nil {
		return err
	} else if err := s.addNet(+1, "+"); err != nil {
		return err
	}
	s.net, s.nets = state.ZSet{}, s.updating
	if last := s.held; last != nil {
		s.held = nil
		return s.send(Piece{last, true})
	}
	return nil
}

func (*sink) Close(error) error { return nil }

// addNet adds the rows whose weights have a sign.
func (s *sink) addNet(sign int64, op string) error {
	var rows [][]byte
	var weights []int64
	flush := func() error {
		c := column.NewChunk(s.types)
		c.Len, c.Weights = len(rows), weights
		tuple.Decode(c.Columns, rows)
		rows, weights = nil, nil
		return s.add(c, op)
	}
	for row, weight := range s.net.All {
		if weight*sign > 0 {
			rows, weights = append(rows, row), append(weights, weight*sign)
		}
		if len(rows) == column.ChunkRows {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func (s *sink) add(c *column.Chunk, op string) error {
	if s.withOp {
		c = &column.Chunk{Len: c.Len, Weights: c.Weights, Columns: slices.Concat([]*column.Vector{column.VectorOf(column.String.Type(), slices.Repeat([]string{op}, c.Len)...)}, c.Columns)}
	}
	if c.Len > 0 && s.job.Endless {
		c, s.held = s.held, c
	}
	if c == nil || c.Len == 0 {
		return nil
	}
	return s.send(Piece{Chunk: c})
}

// send waits for the client. That holds up no other job, and a subscriber's tables keep one log of their changes for all.
func (s *sink) send(p Piece) error {
	defer s.watchdog.pause()()
	var checks <-chan time.Time
	if s.job.Endless {
		checks = time.Tick(checkInterval)
	}
	for began := time.Now(); ; {
		taken := false
		select {
		case s.pieces <- p:
			taken = true
		case <-s.job.ctx.Done():
			return context.Cause(s.job.ctx)
		case <-checks:
		}
		switch {
		case s.job.Endless && s.job.backlog() > maxBacklogBytes:
			return fmt.Errorf("%w, since it has fallen behind by more than %s of changes; subscribe again, and read faster or select less", ErrTooSlow, humanize.IBytes(maxBacklogBytes))
		case taken:
			return nil
		case time.Since(began) > maxStall:
			return fmt.Errorf("%w, since rows have waited for it for %v; subscribe again, and keep reading", ErrTooSlow, maxStall)
		}
	}
}

func bytesOf(c *column.Chunk) (bytes int) {
	for _, v := range c.Columns {
		bytes += v.Bytes(c.Len)
	}
	return bytes
}
