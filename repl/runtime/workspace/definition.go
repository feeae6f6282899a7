// Package workspace is the stored form of a workspace's definitions: SQL that a person can read,
// with a comment above each statement for what its text does not say. docs/checkpoint-format.md describes it.
package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/stateid"
)

// Definition is one statement that a workspace keeps: a CREATE, or a write that goes on without end.
type Definition struct {
	// Kind is ast.JobObject for an INSERT, a COPY or a statement set.
	Kind ast.ObjectKind `json:"kind"`
	Name string         `json:"name"`
	// SQL is as it was written, and Variables has the values of its ${name}. Those of ${env:NAME} are never kept.
	SQL       string            `json:"sql,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	Settings  map[string]string `json:"settings,omitempty"`
	Folder    Folder            `json:"folder"`
	// Like is the table that it copies, as that was then.
	Like *Definition `json:"like,omitempty"`

	// Columns, AppendOnly and Keys let a table or view be declared again without reading its sources.
	Columns    connectors.Fields `json:"columns,omitempty"`
	AppendOnly bool              `json:"append_only,omitempty"`
	Keys       [][]int           `json:"keys,omitempty"`
	// Journal names a table's or a materialized view's. A table with a connector has no rows there, only markers.
	Journal string `json:"journal,omitempty"`
	// Files are those that a table or a plain view read when it was made.
	Files []string `json:"files,omitempty"`

	// Job names its checkpoint, if it has a job. A Stopped one waits until its statement is
	// run again. So does one that ReadsStdin, since a later run's pipe may be meant for another statement.
	Job        string `json:"job,omitempty"`
	Stopped    bool   `json:"stopped,omitempty"`
	ReadsStdin bool   `json:"reads_stdin,omitempty"`
	// Metrics is set if the job writes only metrics. Those end with the process, so it runs again even if it has finished.
	Metrics bool `json:"metrics,omitempty"`
	// Uses has the Key of each name that the statement looked up.
	Uses []string `json:"uses,omitempty"`
	// Fills has the journals that the job writes to, if it writes nowhere else.
	Fills []string `json:"fills,omitempty"`
}

// Key tells a name from any other, in any namespace.
func Key(kind ast.ObjectKind, name string) string {
	switch kind {
	case ast.MaterializedViewObject, ast.ViewObject:
		kind = ast.TableObject
	case ast.AggregateObject:
		kind = ast.FunctionObject
	}
	return string(kind) + " " + strings.ToLower(name)
}

// Key is that of its name.
func (d Definition) Key() string { return Key(d.Kind, d.Name) }

// String names it for a message.
func (d Definition) String() string { return string(d.Kind) + " " + d.Name }

// Text is a digest of what the statement says, whatever its layout, its comments, and its OR REPLACE or IF NOT EXISTS.
func (d Definition) Text() string {
	var words []string
	for _, word := range parser.Lexemes(d.SQL) {
		words = append(words, word)
	}
	has := func(at int, phrase ...string) bool {
		return at+len(phrase) <= len(words) && slices.EqualFunc(words[at:at+len(phrase)], phrase, strings.EqualFold)
	}
	if has(0, "create", "or", "replace") {
		words = slices.Delete(words, 1, 3)
	}
	const longestHead = 5 // CREATE TEMPORARY SYSTEM MATERIALIZED VIEW
	for at := range longestHead + 1 {
		if has(0, "create") && has(at, "if", "not", "exists") {
			words = slices.Delete(words, at, at+3)
		}
	}
	return stateid.Digest(stateid.Digest(words...), digestOf(d.Variables))
}

// Meaning is a digest of its text, and of the settings and the folder that give that a meaning.
func (d Definition) Meaning() string {
	return stateid.Digest(d.Text(), digestOf(d.Settings), d.Folder.Path)
}

func digestOf(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name, values[name])
	}
	return stateid.Digest(pairs...)
}

// Folder is where a statement's relative paths start.
type Folder struct {
	Path string `json:"path"`
	// FromWorkspace is the way there from the workspace, in case both have been moved.
	FromWorkspace string `json:"from_workspace"`
}

// FolderOf describes a working folder to a workspace. Both paths are absolute.
func FolderOf(path, workspace string) Folder {
	relative, _ := filepath.Rel(workspace, path) // it fails only across Windows' drives, and Path then has to do
	return Folder{path, filepath.ToSlash(relative)}
}

// Find returns the folder: where it was or, if it is no longer there, where it would have been moved with the workspace.
func (f Folder) Find(workspace string) string {
	if _, err := os.Stat(f.Path); err == nil {
		return f.Path
	}
	return filepath.Join(workspace, f.FromWorkspace)
}
