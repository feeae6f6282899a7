package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Session emits sessions(old+Δ) - sessions(old) around the changes to each partition or, with
// a Frontier, a session's rows once, when it is past the session's end. That also frees them.
// A session is rows that follow one another within Gap, and ends Gap after its last. The output has
// the input's columns, then window_start, window_end and window_time, in the time column's type.
type Session struct {
	Input     []column.Type
	Partition []int
	Time      int
	Gap       int64
	// Retention's Frontier is the time column's, and holds for window_end too.
	Retention
}

// NewSession returns the operator that spec describes.
func NewSession(spec Session) engine.Operator { return nil }
