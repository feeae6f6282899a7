package confluent

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format/avro"
	"github.com/streamsql/streamsql/connectors/format/protobuf"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/outage"
)

const (
	// maxSchemas bounds the cache, since messages in another format can seem to have any schema ID.
	maxSchemas   = 1000
	noSuchSchema = 40403 // the registry's error code, which tells a missing schema from a wrong URL
)

// Registry asks a schema registry, and remembers its answers. It is safe for concurrent use.
type Registry struct {
	env      connectors.Env
	values   option.Values
	answered atomic.Bool

	mu      sync.Mutex
	schemas map[uint32]registered
}

type registered struct {
	id uint32
	// format is empty if the registry has no such schema.
	format   string
	avro     avro.Schema
	proto    protobuf.File
	unusable error
}

// NewRegistry returns the registry that some Options name. It does not yet connect.
func NewRegistry(env connectors.Env, v option.Values) (*Registry, error) {
	if userInfo.In(v) && token.In(v) {
		return nil, token.Errorf(v, "contradicts %q; keep one", userInfo.Name)
	}
	return &Registry{env: env, values: v, schemas: map[uint32]registered{}}, nil
}

func (r *Registry) String() string {
	if given := URL.Given(r.values); !given.Secret {
		return "the schema registry at " + given.Value
	}
	return "the schema registry"
}

func (r *Registry) client() (*sr.Client, error) {
	if r.env.Offline {
		return nil, fmt.Errorf("%w, as %s would; replace its table with .mock", connectors.ErrOffline, r)
	}
	options := []sr.ClientOpt{sr.URLs(URL.Of(r.values)), sr.UserAgent("streamsql")}
	if user, password, ok := strings.Cut(userInfo.Of(r.values), ":"); ok {
		options = append(options, sr.BasicAuth(user, password))
	} else if token.In(r.values) {
		options = append(options, sr.BearerToken(token.Of(r.values)))
	}
	return sr.NewClient(options...)
}

func (r *Registry) schema(ctx context.Context, id uint32) (registered, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, ok := r.schemas[id]; ok {
		return known, nil
	}
	found, err := r.lookUp(ctx, id)
	if err == nil {
		if len(r.schemas) == maxSchemas {
			clear(r.schemas)
		}
		r.schemas[id] = found
	}
	return found, err
}

func (r *Registry) lookUp(ctx context.Context, id uint32) (registered, error) {
	var schema sr.Schema
	known := true
	err := r.ask(ctx, func(client *sr.Client) (err error) {
		schema, err = client.SchemaByID(ctx, int(id))
		if answer, ok := errors.AsType[*sr.ResponseError](err); ok && answer.ErrorCode == noSuchSchema {
			known, err = false, nil
		}
		return err
	})
	if err != nil || !known {
		return registered{unusable: fmt.Errorf("%s has no schema %d; check that it is the one which the topic's writers use", r, id)}, err
	}
	return r.compile(ctx, id, schema)
}

// ask makes a request. It retries through an outage only if the registry has answered before.
func (r *Registry) ask(ctx context.Context, request func(*sr.Client) error) error {
	client, err := r.client()
	if err != nil {
		return err
	}
	err = outage.Policy{Label: r.String(), Notify: r.env.Notify}.Do(ctx, func() error {
		err := request(client)
		if err != nil && r.answered.Load() && !isPermanent(err) {
			return &outage.Transient{Cause: errors.New(causeOf(err))}
		}
		return err
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), r.explain(err))
	}
	r.answered.Store(true)
	return nil
}

// isPermanent reports whether an error is an answer that another attempt would get again.
func isPermanent(err error) bool {
	answer, ok := errors.AsType[*sr.ResponseError](err)
	return ok && answer.StatusCode < http.StatusInternalServerError && answer.StatusCode != http.StatusTooManyRequests
}

