package function

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

func logicFunctions() []*Function {
	const terms, test = "a BOOLEAN, more BOOLEAN... -> BOOLEAN", "x BOOLEAN -> BOOLEAN"
	coalesce := bindFunc(func(c *call) *expr.Expr { return expr.NewCoalesce(c.args...) })
	return []*Function{{
		Name: "and", Signature: terms, bind: bindFunc(func(c *call) *expr.Expr { return expr.NewAnd(c.args...) }),
		Doc:     "FALSE if any term is FALSE, else NULL if any is NULL, else TRUE.",
		Example: "FALSE AND NULL", Want: "FALSE",
	}, {
		Name: "or", Signature: terms, bind: bindFunc(func(c *call) *expr.Expr { return expr.NewOr(c.args...) }),
		Doc:     "TRUE if any term is TRUE, else NULL if any is NULL, else FALSE.",
		Example: "TRUE OR NULL", Want: "TRUE",
	}, {
		Name: "not", Signature: test, bind: total(kernel(logicalNot)),
		Doc:     "The opposite of x, or NULL if x is NULL.",
		Example: "NOT TRUE", Want: "FALSE",
	}, {
		Name: "is null", Signature: "x ANY -> BOOLEAN", bind: total(seeingNulls(kernel(isNull))),
		Doc:     "Whether x is NULL.",
		Example: "'' IS NULL", Want: "FALSE",
	}, {
		Name: "is true", Signature: test, bind: total(isBool(true)),
		Doc:     "Whether x is TRUE. The result is never NULL.",
		Example: "(1 = NULL) IS TRUE", Want: "FALSE",
	}, {
		Name: "is false", Signature: test, bind: total(isBool(false)),
		Doc:     "Whether x is FALSE. The result is never NULL.",
		Example: "(1 = 2) IS FALSE", Want: "TRUE",
	}, {
		Name: "coalesce", Signature: "first T, more T... -> T", bind: coalesce,
		Doc:     "The first argument that is not NULL. Later ones are not computed.",
		Example: "COALESCE(NULL, 2, 3)", Want: "2",
	}, {
		Name: "ifnull", Aliases: []string{"nvl"}, Signature: "x T, otherwise T -> T", bind: coalesce,
		Doc:     "x, or the other value if x is NULL.",
		Example: "IFNULL(NULL, '-')", Want: "-",
	}, {
		Name: "if", Signature: "condition BOOLEAN, then T, otherwise T -> T",
		Doc:     "One value if the condition is TRUE, and the other if it is FALSE or NULL.",
		Example: "IF(5 > 3, 'yes', 'no')", Want: "yes",
		bind: bindFunc(func(c *call) *expr.Expr { return expr.NewCase(c.args...) }),
	}, {
		Name: "nullif", Signature: "x ANY, unwanted ANY -> ANY",
		Doc:     "x, or NULL if it equals the other value.",
		Example: "NULLIF(5, 5)", Want: "NULL",
		bind: bindFunc(func(c *call) *expr.Expr { return expr.NewCase(c.call("=", c.args...), expr.Null(c.result), c.args[0]) }),
	}, {
		Name: "typeof", Signature: "x ANY -> STRING",
		Doc:     "The name of x's type.",
		Example: "TYPEOF(1.50)", Want: "DECIMAL(3, 2)",
		bind: bindFunc(func(c *call) *expr.Expr { return stringConst(c.args[0].Type.String()) }),
	}}
}

func isNull(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	for _, row := range rows {
		out.Bools[row] = args[0].IsNull(int(row))
	}
}

func isBool(want bool) bindFunc {
	return seeingNulls(kernel(func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		for _, row := range rows {
			out.Bools[row] = args[0].Bools[row] == want && !args[0].IsNull(int(row))
		}
	}))
}

func logicalNot(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	flags, result := args[0].Bools, out.Bools
	for _, row := range rows {
		result[row] = !flags[row]
	}
}
