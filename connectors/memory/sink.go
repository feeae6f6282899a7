package memory

import (
	"encoding/binary"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Sink returns a sink that applies each batch as a whole, when it is committed.
func (t *Table) Sink() engine.Sink { return &sink{table: t} }

// Transaction returns a sink that applies all its batches as a whole, when it is
// closed with no failure. UPDATE and DELETE send their changes to one.
func (t *Table) Transaction() engine.Sink { return &sink{table: t, untilClose: true} }

// Writer describes the table as the target of INSERT, which is a transaction if its input is finite.
func (t *Table) Writer() connectors.Writer {
	return connectors.Writer{Label: t.name, TakesRemovals: true, Open: func(w connectors.Write) (engine.Sink, error) {
		return &sink{table: t, untilClose: !w.Endless, overwrite: w.Overwrite}, nil
	}}
}

type sink struct {
	table      *Table
	untilClose bool
	overwrite  bool // until the first changes are applied
	pending    []change
}

// NewEncoder writes for each row its weight, its tuple and, if the table has one, its key.
func (s *sink) NewEncoder() engine.Encoder {
	var rows, keys tuple.Encoder
	var keyColumns []*column.Vector
	return func(dst []byte, c *column.Chunk) ([]byte, error) {
		all := column.AllRows(c.Len)
		keyColumns = c.Pick(keyColumns[:0], s.table.key)
		keyOf := keys.Encode(keyColumns, all)
		for i, row := range rows.Encode(c.Columns, all) {
			dst = binary.AppendVarint(dst, c.Weight(i))
			dst = appendSized(appendSized(dst, row), keyOf[i])
		}
		return dst, nil
	}
}

func (s *sink) Write(_ *engine.Batch, encoded []byte) error {
	for len(encoded) > 0 {
		weight, size := binary.Varint(encoded)
		c := change{removes: weight < 0}
		c.row, encoded = cutSized(encoded[size:])
		if c.key, encoded = cutSized(encoded); c.key == "" {
			c.key = c.row
		}
		for range max(weight, -weight) {
			s.pending = append(s.pending, c)
		}
	}
	return nil
}

func appendSized(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

// cutSized copies each value on its own, so that a row that stays keeps no others alive.
func cutSized(src []byte) (value string, rest []byte) {
	n, size := binary.Uvarint(src)
	return string(src[size:][:n]), src[size:][n:]
}

func (s *sink) Commit(*engine.Batch) error {
	if s.untilClose {
		return nil
	}
	return s.apply()
}

func (s *sink) Close(failure error) error {
	if s.untilClose && failure == nil {
		return s.apply()
	}
	return nil
}

func (s *sink) apply() error {
	err := s.table.apply(s.pending, s.overwrite)
	s.pending, s.overwrite = nil, false
	return err
}
