package parquet

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
	"github.com/streamsql/streamsql/engine/xslices"
)

// A VARIANT is shredded as its bytes, and each file stores it in the narrowest type that holds all of that file's values.
// When a row group needs a wider type, the column is written again for the earlier groups.

// variantsKey names the footer's entry that has a 1 for each leaf that is a VARIANT, so that a resumed file knows them.
const variantsKey = "streamsql.variants"

func variantsEntry(columns []column.Field) []meta.KeyValue {
	var marks func(column.Field) string
	marks = func(f column.Field) string {
		if f.Type.Kind == column.Variant {
			return "1"
		} else if len(f.Type.Fields) == 0 {
			return "0"
		}
		return xslices.Join(f.Type.Fields, "", marks)
	}
	if all := xslices.Join(columns, "", marks); strings.Contains(all, "1") {
		return []meta.KeyValue{{Key: variantsKey, Value: all}}
	}
	return nil
}

// firstKind returns the type in which a VARIANT is stored until a value needs another.
func firstKind(t column.Type) column.Kind {
	switch kind := t.Usual().Kind; {
	case t.Sample == nil:
		return column.Null
	case kind.IsInteger():
		return column.BigInt
	case kind.IsNumeric():
		return column.Double
	case kind == column.Boolean, kind == column.Date:
		return kind
	}
	return column.String
}

// kindFor returns the narrowest type, from one on, that holds some values exactly.
func kindFor(kind column.Kind, values []variant.Value) column.Kind {
	const exactInDouble = 1 << 53
	large := false
	for _, v := range values {
		needed := column.String
		switch v.Class() {
		case variant.Boolean:
			needed = column.Boolean
		case variant.Integer:
			needed, large = column.BigInt, large || math.Abs(v.Float()) >= exactInDouble
		case variant.Float:
			needed = column.Double
		case variant.Text:
			if _, isDate := v.Midnight(); isDate && kind == column.Date {
				needed = kind
			}
		}
		if kind == column.Null || kind == needed || kind.IsNumeric() && needed.IsNumeric() {
			kind = max(kind, needed)
		} else {
			return column.String
		}
	}
	if large && kind == column.Double {
		return column.String
	}
	return kind
}

// settleVariants chooses the type of each VARIANT for a new row group, and converts its values.
func (w *writer) settleVariants(out *appender, chunks []*chunkWriter) error {
	for i, c := range chunks {
		if len(w.KeyValueMetadata) == 0 || w.KeyValueMetadata[0].Value[i] != '1' {
			continue
		}
		var values []variant.Value
		ends := make([]int, len(c.batches))
		for j, s := range c.batches {
			for rest := s.values; len(rest) > 0; {
				var v string
				v, rest = cutByteArray(rest)
				values = append(values, variant.Value(v))
			}
			ends[j] = len(values)
		}
		kind := kindFor(w.leaves[i].Type.Kind, append(values, w.integerBounds(i)...))
		if kind != w.leaves[i].Type.Kind {
			if err := w.widen(out, i, kind); err != nil {
				return err
			}
		}
		c.leaf, c.Type = w.leaves[i], w.leaves[i].physical.Type
		start := 0
		for j, end := range ends {
			c.batches[j].values, start = appendVariants(nil, values[start:end], kind), end
		}
	}
	return nil
}

// integerBounds returns the least and greatest value of a BIGINT leaf in each row group so far.
func (w *writer) integerBounds(leaf int) (bounds []variant.Value) {
	for _, group := range w.RowGroups {
		if s := group.Columns[leaf].MetaData.Statistics; w.leaves[leaf].Type.Kind == column.BigInt {
			bounds = append(bounds, variantsOf(slices.Concat(s.MinValue, s.MaxValue), column.BigInt, len(s.MinValue)/4)...)
		}
	}
	return bounds
}

// widen changes a leaf's type, and appends its chunks of the earlier row groups in that type. The old ones stay, unused.
func (w *writer) widen(out *appender, leaf int, kind column.Kind) (err error) {
	from := w.leaves[leaf].Type.Kind
	w.Schema = slices.Clone(w.Schema)
	for i, seen := 0, 0; seen <= leaf; i++ {
		if old := w.Schema[i]; old.Type.Valid {
			if seen++; seen > leaf {
				w.Schema[i] = elementOf(kind.Type())
				w.Schema[i].Name, w.Schema[i].RepetitionType = old.Name, old.RepetitionType
			}
		}
	}
	_, w.leaves, err = parseSchema(w.Schema, math.MaxInt)
	for i := 0; i < len(w.RowGroups) && err == nil; i++ {
		err = w.rewrite(out, &w.RowGroups[i], leaf, from)
	}
	return err
}

