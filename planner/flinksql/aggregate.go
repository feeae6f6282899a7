package flinksql

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

func (w *writer) aggregate(n *plan.Aggregate) selectBuilder {
	in := w.withPlainKeys(n.Input, n.Keys)
	windowed := in.hasWindow(n.Keys) && !in.updating
	if in.sliced = in.sliced && windowed; in.filteredSessions && windowed {
		refuse("SESSION", "Flink would apply WHERE before it finds the sessions; filter within SESSION's table, or with FILTER")
	}
	b := in
	b.values, b.groupBy, b.stage = map[int]value{}, in.texts(n.Keys), grouped
	b.traits = traits{updating: !windowed && !w.batch, sliced: in.sliced}
	for _, id := range n.Keys {
		v := in.values[id]
		v.cheap = !isRow(plan.Find(n.Input.Columns(), id).Type) // Flink mistakes a field of a ROW key for an ungrouped column
		b.values[id] = v
	}
	if !windowed {
		b.clearRoles(nil)
	}
	for _, call := range n.Calls {
		b.values[call.Output.ID] = value{sql: w.aggregateCall(in, call, functionName(call.Function.Name), "").write(), cheap: true}
	}
	switch {
	case len(n.Keys) == 0 && len(n.Calls) == 0:
		return w.values(nil, make([][]*expr.Expr, 1))
	case len(n.Keys) == 0 && !w.batch:
		return w.withRowForEmptyInput(w.asCTE(b, n), n)
	}
	return b
}

// withRowForEmptyInput makes an aggregate with no keys yield a row for empty input, which Flink's streaming mode does not.
func (w *writer) withRowForEmptyInput(b selectBuilder, n *plan.Aggregate) selectBuilder {
	b.from, b.relation, b.visible = singleRowFrom+"\nLEFT JOIN "+b.from+" ON TRUE", "", b.visible.with("unused")
	for _, call := range n.Calls {
		if empty, ok := emptyInputValues[functionName(call.Function.Name)]; ok {
			b.set(call.Output.ID, value{sql: atomic("COALESCE(" + b.values[call.Output.ID].text + ", " + empty + ")"), cheap: true})
		}
	}
	return b
}

// emptyInputValues gives the result over no rows of each aggregate for which that is not NULL.
var emptyInputValues = map[string]string{"COUNT": "0", "COUNT_IF": "0", "APPROX_COUNT_DISTINCT": "0", "REGR_COUNT": "0"}

// functionName returns a bound aggregate's name in upper case, without the constant arguments that follow it.
func functionName(bound string) string { return strings.ToUpper(strings.Fields(bound)[0]) }

// aggregateCall is a call of an aggregate, in a group, a frame or a match.
type aggregateCall struct {
	plan.Call
	w    *writer
	rows selectBuilder
	// name is the function's, in upper case.
	name string
	// over is the OVER clause, if there is one.
	over string
	// inline is set where Flink allows no FILTER clause, so that a filter must become a CASE in the argument.
	inline bool
}

func (w *writer) aggregateCall(rows selectBuilder, call plan.Call, name, over string) aggregateCall {
	return aggregateCall{call, w, rows, name, over, over != ""}
}

func (a aggregateCall) write() sql {
	translate, builtin := aggregates()[strings.ToLower(a.name)]
	if !builtin {
		refuse(a.name, "Flink cannot run an aggregate that is written in SQL")
	}
	if a.Function != nil && slices.ContainsFunc(a.Function.Args, func(e *expr.Expr) bool { return e.Type.Kind == column.Null }) {
		refuse(a.name, "Flink needs a type for NULL; CAST it")
	}
	return translate(a)
}

func (a aggregateCall) arg(i int) sql { return a.rows.values[a.Args[i]].sql }

// constant returns the constant arguments that binding put after the function's name, such as LISTAGG's separator.
func (a aggregateCall) constant() string {
	_, constant, _ := strings.Cut(a.Function.Name, " ")
	return constant
}

// call writes one of Flink's aggregates, over the rows that pass the call's own filter and any further conditions.
func (a aggregateCall) call(name, args string, conditions ...string) sql {
	if a.Filter != plan.None {
		conditions = append(conditions, a.rows.values[a.Filter].within(plan.PrecNot))
	}
	filter := strings.Join(conditions, " AND ")
	switch {
	case filter == "":
	case !a.inline && !strings.HasPrefix(name, "JSON_"):
		filter = " FILTER (WHERE " + filter + ")"
	case slices.Contains([]string{"COUNT", "SUM", "AVG", "MIN", "MAX"}, name): // these skip NULLs
		if args == "*" {
			args = "1"
		}
		args, filter = "CASE WHEN "+filter+" THEN "+args+" END", ""
	default:
		refuse(a.name, "Flink takes no FILTER for it here")
	}
	if a.Distinct {
		if a.over != "" {
			a.w.needStreaming(a.name, "take DISTINCT in OVER")
		}
		args = "DISTINCT " + args
	}
	return atomic(name + "(" + args + ")" + filter + a.over)
}

