package operator

import (
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
)

// TemporalJoin emits l ⋈ R(l.time) for each left row l, once the Frontier is past it. Then the
// row is freed, and so is every version before the one that it met. With no Frontier the result
// updates, and all is kept. The output has the left columns, then the right.
//
// The right input is a table's history: an added row replaces the last with its key from its time
// on, and a removed one deletes it, unless the next change is an addition with the same Ties.
type TemporalJoin struct {
	Kind JoinKind // InnerJoin or LeftJoin
	// Right's Keys are the whole of the table's key, and no more.
	Left, Right TemporalSide
	// Ties, over the right columns, sorts the versions of one time so that the last holds.
	Ties []tuple.SortKey
	// Residual is the rest of the condition, over the left columns and then the right, or nil.
	Residual *expr.Expr
	// Frontier is the earlier of the two sides'. A version behind it holds for the rows still to come.
	Frontier engine.Frontier
	// TTL forgets a key that has had no input for this long.
	TTL time.Duration
}

// TemporalSide is one input of a TemporalJoin. Keys have the same types on both sides.
type TemporalSide struct {
	Input []column.Type
	Keys  []int
	Time  int
}

// NewTemporalJoin returns the operator that spec describes.
func NewTemporalJoin(spec TemporalJoin) engine.Operator { return nil }
