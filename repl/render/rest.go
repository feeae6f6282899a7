package render

import (
	"slices"

	"github.com/olekukonko/tablewriter/tw"
	"github.com/tidwall/gjson"
)

// mostGained bounds the columns that a table gains, since records may have endless keys.
const mostGained = 200

// spreadRest replaces the last cells of some rows, which each hold a column.Rest, by a cell for each field that the table has gained.
func (v *viewport) spreadRest(rows [][]string) {
	if v.frame.rests == 0 {
		return
	}
	own := len(v.frame.names) - len(v.gained)
	values := make([]map[int]string, len(rows))
	for r, row := range rows {
		values[r] = map[int]string{}
		for _, rest := range row[own:] {
			for key, value := range gjson.Parse(rest).ForEach {
				if i, ok := v.gain(key.Str, value.Type == gjson.Number); ok && value.Type != gjson.Null {
					values[r][i] = Escape(value.String())
				}
			}
		}
	}
	for r, row := range rows {
		rows[r] = append(row[:own:own], slices.Repeat([]string{"NULL"}, len(v.gained))...)
		for i, value := range values[r] {
			rows[r][i] = value
		}
	}
}

// gain returns the column of a field, which it adds if there is room.
func (v *viewport) gain(name string, number bool) (column int, ok bool) {
	if column, ok = v.gained[name]; ok || name == "" || len(v.gained) == mostGained {
		return column, ok
	} else if v.gained == nil {
		v.gained = map[string]int{}
	}
	align := tw.AlignLeft
	if number {
		align = tw.AlignRight
	}
	v.gained[name] = len(v.frame.names)
	v.frame.names, v.frame.aligns = append(slices.Clip(v.frame.names), Escape(name)), append(slices.Clip(v.frame.aligns), align)
	return v.gained[name], true
}
