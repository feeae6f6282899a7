package runtime

import (
	"path/filepath"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime/workspace"
	"github.com/streamsql/streamsql/repl/setting"
)

// origin is where and how a workspace's table or view was defined. Its text keeps that meaning in any statement that reads it.
type origin struct {
	dir      string
	settings setting.Settings
}

func (w *openWorkspace) originOf(d workspace.Definition) (*origin, error) {
	settings, err := w.settingsOf(d, setting.Settings{})
	return &origin{d.Folder.Find(w.path), settings}, err
}

// originAt returns the folder and the settings that give a meaning to some text, which may be a table's or a view's.
func (x *Execution) originAt(at ast.Span) origin {
	if x.rt.workspace != nil {
		for _, o := range x.rt.Catalog.Relations.All() {
			if o.origin != nil && contains(o.Declaration.Pos(), at) {
				return origin{o.origin.dir, o.origin.overriding(x.Settings)}
			}
		}
	}
	return origin{x.dir, x.Settings}
}

// overriding returns a reader's settings, with those that change what expressions mean as they were set for the definition.
func (o origin) overriding(s setting.Settings) setting.Settings {
	for _, spec := range []option.Spec{setting.TimeZone.Spec, setting.IntegerDivision.Spec} {
		if spec.In(o.settings.Values) {
			s, _ = s.WithDefault(spec, o.settings) // it was valid there
		}
	}
	return s
}

// envOf returns what functions mean in an object's definition, or nil if that is what they mean in the statement.
func (x *Execution) envOf(o *Object) *function.Env {
	if o.origin == nil {
		return nil
	}
	return new(x.learnt.rules.Env(o.origin.overriding(x.Settings).Env()))
}

// path resolves a path that the statement itself has.
func (x *Execution) path(name string) string { return resolve(x.dir, name) }

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func contains(outer, inner ast.Span) bool {
	return outer.Source == inner.Source && outer.Start <= inner.Start && inner.End <= outer.End
}
