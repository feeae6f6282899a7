package aggregate_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// The columns of the rows that these tests aggregate.
const whole, fraction, word, flag, instant = 0, 1, 2, 3, 4

var rowTypes = []column.Type{column.BigInt.Type(), column.Double.Type(), column.String.Type(), column.Boolean.Type(), column.TimestampOf(6)}

func columnAt(i int) *expr.Expr { return expr.NewColumn(i, "", rowTypes[i]) }

// callsOf binds a function to each list of arguments that it takes without a conversion.
func callsOf(f *aggregate.Function) (calls []aggregate.Call) {
	half, onNull := expr.Const(column.Double.Type(), 0.5), expr.Const(column.String.Type(), "null")
	three := expr.Const(column.Int.Type(), int64(3))
	for i := range instant {
		c := columnAt(i)
		for _, args := range [][]*expr.Expr{
			{c}, {c, half}, {c, three}, {c, columnAt(whole)}, {c, columnAt(whole), three}, {c, c}, {columnAt(instant), c}, {onNull, c}, {onNull, columnAt(word), c},
		} {
			bound, err := f.Bind(function.Env{}, args)
			if err != nil || slices.ContainsFunc(bound.Args, func(e *expr.Expr) bool { return e.Op != expr.Column }) {
				continue
			}
			call := aggregate.Call{Function: bound, Filter: aggregate.NoFilter, Order: []tuple.SortKey{{Column: whole}}}
			for _, arg := range bound.Args {
				call.Args = append(call.Args, arg.Index)
			}
			calls = append(calls, call)
		}
	}
	return calls
}

// keyedGroups is the least that an operator would declare.
type keyedGroups struct {
	keys   state.Table
	groups *aggregate.Groups
	schema *state.Schema
	result column.Type
}

func newKeyedGroups(call aggregate.Call, mode aggregate.Mode) *keyedGroups {
	g := &keyedGroups{groups: aggregate.NewGroups([]aggregate.Call{call}, mode), schema: state.NewSchema(true), result: call.Function.Type}
	g.groups.Declare(g.schema.Keys(&g.keys))
	return g
}

func (g *keyedGroups) intern(key int) []int32 {
	id, _ := g.keys.Intern(tuple.AppendInt(nil, int64(key)))
	g.groups.Grow(g.keys.IDs())
	return []int32{id}
}

func (g *keyedGroups) add(key int, c *column.Chunk) {
	g.groups.Add(c, column.AllRows(c.Len), slices.Repeat(g.intern(key), c.Len))
}

func (g *keyedGroups) remove(key int) {
	ids := g.intern(key)
	g.groups.Clear(ids)
	g.keys.Remove(ids[0])
}

func (g *keyedGroups) resultOf(key int) string {
	out := column.NewVector(g.result, 0)
	if err := g.groups.Result(g.intern(key), []*column.Vector{out}); err != nil {
		return err.Error()
	}
	return string(tuple.AppendValue(nil, out, 0))
}

func randomRows(random *rand.Rand, n int) *column.Chunk {
	c := column.NewChunk(rowTypes)
	c.Reset(n)
	for row := range n {
		c.Columns[whole].Ints[row] = int64(random.Uint64()) >> random.IntN(64)
		c.Columns[fraction].Floats[row] = math.Ldexp(random.NormFloat64(), random.IntN(300)-150)
		if n < 10 && random.IntN(20) == 0 {
			c.Columns[fraction].Floats[row] = []float64{0, math.NaN(), math.Inf(-1), math.MaxFloat64, 5e-324}[random.IntN(5)]
		}
		c.Columns[word].Strings[row] = strings.Repeat("a", random.IntN(40))
		c.Columns[instant].Ints[row] = random.Int64N(50)
		c.Columns[flag].Bools[row] = random.IntN(2) == 0
	}
	return c
}

