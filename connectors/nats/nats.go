// Package nats reads and writes NATS subjects: through JetStream where a stream covers the subject, and else through core NATS.
package nats

import (
	"slices"
	"strings"
	"unicode"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/option"
)

// maxSubjectBytes leaves room in a line of the protocol, for a longer one of which a server closes the connection.
const maxSubjectBytes = 2048

var syntax = message.Syntax{
	Noun: "subject", Separator: ".", AnyOne: "*", AnyRest: ">", MaxBytes: maxSubjectBytes,
	IsLevel: func(token string) bool { return token != "" && !strings.ContainsFunc(token, isBlank) },
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func nameOption(name, doc string) option.Option[string] {
	return option.New(option.Spec{Name: name, Doc: doc}, "a name without spaces or any of . * > / \\", func(s string) (string, bool) {
		return s, syntax.IsLevel(s) && !strings.ContainsAny(s, `.*>/\`)
	})
}

var (
	address = message.AddressOption("nats:4222", "tls:4222")
	subject = option.New(option.Spec{Name: "subject", Required: true, Doc: "The subject. For reading, it may have wildcards, as in `orders.*` and `orders.>`."},
		"words with dots between them", func(s string) (string, bool) { return s, syntax.IsFilter(s) })
	token           = option.Text(option.Spec{Name: "token", Secret: true, Doc: "A token, in place of a user."})
	credentialsFile = option.Text(option.Spec{Name: "credentials_file", Doc: "A `.creds` file, in place of a user."})
	useJetStream    = option.Bool(option.Spec{Name: "jetstream", Doc: "Whether to use JetStream. By default, it is used if a stream covers the subject."})
	streamName      = nameOption("stream", "The stream to use, which then need not cover the whole subject.")
	consumerName    = nameOption("consumer", "A durable consumer to read through, and to create if need be. It needs a checkpoint.")
	queueGroup      = nameOption("queue_group", "A group whose members share the messages of core NATS.")

	parts = []message.Metadata{
		{Key: "subject", Part: message.Topic}, {Key: "sequence", Part: message.Sequence},
		{Key: "timestamp", Part: message.Time}, {Key: "headers", Part: message.Headers},
	}
)

func options() []option.Spec {
	return slices.Concat([]option.Spec{subject.Spec}, address.Options(), []option.Spec{
		token.Spec, credentialsFile.Spec, message.FormatOption(), useJetStream.Spec, streamName.Spec, connectors.StartOption.Spec, consumerName.Spec, queueGroup.Spec,
	})
}

// Connector declares the nats connector, and nats().
func Connector() connectors.Connector {
	keeper := new(message.Keeper)
	return connectors.Connector{
		Name: "nats", Function: "nats", Positional: []string{address.Name, subject.Name}, Options: options(),
		Identity: connectors.Identity{subject.Name: connectors.Verbatim, streamName.Name: connectors.Verbatim, consumerName.Name: connectors.Verbatim},
		Metadata: message.Keys(parts), WrittenMetadata: []string{"subject"},
		New: func(req connectors.Request) (connectors.Table, error) {
			t, err := newTable(req, keeper)
			if err != nil {
				return connectors.Table{}, err
			}
			return connectors.Table{Reader: t.Reader, Writer: func() (connectors.Writer, error) { return t.Writer(syntax, t.newPublisher) }}, nil
		},
	}
}

// table is a request whose options have been checked.
type table struct {
	*message.Table
	server message.Server
	// A table that neither needs nor shuns a stream uses one if there is one.
	needsStream, shunsStream bool
}

func newTable(req connectors.Request, keeper *message.Keeper) (t *table, err error) {
	t = new(table)
	if t.Table, err = message.Bind(req, options()); err != nil {
		return nil, err
	}
	t.Name("nats", subject.Spec)
	t.Parts, t.Keeper, t.Subscribe = parts, keeper, t.subscribe
	v := t.Values
	t.needsStream = useJetStream.Of(v) || streamName.In(v) || consumerName.In(v) || connectors.StartOption.In(v) && !t.start().AtEnd
	if t.shunsStream = useJetStream.In(v) && !useJetStream.Of(v) || queueGroup.In(v); t.needsStream && t.shunsStream {
		return nil, &option.Error{Name: useJetStream.Name, Message: "stream, consumer and start are for JetStream, and queue_group is for core NATS; keep the options of one"}
	}
	t.server, err = address.ServerOf(t.Table, token.Spec)
	return t, err
}

func (t *table) start() connectors.Start {
	return connectors.StartOf(connectors.StartOption.Of(t.Values), t.Now(), t.Zone)
}
