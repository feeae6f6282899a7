// Package mqtt reads and writes MQTT 5 topics, at QoS 1.
//
// The paho library encodes and decodes packets. Its client is not used, since that searches a list for
// each acknowledgement that it holds back, and gives no answer to a message unless it is sent alone.
package mqtt

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/option"
)

var syntax = message.Syntax{
	Noun: "topic", Separator: "/", AnyOne: "+", AnyRest: "#", RestMayBeNone: true, MaxBytes: math.MaxUint16,
	IsLevel: func(level string) bool { return isText(level) && !strings.ContainsAny(level, "+#") },
}

// isText leaves out the characters for which a broker may close the connection.
func isText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) || r >= 0xfdd0 && unicode.Is(unicode.Noncharacter_Code_Point, r)
	})
}

var (
	address = message.AddressOption("mqtt:1883", "mqtts:8883")
	topic   = option.New(option.Spec{Name: "topic", Required: true, Doc: "The topic. For reading, it may have wildcards, as in `sensors/+/heat` and `sensors/#`."},
		"levels with slashes between them, of which + and # are whole ones", func(s string) (string, bool) { return s, syntax.IsFilter(s) })
	clientID = option.New(option.Spec{
		Name: "client_id", Doc: "The client ID, which names the session that a job with a checkpoint reads from. Other connections add a random suffix to it.",
	}, "text on one line", func(s string) (string, bool) { return s, s != "" && len(s) <= 1000 && isText(s) })
	sessionExpiry = option.Duration(option.Spec{Name: "session_expiry", Default: "7d", Doc: "How long the broker keeps that session, and its messages, while the job is stopped."})
	retain        = option.Bool(option.Spec{Name: "retain", Default: "false", Doc: "For writing: whether the broker keeps each topic's last message for later subscribers."})

	parts = []message.Metadata{{Key: "topic", Part: message.Topic}, {Key: "timestamp", Part: message.Time}, {Key: "headers", Part: message.Headers}}
)

func options() []option.Spec {
	return slices.Concat([]option.Spec{topic.Spec}, address.Options(), []option.Spec{message.FormatOption(), clientID.Spec, sessionExpiry.Spec, retain.Spec})
}

// Connector declares the mqtt connector, and mqtt().
func Connector() connectors.Connector {
	keeper := new(message.Keeper)
	return connectors.Connector{
		Name: "mqtt", Function: "mqtt", Positional: []string{address.Name, topic.Name}, Options: options(),
		Identity: connectors.Identity{topic.Name: connectors.Verbatim, clientID.Name: connectors.Verbatim},
		Metadata: message.Keys(parts), WrittenMetadata: []string{"topic"},
		New: func(req connectors.Request) (_ connectors.Table, err error) {
			t := new(table)
			if t.Table, err = message.Bind(req, options()); err != nil {
				return connectors.Table{}, err
			}
			t.Name("mqtt", topic.Spec)
			t.Parts, t.Keeper, t.Subscribe = parts, keeper, t.subscribe
			t.server, err = address.ServerOf(t.Table)
			return connectors.Table{Reader: t.Reader, Writer: func() (connectors.Writer, error) { return t.Writer(syntax, t.newPublisher) }}, err
		},
	}
}

// table is a request whose options have been checked.
type table struct {
	*message.Table
	server message.Server
}
