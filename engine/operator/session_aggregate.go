package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
)

// SessionAggregate is a Session of append-only input, grouped by its partition and bounds.
// It keeps accumulators for each session in place of rows, and frees them as Retention says.
// The output has the partition's columns, window_start, window_end and window_time, then the calls.
type SessionAggregate struct {
	Session
	Calls []aggregate.Call
}

// NewSessionAggregate returns the operator that spec describes.
func NewSessionAggregate(spec SessionAggregate) engine.Operator { return nil }
