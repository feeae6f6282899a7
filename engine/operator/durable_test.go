package operator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/groupby"
	"github.com/streamsql/streamsql/engine/operator/join"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/operator/timeline"
	"github.com/streamsql/streamsql/engine/operator/topn"
	"github.com/streamsql/streamsql/engine/window"
)

// A subject makes a random operator for a run, and may narrow what the run feeds it.
type subject struct {
	name    string
	parents int
	make    func(r *eventRun) func() engine.Operator
}

func (r *eventRun) retention() operator.Retention {
	if r.watermarked {
		return operator.Retention{Frontier: r.frontier(), Early: r.random.IntN(2) == 0}
	}
	return operator.Retention{TTL: time.Duration(r.random.IntN(3)) * time.Second}
}

func (r *eventRun) aggregate(keys ...int) groupby.Spec {
	spec := groupby.Spec{Input: eventTypes, Keys: keys, Updating: r.deletes, Retention: r.retention()}
	for _, name := range summaries {
		spec.Calls = append(spec.Calls, r.summary(name))
	}
	return spec
}

func making[S any](newOperator func(S) engine.Operator, spec S) func() engine.Operator {
	return func() engine.Operator { return newOperator(spec) }
}

func (r *eventRun) draw() *expr.Expr { return r.call("rand_integer", eventConst(1000)) }

var subjects = []subject{
	{"aggregate", 1, func(r *eventRun) func() engine.Operator {
		return making(groupby.New, r.aggregate(eventTime, eventKey))
	}},
	{"aggregate by key", 1, func(r *eventRun) func() engine.Operator {
		r.watermarked = false
		return making(groupby.New, r.aggregate([]int{eventKey}[:r.random.IntN(2)]...))
	}},
	{"panes", 1, func(r *eventRun) func() engine.Operator {
		spec := r.aggregate(eventTime, eventKey)
		spec.Panes = &window.Spec{Kind: []window.Kind{window.Hop, window.Cumulate}[r.random.IntN(2)], Size: 12, Step: 4}
		return making(groupby.New, spec)
	}},
	{"sessions", 1, func(r *eventRun) func() engine.Operator {
		r.deletes = false
		session := timeline.Session{Input: eventTypes, Partition: []int{eventKey}, Time: eventTime, Gap: 1, Retention: r.retention()}
		return making(groupby.NewSession, groupby.SessionSpec{Session: session, Calls: r.aggregate().Calls})
	}},
	{"join", 2, func(r *eventRun) func() engine.Operator {
		kinds := []algebra.JoinKind{algebra.InnerJoin, algebra.LeftJoin, algebra.FullJoin, algebra.SemiJoin, algebra.AntiJoin}
		side := join.SideSpec{Input: eventTypes, Keys: []int{eventKey}, Updating: r.deletes, Expiry: r.frontier(), Time: eventTime}
		spec := join.Spec{Kind: kinds[r.random.IntN(len(kinds))], Left: side, Right: side, TTL: r.retention().TTL}
		spec.Residual, spec.PadAtExpiry = r.call("=", eventColumn(eventTime), eventColumn(len(eventTypes)+eventTime)), r.random.IntN(2) == 0
		if !r.deletes {
			spec.Residual = expr.NewAnd(spec.Residual, r.call("<", r.draw(), eventConst(700)))
		}
		return making(join.New, spec)
	}},
	{"top", 1, func(r *eventRun) func() engine.Operator {
		spec := topn.Spec{
			Input: eventTypes, Partition: []int{eventTime}, Order: rising(eventValue), Count: r.random.Int64N(4), WithRank: true,
			Ranking: []algebra.OverKind{algebra.RowNumber, algebra.Rank}[r.random.IntN(2)], Updating: r.deletes, Retention: r.retention(),
		}
		if !r.watermarked {
			spec.Partition = []int{eventKey}[:r.random.IntN(2)]
		}
		return making(topn.New, spec)
	}},
	{"upsert", 1, func(*eventRun) func() engine.Operator {
		return making(materialize.NewUpsert, materialize.Upsert{Input: eventTypes, Key: []int{eventKey, eventTie}})
	}},
	{"clock filter", 1, func(r *eventRun) func() engine.Operator {
		r.batch.Time, r.tick = time.UnixMicro(-12), 3*time.Microsecond
		return making(operator.NewClockFilter, operator.ClockFilter{Input: eventTypes, From: eventValue, Until: eventTime})
	}},
	{"clock", 0, func(*eventRun) func() engine.Operator { return operator.NewClock }},
	{"values", 0, func(r *eventRun) func() engine.Operator {
		return func() engine.Operator {
			return operator.NewValues(operator.Values{Types: eventTypes[:1], Rows: [][]*expr.Expr{{eventConst(7)}}})
		}
	}},
	{"limit", 1, func(r *eventRun) func() engine.Operator {
		r.deletes = false
		return func() engine.Operator { return operator.NewLimit(operator.Limit{Offset: 9, Count: 20}) }
	}},
}