func (g *keyedGroups) save(t testing.TB, log [][]byte) [][]byte {
	err := g.schema.Save(false, func(records []byte) error {
		log = append(log, bytes.Clone(records))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestEveryAccumulatorSurvivesRestarts(t *testing.T) {
	for _, f := range aggregate.All() {
		calls := callsOf(f)
		if len(calls) == 0 && f.Name != "count_if" && f.Name != "geomean" { // which are COUNT and AVG of an expression
			t.Errorf("%s is not tested", f.Name)
		}
		for i, call := range calls {
			for variant := range 4 {
				call.Distinct = variant >= 2
				t.Run(fmt.Sprint(f.Name, " ", i, " ", variant), func(t *testing.T) {
					compareRestarts(t, rand.New(rand.NewPCG(uint64(i), uint64(variant))), call, aggregate.Mode{Updating: variant%2 == 1})
				})
			}
		}
	}
}

func compareRestarts(t *testing.T, random *rand.Rand, call aggregate.Call, mode aggregate.Mode) {
	const keys = 3
	undisturbed, restarted := newKeyedGroups(call, mode), newKeyedGroups(call, mode)
	var log [][]byte
	for round := range 10 {
		key, rows := random.IntN(keys), randomRows(random, 1+random.IntN(4))
		if round == 7 && strings.HasPrefix(call.Function.Name, "approx") {
			rows = randomRows(random, 2000)
		}
		for _, g := range []*keyedGroups{undisturbed, restarted} {
			if round%4 == 3 {
				g.remove((key + 1) % keys)
			}
			g.add(key, rows)
		}
		log, restarted = restarted.save(t, log), newKeyedGroups(call, mode)
		for _, records := range log {
			if err := restarted.schema.Load(records); err != nil {
				t.Fatal(err)
			}
		}
		for key := range keys {
			if got, want := restarted.resultOf(key), undisturbed.resultOf(key); got != want {
				t.Fatalf("round %d, key %d: got %q, want %q", round, key, got, want)
			}
		}
	}
}

// heapFunctions keep objects on the heap.
var heapFunctions = []string{"approx_count_distinct", "approx_percentile", "sum"}

func ofFractions(name string) aggregate.Call {
	f, _ := aggregate.Lookup(name)
	calls := callsOf(f)
	return calls[slices.IndexFunc(calls, func(c aggregate.Call) bool { return c.Args[0] == fraction })]
}

func TestBytesCountTheHeap(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, name := range heapFunctions {
		for _, rows := range []int{10, 200, 4000} {
			for _, narrow := range []bool{false, true} {
				c := randomRows(rand.New(rand.NewPCG(1, 1)), rows)
				for row := 0; narrow && row < rows; row++ {
					c.Columns[fraction].Floats[row] = float64(row)
				}
				g := newKeyedGroups(ofFractions(name), aggregate.Mode{})
				for key := range 200_000 / rows {
					g.add(key, c)
				}
				counted, with := g.schema.Bytes(), heap()
				runtime.KeepAlive(g)
				used := with - heap()
				if slack := int64(100_000); counted < used*3/4-slack || counted > 3*used+slack {
					t.Errorf("%s of %d rows, narrow %v: counted %d bytes of %d", name, rows, narrow, counted, used)
				}
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	for i, name := range heapFunctions {
		g := newKeyedGroups(ofFractions(name), aggregate.Mode{})
		g.add(0, randomRows(rand.New(rand.NewPCG(1, 1)), 8))
		f.Add(uint8(i), g.save(f, nil)[0])
	}
	f.Fuzz(func(t *testing.T, index uint8, records []byte) {
		call := ofFractions(heapFunctions[int(index)%len(heapFunctions)])
		g, again := newKeyedGroups(call, aggregate.Mode{}), newKeyedGroups(call, aggregate.Mode{})
		if g.schema.Load(records) != nil {
			return
		}
		if size := g.schema.Bytes(); size > 1<<20+int64(len(records))<<16 {
			t.Fatalf("%d bytes of records take %d", len(records), size)
		}
		if again.schema.Load(records[:max(len(records)-1, 0)]) == nil && len(records) > 0 {
			t.Fatal("a record that was cut short was loaded")
		}
	})
}
