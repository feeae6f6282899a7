// Package http reads the records that clients post, and posts each change of a result.
package http

import (
	"math"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/socket"
	"github.com/streamsql/streamsql/connectors/stream"
)

var (
	address = socket.BindAddress(option.Spec{Name: "address", Doc: "For reading: where to listen. A port alone is on `127.0.0.1`."})
	maxBody = option.Size(option.Spec{Name: "max_body", Default: "10MiB", Doc: "For reading: the maximum size of a body, both before and after decompression."})
	token   = option.New(option.Spec{
		Name: "token", Secret: true, Doc: "A bearer token, which clients must send or the sink sends. Write it as `${env:NAME}`.",
	}, "text on one line, and not empty", parseHeaderValue)

	endpoint = option.New(option.Spec{Name: "url", Secret: true, Doc: "For writing: where to post."}, "an http:// or https:// URL", parseURL)
	header   = option.New(option.Spec{
		Name: "headers.#", Secret: true, Doc: "For writing: a header to send, as in `headers.X-Api-Key`.",
	}, "text on one line, and not empty", parseHeaderValue)
	timeout    = option.Duration(option.Spec{Name: "timeout", Default: "30s", Doc: "For writing: how long one attempt may take."})
	maxRetries = option.Int(option.Spec{
		Name: "sink.max-retries", Doc: "For writing: how many times to retry a post. The default is to retry until it succeeds.",
	}, 0, math.MaxInt32)
)

func readOptions() []option.Spec {
	return []option.Spec{address.Spec, maxBody.Spec, token.Spec, records.FormatOption("Inferred unless given. Only `json` is written.").Spec}
}

func writeOptions() []option.Spec {
	return []option.Spec{endpoint.Spec, header.Spec, timeout.Spec, maxRetries.Spec}
}

// Connector declares the http connector, and http(). A table with a url is written to, and any other is read.
func Connector() connectors.Connector {
	keeper := new(stream.Keeper)
	return connectors.Connector{
		Name: "http", Function: "http", Positional: []string{address.Name}, Options: append(readOptions(), writeOptions()...),
		Identity: connectors.Identity{address.Name: connectors.Verbatim, endpoint.Name: connectors.URL},
		New: func(req connectors.Request) (connectors.Table, error) {
			if _, writes := endpoint.Find(req.Options); writes {
				req.Owner += " with a url"
				return newTarget(req)
			}
			return newSource(req, keeper)
		},
	}
}
