package function

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

func bindWidthBucket(c *call) *expr.Expr {
	numbers := c.unify(c.args[:3]...)
	if numbers[0].Type.Kind != column.Decimal {
		numbers = c.coerceAll(numbers, column.Double.Type())
	}
	// Decimals are read without their point, so that 0.3 is exactly three tenths of 1.0.
	read := func(v *column.Vector, row int) float64 {
		if v.Type.Kind == column.Decimal {
			return DecimalToFloat(v.Decimals[row], 0)
		}
		return v.Floats[row]
	}
	return eachRow(func(args []*column.Vector, row int, out *column.Vector) (err error) {
		out.Ints[row], err = widthBucket(read(args[0], row), read(args[1], row), read(args[2], row), args[3].Ints[row])
		return err
	}).bind(c.withArgs(append(numbers, c.args[3])...))
}

func widthBucket(x, from, to float64, count int64) (int64, error) {
	switch {
	case count < 1 || count >= math.MaxInt32:
		return 0, fmt.Errorf("WIDTH_BUCKET cannot make %d buckets; give a positive INT", count)
	case from == to || !isFinite(to-from) || math.IsNaN(x):
		return 0, errors.New("WIDTH_BUCKET needs a number, and two different finite bounds; use CASE to leave other rows out")
	case from > to:
		x, from, to = -x, -from, -to
	}
	if x < from {
		return 0, nil
	} else if x >= to {
		return count + 1, nil
	}
	bucket := float64(count) * (x - from) / (to - from) // multiplying first keeps whole numbers exact
	if !isFinite(bucket) {
		bucket = float64(count) * ((x - from) / (to - from))
	}
	return min(int64(bucket)+1, count), nil
}

// bindBucketAmong binds WIDTH_BUCKET with an array of lower bounds.
func bindBucketAmong(c *call) *expr.Expr {
	if !c.args[1].Type.Fields[0].Type.Kind.IsNumeric() {
		return c.mismatch()
	}
	return eachRow(func(args []*column.Vector, row int, out *column.Vector) error {
		bounds, span := args[1].Children[0], args[1].Spans[row]
		for i := span.Start; len(bounds.Nulls) > 0 && i < span.End; i++ {
			if bounds.IsNull(int(i)) {
				return errors.New("a bound of WIDTH_BUCKET is NULL; remove it from the array")
			}
		}
		out.Ints[row] = int64(sort.Search(span.Len(), func(i int) bool { return bounds.Floats[int(span.Start)+i] > args[0].Floats[row] }))
		return nil
	}).bind(c.withArgs(c.args[0], c.cast(c.args[1], column.ArrayOf(column.Double.Type()))))
}
