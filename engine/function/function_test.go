package function

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

func must(t testing.TB) func(*expr.Expr, error) *expr.Expr {
	return func(e *expr.Expr, err error) *expr.Expr {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
}

func TestDeclarations(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range All() {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if seen[name] || name != strings.ToLower(name) {
				t.Errorf("%q is declared twice, or not in lower case", name)
			}
			seen[name] = true
		}
		if binders, ok := f.bind.(byOverload); ok && len(binders) != len(f.Signatures()) {
			t.Errorf("%s has %d binders for %d overloads", f.Name, len(binders), len(f.Signatures()))
		}
		if f.Doc == "" || f.Example == "" {
			t.Errorf("%s lacks its doc or its example", f.Name)
		}
	}
}

// The planner finds time bounds and join keys by these shapes.
func TestOperatorsStayPlain(t *testing.T) {
	var env Env
	ts, fine := expr.NewColumn(0, "ts", column.TimestampOf(3)), expr.NewColumn(1, "fine", column.TimestampOf(6))
	now := must(t)(env.Call("current_timestamp"))
	between := must(t)(env.Call("between", ts, fine, now))
	if terms := between.Terms(expr.And); len(terms) != 2 || !terms[0].IsCall(">=") || !terms[1].IsCall("<=") ||
		!slices.Equal(terms[0].Args, []*expr.Expr{ts, fine}) || !terms[1].Args[1].IsCall("now") {
		t.Errorf("BETWEEN is %+v", between)
	}
	if later := must(t)(env.Call("+", expr.Const(column.Interval.Type(), millisecond), ts)); !later.IsCall("+") || later.Args[0] != ts || !later.Type.Equal(ts.Type) {
		t.Errorf("an interval plus a time is %+v", later)
	}
}

func TestFoldingKeepsASecretHidden(t *testing.T) {
	secret := stringConst("hunter2")
	secret.Name = "${env:TOKEN}"
	if got := must(t)(Env{}.Call("upper", secret)); got.Op != expr.Literal || got.Name != secret.Name {
		t.Errorf("got %+v", got)
	}
}

func TestALargeCollectionIsNotFolded(t *testing.T) {
	if got := must(t)(Env{}.Call("array_range", intConst(maxFoldedElements))); got.Op != expr.Call {
		t.Errorf("got a constant of %d elements", got.Value.Children[0].Len)
	}
}

func TestAssign(t *testing.T) {
	of := func(t column.Type) *expr.Expr { return expr.NewColumn(0, "c", t) }
	for _, c := range []struct {
		from    *expr.Expr
		to      column.Type
		allowed bool
	}{
		{of(column.Double.Type()), column.Int.Type(), true},
		{of(column.ArrayOf(column.Int.Type())), column.ArrayOf(column.Double.Type()), true},
		{of(column.Date.Type()), column.TimestampOf(3), true},
		{stringConst("2026-03-01"), column.Date.Type(), true},
		{expr.Null(column.Null.Type()), column.Date.Type(), true},
		{stringConst("soon"), column.Date.Type(), false},
		{of(column.TimestampOf(3)), column.Date.Type(), false},
		{of(column.String.Type()), column.Int.Type(), false},
		{of(column.Int.Type()), column.String.Type(), false},
		{of(column.Int.Type()), column.Null.Type(), false},
	} {
		if e, err := (Env{}).Assign(c.from, c.to); (err == nil) != c.allowed || err == nil && !e.Type.Equal(c.to) {
			t.Errorf("%s to %s: %v", c.from.Type, c.to, err)
		}
	}
}

const sampleRows = 24

