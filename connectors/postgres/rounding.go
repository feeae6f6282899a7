package postgres

import (
	"fmt"
	"sync"

	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine/column"
)

// plainDecimal is the type of a numeric, and of a declared DECIMAL, that has no precision. It is Flink CDC's too.
var plainDecimal = column.DecimalOf(column.MaxDecimalDigits, 18)

// roundingOf says what becomes of a numeric that has more digits after the point than a column's type. It is rounded, and the
// user is told once, only if they chose that scale. If they did not, or two rows could come to share a key, it is a bad record.
func roundingOf(f column.Field, isKey bool, label string, notify func(string)) pgoutput.Rounding {
	t := f.Type
	for t.Kind == column.Array {
		t = t.Fields[0].Type
	}
	var told sync.Once
	return func(number string) error {
		if isKey {
			return fmt.Errorf("%.60s has more than %d digits after the point, and a key cannot be rounded; declare the column as STRING", number, t.Scale)
		} else if t.Equal(plainDecimal) {
			return fmt.Errorf("%.60s has more than %d digits after the point; declare the column as STRING to keep them all, "+
				"or as DOUBLE or a DECIMAL of another scale to round them", number, t.Scale)
		}
		told.Do(func() {
			notify(fmt.Sprintf("%s: column %s has values with more than %d digits after the point, which are rounded to fit %s",
				label, column.QuoteName(f.Name), t.Scale, t))
		})
		return nil
	}
}
