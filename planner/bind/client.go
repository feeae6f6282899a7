package bind

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
)

// ErrSecret is the cause of an error at a value from the environment, in a function or a column that a Client has used.
var ErrSecret = errors.New("this uses a value from the server's environment, which only its owner may read")

// Client is what binding needs for a statement from the network.
type Client struct {
	// Types has that of each parameter. Binding fills in those of kind Null from the way that they are used, where that tells.
	Types []column.Type
	// Values has a literal for each parameter. If it is nil during binding, each parameter becomes a call that reads it later.
	Values []*expr.Expr
	// Function returns a further function that has a name and takes so many arguments, or nil. It hides no other.
	Function func(name string, args int) *ast.CreateFunction
	// MaxChunkBytes bounds the strings and lists that the statement's calls compute for one chunk.
	MaxChunkBytes int
	// NeedsValues is set by binding if the plan depends on the parameters' values. Text that is
	// compared with a DATE, for example, is read as a TIMESTAMP if it has a time.
	NeedsValues bool

	untyped     map[*expr.Expr]int // the index of each use of a parameter that has no type yet
	foldedBytes int
}

// ForClient has the binder take parameters, and refuse secrets.
func (b *Binder) ForClient(c *Client) *Binder {
	b.client, c.untyped, c.foldedBytes = c, map[*expr.Expr]int{}, 0
	return b
}

func (b *Binder) parameter(p *ast.Parameter) *expr.Expr {
	c := b.client
	if c.Values != nil {
		return c.Values[p.Index]
	} else if c.Types[p.Index].Kind != column.Null {
		return c.placeholder(p.Index, c.Types[p.Index])
	}
	e := c.placeholder(p.Index, column.String.Type())
	c.untyped[e] = p.Index
	return e
}

func (c *Client) placeholder(index int, t column.Type) *expr.Expr {
	read := func(_ *expr.Context, _ []*column.Vector, rows []int32, out *column.Vector) {
		for _, row := range rows {
			out.Set(int(row), c.Values[index].Value, 0)
		}
	}
	e := expr.NewCall("parameter", t, &expr.Impl{New: func() expr.Kernel { return read }, Total: true, Volatility: expr.PerBatch})
	e.Variant = strconv.Itoa(index)
	return e
}

func (c *Client) isUntyped(e *expr.Expr) bool {
	_, untyped := c.untyped[e]
	return untyped
}

// typedAs returns e or, if that is a parameter with no type yet, the parameter with the given one.
func (c *Client) typedAs(e *expr.Expr, t column.Type) *expr.Expr {
	if c == nil || !c.isUntyped(e) {
		return e
	}
	c.Types[c.untyped[e]] = parameterType(t)
	return c.placeholder(c.untyped[e], parameterType(t))
}

// alike gives the parameters among some values the type of the first other one.
func (c *Client) alike(values []*expr.Expr) []*expr.Expr {
	if t, ok := c.typeAmong(values); ok {
		return xslices.Map(values, func(e *expr.Expr) *expr.Expr { return c.typedAs(e, t) })
	}
	return values
}

func (c *Client) typeAmong(values []*expr.Expr) (_ column.Type, ok bool) {
	if c != nil && slices.ContainsFunc(values, c.isUntyped) {
		if i := slices.IndexFunc(values, func(e *expr.Expr) bool { return !c.isUntyped(e) && e.Type.Kind != column.Null }); i >= 0 {
			return values[i].Type, true
		}
	}
	return column.Type{}, false
}

// parameterType returns the type for a parameter that stands beside a value of another: the same, without its limits.
func parameterType(t column.Type) column.Type {
	const bigIntDigits = 19
	inferred := t.Kind == column.Variant
	switch t = t.Usual(); {
	case t.Kind.IsInteger() && inferred: // the column may yet get a fraction
		return column.DecimalOf(bigIntDigits, 0)
	case t.Kind.IsInteger():
		return column.BigInt.Type()
	case t.Kind == column.Time, t.Kind.IsTimestamp():
		return column.Type{Kind: t.Kind, Precision: column.MaxFractionDigits}
	case t.Kind == column.Array && !t.Fields[0].Type.Kind.IsNested():
		return column.ArrayOf(parameterType(t.Fields[0].Type))
	case t.Kind == column.String, t.Kind.IsNested():
		return column.String.Type()
	}
	return t
}

// peerFunctions are those whose arguments usually have one type.
var peerFunctions = []string{
	"=", "<>", "<", "<=", ">", ">=", "in", "between", "between symmetric", "is distinct from",
	"+", "-", "*", "/", "%", "div", "coalesce", "ifnull", "nullif", "greatest", "least",
}

