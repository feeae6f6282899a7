package format

import (
	"errors"

	"github.com/streamsql/streamsql/engine/column"
)

// ErrRemoval is an encoder's error for a removal that its format cannot express.
var ErrRemoval = errors.New("this format cannot remove a row; write an updating result as debezium-json")

// AppendLines appends a line for each time that a row of c is added.
func AppendLines(dst []byte, c *column.Chunk, appendRow func(dst []byte, c *column.Chunk, row int) []byte) ([]byte, error) {
	for row := range c.Len {
		weight := c.Weight(row)
		if weight < 0 {
			return dst, ErrRemoval
		}
		for range weight {
			dst = append(appendRow(dst, c, row), '\n')
		}
	}
	return dst, nil
}
