package guest

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/rewrite"
)

// lookup is the compiled form of a query that filters and projects the rows of one key. It runs on the caller's goroutine, with no job.
type lookup struct {
	// It knows its table by name, so that an idle statement keeps no dropped table alive.
	table  string
	epoch  int64
	client *bind.Client // whose Values its programs read
	finder *memory.Lookup
	key    step
	steps  []step
	limit  int

	found, result *column.Chunk
}

// step is a Filter or a Project.
type step struct {
	program *expr.Program
	out     *column.Chunk // nil for a Filter
}

// newLookup returns nil unless a bound query has that form.
func newLookup(q *plan.Query, client *bind.Client, epoch int64) *lookup {
	l, root := &lookup{client: client, epoch: epoch, limit: column.ChunkRows}, q.Root
	if n, ok := root.(*plan.Limit); ok && n.Offset == 0 && n.Count >= 0 && n.Count != bind.UnknownRows {
		root, l.limit = n.Input, int(min(n.Count, column.ChunkRows))
	}
	var chain []plan.Node
	for ; isCalc(root); root = root.Inputs()[0] {
		chain = append(chain, root)
	}
	scan, ok := root.(*plan.Scan)
	if !ok || client.NeedsValues || q.EmitChanges || len(q.Order) > 0 || slices.Contains(scan.Fields, plan.ComputedTime) {
		return nil
	}
	t, ok := scan.Table.Source.(table)
	if !ok {
		return nil
	}
	var conditions []*expr.Expr
	stored := storedColumns(scan)
	for _, n := range slices.Backward(chain) {
		if filter, ok := n.(*plan.Filter); ok {
			conditions = append(conditions, plan.Substitute(filter.Condition, stored))
			continue
		}
		for _, o := range n.(*plan.Project).Outputs {
			stored[o.ID] = plan.Substitute(o.Expr, stored)
		}
	}
	key := planner.LookupKeys(expr.NewAnd(conditions...), t.object.Key())
	if len(key.By) == 0 || key.Rows() > 1 {
		return nil
	}
	for _, n := range slices.Backward(chain) {
		l.steps = append(l.steps, compile(n))
	}
	l.table, l.finder, l.key = t.object.Name, memory.NewLookup(key.By...), projecting(slices.Concat(key.Values...))
	l.found, l.result = column.NewChunk(column.TypesOf(scan.Table.Info.Columns)), column.NewChunk(column.TypesOf(q.Fields()))
	return l
}

func isCalc(n plan.Node) bool {
	switch n.(type) {
	case *plan.Filter, *plan.Project:
		return true
	}
	return false
}

// storedColumns returns each output of a scan, by its ID, in terms of the positions of the table's columns.
func storedColumns(scan *plan.Scan) map[int]*expr.Expr {
	stored := make(map[int]*expr.Expr, len(scan.Outputs))
	for i, c := range scan.Outputs {
		stored[c.ID] = scan.Table.Field(scan.Fields[i])
	}
	return stored
}

func compile(n plan.Node) step {
	positions := map[int]*expr.Expr{}
	for i, c := range n.Inputs()[0].Columns() {
		positions[c.ID] = expr.NewColumn(i, c.Name, c.Type)
	}
	if filter, ok := n.(*plan.Filter); ok {
		return step{program: expr.Compile(plan.Substitute(filter.Condition, positions))}
	}
	return projecting(xslices.Map(n.(*plan.Project).Outputs, func(o plan.Output) *expr.Expr { return plan.Substitute(o.Expr, positions) }))
}

func projecting(exprs []*expr.Expr) step {
	return step{expr.Compile(exprs...), &column.Chunk{Columns: make([]*column.Vector, len(exprs))}}
}

// apply returns the step's output and its rows, given some rows of its input.
func (s step) apply(in *column.Chunk, rows []int32, now int64) (*column.Chunk, []int32, error) {
	s.program.Seed(now, rand.Uint64(), 0)
	if s.program.Load(in); s.out == nil {
		rows = s.program.Select(0, rows)
	} else {
		for i := range s.out.Columns {
			s.out.Columns[i] = s.program.Eval(i, rows)
		}
		s.out.Len, in = in.Len, s.out
	}
	if faults := s.program.Faults(); len(faults) > 0 {
		return nil, nil, faults[0].Err
	}
	return in, rows, nil
}

var oneRow = &column.Chunk{Len: 1}

// Lookup returns the whole result at once if an index gives it, and otherwise nil: the caller must then
// Start the query. The rows are valid until the next Lookup of the same Statement.
func (q *Query) Lookup(ctx context.Context) (*column.Chunk, error) {
	l, s := q.lookup, q.session
	if l == nil {
		return nil, nil
	}
	o := s.Runtime.Catalog.Relations.Find(l.table)
	if s.Runtime.Catalog.Epoch() != l.epoch {
		return nil, nil
	}
	view, err := s.viewOf(ctx, o.Rows)
	if err != nil {
		return nil, err
	}
	l.client.Values = q.values
	now := time.Now().Truncate(time.Millisecond).UnixMicro()
	key, _, err := l.key.apply(oneRow, column.AllRows(1), now)
	if err != nil || !l.finder.Fetch(s.rowsOf(view, o.Rows), key, l.found) {
		return nil, err
	}
	s.warnOf(view, o.Rows)
	chunk, rows := l.found, column.AllRows(l.found.Len)
	for _, step := range l.steps {
		if chunk, rows, err = step.apply(chunk, rows, now); err != nil {
			return nil, err
		}
	}
	l.result.Gather(chunk, rows[:min(len(rows), l.limit)])
	return l.result, s.Limits.checkSize(l.result)
}

// keysOf returns the keys to which a query's filters confine each table that it scans once.
func keysOf(q *plan.Query) map[*plan.Table]planner.KeyLookup {
	keys, scans := map[*plan.Table]planner.KeyLookup{}, map[*plan.Table]int{}
	nodes, uses := plan.Survey(rewrite.Simplify(*q).Root)
	for _, n := range nodes {
		if scan, ok := n.(*plan.Scan); ok {
			scans[scan.Table] += uses[n]
		} else if filter, ok := n.(*plan.Filter); !ok {
			continue
		} else if scan, ok := filter.Input.(*plan.Scan); ok {
			if t, ok := scan.Table.Source.(table); ok {
				keys[scan.Table] = planner.LookupKeys(plan.Substitute(filter.Condition, storedColumns(scan)), t.object.Key())
			}
		}
	}
	maps.DeleteFunc(keys, func(t *plan.Table, _ planner.KeyLookup) bool { return scans[t] > 1 })
	return keys
}
