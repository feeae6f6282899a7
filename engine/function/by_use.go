package function

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
	"github.com/streamsql/streamsql/engine/xslices"
)

// A value whose type nobody declared is loose: a VARIANT, or a STRING that was inferred. Each use converts
// it to the type that the use needs. No function has to know of that, since it is done before one is bound.

func isLoose(e *expr.Expr) bool { return e.Type.IsLoose() }

func involvesLoose(e *expr.Expr) bool { return isLoose(e) || e.Type.HoldsVariant() }

// sampledAs returns the kind that the sample of a loose value showed, or Null.
func sampledAs(e *expr.Expr) column.Kind {
	if !isLoose(e) || e.Type.Sample == nil {
		return column.Null
	}
	return e.Type.Sample.Kind
}

// For converts a loose value for a use that needs the given type, and returns any other as it is.
func (env Env) For(e *expr.Expr, needed column.Type) *expr.Expr {
	if isLoose(e) {
		if converted, err := env.Assign(e, needed); err == nil {
			return converted
		}
	}
	return e
}

// isUntyped reports whether a value is a VARIANT of which no sample has shown anything.
func isUntyped(e *expr.Expr) bool { return isVariant(e) && e.Type.Sample == nil }

// Orderable returns a value as a sort key: as a number, if it is loose and its sample had only numbers.
func Orderable(e *expr.Expr) *expr.Expr {
	if sampledAs(e).IsNumeric() {
		return numberOf(e, orText)
	}
	return e
}

// OrderableAsWritten is Orderable for MIN and MAX, which return the value too, so that "1.10" must not become 1.1.
func (env Env) OrderableAsWritten(e *expr.Expr) *expr.Expr {
	switch {
	case e.Type.Usual().Kind == column.Double:
		return env.For(e, column.Double.Type())
	case !isUntyped(e) && !sampledAs(e).IsNumeric():
		return e
	case isVariant(e):
		return mapText("as_written", e, e.Type, text.EncodeText)
	}
	return mapText("as_written", e, column.Variant.Type(), text.EncodeVerbatim)
}

// Number returns a loose value as a VARIANT that is a number, or as a DOUBLE if its sample was.
func (env Env) Number(e *expr.Expr) *expr.Expr {
	if sampledAs(e) == column.Double {
		return env.For(e, column.Double.Type())
	}
	return numberOf(e, onlyNumbers)
}

// Readings yields arguments with every VARIANT in them, and every loose one, converted to each likely type in turn.
// It is for a function that has refused them as they are.
func (env Env) Readings(args []*expr.Expr) iter.Seq[[]*expr.Expr] {
	return func(yield func([]*expr.Expr) bool) {
		if !slices.ContainsFunc(args, involvesLoose) {
			return
		}
		for _, guess := range []column.Kind{column.Double, column.BigInt, column.String, column.Boolean} {
			read := func(t column.Type) column.Type {
				if kind := t.Usual().Kind; kind == column.Boolean || kind == column.Date {
					return t.Usual()
				}
				return guess.Type()
			}
			s := &builder{Env: env}
			converted := xslices.Map(args, func(e *expr.Expr) *expr.Expr {
				if isLoose(e) {
					return s.coerce(e, read(e.Type))
				}
				return s.coerce(e, e.Type.ReplaceVariants(read))
			})
			if s.err == nil && !yield(converted) {
				return
			}
		}
	}
}

// callLoosely binds a call with loose arguments in the first way that its function takes.
func (s *builder) callLoosely(f *Function, args []*expr.Expr) *expr.Expr {
	if len(args) == 1 && takesNumberOrTime(f) {
		if e := s.callOnNumberOrTime(f, args[0]); e != nil {
			return e
		}
	}
	asGiven, byUse := &builder{Env: s.Env}, &builder{Env: s.Env}
	if e := asGiven.callAsGiven(f, args); asGiven.err == nil {
		return e
	} else if slices.ContainsFunc(args, isOpenDate) {
		return s.callOnDates(f.Name, args)
	} else if e := byUse.callByUse(f, args); e != nil && byUse.err == nil {
		return e
	}
	for reading := range s.Readings(args) {
		converted := &builder{Env: s.Env}
		if e := converted.callAsGiven(f, reading); converted.err == nil {
			return e
		}
	}
	return s.fail("%w", cmp.Or(byUse.err, asGiven.err))
}

