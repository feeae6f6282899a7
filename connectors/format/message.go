package format

import "github.com/streamsql/streamsql/engine/column"

// MessageSchema describes binary records that come already cut apart, and without their schema.
type MessageSchema interface {
	Columns() []column.Field
	// NewDecoder matches a table's wanted columns to fields by name, or says which of them the schema does not suit.
	NewDecoder(table Schema) (MessageDecoder, error)
}

// MessageDecoder is a Decoder of such records.
type MessageDecoder interface {
	// Decode is given no in.Data. A row's position is in.Position plus the index of its message.
	Decode(messages [][]byte, in Input, emit func(*column.Chunk) error) error
}
