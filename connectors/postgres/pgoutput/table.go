package pgoutput

import (
	"errors"
	"slices"

	"github.com/jackc/pglogrepl"
)

// Table is what a query reads of a published table.
type Table struct {
	OID     uint32
	Columns []Column
	// Key names the columns that find a row. Unless the log has whole old rows, they must be the replica identity.
	Key []string
	// Added, if set, is told of each column in the log that is not among Known, which then has it.
	Known []string
	Added func(column string)

	at     []int // the index in a tuple of each of the Columns that is stored
	width  int   // of a tuple, once the log has described the table
	record []byte
}

// Column is one value of a Table's records.
type Column struct {
	// Name is that of a stored column, whose type has an object id and a modifier.
	Name     string
	Type     uint32
	Modifier int32
	// A column with no Name is the time of its transaction's commit, or else a Constant.
	CommitTime bool
	Constant   string
}

// ErrAltered says that the log describes a table otherwise than its Table does.
var ErrAltered = errors.New("a table has been altered")

// describe finds the columns in the tuples that follow a Relation message.
func (t *Table) describe(m *pglogrepl.RelationMessage) error {
	const fullIdentity, inIdentity = 'f', 1
	t.at, t.width = make([]int, len(t.Columns)), len(m.Columns)
	for i, c := range t.Columns {
		t.at[i] = slices.IndexFunc(m.Columns, func(sent *pglogrepl.RelationMessageColumn) bool {
			return sent.Name == c.Name && sent.DataType == c.Type && sent.TypeModifier == c.Modifier
		})
		if c.Name != "" && t.at[i] < 0 {
			return ErrAltered
		}
	}
	var identity []string
	for _, sent := range m.Columns {
		if sent.Flags&inIdentity != 0 {
			identity = append(identity, sent.Name)
		}
		if t.Added != nil && !slices.Contains(t.Known, sent.Name) {
			t.Known = append(t.Known, sent.Name)
			t.Added(sent.Name)
		}
	}
	if slices.Sort(identity); m.ReplicaIdentity != fullIdentity && !slices.Equal(identity, slices.Sorted(slices.Values(t.Key))) {
		return ErrAltered
	}
	return nil
}

// snapshotTime is the commit time of a snapshot's rows, as in Flink CDC.
var snapshotTime = []byte("1970-01-01 00:00:00+00")

// AddRow adds a row of a snapshot, which has the text of each stored column, or nil for NULL.
func (t *Table) AddRow(to *Changes, texts [][]byte) {
	t.record = append(t.record[:0], addition)
	for i := range t.Columns {
		var v value
		if c := &t.Columns[i]; c.Name == "" {
			v = c.metadata(snapshotTime)
		} else if v.text, texts = texts[0], texts[1:]; v.text != nil {
			v.tag = textTag
		}
		t.record = v.append(t.record)
	}
	to.add(t.record)
}

func (t *Table) addTuple(to *Changes, kind byte, tuple []value, committed []byte) {
	t.record = append(t.record[:0], kind)
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Name == "" {
			t.record = c.metadata(committed).append(t.record)
		} else {
			t.record = tuple[t.at[i]].append(t.record)
		}
	}
	to.add(t.record)
}

func (c *Column) metadata(committed []byte) value {
	if c.CommitTime {
		return value{textTag, committed}
	}
	return value{textTag, []byte(c.Constant)}
}

// leavesOut reports whether a tuple lacks a value that is read.
func (t *Table) leavesOut(tuple []value) bool {
	return slices.ContainsFunc(t.at, func(at int) bool { return at >= 0 && tuple[at].tag == unchangedTag })
}
