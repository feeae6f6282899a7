// Package builtin lists the connectors that streamsql comes with.
package builtin

import (
	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/blackhole"
)

// Registry returns every connector. Memory tables need none: see package memory.
func Registry() connectors.Registry {
	return connectors.Registry{
		blackhole.Connector(),
	}
}
