// Package pgcatalog is pg_catalog and information_schema for the server's clients: ordinary tables, views and functions, which
// catalog.sql declares. They describe only what a client may read.
package pgcatalog

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

//go:embed catalog.sql
var script string

// declarations has the tables and views by name, and the functions by signature.
var declarations = sync.OnceValue(func() map[string]ast.Statement {
	all := map[string]ast.Statement{}
	for statement, err := range parser.Statements(&ast.Source{Name: "catalog.sql", Text: script}, parser.Variables{}) {
		if err != nil {
			panic(err)
		}
		name := statement.(ast.Creation).Head().Name.Name
		if f, ok := statement.(*ast.CreateFunction); ok {
			name = signature(name, len(f.Params))
		}
		all[name] = statement
	}
	return all
})

func signature(name string, args int) string { return name + "/" + strconv.Itoa(args) }

// Catalog is the guest.System of one connection.
type Catalog struct {
	Session        *guest.Session
	User, Database string
	PID            uint32
	// Settings returns the connection's, by their names in lower case.
	Settings func() map[string]string
}

// Relation implements guest.System.
func (c *Catalog) Relation(name string) (*bind.Relation, error) {
	name = strings.ToLower(name)
	switch st := declarations()[name].(type) {
	case *ast.CreateView:
		return &bind.Relation{Name: name, View: st}, nil
	case *ast.CreateTable:
		rows, err := tableOf(name, bind.StoredFields(st.Columns, function.Env{}), c.rowsOf(name))
		return &bind.Relation{Name: name, Table: rows, Columns: st.Columns}, err
	}
	if strings.HasPrefix(name, "pg_") || strings.HasPrefix(name, "information_schema.") {
		return nil, fmt.Errorf("%w %q: streamsql has only the part of PostgreSQL's catalog that lists tables and columns", guest.ErrNoTable, name)
	}
	return nil, nil
}

// row has the text of each value. That of an array is as fmt prints a slice.
type row []string

func rowOf(values ...any) row {
	return xslices.Map(values, func(value any) string { return fmt.Sprint(value) })
}

func tableOf(name string, fields []column.Field, rows []row) (engine.Table, error) {
	chunk := column.NewChunk(column.TypesOf(fields))
	chunk.Reset(len(rows))
	var failures []error
	for i, v := range chunk.Columns {
		for at, r := range rows {
			if v.Type.Kind != column.Array {
				failures = append(failures, text.NewParser(v.Type, nil)(v, at, r[i]))
				continue
			}
			elements := v.Children[0]
			v.Spans[at].Start = int32(elements.Len)
			for element := range strings.FieldsSeq(strings.Trim(r[i], "[]")) {
				failures = append(failures, text.NewParser(elements.Type, nil)(elements, elements.Extend(), element))
			}
			v.Spans[at].End = int32(elements.Len)
		}
	}
	table := memory.New(name, fields, nil)
	sink := table.Sink()
	err := errors.Join(append(failures, new(engine.Batch).Write(sink, chunk), sink.Commit(nil))...)
	return table.Latest().Rows, err
}

// Function implements guest.System.
func (c *Catalog) Function(name string, args int) *ast.CreateFunction {
	if f, ok := declarations()[signature(name, args)].(*ast.CreateFunction); ok || args > 0 {
		return f
	}
	body := &ast.Call{Name: "map"}
	literal := func(kind ast.LiteralKind, value string) {
		body.Args = append(body.Args, &ast.Literal{Kind: kind, Value: value})
	}
	mapOf := func(entries map[string]string, key, value ast.LiteralKind) {
		for _, k := range slices.Sorted(maps.Keys(entries)) {
			literal(key, k)
			literal(value, entries[k])
		}
	}
	switch name {
	case "_settings":
		mapOf(c.Settings(), ast.StringLiteral, ast.StringLiteral)
	case "_user":
		mapOf(map[string]string{"name": c.User, "database": c.Database, "pid": fmt.Sprint(c.PID)}, ast.StringLiteral, ast.StringLiteral)
	case "_definitions":
		mapOf(c.indexDefinitions(), ast.StringLiteral, ast.StringLiteral)
	case "_names":
		mapOf(c.names(), ast.IntegerLiteral, ast.StringLiteral)
	case "_oids":
		mapOf(c.oids(), ast.StringLiteral, ast.IntegerLiteral)
	case "_keywords":
		body.Name = "array"
		for _, word := range parser.QuotedWords() {
			literal(ast.StringLiteral, word)
		}
	default:
		return nil
	}
	return &ast.CreateFunction{Create: ast.Create{Name: ast.Ident{Name: name}}, Body: body}
}
