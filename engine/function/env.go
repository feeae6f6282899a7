package function

import (
	"cmp"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// Env holds the settings that change what a function means. Its zero value is the default.
type Env struct {
	// Zone gives a TIMESTAMP_LTZ its wall clock. Nil means UTC.
	Zone *time.Location
	// IntegerDivision makes / truncate when both sides are integers.
	IntegerDivision bool
	// Legacy is set for a job that the first release began, whose state depends on what that release made of
	// a bare DECIMAL or a mistaken date pattern. Those keep their meaning, and Legacy is given a warning for each.
	Legacy func(warning string)
}

// Call applies the named function or operator, converting the arguments as it requires.
// A call of constants becomes a constant, unless it fails: its branch may never be taken.
func (env Env) Call(name string, args ...*expr.Expr) (*expr.Expr, error) {
	s := &builder{Env: env}
	return s.finish(s.call(name, args...))
}

// Cast converts e to a type.
func (env Env) Cast(e *expr.Expr, to column.Type) (*expr.Expr, error) {
	s := &builder{Env: env}
	return s.finish(s.cast(e, to))
}

// TryCast is Cast, but gives NULL for a value that cannot be converted.
func (env Env) TryCast(e *expr.Expr, to column.Type) (*expr.Expr, error) {
	s := &builder{Env: env}
	return s.finish(s.tryCast(e, to))
}

// Assign converts e to the type of the column that it is inserted into, if that needs no CAST.
func (env Env) Assign(e *expr.Expr, to column.Type) (*expr.Expr, error) {
	s := &builder{Env: env}
	return s.finish(s.assign(e, to))
}

// Unify converts the expressions to the narrowest type that holds them all.
func (env Env) Unify(exprs ...*expr.Expr) ([]*expr.Expr, error) {
	s := &builder{Env: env}
	exprs = s.unify(exprs...)
	if s.err != nil {
		return nil, s.err
	}
	return exprs, nil
}

// UnifyColumns is Unify for the branches of a union. It leaves a VARIANT's values as they are, so that a branch means the same beside any other.
func (env Env) UnifyColumns(exprs ...*expr.Expr) ([]*expr.Expr, error) {
	s := &builder{Env: env}
	exprs = s.coerceAll(exprs, s.typeOfAll(exprs))
	return exprs, s.err
}

// Field selects a field of a ROW.
func Field(e *expr.Expr, index int) *expr.Expr {
	pick := kernel(func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		out.Scatter(rows, args[0].Children[index], rows)
	})
	field := expr.NewCall("field", e.Type.Fields[index].Type, pick.impl(), e, intConst(int64(index)))
	field.Impl.Total = true
	return fold(field)
}

// Location returns Zone, or UTC in place of nil.
func (env Env) Location() *time.Location { return cmp.Or(env.Zone, time.UTC) }
