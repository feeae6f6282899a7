package generate

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

const mostRowBytes = 64 << 20

var (
	rowsPerSecond = option.Int(option.Spec{Name: "rows-per-second", Default: "10000", Doc: "Rows per second. A finite table runs as fast as possible unless you set this."}, 1, 1e9)
	numberOfRows  = option.Int(option.Spec{Name: "number-of-rows", Doc: "How many rows to produce. Without it, the table ends only if a sequence does."}, 0, math.MaxInt64)

	kind      = option.Enum(option.Spec{Name: "fields.#.kind", Default: "random", Doc: "How the field's values are made."}, "random", "sequence")
	minimum   = option.Text(option.Spec{Name: "fields.#.min", Doc: "The smallest random number. For an interval, it is in milliseconds or months."})
	maximum   = option.Text(option.Spec{Name: "fields.#.max", Doc: "The largest random number, in the same unit."})
	length    = option.Int(option.Spec{Name: "fields.#.length", Doc: "The length of a string (100 unless given), or of an array or map (3)."}, 0, mostRowBytes)
	varLength = option.Bool(option.Spec{Name: "fields.#.var-len", Default: "false", Doc: "Whether a string's length is random, up to `length`."})
	start     = option.Int(option.Spec{Name: "fields.#.start", Doc: "A sequence's first value."}, math.MinInt64, math.MaxInt64)
	end       = option.Int(option.Spec{Name: "fields.#.end", Doc: "A sequence's last value. The table ends there."}, math.MinInt64, math.MaxInt64)
	maxPast   = option.Duration(option.Spec{Name: "fields.#.max-past", Default: "0", Doc: "How far a timestamp may lie before the batch's time."})
	nullRate  = option.Float(option.Spec{Name: "fields.#.null-rate", Default: "0", Doc: "The share of values that are NULL."}, 0, 1)
)

// Datagen declares Flink's datagen connector.
func Datagen() connectors.Connector {
	return connectors.Connector{Name: "datagen", New: newDatagen, Options: []option.Spec{
		rowsPerSecond.Spec, numberOfRows.Spec, kind.Spec, minimum.Spec, maximum.Spec,
		length.Spec, varLength.Spec, start.Spec, end.Spec, maxPast.Spec, nullRate.Spec,
	}, Identity: connectors.Identity{numberOfRows.Name: connectors.Extent, start.Name: connectors.Extent, end.Name: connectors.Extent}}
}

func newDatagen(req connectors.Request) (connectors.Table, error) {
	values, err := option.Bind(req.Owner, Datagen().Options, req.Options)
	if err != nil {
		return connectors.Table{}, err
	}
	b := build(req, values)
	if err := b.check(); err != nil {
		return connectors.Table{}, err
	}
	t := &table{label: req.Table, columns: req.Columns, rows: b.rows, rowBytes: max(1, int64(b.rowBytes)), now: req.Now}
	for _, c := range req.Columns {
		t.repeatable = append(t.repeatable, kind.For(c.Name).Of(values) == "sequence")
	}
	t.newFillers = func() []filler { return build(req, values).fillers }
	if numberOfRows.In(values) {
		t.rows = min(t.rows, numberOfRows.Of(values))
	}
	if t.rows == unbounded || rowsPerSecond.In(values) {
		t.rate = float64(rowsPerSecond.Of(values))
	}
	return connectors.Table{Reader: func() (engine.Table, error) { return t, nil }}, nil
}

// builder makes the fillers of a table's columns from its options.
type builder struct {
	values  option.Values
	zone    *time.Location
	fillers []filler

	rows     int64 // in the shortest sequence
	rowBytes float64
	asked    []string // the options that some field takes
	err      error    // the first
}

// field is a column, or a part of one that options name as column.part.
type field struct {
	path string
	column.Type
	each float64 // how many values of it a row has
}

func build(req connectors.Request, values option.Values) *builder {
	b := &builder{values: values, zone: req.Zone, rows: unbounded}
	for _, c := range req.Columns {
		b.fillers = append(b.fillers, b.filler(field{c.Name, c.Type, 1}))
	}
	return b
}

// ask returns a field's option, and notes that the field takes it.
func ask[T any](b *builder, o option.Option[T], f field) option.Option[T] {
	o = o.For(f.path)
	b.asked = append(b.asked, o.Name)
	return o
}

func (b *builder) fail(o option.Spec, format string, args ...any) {
	if b.err == nil {
		b.err = o.Errorf(b.values, format, args...)
	}
}

// check refuses options that would have no effect, and rows that are too large.
func (b *builder) check() error {
	if b.err != nil {
		return b.err
	}
	for _, given := range b.values.Keyed() {
		if slices.Contains(b.asked, given.Name) {
			continue
		}
		cause := fmt.Sprintf("the table has no field %q", given.Key)
		if slices.Contains(b.asked, kind.For(given.Key).Name) {
			cause = "it does not suit that field's type and kind"
		}
		return &option.Error{Name: given.Name, Known: b.asked, Message: fmt.Sprintf("option %q has no effect: %s", given.Name, cause)}
	}
	if b.rowBytes > mostRowBytes {
		return fmt.Errorf("a row would be larger than the limit of %d MiB; give its fields a smaller length", mostRowBytes>>20)
	}
	return nil
}

func (b *builder) filler(f field) filler {
	b.rowBytes += 8 * f.each
	if ask(b, kind, f).Of(b.values) == "sequence" {
		return b.sequence(f)
	}
	fill, share := b.random(f), ask(b, nullRate, f).Of(b.values)
	if share == 0 {
		return fill
	}
	return func(v *column.Vector, r *fillContext) {
		fill(v, r)
		for row := range v.Len {
			if r.random.Float64() < share {
				v.SetNull(row)
			}
		}
	}
}
