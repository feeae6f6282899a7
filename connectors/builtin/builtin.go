// Package builtin lists the connectors that streamsql comes with.
package builtin

import (
	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/blackhole"
	"github.com/streamsql/streamsql/connectors/generate"
	"github.com/streamsql/streamsql/connectors/print"
)

// Registry returns every connector. Memory tables need none: see package memory.
func Registry() connectors.Registry {
	return connectors.Registry{
		generate.Connector(),
		generate.Datagen(),
		print.Connector(),
		blackhole.Connector(),
	}
}
