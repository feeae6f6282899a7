// Package fieldname matches a name with a column, or with a field of a ROW.
package fieldname

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

// Find returns the index of the field with a name, or else of one that has it in another letter case, or -1.
func Find(fields []column.Field, name string) int {
	if i := slices.IndexFunc(fields, func(f column.Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f column.Field) bool { return strings.EqualFold(f.Name, name) })
}
