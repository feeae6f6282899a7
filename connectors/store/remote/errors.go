package remote

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/streamsql/streamsql/connectors/outage"
)

// ErrChanged is the error of reading a version that the server no longer has.
var ErrChanged = errors.New("it was replaced or removed while it was being read; run the query again")

var errUnreachable = errors.New("the server cannot be reached")

// failure has no Unwrap method, so that connectors.Cause keeps its text.
type failure struct {
	kind error
	text string
}

func (f *failure) Error() string        { return f.text }
func (f *failure) Is(target error) bool { return target == f.kind }

// Errorf returns an error of a kind, such as fs.ErrNotExist, or of none.
func Errorf(kind error, format string, args ...any) error {
	return &failure{kind, fmt.Sprintf(format, args...)}
}

// NetworkError describes a request that got no whole answer. advice says what to check if the server cannot be reached.
func NetworkError(err error, advice string) error {
	if ours, ok := errors.AsType[*failure](err); ok {
		return ours
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return Errorf(nil, "the server's certificate is expired, for another name or from an unknown authority; SSL_CERT_FILE names the authorities to trust")
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &outage.Transient{Cause: Errorf(nil, "the server closed the connection")}
	}
	return &outage.Transient{Cause: Errorf(errUnreachable, "%s; %s", outage.Cause(err), advice)}
}

// RetryIfBusy makes the error of an answer transient, if its status says that the server is busy or unwell.
func RetryIfBusy(err error, status int, retryAfter string) error {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.ParseUint(retryAfter, 10, 8) // a date gets the usual pause
		return &outage.Transient{Cause: err, Pause: time.Duration(seconds) * time.Second}
	}
	return err
}
