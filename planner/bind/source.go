package bind

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// EngineOptions lists the options that every table function takes, and that no Catalog sees.
func EngineOptions() []string { return []string{"event_time", "delay", "primary_key", "refresh"} }

// path binds FROM 'path'. The table goes by the file's name up to its first dot.
func (b *Binder) path(p *ast.Path) relation {
	name, _, _ := strings.Cut(filepath.Base(p.Path), ".")
	if p.Secret || name == "" || strings.ContainsAny(name, "*?[{") {
		name = "file"
	}
	return b.source(name, SourceCall{Span: p.Span, Name: "file", Args: []ast.Option{{Value: p.Path, ValueSpan: p.Span, Secret: p.Secret}}})
}

func (b *Binder) tableFunction(f *ast.TableFunc, name string) relation {
	call := SourceCall{Span: f.Span, Name: name}
	for _, arg := range f.Args {
		if arg.Expr == nil {
			fail(arg, "only TUMBLE, HOP, CUMULATE and SESSION take a table or a descriptor")
		}
		switch option := b.option(arg); {
		case option.Key == "":
			call.Args = append(call.Args, option)
		case slices.ContainsFunc(call.Options, func(o ast.Option) bool { return o.Key == option.Key }):
			fail(arg.Name, "%s is given twice", option.Key)
		default:
			call.Options = append(call.Options, option)
		}
	}
	return b.source(name, call)
}

// option evaluates an argument as text.
func (b *Binder) option(arg ast.TableArg) ast.Option {
	option := ast.Option{Key: strings.ToLower(arg.Name.Name), KeySpan: arg.Name.Span, ValueSpan: arg.Expr.Pos()}
	if _, ok := arg.Expr.(*ast.Name); ok {
		fail(arg.Expr, "a source's arguments are constants; text goes in single quotes")
	}
	ast.Walk(arg.Expr, func(e ast.Expr) bool {
		l, ok := e.(*ast.Literal)
		option.Secret = option.Secret || (ok && l.Secret)
		return true
	})
	switch value := b.constant(arg.Expr); {
	case value.IsNull() || len(value.Type.Fields) > 0:
		fail(arg.Expr, "a source takes text, numbers, times and booleans, and this is %s", value.Type)
	case value.Type.Kind == column.Interval:
		option.Value = plan.FormatMicros(value.Value.Ints[0])
	case value.Type.Kind == column.Boolean:
		option.Value = fmt.Sprint(value.Value.Bools[0])
	default:
		option.Value = evaluate(arg.Expr, b.cast(arg.Expr, value, column.String.Type())).Value.Strings[0]
	}
	return option
}

// source scans a table function. Equal calls share one table.
func (b *Binder) source(name string, call SourceCall) relation {
	key := call.key()
	if b.tables[key] == nil {
		own := map[string]*ast.Option{}
		call.Options = xslices.Filter(call.Options, func(o ast.Option) bool {
			if slices.Contains(EngineOptions(), o.Key) {
				own[o.Key] = &o
			}
			return own[o.Key] == nil
		})
		if call.Keyed = own["primary_key"] != nil; b.sources[call.key()] == nil {
			source, err := b.catalog.Source(call)
			check(call, err)
			b.sources[call.key()] = source
		}
		b.tables[key] = b.declare(&Relation{Name: name, Table: b.sources[call.key()]})
		b.configure(b.tables[key], own)
	}
	return b.scan(b.tables[key]).named(name)
}

// key returns a key that is equal for equivalent calls, and that cannot collide with a relation's name.
func (c SourceCall) key() string {
	pair := func(o ast.Option) string { return o.Key + "=" + o.Value }
	return fmt.Sprintf("\x00%s %t%q%q", c.Name, c.Keyed, xslices.Map(c.Args, pair), slices.Sorted(slices.Values(xslices.Map(c.Options, pair))))
}

// configure applies the EngineOptions.
func (b *Binder) configure(t *table, options map[string]*ast.Option) {
	if o := options["event_time"]; o != nil {
		b.eventTime(t, o, options["delay"])
	} else if o := options["delay"]; o != nil {
		fail(o.KeySpan, "delay needs event_time, which says what it delays; add event_time => 'column'")
	}
	if o := options["primary_key"]; o != nil {
		t.setKey(xslices.Map(strings.Split(o.Value, ","), func(name string) ast.Ident {
			return ast.Ident{Span: o.ValueSpan, Name: strings.Trim(strings.TrimSpace(name), "`\"")}
		}))
	}
	if o := options["refresh"]; o != nil {
		t.Refresh = optionDuration(o)
		if t.Refresh == 0 {
			fail(o.ValueSpan, "refresh must be longer than zero")
		}
	}
}

// eventTime gives a table a watermark. If the time is an expression, it becomes a hidden column named event_time.
func (b *Binder) eventTime(t *table, o, delay *ast.Option) {
	if named := matching(t.columns, o.Value, nameOfBinding); len(named) == 1 {
		t.Time = b.asTime(named[0].value) // even if SQL would need quotes for it
		t.columns[slices.Index(t.columns, named[0])].value = t.Time
	} else {
		e, err := parser.ParseExpr(&ast.Source{Name: o.Key, Text: o.Value})
		check(o.ValueSpan, err)
		t.Time = b.expr(e, &scope{columns: t.columns, clause: o.Key})
	}
	t.Watermark = checkTime(o.ValueSpan, t.Time, "the event time")
	if t.Time.Op != expr.Column && !slices.ContainsFunc(t.columns, func(c binding) bool { return c.value == t.Time }) {
		t.columns = append(t.columns, binding{table: t.Name, name: o.Key, value: t.Time, hidden: true, definition: t.Time})
	}
	if delay != nil {
		t.Watermark = b.call(delay.ValueSpan, "-", t.Time, expr.Const(column.Interval.Type(), optionDuration(delay).Microseconds()))
	}
}

func optionDuration(o *ast.Option) time.Duration {
	d, ok := text.ParseDuration(o.Value)
	if !ok {
		fail(o.ValueSpan, "%s must be a length of time, such as '5s' or '1h30m'", o.Key)
	}
	return d
}
