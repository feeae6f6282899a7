package format

import (
	"encoding/base64"
	"fmt"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// NewParser is text.NewParser for one decoder. Formats hold BYTES as base64.
func NewParser(t column.Type, zone *time.Location, arena *column.Arena) text.Parser {
	if t.Kind.IsTimestamp() {
		return text.NewSeriesParser(t, zone)
	}
	if t.Kind != column.Bytes {
		return text.NewParser(t, zone)
	}
	return func(v *column.Vector, row int, s string) error {
		decoded, err := base64.StdEncoding.AppendDecode(arena.Tail(), column.AsBytes(s))
		if err != nil {
			return fmt.Errorf("%s is not base64, as BYTES must be", text.Quote(s))
		}
		v.Strings[row] = arena.Keep(decoded)
		return nil
	}
}
