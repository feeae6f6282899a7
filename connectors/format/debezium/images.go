package debezium

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
)

// images is the json.Table of events, whose "before" and "after" hold the table's columns. Each decoder has its own.
type images struct {
	rows   json.Table
	schema format.Schema
	given  map[string]valueEncoding // by column
	leaves []*leafParser
}

func newImages(s format.Schema, v option.Values) (images, error) {
	m := images{rows: json.TableOf(s), schema: s, given: map[string]valueEncoding{}}
	for _, given := range v.Keyed() {
		if given.Declared != logicalType.Name {
			continue
		}
		i := fieldname.Find(s.Columns, given.Key)
		if i < 0 {
			return m, &option.Error{Name: given.Name, Message: fmt.Sprintf("option %q names no column of the table", given.Name)}
		}
		m.given[s.Columns[i].Name] = logicalType.For(given.Key).Of(v)
	}
	return m, nil
}

// setSchema sets the schema of the rows that follow.
func (m *images) setSchema(row schema) {
	for _, l := range m.leaves {
		l.setSchema(row)
	}
}

// inRow returns the part of a path below "before" or "after", or nil.
func inRow(path []string) []string {
	if path[0] == "payload" {
		path = path[1:]
	}
	if len(path) == 0 || path[0] != "before" && path[0] != "after" {
		return nil
	}
	return path[1:]
}

func (m *images) NewParsers(path []string, t column.Type, arena *column.Arena) (quoted, bare text.Parser) {
	if path = inRow(path); len(path) == 0 {
		parse := text.NewParser(t, nil)
		return parse, parse
	}
	parse, _ := m.rows.NewParsers(path, t, arena)
	if !t.Kind.IsNumeric() && !t.Kind.IsTimestamp() && t.Kind != column.Date && t.Kind != column.Time {
		return parse, parse
	}
	l := &leafParser{Type: t, path: path, valueEncoding: m.given[path[0]], given: m.given[path[0]], plain: parse, rounding: text.NewParser(t, nil)}
	if i := fieldname.Find(m.schema.Columns, path[0]); m.schema.IsInferred(i) && m.schema.Columns[i].Type.Equal(t) {
		l.table = m.schema.Label
	}
	m.leaves = append(m.leaves, l)
	return l.parseString, l.parseBare
}

// Unknown is also told of the columns that the query does not read.
func (m *images) Unknown(path []string) {
	if path = inRow(path); len(path) > 1 || len(path) == 1 && fieldname.Find(m.schema.Columns, path[0]) < 0 {
		m.rows.Unknown(path)
	}
}

func (m *images) BadValue(err *format.ValueError, event *infer.Shape) error {
	path := inRow(err.Path)
	if len(path) == 0 {
		return err
	}
	err = &format.ValueError{Path: path, Cause: err.Cause}
	isEncoded := func(l *leafParser) bool { return l.path[0] == path[0] && l.option() != "" }
	if _, judged := errors.AsType[*format.TypeMismatch](err); judged || slices.ContainsFunc(m.leaves, isEncoded) {
		return err
	}
	return m.rows.BadValue(err, rowsOf(event))
}