// samples returns a column of each type, with NULLs and extreme values in random rows.
func samples(t *testing.T, r *rand.Rand) *column.Chunk {
	texts := column.VectorOf(column.String.Type(), "", "a", "é,b=1,", "\xff\x80", "12", "2026-03-01 08:00:00", `{"a":[1]}`, "$.a", "(a|)*", "%d_", "UTC", "yyyy")
	ints := column.VectorOf[int64](column.Int.Type(), 0, 1, -1, 2, 7, math.MaxInt32, math.MinInt32)
	nines, _ := column.Pow10(38).Add(column.Int128Of(-1))
	flat := []*column.Vector{
		texts, ints,
		column.VectorOf(column.Boolean.Type(), true, false),
		column.VectorOf[int64](column.TinyInt.Type(), 0, 3, 127, -128),
		column.VectorOf[int64](column.BigInt.Type(), 0, 1, -3, math.MaxInt64, math.MinInt64),
		column.VectorOf(column.Double.Type(), 0, -1.5, 1e300, 5e-324, math.NaN(), math.Inf(-1)),
		column.VectorOf(column.Float.Type(), 0, 0.5, math.MaxFloat32),
		column.VectorOf(column.DecimalOf(5, 2), column.Int128{}, column.Int128Of(150), column.Int128Of(-99999)),
		column.VectorOf(column.DecimalOf(38, 38), column.Int128Of(1), nines, nines.Neg()),
		column.VectorOf(column.Bytes.Type(), "", "\xfe\xff\xd8"),
		column.VectorOf(column.Date.Type(), 0, -1, dayOf(firstTimestamp), dayOf(lastTimestamp)),
		column.VectorOf[int64](column.Time.Type(), 0, 86399e6),
		column.VectorOf(column.TimestampOf(6), -1, firstTimestamp, lastTimestamp),
		column.VectorOf[int64](column.Type{Kind: column.TimestampLTZ, Precision: 3}, 0, 1793512800e6),
		column.VectorOf[int64](column.Interval.Type(), 0, 1, -3600e6, math.MinInt64),
		column.VectorOf[int64](column.MonthInterval.Type(), 1, -13, math.MaxInt64),
	}
	chunk := &column.Chunk{Len: sampleRows}
	add := func(values *column.Vector, pick func(row int) int) *expr.Expr {
		v := column.NewVector(values.Type, sampleRows)
		for row := range sampleRows {
			if v.Set(row, values, pick(row)); r.IntN(6) == 0 {
				v.SetNull(row)
			}
		}
		chunk.Columns = append(chunk.Columns, v)
		return expr.NewColumn(len(chunk.Columns)-1, "", v.Type)
	}
	var columns []*expr.Expr
	for _, values := range flat {
		columns = append(columns, add(values, func(int) int { return r.IntN(values.Len) }))
	}
	s := &builder{}
	text, n, small := columns[0], columns[1], columns[3]
	for _, e := range []*expr.Expr{
		s.call("split", text, stringConst(",")), s.call("array", n, small, n), s.call("array", s.call("array", small)),
		s.call("map", text, n, stringConst("a"), small), s.call("row", n, s.call("array", text)),
	} {
		p := expr.Compile(must(t)(s.finish(e)))
		p.Load(chunk)
		add(p.Eval(0, column.AllRows(sampleRows)), func(row int) int { return row })
	}
	return chunk
}

// evaluateInTurns computes the odd rows and then the even ones, as the branches of a CASE may.
func evaluateInTurns(e *expr.Expr, chunk *column.Chunk) []string {
	var odd, even []int32
	for row := int32(0); row < sampleRows; row += 2 {
		even, odd = append(even, row), append(odd, row+1)
	}
	p := expr.Compile(e, e)
	p.Load(chunk)
	p.Eval(0, even) // leaves values behind, for the next chunk to overwrite
	p.Load(chunk)
	p.Eval(0, odd)
	v, shown := p.Eval(1, even), make([]string, sampleRows)
	for row := range shown {
		shown[row] = summary(v, int32(row))
	}
	for _, fault := range p.Faults() {
		shown[fault.Row] = "error"
	}
	return shown
}

// summary is formatValue, but gives only the length of a long series, which would take seconds to write out.
func summary(v *column.Vector, row int32) string {
	if v.Type.Kind == column.Array && !v.IsNull(int(row)) && v.Spans[row].Len() > column.ChunkRows {
		return fmt.Sprint(v.Spans[row].Len(), " elements")
	}
	return formatValue(v, row)
}

// evaluateAlone computes one row in a chunk of its own.
func evaluateAlone(e *expr.Expr, chunk *column.Chunk, row int32) string {
	alone := column.NewChunk(chunk.Types())
	alone.Gather(chunk, []int32{row})
	p := expr.Compile(e)
	p.Load(alone)
	if v := p.Eval(0, column.AllRows(1)); len(p.Faults()) == 0 {
		return summary(v, 0)
	}
	return "error"
}

func checkRowsAreIndependent(t *testing.T, label string, e *expr.Expr, chunk *column.Chunk) {
	t.Helper()
	for row, got := range evaluateInTurns(e, chunk) {
		if want := evaluateAlone(e, chunk, int32(row)); got != want && e.Volatility() != expr.PerRow {
			t.Fatalf("%s, row %d: %s among others, but %s alone", label, row, got, want)
		}
	}
}

// Every overload of every function, over awkward values, neither panics nor lets one row affect another.
func TestEveryOverloadOverColumns(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	chunk := samples(t, r)
	pool := argumentPool(chunk)
	env := Env{Zone: time.FixedZone("", -5*3600)}
	for _, f := range All() {
		for _, form := range f.overloads() {
			bound := 0
			for try := 0; try < 2000 && bound < 12; try++ {
				args := randomArguments(r, form, pool)
				if e, err := env.Call(f.Name, args...); err == nil {
					checkRowsAreIndependent(t, fmt.Sprint(f.Name, typesOf(args)), e, chunk)
					bound++
				}
			}
			if bound == 0 {
				t.Errorf("%s%s accepted nothing", f.Name, form.text)
			}
		}
	}
}

