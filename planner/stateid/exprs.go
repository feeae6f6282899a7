package stateid

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator/timeline"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
)

// Exprs returns the signatures of expressions over columns that hold the given values. That of nil is empty.
func (s Signer) Exprs(values []string, exprs ...*expr.Expr) []string {
	known := map[*expr.Expr]string{nil: ""}
	var of func(*expr.Expr) string
	of = func(e *expr.Expr) string {
		if _, ok := known[e]; ok {
			return known[e]
		} else if e.Op == expr.Column {
			return values[e.Index]
		}
		args := e.Args
		if e.IsCall("to_utc_timestamp") && len(args) == 3 && s.Rules.Predates(compat.SignZonedParse) {
			args = []*expr.Expr{expr.NewCall("to_timestamp", e.Type, nil, args[:2]...), args[2]}
		}
		tags := slices.Concat(s.opTags(e), []string{TypeTag(e.Type)}, xslices.Map(args, of))
		if l := e.Lambda; l != nil {
			tags = append(tags, s.body(l.Body, len(l.Params)+l.Captured))
		}
		known[e] = Digest(tags...)
		return known[e]
	}
	return xslices.Map(exprs, of)
}

// body returns the signature of an expression over so many parameters.
func (s Signer) body(e *expr.Expr, parameters int) string {
	return s.Exprs(xslices.Map(xslices.Range(0, parameters), func(i int) string { return numbers(i) }), e)[0]
}

func (s Signer) opTags(e *expr.Expr) []string {
	switch {
	case e.IsNull():
		return []string{"null"}
	case e.Op == expr.Literal: // as CAST(e AS STRING) gives it, which is part of SQL's meaning
		return []string{"literal", string(text.Append(nil, e.Value, 0, time.UTC))}
	case e.Op != expr.Call:
		return []string{exprTags[e.Op]}
	}
	// TO_TIMESTAMP moves a time with an offset to the session's zone. Leaving UTC out keeps most jobs' signatures as they were.
	zoned := readsZone(e) || e.IsCall("to_timestamp") && s.Zone != "UTC" && !s.Rules.Predates(compat.SignParsingZone)
	tags := []string{"call", e.Name, when(e.Lenient, "lenient"), when(zoned, s.Zone)}
	if e.Variant != "" && !s.Rules.Predates(compat.SignVariant) {
		tags = append(tags, e.Variant)
	}
	return tags
}

// Call returns the signature of an aggregate or window function over the rows of a node, given the type of its result.
func (s Signer) Call(input *physical.Node, c aggregate.Call, result column.Type) string {
	var name, filter, zone string
	if f := c.Function; f != nil {
		name, zone = f.Name, when(f.Type.Kind == column.String && slices.ContainsFunc(f.Args, isInstant), s.Zone)
		if f.Body != nil && !s.Rules.Predates(compat.SignAggregateBody) {
			name = Digest(name, s.body(f.Body, len(f.Args)+1))
		}
	}
	if c.Filter != aggregate.NoFilter {
		filter = input.Signature.Values[c.Filter]
	}
	return Digest(name, TypeTag(result), at(input, c.Args...), when(c.Distinct, "distinct"), filter, order(input, c.Order), zone)
}

// OverCall is Call for a function with its frame.
func (s Signer) OverCall(input *physical.Node, c timeline.OverCall, result column.Type) string {
	return Digest(overTags[c.Kind], s.Call(input, c.Call, result), numbers(c.N, c.Frame.From, c.Frame.To), when(c.Frame.Range, "range"))
}

// readsZone reports whether a call may give another result in another time zone.
func readsZone(e *expr.Expr) bool {
	switch e.Name {
	case "=", "<>", "<", "<=", ">", ">=", "in", "is distinct from", "is not distinct from", "is null", "now":
		return false
	case "unix_timestamp", "from_unixtime", "strptime", "try_strptime":
		return true
	case "cast":
		from := e.Args[0].Type.Kind
		if from == e.Type.Kind || from == column.String && e.Type.Kind.IsTimestamp() { // text may have an offset
			return from == column.String && e.Type.Kind.IsTimestamp()
		}
	}
	return isInstant(e) || slices.ContainsFunc(e.Args, isInstant)
}

func isInstant(e *expr.Expr) bool { return holdsInstant(column.Field{Type: e.Type}) }

func holdsInstant(f column.Field) bool {
	return f.Type.Kind == column.TimestampLTZ || slices.ContainsFunc(f.Type.Fields, holdsInstant)
}
