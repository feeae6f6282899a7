package parquet

import (
	"fmt"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// maxEntries bounds the list elements that are decoded at once, since a few stored bytes can describe billions.
const maxEntries = 1 << 24

// leafReader reads one leaf of a row group. An entry is a pair of levels, with a value if it is fully defined.
type leafReader struct {
	*node
	// out holds the rows that were last read. For a leaf inside lists, it has one row for each element.
	out *column.Vector
	// repetition and definition have each of those entries' levels, if keepsLevels is set.
	repetition, definition []int32
	keepsLevels            bool

	pages                    pageReader
	inChunk                  int64 // entries in the pages to come
	inPage                   int   // entries that have not been taken
	repetitions, definitions hybridDecoder
	values                   valueReader
	// held has the pages that out's strings may point into, with the current page last.
	held []*buffer

	ahead      []int32 // repetition levels that have been decoded but not taken
	aheadBlock []int32
	// Scratch space: the rows of out that have values, the index of each entry's value, and those of the picked rows and values.
	rows, valueIndexes, pickedRows, pickedValues []int32
}

func newLeafReader(leaf *node, out *column.Vector, keepsLevels bool) *leafReader {
	return &leafReader{node: leaf, out: out, keepsLevels: keepsLevels, values: newValueReader(leaf)}
}

func (r *leafReader) open(f format.File, group *meta.RowGroup) (err error) {
	r.close()
	chunk := &group.Columns[r.index]
	r.inChunk, r.inPage, r.ahead = chunk.MetaData.NumValues, 0, nil
	r.pages, err = openPages(f, chunk)
	return err
}

func (r *leafReader) close() {
	r.keepPages(0)
	r.values.dropDictionary()
}

// keepPages releases all but the last n.
func (r *leafReader) keepPages(n int) {
	old := max(len(r.held)-n, 0)
	for _, b := range r.held[:old] {
		b.release()
	}
	r.held = append(r.held[:0], r.held[old:]...)
}

// read replaces out and the levels with those of the next rows. It must pick them all if keepsLevels is set.
func (r *leafReader) read(rows selection) error {
	r.keepPages(1)
	r.values.direct.arena.Reset()
	r.out.Reset(0)
	r.repetition, r.definition = r.repetition[:0], r.definition[:0]
	if r.maxRepetition > 0 {
		return r.readRepeated(rows.of)
	}
	for done := 0; done < rows.of; {
		if _, err := r.reachPage(0); err != nil {
			return err
		}
		n := min(rows.of-done, r.inPage)
		if err := r.take(rows.between(&r.pickedRows, done, done+n)); err != nil {
			return err
		}
		done += n
	}
	return nil
}

// readRepeated takes entries up to the one that starts the row after, which may be on a later page.
func (r *leafReader) readRepeated(rows int) error {
	for r.inPage > 0 || r.inChunk > 0 || rows > 0 {
		if err := r.lookAhead(); err != nil {
			return err
		}
		n := 0
		for ; n < len(r.ahead) && (rows > 0 || r.ahead[n] != 0); n++ {
			if r.ahead[n] == 0 {
				rows--
			}
		}
		if len(r.repetition)+n > maxEntries {
			return fmt.Errorf("neighbouring rows have more than the limit of %d list elements", maxEntries)
		}
		r.repetition, r.ahead = append(r.repetition, r.ahead[:n]...), r.ahead[n:]
		if err := r.take(every(n)); err != nil || len(r.ahead) > 0 {
			return err
		}
	}
	return nil
}

func (r *leafReader) lookAhead() error {
	if len(r.ahead) > 0 {
		return nil
	}
	if _, err := r.reachPage(0); err != nil {
		return err
	}
	r.aheadBlock = column.Resized(r.aheadBlock, min(r.inPage, column.ChunkRows))
	r.ahead = r.aheadBlock
	return readLevels(&r.repetitions, r.ahead, r.maxRepetition)
}

func readLevels(from *hybridDecoder, levels []int32, most int32) error {
	if !from.read(levels) || greatest(levels) > uint32(most) {
		return damaged("a page's levels are not valid")
	}
	return nil
}

// take appends some of the page's next entries.
func (r *leafReader) take(entries selection) error {
	r.inPage -= entries.of
	had, levelsHad := r.out.Len, len(r.definition)
	r.out.Resize(had + len(entries.picked))
	if r.maxDefinition == 0 || !r.keepsLevels && r.definitions.skipRepeats(r.maxDefinition, entries.of) {
		return r.values.read(r.out, column.AllRows(r.out.Len)[had:], entries)
	}
	r.definition = column.Resized(r.definition, levelsHad+entries.of)
	definition := r.definition[levelsHad:]
	if err := readLevels(&r.definitions, definition, r.maxDefinition); err != nil {
		return err
	}
	if !r.keepsLevels {
		values := r.placeNulls(definition, entries.picked, had)
		return r.values.read(r.out, r.rows, values)
	}
	rows, row := r.rows[:0], had
	for _, level := range definition {
		if level == r.maxDefinition {
			rows, row = append(rows, int32(row)), row+1
		} else if level >= r.minDefinition {
			r.out.SetNull(row)
			row++
		}
	}
	r.rows = rows
	r.out.Resize(row)
	return r.values.read(r.out, rows, every(len(rows)))
}

// placeNulls is for a flat column, whose levels are 1 for a value and 0 for a NULL. It marks the NULLs among the picked entries, which
// become the rows of out from had on. It sets r.rows to the other rows, and returns their values. Its loops have no branch to mispredict.
func (r *leafReader) placeNulls(levels, picked []int32, had int) selection {
	r.valueIndexes, r.rows = column.Resized(r.valueIndexes, len(levels)), column.Resized(r.rows, len(picked))
	r.pickedValues = column.Resized(r.pickedValues, len(picked))
	indexes, rows, values := r.valueIndexes, r.rows, r.pickedValues
	var stored, count int32
	for i, level := range levels {
		indexes[i], stored = stored, stored+level
	}
	for i, entry := range picked {
		rows[count], values[count] = int32(had+i), indexes[entry]
		count += levels[entry]
	}
	if r.rows = rows[:count]; int(count) < len(picked) {
		r.out.SetNull(had) // which makes room for the flags
		nulls := r.out.Nulls[had:]
		for i, entry := range picked {
			nulls[i] = levels[entry] == 0
		}
	}
	return selection{int(stored), values[:count]}
}

// skip passes over rows, step at a time. Outside lists, whole pages are skipped without being read.
func (r *leafReader) skip(rows int64, step int) error {
	for rows > 0 {
		n := min(rows, int64(step))
		if r.maxRepetition == 0 {
			if int64(r.inPage) <= rows {
				rows, r.inPage = rows-int64(r.inPage), 0
			}
			passed, err := r.reachPage(rows)
			if err != nil {
				return err
			}
			rows -= passed
			n = min(n, rows)
		}
		passed := selection{of: int(n)}
		if r.keepsLevels {
			passed = every(int(n))
		}
		if err := r.read(passed); err != nil {
			return err
		}
		rows -= n
	}
	return nil
}

// reachPage advances to a page that has entries left. On the way it skips whole pages, up to a
// total of unwanted entries, and returns how many entries it skipped.
func (r *leafReader) reachPage(unwanted int64) (passed int64, err error) {
	for r.inPage == 0 && err == nil {
		var p page
		if p, err = r.pages.next(); err != nil {
			break
		}
		switch n := int64(p.values()); {
		case p.Type == meta.DictionaryPage:
			err = r.loadDictionary(&p)
		case p.Type == meta.IndexPage:
		case n < 0 || n > r.inChunk:
			err = damaged("the page at byte %d has an impossible number of values", p.offset)
		case passed+n <= unwanted:
			r.inChunk, passed = r.inChunk-n, passed+n
		default:
			r.inChunk, r.inPage = r.inChunk-n, int(n)
			err = r.loadData(&p)
		}
	}
	return passed, err
}

func (r *leafReader) loadDictionary(p *page) error {
	body, err := r.pages.body(p)
	if err != nil {
		return err
	}
	return r.values.setDictionary(body, int(p.DictionaryPageHeader.V.NumValues))
}

func (r *leafReader) loadData(p *page) error {
	body, err := r.pages.body(p)
	if err != nil {
		return err
	}
	r.held = append(r.held, body)
	var repetitions, definitions []byte
	data, v1, v2 := body.data, &p.DataPageHeader.V, &p.DataPageHeaderV2.V
	encoding := v1.Encoding
	switch {
	case p.Type == meta.DataPageV2:
		repetitions, data = data[:v2.RepetitionLevelsByteLength], data[v2.RepetitionLevelsByteLength:]
		definitions, data, encoding = data[:v2.DefinitionLevelsByteLength], data[v2.DefinitionLevelsByteLength:], v2.Encoding
	case r.maxRepetition > 0 && v1.RepetitionLevelEncoding != meta.RLE, r.maxDefinition > 0 && v1.DefinitionLevelEncoding != meta.RLE:
		return fmt.Errorf("levels in an encoding other than %s are not supported; write the file again with a newer tool", meta.RLE)
	case r.maxRepetition > 0:
		repetitions, data = cutPrefixed(data)
		fallthrough
	case r.maxDefinition > 0:
		definitions, data = cutPrefixed(data)
	}
	r.repetitions.reset(repetitions, bits.Len32(uint32(r.maxRepetition)))
	r.definitions.reset(definitions, bits.Len32(uint32(r.maxDefinition)))
	return r.values.startPage(encoding, data)
}
