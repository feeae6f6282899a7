// Package alert is the sink of CREATE ALERT. Each key of the result fires once its row has been there
// for some time, and resolves when the row goes.
//
// The sink compares the result as it stands with a ledger of what has been announced. The ledger is no part of the query's
// state, so it holds through any edit, replay or reset: a run begins with the whole result, and announces only what differs.
package alert

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/http"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

var (
	firingText   = option.Text(option.Spec{Name: "text", Doc: "The message, with `{column}` for a value. The default is the alert's name followed by the row."})
	resolvedText = option.Text(option.Spec{Name: "resolved-text", Doc: "The message when the alert resolves. The default is `Resolved: ` followed by `text`."})
)

// Options are those of an alert's WITH.
func Options() []option.Spec {
	return slices.Concat([]option.Spec{firingText.Spec, resolvedText.Spec}, http.WebhookOptions())
}

// IsText reports whether an option gives the text of a message, and not the way to post it.
func IsText(name string) bool { return firingText.IsCalled(name) || resolvedText.IsCalled(name) }

// Definition is what CREATE ALERT says.
type Definition struct {
	Name    string
	For     time.Duration
	Options []option.Given
	Columns []column.Field
	// Brief prints a line for people in place of the JSON.
	Brief bool
}

// Alert is a definition that has been checked, and what it has announced. At most one of its sinks may be open.
type Alert struct {
	Definition
	env              connectors.Env
	firing, resolved template
	webhook          *http.Webhook // nil if it prints
	ledger           *ledger
}

// New checks a definition. The alert goes on from what the one that it replaces, if any, has announced.
func New(env connectors.Env, d Definition, replaces *Alert) (*Alert, error) {
	a := &Alert{Definition: d, env: env, ledger: newLedger()}
	if replaces != nil {
		a.ledger = replaces.ledger
	}
	v, err := option.Bind("an alert", Options(), d.Options)
	if err != nil {
		return nil, err
	}
	names := format.DistinctNames(d.Columns)
	if a.firing, err = parseTemplate(firingText.Of(v), names); err != nil {
		return nil, firingText.Errorf(v, "%v", err)
	}
	if a.resolved, err = parseTemplate(resolvedText.Of(v), names); err != nil {
		return nil, resolvedText.Errorf(v, "%v", err)
	}
	a.webhook, err = http.NewWebhook(v, outage.Policy{Label: a.label(), Notify: env.Notify})
	return a, err
}

func (a *Alert) label() string { return "alert " + a.Name }

// Place is what a checkpoint knows the alert by: its name alone, so that its URL may change.
func (a *Alert) Place() connectors.Place {
	return connectors.Place{Connector: "alert", Where: []string{strings.ToLower(a.Name)}, Sink: connectors.Volatile}
}

// Writer returns the alert as the target of its query.
func (a *Alert) Writer() connectors.Writer {
	return connectors.Writer{Label: a.label(), TakesRemovals: true, TakesVariants: true, Mirrors: true, Open: a.open}
}

func (a *Alert) open(how connectors.Write) (engine.Sink, error) {
	// A key's values are in the order of their names, so that it survives another order of the select list.
	key := slices.SortedFunc(slices.Values(how.Key), func(i, j int) int { return strings.Compare(a.Columns[i].Name, a.Columns[j].Name) })
	return &sink{
		Alert: a, how: how, key: key, result: map[string]resultRow{}, courier: courier{Alert: a},
		rows:    json.OptionsOf("json").NewWriter(format.Schema{Columns: a.Columns, Zone: a.env.Zone}, option.Values{}),
		pending: pending.Batch{Updating: how.Updating, ByPayload: true},
	}, nil
}

// posts reports whether announcements go over the network. A test prints them instead.
func (a *Alert) posts() bool { return a.webhook != nil && !a.env.Offline }

// announce posts or prints one announcement.
func (a *Alert) announce(ctx context.Context, an announcement) (err error) {
	switch {
	case a.posts():
		err = a.webhook.Post(ctx, a.ledger.idempotencyKey(an), a.body(an))
	case a.Brief:
		_, err = io.WriteString(a.env.Stdout, a.line(an))
	default:
		_, err = a.env.Stdout.Write(append(a.body(an), '\n'))
	}
	return err
}

// Instance is one key that is pending or firing.
type Instance struct {
	State string
	// Since is when its row came.
	Since time.Time
	Text  string
}

// Instances returns the keys in order, and the number of announcements that wait to be posted. It may be called at any time.
func (a *Alert) Instances() (instances []Instance, unsent int) {
	entries, unsent := a.ledger.list()
	for _, e := range entries {
		instances = append(instances, Instance{State: string(e.Status), Since: e.Since, Text: a.text(firing, e.Row, asItIs)})
	}
	return instances, unsent
}