// rewrite converts the values in each page of a chunk that this package wrote. Levels and dictionary codes stay as they are.
func (w *writer) rewrite(out *appender, group *meta.RowGroup, leaf int, from column.Kind) error {
	old := group.Columns[leaf]
	pages, err := openPages(io.NewSectionReader(out, 0, out.size), &old)
	if err != nil {
		return err
	}
	c, scratch := newChunkWriter(w.leaves[leaf], w.codec), new(encodeScratch)
	defer c.free()
	c.Encoding, c.NumValues, c.Statistics.NullCount = old.MetaData.Encoding, old.MetaData.NumValues, old.MetaData.Statistics.NullCount
	for pages.at < pages.end {
		p, err := pages.next()
		if err != nil {
			return err
		}
		body, err := pages.body(&p)
		if err != nil {
			return err
		}
		data, header := body.data, p.DataPageHeader.V
		levels, count := 0, int(p.DictionaryPageHeader.V.NumValues)
		if p.Type == meta.DataPage {
			for range 1 + min(c.leaf.maxRepetition, 1) {
				levels += 4 + int(littleEndian.Uint32(data[levels:]))
			}
			count = int(int64(header.NumValues) - header.Statistics.NullCount)
			p.DataPageHeader = thrift.New(meta.DataPageHeader{
				NumValues: header.NumValues, Encoding: header.Encoding, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE,
				Statistics: meta.Statistics{NullCount: header.Statistics.NullCount},
			})
		}
		if header.Encoding == meta.Plain {
			values := appendVariants(nil, variantsOf(data[levels:], from, count), c.leaf.Type.Kind)
			c.batches, data = append(c.batches, leafBatch{values: values}), slices.Concat(data[:levels], values)
		}
		page := pendingPage{chunkWriter: c, header: p.PageHeader}
		scratch.page = data
		if err := page.compress(scratch); err != nil {
			return err
		} else if err := page.writeTo(out, scratch); err != nil {
			return err
		}
		body.release()
	}
	c.Statistics.MinValue, c.Statistics.MaxValue = boundsOf(c.batches, c.leaf.physical)
	group.TotalByteSize -= old.MetaData.TotalUncompressedSize
	group.TotalCompressedSize -= old.MetaData.TotalCompressedSize
	group.Columns[leaf] = c.addTo(group)
	return nil
}

func cutByteArray(plain []byte) (value string, rest []byte) {
	end := 4 + littleEndian.Uint32(plain)
	return column.AsString(plain[4:end]), plain[end:]
}

// variantsOf decodes plain values of any type that a VARIANT may outgrow.
func variantsOf(plain []byte, kind column.Kind, count int) []variant.Value {
	values := make([]variant.Value, count)
	for i := range values {
		switch kind {
		case column.Boolean:
			values[i] = variant.Value(variant.AppendBool(nil, plain[i/8]>>(i%8)&1 != 0))
		case column.BigInt:
			values[i] = variant.Value(variant.AppendInt(nil, int64(littleEndian.Uint64(plain[8*i:]))))
		case column.Date:
			values[i] = variant.Value(text.EncodeDate(nil, int64(int32(littleEndian.Uint32(plain[4*i:])))*text.Day))
		default:
			values[i] = variant.Value(variant.AppendFloat(nil, math.Float64frombits(littleEndian.Uint64(plain[8*i:]))))
		}
	}
	return values
}

// appendVariants is appendPlain for values that a type holds.
func appendVariants(dst []byte, values []variant.Value, kind column.Kind) []byte {
	typed := column.NewVector(kind.Type(), len(values))
	for i, v := range values {
		switch kind {
		case column.Boolean:
			typed.Bools[i] = v.Bool()
		case column.BigInt:
			typed.Ints[i] = v.Int()
		case column.Double:
			typed.Floats[i] = v.Float()
		case column.Date:
			midnight, _ := v.Midnight()
			typed.Ints[i] = midnight / text.Day
		default:
			typed.Strings[i] = string(text.AppendVariant(nil, v, nil))
		}
	}
	dst, _ = appendPlain(dst, typed, column.AllRows(len(values))) // these types always fit
	return dst
}
