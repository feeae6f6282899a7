package function

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
	"github.com/streamsql/streamsql/engine/xslices"
)

// An open date is a VARIANT whose sample had dates. Later values may have a time of day, so it is
// computed with as a timestamp, and a result is a date again if it falls on midnight.

func isOpenDate(e *expr.Expr) bool { return isVariant(e) && sampledAs(e) == column.Date }

// datesAs converts the open dates among some values.
func (s *builder) datesAs(t column.Type, exprs []*expr.Expr) []*expr.Expr {
	return xslices.Map(exprs, func(e *expr.Expr) *expr.Expr {
		if isOpenDate(e) {
			return s.coerce(e, t)
		}
		return e
	})
}

func dateWithTime() column.Type { return column.TimestampOf(0).Finest() }

// callOnDates binds a call that has open dates. If it has no like form for
// timestamps, as d + 1 has not, it takes only values with no time of day.
func (s *builder) callOnDates(name string, args []*expr.Expr) *expr.Expr {
	onDates, timed := s.call(name, s.datesAs(column.Date.Type(), args)...), &builder{Env: s.Env}
	onTimes := timed.call(name, timed.datesAs(dateWithTime(), args)...)
	switch t := onDates.Type; {
	case s.err != nil || timed.err != nil || t.Kind.IsNested():
	case t.Kind == column.Date && onTimes.Type.Kind == column.Timestamp:
		return s.cast(onTimes, column.VariantOf(t))
	case t.Kind == onTimes.Type.Kind:
		return s.unify(onDates, onTimes)[1]
	}
	return onDates
}

// dateKeys is integerKeys for an open date and a column of dates.
func dateKeys(a, b *expr.Expr) (*expr.Expr, *expr.Expr) {
	if isOpenDate(b) && !isOpenDate(a) {
		b, a = dateKeys(b, a)
	} else if isOpenDate(a) && b.Type.Kind == column.Date && b.Op != expr.Literal {
		key := unary(func(s string) int64 {
			if midnight, ok := variant.Value(s).Midnight(); ok {
				return dayOf(midnight)
			}
			return noDate
		}).impl()
		key.Total = true
		a = expr.NewCall("date key", b.Type, key, a)
	}
	return a, b
}

// noDate is 0001-01-01 less a day, which no key is expected to be.
const noDate = -719163

// toOpenDate casts a DATE or a TIMESTAMP.
func toOpenDate(from column.Kind) kernel {
	if from == column.Date {
		return encoding(func(dst []byte, days int64) []byte { return text.EncodeDate(dst, days*text.Day) })
	}
	return encoding(text.EncodeDate)
}
