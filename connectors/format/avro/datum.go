package avro

import (
	"errors"
	"fmt"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
)

// Columns returns the columns of the schema's records.
func (s Schema) Columns() []column.Field { return typed.Fields(s.columns()) }

// datumDecoder decodes datums, which are records that are stored singly and without their schema.
type datumDecoder struct{ *decoder }

// NewDecoder implements format.MessageSchema.
func (s Schema) NewDecoder(table format.Schema) (format.MessageDecoder, error) {
	binding, err := typed.BindInUTC(table, s.columns())
	if err != nil {
		return nil, err
	}
	return datumDecoder{newDecoder(s, binding)}, nil
}

func (d datumDecoder) Decode(datums [][]byte, in format.Input, emit func(*column.Chunk) error) error {
	for next := 0; next < len(datums); {
		rows, cause := d.readDatums(datums[next:min(len(datums), next+column.ChunkRows)])
		if rows > 0 {
			if err := d.output.Emit(d.vectors, column.AllRows(rows), in.Position+int64(next), in, emit); err != nil {
				return err
			}
		}
		if next += rows; cause != nil {
			if err := in.Bad(in.Position+int64(next), cause); err != nil {
				return err
			}
			next++
		}
	}
	return nil
}

// readDatums decodes datums up to the first bad one. It returns the number of good rows, and the bad one's error.
func (d datumDecoder) readDatums(datums [][]byte) (rows int, cause error) {
	d.reset(len(datums))
	for ; rows < len(datums); rows++ {
		if cause = d.readDatum(datums[rows], rows); cause != nil {
			break
		}
	}
	for _, v := range d.vectors {
		v.Resize(rows)
	}
	return rows, cause
}

func (d datumDecoder) readDatum(datum []byte, row int) error {
	d.cursor = newCursor(datum)
	failed := d.readRecords(row, row+1)
	if cause, ok := errors.AsType[damage](d.err); ok {
		return errMismatch(string(cause))
	} else if errors.Is(d.err, errShort) {
		return errMismatch("it ends too soon")
	} else if d.err != nil {
		return format.InColumn(failed, d.err)
	}
	if d.at < len(datum) {
		return errMismatch("it goes on after the last field")
	}
	return nil
}

func errMismatch(cause string) error {
	return fmt.Errorf("the record does not match its Avro schema (%s); check which program wrote it, and with which schema", cause)
}
