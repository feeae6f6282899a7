package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// ClockFilter evaluates a comparison with NOW() as time passes: a row is in the output while
// From <= the batch's time < Until. A row is in the state only while one of its two bounds is in the future.
type ClockFilter struct {
	Input []column.Type
	// From and Until are columns of instants, or Unbounded. A NULL in either rules a row out.
	From, Until int
	// Frontier, if set, replaces the clock: a bound is reached once the frontier is past it.
	Frontier engine.Frontier
}

// Unbounded is a ClockFilter's bound that rules nothing out.
const Unbounded = -1

type clockFilter struct {
	ClockFilter
	KeyedState[*clockState]
	exchange.Exchange
	workers engine.PerWorker[clockWorker]
}

// clockState counts the rows that wait for a bound. A key is the row's From, its Until, and the row.
type clockState struct {
	keys   state.Table
	rows   []waitingRow
	timers state.Timers
}

type waitingRow struct {
	count   int64
	emitted bool
}

func (s *clockState) DeclareState(schema *state.Schema) {
	schema.Keys(&s.keys).With("timer", &s.timers).With("row", state.Slice(&s.rows, func(c *state.Codec, r *waitingRow) {
		c.Int("count", &r.count)
		c.Bool("shown", &r.emitted)
	}))
}

type clockWorker struct {
	inbox exchange.Inbox
	out   *RowWriter
	key   []byte
	due   []int32
}

// NewClockFilter returns the operator that spec describes.
func NewClockFilter(spec ClockFilter) engine.Operator {
	op := &clockFilter{ClockFilter: spec}
	op.ExpireBy(Retention{Frontier: spec.Frontier}, func(shard *clockState) *state.Timers { return &shard.timers })
	op.Init("clock filter", 1, func() *clockState { return new(clockState) })
	op.workers.New = func() *clockWorker { return &clockWorker{out: NewRowWriter(spec.Input)} }
	return op
}

func (op *clockFilter) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	op.workers.Prepare(b)
	now := op.now(b, engine.BatchStart)
	err := op.Fill(b, parents[0], func(t engine.Task, o *exchange.Outbox, c *column.Chunk) error {
		w := op.workers.Of(t)
		for i, row := range o.Encoder.Encode(c.Columns, column.AllRows(c.Len)) {
			if from, until := op.bounds(c, i); max(from, now) < until {
				w.key = appendBounds(w.key[:0], from, until, row)
				o.Send(exchange.Change{Key: w.key, Weight: c.Weight(i)})
			}
		}
		return nil
	})
	now = op.now(b, engine.BatchEnd)
	return op.Delta(op.HasChanges, op.TimersDue(now+1), func(t engine.Task, group int, shard *clockState, emit engine.Emit) error {
		w := op.workers.Of(t)
		w.out.Start(emit)
		w.advance(shard, now)
		w.apply(shard, op.Receive(group, &w.inbox), now)
		return w.out.Flush()
	}), err
}

func (op *clockFilter) now(b *engine.Batch, edge engine.Edge) int64 {
	if op.Frontier == nil {
		return b.Time.UnixMicro()
	}
	return max(op.Frontier(b, edge), engine.BeginningOfTime+1) - 1
}

func (op *clockFilter) bounds(c *column.Chunk, row int) (from, until int64) {
	return boundOf(c, op.From, row, engine.BeginningOfTime), boundOf(c, op.Until, row, engine.EndOfTime)
}

// boundOf returns a row's bound, or open if the filter has none. For NULL it returns the opposite extreme, which rules the row out.
func boundOf(c *column.Chunk, bound, row int, open int64) int64 {
	switch {
	case bound == Unbounded:
		return open
	case c.Columns[bound].IsNull(row):
		return ^open
	}
	return c.Columns[bound].Ints[row]
}

func appendBounds(dst []byte, from, until int64, row []byte) []byte {
	return append(tuple.AppendInt(tuple.AppendInt(dst, from), until), row...)
}

func splitBounds(key []byte) (from, until int64, row []byte) {
	from, key = tuple.ReadInt(key)
	until, row = tuple.ReadInt(key)
	return from, until, row
}

// advance adds the rows whose From has been reached, and removes those whose Until has.
func (w *clockWorker) advance(shard *clockState, now int64) {
	w.due = shard.timers.Expire(w.due[:0], now+1)
	for _, id := range w.due {
		_, until, row := splitBounds(shard.keys.Key(id))
		switch {
		case now < until:
			w.out.Write(shard.rows[id].count, w.out.Keep(row))
			shard.rows[id].emitted = true
		case shard.rows[id].emitted:
			w.out.Write(-shard.rows[id].count, w.out.Keep(row))
		}
		if now < until && until != engine.EndOfTime {
			shard.timers.Set(id, until)
		} else {
			shard.remove(id)
		}
	}
}

func (w *clockWorker) apply(shard *clockState, changes []exchange.Change, now int64) {
	for _, c := range changes {
		next, until, row := splitBounds(c.Key)
		emitted := next <= now
		if emitted {
			w.out.Write(c.Weight, row)
			next = until
		}
		if next == engine.EndOfTime {
			continue
		}
		id, _ := shard.keys.Intern(c.Key)
		shard.rows = state.Grown(shard.rows, int(id)+1)
		shard.timers.Set(id, next)
		shard.rows[id] = waitingRow{shard.rows[id].count + c.Weight, emitted}
		if shard.rows[id].count == 0 {
			shard.remove(id)
		}
	}
}

func (s *clockState) remove(id int32) {
	s.keys.Remove(id)
	s.timers.Cancel(id)
	s.rows[id] = waitingRow{}
}

func (op *clockFilter) Partitioning() (spill.Partitioning, bool) {
	return spill.Partitioning{NewRouter: func() spill.Router {
		var (
			encoder tuple.Encoder
			keys    state.Keys
			key     []byte
		)
		return func(_ int, c *column.Chunk, send func(*column.Chunk, *state.Keys)) {
			keys.Reset()
			for i, row := range encoder.Encode(c.Columns, column.AllRows(c.Len)) {
				from, until := op.bounds(c, i)
				key = appendBounds(key[:0], from, until, row)
				keys.AddCopy(key)
			}
			send(c, &keys)
		}
	}}, true
}

func (op *clockFilter) Spawn() spill.Spillable { return NewClockFilter(op.ClockFilter).(*clockFilter) }

func (op *clockFilter) Horizons(b *engine.Batch, _ int) state.Times {
	return state.Times{op.now(b, engine.BatchEnd) + 1, engine.BeginningOfTime}
}

// EnablePreview leaves out a filter on the clock, whose rows wait for no window.
func (op *clockFilter) EnablePreview(bool) bool { return op.TrackIf(op.Frontier != nil) }

func (op *clockFilter) Fork() (engine.Operator, error) {
	return op.ForkInto(NewClockFilter(op.ClockFilter))
}
