// Package plantest writes logical plans as text, for tests.
package plantest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

// Dump writes a plan for tests: a line a step, with its inputs indented below it. Columns that
// share a name are told apart as a, a#2 and so on. A shared step is marked @1 and written out once.
func Dump(root plan.Node) string {
	nodes, uses := plan.Survey(root)
	d := &dumper{labels: labelColumns(nodes), uses: uses, marks: map[plan.Node]int{}}
	d.write(root, "")
	return d.String()
}

type dumper struct {
	strings.Builder
	labels      map[int]string // by ID
	uses, marks map[plan.Node]int
}

// labelColumns gives each column's ID a label of its own.
func labelColumns(nodes []plan.Node) map[int]string {
	labels, taken := map[int]string{}, map[string]int{}
	for _, n := range nodes {
		columns := n.Columns()
		if match, ok := n.(*plan.Match); ok {
			columns = append(xslices.Map(match.References, func(r plan.Reference) plan.Column { return r.Output }), columns...)
		}
		for _, c := range columns {
			if _, ok := labels[c.ID]; ok {
				continue
			}
			labels[c.ID] = c.Name
			taken[c.Name]++
			if taken[c.Name] > 1 {
				labels[c.ID] += "#" + strconv.Itoa(taken[c.Name])
			}
		}
	}
	return labels
}

func (d *dumper) write(n plan.Node, indent string) {
	if mark := d.marks[n]; mark > 0 {
		fmt.Fprintf(d, "%s@%d\n", indent, mark)
		return
	}
	line := d.describe(n)
	if d.uses[n] > 1 {
		d.marks[n] = len(d.marks) + 1
		line = fmt.Sprintf("@%d %s", d.marks[n], line)
	}
	d.WriteString(indent + strings.TrimSpace(line) + "\n")
	for _, input := range n.Inputs() {
		d.write(input, indent+"  ")
	}
}

func (d *dumper) describe(n plan.Node) string {
	switch n := n.(type) {
	case *plan.Scan:
		return "Scan " + n.Table.Name + ": " + d.columns(n.Outputs) + flag("reloaded", n.Table.IsLookup())
	case *plan.Values:
		return "Values " + join(n.Rows, func(row []*expr.Expr) string { return "(" + join(row, d.expr) + ")" }) +
			clause("AS", d.columns(n.Outputs))
	case *plan.Project:
		return "Project " + d.project(n)
	case *plan.Filter:
		return "Filter " + d.expr(n.Condition)
	case *plan.Unnest:
		return "Unnest " + join(n.Lists, func(l plan.List) string { return d.expr(l.Expr) + " AS (" + d.columns(l.Outputs) + ")" }) +
			clause("ordinality", d.labels[n.Ordinality.ID]) + flag("outer", n.Outer)
	case *plan.Union:
		return "Union " + join(n.Branches, func(b plan.Branch) string { return "(" + d.ids(b.Columns) + ")" }) +
			clause("AS", d.columns(n.Outputs))
	case *plan.Limit:
		return fmt.Sprintf("Limit %d", n.Count) + flag(fmt.Sprint("offset ", n.Offset), n.Offset > 0) + d.order(n.Order)
	case *plan.Top:
		return fmt.Sprintf("Top %d %s", n.Count, n.Kind) + flag(fmt.Sprint("offset ", n.Offset), n.Offset > 0) +
			clause("AS", d.labels[n.Rank.ID]) + clause("by", d.ids(n.Partition)) + d.order(slices.Concat(n.Order, n.Ties))
	case *plan.Aggregate:
		return "Aggregate" + clause("", join(n.Calls, func(c plan.Call) string { return d.call(c.Function.Name, c) })) +
			clause("by", d.ids(n.Keys)) + spreadSets(n)
	case *plan.Join:
		return fmt.Sprintf("Join %s on %s", n.Kind, d.expr(n.Condition)) + flag(fmt.Sprint("rows ", n.Rows), n.Rows[0] != 0)
	case *plan.TemporalJoin:
		return fmt.Sprintf("TemporalJoin %s as of %s on %s", n.Kind, d.labels[n.Time], d.expr(n.Condition)) + d.versions(n.Versions)
	case *plan.AssignWindows:
		return fmt.Sprintf("Window %s %s size %s", n.Spec.Kind, d.labels[n.Time], plan.FormatMicros(n.Spec.Size)) +
			flag("step "+plan.FormatMicros(n.Spec.Step), n.Spec.Kind != window.Tumble) +
			flag("offset "+plan.FormatMicros(n.Spec.Offset), n.Spec.Offset != 0)
	case *plan.Session:
		return fmt.Sprintf("Session %s gap %s", d.labels[n.Time], plan.FormatMicros(n.Gap)) + clause("by", d.ids(n.Partition))
	case *plan.Over:
		return "Over " + join(n.Calls, d.overCall) + clause("by", d.ids(n.Partition)) + d.order(slices.Concat(n.Order, n.Ties))
	}
	return d.match(n.(*plan.Match))
}

