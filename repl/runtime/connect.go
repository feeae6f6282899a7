package runtime

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/repl/setting"
)

// ConnectorEnv returns what connectors may know of this statement and its process.
func (x *Execution) ConnectorEnv() connectors.Env { return x.connectorEnv(origin{x.dir, x.Settings}) }

func (x *Execution) connectorEnv(from origin) connectors.Env {
	config, v := x.rt.config, from.settings.Values
	env := connectors.Env{
		Context: x.Context, Notify: x.notify, InferenceCache: x.Inference, Stdin: x.Stdin, Stdout: x.Stdout,
		Once: x.once(), Zone: setting.TimeZone.Of(v), SkipsBad: setting.OnError.Of(v) == setting.Skip,
		Dir: from.dir, Offline: config.Offline, Disk: config.Disk,
	}
	if x.unattended && !env.Once {
		env.Patient = func() bool { return !x.mayForgetGaps() } // or the workspace waits to learn of one
	}
	if config.Board != nil {
		env.Metrics = config.Board.Metrics()
	}
	if config.Clock != nil {
		env.ManualClock = config.Clock.Now
	}
	return env
}

// Connect returns the connector's table behind a WITH, under the settings of the moment.
func (x *Execution) Connect(o *Object) (connectors.Table, error) {
	st := o.Table()
	schema, given := connectors.Schema{Columns: o.PhysicalFields()}, x.ConnectorFields(o)
	for _, c := range st.Columns {
		if c.Metadata != nil {
			m := connectors.Metadata{Name: c.Name.Name, Key: c.Metadata.Key}
			if m.At = slices.IndexFunc(given, func(f column.Field) bool { return f.Name == m.Name }); m.At >= 0 {
				m.Written, m.Type = true, given[m.At].Type
			}
			schema.Metadata = append(schema.Metadata, m)
		}
	}
	var err error
	if schema.PrimaryKey, err = o.KeyAmong(schema.Columns); err != nil {
		return connectors.Table{}, err
	}
	if schema.PartitionedBy, err = IndexesOf("PARTITIONED BY", st.PartitionedBy, schema.Columns); err != nil {
		return connectors.Table{}, err
	}
	if _, err := refreshOf(st); err != nil {
		return connectors.Table{}, err
	} else if err := firstUnset(xslices.Filter(st.Options, namesFormat)); err != nil {
		return connectors.Table{}, err
	}
	env := x.connectorEnv(x.originAt(st.Span))
	env.Dropped, env.Stale = o.dropped.Load, func() bool { return len(x.rt.StaleViews(o)) > 0 }
	t, err := x.rt.Connectors.Define(env, o.Name, schema, AllGiven(slices.DeleteFunc(slices.Clone(st.Options), IsRefresh)))
	x.noteUnused(t)
	x.noteFile(t.Place.Path, st.Span)
	return o.refuseUnset(t, WithSpan(err, st.Name.Span, st.Options...))
}

// refuseUnset lets a table whose options lack a variable be declared and mocked, but not used for real.
func (o *Object) refuseUnset(t connectors.Table, err error) (connectors.Table, error) {
	switch unset := firstUnset(o.Table().Options); {
	case unset != nil && err != nil:
		return t, unset
	case unset != nil && o.Mock == nil:
		t.Reader = func() (engine.Table, error) { return nil, unset }
		t.Writer = func() (connectors.Writer, error) { return connectors.Writer{}, unset }
	}
	return t, err
}

// namesFormat reports whether an option picks a format, which even a mock needs: it decodes with it, and takes the changes that it can write.
func namesFormat(o ast.Option) bool { return strings.HasSuffix(strings.ToLower(o.Key), "format") }

func firstUnset(options []ast.Option) error {
	return cmp.Or(xslices.Map(options, func(o ast.Option) error { return o.Unset })...)
}

// noteUnused names each option that has no effect, once for each client: a table is connected whenever it is used.
func (x *Execution) noteUnused(t connectors.Table) {
	isFresh := func(name string) bool {
		_, told := x.unused.LoadOrStore(name, true)
		return !told
	}
	if fresh := xslices.Filter(t.Unused, isFresh); len(fresh) > 0 {
		x.Notef("Flink's options for tuning have no effect: %s", xslices.Join(fresh, ", ", strconv.Quote))
	}
}

// IsRefresh reports whether an option is the one that reloads a lookup table, which no connector sees.
func IsRefresh(o ast.Option) bool { return strings.EqualFold(o.Key, "refresh") }

