// Package generate makes rows up: a count for generate(), and random values for Flink's datagen.
package generate

import (
	"errors"
	"math"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

const unbounded = math.MaxInt64

var (
	rate = option.Float(option.Spec{Name: "rate", Doc: "Rows per second. The default is as fast as possible."}, 1e-6, 1e9)
	rows = option.Int(option.Spec{Name: "rows", Doc: "How many rows to produce. Without it, the table is endless."}, 0, math.MaxInt64)
)

// Connector declares generate().
func Connector() connectors.Connector {
	return connectors.Connector{
		Function: "generate", Options: []option.Spec{rate.Spec, rows.Spec},
		Positional: []string{rate.Name, rows.Name}, Identity: connectors.Identity{rows.Name: connectors.Extent}, New: newCount,
	}
}

func newCount(req connectors.Request) (connectors.Table, error) {
	if len(req.Columns) > 0 {
		return connectors.Table{}, errors.New("generate() always has the columns n and ts; for others, create a table with 'connector' = 'datagen'")
	}
	values, err := option.Bind(req.Owner, Connector().Options, req.Options)
	if err != nil {
		return connectors.Table{}, err
	}
	t := &table{label: "generate", rate: rate.Of(values), rows: unbounded, rowBytes: 16, now: req.Now}
	t.repeatable, t.once = []bool{true, t.rate > 0}, req.Once
	if rows.In(values) {
		t.rows = rows.Of(values)
	}
	t.columns = []column.Field{
		{Name: "n", Type: column.BigInt.Type()},
		{Name: "ts", Type: column.Type{Kind: column.TimestampLTZ, Precision: 3}},
	}
	t.newFillers = func() []filler { return []filler{fillCount, t.fillTime} }
	return connectors.Table{Reader: func() (engine.Table, error) { return t, nil }}, nil
}

func fillCount(v *column.Vector, r *fillContext) {
	for i := range v.Ints {
		v.Ints[i] = r.first + int64(i)
	}
}

// fillTime gives each row the time when it was due, which at full speed is its batch's.
func (t *table) fillTime(v *column.Vector, r *fillContext) {
	for i := range v.Ints {
		at := r.now
		if t.rate > 0 && r.pace.Rate > 0 {
			at = r.pace.timeOf(r.first + int64(i))
		}
		v.Ints[i] = text.Truncate(at, v.Type.Precision)
	}
}
