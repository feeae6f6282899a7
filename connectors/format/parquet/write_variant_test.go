package parquet

import (
	"slices"
	"strings"
	"testing"

	ft "github.com/streamsql/streamsql/connectors/format/formattest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

func TestVariantsTakeTheNarrowestTypeOfTheirFile(t *testing.T) {
	for _, c := range []struct {
		sample       column.Kind
		groups       string // values as JSON, with | between row groups
		stored, want string
	}{
		{column.BigInt, "1 null | 9007199254740993", "BIGINT", "1 null 9007199254740993"},
		{column.BigInt, "20 null 21 | 22 | 20.5", "DOUBLE", "20.0 null 21.0 22.0 20.5"},
		{column.BigInt, "9007199254740993 | 0.5", "STRING", `"9007199254740993" "0.5"`},
		{column.Null, "null | 9 10 | 1.5 | -", "STRING", `null "9" "10" "1.5" "-"`},
		{column.Null, "null | true", "BOOLEAN", "null true"},
		{column.Boolean, "true false true | [1]", "STRING", `"true" "false" "true" "[1]"`},
	} {
		for _, copies := range []int{1, 30_000} { // which make a dictionary, and several pages
			var groups [][]*column.Chunk
			typ := column.VariantOf(c.sample.Type())
			for group := range strings.SplitSeq(c.groups, "|") {
				chunk := column.NewChunk([]column.Type{column.ArrayOf(typ)})
				chunk.Reset(len(strings.Fields(group)))
				for row, json := range strings.Fields(group) {
					elements := chunk.Columns[0].Children[0]
					chunk.Columns[0].Spans[row] = column.Span{Start: int32(row), End: int32(elements.Extend() + 1)}
					switch json {
					case "null":
						elements.SetNull(row)
					case "-":
						elements.Strings[row] = string(variant.AppendText(nil, json))
					default:
						elements.Strings[row] = string(text.EncodeJSON(nil, json))
					}
				}
				groups = append(groups, slices.Repeat([]*column.Chunk{chunk}, copies))
			}
			var want []string
			values := strings.Fields(c.want)
			for _, group := range groups {
				for range copies {
					for _, value := range values[:group[0].Len] {
						want = append(want, "["+value+"]")
					}
				}
				values = values[group[0].Len:]
			}
			st.Must(written(ft.Schema("c", column.ArrayOf(typ)), "snappy", groups...)).ExpectOwn(t, "c ARRAY<"+c.stored+">", want...)
		}
	}
}
