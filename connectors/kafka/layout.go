package kafka

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// columnSource is where a column's values come from.
type columnSource uint8

const (
	fromValue columnSource = iota
	fromKey
	fromMetadata
)

type sourcedColumn struct {
	column.Field
	from  columnSource
	index int // among the value's columns, the key's or the metadata
}

// layout is a table for reading.
type layout struct {
	*table
	keys, values payload.Reader
	columns      []sourcedColumn
	hidden       int
}

func (t *table) reader() (_ engine.Table, err error) {
	l := &layout{table: t}
	sample := payload.Sample{Label: t.topics.label(), Key: cluster.Brokers.Given(t.options).Value + " " + t.topics.given.Value, Take: t.sample}
	if t.key != nil {
		if l.keys, err = t.key.Reader(sample); err != nil {
			return nil, err
		}
	}
	if l.values, err = t.value.Reader(sample); err != nil {
		return nil, err
	}
	if err := t.checkUpdating(l.keys.Updating, l.values.Updating); err != nil {
		return nil, err
	}
	if t.scanRange.startImplied && (l.values.Updating || len(t.PrimaryKey) > 0) { // a table of changes is right only if it is read whole
		t.scanRange.start.mode = atEarliest
	}
	l.placePhysical()
	for _, m := range t.Metadata {
		l.addMetadata(m.Name, metadataField(slices.Index(metadataKeys[:], m.Key)))
	}
	for _, h := range hiddenColumns {
		taken := slices.ContainsFunc(l.columns, func(c sourcedColumn) bool { return strings.EqualFold(c.Name, h.name) })
		if !taken && (h.fact != metaText || l.values.Text != nil) {
			l.addMetadata(h.name, h.fact)
			l.hidden++
		}
	}
	return l, nil
}

// checkUpdating refuses a format of changes where messages are not changes.
func (t *table) checkUpdating(key, value bool) error {
	if key {
		return keyFormat().Errorf(t.options, "must be a format of plain rows, such as json")
	} else if value && t.upsert {
		return valueFormat().Errorf(t.options, "must be a format of plain rows; read and write changes with the connector 'kafka'")
	}
	return nil
}

// placePhysical takes a column that is in both from the value, except where a tombstone may need it.
func (l *layout) placePhysical() {
	if l.key == nil {
		for i, f := range l.values.Columns {
			l.columns = append(l.columns, sourcedColumn{f, fromValue, i})
		}
		l.hidden = l.values.Hidden
		return
	}
	for i := range l.Columns {
		inKey, inValue := slices.Index(l.fields.key, i), slices.Index(l.fields.value, i)
		if inValue < 0 || inKey >= 0 && l.upsert {
			l.columns = append(l.columns, sourcedColumn{l.Columns[i], fromKey, inKey})
		} else {
			l.columns = append(l.columns, sourcedColumn{l.values.Columns[inValue], fromValue, inValue})
		}
	}
}

func (l *layout) addMetadata(name string, f metadataField) {
	l.columns = append(l.columns, sourcedColumn{column.Field{Name: name, Type: f.typeOf()}, fromMetadata, int(f)})
}

func (l *layout) Describe() engine.TableInfo {
	info := engine.TableInfo{Label: l.topics.label(), Hidden: l.hidden, Finite: l.scanRange.finite(), Updating: l.upsert || l.values.Updating}
	info.Guess = l.values.Guess
	if p := l.values.Partial; p != nil {
		info.Partial = &engine.PartialRows{Columns: len(l.Columns), Unchanged: p.Unchanged}
	}
	for _, c := range l.columns {
		info.Columns = append(info.Columns, c.Field)
	}
	return info
}

// projection reads some of a layout's columns.
type projection struct {
	*table
	columns  []sourcedColumn // whose index, if they are decoded, is among those wanted
	keyTypes []column.Type
	text     func(value []byte) string
	// newKeyDecoder is nil if no column comes from the key.
	newKeyDecoder, newValueDecoder func() payload.Decoder
}

func (l *layout) Open(columns []int) (_ engine.Source, err error) {
	p := &projection{table: l.table, text: l.values.Text}
	var wanted [fromMetadata][]int
	for _, i := range columns {
		c := l.columns[i]
		if c.from != fromMetadata {
			if !slices.Contains(wanted[c.from], c.index) {
				wanted[c.from] = append(wanted[c.from], c.index)
			}
			c.index = slices.Index(wanted[c.from], c.index)
		}
		p.columns = append(p.columns, c)
	}
	for _, i := range wanted[fromKey] {
		p.keyTypes = append(p.keyTypes, l.keys.Columns[i].Type)
	}
	if len(wanted[fromKey]) > 0 {
		if p.newKeyDecoder, err = l.keys.Project(wanted[fromKey]); err != nil {
			return nil, err
		}
	}
	p.newValueDecoder, err = l.values.Project(wanted[fromValue])
	return &source{projection: p}, err
}
