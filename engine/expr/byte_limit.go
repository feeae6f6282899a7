package expr

import (
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// ErrByteLimit is the fault of the rows that a call of WithByteLimit has not computed.
var ErrByteLimit = errors.New("the values that it computes at once pass the limit; compute shorter ones")

// WithByteLimit returns a call that computes a few rows at a time, and fails the rest once the
// program's results for the chunk pass a limit. Nothing else can stop a kernel while it fills the memory.
func WithByteLimit(call *Expr, limit int) *Expr {
	const rowsAtOnce = 8
	limited, impl := *call, *call.Impl
	limited.Impl, impl.New = &impl, func() Kernel {
		kernel := call.Impl.New()
		return func(c *Context, args []*column.Vector, rows []int32, out *column.Vector) {
			for some := range slices.Chunk(rows, rowsAtOnce) {
				if c.Arena.Kept()+c.elementBytes > limit {
					Failing(ErrByteLimit)(c, args, some, out)
					continue
				}
				before := out.ElementBytes()
				kernel(c, args, some, out)
				c.elementBytes += out.ElementBytes() - before
			}
		}
	}
	return &limited
}
