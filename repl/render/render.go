// Package render prints results. A sink decides which rows to print and when; a page lays
// them out; and a Console keeps the pages of several queries out of each other's way.
package render

import (
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Format is how rows are written.
type Format string

// The formats.
const (
	Table    Format = "table"
	CSV      Format = "csv"
	JSONL    Format = "jsonl"
	Markdown Format = "markdown"
	Record   Format = "record"
	Bars     Format = "bars"
	Line     Format = "line"
)

// isDrawn reports whether the format is for people: a table, records or a chart.
func (f Format) isDrawn() bool { return f != CSV && f != JSONL }

// CanBeLive reports whether a live view can show the format.
func (f Format) CanBeLive() bool { return f.isDrawn() && f != Markdown }

func (f Format) isChart() bool { return f == Bars || f == Line }

// Emit is what is printed of a result that changes.
type Emit string

// The modes.
const (
	Auto     Emit = "auto"
	Changes  Emit = "changes"  // each batch's net change, removals first
	Complete Emit = "complete" // the whole result, after each batch that changed it
	Final    Emit = "final"    // the whole result, at the end

	newRows Emit = "new rows" // what Auto means for a result that only grows
)

// Order says what must be done to print rows in order.
type Order uint8

// The orders. Rows are sorted by a result's SortKeys, then by all their columns.
const (
	SortEachBatch Order = iota
	AsTheyCome
	SortWhole // a row still to come may belong anywhere
)

// Result is what the planner knows of a query's rows.
type Result struct {
	// Columns are those to print. Chunks may have more behind them, for SortKeys.
	Columns  []column.Field
	Order    Order
	SortKeys []tuple.SortKey
	// Key, if known, has the columns in which no two rows agree.
	Key      []int
	Updating bool
	Finite   bool
	// HoldsBack has the first rows wait, within a bound.
	HoldsBack bool
}

// Options says how a result is printed.
type Options struct {
	Format Format
	Emit   Emit
	Zone   *time.Location
	// Live lets a table or chart redraw in place if the console is a terminal. Only one at a time may.
	Live bool
	// Pane, if set, is the part of a dashboard that shows the result.
	Pane *Pane
	// Title, if any, leads the line above each batch's table.
	Title string
	// AtPrompt has hints name the shell's commands, not flags.
	AtPrompt bool
}

// NewSink returns a sink that prints a result on a console.
func NewSink(console *Console, r Result, o Options) (engine.Sink, error) {
	if r.Updating {
		r.Order = SortWhole
	}
	o.Live = o.Live && o.Format.CanBeLive() && console.IsTerminal()
	o.Emit = o.mode(r)
	layout, err := newLayout(console, r, o)
	if err != nil {
		return nil, err
	}
	if axis := layout.frame.roles.axis; o.Format == Line && r.Order != AsTheyCome && layout.frame.roles.overTime {
		r.SortKeys = []tuple.SortKey{{Column: axis, NullsFirst: true}} // so that the last rows, which are drawn, are the newest
	}
	if o.Live && o.Emit == Complete {
		return newLiveSink(console, layout, r, o), nil
	}
	page := newPage(console, layout, r, o)
	if r.Order == AsTheyCome && o.Emit != Complete && (o.Emit != Final || r.Finite) {
		if r.HoldsBack && o.Pane == nil {
			page = &heldPage{page: page}
		}
		return &directSink{layout, page, o.Format.isDrawn() && o.Emit == Final}, nil
	}
	rows := newBufferedRows(r, layout)
	switch o.Emit {
	case Complete:
		return &completeSink{wholeResult{bufferedRows: rows}, page}, nil
	case Final:
		return &finalSink{bufferedRows: rows, page: page}, nil
	}
	return &changesSink{bufferedRows: rows, page: page}, nil
}

// overflowHint says how this user prints a result that the screen has cut.
func (o Options) overflowHint() string {
	if o.AtPrompt {
		return ".mode csv prints everything"
	}
	return "--format csv prints everything"
}

// ShowsWhole reports whether what is printed of a result, on a terminal or not, is all of it at once.
func (o Options) ShowsWhole(r Result) bool {
	mode := o.mode(r)
	return mode == Complete || mode == Final
}

// TakesRest reports whether the fields in a column.Rest are printed: as members of JSON, or as columns that a live table gains.
func (o Options) TakesRest(console *Console) bool {
	return o.Format == JSONL || (o.Format == Table || o.Format == Record) && o.Live && o.Emit == Auto && console.IsTerminal()
}

// mode resolves Auto.
func (o Options) mode(r Result) Emit {
	mustWait := r.Order == SortWhole || r.Updating
	switch {
	case o.Pane != nil && (mustWait || r.Finite && r.Order != AsTheyCome):
		return Complete
	case o.Pane != nil:
		return newRows
	case o.Emit != Auto:
		return o.Emit
	case r.Finite && (mustWait || o.Format.isDrawn()):
		return Final
	case r.Updating && o.Format.isDrawn(), mustWait && o.Live:
		return Complete
	case r.Updating:
		return Changes
	case mustWait:
		return Final
	}
	return newRows
}

// Print prints rows that are already at hand, in their order, and never as a chart.
func Print(console *Console, columns []column.Field, rows *column.Chunk, o Options) error {
	if o.Emit = Final; o.Format.isChart() {
		o.Format = Table
	}
	sink, err := NewSink(console, Result{Columns: columns, Order: AsTheyCome, Finite: true}, o)
	if err != nil {
		return err
	}
	if err := new(engine.Batch).Write(sink, rows); err != nil {
		return err
	}
	return sink.Close(nil)
}
