package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/xslices"
)

const (
	encryptedMagic = "PARE"
	trailerBytes   = 8 // the footer's length, and the magic again
	maxFooterBytes = 256 << 20
)

var errEncrypted = errors.New("encrypted Parquet is not supported; write the file without encryption")

// footer is a file's metadata, with its schema as a tree. Readers share it, and do not change it.
type footer struct {
	meta.FileMetaData
	encoded []byte
	roots   []*node
	leaves  []*node
	// countedNulls says, for each leaf, whether every row group has a count of its NULLs.
	countedNulls func() []bool
}

func readFooter(f format.File) (*footer, error) {
	length, err := footerLength(f)
	if err != nil {
		return nil, err
	}
	data := make([]byte, length)
	if err := format.ReadFull(f, data, f.Size()-trailerBytes-length); err != nil {
		return nil, err
	}
	return footers.decode(data)
}

func decodeFooter(data []byte) (ft *footer, err error) {
	ft = &footer{encoded: data}
	ft.countedNulls = sync.OnceValue(func() []bool { return ft.findCountedNulls(data) })
	if _, err := unmarshal(data, &ft.FileMetaData); err != nil {
		return nil, damaged("its footer cannot be decoded")
	}
	if ft.roots, ft.leaves, err = parseSchema(ft.Schema, typed.MaxDepth); err != nil {
		return nil, err
	} else if len(ft.roots) == 0 {
		return nil, damaged("its schema has no columns")
	}
	return ft, ft.checkCounts()
}

var errNoFooter = errors.New("the Parquet data ends too soon, without its footer; wait until it is all written, or copy it again")

func incomplete(f format.File) bool {
	_, err := footerLength(f)
	return errors.Is(err, errNoFooter)
}

func footerLength(f format.File) (int64, error) {
	start, trailer := make([]byte, min(int64(len(magic)), f.Size())), make([]byte, trailerBytes)
	room := f.Size() - trailerBytes - int64(len(magic))
	if room >= 0 {
		if err := format.ReadFull(f, trailer, f.Size()-trailerBytes); err != nil {
			return 0, err
		}
	}
	if string(trailer[4:]) == magic { // which saves a remote file a request
		copy(start, magic)
	} else if err := format.ReadFull(f, start, 0); err != nil {
		return 0, err
	}
	switch length := int64(binary.LittleEndian.Uint32(trailer)); {
	case string(start) == encryptedMagic:
		return 0, errEncrypted
	case string(start) != magic[:len(start)]:
		return 0, errors.New("is not a Parquet file, which begins with PAR1; name the format that it has")
	case string(trailer[4:]) != magic:
		return 0, errNoFooter
	case length > room:
		return 0, damaged("its footer is longer than the file")
	case length > maxFooterBytes:
		return 0, fmt.Errorf("the Parquet footer is longer than the limit of %d MiB; write the file with fewer row groups", maxFooterBytes>>20)
	default:
		return length, nil
	}
}

// checkCounts checks each row group's row count against its columns, since a query such as COUNT(*) trusts that count alone.
func (ft *footer) checkCounts() error {
	var total int64
	for i, group := range ft.RowGroups {
		if len(group.Columns) != len(ft.leaves) {
			return damaged("row group %d has %d columns, and the schema %d", i+1, len(group.Columns), len(ft.leaves))
		}
		agreed := group.NumRows >= 0 && group.NumRows <= math.MaxInt64-total
		for _, leaf := range ft.leaves {
			chunk := &group.Columns[leaf.index]
			values := chunk.MetaData.NumValues
			agreed = agreed && (values == group.NumRows || values > group.NumRows && leaf.maxRepetition > 0 || chunk.CryptoMetadata.Value != nil)
		}
		total += group.NumRows
		if !agreed {
			return damaged("the columns of row group %d do not have its %d rows", i+1, group.NumRows)
		}
	}
	return nil
}

func (ft *footer) columns() []typed.Column {
	return xslices.Map(ft.roots, func(n *node) typed.Column { return typed.Column{Field: n.Field, Unreadable: n.unreadable} })
}
