package timeline

import (
	"bytes"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/operator/join"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// TemporalJoin emits l ⋈ R(l.time) for each left row l, once the Frontier is past it. Then the
// row is freed, and so is every version before the one that it was paired with. With no Frontier the result
// updates, and all is kept. The output has the left columns, then the right.
//
// The right input is a table's history: an added row replaces the last with its key from its time
// on, and a removed one deletes it, unless the next change is an addition with the same Ties.
// With Retractable it is a plain relation instead, as in ASOF JOIN.
type TemporalJoin struct {
	Kind algebra.JoinKind // InnerJoin or LeftJoin
	// Right's Keys are the whole of the table's key, and no more.
	Left, Right TemporalSide
	NullsMatch  []bool // by key
	// Retractable makes a removal take its version back, so that the one before it holds again.
	Retractable bool
	// Strict pairs no row with a version of its own time. Forward pairs it with the next version instead of the last, and rules out a Frontier.
	Strict, Forward bool
	// Ties, over the right columns, sorts the versions of one time so that the last holds.
	Ties []tuple.SortKey
	// Residual is the rest of the condition, over the left columns and then the right, or nil.
	Residual *expr.Expr
	// Frontier is the earlier of the two sides'. A version behind it holds for the rows still to come.
	Frontier engine.Frontier
	// Loaded, which needs Retractable and no Frontier, pairs each left row at once with the versions that are there, and does not keep it.
	Loaded bool
	// InputEnd is as in Over.
	InputEnd engine.Frontier
	// TTL forgets a key that has had no input for this long.
	TTL time.Duration
}

// TemporalSide is one input of a TemporalJoin. Keys have the same types on both sides.
type TemporalSide struct {
	Input []column.Type
	Keys  []int
	Time  int
}

// NewTemporalJoin returns the operator that spec describes.
func NewTemporalJoin(spec TemporalJoin) engine.Operator {
	router := func(side TemporalSide) timelineRouter {
		return timelineRouter{order: []tuple.SortKey{{Column: side.Time, Descending: spec.Forward, NullsFirst: true}}}
	}
	op := newTimelineOperator("temporal join", 2, slices.Concat(spec.Left.Input, spec.Right.Input), operator.Retention{Frontier: spec.Frontier, TTL: spec.TTL},
		operator.Retention{TTL: spec.TTL}, func() *temporalState { return new(temporalState) },
		func() evaluator[*temporalState] {
			return &temporalEvaluator{
				TemporalJoin: spec, pairs: join.NewPairer(spec.Kind, [2][]column.Type{spec.Left.Input, spec.Right.Input}, spec.Residual),
				routers: [2]timelineRouter{router(spec.Left), router(spec.Right)},
				lefts:   operator.NewRowWriter(spec.Left.Input),
			}
		})
	op.partitioning = func() (spill.Partitioning, bool) {
		return join.ByKeys([2][]int{spec.Left.Keys, spec.Right.Keys}, spec.NullsMatch)
	}
	if op.deferUntil = spec.InputEnd; spec.Loaded {
		op.replaceApply = probeVersions
	}
	return op
}

// probeVersions stores a key group's new versions, and pairs its left rows with them.
func probeVersions(w *timelineWorker[*temporalState], b *engine.Batch, group int, shard *temporalState, emit engine.Emit) error {
	r := w.evaluator.(*temporalEvaluator)
	w.receive(group, &shard.timeline, w.op.inputs[join.Right])
	if err := w.inbox.Store(&shard.rows, w.op.lifetime.ErrAbsentRow()); err != nil {
		return err
	}
	w.forgetEmpty(shard)
	w.receive(group, &shard.timeline, w.op.inputs[join.Left])
	defer w.forgetEmpty(shard)
	r.start(b, emit)
	for i := range w.inbox.ByKey {
		s := shard.rangeOf(w.inbox.ByKey[i].Key)
		next, version := s.kept.from, []byte(nil) // the first version that sorts after the last row, and the one before that
		var following timedRow
		for row, weight := range w.inbox.Changes(&w.inbox.ByKey[i]) {
			if next < s.kept.to && bytes.Compare(following, row) < 0 {
				if next = s.before(next, row); next > s.kept.from {
					version = s.at(next - 1).row()
				}
				if next < s.kept.to {
					following = s.at(next)
				}
			}
			r.addPair(weight, row, version)
		}
	}
	return r.lefts.Flush()
}

// temporalState has both sides in one timeline, where a left row follows the version that it is paired with.
type temporalState struct {
	timeline
	current []knownVersion // by entry, the version that holds there, if the result updates
}

type knownVersion struct {
	entry int32 // or None
	known bool
}

func (s *temporalState) DeclareState(schema *state.Schema) {
	_, rows := s.declareTimeline(schema)
	rows.With("version", state.Unsaved(&s.current))
}

// versionAt returns the version that holds at an entry of a key, or None. After a restart it has to search, since current is not saved.
func (s *temporalState) versionAt(key, entry int32) int32 {
	version, unknown := state.None, []int32(nil)
	if cached := s.current[entry]; cached.known {
		return cached.entry
	}
	for earlier := range s.rows.Descend(key, append(slices.Clip(s.rows.Value(entry)), 0)) {
		unknown = append(unknown, earlier)
		if cached := s.current[earlier]; cached.known {
			version = cached.entry
			break
		}
		if role := roleOf(s.rows.Value(earlier)); role != isLeftRow {
			if role == isVersion {
				version = earlier
			}
			break
		}
	}
	for _, id := range unknown {
		s.current[id] = knownVersion{version, true}
	}
	return version
}

// The roles of a row. Its tie-breakers start with isVersion or isLeftRow, so that versions sort first, and end with its role.
// In a Strict join, those of a left row start with zero instead.
const (
	isDeletion byte = iota
	isVersion
	isLeftRow
)

func roleOf(r timedRow) byte {
	ties := r.ties()
	return ties[len(ties)-1]
}

type temporalEvaluator struct {
	TemporalJoin
	routers [2]timelineRouter
	encoder tuple.Encoder
	rows    []int32
	ties    [][]byte
	memory  column.Arena

	lefts    *operator.RowWriter
	versions [][]byte    // that lefts are paired with
	hits     []state.Hit // which has been paired with which
	pairs    *join.Pairer
}

func (r *temporalEvaluator) route(_ *engine.Batch, parent int, o *exchange.Outbox, c *column.Chunk) error {
	r.rows, r.ties = r.rows[:0], r.ties[:0]
	r.memory.Reset()
	if join.Side(parent) == join.Left {
		r.routeLeft(o, c)
	} else {
		r.routeRight(o, c)
	}
	return nil
}

func (r *temporalEvaluator) routeLeft(o *exchange.Outbox, c *column.Chunk) {
	ties := r.tie(isLeftRow, nil, isLeftRow)
	if r.Strict {
		ties[0] = 0
	}
	for range c.Len {
		r.ties = append(r.ties, ties)
	}
	r.routers[join.Left].send(o, c, c.Columns, column.AllRows(c.Len), join.EncodeKeys(o, c, column.AllRows(c.Len), r.Left.Keys, r.NullsMatch, join.Left), r.ties)
}

func (r *temporalEvaluator) routeRight(o *exchange.Outbox, c *column.Chunk) {
	all := column.AllRows(c.Len)
	keys, ties := join.EncodeKeys(o, c, all, r.Right.Keys, r.NullsMatch, join.Right), r.encoder.EncodeOrder(c.Columns, r.Ties, all)
	for row, key := range keys {
		role := isVersion
		if c.Weight(row) < 0 && !r.Retractable {
			role = isDeletion
		}
		next := row + 1
		replaced := role == isDeletion && next < c.Len && c.Weight(next) > 0 &&
			bytes.Equal(key, keys[next]) && bytes.Equal(ties[row], ties[next])
		if !replaced && !join.IsUnmatchable(key) && !c.Columns[r.Right.Time].IsNull(row) {
			keys[len(r.rows)] = key
			r.rows, r.ties = append(r.rows, int32(row)), append(r.ties, r.tie(isVersion, ties[row], role))
		}
	}
	history := *c
	if !r.Retractable {
		history.Weights = nil // a deletion is one more event
	}
	r.routers[join.Right].send(o, &history, c.Columns, r.rows, keys, r.ties)
}

func (r *temporalEvaluator) tie(first byte, ties []byte, last byte) []byte {
	return column.AsBytes(r.memory.Keep(append(append(append(r.memory.Tail(), first), ties...), last)))
}

// affected extends to the next version of the key.
func (r *temporalEvaluator) affected(_ *temporalState, s *rowRange, changed span) span {
	for changed.to < s.kept.to && roleOf(s.at(changed.to)) == isLeftRow {
		changed.to++
	}
	return changed
}

// reachesOn implements localEvaluator: a left row changes no output but its own.
func (r *temporalEvaluator) reachesOn(row timedRow) bool { return roleOf(row) != isLeftRow }

func (r *temporalEvaluator) evaluate(b *engine.Batch, shard *temporalState, ranges []rowRange, emit engine.Emit) error {
	r.start(b, emit)
	shard.current = state.Grown(shard.current, shard.rows.IDs())
	for i := range ranges {
		s, version := &ranges[i], state.None
		if s.from > s.kept.from {
			version = shard.versionAt(s.key, s.entry(s.from-1))
		}
		for _, entry := range s.entries {
			switch row := timedRow(shard.rows.Value(entry)); {
			case roleOf(row) == isDeletion:
				version = state.None
			case roleOf(row) == isVersion:
				version = entry
			case version == state.None:
				r.addPair(1, row, nil)
			default:
				r.addPair(1, row, timedRow(shard.rows.Value(version)).row())
			}
			shard.current[entry] = knownVersion{version, true}
		}
	}
	return r.lefts.Flush()
}

func (r *temporalEvaluator) release(b *engine.Batch, _ *temporalState, due []rowRange, _ int64, keep []keptRows, emit engine.Emit) error {
	r.start(b, emit)
	for i := range due {
		s, version := &due[i], []byte(nil)
		keep[i] = keptRows{from: s.to, earlier: noOrdinal, until: engine.BeginningOfTime}
		for ordinal := s.kept.from; ordinal < s.to; ordinal++ {
			switch row := s.at(ordinal); roleOf(row) {
			case isDeletion:
				version, keep[i].earlier, keep[i].until = nil, noOrdinal, engine.BeginningOfTime
			case isVersion:
				version, keep[i].earlier, keep[i].until = row.row(), ordinal, engine.EndOfTime
			default:
				r.addPair(1, row, version)
			}
		}
	}
	return r.lefts.Flush()
}

func (r *temporalEvaluator) start(b *engine.Batch, emit engine.Emit) {
	r.lefts.Start(func(c *column.Chunk) error {
		hits, versions := r.hits, r.versions
		r.hits, r.versions = r.hits[:0], r.versions[:0]
		return r.pairs.Join(b, c, hits, func(rows [][]byte, hit state.Hit) [][]byte { return append(rows, versions[hit.ID]) }, emit)
	})
}

// addPair pairs a left row with the version that holds at its time, or with nil.
func (r *temporalEvaluator) addPair(weight int64, row timedRow, version []byte) {
	if version != nil {
		if last := len(r.versions) - 1; last < 0 || !bytes.Equal(r.versions[last], version) {
			r.versions = append(r.versions, version)
		}
		r.hits = append(r.hits, state.Hit{Index: int32(r.lefts.Len()), ID: int32(len(r.versions) - 1)})
	}
	r.lefts.Write(weight, row.row())
}
