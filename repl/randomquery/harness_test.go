package randomquery

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/physical"
)

func planOf(s *scenario) (p *planner.Plan, err error) {
	tables := catalog{}
	for _, t := range s.inputs {
		declared, err := parse[*ast.CreateTable](t.declaration())
		if err != nil {
			return nil, err
		}
		tables[t.name] = &bind.Relation{
			Name: t.name, Table: input{t, bind.StoredFields(declared.Columns, function.Env{}), s.seed, s.plans},
			Columns: declared.Columns, Watermark: declared.Watermark, PrimaryKey: declared.PrimaryKey,
		}
	}
	err = engine.Guard(func() error {
		statement, err := parse[*ast.QueryStatement](s.query.sql)
		if err != nil {
			return err
		}
		query, err := bind.New(tables, function.Env{}).Query(statement.Query)
		if err == nil {
			p, err = planner.New(planner.Settings{
				EarlyResults: s.earlyResults, OnlyFinal: s.seed%5 != 0, Checkpointed: s.restarts, Choices: s.choices, StateMemory: s.stateBytes * int64(s.seed/2%2),
			}, query)
		}
		if err == nil {
			s.choices, s.plans = p.Choices, s.plans+1
		}
		return err
	})
	return p, err
}

// isPastLimit reports whether the binder has refused a query for its size.
func isPastLimit(err error) bool {
	return err != nil && strings.Contains(err.Error(), "with its views and subqueries written out")
}

func explain(s *scenario) string {
	p, err := planOf(s)
	if err != nil {
		return err.Error()
	}
	return p.Explain("result")
}

func parse[T ast.Statement](sql string) (statement T, err error) {
	for parsed, err := range parser.Statements(&ast.Source{Name: "query", Text: sql}, parser.Variables{}) {
		if err != nil {
			return statement, err
		}
		statement = parsed.(T)
	}
	return statement, nil
}

type catalog map[string]*bind.Relation

func (c catalog) Relation(name string) (*bind.Relation, error) { return c[name], nil }
func (catalog) Source(bind.SourceCall) (engine.Table, error)   { return nil, errors.ErrUnsupported }
func (catalog) Function(string) *ast.CreateFunction            { return nil }
func (catalog) Aggregate(string) *ast.CreateAggregate          { return nil }
func (catalog) Names() (relations, functions []string)         { return nil, nil }

func (catalog) Overridden(string, []ast.Option) (*bind.Relation, error) { return nil, nil }

// noRejects fails the query: no scenario has a late row, or a bad one but for a window with no time.
type noRejects struct{}

func (noRejects) Bad(_ engine.Record, cause error) error {
	if strings.HasPrefix(cause.Error(), "the row's time is NULL") {
		return nil
	}
	return cause
}

func (noRejects) Late(_ engine.Record, by time.Duration) error {
	return fmt.Errorf("a row is taken to be late by %s", by)
}

// input offers a table to the planner.
type input struct {
	*table
	fields []column.Field
	seed   uint64
	plans  uint64
}

func (in input) Describe() engine.TableInfo {
	return engine.TableInfo{Label: in.name, Columns: in.fields, Finite: in.finite, Updating: in.updating, Columnar: in.seed%2 == 0}
}

// Bytes decides which side of a join is kept.
func (in input) Bytes() int64 { return int64(len(in.arrived)) << 20 }

// Sample makes up a size, and another for each plan, since no result may depend on it.
func (in input) Sample(columns []int) (engine.Statistics, bool) {
	random := rand.New(rand.NewPCG(in.seed+in.plans<<32, uint64(in.name[0])))
	sample := column.NewChunk(mapped(columns, func(i int) column.Type { return in.fields[i].Type }))
	sample.Reset(20)
	g := &generator{Rand: random}
	for i := range sample.Len {
		r := g.row(in.table, 0, pick(g, 0, 1_000_000))
		for j, field := range columns {
			store(sample.Columns[j], i, r[field])
		}
	}
	return engine.Statistics{Rows: int64(math.Pow(10, 1.5+6*random.Float64())), Sample: sample}, random.IntN(20) > 0
}

func (in input) Open(columns []int) (engine.Source, error) {
	return &reader{input: in, columns: columns}, nil
}

// reader cuts a table's changes into morsels, and those into chunks, at random.
type reader struct {
	input
	columns []int
	taken   int
}

func (*reader) Start(context.Context) error { return nil }
func (*reader) Close() error                { return nil }

func (r *reader) Partitions() ([]engine.Partition, error) {
	state := engine.CaughtUp
	if r.taken < len(r.arrived) {
		state = engine.Ready
	} else if r.ended || r.finite {
		state = engine.Ended
	}
	return []engine.Partition{{Name: r.name, State: state}}, nil
}

func (r *reader) Cut(*engine.Batch, []int, engine.Limit) (engine.Range, error) {
	end := len(r.arrived)
	if r.finite {
		end -= rand.New(rand.NewPCG(r.seed, uint64(r.taken))).IntN(end - r.taken)
	}
	return r.readTo(end), nil
}

func (r *reader) Seek(marks []engine.Mark) error {
	for _, m := range marks {
		r.taken = int(m.Offset)
	}
	return nil
}

func (r *reader) Marks() ([]engine.Mark, error) { return r.marks(), nil }

func (r *reader) marks() []engine.Mark {
	return []engine.Mark{{Partition: r.name, Offset: int64(r.taken)}}
}

func (r *reader) Reread(_ *engine.Batch, ends []engine.Mark, _ engine.Limit) (engine.Range, bool, error) {
	return r.readTo(int(ends[0].Offset)), true, nil
}

