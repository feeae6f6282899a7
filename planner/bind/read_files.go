package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// readerFormats gives the format for which each of DuckDB's functions is file().
var readerFormats = map[string]string{
	"read_csv": "csv", "read_csv_auto": "csv", "read_parquet": "parquet", "parquet_scan": "parquet",
	"read_json": "json", "read_json_auto": "json", "read_ndjson": "json", "read_ndjson_auto": "json",
}

// readerOptions gives our name for each of DuckDB's options that has another.
var readerOptions = map[string]string{
	"delim": "delimiter", "sep": "delimiter", "nullstr": "null_literal", "skip": "skip_lines", "dtypes": "types", "column_types": "types",
}

// usualOptions lists DuckDB's options that ask for what is done in any case, with the values that do. Nil stands for any.
var usualOptions = map[string][]string{
	"auto_detect": {"true"}, "hive_partitioning": {"true"}, "escape": {`"`}, "format": {"auto", "array", "newline_delimited", "nd", "unstructured"},
	"records": {"auto", "true"}, "compression": {"auto", "gzip", "zstd"},
	"union_by_name": nil, "sample_size": nil, "parallel": nil, "maximum_object_size": nil, "max_line_size": nil,
}

// TableFunctions lists the table functions that the binder provides, beside those of the Catalog.
func TableFunctions() []string {
	return []string{"generate_series", "range", "read_csv", "read_json", "read_parquet"}
}

// readFiles binds a table function, which may be one of DuckDB's for files, and may be given a list of paths.
func (b *Binder) readFiles(f *ast.TableFunc, name string) relation {
	call, own := *f, map[string]ast.TableArg{}
	format, isReader := readerFormats[name]
	function := name
	if isReader {
		function, call.Args = "file", b.readerArgs(f, format, own)
	}
	var r relation
	if paths := pathList(f); paths != nil && (function == "file" || function == "tail") {
		r = b.readEach(call, function, paths)
	} else {
		r = b.tableFunction(&call, function)
	}
	if arg, ok := own["all_varchar"]; ok && b.flag(arg) == "true" {
		types := xslices.Join(visible(r.columns), ", ", func(c binding) string { return column.QuoteName(c.name) + " STRING" })
		call.Span, call.Args = arg.Span, append(slices.Clip(call.Args), textArg(arg.Span, "types", types))
		if pathList(f) != nil {
			fail(arg, "with a list of paths, give the columns' types with columns => '…'")
		}
		r = b.tableFunction(&call, function)
	}
	if arg, ok := own["names"]; ok {
		r = r.withNames(xslices.Map(b.texts(arg.Expr), func(name string) ast.Ident { return ast.Ident{Span: arg.Span, Name: name} }))
	}
	if arg, ok := own["filename"]; ok && b.flag(arg) != "false" {
		shown := mustFind(r.columns, ast.Ident{Span: arg.Span, Name: "_file"}, name)
		if shown.name, shown.hidden = b.flag(arg), false; shown.name == "true" {
			shown.name = "filename"
		}
		copied := b.ids.NewOutput(shown.name, shown.value)
		shown.value = copied.Ref()
		r.node, r.columns = b.extend(r.node, copied), append(slices.Clip(r.columns), shown)
	}
	if isReader {
		return r.named(name)
	}
	return r
}

