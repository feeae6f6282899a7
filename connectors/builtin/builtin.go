// Package builtin lists the connectors that streamsql comes with.
package builtin

import (
	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/blackhole"
	"github.com/streamsql/streamsql/connectors/file"
	"github.com/streamsql/streamsql/connectors/generate"
	"github.com/streamsql/streamsql/connectors/http"
	"github.com/streamsql/streamsql/connectors/kafka"
	"github.com/streamsql/streamsql/connectors/mqtt"
	"github.com/streamsql/streamsql/connectors/nats"
	"github.com/streamsql/streamsql/connectors/postgres"
	"github.com/streamsql/streamsql/connectors/print"
	"github.com/streamsql/streamsql/connectors/prometheus"
	"github.com/streamsql/streamsql/connectors/socket"
)

// Registry returns every connector. Memory tables need none: see package memory.
func Registry() connectors.Registry {
	files, stdin := file.Connectors()
	return connectors.Registry{
		files,
		file.Tail(),
		stdin,
		socket.Connector(),
		socket.Listener(),
		http.Connector(),
		kafka.Connector(),
		kafka.Upsert(),
		nats.Connector(),
		mqtt.Connector(),
		postgres.Connector(),
		postgres.Capture(),
		generate.Connector(),
		generate.Datagen(),
		prometheus.Connector(),
		print.Connector(),
		blackhole.Connector(),
	}
}
