package fieldname

import (
	"testing"

	"github.com/streamsql/streamsql/engine/column"
)

func TestFindPrefersTheExactName(t *testing.T) {
	fields := []column.Field{{Name: "id"}, {Name: "ID"}}
	for name, want := range map[string]int{"id": 0, "ID": 1, "Id": 0, "other": -1} {
		if got := Find(fields, name); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}
