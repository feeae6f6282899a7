package render

import (
	"iter"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/tw"
	"github.com/tidwall/gjson"
)

// mostGained bounds the columns that a table gains, since records may have endless keys.
const mostGained = 200

// restOf yields the fields of a row that came in a column.Rest.
func (f frame) restOf(rows rowValues, row int) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		for _, rest := range rows.columns[f.named:] {
			if rest.IsNull(row) {
				continue
			}
			for key, value := range gjson.Parse(rest.Strings[row]).ForEach {
				if key.Str != "" && !yield(key.Str, value) {
					return
				}
			}
		}
	}
}

// cells spells some rows, with a cell for each field that the table has gained.
func (v *viewport) cells(rows rowValues) [][]string {
	cells := make([][]string, rows.len)
	fill := func(r int) {
		cells[r] = append(cells[r], slices.Repeat([]string{"NULL"}, len(v.frame.names)-len(cells[r]))...)
	}
	for r := range cells {
		for i := range v.frame.named {
			cells[r] = append(cells[r], rows.cell(r, i, v.rounds))
		}
		for name, value := range v.frame.restOf(rows, r) {
			if i, ok := v.gain(name, value.Type == gjson.Number); ok && value.Type != gjson.Null {
				fill(r)
				cells[r][i] = cellOf([]byte(value.String()))
			}
		}
	}
	for r := range cells {
		fill(r)
	}
	return cells
}

// gain returns the column of a field, which it adds if there is room.
func (v *viewport) gain(name string, number bool) (column int, ok bool) {
	if column, ok = v.gained[name]; ok || len(v.gained) == mostGained {
		return column, ok
	} else if v.gained == nil {
		v.gained = map[string]int{}
	}
	align := tw.AlignLeft
	if number {
		align = tw.AlignRight
	}
	v.gained[strings.Clone(name)] = len(v.frame.names)
	v.frame.names, v.frame.aligns = append(slices.Clip(v.frame.names), Escape(name)), append(slices.Clip(v.frame.aligns), align)
	return v.gained[name], true
}
