package expr

import (
	"math/rand/v2"

	"github.com/streamsql/streamsql/engine/column"
)

// Kernel computes out[row] from args[…][row] for each of rows, which are in ascending order.
//
// A kernel may be called again for other rows of the same chunk. So it must leave the other rows of out alone, and append
// the elements of an ARRAY or MAP to out's children. out already has the chunk's length, and no NULLs at the given rows. A
// string result may share its bytes with an argument, or be built in c.Arena.
type Kernel func(c *Context, args []*column.Vector, rows []int32, out *column.Vector)

// Context is what a kernel may use besides its arguments.
type Context struct {
	Arena column.Arena // is reset for each chunk
	Now   int64        // the batch's time, in microseconds since 1970
	Rand  *rand.Rand   // is seeded from the batch, so that a replay draws the same

	args   []*Expr
	faults []Fault
	// elementBytes counts the lists of the calls of WithByteLimit, for each chunk.
	elementBytes int
}

// IsConstant reports whether an argument of the call is the same for all rows of all chunks.
func (c *Context) IsConstant(arg int) bool { return c.args[arg].Op == Literal }

// Fault is the error of one row, such as a division by zero.
type Fault struct {
	Row int32
	Err error
}

// Fail records an error for one row; the other rows go on. err outlives the chunk, so it must not point into its strings.
func (c *Context) Fail(row int32, err error) { c.faults = append(c.faults, Fault{row, err}) }

// Failing returns a kernel that fails every row with err.
func Failing(err error) Kernel {
	return func(c *Context, _ []*column.Vector, rows []int32, _ *column.Vector) {
		for _, row := range rows {
			c.Fail(row, err)
		}
	}
}