func TestRestartsChangeNoBatch(t *testing.T) {
	for _, s := range subjects {
		for seed := range uint64(seedCount(60)) {
			t.Run(fmt.Sprint(s.name, " seed ", seed), func(t *testing.T) {
				undisturbed, restarted := newEventRun(t, seed), newEventRun(t, seed)
				undisturbed.chance = nil
				tables := map[*eventRun][][]event{undisturbed: make([][]event, s.parents), restarted: make([][]event, s.parents)}
				for r := range tables {
					r.watermarked, r.deletes = seed%2 == 0, seed%4 < 2
					r.use(s.make(r))
				}
				for range 16 {
					for r, own := range tables {
						var inputs [][]eventChange
						for i := range own {
							inputs = append(inputs, r.changes(&own[i]))
						}
						r.step(inputs...)
					}
					restarted.expect(undisturbed.output)
					restarted.expectKept(undisturbed.kept())
				}
			})
		}
	}
}

func TestSortedInputHidesOrderAndParts(t *testing.T) {
	for name, newOperator := range map[string]func(*eventRun) engine.Operator{
		"limit": func(*eventRun) engine.Operator { return operator.NewLimit(operator.Limit{Offset: 3, Count: 5}) },
		"random": func(r *eventRun) engine.Operator {
			return operator.NewCalc(nil, []*expr.Expr{eventColumn(eventTime), r.draw()}, 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var want tally
			for seed := range uint64(10) {
				r := newEventRun(t, seed)
				r.op = materialize.WithSortedInput(eventTypes, newOperator(r))
				changes := slices.Concat(weighted(1, numbered(0, 20)...), weighted(1, event{int64(seed)}), weighted(-1, event{int64(seed)}))
				r.random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
				if r.step(changes); want == nil {
					want = r.output
				}
				r.expect(want)
			}
			if len(want) < 5 {
				t.Fatalf("got only %v", want)
			}
		})
	}
}

// numbered returns events of one key, with rising times and values.
func numbered(from, to int64) (events []event) {
	for n := from; n < to; n++ {
		events = append(events, event{eventTime: n, eventValue: n})
	}
	return events
}

// keepers hold on to every one of the numbered events.
var keepers = map[string]func(r *eventRun) engine.Operator{
	"groups": func(r *eventRun) engine.Operator {
		return groupby.New(groupby.Spec{Input: eventTypes, Keys: []int{eventTime}, Updating: true, Calls: []aggregate.Call{r.summary("sum")}})
	},
	"one group": func(r *eventRun) engine.Operator {
		return groupby.New(groupby.Spec{Input: eventTypes, Updating: true, Calls: []aggregate.Call{r.summary("min"), r.summary("count")}})
	},
	"join": func(*eventRun) engine.Operator {
		side := join.SideSpec{Input: eventTypes, Keys: []int{eventKey}, Updating: true}
		return join.New(join.Spec{Kind: algebra.LeftJoin, Left: side, Right: side})
	},
	"top": func(*eventRun) engine.Operator {
		return topn.New(topn.Spec{Input: eventTypes, Order: rising(eventValue), Count: 3, Updating: true})
	},
	"over": func(*eventRun) engine.Operator {
		return timeline.NewOver(timeline.Over{Input: eventTypes, Order: rising(eventTime), Calls: []timeline.OverCall{{Kind: algebra.RowNumber}}})
	},
	"retain": func(*eventRun) engine.Operator { return materialize.NewRetain(eventTypes) },
}

