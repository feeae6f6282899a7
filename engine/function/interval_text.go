package function

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// IntervalSpelled returns the type of the interval that a string literal spells, if e is one.
func IntervalSpelled(e *expr.Expr) (column.Type, bool) {
	if isStringLiteral(e) {
		for _, kind := range [...]column.Kind{column.Interval, column.MonthInterval} {
			if _, err := text.ParseInterval(e.Value.Strings[0], kind); err == nil {
				return kind.Type(), true
			}
		}
	}
	return column.Type{}, false
}

func textToInterval(kind column.Kind) kernel {
	return fallible1(func(s string) (int64, error) {
		length, err := text.ParseInterval(s, kind)
		if err != nil {
			return 0, castError{err}
		}
		return length, nil
	})
}
