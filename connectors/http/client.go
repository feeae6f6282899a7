package http

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors/outage"
)

const (
	// longestPause bounds what Retry-After can ask for.
	longestPause = 5 * time.Minute
	// drainBytes is as much of an answer as is read so that its connection can be used again.
	drainBytes = 64 << 10
)

// client posts to one URL. Its errors hold nothing of that, of the headers, or of an answer that might echo them.
type client struct {
	http.Client
	url     string
	headers http.Header
}

func newClient(url string, headers http.Header, timeout time.Duration) *client {
	return &client{url: url, headers: headers, Client: http.Client{
		Transport: http.DefaultTransport.(*http.Transport).Clone(), Timeout: timeout,
		// Any header may be a credential, and most redirects would turn the post into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// deliver posts through any outage, and calls throttled whenever the server asks for a pause.
// A conflict that outlasts two attempts' timeouts is the server's last word.
func (c *client) deliver(ctx context.Context, policy outage.Policy, key string, body []byte, throttled func()) error {
	var conflictSince time.Time
	err := policy.Do(ctx, func() error {
		err := c.post(ctx, key, body)
		if transient, ok := errors.AsType[*outage.Transient](err); ok && transient.Pause > 0 {
			throttled()
		}
		switch refused, ok := errors.AsType[*rowRefusal](err); {
		case !ok:
			conflictSince = time.Time{}
		case conflictSince.IsZero():
			conflictSince = time.Now()
		case time.Since(conflictSince) >= 2*c.Timeout:
			return refused
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", policy.Label, err)
	}
	return nil
}

// post makes one attempt.
func (c *client) post(ctx context.Context, key string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the url is malformed")
	}
	req.Header = c.headers.Clone()
	req.Header.Set(idempotencyKey, key)
	answer, err := c.Do(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return errors.New("the server's certificate is not trusted, or is for another host; check the url, or name the authority in SSL_CERT_FILE")
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		return errors.New("the server does not speak TLS; check the url's scheme and port")
	} else if err != nil {
		return &outage.Transient{Cause: fmt.Errorf("cannot post: %s", outage.Cause(err))}
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(answer.Body, drainBytes)) // the status says enough without it
	return errorOf(answer, c.errorCode(string(text)))
}

// errorCode returns an answer's body if it is words joined by underscores, as Slack's channel_is_archived is, and echoes no credential.
func (c *client) errorCode(body string) string {
	code := strings.TrimSpace(body)
	if len(code) > 64 || !strings.Contains(code, "_") || strings.Trim(code, "abcdefghijklmnopqrstuvwxyz_") != "" || strings.Contains(fmt.Sprint(c.url, c.headers), code) {
		return ""
	}
	return code
}

// rowRefusal is an answer that is about the row which was posted, and not about the url or the credentials.
type rowRefusal struct{ said string }

func (r *rowRefusal) Error() string {
	return r.said + "; check the row against what it expects"
}

// IsRefusal reports whether a post failed because of its body, so that another may succeed.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[*rowRefusal](err)
	return refused
}

func errorOf(answer *http.Response, code string) error {
	status, pause := answer.StatusCode, min(parseRetryAfter(answer.Header.Get("Retry-After")), longestPause)
	said := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	if code != "" {
		said += " (" + code + ")"
	}
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fmt.Errorf("%s; redirects are not followed, so give the final address as the url", said)
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return &rowRefusal{said}
	case status == http.StatusConflict: // as when an earlier attempt with this key is still being worked on
		return &outage.Transient{Cause: &rowRefusal{said}, Pause: pause}
	case status/100 == 5, status == http.StatusRequestTimeout, status == http.StatusTooEarly, status == http.StatusTooManyRequests:
		return &outage.Transient{Cause: errors.New(said), Pause: pause}
	}
	return fmt.Errorf("%s; check the url, and the token or headers", said)
}

func parseRetryAfter(retryAfter string) time.Duration {
	if at, err := http.ParseTime(retryAfter); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseUint(retryAfter, 10, 32)
	return time.Duration(seconds) * time.Second
}
