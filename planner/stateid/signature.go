// Package stateid computes the signatures by which a checkpoint finds state again, after an edit of the query or in a later release.
//
// A signature is a digest of fixed tags and of the signatures upstream. It covers all that gives state its meaning,
// and no name, label or other text for people. To change one, declare a compat.Change.
package stateid

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
)

// Signer computes the signatures of one plan.
type Signer struct {
	Rules *compat.Rules
	// Zone is the name of the session's time zone.
	Zone string
	// IgnoreTTL is set if the state began without state-ttl, so that turning it on changes no signature.
	IgnoreTTL bool
}

type signature = physical.Signature

// Placed is a table that a checkpoint can know again. Any other goes by its label.
type Placed struct {
	engine.Table
	// Place says where its rows come from, and Extent which of them are taken.
	Place, Extent string
}

// Unplaced returns the table as its connector made it.
func Unplaced(t engine.Table) engine.Table {
	if placed, ok := t.(Placed); ok {
		return placed.Table
	}
	return t
}

// InputID returns the ID of a physical.Input that reads a table.
func InputID(t *plan.Table) string {
	placed, _ := t.Source.(Placed)
	return Digest("scan", cmp.Or(placed.Place, t.Info.Label))
}

// Fields returns the signature of each column that an input reads.
func Fields(in *physical.Input) []string {
	return xslices.Map(xslices.Pick(in.Table.Info.Columns, in.Fields), func(f column.Field) string { return Digest("field", f.Name, TypeTag(f.Type)) })
}

// Sign returns the signature of a node whose parents have theirs. For a Union, use Complete.
func (s Signer) Sign(n *physical.Node) physical.Signature { return Complete(n, s.operator(n)) }

// Complete adds to the signature of a node's operator what comes from its parents.
// Unless own says otherwise, the node is taken to store its rows and all its parents' columns.
func Complete(n *physical.Node, own physical.Signature) physical.Signature {
	stored, filters := []string{own.Rows}, []string(nil)
	for _, parent := range n.Parents {
		stored, filters = append(stored, Result(parent)), append(filters, parent.Signature.Filters)
		own.Filtered = own.Filtered || parent.Signature.Filtered
	}
	if own.State == "" {
		own.State = Digest(stored...)
	}
	for _, table := range n.Tables() {
		if table.Signature.Filtered { // no rows of it are to come, so another filter would have no effect
			own.State = Digest(own.State, table.Signature.Filters)
		}
	}
	if own.Filters == "" && len(filters) == 1 {
		own.Filters = filters[0]
	} else {
		own.Filters = Digest(append(filters, own.Filters)...)
	}
	return own
}

// Result says what rows a node yields, and what each column holds, apart from its Filters.
func Result(n *physical.Node) string {
	return Digest(n.Signature.Rows, when(n.Updating, "updating"), Digest(n.Signature.Values...))
}

// at says what the columns at some positions hold.
func at(n *physical.Node, positions ...int) string {
	return Digest(xslices.Pick(n.Signature.Values, positions)...)
}

func order(n *physical.Node, keys []tuple.SortKey) string {
	return Digest(xslices.Map(keys, func(key tuple.SortKey) string {
		return Digest(n.Signature.Values[key.Column], when(key.Descending, "descending"), when(key.NullsFirst, "nulls first"))
	})...)
}

// sameRows is the signature of a node's rows with more columns.
func sameRows(n *physical.Node, added ...string) signature {
	return signature{Rows: n.Signature.Rows, Values: slices.Concat(n.Signature.Values, added)}
}

// sameColumns is the signature of other rows, which tags describe, with the columns of a node.
func sameColumns(n *physical.Node, tags ...string) signature {
	return signature{Rows: Digest(append(tags, n.Signature.Rows)...), Values: n.Signature.Values}
}

// derived is the signature of other rows, with some columns of a node and then new ones.
func derived(n *physical.Node, rows string, keep []int, added int) signature {
	sig := signature{Rows: rows, Values: xslices.Pick(n.Signature.Values, keep)}
	for i := range added {
		sig.Values = append(sig.Values, Digest(rows, numbers(i)))
	}
	return sig
}
