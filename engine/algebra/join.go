package algebra

// JoinKind says which rows a join keeps.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin // the left rows that have a match
	AntiJoin // the left rows that have none
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti"}[k]
}

// EmitsPairs reports whether the output has the right side's columns after the left's.
func (k JoinKind) EmitsPairs() bool { return k != SemiJoin && k != AntiJoin }

// KeepsUnmatchedLeft reports whether a left row is in the output when it has no match.
func (k JoinKind) KeepsUnmatchedLeft() bool { return k == LeftJoin || k == FullJoin || k == AntiJoin }

// KeepsUnmatchedRight is KeepsUnmatchedLeft for the other side.
func (k JoinKind) KeepsUnmatchedRight() bool { return k == RightJoin || k == FullJoin }
