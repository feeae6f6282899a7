package payload

import (
	"context"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	formatinfer "github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
)

// binaryTable returns the table of a format that has a schema. columns is called if none were declared.
func binaryTable(req connectors.Request, label, formatName string, columns func() ([]column.Field, error)) (table format.Schema, err error) {
	table = format.Schema{Columns: slices.Clone(req.Columns), Zone: req.Zone, Label: label}
	table.Notify = func(message string) { req.InferenceCache.Tell(req.Notify, label+": "+message) }
	if len(table.Columns) == 0 {
		if table.Columns, err = columns(); err != nil {
			return table, err
		}
		table.Inferred = make([]bool, len(table.Columns)) // no type is a guess, but a later schema may have more fields
	}
	for _, given := range req.Types {
		i := fieldname.Find(table.Columns, given.Name)
		if i < 0 {
			known := xslices.Map(table.Columns, func(c column.Field) string { return c.Name })
			return table, fmt.Errorf("%s: in the option types, %w", label, &connectors.UnknownError{Kind: "column", Name: given.Name, Known: known})
		}
		table.Columns[i].Type = given.Type
	}
	req.InferenceCache.Options, req.InferenceCache.Keys = nil, nil
	noteFormat(req, formatName)
	return table, nil
}

// noteFormat adds the format to the options that a declaration of the table would need, unless the request names one.
func noteFormat(req connectors.Request, name string) {
	if _, named := (option.Spec{Name: "format"}).Find(req.Options); !named {
		req.InferenceCache.Options = slices.Insert(req.InferenceCache.Options, 0, option.Given{Name: "format", Value: name})
	}
}

// checkDeclared refuses a column that the schema lacks, and that would therefore always be NULL.
func checkDeclared(table format.Schema, schema format.MessageSchema) error {
	path, known := typed.FindMissing(table.Columns, schema.Columns())
	if path == nil {
		return nil
	}
	unknown := &connectors.UnknownError{Kind: "field", Name: path[len(path)-1], Known: known}
	return fmt.Errorf("%s: %w", table.Label, &format.ValueError{Path: path, Cause: fmt.Errorf("in the messages' schema, %w", unknown)})
}

// plainReader reads payloads that all have one schema.
func plainReader(req connectors.Request, label, formatName string, schema format.MessageSchema) (Reader, error) {
	table, err := binaryTable(req, label, formatName, func() ([]column.Field, error) { return formatinfer.NullAsString(schema.Columns()), nil })
	if err == nil {
		err = checkDeclared(table, schema)
	}
	return Reader{Columns: table.Columns, Project: func(wanted []int) (func() Decoder, error) {
		projected := table
		projected.Wanted = wanted
		if _, err := schema.NewDecoder(projected); err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
		return func() Decoder {
			d, _ := schema.NewDecoder(projected) // as it has just done
			return func(_ context.Context, payloads [][]byte, bad func(int64, error) error, emit engine.Emit) (err error) {
				for from, to := 0, 0; from < len(payloads) && err == nil; from = to + 1 {
					for to = from; to < len(payloads) && payloads[to] != nil; {
						to++
					}
					err = d.Decode(payloads[from:to], format.Input{Position: int64(from), Bad: bad}, emit)
				}
				return err
			}
		}, nil
	}}, err
}

// rowEncoding writes a binary format a row at a time.
type rowEncoding struct {
	// newConverter, if set, returns what makes the vectors for appendRow of a chunk, for one worker.
	newConverter func() func(*column.Chunk) ([]*column.Vector, error)
	appendRow    func(dst []byte, columns []*column.Vector, row int) ([]byte, error)
}

// writer takes what returns the bytes that each payload begins with, or nil if there are none.
func (e rowEncoding) writer(register func(ctx context.Context, subject string) ([]byte, error)) Writer {
	return Writer{Open: func(ctx context.Context, subject string) (_ func() Encoder, err error) {
		var header []byte
		if register != nil {
			header, err = register(ctx, subject)
		}
		return func() Encoder { return e.newEncoder(header) }, err
	}}
}

func (e rowEncoding) newEncoder(header []byte) Encoder {
	b := buffer{data: []byte{}} // an empty payload is not a missing one
	var convert func(*column.Chunk) ([]*column.Vector, error)
	if e.newConverter != nil {
		convert = e.newConverter()
	}
	return func(c *column.Chunk) (_ [][]byte, err error) {
		columns := c.Columns
		if convert != nil {
			columns, err = convert(c)
		}
		b.data, b.payloads = b.data[:0], b.payloads[:0]
		for row := 0; row < c.Len && err == nil; row++ {
			start := len(b.data)
			b.data, err = e.appendRow(append(b.data, header...), columns, row)
			b.payloads = append(b.payloads, b.data[start:])
		}
		return b.payloads, err
	}
}