// takesNumberOrTime reports whether a function of one argument takes both, as those do that read an epoch.
func takesNumberOrTime(f *Function) bool {
	takes := func(t column.Type) bool {
		return slices.ContainsFunc(f.overloads(), func(o overload) bool { return o.accepts([]*expr.Expr{expr.NewColumn(0, "", t)}) })
	}
	return takes(column.BigInt.Type()) && takes(column.TimestampOf(3)) && !takes(column.Boolean.Type())
}

// callOnNumberOrTime binds such a function to the form that each value suits, or returns nil if the argument's type shows which that is.
func (s *builder) callOnNumberOrTime(f *Function, arg *expr.Expr) *expr.Expr {
	if !isUntyped(arg) && (isVariant(arg) || !sampledAs(arg).IsNumeric()) {
		return nil
	}
	onNumber := s.call(f.Name, numberOf(arg, onlyNumbers))
	if !isUntyped(arg) {
		return onNumber
	}
	onTime := s.callByUse(f, []*expr.Expr{arg})
	if _, ok := commonType(onNumber.Type, onTime.Type); !ok {
		onNumber, onTime = s.cast(s.cast(onNumber, column.String.Type()), arg.Type), s.cast(onTime, arg.Type)
	}
	isNumber := expr.NewCall("is number", column.Boolean.Type(), unary(func(v string) bool { return variant.Value(v).IsNumber() }).impl(), numberOf(arg, orAnyText))
	results := s.unify(onNumber, onTime)
	return expr.NewCase(isNumber, results[0], results[1])
}

// callByUse binds a call with a loose argument that its function does not take as it is, or returns nil.
// It prefers an overload that takes the types which the sample showed.
func (s *builder) callByUse(f *Function, args []*expr.Expr) *expr.Expr {
	asSampled := xslices.Map(args, func(e *expr.Expr) *expr.Expr {
		if isVariant(e) && e.Type.Sample != nil {
			return expr.NewColumn(0, "", *e.Type.Sample)
		}
		return e
	})
	asAnything := xslices.Map(args, func(e *expr.Expr) *expr.Expr {
		if isLoose(e) {
			return expr.Null(column.Null.Type())
		}
		return e
	})
	for _, standIns := range [][]*expr.Expr{asSampled, asAnything} {
		if i := slices.IndexFunc(f.overloads(), func(o overload) bool { return o.accepts(standIns) }); i >= 0 {
			return s.callOverload(f, f.overloads()[i], slices.Clone(args))
		}
	}
	return nil
}

func (s *builder) callOverload(f *Function, o overload, args []*expr.Expr) *expr.Expr {
	var numbers []int // the arguments that may be whole in one row and not in the next
	for i, arg := range args {
		class := o.param(i).class
		if _, fits := paramType(class, arg); fits {
			continue
		}
		if class != "NUMBER" {
			args[i] = s.For(arg, neededType(class))
		} else if args[i] = s.Number(arg); isVariant(args[i]) {
			numbers = append(numbers, i)
		}
	}
	if numbers != nil {
		return s.callOnNumbers(f.Name, args, numbers)
	}
	return s.callAsGiven(f, args)
}

// argumentTypeError says that a format needs one of the call's arguments in another type.
type argumentTypeError struct {
	error
	arg   int
	needs column.Kind
}

// convertFor converts a loose argument that a format has refused, and reports whether it did.
func (c *call) convertFor(err error) bool {
	refusal, ok := errors.AsType[argumentTypeError](err)
	if !ok || !isLoose(c.args[refusal.arg]) {
		return false
	}
	c.args[refusal.arg] = c.For(c.args[refusal.arg], refusal.needs.Type())
	return !isLoose(c.args[refusal.arg])
}

// neededType returns the type that a loose value gets as a parameter of some class.
func neededType(class string) column.Type {
	switch class {
	case "INT":
		return column.BigInt.Type()
	case "DATETIME", "TIMESTAMP":
		return column.TimestampOf(3).Finest()
	case "ARRAY":
		return column.ArrayOf(column.Variant.Type())
	case "MAP":
		return column.MapOf(column.String.Type(), column.Variant.Type())
	}
	t, _ := paramType(class, expr.Null(column.Null.Type()))
	return t
}