// compile parses a schema, with the files that it imports if it is in Protobuf.
func (r *Registry) compile(ctx context.Context, id uint32, s sr.Schema) (found registered, err error) {
	found.id, found.format = id, formats[s.Type]
	switch {
	case s.Type == sr.TypeJSON:
		found.unusable = fmt.Errorf("it is a JSON Schema, so name the format %s", JSON)
	case s.Type == sr.TypeProtobuf:
		references := s.References
		found.proto, found.unusable = protobuf.Compile("schema", s.Schema, func(name string) (string, error) {
			i := slices.IndexFunc(references, func(ref sr.SchemaReference) bool { return ref.Name == name })
			if i < 0 {
				return "", fs.ErrNotExist
			}
			var imported sr.SubjectSchema
			err = r.ask(ctx, func(client *sr.Client) (err error) {
				imported, err = client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), references[i].Subject, references[i].Version)
				return err
			})
			references = append(references, imported.References...)
			return imported.Schema.Schema, err
		})
	case len(s.References) > 0:
		found.unusable = errors.New("it refers to other schemas, which is not supported for Avro; register it whole")
	default:
		found.avro, found.unusable = avro.ParseSchema(s.Schema)
	}
	if found.unusable != nil {
		found.unusable = fmt.Errorf("schema %d: %w", id, found.unusable)
	}
	return found, err
}

// Register registers an Avro or JSON schema, and returns the header of its messages. The options may name another subject.
func (r *Registry) Register(ctx context.Context, usualSubject, format, text string) ([]byte, error) {
	return r.register(ctx, usualSubject, sr.Schema{Schema: text, Type: sr.SchemaType(slices.Index(formats[:], format))}, nil)
}

// RegisterProtobuf is Register for a message of a file. Each import is registered under its own name, as Confluent's serializers do.
func (r *Registry) RegisterProtobuf(ctx context.Context, usualSubject string, file protobuf.File, message *protobuf.Schema) ([]byte, error) {
	schema, err := r.withImports(ctx, file.Source, map[string]int{})
	if err != nil {
		return nil, err
	}
	return r.register(ctx, usualSubject, schema, file.Indexes(message))
}

// withImports registers a file's imports, unless they have versions already, and returns the schema that refers to them.
func (r *Registry) withImports(ctx context.Context, file *protobuf.Source, versions map[string]int) (sr.Schema, error) {
	schema := sr.Schema{Schema: file.Text, Type: sr.TypeProtobuf}
	for _, imported := range file.Imports {
		if _, known := versions[imported.Name]; !known {
			inner, err := r.withImports(ctx, imported, versions)
			if err != nil {
				return schema, err
			}
			err = r.ask(ctx, func(client *sr.Client) error {
				if _, err := client.RegisterSchema(ctx, imported.Name, inner, -1, -1); err != nil {
					return err
				}
				found, err := client.LookupSchema(ctx, imported.Name, inner)
				versions[imported.Name] = found.Version
				return err
			})
			if err != nil {
				return schema, err
			}
		}
		schema.References = append(schema.References, sr.SchemaReference{Name: imported.Name, Subject: imported.Name, Version: versions[imported.Name]})
	}
	return schema, nil
}

func (r *Registry) register(ctx context.Context, usualSubject string, schema sr.Schema, indexes []int) (header []byte, _ error) {
	err := r.ask(ctx, func(client *sr.Client) error {
		id, err := client.RegisterSchema(ctx, cmp.Or(subject.Of(r.values), usualSubject), schema, -1, -1)
		header, _ = new(sr.ConfluentHeader).AppendEncode(nil, id, indexes) // which cannot fail
		return err
	})
	return header, err
}

func (r *Registry) explain(err error) error {
	next := "check its URL, and that it is up"
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		switch answer.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			next = "check the credentials"
		case http.StatusConflict:
			next = "the subject has a schema with which the columns are not compatible"
		case http.StatusUnprocessableEntity:
			next = "it does not accept the schema"
		}
	}
	return fmt.Errorf("cannot use %s: %s; %s", r, causeOf(err), next)
}

// causeOf leaves out the host's name and the answer's text, which may repeat what came from the environment.
func causeOf(err error) string {
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		return fmt.Sprintf("it answers %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	} else if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "its certificate is for another host"
	}
	return outage.Cause(err)
}
