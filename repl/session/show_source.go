package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/secret"
)

// lastCall is a catalog that remembers the call of a source.
type lastCall struct {
	*runtime.Scope
	call    bind.SourceCall
	calls   int
	columns []column.Field
}

func (c *lastCall) Source(call bind.SourceCall) (engine.Table, error) {
	table, err := c.Scope.Source(call)
	if c.call, c.calls = call, c.calls+1; err == nil {
		c.columns = table.Describe().Columns
	}
	return table, err
}

// showCreateSource prints the declaration of a table that reads what a path or a table function does.
func (s *Session) showCreateSource(x *runtime.Execution, source ast.From) error {
	catalog := &lastCall{Scope: x.NewScope()}
	fields, err := bind.New(catalog, s.settings.Env()).Describe(source)
	if err != nil {
		return err
	}
	call := catalog.call
	given := slices.DeleteFunc(slices.Concat(call.Args, call.Options), func(o ast.Option) bool { return o.Key == "columns" || o.Key == "types" })
	options, ok := s.Runtime.Connectors.Declare(call.Name, runtime.AllGiven(given))
	stored := func(f column.Field) bool {
		return slices.ContainsFunc(catalog.columns, func(c column.Field) bool { return c.Name == f.Name })
	}
	if !ok || catalog.calls > 1 || !xslices.Every(fields, stored) { // as with a list of paths, or with columns that are renamed
		return source.Pos().Errorf("no table can be declared for this source; DESCRIBE shows its columns, and CREATE VIEW names it")
	}
	own, err := engineArguments(source)
	if err != nil {
		return err
	}
	if options = append(options, x.Inference.Options...); own["refresh"] != "" {
		options = append(options, option.Given{Name: "refresh", Value: own["refresh"]})
	}
	ddl := declaration(TableName(call), elements(fields, own), x.Inference.Keys, options)
	return x.Results.Text(secret.Mask(s.Runtime.Secrets.Redact(ddl)))
}

// engineArguments returns the text of a valid source's bind.EngineOptions, by name.
func engineArguments(source ast.From) (map[string]string, error) {
	f, ok := source.(*ast.TableFunc)
	if !ok {
		return nil, nil
	}
	own := map[string]string{}
	for _, arg := range f.Args {
		name := strings.ToLower(arg.Name.Name)
		if !slices.Contains(bind.EngineOptions(), name) {
			continue
		}
		switch value := arg.Expr.(type) {
		case *ast.Literal:
			own[name] = value.Value
		case *ast.Interval:
			own[name] = plan.FormatMicros(value.Micros)
		default:
			return nil, value.Pos().Errorf("SHOW CREATE TABLE needs %s spelled out; write it in single quotes", name)
		}
	}
	return own, nil
}

// elements returns what a declaration has in parentheses: its columns, watermark and key.
func elements(fields []column.Field, own map[string]string) (list []string) {
	for _, f := range fields {
		list = append(list, quoteName(f.Name)+" "+f.Type.String())
	}
	if eventTime := own["event_time"]; eventTime != "" {
		name := "event_time"
		if i := slices.IndexFunc(fields, func(f column.Field) bool { return strings.EqualFold(f.Name, eventTime) }); i >= 0 {
			name = quoteName(fields[i].Name)
		} else {
			list = append(list, name+" AS "+eventTime)
		}
		watermark := fmt.Sprintf("WATERMARK FOR %s AS %[1]s", name)
		if delay, _ := text.ParseDuration(own["delay"]); delay > 0 {
			watermark += fmt.Sprintf(" - INTERVAL '%s' SECOND", humanize.Ftoa(delay.Seconds()))
		}
		list = append(list, watermark)
	}
	if key := own["primary_key"]; key != "" {
		names := xslices.Join(strings.Split(key, ","), ", ", func(name string) string {
			return quoteName(strings.Trim(strings.TrimSpace(name), "`\""))
		})
		list = append(list, "PRIMARY KEY ("+names+") NOT ENFORCED")
	}
	return list
}

// TableName is the file's name up to its first dot, or else the function's with a suffix.
func TableName(call bind.SourceCall) string {
	if len(call.Args) > 0 && !call.Args[0].Secret {
		name, _, _ := strings.Cut(filepath.Base(call.Args[0].Value), ".")
		if name != "" && !strings.ContainsAny(name, "*?[{") && !strings.Contains(call.Args[0].Value, ":") {
			return name
		}
	}
	return call.Name + "_input"
}

func declaration(name string, elements, keys []string, options []option.Given) string {
	with := xslices.Join(options, ",\n  ", func(o option.Given) string { return column.QuoteText(o.Name) + " = " + column.QuoteText(o.Value) })
	partitioning := ""
	if len(keys) > 0 {
		partitioning = " PARTITIONED BY (" + xslices.Join(keys, ", ", quoteName) + ")"
	}
	return fmt.Sprintf("CREATE TABLE %s (\n  %s\n)%s WITH (\n  %s\n);", quoteName(name), strings.Join(elements, ",\n  "), partitioning, with)
}

func quoteName(name string) string {
	if slices.ContainsFunc(parser.Keywords(), func(word string) bool { return strings.EqualFold(word, name) }) {
		return "`" + name + "`"
	}
	return column.QuoteName(name)
}
