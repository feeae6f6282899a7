package bind

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// windowParameters names the intervals that each kind of window takes. Only an offset is optional.
var windowParameters = map[string][]string{
	"tumble":   {"size", "offset"},
	"hop":      {"slide", "size", "offset"},
	"cumulate": {"step", "size", "offset"},
	"session":  {"gap"},
}

// windowAssigner says how rows are put into windows of time.
type windowAssigner struct {
	time   *expr.Expr
	spec   window.Spec
	gap    int64 // of a session, and otherwise zero
	bounds plan.Bounds
}

// windowAssigner binds a kind of window, given one interval or nil for each of its parameters.
func (b *Binder) windowAssigner(at ast.Node, name string, time *expr.Expr, intervals []ast.Expr) windowAssigner {
	w := windowAssigner{time: time}
	parameters := windowParameters[name]
	fields := map[string]*int64{"size": &w.spec.Size, "slide": &w.spec.Step, "step": &w.spec.Step, "offset": &w.spec.Offset, "gap": &w.gap}
	precision := 3
	for i, parameter := range parameters {
		if i < len(intervals) && intervals[i] != nil {
			*fields[parameter] = b.duration(intervals[i])
		} else if parameter != "offset" {
			fail(at, "%s needs its %s, an interval such as INTERVAL '1' MINUTE", strings.ToUpper(name), parameter)
		}
		if *fields[parameter]%1000 != 0 {
			precision = column.MaxFractionDigits
		}
	}
	bound := column.TimestampOf(precision)
	if name == "session" {
		bound = time.Type.WithKind(column.Timestamp)
		if bound.ShownPrecision() < precision {
			bound = column.TimestampOf(max(precision, bound.Precision))
		}
		if w.gap <= 0 {
			fail(at, "the gap of SESSION must be longer than zero")
		}
	} else {
		w.spec.Kind = map[string]window.Kind{"tumble": window.Tumble, "hop": window.Hop, "cumulate": window.Cumulate}[name]
		check(at, w.spec.Validate())
	}
	w.bounds = plan.Bounds{
		Start: b.ids.New("window_start", bound),
		End:   b.ids.New("window_end", bound),
		Time:  b.ids.New("window_time", bound.WithKind(time.Type.Kind)),
	}
	start, end, last := w.bounds.Start.ID, w.bounds.End.ID, w.bounds.Time.ID
	b.implied[end], b.implied[last] = []int{last}, []int{end}
	if name != "session" { // sessions of two partitions may share one bound
		b.implied[start] = []int{end, last}
	}
	if name == "tumble" || name == "hop" { // cumulating windows share their start
		b.implied[end], b.implied[last] = []int{start, last}, []int{start, end}
	}
	return w
}

// assign returns the step that gives rows their bounds. Only a session has a partition.
func (w windowAssigner) assign(p *projection, partition []*expr.Expr) plan.Node {
	time := p.id(w.time)
	if w.gap == 0 {
		return &plan.AssignWindows{Input: p.node(), Time: time, Spec: w.spec, Bounds: w.bounds}
	}
	keys := xslices.Map(partition, p.id)
	return &plan.Session{Input: p.node(), Partition: keys, Time: time, Gap: w.gap, Bounds: w.bounds}
}

// checkTime fails unless a value is a timestamp. what names it in the error.
func checkTime(at ast.Node, e *expr.Expr, what string) *expr.Expr {
	if !e.Type.Kind.IsTimestamp() {
		advice := "CAST(... AS TIMESTAMP)"
		if e.Type.Usual().Kind.IsNumeric() {
			advice = "TO_TIMESTAMP_LTZ(..., 3) for milliseconds since 1970, or with 0 for seconds"
		}
		fail(at, "%s must be a timestamp, and this is %s; convert it with %s", what, e.Type, advice)
	}
	return e
}

// asTime makes a timestamp of a field that has had no value yet.
func (b *Binder) asTime(e *expr.Expr) *expr.Expr {
	if e.Type.Kind != column.Variant {
		return e
	}
	return b.env.For(e, column.TimestampOf(3).Finest())
}

// windowTable binds a window as a table function. Its bounds hide input columns of their names.
func (b *Binder) windowTable(f *ast.TableFunc, name string, outer, lateral *scope) relation {
	parameters := windowParameters[name]
	args := argumentsInOrder(f, append([]string{"data", "timecol"}, parameters...))
	data, timecol := args[0], args[1]
	if data.Table == nil || len(timecol.Descriptor) != 1 {
		fail(f, "%s needs a table and one time column first, as in %[1]s(orders, ts, ...)", strings.ToUpper(name))
	}
	if len(data.PartitionBy) > 0 && name != "session" {
		fail(data.PartitionBy[0], "only SESSION takes PARTITION BY; put these keys in GROUP BY")
	}
	input := b.from(data.Table, outer, lateral)
	s := &scope{outer: outer, columns: input.columns, clause: strings.ToUpper(name)}
	time := b.asTime(b.expr(&ast.Name{Span: timecol.Span, Parts: timecol.Descriptor}, s))
	w := b.windowAssigner(f, name, checkTime(timecol, time, "a window's time"), xslices.Map(args[2:], func(arg ast.TableArg) ast.Expr {
		if arg.Table != nil || arg.Descriptor != nil {
			fail(arg, "an interval is needed here, such as INTERVAL '1' MINUTE")
		}
		return arg.Expr
	}))
	bounds := xslices.Map(w.bounds.Columns(), func(c plan.Column) binding {
		return binding{table: input.columns[0].table, name: c.Name, value: c.Ref()}
	})
	columns := xslices.Filter(input.columns, func(c binding) bool { return !slices.Contains(namesOf(bounds), strings.ToLower(c.name)) })
	return relation{node: w.assign(b.project(input.node), b.exprs(data.PartitionBy, s)), columns: append(columns, bounds...)}
}

// argumentsInOrder returns a call's arguments in the order of its parameters, with the zero value for any left out.
func argumentsInOrder(f *ast.TableFunc, parameters []string) []ast.TableArg {
	args, given := make([]ast.TableArg, len(parameters)), make([]bool, len(parameters))
	for i, arg := range f.Args {
		if name := arg.Name.Name; name != "" {
			i = slices.Index(parameters, strings.ToLower(name))
			if i < 0 {
				fail(arg.Name, "%s has no parameter %q%s", strings.ToUpper(f.Name.Name), name, suggestName(name, parameters))
			}
		}
		if i >= len(parameters) {
			fail(arg, "%s takes only %s", strings.ToUpper(f.Name.Name), strings.Join(parameters, ", "))
		}
		if given[i] {
			fail(arg, "%s is given twice", parameters[i])
		}
		args[i], given[i] = arg, true
	}
	return args
}