// readerArgs translates DuckDB's arguments into those of file(). It puts in own those that the caller must apply.
func (b *Binder) readerArgs(f *ast.TableFunc, format string, own map[string]ast.TableArg) (args []ast.TableArg) {
	for _, arg := range f.Args {
		key := strings.ToLower(arg.Name.Name)
		if ours, ok := readerOptions[key]; ok {
			key, arg.Name.Name = ours, ours
		}
		values, isUsual := usualOptions[key]
		switch {
		case arg.Expr == nil:
		case key == "filename" || key == "all_varchar" || key == "names" || key == "column_names":
			own[strings.TrimPrefix(key, "column_")] = arg
			continue
		case key == "ignore_errors":
			arg = textArg(arg.Span, format+".ignore-parse-errors", b.flag(arg))
		case key == "header":
			arg = textArg(arg.Span, key, b.flag(arg))
		case key == "dateformat" || key == "timestampformat":
			fail(arg, "times are recognised; settle day and month with date_order => 'DMY', or read the column as text and use STRPTIME")
		case key == "auto_detect" && slices.ContainsFunc(f.Args, func(other ast.TableArg) bool { return strings.EqualFold(other.Name.Name, "columns") }):
			continue
		case isUsual:
			if values != nil && !slices.Contains(values, strings.ToLower(b.flag(arg))) {
				fail(arg, "%s can only be %s here", key, strings.Join(values, " or "))
			}
			continue
		case key == "columns" || key == "types":
			if value := b.constant(arg.Expr); value.Type.Kind == column.Row {
				arg = textArg(arg.Span, key, xslices.Join(rowFields(value), ", ", func(c binding) string {
					return column.QuoteName(c.name) + " " + evaluate(arg, b.cast(arg, c.value, column.String.Type())).Value.Strings[0]
				}))
			}
		}
		args = append(args, arg)
	}
	return append(args, textArg(f.Span, "format", format))
}

// flag evaluates an argument as text, with 1 and 0 spelled as the booleans that they stand for.
func (b *Binder) flag(arg ast.TableArg) string {
	value := b.option(arg).Value
	return cmp.Or(map[string]string{"1": "true", "0": "false"}[value], value)
}

func textArg(at ast.Span, name, value string) ast.TableArg {
	return ast.TableArg{Span: at, Name: ast.Ident{Span: at, Name: name}, Expr: &ast.Literal{Span: at, Kind: ast.StringLiteral, Value: value}}
}

// texts evaluates a constant list of strings.
func (b *Binder) texts(e ast.Expr) []string {
	list := b.constant(e)
	if !list.Type.Equal(column.ArrayOf(column.String.Type())) || list.IsNull() {
		fail(e, "a list of names is needed here, such as ['a', 'b']")
	}
	span := list.Value.Spans[0]
	return list.Value.Children[0].Strings[span.Start:span.End]
}

// pathList returns the elements of a call's first argument, or nil unless that is written as a list.
func pathList(f *ast.TableFunc) []ast.Expr {
	if len(f.Args) > 0 && f.Args[0].Name.Name == "" {
		if list, ok := f.Args[0].Expr.(*ast.Call); ok && list.Name == "array" {
			return list.Args
		}
	}
	return nil
}

// readEach returns the rows of a call for each of some paths, with their columns matched by name.
func (b *Binder) readEach(f ast.TableFunc, function string, paths []ast.Expr) relation {
	for _, arg := range f.Args {
		if strings.EqualFold(arg.Name.Name, "primary_key") {
			fail(arg, "a primary key needs one source; in place of the list, write a glob such as '{a,b}.csv'")
		}
	}
	tables := b.alignByName(f, xslices.Map(paths, func(path ast.Expr) relation {
		b.countStep(path)
		one := ast.TableFunc{Span: path.Pos(), Name: f.Name, Args: slices.Clone(f.Args)}
		one.Args[0] = ast.TableArg{Span: path.Pos(), Expr: path}
		return b.tableFunction(&one, function)
	})...)
	union, values := &plan.Union{}, make([][]*expr.Expr, len(tables))
	r := relation{node: union}
	for i, c := range tables[0].columns {
		given := xslices.Map(tables, func(t relation) *expr.Expr { return t.columns[i].value })
		alike, err := b.env.Unify(given...)
		if err != nil { // as when one file has both
			alike = xslices.Map(given, func(e *expr.Expr) *expr.Expr { return b.cast(f, e, column.String.Type()) })
		}
		for j := range values {
			values[j] = append(values[j], alike[j])
		}
		output := b.ids.New(c.name, alike[0].Type)
		union.Outputs, r.columns = append(union.Outputs, output), append(r.columns, binding{name: c.name, value: output.Ref(), hidden: c.hidden})
	}
	for j, t := range tables {
		union.Branches = append(union.Branches, b.branch(t.node, values[j]))
	}
	return r.named(function)
}
