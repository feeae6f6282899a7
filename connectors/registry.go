package connectors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Registry is the connectors that a runtime knows. A fault in an option is an *option.Error.
type Registry []Connector

// UnknownError says that no connector, table function, metadata key or field has a name.
type UnknownError struct {
	Kind, Name string
	Known      []string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("there is no %s %q (known: %s)", e.Kind, e.Name, cmp.Or(strings.Join(e.Known, ", "), "none"))
}

// Define returns the table of CREATE TABLE name (schema) WITH (options).
func (r Registry) Define(env Env, name string, schema Schema, options []option.Given) (Table, error) {
	names := r.Names()
	which := option.Enum(option.Spec{Name: "connector", Required: true, Doc: "One of " + strings.Join(names, ", ") + "."}, names...)
	isNaming := func(g option.Given) bool { return strings.EqualFold(g.Name, which.Name) }
	values, err := option.Bind("WITH", []option.Spec{which.Spec}, xslices.Filter(options, isNaming))
	if err != nil {
		return Table{}, err
	}
	c, _ := r.Named(which.Of(values))
	return c.table(Request{Env: env, Schema: schema, Owner: "connector '" + c.Name + "'", Table: name, Options: slices.DeleteFunc(slices.Clone(options), isNaming)})
}

// Call returns the table of function(args). Positional arguments come first and have no name.
// FROM 'path' and COPY TO 'path' are calls of "file", and a bare stdin is one with no arguments.
func (r Registry) Call(env Env, function string, schema Schema, args []option.Given) (Table, error) {
	c, ok := r.Function(function)
	if !ok {
		return Table{}, &UnknownError{"table function", function, r.Functions()}
	}
	args, err := c.withNames(args)
	if err != nil {
		return Table{}, err
	}
	return c.table(Request{Env: env, Schema: schema, Owner: c.Function + "()", Options: args})
}

func (c Connector) withNames(args []option.Given) ([]option.Given, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.Name == "" && i >= len(c.Positional) {
			return nil, fmt.Errorf("argument %d of %s() needs a name, as in name => value", i+1, c.Function)
		} else if arg.Name == "" {
			args[i].Name = c.Positional[i]
		}
	}
	return args, nil
}

// Declare returns the options of a CREATE TABLE that reads what a valid Call does, if there can be one.
func (r Registry) Declare(function string, args []option.Given) (options []option.Given, ok bool) {
	c, _ := r.Function(function)
	if options = c.Declared; c.Name != "" {
		options = []option.Given{{Name: "connector", Value: c.Name}}
	}
	args, _ = c.withNames(args) // Call has checked them
	return slices.Concat(options, args), options != nil
}

// TakesFormat reports whether a connector decodes records, and so can infer its columns from them.
func (c Connector) TakesFormat() bool {
	return slices.ContainsFunc(c.Options, func(s option.Spec) bool { return s.Name == "format" })
}

// WritesMetadata reports whether an INSERT into a connector's table sets a METADATA column that has a key and is not VIRTUAL.
// If there is no such connector, as when a variable names it, any will do.
func (r Registry) WritesMetadata(connector, key string) bool {
	if c, ok := r.Named(connector); ok {
		r = Registry{c}
	}
	return slices.ContainsFunc(r, func(c Connector) bool { return slices.Contains(c.WrittenMetadata, key) })
}

// Functions returns the names that Call takes.
func (r Registry) Functions() []string { return r.list(functionName) }

// Names returns the values that the option 'connector' takes.
func (r Registry) Names() []string { return r.list(connectorName) }

// Function returns the connector behind a table function.
func (r Registry) Function(name string) (Connector, bool) { return r.find(functionName, name) }

// Named returns the connector that a table's WITH names.
func (r Registry) Named(name string) (Connector, bool) { return r.find(connectorName, name) }

func connectorName(c Connector) string { return c.Name }
func functionName(c Connector) string  { return c.Function }

func (r Registry) list(nameOf func(Connector) string) []string {
	return slices.Sorted(slices.Values(xslices.Filter(xslices.Map(r, nameOf), func(name string) bool { return name != "" })))
}

func (r Registry) find(nameOf func(Connector) string, name string) (Connector, bool) {
	for _, c := range r {
		if name != "" && strings.EqualFold(nameOf(c), name) {
			return c, true
		}
	}
	return Connector{}, false
}

// table makes a table that explains whatever it cannot do.
func (c Connector) table(req Request) (Table, error) {
	for _, m := range req.Metadata {
		if !slices.Contains(c.Metadata, m.Key) {
			return Table{}, &UnknownError{"metadata key", m.Key, c.Metadata}
		}
	}
	if len(req.PartitionedBy) > 0 && !c.Partitioned {
		return Table{}, fmt.Errorf("%s has no folders to be PARTITIONED BY; leave that out", req.Owner)
	}
	if req.Notify == nil {
		req.Notify = func(string) {}
	}
	req.Context = cmp.Or(req.Context, context.Background())
	req.Disk = cmp.Or[disk.FS](req.Disk, disk.OS{})
	req.Zone = cmp.Or(req.Zone, time.UTC)
	var unused []string
	req.Options = slices.DeleteFunc(slices.Clone(req.Options), func(g option.Given) bool {
		tunes := slices.Contains(c.Tuning, strings.ToLower(g.Name))
		if tunes {
			unused = append(unused, g.Name)
		}
		return tunes
	})
	t, err := c.New(req)
	if err != nil {
		return Table{}, err
	}
	t.Place, t.Unused = c.place(req.Options), append(unused, t.Unused...)
	if c.Mirrors {
		t.Place.Where = []string{strings.ToLower(req.Table)}
	}
	if t.Reader == nil {
		t.Reader = func() (engine.Table, error) { return nil, fmt.Errorf("%s can be written to, but not read", req.Owner) }
	}
	if t.Writer == nil {
		t.Writer = func() (Writer, error) { return Writer{}, fmt.Errorf("%s can be read, but not written to", req.Owner) }
	}
	if i := slices.IndexFunc(req.Columns, func(f column.Field) bool { return f.Type.HoldsVariant() }); i >= 0 {
		t.refuseVariants(c, fmt.Errorf("%s: column %s is %w", req.Owner, column.QuoteName(req.Columns[i].Name), ErrVariant))
	}
	return t, nil
}

// ErrVariant is wrapped by the error of a table that needs one type for each column.
var ErrVariant = errors.New("a VARIANT, which this table cannot hold; CAST it to the type that its values have")

func (t *Table) refuseVariants(c Connector, refusal error) {
	if !c.TakesFormat() {
		t.Reader = func() (engine.Table, error) { return nil, refusal }
	}
	writer := t.Writer
	t.Writer = func() (Writer, error) {
		w, err := writer()
		if !w.TakesVariants {
			return Writer{}, errors.Join(refusal, err)
		}
		return w, err
	}
}
