package parser

import (
	"slices"

	"github.com/streamsql/streamsql/parser/ast"
)

// unsetVariable fails because a variable has no value or, under DeferUnset, leaves that for the end of the statement.
func (s *script) unsetVariable(at ast.Span, format, name string) {
	if !s.vars.DeferUnset {
		fail(at, format, name)
	}
	s.unset = append(s.unset, at.Errorf(format, name).(*ast.Error)) //nolint:errorlint // Errorf returns one
}

// settleUnset passes the faults of unset variables to the options of a table or an alert that have them, and returns the first other.
func (s *script) settleUnset(statement ast.Statement) error {
	var options []ast.Option
	switch st := statement.(type) {
	case *ast.CreateTable:
		options = st.Options
	case *ast.CreateAlert:
		options = st.Options
	}
	defer func() { s.unset = nil }()
	for _, fault := range s.unset {
		i := slices.IndexFunc(options, func(o ast.Option) bool {
			return o.ValueSpan.Start <= fault.Span.Start && fault.Span.End <= o.ValueSpan.End
		})
		if i < 0 {
			return fault
		} else if options[i].Unset == nil {
			options[i].Unset = fault
		}
	}
	return nil
}
