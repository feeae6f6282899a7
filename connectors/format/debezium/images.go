package debezium

import (
	"fmt"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// images is the json.Table of events, whose "before" and "after" hold the table's columns.
type images struct {
	rows    json.Table
	schema  format.Schema
	logical map[string]logical // by column
}

func newImages(s format.Schema, v option.Values) (images, error) {
	m := images{json.TableOf(s), s, map[string]logical{}}
	for _, given := range v.Keyed() {
		if given.Declared != logicalType.Name {
			continue
		}
		i := infer.Find(s.Columns, given.Key)
		if i < 0 {
			return m, &option.Error{Name: given.Name, Message: fmt.Sprintf("option %q names no column of the table", given.Name)}
		}
		m.logical[s.Columns[i].Name] = logicalType.For(given.Key).Of(v)
	}
	return m, nil
}

// inRow returns the part of a path that lies within a row, if any.
func inRow(path []string) []string {
	if path[0] == "payload" {
		path = path[1:]
	}
	if len(path) == 0 || path[0] != "before" && path[0] != "after" {
		return nil
	}
	return path[1:]
}

func (m images) NewParser(path []string, t column.Type, arena *column.Arena) text.Parser {
	if path = inRow(path); len(path) == 0 {
		return text.NewParser(t, nil)
	}
	parse := m.rows.NewParser(path, t, arena)
	if l, ok := m.logical[path[0]]; ok && parse != nil {
		return l.parser(t, parse, arena)
	}
	return parse
}

// Unknown is also told of the columns that the query does not read.
func (m images) Unknown(path []string) {
	if path = inRow(path); len(path) > 1 || len(path) == 1 && infer.Find(m.schema.Columns, path[0]) < 0 {
		m.rows.Unknown(path)
	}
}

func (m images) BadValue(err *format.ValueError, event *infer.Shape) error {
	path := inRow(err.Path)
	if len(path) == 0 {
		return err
	} else if _, encoded := m.logical[path[0]]; encoded {
		return err
	}
	return m.rows.BadValue(&format.ValueError{Path: path, Cause: err.Cause}, rowsOf(event))
}
