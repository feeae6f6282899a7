package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/engine"
)

// PermanentError is a failure that no retry would mend, already described for the user.
type PermanentError string

// Permanentf formats a PermanentError.
func Permanentf(format string, args ...any) error {
	return PermanentError(fmt.Sprintf(format, args...))
}

func (r PermanentError) Error() string { return string(r) }

// remedy returns what to do about an error that no retry would mend, or nothing for any other.
func remedy(err error) string {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "check the host's name, and name its authority in properties.ssl.truststore.location"
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "it does not speak TLS there, so check the port and properties.security.protocol"
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return "check the client's certificate in properties.ssl.keystore.location"
	}
	switch code, _ := errors.AsType[*kerr.Error](err); code {
	case kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState:
		return "check the username, the password and properties.sasl.mechanism"
	case kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed:
		return "ask for that permission"
	case kerr.MessageTooLarge, kerr.RecordListTooLarge:
		return "a message must fit both properties.max.request.size and the topic's max.message.bytes, so raise them or shorten it"
	case kerr.InvalidTransactionTimeout:
		return "lower properties.transaction.timeout.ms"
	case kerr.InvalidRecord:
		return "a compacted topic needs a key in each message, and a broker may check their schema, so check key.fields and the format"
	case kerr.InvalidTimestamp:
		return "check the message's timestamp against the topic's message.timestamp.* settings"
	case kerr.UnsupportedForMessageFormat, kerr.UnsupportedCompressionType:
		return "check that the cluster takes the properties.compression.type and, under a checkpoint, transactions"
	case kerr.InvalidTopicException, kerr.InvalidRequest, kerr.InvalidConfig, kerr.InvalidReplicationFactor, kerr.PolicyViolation, kerr.UnsupportedVersion:
		return "check the table's options against the cluster's settings"
	}
	return ""
}

// IsPermanent reports whether a retry would meet the same error.
func IsPermanent(err error) bool {
	_, refused := errors.AsType[PermanentError](err)
	return refused || remedy(err) != ""
}

// RefusesMessages reports whether an error is about the messages that were sent, so that others may be taken.
func RefusesMessages(err error) bool {
	code, _ := errors.AsType[*kerr.Error](err)
	return code == kerr.MessageTooLarge || code == kerr.RecordListTooLarge || code == kerr.InvalidRecord || code == kerr.InvalidTimestamp
}

// Advice gives the cause of an error that is permanent, and the next step.
func (c *Config) Advice(err error) string { return c.Cause(err) + "; " + remedy(err) }

// Cause describes an error in a few words, without addresses or secrets.
func (c *Config) Cause(err error) string {
	cause := outage.Cause(err)
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return code.Message
	} else if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "its certificate is for another host"
	} else if hungUp(err) {
		return "the broker closed the connection"
	}
	for _, secret := range c.secrets {
		cause = strings.ReplaceAll(cause, secret, "…")
	}
	return cause
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// Explain describes the error, if any, that ended an attempt at something such as "read from".
func (c *Config) Explain(doing string, err error) error {
	if _, refused := errors.AsType[PermanentError](err); refused || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	next := remedy(err)
	switch _, answered := errors.AsType[*kerr.Error](err); {
	case next != "":
	case answered:
		next = "see to the cluster's health, and try again"
	case hungUp(err):
		next = "check that it is up, the security protocol and any credentials"
	default:
		next = "check the address and the security protocol, and that the brokers are up and advertise names that can be reached"
	}
	return Permanentf("cannot %s %s: %s; %s", doing, c, c.Cause(err), next)
}

// Backoff returns how long to wait after so many failures in a row.
func Backoff(failures int) time.Duration {
	return min(25*time.Millisecond<<min(failures, 7), 2*time.Second)
}

const (
	// StartupTimeout is how long a query that is starting tries an address that may be wrong.
	StartupTimeout = 2 * time.Second
	// FailoverTimeout is how long it waits for a cluster to replace a broker, which by default takes 9 to 18 seconds to be missed.
	FailoverTimeout = 30 * time.Second
)

// Retry repeats an attempt until it succeeds, its error is permanent, or the timeout that the attempt returns has passed.
// A retriable answer from the cluster, such as that a leader is being elected, gets at least the FailoverTimeout.
// waiting is called once, with the cause, if the retries outlast the StartupTimeout. It describes the outage, which ctx's query then lists.
func Retry(ctx context.Context, waiting func(cause error) string, attempt func() (timeout time.Duration, _ error)) error {
	start, told := time.Now(), false
	for failures := 1; ; failures++ {
		timeout, err := attempt()
		if kerr.IsRetriable(err) {
			timeout = max(timeout, FailoverTimeout)
		}
		waited := time.Since(start)
		if err == nil || ctx.Err() == nil && (IsPermanent(err) || waited >= timeout) {
			return err
		} else if !outage.Sleep(ctx, Backoff(failures)) {
			return context.Cause(ctx)
		}
		if waited >= StartupTimeout && !told {
			defer engine.ReportOutage(ctx, engine.Outage{Since: start, Cause: waiting(err)})()
			told = true
		}
	}
}
