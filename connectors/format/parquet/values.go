package parquet

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine/column"
)

// interpreter turns a leaf's stored values into those of its SQL type.
type interpreter struct {
	leaf             *node
	all, stored, out *column.Vector // all has the values that are not picked too
	arena            column.Arena
}

func newInterpreter(leaf *node) interpreter {
	stored := leaf.physical.kind.Type()
	return interpreter{leaf: leaf, all: column.NewVector(stored, 0), stored: column.NewVector(stored, 0), out: column.NewVector(leaf.Type, 0)}
}

// read returns some of a decoder's next values, which are valid until the next call.
// Their strings live as long as the decoder's page and the arena's contents.
func (in *interpreter) read(d decoder, values selection) (*column.Vector, error) {
	in.out.Reset(len(values.picked))
	if err := in.fill(in.out, d, values); err != nil {
		return nil, err
	}
	return in.out, nil
}

// fill sets every row of out to the next of the picked values.
func (in *interpreter) fill(out *column.Vector, d decoder, values selection) error {
	stored := out
	if in.leaf.convert != nil {
		stored = in.stored
		stored.Reset(out.Len)
	}
	if !in.decode(stored, d, values) {
		return damaged("a page has fewer values than it claims")
	}
	if in.leaf.convert != nil && !in.leaf.convert(out, stored, &in.arena) {
		return typed.OutOfRange(in.leaf.Type)
	}
	return nil
}

func (in *interpreter) decode(stored *column.Vector, d decoder, values selection) bool {
	if values.picksAll() {
		return d.read(stored, &in.arena)
	}
	if plain, ok := d.(*plainDecoder); ok && plain.Type == meta.Int64 {
		return plain.pickInts(stored.Ints, values)
	}
	if in.all.Reset(values.of); !d.read(in.all, &in.arena) {
		return false
	}
	stored.Gather(in.all, values.picked)
	return true
}

// valueReader decodes the non-NULL values of a leaf's pages.
type valueReader struct {
	direct  interpreter
	decoder decoder // nil if the page holds indexes of the dictionary

	entries        interpreter
	dictionary     *column.Vector
	dictionaryPage *buffer
	identity       *column.Dictionary
	indexes        hybridDecoder
	codes          []int32
}

func newValueReader(leaf *node) valueReader {
	return valueReader{direct: newInterpreter(leaf), entries: newInterpreter(leaf)}
}

// setDictionary takes over the body of a dictionary page. Its entries are interpreted once, and never copied.
func (v *valueReader) setDictionary(body *buffer, count int) (err error) {
	s := v.entries.leaf.physical
	leastBits := 8 * s.size
	if s.Type == meta.ByteArray {
		leastBits = 32
	}
	if v.dictionaryPage != nil || count < 0 || count > 8*len(body.data)/max(leastBits, 1) {
		return damaged("its dictionary is not valid")
	}
	v.dictionaryPage, v.identity = body, &column.Dictionary{Len: count}
	v.entries.arena.Reset()
	if count > 0 {
		v.dictionary, err = v.entries.read(&plainDecoder{physicalType: s, data: body.data}, every(count))
	}
	return err
}

func (v *valueReader) dropDictionary() {
	v.dictionaryPage.release()
	v.dictionary, v.dictionaryPage = nil, nil
}

func (v *valueReader) startPage(e meta.Encoding, data []byte) (err error) {
	if e != meta.PlainDictionary && e != meta.RLEDictionary { //nolint:staticcheck // files still use the older name
		v.decoder, err = newDecoder(e, v.direct.leaf.physical, data)
		return err
	}
	v.decoder = nil
	if len(data) > 0 {
		v.indexes.reset(data[1:], int(data[0]))
	} else {
		v.indexes.reset(nil, 0)
	}
	return nil
}

// read sets the given rows of out, which are in ascending order, to some of the page's next values.
func (v *valueReader) read(out *column.Vector, rows []int32, values selection) error {
	switch {
	case values.of == 0:
		return nil
	case v.decoder == nil:
		return v.lookUp(out, rows, values)
	case len(rows) == out.Len:
		return v.direct.fill(out, v.decoder, values)
	}
	read, err := v.direct.read(v.decoder, values)
	if err == nil {
		out.Scatter(rows, read, column.AllRows(len(rows)))
	}
	return err
}

func (v *valueReader) lookUp(out *column.Vector, rows []int32, values selection) error {
	codes := column.Resized(v.codes, values.of)
	valid := v.dictionary != nil && v.indexes.read(codes)
	if !values.picksAll() {
		for i, index := range values.picked {
			codes[i] = codes[index]
		}
	}
	v.codes = codes[:len(rows)]
	switch layout, dense := out.Type.Kind.Layout(), len(rows) == out.Len; {
	case !valid || len(rows) == 0:
	case dense && layout == column.Ints:
		valid = pick(out.Ints, v.dictionary.Ints, v.codes)
	case dense && layout == column.Decimals:
		valid = pick(out.Decimals, v.dictionary.Decimals, v.codes)
	case dense && layout == column.Strings:
		valid = pick(out.Strings, v.dictionary.Strings, v.codes)
	default:
		if valid = greatest(v.codes) < uint32(v.dictionary.Len); valid {
			out.Scatter(rows, v.dictionary, v.codes)
		}
	}
	if !valid {
		return damaged("a page does not match its dictionary")
	}
	if len(rows) == out.Len {
		out.Dictionary, out.Codes, v.codes = v.identity, v.codes, out.Codes
	}
	return nil
}

// pick checks indexes as it follows them, which saves a pass.
//
//go:noinline
func pick[T any](out, entries []T, indexes []int32) bool {
	out = out[:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(entries)) {
			return false
		}
		out[i] = entries[index]
	}
	return true
}

func greatest(numbers []int32) (most uint32) {
	for _, n := range numbers {
		most = max(most, uint32(n))
	}
	return most
}
