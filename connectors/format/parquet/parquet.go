// Package parquet reads and writes Apache Parquet files.
//
// The parquet-go library decodes the metadata. Pages are decoded here, a chunk at a time and
// straight into vectors, with each stored size checked before anything is allocated for it.
//
// To write, workers shred chunks into levels and plain values. These are buffered until they fill a row
// group, whose columns are then dictionary-encoded and compressed in parallel.
package parquet

import (
	"fmt"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
)

const magic = "PAR1"

// Definition declares the parquet format. Its Magic includes the first byte of the Thrift header
// that follows PAR1, so that a text file may begin with those letters.
func Definition() format.Definition {
	return format.Definition{
		Name: "parquet", Doc: "Apache Parquet files, from which only the columns and row groups that a query needs are read.",
		Extensions: []string{".parquet", ".parq"},
		Container: &format.Container{
			Magic: magic + "\x15", Columns: columnsOf, Incomplete: incomplete, Scan: newScan, Prunes: true, Encode: encode, TakesVariants: true,
		},
	}
}

func columnsOf(f format.File) ([]column.Field, error) {
	footer, err := readFooter(f)
	if err != nil {
		return nil, err
	}
	return typed.Fields(footer.columns()), nil
}

func damaged(cause string, args ...any) error {
	return fmt.Errorf("the Parquet data is damaged (%s); copy or write the file again", fmt.Sprintf(cause, args...))
}
