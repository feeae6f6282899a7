package connectors

import (
	"strconv"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// AppendRow appends a row as Flink prints one: [a, 1, null].
func AppendRow(dst []byte, columns []*column.Vector, row int, zone *time.Location) []byte {
	dst = append(dst, '[')
	for i, v := range columns {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		switch {
		case v.IsNull(row):
			dst = append(dst, "null"...)
		case v.Type.Kind == column.Boolean:
			dst = strconv.AppendBool(dst, v.Bools[row])
		default:
			dst = text.Append(dst, v, row, zone)
		}
	}
	return append(dst, ']')
}