// refreshOf returns how often a table is reloaded, or zero if it is no lookup table.
func refreshOf(st *ast.CreateTable) (time.Duration, error) {
	i := slices.IndexFunc(st.Options, IsRefresh)
	if i < 0 {
		return 0, nil
	}
	every, ok := text.ParseDuration(st.Options[i].Value)
	if !ok || every == 0 {
		return 0, st.Options[i].ValueSpan.Errorf("refresh must be a length of time above zero, such as '1m'")
	}
	return every, nil
}

// PhysicalFields returns the stored columns that are not METADATA: those of a record.
func (o *Object) PhysicalFields() []column.Field {
	return slices.DeleteFunc(slices.Clone(o.Fields), func(f column.Field) bool {
		return slices.ContainsFunc(o.Table().Columns, func(c ast.Column) bool { return c.Metadata != nil && c.Name.Name == f.Name })
	})
}

// ConnectorFields returns the stored columns that a connector takes from an INSERT: the physical ones, and any METADATA that it writes.
func (x *Execution) ConnectorFields(o *Object) []column.Field {
	var connector string
	for _, given := range o.Table().Options {
		if strings.EqualFold(given.Key, "connector") {
			connector = given.Value
		}
	}
	return slices.DeleteFunc(slices.Clone(o.Fields), func(f column.Field) bool {
		return slices.ContainsFunc(o.Table().Columns, func(c ast.Column) bool {
			return c.Metadata != nil && c.Name.Name == f.Name && (c.Metadata.Virtual || !x.rt.Connectors.WritesMetadata(connector, c.Metadata.Key))
		})
	})
}

// takeColumns removes an option that declares columns, and returns them.
func (x *Execution) takeColumns(options *[]ast.Option, key string) ([]column.Field, error) {
	i := slices.IndexFunc(*options, func(o ast.Option) bool { return o.Key == key })
	if i < 0 {
		return nil, nil
	}
	columns, err := parser.ParseColumns(&ast.Source{Name: key, Text: (*options)[i].Value})
	*options = slices.Delete(*options, i, i+1)
	return bind.StoredFields(columns, x.env()), err
}

// call returns the connector's table behind a table function.
func (x *Execution) call(call bind.SourceCall, schema connectors.Schema) (connectors.Table, error) {
	options := slices.Clone(call.Options)
	if schema.Columns == nil {
		c, _ := x.rt.Connectors.Function(call.Name)
		var columnsErr, typesErr error
		if schema.Columns, columnsErr = x.takeColumns(&options, "columns"); c.TakesFormat() || c.HasCatalog {
			schema.Types, typesErr = x.takeColumns(&options, "types")
		}
		if err := cmp.Or(columnsErr, typesErr); err != nil {
			return connectors.Table{}, err
		}
	}
	t, err := x.rt.Connectors.Call(x.connectorEnv(x.originAt(call.Span)), call.Name, schema, AllGiven(slices.Concat(call.Args, options)))
	if fault, ok := errors.AsType[*option.Error](err); ok && fault.Known != nil {
		fault.Known = slices.Concat(fault.Known, bind.EngineOptions(), []string{"columns", "types"})
	}
	if unknown, ok := errors.AsType[*connectors.UnknownError](err); ok && unknown.Name == call.Name {
		unknown.Known = slices.Sorted(slices.Values(slices.Concat(unknown.Known, bind.TableFunctions())))
	}
	x.noteUnused(t)
	x.noteFile(t.Place.Path, call.Span)
	return t, WithSpan(err, call.Span, options...)
}

// GivenOf returns an option as a connector or a setting takes it.
func GivenOf(o ast.Option) option.Given {
	return option.Given{Name: o.Key, Value: o.Value, Secret: o.Secret, Unset: o.Unset != nil}
}

// AllGiven is GivenOf for each of some options.
func AllGiven(options []ast.Option) []option.Given { return xslices.Map(options, GivenOf) }

// WithSpan points a connector's error at the option that it is about, or else at a span.
func WithSpan(err error, at ast.Span, options ...ast.Option) error {
	if _, ok := errors.AsType[*ast.Error](err); ok || err == nil {
		return err
	}
	if unknown, ok := errors.AsType[*connectors.UnknownError](err); ok {
		return at.Errorf("%w%s", err, suggest.Hint(unknown.Name, unknown.Known))
	}
	if fault, ok := errors.AsType[*option.Error](err); ok {
		switch i := slices.IndexFunc(options, func(o ast.Option) bool { return strings.EqualFold(o.Key, fault.Name) }); {
		case i >= 0 && fault.Known != nil:
			if hint := suggest.Hint(fault.Name, fault.Known); hint != "" {
				message, _, _ := strings.Cut(err.Error(), " (it takes ")
				return options[i].KeySpan.Errorf("%s%s", message, hint)
			}
			at = options[i].KeySpan
		case i >= 0:
			at = options[i].ValueSpan
		}
	}
	return at.Errorf("%w", err)
}
