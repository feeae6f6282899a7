// Package blackhole is the sink that discards a result.
package blackhole

import (
	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Connector declares the blackhole connector.
func Connector() connectors.Connector {
	return connectors.Connector{Name: "blackhole", Sink: connectors.Volatile, New: newTable}
}

func newTable(req connectors.Request) (connectors.Table, error) {
	_, err := option.Bind(req.Owner, nil, req.Options)
	open := func(connectors.Write) (engine.Sink, error) { return sink{}, nil }
	return connectors.Table{Writer: func() (connectors.Writer, error) {
		return connectors.Writer{Label: "blackhole", TakesRemovals: true, TakesVariants: true, Open: open}, nil
	}}, err
}

// Sink returns a sink that discards all that it is given.
func Sink() engine.Sink { return sink{} }

type sink struct{}

func (sink) NewWriter() engine.Writer {
	return func(*engine.WriteQueue, *column.Chunk) error { return nil }
}

func (sink) Commit(*engine.Batch) error { return nil }
func (sink) Close(error) error          { return nil }
