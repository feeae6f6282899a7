// Package typed is what Parquet and Avro share: their logical types, and the matching and conversion of a file's columns to a table's.
package typed

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Column is a column of a file.
type Column struct {
	column.Field
	// Unreadable says why the column has no SQL type. Only a query that reads it fails.
	Unreadable error
}

// Fields returns the columns' names and types. An unreadable column is shown as BYTES.
func Fields(columns []Column) []column.Field {
	fields := make([]column.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.Field
		if c.Unreadable != nil {
			fields[i].Type = column.Bytes.Type()
		}
	}
	return fields
}

// Absent stands for the index of a column or field that a file lacks.
const Absent = -1

// match returns, for each wanted field, the index of the stored one of its name.
// Letter case counts only where it tells fields apart.
func match(wanted, stored []column.Field) []int {
	exact, folded := map[string]int{}, map[string]int{}
	for i, f := range slices.Backward(stored) {
		exact[f.Name] = i
	}
	unclaimed := maps.Clone(exact)
	for _, f := range wanted {
		delete(unclaimed, f.Name)
	}
	for _, f := range slices.Backward(stored) {
		if i, ok := unclaimed[f.Name]; ok {
			folded[strings.ToLower(f.Name)] = i
		}
	}
	found := make([]int, len(wanted))
	for i, f := range wanted {
		at, ok := exact[f.Name]
		if !ok {
			at, ok = folded[strings.ToLower(f.Name)]
			delete(folded, strings.ToLower(f.Name))
		}
		found[i] = at
		if !ok {
			found[i] = Absent
		}
	}
	return found
}

// FindMissing returns the path of the first declared column, or field within one, that the stored ones lack, and the names
// that they have in its place. The path is nil if there is none.
func FindMissing(declared, stored []column.Field) (path, known []string) {
	for i, at := range match(declared, stored) {
		if at == Absent {
			return []string{declared[i].Name}, xslices.Map(stored, func(f column.Field) string { return f.Name })
		} else if path, known = findMissingWithin(declared[i].Type, stored[at].Type); path != nil {
			return slices.Insert(path, 0, declared[i].Name), known
		}
	}
	return nil, nil
}

func findMissingWithin(declared, stored column.Type) (path, known []string) {
	if declared.Kind == column.Row && stored.Kind == column.Row {
		return FindMissing(declared.Fields, stored.Fields)
	}
	for i := 0; i < len(declared.Fields) && declared.Kind == stored.Kind && path == nil; i++ {
		path, known = findMissingWithin(declared.Fields[i].Type, stored.Fields[i].Type)
	}
	return path, known
}

// Binding says how one file's columns become those that a query wants.
type Binding struct {
	// Read gives the indexes of the file's columns that have to be decoded.
	Read []int

	stored []Column
	wanted []column.Field
	from   []int // for each wanted column, an index of Read, or Absent
	zone   *time.Location
}

// Bind matches columns by name, or says which one cannot be read as it is declared.
func Bind(s format.Schema, stored []Column) (*Binding, error) {
	b := &Binding{stored: stored, zone: s.Zone}
	found := match(s.Columns, Fields(stored))
	known := make([]bool, len(stored))
	for _, at := range found {
		if at != Absent {
			known[at] = true
		}
	}
	for at, c := range stored {
		if !known[at] {
			s.ReportUnknown(c.Name)
		}
	}
	for _, i := range s.Wanted {
		want, from := s.Columns[i], Absent
		if at := found[i]; at != Absent {
			err := stored[at].Unreadable
			if err == nil {
				err = checkConversion(stored[at].Type, want.Type)
			}
			if err != nil {
				return nil, format.InColumn(want.Name, err)
			}
			from, b.Read = len(b.Read), append(b.Read, at)
		}
		b.wanted, b.from = append(b.wanted, want), append(b.from, from)
	}
	return b, nil
}

// Source returns the index of the file's column for a wanted one, or Absent, and whether its values need no conversion.
func (b *Binding) Source(wanted int) (index int, unchanged bool) {
	if b.from[wanted] == Absent {
		return Absent, false
	}
	index = b.Read[b.from[wanted]]
	return index, sameRepresentation(b.stored[index].Type, b.wanted[wanted].Type, b.zone)
}

// Converts reports whether some wanted column has other values than it is stored with, which may not fit.
func (b *Binding) Converts() bool {
	for wanted, field := range b.wanted {
		if at, unchanged := b.Source(wanted); at != Absent && !unchanged && !b.stored[at].Type.Equal(field.Type) {
			return true
		}
	}
	return false
}

// Convert returns stored values of a flat column as the wanted type, or nil if one does not fit.
func (b *Binding) Convert(wanted int, stored *column.Vector) *column.Vector {
	fits := true
	converted := newConverter(stored.Type, b.wanted[wanted].Type, b.zone)(stored, func(int, error) { fits = false })
	if !fits {
		return nil
	}
	return converted
}

// BindInUTC is Bind for a format that stores a TIMESTAMP as if it were an instant in UTC, as Flink does in Avro. A stored
// instant that is declared as TIMESTAMP is therefore read in UTC, whatever the session's time zone.
func BindInUTC(s format.Schema, stored []Column) (*Binding, error) {
	stored = slices.Clone(stored)
	for i, at := range match(s.Columns, Fields(stored)) {
		if at != Absent {
			stored[at].Type = withLocalTimestamps(stored[at].Type, s.Columns[i].Type)
		}
	}
	return Bind(s, stored)
}

// withLocalTimestamps returns a stored type with TIMESTAMP for each TIMESTAMP_LTZ that is declared so.
func withLocalTimestamps(stored, declared column.Type) column.Type {
	if stored.Kind == column.TimestampLTZ && declared.Kind == column.Timestamp {
		stored.Kind = column.Timestamp
	} else if stored.Kind == declared.Kind {
		stored.Fields = slices.Clone(stored.Fields)
		for i, at := range match(declared.Fields, stored.Fields) {
			if stored.Kind != column.Row {
				at = i
			}
			if at != Absent {
				stored.Fields[at].Type = withLocalTimestamps(stored.Fields[at].Type, declared.Fields[i].Type)
			}
		}
	}
	return stored
}

// StoredType returns the type in which a file's column is to be decoded.
func (b *Binding) StoredType(index int) column.Type { return b.stored[index].Type }
