package http

import (
	"context"
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/outage"
)

// slowPace is the time between posts that Slack asks for. It may lose messages that come faster, even after accepting them.
const slowPace = time.Second

var slackHosts = []string{"hooks.slack.com", "hooks.slack-gov.com"}

// WebhookOptions are the options that NewWebhook reads.
func WebhookOptions() []option.Spec {
	describe := func(spec option.Spec, doc string) option.Spec {
		spec.Doc = doc
		return spec
	}
	return []option.Spec{
		describe(endpoint.Spec, "Where to post. It is a credential, so write it as `${env:NAME}`."),
		describe(token.Spec, "A bearer token to send."),
		describe(header.Spec, "A header to send, as in `headers.X-Api-Key`."),
		describe(timeout.Spec, "How long one attempt may take."),
	}
}

// Webhook posts messages for people to one URL, one at a time. It keeps a slow pace for Slack, and for any server that has asked for a pause.
type Webhook struct {
	client *client
	policy outage.Policy
	pace   time.Duration
	next   time.Time // the earliest for the next post
}

// NewWebhook returns nil if the options have no url.
func NewWebhook(v option.Values, policy outage.Policy) (*Webhook, error) {
	if !endpoint.In(v) {
		return nil, nil
	}
	c, err := clientOf(v)
	w := &Webhook{client: c, policy: policy}
	if slices.Contains(slackHosts, endpoint.Of(v).Hostname()) {
		w.pace = slowPace
	}
	return w, err
}

// Post sends a JSON document through any outage. key is the same whenever the same message is sent again.
func (w *Webhook) Post(ctx context.Context, key string, body []byte) error {
	if !outage.Sleep(ctx, time.Until(w.next)) {
		return context.Cause(ctx)
	}
	defer func() { w.next = time.Now().Add(w.pace) }()
	return w.client.deliver(ctx, w.policy, key, body, func() { w.pace = slowPace })
}

// Close ends its idle connections.
func (w *Webhook) Close() { w.client.CloseIdleConnections() }
