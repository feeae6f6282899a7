// Package guest runs the queries of clients who are not the owner. They read tables in memory and materialized views, and nothing else.
//
// That holds by construction, and not by a list of what is forbidden. A guest's statement is a query, never a runtime.Execution. It is
// parsed without variables, and bound against a catalog that has no connectors, so a source that is added later is closed too. Its
// job has no checkpoint, dead-letter file or setting of its own, and is stopped at its Limits.
package guest

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/connectors/memory"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/setting"
)

// The causes of the errors that only a guest meets.
var (
	ErrDenied  = errors.New("permission denied")
	ErrNoTable = errors.New("there is no table")
	ErrTimeout = errors.New("the statement has run for too long")
	ErrMemory  = errors.New("the query needs too much memory")
	ErrTooSlow = errors.New("the subscriber has been dropped")
	ErrDropped = errors.New("a table that the query reads has been dropped or replaced; run it again")
)

// Limits bound one guest.
type Limits struct {
	// Time bounds a query, or one batch of a subscription. Waiting for the client does not count.
	Time time.Duration
	// Memory bounds all its running queries together.
	Memory int64
}

// System is what a front end adds to the catalog. The owner's names come first.
type System interface {
	// Relation returns nil if there is none of that name.
	Relation(name string) (*bind.Relation, error)
	// Function is as in bind.Client.
	Function(name string, args int) *ast.CreateFunction
}

// Session is one guest. Only one goroutine may use it, and may change its exported fields between statements.
type Session struct {
	Runtime   *runtime.Runtime
	Publisher *runtime.Publisher
	System    System
	Limits    Limits
	// Warn takes a message about a table that is read.
	Warn func(string)

	settings setting.Settings
	// generation counts the changes of settings.
	generation int64
	pinned     map[*memory.Table]memory.Rows
	used       atomic.Int64 // by its running queries, as of their last batches
}

// Configure sets what functions mean. No other setting applies to a guest.
func (s *Session) Configure(settings setting.Settings) {
	s.settings = settings
	s.generation++
}

// Pin has later queries read every table as it is now, until Unpin. Subscriptions are not held back.
func (s *Session) Pin(ctx context.Context) error {
	if s.pinned != nil {
		return nil
	}
	tables := xslices.Map(s.Served(), func(o *runtime.Object) *memory.Table { return o.Rows })
	view, err := s.viewOf(ctx, tables...)
	if err != nil {
		return err
	}
	s.pinned = map[*memory.Table]memory.Rows{}
	for _, t := range tables {
		s.pinned[t] = view.Version(t).Rows
	}
	return nil
}

// Unpin undoes Pin.
func (s *Session) Unpin() { s.pinned = nil }

// viewOf returns a view that has all of some tables. It waits only for one that has just been made.
func (s *Session) viewOf(ctx context.Context, tables ...*memory.Table) (*runtime.ReadView, error) {
	hasAll := func(view *runtime.ReadView) bool {
		return xslices.Every(tables, func(t *memory.Table) bool { return view.Version(t) != nil })
	}
	if view := s.Publisher.Current(); hasAll(view) {
		return view, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.Limits.Time, s.Limits.timedOut())
	defer cancel()
	if err := s.Publisher.Sync(ctx); err != nil {
		return nil, err
	} else if view := s.Publisher.Current(); hasAll(view) {
		return view, nil
	}
	return nil, ErrDropped
}

// rowsOf returns what a query reads of a table that a view has.
func (s *Session) rowsOf(view *runtime.ReadView, t *memory.Table) memory.Rows {
	if rows, ok := s.pinned[t]; ok {
		return rows
	}
	return view.Version(t).Rows
}

func (s *Session) warnOf(view *runtime.ReadView, t *memory.Table) {
	if warning := view.Warning(t); warning != "" {
		s.Warn(warning)
	}
}