func (d *dumper) versions(v *plan.Versions) string {
	if v == nil {
		return ""
	}
	return " versions of " + d.ids(v.Key) + " from " + d.labels[v.Time] + d.order(v.Ties)
}

// project writes * for a run of all the input's columns.
func (d *dumper) project(n *plan.Project) string {
	inputs := plan.IDsOf(n.Input.Columns())
	if kept := len(inputs); 0 < kept && kept < len(n.Outputs) && slices.Equal(inputs, plan.IDsOf(n.Columns()[:kept])) {
		return "*, " + join(n.Outputs[kept:], d.output)
	}
	return join(n.Outputs, d.output)
}

func (d *dumper) output(o plan.Output) string {
	return d.as(d.expr(o.Expr), o.Column)
}

// as names a value, unless its text is its name.
func (d *dumper) as(value string, c plan.Column) string {
	label := d.labels[c.ID]
	if strings.EqualFold(value, label) || "("+value+")" == label {
		return label
	}
	return value + " AS " + label
}

func (d *dumper) call(name string, c plan.Call) string {
	args := strings.TrimSpace(flag("distinct", c.Distinct) + clause("", d.ids(c.Args)) + d.order(c.Order) +
		clause("if", d.labels[c.Filter]))
	if args == "" && name == "count" {
		args = "*"
	}
	return d.as(name+"("+args+")", c.Output)
}

func (d *dumper) overCall(c plan.OverCall) string {

	bound := func(distance int64) string {
		if distance == algebra.UnboundedPreceding || distance == algebra.UnboundedFollowing {
			return ""
		}
		return strconv.FormatInt(distance, 10)
	}
	unit := "rows"
	if c.Frame.Range {
		unit = "range"
	}
	return d.call(c.Name(), c.Call) + flag(fmt.Sprint("n=", c.N), c.N != 0) +
		flag(fmt.Sprintf("%s[%s..%s]", unit, bound(c.Frame.From), bound(c.Frame.To)), c.Kind.HasFrame())
}

func (d *dumper) match(n *plan.Match) string {
	variable := func(v algebra.Variable) string {
		return fmt.Sprintf("%s{%d,%d}%s if %s", v.Name, v.Min, v.Max, flag("reluctant", v.Reluctant), d.expr(v.Condition))
	}
	reference := func(r plan.Reference) string {
		names := [...]string{algebra.ReferLast: "last", algebra.ReferFirst: "first", algebra.ReferClassifier: "classifier"}
		name, rows := names[r.Kind], "all"
		if r.Kind == algebra.ReferSummary {
			name = r.Function.Name
		}
		if r.Variable != algebra.AllVariables {
			rows = n.Pattern[r.Variable].Name
		}
		return d.call(fmt.Sprintf("%s[%s%s]", name, rows, flag(strconv.Itoa(r.Offset), r.Offset > 0)), r.Call)
	}
	skip := [...]string{"to next row", "past last row", "to first ", "to last "}[n.Skip]
	if n.Skip >= algebra.SkipToFirst {
		skip += n.Pattern[n.SkipTo].Name
	}
	return "Match " + join(n.Pattern, variable) + clause("by", d.ids(n.Partition)) + d.order(n.Order) + " skip " + skip +
		flag("within "+plan.FormatMicros(n.Within), n.Within > 0) + clause("with", join(n.References, reference)) +
		clause("measures", join(n.Measures, d.output))
}

func (d *dumper) expr(e *expr.Expr) string {
	return plan.Format(e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if label, ok := d.labels[e.Index]; ok && e.Op == expr.Column {
			return expr.NewColumn(e.Index, label, e.Type)
		}
		return e
	}))
}

func (d *dumper) columns(columns []plan.Column) string { return d.ids(plan.IDsOf(columns)) }

func (d *dumper) ids(ids []int) string { return join(ids, func(id int) string { return d.labels[id] }) }

func (d *dumper) order(keys []plan.SortKey) string {
	return clause("order", join(keys, func(k plan.SortKey) string {
		return d.labels[k.Column] + flag("desc", k.Descending) +
			flag("nulls first", k.Descending && k.NullsFirst) + flag("nulls last", !k.Descending && !k.NullsFirst)
	}))
}

func join[T any](items []T, f func(T) string) string { return xslices.Join(items, ", ", f) }

// clause returns a keyword and its text after a space, or nothing if there is no text.
func clause(keyword, text string) string {
	return flag(strings.TrimSpace(keyword+" "+text), text != "")
}

func flag(word string, set bool) string {
	if set {
		return " " + word
	}
	return ""
}

func spreadSets(n *plan.Aggregate) string {
	if !n.Spreads {
		return ""
	}
	return fmt.Sprint(" spread to sets without ", n.Sets)
}
