package format

import (
	"errors"
	"fmt"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// ValueError is the cause for a record that is well formed, but has a value that does not fit its column.
type ValueError struct {
	// Path names the column, and then any fields down to the value.
	Path  []string
	Cause error
}

// InColumn puts a column's or field's name before the path of an error about a value.
func InColumn(name string, cause error) error {
	if inner, ok := errors.AsType[*ValueError](cause); ok {
		return &ValueError{append([]string{name}, inner.Path...), inner.Cause}
	}
	return &ValueError{[]string{name}, cause}
}

func (e *ValueError) Error() string {
	return "column " + quotePath(e.Path) + ": " + e.Cause.Error()
}

func quotePath(path []string) string { return xslices.Join(path, ".", column.QuoteName) }

func (e *ValueError) Unwrap() error { return e.Cause }

// Ignored wraps the cause for a bad record of a table that ignores parse errors.
// The record is to be counted and skipped, whatever the query does with others.
type Ignored struct{ Cause error }

func (e *Ignored) Error() string { return e.Cause.Error() }

func (e *Ignored) Unwrap() error { return e.Cause }

// Ignoring returns a copy of in that wraps the cause of each bad record in Ignored.
func (in Input) Ignoring() Input {
	bad := in.Bad
	in.Strays = RejectStrays
	in.Bad = func(position int64, cause error) error { return bad(position, &Ignored{cause}) }
	return in
}

// TypeMismatch is the cause for a record with a value that its column's inferred type cannot hold.
type TypeMismatch struct {
	// Table is the schema's Label, and Wider is the column with a type that holds the value too.
	Table string
	Wider column.Field
	Cause error
}

func (e *TypeMismatch) Error() string {
	override := column.QuoteName(e.Wider.Name) + " " + e.Wider.Type.String()
	return fmt.Sprintf("%v; the type was inferred from a sample, so give types => %s", e.Cause, column.QuoteText(override))
}

func (e *TypeMismatch) Unwrap() error { return e.Cause }

// BadValue returns the error for a value, of the given shape, that does not fit the column at
// an index. It is a *TypeMismatch if the column's type was inferred.
func (s Schema) BadValue(index int, value *infer.Shape, cause error) error {
	if !s.IsInferred(index) {
		return cause
	}
	c := s.Columns[index]
	c.Type = infer.Widen(c.Type, s.Locale.Resolve([]*infer.Field{{Shape: *value}}).Type(value))
	return &TypeMismatch{s.Label, c, cause}
}

// IsInferred reports whether the type of the column at an index came from a sample.
func (s Schema) IsInferred(index int) bool { return index < len(s.Inferred) && s.Inferred[index] }

// Notef gives the user a warning.
func (s Schema) Notef(format string, args ...any) {
	if s.Notify != nil {
		s.Notify(fmt.Sprintf(format, args...))
	}
}

// ReportUnknown warns of a field, given by its path, that is missing from the inferred columns.
func (s Schema) ReportUnknown(path ...string) {
	if s.Inferred != nil && (s.StartsAgain == nil || !s.StartsAgain()) {
		s.Notef("field %s was not in the sample, and is left out; to read it, name it in the query", quotePath(path))
	}
}

// BadText is BadValue for a format whose values are all text.
func (s Schema) BadText(index int, value string, cause error) error {
	var shape infer.Shape
	shape.Text(value)
	return s.BadValue(index, &shape, InColumn(s.Columns[index].Name, cause))
}
