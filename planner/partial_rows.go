package planner

import (
	"slices"

	"github.com/streamsql/streamsql/planner/physical"
)

// checksRemovals reports whether the query reads values that a removal may lack, with no key by which to find them.
func (in *input) checksRemovals() bool {
	t := in.Table
	return t.Info.Partial != nil && len(t.PrimaryKey) == 0 && t.Refresh == 0 && len(in.Fields) > 0 && in.Fields[0] < t.Info.Partial.Columns
}

// checkRemovals returns r once it is known to remove only whole rows. The check
// also reads the table's first column, which is most often its key, to tell rows apart.
func (b *builder) checkRemovals(r relation, in *input) relation {
	own, _ := slices.BinarySearch(in.Fields, in.Table.Info.Partial.Columns)
	drop := 0
	if in.firstIsExtra {
		drop = 1
	}
	return b.add(nodeSpec{
		facts: r.facts, columns: r.columns[drop:], op: physical.RemovalCheck{Table: in.Name, Number: in.number, Own: own, Drop: drop},
		label: "CheckRemovals: each must be a whole row", state: "keeps a hash of each row that has a NULL, a zero or an empty value, until it is deleted",
	}, r)
}

// checkWholeRows is for the history of a table whose updates may leave values out.
func (b *builder) checkWholeRows(r relation, in *input) relation {
	return b.add(nodeSpec{
		facts: r.facts, columns: r.columns, op: physical.WholeRowCheck{Input: r.types(), Unchanged: in.Table.Info.Partial.Unchanged},
		label: "CheckUpdates: each must be a whole row",
	}, r)
}

// replicate turns a database's log, whose last column has the notes, into the exact changes of its table.
func (b *builder) replicate(r relation, key []int) relation {
	row := len(r.columns) - 1
	f, spec := r.facts, physical.Replica{Row: r.types()[:row], Key: r.positions(key)}
	label, state := "Replica", "each distinct row"
	if f.markUpdating(); len(key) > 0 {
		f.addKey(spec.Key)
		label, state = "Replica by "+r.names(key...), "a row for each key"
	}
	return b.add(nodeSpec{facts: f, op: spec, columns: r.columns[:row], label: label, state: keptForever(state, f)}, r)
}

// checkNotes is checkWholeRows for a database's log.
func (b *builder) checkNotes(r relation) relation {
	return b.add(nodeSpec{
		facts: r.facts, columns: r.columns, op: physical.NoteCheck{Row: r.types()[:len(r.columns)-1]},
		label: "CheckUpdates: each must be a whole row",
	}, r)
}
