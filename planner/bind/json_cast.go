package bind

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/parser/ast"
)

// jsonCast binds a cast to JSON or JSON[], whose values are strings. It returns nil for a cast to any other type.
func (b *Binder) jsonCast(e *ast.Cast, x *expr.Expr) (result *expr.Expr) {
	isText := x.Type.Kind == column.String
	switch to := e.Type; {
	case to.Kind == ast.JSONType && isText:
		result = b.call(e, "json", x)
	case to.Kind == ast.JSONType:
		result = b.call(e, "to_jsonb", x)
	case to.Kind == ast.ArrayType && to.Elem.Kind == ast.JSONType:
		result = b.call(e, "json_extract", x, expr.Const(column.String.Type(), "$[*]"))
	default:
		return nil
	}
	if e.Try {
		return b.call(e, "try", result)
	}
	return result
}