// byRow is the Variant of a call that callOnNumbers has made.
const byRow = "by row"

// callOnNumbers binds a function for each class of number. A row takes the form on BIGINT if all its
// numbers fit that, or else the one on DECIMAL if all are whole, or else the one on DOUBLE.
func (s *builder) callOnNumbers(name string, args []*expr.Expr, numbers []int) *expr.Expr {
	inner := slices.Clone(args)
	for i, arg := range args {
		if arg.Op != expr.Literal {
			inner[i] = expr.NewColumn(i, "", arg.Type)
		}
	}
	callOn := func(t column.Type) *expr.Expr {
		converted := slices.Clone(inner)
		for _, i := range numbers {
			converted[i] = s.cast(inner[i], t)
		}
		return s.call(name, converted...)
	}
	whole, fraction := callOn(column.BigInt.Type()), callOn(column.Double.Type())
	// DOUBLEs will do if nothing would stay exact, unless they would hide a division by zero.
	hidesError := name == "/" && (args[1].Op != expr.Literal || slices.Contains(args[1].Value.Ints, 0))
	if t := whole.Type; t.Kind == column.Double && fraction.Type.Kind == column.Double && !hidesError {
		for _, i := range numbers {
			args[i] = s.cast(args[i], t)
		}
		return s.call(name, args...)
	} else if t.Kind.IsNumeric() && !t.Equal(fraction.Type) {
		if first := args[numbers[0]].Type.Usual(); t.Kind.IsInteger() && first.Kind == column.Decimal {
			t = first
		}
		whole, fraction = s.cast(whole, column.VariantOf(t)), s.cast(fraction, column.VariantOf(t))
	}
	results := s.unify(whole, fraction)
	all := func(name string, test func(variant.Value) bool) *expr.Expr {
		holds := unary(func(v string) bool { return test(variant.Value(v)) }).impl()
		return expr.NewAnd(xslices.Map(numbers, func(i int) *expr.Expr { return expr.NewCall(name, column.Boolean.Type(), holds, inner[i]) })...)
	}
	body := expr.NewCase(all("fits", variant.Value.IsPlainInteger), results[0],
		all("is whole", func(v variant.Value) bool { return v.Class() != variant.Float }),
		s.cast(callOn(column.DecimalOf(column.MaxDecimalDigits, 0)), results[0].Type), results[1])
	call := expr.NewCall(name, body.Type, byRowKernel(results[0], body, numbers).impl(), args...)
	call.Variant, call.Zone = byRow, s.Location()
	if s.IntegerDivision {
		call.Variant += ", integer division"
	}
	return fold(call)
}

// byRowKernel computes an expression whose columns are the call's arguments, or a simpler one if some of those are all integers.
func byRowKernel(onIntegers, onAny *expr.Expr, numbers []int) perWorker {
	return func() kernel {
		simple, general := expr.Compile(onIntegers), expr.Compile(onAny)
		return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			program := general
			if xslices.Every(numbers, func(i int) bool { return variant.AllIntegers(args[i].Strings, rows) }) {
				program = simple
			}
			result, faults := program.EvalWithin(c, &column.Chunk{Columns: args, Len: out.Len}, rows)
			out.Scatter(rows, result, rows)
			for _, fault := range faults {
				c.Fail(fault.Row, fault.Err)
			}
		}
	}
}

// commonLoose is commonType for a loose type and any other. The other decides, except that a fraction must not be lost to an exact number.
func commonLoose(loose, other column.Type) (column.Type, bool) {
	switch usual := other.Usual(); {
	case other.Kind == column.Null, other.Kind == column.Variant && other.Sample == nil:
		return loose, true
	case other.Kind == column.Variant && loose.Sample == nil:
		return other, true
	case other.Kind == column.Variant, other.Kind.IsInteger(), other.Kind == column.Decimal, other.Kind == column.Date && loose.Usual().Kind == column.Date:
		if common, ok := commonType(loose.Usual(), usual); ok && common.Kind != column.String {
			return column.VariantOf(common), true
		} else if other.Kind == column.Variant {
			return column.Variant.Type(), true
		}
		return column.VariantOf(usual), true
	case other.Kind.IsTimestamp():
		return other.Finest(), true
	}
	return other, readsVariants(other)
}

