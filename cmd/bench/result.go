//go:build unix

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine/text"
)

// row is the values of a result's row, in the order of its columns.
type row []cell

// cell is a value, freed of how an engine spells it. Numbers and times have a number; the rest have JSON text.
type cell struct {
	number float64
	json   string
}

// parseResult reads JSON Lines.
func parseResult(output string) (rows []row) {
	for line := range strings.Lines(output) {
		var r row
		for _, value := range gjson.Parse(line).ForEach {
			if n, err := strconv.ParseFloat(value.String(), 64); err == nil && !math.IsNaN(n) { // DuckDB quotes its wide numbers
				r = append(r, cell{number: n})
			} else if t, ok := text.ParseMoment(value.Str); ok {
				r = append(r, cell{number: float64(t.Instant(nil))})
			} else if value.IsBool() { // which DuckDB quotes too
				r = append(r, cell{json: strconv.Quote(value.Raw)})
			} else {
				r = append(r, cell{json: value.Raw})
			}
		}
		if len(r) > 0 { // DuckDB prints a lone brace for no rows
			rows = append(rows, r)
		}
	}
	return rows
}

// compareResults sorts two results, and describes their first difference. It returns nil if they are equal as multisets.
func compareResults(got, want []row) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	}
	order := func(a, b row) int { return slices.CompareFunc(a, b, compareCells) }
	slices.SortFunc(got, order)
	slices.SortFunc(want, order)
	for i := range got {
		if order(got[i], want[i]) != 0 {
			return fmt.Errorf("got %v, want %v", got[i], want[i])
		}
	}
	return nil
}

// compareCells lets fractions differ in their last digits: the engines add floats in different
// orders, and the mean of a DECIMAL has six decimals here but is a DOUBLE in DuckDB.
func compareCells(a, b cell) int {
	whole := a.number == math.Trunc(a.number) && b.number == math.Trunc(b.number)
	if !whole && math.Abs(a.number-b.number) <= max(0.6e-6, 1e-9*math.Abs(b.number)) {
		return 0
	}
	return cmp.Or(strings.Compare(a.json, b.json), cmp.Compare(a.number, b.number))
}

func (c cell) String() string { return cmp.Or(c.json, strconv.FormatFloat(c.number, 'f', -1, 64)) }
