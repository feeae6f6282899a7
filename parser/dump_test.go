package parser_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// dump writes a tree as an S-expression, without spans or fields that are zero.
func dump(node any) string {
	switch n := node.(type) {
	case ast.Ident:
		if n.Quoted {
			return "`" + n.Name + "`"
		}
		return n.Name
	case *ast.Name:
		return strings.Join(dumpEach(n.Parts), ".")
	case *ast.Literal:
		return dumpLiteral(n)
	case *ast.Interval:
		if n.YearMonth {
			return fmt.Sprint(n.Months, "mo")
		}
		return fmt.Sprint(n.Micros, "us")
	case *ast.Type:
		return dumpType(n)
	case *ast.Call:
		return list(append(append([]string{strings.ReplaceAll(n.Name, " ", "-")}, dumpEach(n.Args)...), fields(*n, "Name", "Args")...))
	case *ast.Table:
		if n.Options == nil {
			return dump(n.Name)
		}
	case *ast.Query:
		if len(fields(*n)) == 1 {
			return dump(n.Body)
		}
	case *ast.QueryStatement:
		if !n.EmitChanges {
			return dump(n.Query)
		}
	case ast.SelectItem:
		if n.Star != nil {
			return dump(n.Star)
		} else if n.Alias.Name == "" {
			return dump(n.Expr)
		}
	case *ast.Star:
		if fields(*n) == nil {
			return "*"
		}
	case string:
		return strconv.Quote(n)
	}
	return dumpValue(reflect.Indirect(reflect.ValueOf(node)))
}

var enums = map[string]string{
	"BoundKind":   "unbounded-preceding preceding current following unbounded-following",
	"NullOrder":   "default first last",
	"SetOpKind":   "union intersect except",
	"JoinKind":    "inner left right full cross semi anti",
	"SkipKind":    "next-row past-last-row to-first to-last",
	"PatternKind": "variable sequence alternation",
	"ShowKind":    "tables views functions jobs alerts",
	"TypeKind":    "boolean tinyint smallint int bigint float double decimal string bytes date time timestamp timestamp_ltz year-month day-time array map row json",
}

func dumpValue(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Struct:
		if v.CanAddr() { // held by pointer, so its type is not implied by its place
			return list(append([]string{v.Type().Name()}, fields(v.Interface())...))
		}
		return "{" + strings.Join(fields(v.Interface()), " ") + "}"
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = dump(v.Index(i).Interface())
		}
		return "[" + strings.Join(items, " ") + "]"
	case reflect.Uint8:
		return strings.Fields(enums[v.Type().Name()])[v.Uint()]
	}
	return fmt.Sprint(v.Interface())
}

func dumpEach[T any](nodes []T) []string {
	items := make([]string, len(nodes))
	for i, node := range nodes {
		items[i] = dump(node)
	}
	return items
}

func list(items []string) string { return "(" + strings.Join(items, " ") + ")" }

// fields dumps a struct's fields: a flag by its name, a kind by its value, and the rest as name=value.
func fields(node any, skip ...string) []string {
	var items []string
	for field, value := range reflect.ValueOf(node).Fields() {
		name := strings.ToLower(field.Name)
		switch {
		case field.Type == reflect.TypeFor[ast.Span](), strings.Contains(list(skip), field.Name):
		case name == "kind" || name == "op":
			items = append(items, dump(value.Interface()))
		case value.IsZero():
		case value.Kind() == reflect.Bool:
			items = append(items, name)
		case field.Anonymous:
			items = append(items, fields(value.Interface())...)
		default:
			items = append(items, name+"="+dump(value.Interface()))
		}
	}
	return items
}

func dumpLiteral(l *ast.Literal) string {
	text := [...]string{"null", l.Value, l.Value, l.Value + "d", l.Value + "f", "'" + l.Value + "'", fmt.Sprintf("x'%x'", l.Value)}[l.Kind]
	if l.Secret {
		return "secret:" + text
	}
	return text
}

func dumpType(t *ast.Type) string {
	var parts []string
	for _, n := range []int{t.Precision, t.Scale} {
		if n != ast.Unspecified {
			parts = append(parts, strconv.Itoa(n))
		}
	}
	for _, inner := range []*ast.Type{t.Key, t.Elem} {
		if inner != nil {
			parts = append(parts, dumpType(inner))
		}
	}
	for _, field := range t.Fields {
		parts = append(parts, dump(field.Name)+":"+dumpType(field.Type))
	}
	text := dump(t.Kind)
	if parts != nil {
		text += "<" + strings.Join(parts, ",") + ">"
	}
	if t.NotNull {
		text += "!"
	}
	return text
}
