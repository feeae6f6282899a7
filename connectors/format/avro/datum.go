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

// DatumDecoder decodes datums, which are records that are stored singly and without their schema. It is for one worker.
type DatumDecoder struct{ *decoder }

// NewDecoder returns a decoder, or says which of a table's wanted columns the schema does not suit.
func (s Schema) NewDecoder(table format.Schema) (DatumDecoder, error) {
	binding, err := typed.BindInUTC(table, s.columns())
	if err != nil {
		return DatumDecoder{}, err
	}
	return DatumDecoder{newDecoder(s, binding)}, nil
}

// Decode is like a format.Decoder's. in has no Data, and a row's position is in.Position plus the index of its datum.
func (d DatumDecoder) Decode(datums [][]byte, in format.Input, emit func(*column.Chunk) error) error {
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
func (d DatumDecoder) readDatums(datums [][]byte) (rows int, cause error) {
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

func (d DatumDecoder) readDatum(datum []byte, row int) error {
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
	return fmt.Errorf("the record does not match its Avro schema (%s); check which program wrote it, and with which registry", cause)
}
