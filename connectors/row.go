package connectors

import (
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
		if v.IsNull(row) {
			dst = append(dst, "null"...)
		} else {
			dst = text.Append(dst, v, row, zone)
		}
	}
	return append(dst, ']')
}
