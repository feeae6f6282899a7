package bind

import (
	"slices"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

const gapFillName = "time_bucket_gapfill"

// gapFill is a key of GROUP BY that has a group for every time bucket, even an empty one.
type gapFill struct {
	*ast.Call
	bucket, width *expr.Expr
	bounds        []*expr.Expr // the start and the finish, if they are given
}

// gapFillCall binds TIME_BUCKET_GAPFILL(width, time[, start, finish]) as TIME_BUCKET, and notes it for the grouping.
func (b *Binder) gapFillCall(e *ast.Call, s *scope) *expr.Expr {
	checkNoModifiers(e)
	if len(e.Args) != 2 && len(e.Args) != 4 {
		fail(e, "%s takes a width and a time, and then both a start and a finish or neither", upperName(e))
	}
	if s.block == nil || s.clause == "WHERE" {
		fail(e, "%s belongs in GROUP BY; elsewhere, use TIME_BUCKET", upperName(e))
	}
	fill := &gapFill{Call: e, bucket: b.call(e, "time_bucket", b.exprs(e.Args[:2], s)...), width: b.constant(e.Args[0])}
	for _, bound := range e.Args[2:] {
		fill.bounds = append(fill.bounds, b.expr(bound, &scope{clause: "a bound of " + upperName(e)}))
	}
	g := &s.block.grouping
	if g.gapFill == nil {
		g.gapFill = fill
	} else if !g.gapFill.bucket.Equal(fill.bucket) || !slices.EqualFunc(g.gapFill.bounds, fill.bounds, (*expr.Expr).Equal) {
		fail(e, "a SELECT fills one kind of bucket; give each %s the same arguments", upperName(e))
	}
	return fill.bucket
}

// fillGaps gives agg a group for each bucket and each combination of its other keys.
func (b *Binder) fillGaps(g *grouping, agg *plan.Aggregate) plan.Node {
	fill := g.gapFill
	key := g.find(fill.bucket)
	if key == nil || g.sets != nil || g.window != nil {
		fail(fill, "%s must be a key of GROUP BY, with no grouping sets or window beside it", upperName(fill.Call))
	}
	// Buckets are of equal width on the wall clock, which around a change of its offset is not so of instants.
	onClock := func(e *expr.Expr) *expr.Expr {
		return b.cast(fill, e, column.TimestampOf(max(e.Type.Precision, key.column.Type.Precision)))
	}
	input, list := b.missingBuckets(fill, agg.Input, key.column, onClock)
	bucket := b.ids.New(key.column.Name, list.Type.Fields[0].Type)
	var seeds plan.Node = &plan.Unnest{Input: input, Lists: []plan.List{{Expr: function.AsGap(list), Outputs: []plan.Column{bucket}}}}
	values := map[int]*expr.Expr{key.column.ID: b.call(fill, "time_bucket", fill.width, b.cast(fill, bucket.Ref(), key.column.Type))}
	values[key.column.ID] = b.cast(fill, values[key.column.ID], key.column.Type)
	if others := xslices.Filter(g.keys, func(other *groupKey) bool { return other != key }); len(others) > 0 {
		series := b.distinct(agg.Input, xslices.Map(others, func(other *groupKey) *expr.Expr { return other.column.Ref() })...)
		for i, c := range series.Columns() {
			values[others[i].column.ID] = c.Ref()
		}
		seeds = &plan.Join{Kind: algebra.InnerJoin, Left: seeds, Right: series, Condition: expr.Bool(true)}
	}
	return b.withEmptyGroups(agg, seeds, values)
}

// missingBuckets returns rows, and a list for each, which together hold every bucket. Without bounds, each bucket
// of the input lists those since the one before it, so that a new bucket costs only the gap that it opens or splits.
func (b *Binder) missingBuckets(fill *gapFill, input plan.Node, key plan.Column, onClock func(*expr.Expr) *expr.Expr) (plan.Node, *expr.Expr) {
	if fill.bounds != nil {
		moves := slices.ContainsFunc(fill.bounds, func(e *expr.Expr) bool { return e.Volatility() != expr.Immutable })
		if moves && !(&plan.Query{Root: input}).Finite() {
			fail(fill, "on endless input the start and finish must be constants; leave them out, and bound the time in WHERE")
		}
		asKey := func(e *expr.Expr) *expr.Expr {
			if key.Type.Kind == column.TimestampLTZ || e.Type.Kind == column.String {
				e = b.cast(fill, e, column.Type{Kind: max(key.Type.Kind, column.Timestamp), Precision: column.MaxFractionDigits})
			}
			return onClock(e)
		}
		return singleRow(), b.call(fill, "range", b.call(fill, "time_bucket", fill.width, asKey(fill.bounds[0])), asKey(fill.bounds[1]), fill.width)
	}
	present := b.distinct(input, key.Ref())
	bucket := present.Columns()[0]
	previous := b.ids.New("previous", bucket.Type)
	over := &plan.Over{
		Input: present, Order: []plan.SortKey{{Column: bucket.ID, NullsFirst: true}},
		Calls: []plan.OverCall{{Call: plan.Call{Output: previous, Args: []int{bucket.ID}}, Kind: algebra.Lag, N: 1}},
	}
	first := b.call(fill, "coalesce", b.call(fill, "+", onClock(previous.Ref()), fill.width), onClock(bucket.Ref()))
	return over, b.call(fill, "generate_series", first, onClock(bucket.Ref()), fill.width)
}
