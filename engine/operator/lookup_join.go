package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// LookupJoin emits ΔL⋈(R+ΔR), in the order of the left rows, so a change on the right affects
// only rows to come. A right row leaves the state when it is removed. Left rows are kept only if
// they are Updating, until they are removed. The output has the left columns, then the right.
type LookupJoin struct {
	Kind        JoinKind // InnerJoin or LeftJoin
	Left, Right LookupSide
	// Residual is the rest of the condition, over the left columns and then the right, or nil.
	Residual *expr.Expr
	// Updating is set if left rows may be removed.
	Updating bool
}

// LookupSide is one input of a LookupJoin. Keys, if any, have the same types on both sides.
type LookupSide struct {
	Input []column.Type
	Keys  []int
}

// NewLookupJoin returns the operator that spec describes.
func NewLookupJoin(spec LookupJoin) engine.Operator { return nil }