// inOrder refuses unless Flink gives the aggregate its rows in the same order as streamsql does.
func (a aggregateCall) inOrder() aggregateCall {
	switch {
	case len(a.Order) > 0:
		refuse(a.name, "Flink's aggregates take no ORDER BY")
	case a.over != "":
	case a.rows.sliced:
		refuse(a.name, "it depends on the order of the input, which Flink does not keep within HOP, CUMULATE or SESSION")
	default:
		a.w.needOrder(a.rows, a.name)
	}
	return a
}

// sortedByValue returns the values as an array, if the call's ORDER BY is just that value.
func (a aggregateCall) sortedByValue() (sql, bool) {
	if len(a.Order) != 1 || a.rows.values[a.Order[0].Column].text != a.arg(0).text {
		return sql{}, false
	}
	key := a.Order[0]
	return atomic("ARRAY_SORT(" + a.call("ARRAY_AGG", a.arg(0).text).text + ", " + boolean(!key.Descending) + ", " + boolean(key.NullsFirst) + ")"), true
}

// aggregates says how each aggregate is written.
var aggregates = sync.OnceValue(func() map[string]func(aggregateCall) sql {
	table := map[string]func(aggregateCall) sql{
		"count": count, "count_if": count, "regr_count": count,
		"approx_count_distinct": func(a aggregateCall) sql { a.Distinct = true; return count(a) },

		"sum": inResultType, "avg": inResultType,
		"geomean": func(a aggregateCall) sql { return atomic("EXP(" + a.call("AVG", a.arg(0).text).text + ")") },
		"var_pop": variance, "var_samp": variance, "stddev_pop": variance, "stddev_samp": variance,
		"min": extreme("MIN"), "max": extreme("MAX"), "bool_and": extreme("MIN"), "bool_or": extreme("MAX"),
		"median": percentile, "percentile": percentile, "approx_percentile": percentile,

		"first_value":  func(a aggregateCall) sql { return firstOrLast(a.inOrder()) },
		"last_value":   func(a aggregateCall) sql { return firstOrLast(a.inOrder()) },
		"arg_min":      argExtreme("MIN"),
		"arg_max":      argExtreme("MAX"),
		"single_value": func(a aggregateCall) sql { return atomic("ELEMENT(" + a.call("ARRAY_AGG", a.arg(0).text).text + ")") },

		"array_agg": arrayAgg, "listagg": listAgg,
		"json_arrayagg": func(a aggregateCall) sql { return a.inOrder().call(a.name, a.arg(0).text+onNull(a.constant())) },
		"json_objectagg": func(a aggregateCall) sql {
			return a.call(a.name, "KEY "+a.arg(0).text+" VALUE "+a.arg(1).text+onNull(a.constant()))
		},
	}
	const fromSums = "Flink lacks it; compute it from SUM and COUNT"
	for names, reason := range map[string]string{
		"collect":                                            "Flink's gives a MULTISET, and not a MAP; group by the value and COUNT",
		"mode, approx_top_k, histogram, entropy":             "Flink lacks it; group by the value and COUNT",
		"percentile_disc":                                    "Flink's PERCENTILE always interpolates; use PERCENTILE_CONT",
		"counter_increase, counter_rate":                     "Flink lacks it; compare each sample with its LAG, and SUM the steps",
		"bit_and, bit_or, bit_xor, mad":                      "Flink lacks it",
		"corr, covar_pop, covar_samp, weighted_avg":          fromSums,
		"regr_slope, regr_intercept, regr_r2":                fromSums,
		"regr_avgx, regr_avgy, regr_sxx, regr_syy, regr_sxy": fromSums,
	} {
		for name := range strings.SplitSeq(names, ", ") {
			table[name] = func(a aggregateCall) sql { refuse(a.name, "%s", reason); return sql{} }
		}
	}
	return table
})

func onNull(how string) string { return " " + strings.ToUpper(how) + " ON NULL" }

func count(a aggregateCall) sql {
	switch len(a.Args) {
	case 0:
		return a.call("COUNT", "*")
	case 1:
		return a.call("COUNT", a.arg(0).text)
	}
	if a.Distinct {
		refuse(a.name, "Flink counts the distinct values of one column only; SELECT DISTINCT in a subquery")
	}
	present := xslices.Map(a.Args, func(id int) string { return a.rows.values[id].within(plan.PrecSum) + " IS NOT NULL" })
	return a.call("COUNT", "*", present...)
}