func TestBytesSavedFollowTheChange(t *testing.T) {
	for name, newOperator := range keepers {
		t.Run(name, func(t *testing.T) {
			r := newEventRun(t, 0)
			r.op = newOperator(r)
			saved := track(r.op)
			bytesFor := func(batches ...[]eventChange) int {
				for _, changes := range batches {
					inputs := [][]eventChange{changes}
					if name == "join" {
						inputs = append(inputs, nil)
					}
					r.step(inputs...)
				}
				return saved.save(t, r.op, never)
			}
			all := bytesFor(weighted(1, numbered(0, 10_000)...))
			idle := bytesFor(nil)
			few := bytesFor(weighted(1, numbered(10_000, 10_010)...))
			passing := numbered(20_000, 25_000)
			nonReplayable := bytesFor(weighted(1, passing...), weighted(-1, passing...))
			if all < 50_000 || idle != 0 || few == 0 || few > all/300 || nonReplayable > all/300 {
				t.Fatalf("saved %d bytes for 10,000 rows, %d for none, %d for 10, and %d for rows that came and went", all, idle, few, nonReplayable)
			}
			if emptied := bytesFor(weighted(-1, numbered(0, 10_010)...)); emptied > all {
				t.Fatalf("saved %d bytes to remove %d", emptied, all)
			}
			rows := r.kept()
			r.op = saved.load(t, newOperator(r))
			r.expectKept(rows)
		})
	}
}

func TestRetainRefillsASink(t *testing.T) {
	for name, newOperator := range map[string]func([]column.Type) *materialize.Retainer{"any order": materialize.NewRetain, "in order": materialize.NewRetainInOrder} {
		t.Run(name, func(t *testing.T) {
			r := newEventRun(t, 0)
			r.op = newOperator(eventTypes)
			saved := track(r.op)
			r.step(weighted(2, event{1}))
			r.expect(tally{"[1 0 0 0]": 2})
			saved.save(t, r.op, never)

			r.op, r.output, r.batch.Replayed = saved.load(t, newOperator(eventTypes)), tally{}, true
			r.step(weighted(1, event{2}))
			r.expect(tally{})
			r.batch.Replayed = false
			r.step(weighted(1, event{3}))
			r.expect(tally{"[1 0 0 0]": 2, "[2 0 0 0]": 1, "[3 0 0 0]": 1})
			r.output = tally{}
			r.step(weighted(1, event{4}))
			r.expect(tally{"[4 0 0 0]": 1})
		})
	}
}

// FuzzLoad gives each operator its own records, and then others.
func FuzzLoad(f *testing.F) {
	filled := func(t testing.TB, index uint8) (*eventRun, checkpoint) {
		s, r := subjects[int(index)%len(subjects)], newEventRun(t, uint64(index))
		r.deletes = index%2 == 0
		r.newOperator = s.make(r)
		r.op = r.newOperator()
		saved, tables := track(r.op), make([][]event, 2)
		for range 3 {
			r.step(r.changes(&tables[0]), r.changes(&tables[1]))
			saved.save(t, r.op, never)
		}
		return r, saved
	}
	for index := range uint8(2 * len(subjects)) {
		_, saved := filled(f, index)
		for part, runs := range saved {
			if len(runs) > 1 {
				f.Add(index, uint8(part), runs[1])
			}
		}
	}
	f.Fuzz(func(t *testing.T, index, part uint8, records []byte) {
		r, saved := filled(t, index)
		op := saved.load(t, r.newOperator()).(engine.Durable)
		if op.Load(int(part)%len(saved), records) != nil {
			return
		}
		saved.save(t, op, always)
		if again := saved.load(t, r.newOperator()).(engine.Durable); again.StateSize().Rows != op.StateSize().Rows {
			t.Fatalf("%d rows became %d", op.StateSize().Rows, again.StateSize().Rows)
		}
	})
}

func BenchmarkCheckpoint(b *testing.B) {
	const keys = 10_000_000
	for _, name := range []string{"groups", "join", "top"} {
		r := newEventRun(b, 0)
		op := keepers[name](r)
		saved := track(op)
		for from := int64(0); from < keys; from += keys / 10 {
			batch := &engine.Batch{Workers: 2}
			events := numbered(from, from+keys/10)
			var parts [][]*column.Chunk
			for run := range slices.Chunk(events, column.ChunkRows) {
				for i := range run {
					run[i][eventKey] = run[i][eventTime] / 4
				}
				parts = append(parts, []*column.Chunk{chunkOf(weighted(1, run...))})
			}
			d, err := op.Compute(batch, []engine.Delta{engine.DeltaOf(parts...), {}})
			if err == nil {
				err = batch.Drain(d, func(engine.Task, *column.Chunk) error { return nil })
			}
			if err != nil {
				b.Fatal(err)
			}
		}
		size := saved.save(b, op, always)
		timed := func(verb string, do func()) {
			b.Run(name+"/"+verb, func(b *testing.B) {
				for b.Loop() {
					do()
				}
				b.ReportMetric(keys*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
				b.ReportMetric(float64(size)/keys, "bytes/row")
			})
		}
		timed("save", func() { saved.save(b, op, always) })
		op = nil
		timed("load", func() { saved.load(b, keepers[name](r)) })
	}
}
