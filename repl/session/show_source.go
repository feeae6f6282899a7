package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
)

// lastCall is a catalog that remembers the call of a source.
type lastCall struct {
	*scope
	call bind.SourceCall
}

func (c *lastCall) Source(call bind.SourceCall) (engine.Table, error) {
	c.call = call
	return c.scope.Source(call)
}

// showCreateSource prints the declaration of a table that reads what a path or a table function does.
func (s *Session) showCreateSource(source ast.From) error {
	if f, ok := source.(*ast.TableFunc); ok {
		for _, arg := range f.Args {
			if slices.Contains(bind.EngineOptions(), strings.ToLower(arg.Name.Name)) {
				return arg.Name.Errorf("SHOW CREATE TABLE cannot declare %s; leave it out, and add it to the table that is printed", arg.Name.Name)
			}
		}
	}
	catalog := &lastCall{scope: s.newScope()}
	fields, err := bind.New(catalog, s.settings.env()).Describe(source)
	if err != nil {
		return err
	}
	call := catalog.call
	given := slices.DeleteFunc(slices.Concat(call.Args, call.Options), func(o ast.Option) bool { return o.Key == "columns" || o.Key == "types" })
	options, ok := s.registry.Declare(call.Name, allGiven(given))
	if !ok {
		return source.Pos().Errorf("no table can be declared for this source; DESCRIBE shows its columns, and CREATE VIEW names it")
	}
	ddl := declaration(tableName(call), fields, s.findings.Keys, append(options, s.findings.Options...))
	return s.console.Text(MaskCredentials(s.secrets.hidef("%s", ddl)))
}

// tableName is the file's name up to its first dot, or else the function's with a suffix.
func tableName(call bind.SourceCall) string {
	if len(call.Args) > 0 && !call.Args[0].Secret {
		name, _, _ := strings.Cut(filepath.Base(call.Args[0].Value), ".")
		if name != "" && !strings.ContainsAny(name, "*?[{") && !strings.Contains(call.Args[0].Value, ":") {
			return name
		}
	}
	return call.Name + "_input"
}

func declaration(name string, fields []column.Field, keys []string, options []option.Given) string {
	columns, settings := make([]string, len(fields)), make([]string, len(options))
	for i, f := range fields {
		columns[i] = quoteName(f.Name) + " " + f.Type.String()
	}
	for i, o := range options {
		settings[i] = quoteText(o.Name) + " = " + quoteText(o.Value)
	}
	partitioning := ""
	for i, key := range keys {
		keys[i] = quoteName(key)
	}
	if len(keys) > 0 {
		partitioning = " PARTITIONED BY (" + strings.Join(keys, ", ") + ")"
	}
	return fmt.Sprintf("CREATE TABLE %s (\n  %s\n)%s WITH (\n  %s\n);",
		quoteName(name), strings.Join(columns, ",\n  "), partitioning, strings.Join(settings, ",\n  "))
}

func quoteName(name string) string {
	if slices.ContainsFunc(parser.Keywords(), func(word string) bool { return strings.EqualFold(word, name) }) {
		return "`" + name + "`"
	}
	return column.QuoteName(name)
}

func quoteText(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