func (r *reader) readTo(end int) engine.Range {
	random := rand.New(rand.NewPCG(r.seed+1, uint64(r.taken)))
	var parts [][][2]int
	for r.taken < end {
		if len(parts) == 0 || random.IntN(3) > 0 {
			parts = append(parts, nil)
		}
		next := end - random.IntN(end-r.taken)
		parts[len(parts)-1], r.taken = append(parts[len(parts)-1], [2]int{r.taken, next}), next
	}
	return engine.Range{Partitions: make([]int, len(parts)), Ends: r.marks(), Delta: engine.Delta{Parts: len(parts), Read: func(t engine.Task, emit engine.Emit) error {
		for _, chunk := range parts[t.Part] {
			if err := r.send(chunk[0], chunk[1], emit); err != nil {
				return err
			}
		}
		return nil
	}}}
}

// send emits some changes, and then spoils their memory, as a decoder's next chunk would.
func (r *reader) send(from, to int, emit engine.Emit) error {
	c := column.NewChunk(mapped(r.columns, func(i int) column.Type { return r.fields[i].Type }))
	c.Reset(to - from)
	c.Origin = r
	for i, change := range r.arrived[from:to] {
		if c.Positions = append(c.Positions, int64(from+i)); r.updating {
			c.Weights = append(c.Weights, int64(change.weight))
		}
		for j, field := range r.columns {
			store(c.Columns[j], i, change.row[field])
		}
	}
	err := emit(c)
	for _, v := range c.Columns {
		for _, s := range v.Strings {
			clear(unsafe.Slice(unsafe.StringData(s), len(s)))
		}
		clear(v.Ints)
		clear(v.Floats)
	}
	return err
}

func (r *reader) Locate(position int64) (place, text string) {
	return r.name, r.arrived[position].row.String()
}

func store(v *column.Vector, i int, x value) {
	switch x := x.(type) {
	case nil:
		if v.SetNull(i); len(v.Ints) > 0 {
			v.Ints[i] = int64(i) // what lies under a NULL must not matter
		}
	case int64:
		v.Ints[i] = x
	case instant:
		v.Ints[i] = int64(x) * 1000
	case string:
		v.Strings[i] = unsafe.String(unsafe.SliceData([]byte(x)), len(x))
	case float64:
		if v.Type.Kind == column.Decimal {
			v.Decimals[i] = column.Int128Of(int64(x * math.Pow10(v.Type.Scale)))
		} else {
			v.Floats[i] = x
		}
	}
}

func load(v *column.Vector, i int) value {
	switch kind := v.Type.Kind; {
	case v.IsNull(i):
		return nil
	case kind == column.Boolean:
		return v.Bools[i]
	case kind == column.String:
		return strings.Clone(v.Strings[i])
	case kind == column.Double:
		return v.Floats[i]
	case kind == column.Decimal:
		return function.DecimalToFloat(v.Decimals[i], v.Type.Scale)
	case kind == column.Timestamp:
		return instant(v.Ints[i] / 1000)
	}
	return v.Ints[i]
}

// result is a sink that sums weights, and holds the plan to what it claims.
type result struct {
	claims physical.Output
	mu     sync.Mutex
	counts map[string]*change
	// latest is the greatest sort key so far, and passed the greatest of earlier batches.
	latest, passed value
	// held is the last batch with rows, and committed may fail the query after it has been counted.
	held      int64
	committed func() error
}

func (r *result) NewWriter() engine.Writer { return engine.ByteWriter(r.NewEncoder(), r.Write) }

func (r *result) NewEncoder() engine.Encoder {
	return func(dst []byte, c *column.Chunk) ([]byte, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for i := range c.Len {
			values := row(mapped(c.Columns[:len(r.claims.Columns)], func(v *column.Vector) value { return load(v, i) }))
			if c.Weight(i) < 0 && !r.claims.Updating {
				return dst, fmt.Errorf("the plan claims to only add rows, but removes %s", values)
			}
			if r.claims.Order == physical.SortedByBatch {
				at := load(c.Columns[r.claims.Sort[0].Column], i)
				if r.passed != nil && compare(at, r.passed) <= 0 {
					return dst, fmt.Errorf("the plan claims that batches are in order, but %s comes after %s", literal(at), literal(r.passed))
				}
				r.latest = slices.MaxFunc(row{r.latest, at}, compare)
			}
			key := values.String()
			if r.counts[key] == nil {
				r.counts[key] = &change{row: values}
			}
			r.counts[key].weight += int(c.Weight(i))
		}
		return append(dst, 0), nil
	}
}

func (r *result) Write(b *engine.Batch, _ []byte) error {
	r.held = b.Number
	return nil
}

func (r *result) Recover(context.Context, engine.Recovery) (int64, error) { return r.held, nil }
func (*result) Close(error) error                                         { return nil }

func (r *result) Commit(*engine.Batch) error {
	r.passed = r.latest
	for _, c := range r.counts {
		if c.weight < 0 {
			return fmt.Errorf("a row is removed more often than added: %s", c.row)
		}
	}
	for _, key := range r.claims.Keys {
		for _, same := range partition(r.rows(), func(r row) row { return mapped(key, func(i int) value { return r[i] }) }) {
			if len(same) > 1 {
				return fmt.Errorf("the plan claims the key %v, but has the rows %v", key, same)
			}
		}
	}
	return r.committed()
}

func (r *result) rows() (rows []row) {
	for _, c := range r.counts {
		rows = append(rows, slices.Repeat([]row{c.row}, c.weight)...)
	}
	return rows
}
