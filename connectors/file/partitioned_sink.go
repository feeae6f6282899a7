package file

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// openParts bounds the files that a partitioned sink has open from one batch to the next.
const openParts = 512

// partitionedSink has a sink for each partition folder that it writes to. As in
// Flink, overwriting replaces those partitions, and leaves the others alone.
type partitionedSink struct {
	model   sink
	req     connectors.Request
	folders map[string]*sink
}

func newPartitionedSink(model *sink, req connectors.Request) (engine.Sink, error) {
	if model.replace && model.endless {
		return nil, model.at.errorf("%w", errEndlessOverwrite)
	}
	root := *model
	root.replace = false
	return &partitionedSink{*model, req, map[string]*sink{}}, root.openFolder()
}

// NewEncoder returns one that appends, for each folder of a chunk, its name and its rows, each after its length.
func (p *partitionedSink) NewEncoder() engine.Encoder {
	var (
		encode        = p.model.NewEncoder()
		held          column.Chunk
		picked        = column.NewChunk(typesOf(withoutKeys(p.req).Columns))
		name, encoded []byte
	)
	return func(dst []byte, c *column.Chunk) (_ []byte, err error) {
		held = *c
		held.Columns = without(c.Columns, p.req.PartitionedBy)
		groups := map[string]*[]int32{}
		for row := range c.Len {
			if name = p.appendFolder(name[:0], c, row); groups[string(name)] == nil {
				groups[string(name)] = new([]int32)
			}
			rows := groups[string(name)]
			*rows = append(*rows, int32(row))
		}
		for folder, rows := range groups {
			picked.Gather(&held, *rows)
			if encoded, err = encode(encoded[:0], picked); err != nil {
				return dst, err
			}
			dst = appendSized(appendSized(dst, column.AsBytes(folder)), encoded)
		}
		return dst, nil
	}
}

func typesOf(fields []column.Field) (types []column.Type) {
	for _, f := range fields {
		types = append(types, f.Type)
	}
	return types
}

// appendFolder spells a row's folder as Hive does.
func (p *partitionedSink) appendFolder(dst []byte, c *column.Chunk, row int) []byte {
	for _, i := range p.req.PartitionedBy {
		dst = append(escapeFrom(append(dst, p.req.Columns[i].Name...), len(dst)), '=')
		from := len(dst)
		if v := c.Columns[i]; v.IsNull(row) {
			dst = append(dst, hiveDefault...)
		} else {
			dst = escapeFrom(text.Append(dst, v, row, p.req.Zone), from)
		}
		dst = append(dst, '/')
	}
	return dst
}

// escapeFrom escapes what could act in a path or a glob, from an offset on.
func escapeFrom(name []byte, from int) []byte {
	for i := from; i < len(name); i++ {
		if c := name[i]; c < ' ' || strings.IndexByte("\"#%'*/:=?\\{}[]^\x7f", c) >= 0 {
			name = slices.Replace(name, i, i+1, fmt.Appendf(nil, "%%%02X", c)...)
			i += 2
		}
	}
	return name
}

func appendSized(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

func cutSized(src []byte) (data, rest []byte) {
	size, n := binary.Uvarint(src)
	return src[n:][:size], src[n:][size:]
}

func (p *partitionedSink) Write(b *engine.Batch, encoded []byte) error {
	for len(encoded) > 0 {
		var name, rows []byte
		name, encoded = cutSized(encoded)
		rows, encoded = cutSized(encoded)
		s := p.folders[string(name)]
		if s == nil {
			s = new(p.model)
			s.at = s.at.join(string(name))
			if err := s.openFolder(); err != nil {
				return err
			}
			p.folders[string(name)] = s
		}
		if err := s.Write(b, rows); err != nil {
			return err
		}
	}
	return nil
}

func (p *partitionedSink) Commit(b *engine.Batch) error {
	open := 0
	for name, s := range p.folders {
		err := s.Commit(b)
		if s.current != nil && err == nil {
			if open++; open > openParts {
				err = s.roll()
			}
		}
		if err != nil {
			return err
		} else if s.current == nil && s.endless {
			delete(p.folders, name)
		}
	}
	return nil
}

func (p *partitionedSink) Close(failure error) (err error) {
	for _, name := range slices.Sorted(maps.Keys(p.folders)) {
		err = cmp.Or(err, p.folders[name].Close(failure))
	}
	return err
}
