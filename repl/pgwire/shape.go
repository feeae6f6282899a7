package pgwire

import (
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
)

// Many clients write a key's value into the text of each query. A lookup that comes so is prepared for them, by its shape:
// its text with a parameter for each whole number or plain string that stands alone to the right of an = in its WHERE.

const (
	maxShapes     = 64
	maxShapeBytes = 2 << 10
)

// shapeOf returns a query's shape and those values. The shape is empty if there are none.
func shapeOf(text string) (shape string, values []*expr.Expr) {
	if len(text) > maxShapeBytes || strings.Contains(text, "$") {
		return "", nil
	}
	var spelled []byte
	var previous string
	var candidate *expr.Expr
	copied, start, end, inWhere := 0, 0, 0, false
	settle := func(next string) {
		if candidate != nil && (next == "" || next == ";" || strings.EqualFold(next, "and") || strings.EqualFold(next, "limit")) {
			values = append(values, candidate)
			spelled = strconv.AppendInt(append(append(spelled, text[copied:start]...), " $"...), int64(len(values)), 10)
			spelled, copied = append(spelled, ' '), end
		}
		candidate = nil
	}
	for offset, lexeme := range parser.Lexemes(text) {
		if settle(lexeme); inWhere && previous == "=" {
			candidate, start, end = plainLiteral(lexeme), offset, offset+len(lexeme)
		}
		previous, inWhere = lexeme, inWhere || strings.EqualFold(lexeme, "where")
	}
	if settle(""); values == nil {
		return "", nil
	}
	spelled = append(append(spelled, text[copied:]...), " --"...)
	for _, v := range values { // their types are part of it
		spelled = append(spelled, v.Type.Kind.String()...)
	}
	return string(spelled), values
}

func plainLiteral(lexeme string) *expr.Expr {
	if n, err := strconv.ParseInt(lexeme, 10, 64); err == nil {
		return expr.Const(column.BigInt.Type(), n)
	} else if len(lexeme) >= 2 && lexeme[0] == '\'' && strings.IndexByte(lexeme[1:], '\'') == len(lexeme)-2 {
		return expr.Const(column.String.Type(), lexeme[1:len(lexeme)-1])
	}
	return nil
}

// byShape returns the portal of a query whose shape has been prepared, and otherwise nil.
func (c *conn) byShape(text string) *portal {
	if len(c.shapes) == 0 {
		return nil
	}
	shape, values := shapeOf(text)
	st := c.shapes[shape]
	switch {
	case st == nil:
	case !st.prepared.IsLookup():
		delete(c.shapes, shape)
	case c.admits(st.command) == nil:
		if query, err := st.prepared.Bind(values); err == nil {
			return &portal{command: st.command, query: query}
		}
	}
	return nil
}

// noteShape prepares the shape of a text of some statements, if it is one lookup both as it is and with parameters.
func (c *conn) noteShape(text string, statements int, p *portal) {
	if statements > 1 || p.kind != selectRows || !p.query.IsLookup() {
		return
	}
	shape, values := shapeOf(text)
	if _, tried := c.shapes[shape]; tried || shape == "" {
		return
	} else if c.shapes == nil || len(c.shapes) == maxShapes {
		c.shapes = map[string]*statement{}
	}
	c.shapes[shape] = nil
	commands, err := parseCommands(shape)
	if err != nil {
		return
	}
	st := c.prepare(commands[0], xslices.Map(values, func(v *expr.Expr) uint32 { return pgtypes.OID(v.Type) }))
	if fields, _ := st.prepared.Fields(); st.prepared.IsLookup() && column.RowOf(fields...).Equal(column.RowOf(p.query.Fields...)) {
		c.shapes[shape] = st
	}
}
