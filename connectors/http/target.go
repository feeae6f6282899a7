package http

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

const idempotencyKey = "Idempotency-Key"

func parseURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func parseHeaderValue(text string) (string, bool) {
	text = strings.TrimSpace(text)
	return text, text != "" && !strings.ContainsFunc(text, unicode.IsControl)
}

// newTarget returns a table that is written to. It is known by its name, since a webhook's URL is its credential.
func newTarget(req connectors.Request) (connectors.Table, error) {
	spelling := json.OptionsOf("json")
	specs := append(writeOptions(), token.Spec, option.Enum(option.Spec{Name: "format"}, "json").Spec, spelling.Timestamps.Spec)
	v, err := option.Bind(req.Owner, specs, req.Options)
	if err != nil {
		return connectors.Table{}, err
	}
	client, err := clientOf(v)
	policy := outage.Policy{Label: "http " + req.Table, Notify: req.Notify, Attempts: outage.Attempts(maxRetries, v)}
	open := func(how connectors.Write) (engine.Sink, error) {
		if err := checkWrite(req, how); err != nil {
			return nil, fmt.Errorf("%s: %w", policy.Label, err)
		}
		return &sink{
			how: how, writer: spelling.NewWriter(format.Schema{Columns: req.Columns, Zone: req.Zone}, v),
			client: client, policy: policy,
			pending: pending.Batch{Updating: how.Updating, ByPayload: true},
		}, nil
	}
	return connectors.Table{Writer: func() (connectors.Writer, error) {
		return connectors.Writer{Label: policy.Label, TakesRemovals: true, TakesVariants: true, Open: open}, nil
	}}, err
}

func checkWrite(req connectors.Request, how connectors.Write) error {
	switch {
	case req.Offline:
		return fmt.Errorf("%w; replace the table with .mock", connectors.ErrOffline)
	case how.Overwrite:
		return errors.New("what was posted cannot be overwritten; use INSERT INTO")
	case how.Updating && slices.ContainsFunc(req.Columns, func(f column.Field) bool { return f.Name == signKey }):
		return fmt.Errorf("each change of an updating result has its sign in %s; give that column another name", signKey)
	}
	return nil
}

func clientOf(v option.Values) (*client, error) {
	if timeout.Of(v) <= 0 {
		return nil, timeout.Errorf(v, "must be longer than zero")
	}
	headers, err := headersOf(v)
	return newClient(endpoint.Of(v).String(), headers, timeout.Of(v)), err
}

func headersOf(v option.Values) (http.Header, error) {
	headers := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"streamsql"}}
	if token.In(v) {
		headers.Set("Authorization", "Bearer "+token.Of(v))
	}
	for _, given := range v.Keyed() {
		o, name := header.For(given.Key), http.CanonicalHeaderKey(given.Key)
		switch {
		case strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }):
			return nil, o.Errorf(v, "does not name a header; use letters, digits and dashes")
		case slices.Contains([]string{idempotencyKey, "Host", "Content-Length", "Transfer-Encoding"}, name), name == "Authorization" && token.In(v):
			return nil, o.Errorf(v, "names a header that the sink sets itself; remove it")
		}
		headers.Set(name, o.Of(v))
	}
	return headers, nil
}