// inResultType widens integers first, since Flink's sum or mean has the type of its argument.
func inResultType(a aggregateCall) sql {
	arg, from := a.arg(0), a.Function.Args[0].Type
	if from.Kind.IsTimestamp() {
		refuse(a.name, "Flink's does not take %s; take the mean of its EPOCH", from.Kind)
	} else if from.Kind.IsInteger() && from.Kind != a.Output.Type.Kind {
		arg = a.w.cast(arg, a.Output.Type)
	}
	return a.call(a.name, arg.text)
}

func variance(a aggregateCall) sql {
	a.w.note("Flink's " + a.name + " is wrong for large values that lie close together, such as epoch times; subtract a typical one first.")
	return a.call(a.name, a.arg(0).text)
}

// refuseList refuses the form of MAX and its kin that gives several values.
func (a aggregateCall) refuseList() {
	if a.constant() != "" {
		refuse(a.name, "Flink's gives only one value; rank the rows with ROW_NUMBER")
	}
}

func extreme(name string) func(aggregateCall) sql {
	return func(a aggregateCall) sql {
		a.refuseList()
		if kind := a.Output.Type.Kind; kind >= column.Array || kind == column.Bytes {
			refuse(a.name, "Flink's does not take %s", kind)
		}
		return a.call(name, a.arg(0).text)
	}
}

func percentile(a aggregateCall) sql {
	if kind := a.Function.Args[0].Type.Kind; kind != column.Double {
		refuse(a.name, "Flink's PERCENTILE does not take %s", kind)
	}
	constant, descending := strings.CutSuffix(a.constant(), aggregate.Descending)
	fractions := xslices.Join(strings.Split(strings.Trim(constant, "[]"), ", "), ", ", func(text string) string {
		fraction, _ := strconv.ParseFloat(text, 64)
		if descending {
			fraction = 1 - fraction
		}
		return strconv.FormatFloat(fraction, 'f', -1, 64)
	})
	if a.Output.Type.Kind == column.Array {
		fractions = "ARRAY[" + fractions + "]"
	}
	if a.name == "APPROX_PERCENTILE" {
		a.w.note("APPROX_PERCENTILE becomes PERCENTILE, which is exact and keeps every distinct value.")
	}
	return a.call("PERCENTILE", a.arg(0).text+", "+fractions)
}

// firstOrLast writes FIRST_VALUE or LAST_VALUE. Flink's versions take no dates or times, so those are cast to text and back.
func firstOrLast(a aggregateCall) sql {
	switch t := a.Output.Type; {
	case t.Kind == column.Date || t.Kind == column.Time || t.Kind == column.Timestamp:
		return a.w.cast(a.call(a.name, a.w.cast(a.arg(0), column.String.Type()).text), t)
	case t.Kind > column.String && !isInterval(t):
		refuse(a.name, "Flink's does not take %s", t.Kind)
	}
	return a.call(a.name, a.arg(0).text)
}

// argExtreme writes ARG_MIN or ARG_MAX, which Flink lacks: it collects the values, and takes the one at the extreme key's position.
func argExtreme(extreme string) func(aggregateCall) sql {
	return func(a aggregateCall) sql {
		if a.refuseList(); a.rows.updating {
			a.w.needBatch(a.name, "compute it from rows that change")
		}
		a.w.note("Flink has no " + a.name + ", so it keeps every row of a group to find the value.")
		values, keys := a.call("ARRAY_AGG", a.arg(0).text), a.call("ARRAY_AGG", a.arg(1).text)
		return atomic("(" + values.text + ")[ARRAY_POSITION(" + keys.text + ", " + a.call(extreme, a.arg(1).text).text + ")]")
	}
}

func arrayAgg(a aggregateCall) sql {
	if sorted, ok := a.sortedByValue(); ok {
		return sorted
	}
	return a.inOrder().call(a.name, a.arg(0).text)
}

func listAgg(a aggregateCall) sql {
	separator, _ := strconv.Unquote(a.constant())
	if a.w.Secrets.Hide(separator) != separator {
		refuse(a.name, "its separator cannot come from the environment")
	}
	if sorted, ok := a.sortedByValue(); ok {
		return atomic("CASE WHEN " + a.call("COUNT", a.arg(0).text).text + " > 0 THEN ARRAY_JOIN(" + sorted.text + ", " + stringLiteral(separator) + ") END")
	}
	return a.inOrder().call(a.name, a.arg(0).text+", "+stringLiteral(separator))
}