func argumentPool(chunk *column.Chunk) []*expr.Expr {
	pool := []*expr.Expr{expr.Null(column.Null.Type()), intConst(3), intConst(256), expr.Const(column.Interval.Type(), week), expr.Const(column.TimestampOf(0), monday)}
	for _, word := range strings.Fields("month hour null error without array , $.a a*(b)? QUERY UTF-16 Asia/Tokyo 10.0.0.0/8 %s i = like desc sum EXPR$0") {
		pool = append(pool, stringConst(word))
	}
	for i, v := range chunk.Columns {
		pool = append(pool, expr.NewColumn(i, "", v.Type), expr.NewColumn(i, "", v.Type))
	}
	s, captured := &builder{}, expr.NewColumn(1, "", column.Int.Type())
	params := []*expr.Expr{ownParam(0, "x", captured.Type), ownParam(1, "y", captured.Type)}
	pool = append(pool, stringConst("nulls first"), s.call("array", stringConst("a")),
		Lambda(params, s.call("+", s.call("div", params[0], captured), params[1])), Lambda(params[:1], s.call("<", params[0], captured)))
	return pool
}

// The planner replaces a column by the expression that computes it. If that makes a call equal
// to one that was written with the expression, only one is computed, so they must agree.
func TestEqualCallsHaveEqualValues(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	chunk, env := samples(t, r), Env{}
	marked := must(t)(env.Call("json", stringConst("[7]")))
	pool := append(argumentPool(chunk), slices.Repeat([]*expr.Expr{marked, stringConst("null")}, 8)...)
	for _, f := range All() {
		for _, form := range f.overloads() {
			for try, compared := 0, 0; try < 200 && compared < 8; try++ {
				args := randomArguments(r, form, pool)
				written, err := env.Call(f.Name, args...)
				if err != nil || len(args) == 0 {
					continue
				}
				at := r.IntN(len(args))
				replaced, stand := args[at], expr.NewColumn(-1, "", args[at].Type)
				args[at] = stand
				inlined, err := env.Call(f.Name, args...)
				if err != nil || replaced.Op == expr.Column {
					continue
				}
				inlined = inlined.Rewrite(func(e *expr.Expr) *expr.Expr {
					if e == stand {
						return replaced
					}
					return e
				})
				if compared++; inlined.Equal(written) && !slices.Equal(evaluateInTurns(inlined, chunk), evaluateInTurns(written, chunk)) {
					t.Errorf("%s%v depends on how argument %d was written", f.Name, typesOf(args), at+1)
				}
			}
		}
	}
}

// A kernel may keep a setting only if its expression shows that, or unequal calls would be computed once.
func TestCallsUnderOtherSettingsAreUnequalOrAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	chunk, other := samples(t, r), Env{Zone: time.FixedZone("-05:30", -5*3600-1800), IntegerDivision: true}
	check := func(label string, bind func(Env) (*expr.Expr, error)) {
		a, errA := bind(Env{})
		b, errB := bind(other)
		if errA == nil && errB == nil && a.Equal(b) && !slices.Equal(evaluateInTurns(a, chunk), evaluateInTurns(b, chunk)) {
			t.Errorf("%s depends on a setting that its expression does not show", label)
		}
	}
	pool := argumentPool(chunk)
	for _, f := range All() {
		for _, form := range f.overloads() {
			for range 20 {
				args := randomArguments(r, form, pool)
				check(fmt.Sprint(f.Name, typesOf(args)), func(env Env) (*expr.Expr, error) { return env.Call(f.Name, args...) })
			}
		}
	}
	for _, arg := range slices.DeleteFunc(pool, func(e *expr.Expr) bool { return e.Lambda != nil }) {
		for _, to := range chunk.Types() {
			check(fmt.Sprint(arg.Type, " to ", to), func(env Env) (*expr.Expr, error) { return env.Cast(arg, to) })
		}
	}
}

func TestTheTwoZerosAreNotOneConstant(t *testing.T) {
	if double := column.Double.Type(); expr.Const(double, 0.0).Equal(expr.Const(double, math.Copysign(0, -1))) {
		t.Error("1 / 0.0 and 1 / -0.0 would be computed once")
	}
}

func typesOf(args []*expr.Expr) (types []column.Type) {
	for _, arg := range args {
		types = append(types, arg.Type)
	}
	return types
}

func randomArguments(r *rand.Rand, f overload, pool []*expr.Expr) (args []*expr.Expr) {
	for _, p := range f.params {
		if p.defaultText != "" && r.IntN(3) == 0 {
			break
		}
		fitting := slices.DeleteFunc(slices.Clone(pool), func(e *expr.Expr) bool {
			_, ok := paramType(p.class, e)
			return !ok
		})
		count := 1
		if p.repeats {
			count = r.IntN(3)
		}
		for range count {
			args = append(args, fitting[r.IntN(len(fitting))])
		}
	}
	return args
}

func TestEveryCastOverColumns(t *testing.T) {
	chunk := samples(t, rand.New(rand.NewPCG(5, 6)))
	text := column.String.Type()
	targets := append(chunk.Types(), column.MapOf(text, text), column.RowOf(column.Field{Type: text}, column.Field{Type: column.ArrayOf(column.Int.Type())}))
	for i, v := range chunk.Columns {
		for _, to := range targets {
			for _, cast := range []func(*expr.Expr, column.Type) (*expr.Expr, error){Env{}.Cast, Env{}.TryCast} {
				if e, err := cast(expr.NewColumn(i, "", v.Type), to); err == nil {
					checkRowsAreIndependent(t, fmt.Sprint(v.Type, " to ", to), e, chunk)
				}
			}
		}
	}
}
