package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message/payload"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// FormatOption declares the format of a table's payloads.
func FormatOption() option.Spec {
	return payload.FormatOption(option.Spec{Name: "format", Aliases: []string{"value.format"}, Doc: "Inferred unless given."}).Spec
}

// Part is something known of a message that no format decodes.
type Part uint8

// The parts.
const (
	Topic Part = iota
	Time
	Sequence
	Headers
	rawText
	// decoded stands for a column of the payload.
	decoded
)

// Metadata names a part as a METADATA key. Its hidden column has _ in front.
type Metadata struct {
	Key  string
	Part Part
}

// Keys returns the key of each.
func Keys(metadata []Metadata) []string {
	return xslices.Map(metadata, func(m Metadata) string { return m.Key })
}

func (p Part) typeOf() column.Type {
	switch p {
	case Time:
		return column.Type{Kind: column.TimestampLTZ, Precision: 3}
	case Sequence:
		return column.BigInt.Type()
	case Headers:
		return payload.HeadersType()
	}
	return column.String.Type()
}

// FormatColumn names a column that a format of text always has.
type FormatColumn struct{ Format, Name string }

// Table is a table of messages. Bind makes one, and its connector then sets the other exported fields.
type Table struct {
	connectors.Request
	Values option.Values
	// IsText is set unless the format is binary, or keeps payloads as BYTES.
	IsText bool

	// Label names it to a person. Topic is what it reads or writes, which is never shown.
	Label, Topic string
	Parts        []Metadata
	Subscribe    Subscribe
	Keeper       *Keeper
	// Fallbacks has the part that stands in where a column of a format is NULL.
	Fallbacks map[FormatColumn]Part

	codec payload.Codec
	// key is the same for tables that would get the same messages.
	key string
}

// Bind checks a request against a connector's options, which include FormatOption, and against those of its format.
func Bind(req connectors.Request, specs []option.Spec) (t *Table, err error) {
	req.InferenceCache = cmp.Or(req.InferenceCache, &connectors.InferenceCache{})
	t = &Table{Request: req}
	req.Metadata = nil
	t.codec, t.Values, err = payload.Bind(req, specs, "value.")
	t.IsText = payload.IsText(t.codec)
	for _, s := range specs {
		if s.Name != FormatOption().Name {
			t.key += s.Given(t.Values).Value + "\x00"
		}
	}
	return t, err
}

// Name sets the Topic from an option, and the Label from the connector's name and, unless it is secret, that option.
func (t *Table) Name(connector string, topic option.Spec) {
	given := topic.Given(t.Values)
	if t.Label, t.Topic = connector, given.Value; !given.Secret {
		t.Label += " " + given.Value
	}
}

type layoutColumn struct {
	column.Field
	// A column holds a part, or else the payload's column at an index. It has a fallback unless that is decoded.
	part, fallback Part
	index          int
}

// layout is a table for reading.
type layout struct {
	*Table
	payloads payload.Reader
	columns  []layoutColumn
	hidden   int
}

// Reader is as in a connectors.Table.
func (t *Table) Reader() (_ engine.Table, err error) {
	l := &layout{Table: t}
	if l.payloads, err = t.codec.Reader(payload.Sample{Label: t.Label, Key: t.Topic, Take: t.sample}); err != nil {
		return nil, err
	}
	for i, f := range l.payloads.Columns {
		fallback, ok := t.Fallbacks[FormatColumn{l.payloads.Format, strings.ToLower(f.Name)}]
		if !ok || f.Type.Kind != fallback.typeOf().Kind {
			fallback = decoded
		}
		l.columns = append(l.columns, layoutColumn{f, decoded, fallback, i})
	}
	l.hidden = l.payloads.Hidden
	for _, m := range t.Metadata {
		l.add(m.Name, t.Parts[slices.Index(Keys(t.Parts), m.Key)].Part)
	}
	for _, m := range append(slices.Clone(t.Parts), Metadata{"raw", rawText}) {
		taken := slices.ContainsFunc(l.columns, func(c layoutColumn) bool { return strings.EqualFold(c.Name, "_"+m.Key) })
		if !taken && (m.Part != rawText || l.payloads.Text != nil) {
			l.add("_"+m.Key, m.Part)
			l.hidden++
		}
	}
	return l, nil
}

func (l *layout) add(name string, p Part) {
	l.columns = append(l.columns, layoutColumn{Field: column.Field{Name: name, Type: p.typeOf()}, part: p})
}

func (l *layout) Describe() engine.TableInfo {
	return engine.TableInfo{
		Label: l.Label, Columns: xslices.Map(l.columns, func(c layoutColumn) column.Field { return c.Field }), Hidden: l.hidden,
		Updating: l.payloads.Updating, Partial: l.payloads.Partial, Guess: l.payloads.Guess,
	}
}

func (l *layout) Open(indexes []int) (engine.Source, error) {
	var (
		wanted  []int
		columns []layoutColumn
	)
	for _, i := range indexes {
		c := l.columns[i]
		if c.part == decoded {
			if !slices.Contains(wanted, c.index) {
				wanted = append(wanted, c.index)
			}
			c.index = slices.Index(wanted, c.index)
		}
		columns = append(columns, c)
	}
	newDecoder, err := l.payloads.Project(wanted)
	s := &source{Table: l.Table}
	s.decoders.New = func() *decoder { return newBlockDecoder(columns, newDecoder(), l.payloads.Text) }
	return s, err
}
