package materialize

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
)

// NewNoteCheck returns an operator that makes a bad record of each change in an engine.ChangeLog that has a note.
// It is for a table's history, which goes through no Replica.
func NewNoteCheck(row []column.Type) engine.Operator {
	truncated := errors.New("the table has been truncated or read again, which its history cannot follow; " +
		"join it as it is now, without FOR SYSTEM_TIME AS OF")
	return operator.NewFilter(append(slices.Clip(row), column.Bytes.Type()), func(b *engine.Batch, in *column.Chunk, rows []int32) ([]int32, error) {
		for i, note := range in.Columns[len(row)].Strings[:in.Len] {
			cause := errHistoryLacksValue
			if in.Weight(i) < 0 {
				cause = truncated
			}
			if note == "" {
				rows = append(rows, int32(i))
			} else if err := b.Rejects.Bad(engine.RecordOf(in, i), cause); err != nil {
				return nil, err
			}
		}
		return rows, nil
	})
}
