package postgres

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
)

// The SQLSTATEs that get words of their own.
const (
	noPrivilege       = "42501"
	badAuthorization  = "28000"
	badPassword       = "28P01"
	noDatabase        = "3D000"
	noUniqueIndex     = "42P10"
	keyExists         = "23505"
	excluded          = "23P01"
	badReference      = "23503"
	protocolViolation = "08P01"
)

// isTransient reports whether an error is of a connection that broke, a deadlock, a want of resources, a lock that
// was not granted, a server that is stopping or starting, a primary that has stepped down, or a pooler with no server.
func isTransient(e *pgconn.PgError) bool {
	if e.Code == protocolViolation { // PgBouncer's code for all its errors. The server's own name a routine, and seldom end a session.
		return (e.Routine == "" || e.Severity == "FATAL") && !containsAny(e.Message, "not allowed", "login rejected", "SSL required", "unsupported startup parameter")
	}
	return hasAnyPrefix(e.Code, "08", "40", "53", "55P03", "57P", "25P03", "25006")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(code string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
}

// serverError is an error that the server reported.
type serverError struct{ code, text string }

func (r *serverError) Error() string { return r.text }

// hasSQLState reports whether the server gave one of some SQLSTATEs, or one in a class.
func hasSQLState(err error, codes ...string) bool {
	r, ok := errors.AsType[*serverError](err)
	return ok && hasAnyPrefix(r.code, codes...)
}

// isRowError reports whether the server might take other rows. The error is then of a key that comes twice,
// a value, a constraint, a view's CHECK OPTION, a value too large for its index, or a trigger's RAISE.
func isRowError(err error) bool {
	return hasSQLState(err, "21000", "22", "23", "44000", "54000", "P0001")
}

// explain describes the error, if there is one, of a statement.
func explain(err error) error {
	if err == nil {
		return nil
	}
	reported, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return &outage.Transient{Cause: fmt.Errorf("lost the connection: %s", outage.Cause(err))}
	}
	text := reported.Message
	if _, where, ok := strings.Cut(reported.Where, ", column "); ok {
		text = "column " + where + ": " + text
	}
	if more := strings.TrimSpace(reported.Detail + " " + reported.Hint); more != "" {
		text += " (" + more + ")"
	}
	if err = (&serverError{reported.Code, printable(text)}); isTransient(reported) {
		return &outage.Transient{Cause: err}
	}
	return err
}

// explainConnect describes a failure to connect without the user, host or database, which pgx and the server both name.
func explainConnect(err error) error {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unverified || unknown { // pgx itself checks for verify-ca
		return errors.New("the server's certificate is not trusted, or is for another host; name its authority with sslrootcert in the url")
	}
	reported, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return &outage.Transient{Cause: fmt.Errorf("cannot connect: %s; check the url, and that the server is running", outage.Cause(err))}
	case reported.Code == badPassword, reported.Code == protocolViolation && containsAny(reported.Message, "authentication failed", "no such user"):
		return errors.New("the server refused the username or password")
	case reported.Code == badAuthorization:
		return errors.New("the server does not let this user in from here; check the username, sslmode and the server's pg_hba.conf")
	case reported.Code == noDatabase, reported.Code == protocolViolation && containsAny(reported.Message, "no such database"):
		return errors.New("the database that the url names does not exist")
	}
	return explain(reported)
}

// tableError is an error that names its table.
type tableError struct {
	label string
	cause error
}

func (e *tableError) Error() string { return e.label + ": " + e.cause.Error() }
func (e *tableError) Unwrap() error { return e.cause }

// labelled adds a table's name to an error, if there is one and it has none.
func labelled(label string, err error) error {
	_, gap := errors.AsType[*connectors.Gap](err)
	if _, named := errors.AsType[*tableError](err); named || gap || err == nil {
		return err
	}
	return &tableError{label, err}
}

var errOtherColumns = errors.New("the checkpoint's last batches hold other columns than the query now reads; run the earlier query once more, and stop it")

// printable keeps text that may hold users' values on one line, and a terminal from acting on it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
