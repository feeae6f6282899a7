// Package store finds and opens files, on this machine or on a server: it resolves paths and globs, lists them,
// and tells files apart whatever their names. Packages s3 and web are the servers, and remote is what they share.
package store

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
)

// Location is a path, in the three ways that it is spelled.
type Location struct {
	Abs     string  // absolute
	Written string  // as the user wrote it
	Shown   string  // in messages, which must not give away the environment
	server  *server // nil if it is local
}

const secretPath = "<path from the environment>"

// Locate resolves the path in an option. A relative path starts from the Env's folder.
func Locate(env connectors.Env, given option.Given) (Location, error) {
	written := given.Value
	if rest, ok := strings.CutPrefix(written, "file:"); ok && strings.HasPrefix(rest, "/") {
		written = strings.TrimPrefix(rest, "//")
	}
	if scheme, rest, ok := strings.Cut(written, "://"); ok {
		return locateURL(env, given, scheme, rest)
	} else if written == "" && given.Name != "" {
		return Location{}, &option.Error{Name: given.Name, Message: "the path must name a file, a folder or a glob, not " + given.Quoted()}
	}
	at := Location{Abs: written, Written: written, Shown: written}
	if given.Secret {
		at.Shown = secretPath
	}
	if !filepath.IsAbs(written) {
		at.Abs = filepath.Join(env.Dir, written)
	}
	var err error
	at.Abs, err = filepath.Abs(at.Abs)
	return at, err
}

func (l Location) Join(name string) Location {
	if l.Remote() {
		return l.below(name)
	}
	return Location{Abs: filepath.Join(l.Abs, name), Written: filepath.Join(l.Written, name), Shown: filepath.Join(l.Shown, name)}
}

// Format returns the name of the format that the extension stands for, or "".
func (l Location) Format() string {
	return records.FormatOf(filepath.Ext(records.Uncompressed(l.Abs)))
}

func (l Location) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", l.Shown, fmt.Errorf(format, args...))
}

// Failed describes an error from the operating system, or from a server.
func (l Location) Failed(verb string, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, l.Shown, connectors.Cause(err))
}

// Rel returns the path that leads from the location to an absolute one.
func (l Location) Rel(path string) string {
	if l.Remote() && path == l.Abs {
		return "."
	} else if l.Remote() {
		return strings.TrimPrefix(path, folderOf(l.Abs))
	}
	relative, _ := filepath.Rel(l.Abs, path) // both are absolute
	return relative
}

// Resolve undoes Rel.
func (l Location) Resolve(relative string) Location {
	if relative == "." {
		return l
	}
	return l.Join(relative)
}
