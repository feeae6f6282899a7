package plan

import (
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Table is a source with what a query declares about it. All scans of one table, in a statement or
// statement set, share one *Table. Its expressions and keys use indexes of Info.Columns, not IDs.
type Table struct {
	Name   string
	Source engine.Table
	Info   engine.TableInfo
	// Time is a row's event time, and Watermark is the watermark that the row implies. Both are nil if the table has no watermark.
	Time, Watermark *expr.Expr
	// PrimaryKey, if not empty, means that a row replaces the last one with its key.
	PrimaryKey []int
	// Unique has sets of columns in which no two rows are known to agree.
	Unique [][]int
	// Refresh, if not zero, makes this a lookup table that is reloaded so often.
	Refresh time.Duration
	// LookedUp is set if a join reads the table as of processing time, in the way that Info.Lookup says.
	LookedUp bool
	// Original is set if this is a copy, which gives one scan a reading of its own.
	Original *Table
}

// IsLookup reports whether the table is read again while the query runs.
func (t *Table) IsLookup() bool { return t.Refresh != 0 || t.LookedUp }

// ComputedTime is the field number of a table's event time, if that is an expression and not one of the source's columns.
const ComputedTime = -1

// Position is the field number of a BIGINT that increases in the order of a table's records.
const Position = -2

// TimeField returns the field that holds the event time, if the table has one.
func (t *Table) TimeField() (field int, ok bool) {
	if t.Time != nil && t.Time.Op == expr.Column {
		return t.Time.Index, true
	}
	return ComputedTime, t.Time != nil
}

// Field returns a field as an expression over the source's columns.
func (t *Table) Field(field int) *expr.Expr {
	if field == ComputedTime {
		return t.Time
	}
	return expr.NewColumn(field, t.Info.Columns[field].Name, t.Info.Columns[field].Type)
}

// Scan reads a table.
type Scan struct {
	Table   *Table
	Outputs []Column
	// Fields gives, for each output, an index of Table.Info.Columns, ComputedTime or Position.
	Fields []int
	// History makes the scan ignore the primary key, and so yield each version of a row.
	History bool
}

func (n *Scan) Inputs() []Node    { return nil }
func (n *Scan) Columns() []Column { return n.Outputs }
func (n *Scan) with(*mapper) Node { return n }

// Values yields rows of expressions that read no column. A SELECT without FROM reads one empty row.
type Values struct {
	Outputs []Column
	Rows    [][]*expr.Expr
}

func (n *Values) Inputs() []Node    { return nil }
func (n *Values) Columns() []Column { return n.Outputs }

func (n *Values) with(m *mapper) Node {
	return &Values{n.Outputs, xslices.Map(n.Rows, func(row []*expr.Expr) []*expr.Expr { return xslices.Map(row, m.expr) })}
}
