package guest

import (
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/generate"
	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/repl/runtime"
)

// catalog is the bind.Catalog of one of a guest's statements.
type catalog struct {
	*Session
	follows bool // the statement has EMIT CHANGES
}

// table stands in a bound query for a table in memory, until the query starts and is given its rows.
type table struct {
	engine.Table
	object *runtime.Object
}

func (t table) mode() memory.Mode {
	if t.object.AppendOnly {
		return memory.AppendOnly
	}
	return memory.Updating
}

// Denied returns the error for something that a guest may not do, which completes the sentence "a client may not …".
func Denied(format string, args ...any) error {
	return fmt.Errorf("%w: a client may not %s; it may only query tables in memory and materialized views", ErrDenied, fmt.Sprintf(format, args...))
}

func (c catalog) Relation(name string) (*bind.Relation, error) {
	o := c.Runtime.Catalog.Relations.Find(name)
	switch {
	case o == nil:
		return c.systemRelation(name)
	case o.Kind == ast.ViewObject:
		return nil, Denied("read %s, which is a view that is not MATERIALIZED", o.Name)
	case !o.IsServed():
		return nil, Denied("read %s, whose rows are not in memory", o.Name)
	}
	t := table{o.Rows.Snapshot(), o}
	if c.follows {
		t.Table = o.Rows.Live(t.mode())
	}
	r := o.ServedRelation(c.settings)
	if r.Table = t; r.PrimaryKey != nil && r.Watermark == nil { // the table has applied its key, so the query need not keep every row
		r.PrimaryKey, r.Unique = nil, [][]int{o.Key()}
	}
	return r, nil
}

func (c catalog) systemRelation(name string) (*bind.Relation, error) {
	if r, err := c.System.Relation(name); r != nil || err != nil {
		return r, err
	} else if strings.EqualFold(name, "stdin") {
		return nil, Denied("read stdin")
	}
	names, _ := c.Names()
	return nil, fmt.Errorf("%w %q%s", ErrNoTable, name, suggest.HintOr(name, names, "SHOW TABLES lists those that are served"))
}

func (catalog) Overridden(string, []ast.Option) (*bind.Relation, error) {
	return nil, Denied("give a table OPTIONS")
}

// Source gives only the numbers of a long GENERATE_SERIES.
func (catalog) Source(call bind.SourceCall) (engine.Table, error) {
	if !call.Series {
		return nil, Denied("read %s()", call.Name)
	}
	t, err := generate.Connector().New(connectors.Request{Options: runtime.AllGiven(call.Options)})
	if err != nil {
		return nil, err
	}
	return t.Reader()
}

func (c catalog) Function(name string) *ast.CreateFunction {
	return declared[*ast.CreateFunction](c, name)
}

func (c catalog) Aggregate(name string) *ast.CreateAggregate {
	return declared[*ast.CreateAggregate](c, name)
}

func declared[T ast.Statement](c catalog, name string) (declaration T) {
	if o := c.Runtime.Catalog.Functions.Find(name); o != nil {
		declaration, _ = o.Declaration.(T)
	}
	return declaration
}

func (c catalog) Names() (relations, functions []string) {
	return xslices.Map(c.Served(), func(o *runtime.Object) string { return o.Name }), c.Runtime.Catalog.Functions.Names()
}

// Served returns the objects that a guest may read, in order of their names.
func (s *Session) Served() []*runtime.Object {
	return xslices.Filter(s.Runtime.Catalog.Relations.All(), (*runtime.Object).IsServed)
}

// Columns returns those of such an object, or none if a guest cannot have them computed.
func (s *Session) Columns(o *runtime.Object) []column.Field {
	fields, _ := s.binder(&bind.Client{}, false).Describe(&ast.Table{Name: ast.Ident{Name: o.Name}})
	return fields
}

func (s *Session) binder(client *bind.Client, follows bool) *bind.Binder {
	client.Function, client.MaxChunkBytes = s.System.Function, s.Limits.chunkBytes()
	return bind.New(catalog{s, follows}, s.settings.Env()).ForClient(client)
}