// typedArgs gives the parameters among a call's arguments the first likely type that its function takes.
func (b *Binder) typedArgs(name string, args []*expr.Expr) []*expr.Expr {
	c := b.client
	if c == nil || !slices.ContainsFunc(args, c.isUntyped) {
		return args
	}
	var likely []column.Type
	switch peer, ok := c.typeAmong(args); {
	case !ok:
	case name == "-" && peer.Kind.IsTimestamp() && c.isUntyped(args[1]):
		likely = append(likely, column.Interval.Type())
	case slices.Contains(peerFunctions, name):
		likely = append(likely, peer)
	case name == "any of", name == "all of":
		likely = append(likely, column.ArrayOf(peer))
		fallthrough
	case peer.Kind == column.Array:
		likely = append(likely, column.TypesOf(peer.Fields)...)
	}
	if _, err := b.env.Call(name, args...); err == nil && likely == nil {
		return args // as text, unless another use has more to say
	}
	for _, t := range append(likely, column.BigInt.Type(), column.Double.Type(), column.Interval.Type(), column.TimestampLTZ.Type(), column.Boolean.Type()) {
		before := slices.Clone(c.Types)
		typed := xslices.Map(args, func(e *expr.Expr) *expr.Expr { return c.typedAs(e, t) })
		if _, err := b.env.Call(name, typed...); err == nil {
			return typed
		}
		copy(c.Types, before)
	}
	return args
}

// noteCall sets NeedsValues if a call takes a parameter that is text together with a value that is not.
func (c *Client) noteCall(name string, args []*expr.Expr) {
	isText := func(e *expr.Expr) bool { return e.Type.Kind == column.String }
	if c != nil && slices.Contains(peerFunctions, name) && !xslices.Every(args, isText) {
		c.NeedsValues = c.NeedsValues || slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.IsCall("parameter") && isText(e) })
	}
}

// rowCount returns a parameter of LIMIT or OFFSET. While it has no value, any will do to find the result's columns.
func (b *Binder) rowCount(p *ast.Parameter, ifNull int64) int64 {
	value := b.client.typedAs(b.parameter(p), column.BigInt.Type())
	switch {
	case value.Op != expr.Literal:
		return UnknownRows
	case value.IsNull():
		return ifNull
	}
	value = evaluate(p, b.cast(p, value, column.BigInt.Type()))
	if value.Value.Ints[0] < 0 {
		fail(p, "the number of rows must not be negative")
	}
	return value.Value.Ints[0]
}

// UnknownRows is the Count or Offset of a plan.Limit that a parameter is yet to give.
const UnknownRows = 1 << 61

// bounded returns a call that stops the query once its results for one chunk pass MaxChunkBytes.
func (c *Client) bounded(at ast.Node, e *expr.Expr) *expr.Expr {
	switch {
	case c == nil || e.Type.Kind.Layout() < column.Strings:
	case e.Op == expr.Call:
		return expr.WithByteLimit(e, c.MaxChunkBytes)
	case e.Op == expr.Literal:
		if c.foldedBytes += e.Value.Bytes(1); c.foldedBytes > c.MaxChunkBytes {
			check(at, fmt.Errorf("its constants are too large: %w", expr.ErrByteLimit))
		}
	}
	return e
}

// clientFunction returns the Client's function for a call, or nil.
func (b *Binder) clientFunction(name string, args int) *ast.CreateFunction {
	if b.client == nil {
		return nil
	}
	return b.client.Function(name, args)
}

// scalarTable returns a client's call of a scalar function in FROM as PostgreSQL takes it: a table of one value, named by the alias.
func (b *Binder) scalarTable(a *ast.Aliased, lateral *scope) (_ relation, ok bool) {
	f, ok := a.Input.(*ast.TableFunc)
	if !ok || b.client == nil || !isScalar(f) {
		return relation{}, false
	}
	call := &ast.Call{Span: f.Span, Name: strings.ToLower(f.Name.Name), NameSpan: f.Name.Span, Args: xslices.Map(f.Args, func(arg ast.TableArg) ast.Expr { return arg.Expr })}
	value := &ast.Select{Span: f.Span, Items: []ast.SelectItem{{Span: f.Span, Expr: call, Alias: a.Alias}}}
	return b.query(&ast.Query{Span: f.Span, Body: value}, lateral).asTable(), true
}

func isScalar(f *ast.TableFunc) bool {
	name := strings.ToLower(f.Name.Name)
	_, ok := function.Lookup(name)
	return ok && !isSeries(name) && xslices.Every(f.Args, func(arg ast.TableArg) bool { return arg.Expr != nil && arg.Name.Name == "" })
}
