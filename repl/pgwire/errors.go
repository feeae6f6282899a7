package pgwire

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

// sqlState is the code of an error, under PostgreSQL's name for it.
type sqlState string

const (
	warning                     sqlState = "01000"
	protocolViolation           sqlState = "08P01"
	featureNotSupported         sqlState = "0A000"
	dataException               sqlState = "22000"
	numericValueOutOfRange      sqlState = "22003"
	divisionByZero              sqlState = "22012"
	invalidParameterValue       sqlState = "22023"
	invalidTextRepresentation   sqlState = "22P02"
	invalidBinaryRepresentation sqlState = "22P03"
	noActiveTransaction         sqlState = "25P01"
	inFailedTransaction         sqlState = "25P02"
	idleInTransactionTimeout    sqlState = "25P03"
	invalidStatementName        sqlState = "26000"
	invalidAuthorization        sqlState = "28000"
	invalidPassword             sqlState = "28P01"
	invalidCursorName           sqlState = "34000"
	invalidSavepoint            sqlState = "3B001"
	invalidQuery                sqlState = "42000" // syntax_error_or_access_rule_violation
	insufficientPrivilege       sqlState = "42501"
	syntaxError                 sqlState = "42601"
	undefinedColumn             sqlState = "42703"
	undefinedObject             sqlState = "42704"
	undefinedFunction           sqlState = "42883"
	undefinedTable              sqlState = "42P01"
	undefinedParameter          sqlState = "42P02"
	duplicateCursor             sqlState = "42P03"
	duplicateStatement          sqlState = "42P05"
	insufficientResources       sqlState = "53000"
	outOfMemory                 sqlState = "53200"
	tooManyConnections          sqlState = "53300"
	programLimitExceeded        sqlState = "54000"
	notInPrerequisiteState      sqlState = "55000"
	queryCanceled               sqlState = "57014"
	adminShutdown               sqlState = "57P01"
	internalError               sqlState = "XX000"
)

// stateError is an error with its code. A fatal one ends the connection.
type stateError struct {
	error
	state sqlState
	fatal bool
}

func (e stateError) Unwrap() error { return e.error }

func errorf(state sqlState, format string, args ...any) error {
	return stateError{fmt.Errorf(format, args...), state, false}
}

func fatalf(state sqlState, format string, args ...any) error {
	return stateError{fmt.Errorf(format, args...), state, true}
}

var (
	errCanceled = errorf(queryCanceled, "canceling statement due to user request")
	errShutdown = fatalf(adminShutdown, "the server is shutting down")
)

// causes gives the codes of the errors that other packages name.
var causes = []struct {
	error
	sqlState
}{
	{guest.ErrDenied, insufficientPrivilege}, {bind.ErrSecret, insufficientPrivilege},
	{guest.ErrNoTable, undefinedTable}, {bind.ErrNoColumn, undefinedColumn}, {bind.ErrNoFunction, undefinedFunction},
	{guest.ErrTimeout, queryCanceled}, {guest.ErrTooSlow, insufficientResources}, {guest.ErrDropped, notInPrerequisiteState},
	{guest.ErrMemory, outOfMemory}, {memlimit.ErrFull, outOfMemory}, {expr.ErrByteLimit, outOfMemory},
	{function.ErrDivisionByZero, divisionByZero}, {function.ErrOverflow, numericValueOutOfRange},
	{pgtypes.ErrMalformed, invalidBinaryRepresentation},
}

func stateOf(err error) stateError {
	if known, ok := errors.AsType[stateError](err); ok {
		return known
	}
	for _, cause := range causes {
		if errors.Is(err, cause.error) {
			return stateError{err, cause.sqlState, false}
		}
	}
	state := dataException // any other failure of a running query is one of its rows'
	if invalid, ok := errors.AsType[*text.Error](err); ok && invalid.OutOfRange {
		state = numericValueOutOfRange
	} else if ok {
		state = invalidTextRepresentation
	} else if _, ok := errors.AsType[*ast.Error](err); ok {
		state = invalidQuery
	} else if strings.HasPrefix(err.Error(), "internal error") {
		state = internalError
	}
	return stateError{err, state, false}
}

// response describes an error. It points only into the client's own text, and never quotes the owner's.
func response(err error) *pgproto3.ErrorResponse {
	known := stateOf(err)
	r := &pgproto3.ErrorResponse{Severity: "ERROR", Code: string(known.state), Message: err.Error()}
	if known.fatal {
		r.Severity = "FATAL"
	}
	if placed, ok := errors.AsType[*ast.Error](err); ok {
		if r.Message = placed.Err.Error(); placed.Span.Source != nil && placed.Span.Source.Name == clientSource {
			r.Position = 1 + int32(utf8.RuneCountInString(placed.Span.Source.Text[:placed.Span.Start]))
		}
	}
	r.SeverityUnlocalized, r.Message = r.Severity, pgtypes.ValidText(r.Message)
	return r
}