// compareLoose converts the loose ones among values that are to be compared.
func (s *builder) compareLoose(exprs []*expr.Expr) []*expr.Expr {
	isText := func(e *expr.Expr) bool { return e.Type.Kind == column.String }
	mayBeText := func(e *expr.Expr) bool { return isText(e) || isUntyped(e) }
	likelyNumber := func(e *expr.Expr) bool { return isVariant(e) && e.Type.Usual().Kind.IsNumeric() }
	convert := func(e *expr.Expr) *expr.Expr { return e }
	switch {
	case !slices.ContainsFunc(exprs, isLoose):
	case slices.ContainsFunc(exprs, isOpenDate) && !xslices.Every(exprs, isOpenDate):
		return s.datesAs(dateWithTime(), exprs)
	case slices.ContainsFunc(exprs, isNumber) && xslices.Every(xslices.Filter(exprs, isNumber), comparesAsDouble):
		convert = func(e *expr.Expr) *expr.Expr { return s.For(e, column.Double.Type()) }
	case slices.ContainsFunc(exprs, isNumber):
		convert = looseAsNumber
	case slices.ContainsFunc(exprs, likelyNumber) && slices.ContainsFunc(exprs, mayBeText): // so that 200 equals '200'
		convert = func(e *expr.Expr) *expr.Expr {
			if isText(e) || isVariant(e) {
				return numberOf(e, orAnyText)
			}
			return e
		}
	case isUntyped(exprs[0]) && xslices.Every(exprs[1:], spellsTime), len(exprs) == 2 && isUntyped(exprs[1]) && spellsTime(exprs[0]):
		convert = s.meaningOf
	}
	return xslices.Map(exprs, convert)
}

func spellsTime(e *expr.Expr) bool {
	if !isStringLiteral(e) {
		return false
	}
	_, ok := text.ParseMoment(e.Value.Strings[0])
	return ok
}

// orderKeys returns the two sides of < or the like. If both are loose and one is a VARIANT, they compare by what they spell.
func (env Env) orderKeys(a, b *expr.Expr) (*expr.Expr, *expr.Expr) {
	if isLoose(a) && isLoose(b) && (isVariant(a) || isVariant(b)) && !isOpenDate(a) && !isOpenDate(b) {
		return env.meaningOf(a), env.meaningOf(b)
	}
	return a, b
}

func isNumber(e *expr.Expr) bool { return e.Type.Kind.IsNumeric() }

func looseAsNumber(e *expr.Expr) *expr.Expr {
	if isLoose(e) {
		return numberOf(e, onlyNumbers)
	}
	return e
}

// comparesAsDouble reports whether comparing a number with any other as DOUBLEs gives the true answer.
func comparesAsDouble(e *expr.Expr) bool {
	const exactInDouble, exactDigits = 1 << 53, 15
	switch e.Type.Kind {
	case column.BigInt:
		return e.Op == expr.Literal && math.Abs(float64(e.Value.Ints[0])) < exactInDouble
	case column.Decimal:
		return e.Type.Precision <= exactDigits
	}
	return true
}

// integerKeys returns the two sides of an equality, with a loose one as an integer if the other is a column of integers. That
// one can then be a table's key. A number that no BIGINT holds becomes the least one, which no key is expected to be.
func integerKeys(a, b *expr.Expr) (*expr.Expr, *expr.Expr) {
	if isLoose(b) && !isLoose(a) {
		b, a = integerKeys(b, a)
	} else if isLoose(a) && b.Type.Kind.IsInteger() && b.Op != expr.Literal {
		key := unary(func(s string) int64 {
			if v := variant.Value(s); v.IsPlainInteger() {
				return v.Int()
			}
			return math.MinInt64
		}).impl()
		key.Total = true
		a = expr.NewCall("integer key", column.BigInt.Type(), key, numberOf(a, onlyNumbers))
	}
	return a, b
}
