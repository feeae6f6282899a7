package physical

import (
	"fmt"
	"slices"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/groupby"
	"github.com/streamsql/streamsql/engine/operator/join"
	"github.com/streamsql/streamsql/engine/operator/lookup"
	"github.com/streamsql/streamsql/engine/operator/materialize"
	"github.com/streamsql/streamsql/engine/operator/timeline"
	"github.com/streamsql/streamsql/engine/operator/topn"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Op describes an operator. It is one of the types in this file, or a ResultCopy. Instance.operator
// makes each of them run, and package stateid gives each a signature.
type Op any

// Retention is operator.Retention as data.
type Retention struct {
	Frontier Frontier
	Early    bool
	TTL      time.Duration
}

// The operators. Where the engine's spec of one is plain data, it serves as it is. Any other
// embeds that spec, and shadows the fields that belong to one run, such as frontiers, with data.
type (
	// Scan reads an input.
	Scan struct{ Input *Input }
	// Reload holds a copy of a lookup table, and reads the table again on a schedule.
	Reload struct{ Input *Input }
	// Fetch asks a lookup table for the rows in which the fields at Keys equal Values of a Stream, which may be nil.
	// The stream is a parent only in the engine's graph, so that a Fetch can restore the state of a Reload.
	Fetch struct {
		Input  *Input
		Stream *Node
		Keys   []int
		Values []*expr.Expr
		KeyTag string // as in lookup.Fetch
	}
	// Values yields constant rows once.
	Values = operator.Values
	// Clock is a table of one row that holds the time of the batch.
	Clock struct{}
	// Position adds a column that numbers the rows of an input.
	Position struct{}
	// RemovalCheck fails if the plan's input of that Number removes a row without giving all its values.
	RemovalCheck struct {
		Table             string
		Number, Own, Drop int
	}
	// WholeRowCheck fails if an update leaves a value out.
	WholeRowCheck struct {
		Input     []column.Type
		Unchanged func(v *column.Vector, row int) bool
	}
	// NoteCheck fails if a change in a database's log has a note.
	NoteCheck struct{ Row []column.Type }
	// Replica keeps a copy of a table from a database's log.
	Replica = materialize.Replica
	// Upsert keeps the latest row of each key.
	Upsert = materialize.Upsert
	// Calc computes expressions over the rows that pass a Filter, which may be nil.
	Calc struct {
		Filter *expr.Expr
		Exprs  []*expr.Expr
		// Salt tells its random numbers from those of other nodes.
		Salt uint64 `key:"-"`
	}
	// Remember fixes the values of volatile calls for as long as their row exists.
	Remember = materialize.Remember
	// CurrentWatermark adds a column with the value of a Call of CURRENT_WATERMARK.
	CurrentWatermark struct {
		Call     *expr.Expr
		Frontier Frontier
	}
	// Unnest yields a row for each element of some lists.
	Unnest = operator.Unnest
	// Union yields the rows of all its parents.
	Union struct{}
	// DropLate rejects the rows that are behind a frontier. Lateness is the allowed lateness that delays it.
	DropLate struct {
		operator.DropLate
		Frontier Frontier
		Inputs   []*Input
		Lateness time.Duration
	}
	// ClockFilter shows a row between two times: by the clock or, if it has one, by a Frontier.
	ClockFilter struct {
		operator.ClockFilter
		Frontier Frontier
	}
	// Window yields a row for each window that holds it.
	Window struct {
		operator.Window
		Frontier Frontier
	}
	// Session adds to each row the bounds of its session.
	Session struct {
		timeline.Session
		Retention
	}
	// SessionAggregate yields a row for each session.
	SessionAggregate struct {
		Session
		Calls []aggregate.Call
	}
	// Aggregate yields a row for each group.
	Aggregate struct {
		groupby.Spec
		Retention
		InputEnd Frontier
	}
	// TopN keeps the first rows of each partition.
	TopN struct {
		topn.Spec
		Retention
	}
	// Limit passes on Count rows after the first Offset.
	Limit = operator.Limit
	// Sort orders each batch or, if it has an InputEnd, the whole result.
	Sort struct {
		materialize.Sort
		InputEnd Frontier
	}
	// Over computes window functions.
	Over struct {
		timeline.Over
		Retention
		Release, InputEnd Frontier
	}
	// Match is MATCH_RECOGNIZE. ReferenceTypes has the type of each of its References.
	Match struct {
		timeline.Match
		Frontier       Frontier
		ReferenceTypes []column.Type
	}
	// Join stores both sides.
	Join struct {
		join.Spec
		// AllKeys and AllNullsMatch include the keys that are not hashed, since others imply them.
		AllKeys       [2][]int
		AllNullsMatch []bool
		// Expiry is each side's, and Offset is how far it lies from the frontier of the other side.
		Expiry [2]Frontier
		Offset [2]int64
		// OtherEnd is each side's.
		OtherEnd [2]Frontier
	}
	// LookupJoin joins each left row to the right side as it is when that row comes.
	LookupJoin struct {
		join.LookupSpec
		RightEnd Frontier
	}
	// TemporalJoin joins each left row to the version of the right side that held at its event time.
	TemporalJoin struct {
		timeline.TemporalJoin
		Frontier, InputEnd Frontier
	}
)

// operator makes a new operator, with empty state.
func (in *Instance) operator(op Op) engine.Operator {
	switch op := op.(type) {
	case Scan:
		return in.Input(op.Input)
	case Reload:
		return in.reload(op.Input)
	case Fetch:
		return fetch(op)
	case Values:
		return operator.NewValues(op)
	case Clock:
		return operator.NewClock()
	case Position:
		return operator.NewPosition()
	case RemovalCheck:
		return materialize.NewRemovalCheck(op.Table, op.Own, op.Drop)
	case WholeRowCheck:
		return materialize.NewWholeRowCheck(op.Input, op.Unchanged)
	case NoteCheck:
		return materialize.NewNoteCheck(op.Row)
	case Replica:
		return materialize.NewReplica(op)
	case Upsert:
		return materialize.NewUpsert(op)
	case Calc:
		return operator.NewCalc(op.Filter, op.Exprs, op.Salt)
	case Remember:
		return materialize.NewRemember(op)
	case CurrentWatermark:
		return operator.NewCurrentWatermark(in.frontier(op.Frontier), op.Call.Type)
	case Unnest:
		return operator.NewUnnest(op)
	case Union:
		return operator.Union{}
	case DropLate:
		op.DropLate.Frontier, op.DropLate.Inputs = in.frontier(op.Frontier), xslices.Map(op.Inputs, in.Input)
		return operator.NewDropLate(op.DropLate)
	case ClockFilter:
		op.ClockFilter.Frontier = in.frontier(op.Frontier)
		return operator.NewClockFilter(op.ClockFilter)
	case Window:
		op.Window.Frontier = in.frontier(op.Frontier)
		return operator.NewWindow(op.Window)
	case Session:
		op.Session.Retention = in.retention(op.Retention)
		return timeline.NewSession(op.Session)
	case SessionAggregate:
		op.Session.Session.Retention = in.retention(op.Retention)
		return groupby.NewSession(groupby.SessionSpec{Session: op.Session.Session, Calls: op.Calls})
	case Aggregate:
		op.Spec.Retention, op.Spec.InputEnd = in.retention(op.Retention), in.frontier(op.InputEnd)
		return groupby.New(op.Spec)
	case TopN:
		op.Spec.Retention = in.retention(op.Retention)
		return topn.New(op.Spec)
	case Limit:
		return operator.NewLimit(op)
	case Sort:
		op.Sort.InputEnd = in.frontier(op.InputEnd)
		return materialize.NewSort(op.Sort)
	case Over:
		op.Over.Retention, op.Over.Release, op.Over.InputEnd = in.retention(op.Retention), in.frontier(op.Release), in.frontier(op.InputEnd)
		return timeline.NewOver(op.Over)
	case Match:
		op.Match.Frontier = in.frontier(op.Frontier)
		return timeline.NewMatch(op.Match)
	case Join:
		op.Left.Expiry, op.Right.Expiry = in.frontier(op.Expiry[0]), in.frontier(op.Expiry[1])
		op.Left.OtherEnd, op.Right.OtherEnd = in.frontier(op.OtherEnd[0]), in.frontier(op.OtherEnd[1])
		return join.New(op.Spec)
	case LookupJoin:
		op.LookupSpec.RightEnd = in.frontier(op.RightEnd)
		return join.NewLookup(op.LookupSpec)
	case TemporalJoin:
		op.TemporalJoin.Frontier, op.TemporalJoin.InputEnd = in.frontier(op.Frontier), in.frontier(op.InputEnd)
		return timeline.NewTemporalJoin(op.TemporalJoin)
	case ResultCopy:
		return newResultCopy(op)
	}
	panic(fmt.Sprintf("physical: Instance.operator has no case for %T", op))
}

func (in *Instance) retention(r Retention) operator.Retention {
	return operator.Retention{Frontier: in.frontier(r.Frontier), Early: r.Early, TTL: r.TTL}
}

func (in *Instance) reload(input *Input) engine.Operator {
	t := input.Table
	spec := lookup.Reload{
		Table: t.Source, Columns: input.Fields, Schedule: engine.Every(t.Refresh), Ordered: len(t.PrimaryKey) > 0, Name: input.Name, Notify: in.notify,
	}
	if t.LookedUp {
		spec.Schedule = t.Info.Lookup.Reload
	}
	return lookup.NewReload(spec)
}

func fetch(op Fetch) engine.Operator {
	t, fields := op.Input.Table, op.Input.Fields
	return lookup.NewFetch(lookup.Fetch{
		Finder: t.Info.Lookup.Open(fields, op.Keys), Cache: t.Info.Lookup.Cache, Fields: xslices.Pick(t.Info.Columns, fields),
		Keys: xslices.Map(op.Keys, func(field int) int { return slices.Index(fields, field) }), Values: op.Values,
		KeyTag: op.KeyTag, Ordered: len(t.PrimaryKey) > 0,
	})
}
