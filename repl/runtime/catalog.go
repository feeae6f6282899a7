package runtime

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors/alert"
	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/repl/runtime/workspace"
)

// Object is a table, view, function, aggregate or alert that a user has declared. Once it is
// in the catalog its plain fields do not change, unless a test mocks it.
type Object struct {
	Kind ast.ObjectKind
	Name string
	// Declaration is the CREATE statement. A table's has its LIKE resolved.
	Declaration ast.Statement
	// Fields are the stored columns of a table or a materialized view.
	Fields []column.Field
	// Rows is nil unless they are in memory. AppendOnly lets queries assume that none is ever removed.
	Rows       *memory.Table
	AppendOnly bool
	// Mock is set if Rows stands in for the real table.
	Mock *Mock
	// Alert is set for an alert.
	Alert *alert.Alert

	create     ast.Create      // the part of Declaration that says what to do if the name is taken
	uses       []string        // as in Execution
	viewFields []column.Field  // the columns that a view had when it was declared
	viewEpoch  int64           // that of the catalog then
	viewKeys   [][]int         // those of a materialized view's rows
	viewOrder  []tuple.SortKey // and their ORDER BY
	// streamed is set once a job has begun to write rows to it that come from a stream.
	streamed atomic.Bool
	// dropped is set once it has left the catalog.
	dropped atomic.Bool
	// editing is held by an UPDATE or DELETE, so that two do not both remove the same row.
	editing sync.Mutex

	// The rest are set only in a workspace.
	definition *workspace.Definition
	origin     *origin
	// journaled is Rows or, for a table with a connector, an empty table whose journal has only markers.
	journaled *memory.Table
	// unusable says why it could not be brought back. It can then only be shown, replaced or dropped.
	unusable error
}

// Mock describes the real table that rows in memory stand in for.
type Mock struct{ Endless bool }

// Table returns the declaration of a table, or nil.
func (o *Object) Table() *ast.CreateTable { return declarationOf[*ast.CreateTable](o) }

func declarationOf[T ast.Statement](o *Object) (declaration T) {
	if o != nil {
		declaration, _ = o.Declaration.(T)
	}
	return declaration
}

// Catalog has one namespace for what FROM reads, one for what expressions call, and one for alerts. Names ignore case.
type Catalog struct{ Relations, Functions, Alerts Namespace }

// Namespace holds objects by name. It is safe for concurrent use.
type Namespace struct {
	mu      sync.Mutex
	objects map[string]*Object
	removed atomic.Int64 // counts the objects that were dropped or replaced
}

// Find returns the object that has a name, or nil.
func (n *Namespace) Find(name string) *Object {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.objects[strings.ToLower(name)]
}

// All returns the objects in order of their names.
func (n *Namespace) All() []*Object {
	n.mu.Lock()
	defer n.mu.Unlock()
	return xslices.Map(slices.Sorted(maps.Keys(n.objects)), func(key string) *Object { return n.objects[key] })
}

// Names returns the objects' names, in order.
func (n *Namespace) Names() []string {
	return xslices.Map(n.All(), func(o *Object) string { return o.Name })
}

// compareAndSwap gives a name to next, unless it no longer belongs to old. Either may be nil.
func (n *Namespace) compareAndSwap(name string, old, next *Object) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch key := strings.ToLower(name); {
	case n.objects[key] != old:
		return false
	case next == nil:
		delete(n.objects, key)
	case n.objects == nil:
		n.objects = map[string]*Object{key: next}
	default:
		n.objects[key] = next
	}
	if old != nil {
		n.removed.Add(1)
		old.dropped.Store(true)
	}
	return true
}

// Epoch changes whenever a name stops meaning what it did.
func (c *Catalog) Epoch() int64 { return c.Relations.removed.Load() + c.Functions.removed.Load() }

func (c *Catalog) namespace(kind ast.ObjectKind) *Namespace {
	switch kind {
	case ast.FunctionObject, ast.AggregateObject:
		return &c.Functions
	case ast.AlertObject:
		return &c.Alerts
	}
	return &c.Relations
}

// Get returns the object of a name, which may be of another kind in the same namespace.
func (c *Catalog) Get(kind ast.ObjectKind, name ast.Ident) (*Object, error) {
	in := c.namespace(kind)
	if o := in.Find(name.Name); o != nil {
		return o, nil
	}
	return nil, name.Errorf("there is no %s %q%s", kind, name.Name,
		suggest.HintOr(name.Name, in.Names(), "CREATE "+strings.ToUpper(string(kind))+" declares one"))
}

// InOrder returns all objects, each after those that its statement names.
func (c *Catalog) InOrder() []*Object {
	all, byKey := slices.Concat(c.Functions.All(), c.Relations.All(), c.Alerts.All()), map[string]*Object{}
	for _, o := range all {
		byKey[workspace.Key(o.Kind, o.Name)] = o
	}
	return xslices.PostOrder(all, func(o *Object) []*Object {
		return slices.DeleteFunc(xslices.Map(o.uses, func(key string) *Object { return byKey[key] }), func(used *Object) bool { return used == nil })
	})
}

// admits reports whether a CREATE has anything to do, and what it would replace, or else why it may not run.
func (c *Catalog) admits(kind ast.ObjectKind, create ast.Create) (old *Object, ok bool, _ error) {
	switch old = c.namespace(kind).Find(create.Name.Name); {
	case old == nil, create.OrReplace && old.Kind == kind:
		return old, true, nil
	case create.IfNotExists:
		return nil, false, nil
	case old.Kind == kind:
		return nil, false, create.Name.Errorf("the %s %s already exists; DROP it first, or write CREATE OR REPLACE", kind, old.Name)
	}
	return nil, false, create.Name.Errorf("the %s %s already has that name; DROP it first, or choose another", old.Kind, old.Name)
}

// Declare adds the object that a CREATE has made. It checks the name again, since another session may have taken it meanwhile.
func (rt *Runtime) Declare(o *Object) error {
	for {
		old, ok, err := rt.Catalog.admits(o.Kind, o.create)
		if !ok {
			rt.stopView(o)
			return err
		}
		if rt.Catalog.namespace(o.Kind).compareAndSwap(o.Name, old, o) {
			rt.stopView(old)
			return nil
		}
	}
}

// stopView stops the job, if any, that keeps an object up to date. Jobs that read it or insert into it carry on.
func (rt *Runtime) stopView(o *Object) {
	for _, j := range rt.Jobs() {
		if o != nil && j.view == o {
			j.stopAndWait()
		}
	}
}

func (rt *Runtime) drop(st *ast.Drop) error {
	o, err := rt.Catalog.Get(st.Kind, st.Name)
	switch {
	case err != nil && st.IfExists:
		return nil
	case err != nil:
		return err
	case o.Kind != st.Kind:
		return st.Name.Errorf("%s is not a %s; write DROP %s", o.Name, st.Kind, strings.ToUpper(string(o.Kind)))
	}
	rt.Catalog.namespace(o.Kind).compareAndSwap(o.Name, o, nil) // if it fails, another session has dropped or replaced it
	rt.stopView(o)
	return nil
}
