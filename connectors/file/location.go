package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
)

// location is a path, in the three ways that it is spelled.
type location struct {
	path    string // absolute
	written string // as the user did
	shown   string // in messages, which must not give away the environment
}

const secretPath = "<path from the environment>"

func locate(dir string, given option.Given) (location, error) {
	written := given.Value
	if rest, ok := strings.CutPrefix(written, "file:"); ok && strings.HasPrefix(rest, "/") {
		written = strings.TrimPrefix(rest, "//")
	}
	if strings.Contains(written, "://") || written == "" && given.Name != "" {
		return location{}, &option.Error{Name: given.Name, Message: "the path must name local files, not " + given.Quoted()}
	}
	at := location{path: written, written: written, shown: written}
	if given.Secret {
		at.shown = secretPath
	}
	if !filepath.IsAbs(written) {
		at.path = filepath.Join(dir, written)
	}
	var err error
	at.path, err = filepath.Abs(at.path)
	return at, err
}

func (l location) join(name string) location {
	return location{filepath.Join(l.path, name), filepath.Join(l.written, name), filepath.Join(l.shown, name)}
}

// format returns the name of the format that the extension stands for, or "".
func (l location) format() string {
	return records.FormatOf(filepath.Ext(records.Uncompressed(l.path)))
}

func (l location) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", l.shown, fmt.Errorf(format, args...))
}

// failed words an error from the system.
func (l location) failed(verb string, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, l.shown, connectors.Cause(err))
}

// list returns the files that a location stands for, in name order.
func (l location) list() ([]*input, error) {
	roots := []location{l}
	if _, err := os.Stat(l.path); err != nil && strings.ContainsAny(l.written, "*?[{") {
		if roots, err = l.glob(); err != nil {
			return nil, err
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, l.errorf("no such file or folder; check the name, which starts from the working folder unless it starts with /")
	}
	var files []*input
	visited := map[string]bool{}
	for _, root := range roots {
		var err error
		if files, err = root.walk(files, visited); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(files, func(a, b *input) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(files, func(a, b *input) bool { return a.path == b.path }), nil
}

// glob leaves out hidden files and folders, unless the pattern itself names some.
func (l location) glob() ([]location, error) {
	written, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(l.written)))
	base := location{strings.TrimSuffix(l.path, filepath.FromSlash(pattern)), written, written}
	if l.shown == secretPath {
		base.shown = secretPath
	}
	names, err := doublestar.Glob(os.DirFS(base.path), pattern, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, l.failed("list", err)
	}
	var matches []location
	for _, name := range names {
		if !hidden(name) || hidden(pattern) {
			matches = append(matches, base.join(name))
		}
	}
	if len(matches) == 0 {
		return nil, l.errorf("no file matches; check the pattern, which starts from the working folder unless it starts with /")
	}
	return matches, nil
}

// hidden reports whether any name in a path starts with a dot or an underscore.
func hidden(path string) bool {
	return path != "." && (strings.Contains("/"+path, "/.") || strings.Contains("/"+path, "/_"))
}

// walk appends the files at or below l. It follows links, but enters no folder twice.
func (l location) walk(files []*input, visited map[string]bool) ([]*input, error) {
	info, err := os.Stat(l.path)
	switch {
	case err != nil:
		return nil, l.failed("read", err)
	case info.Mode().IsRegular():
		return append(files, newInput(l, info)), nil
	case !info.IsDir():
		return nil, l.errorf("is neither a file nor a folder; a pipe must be read on its own")
	}
	resolved, err := filepath.EvalSymlinks(l.path)
	if err != nil {
		return nil, l.failed("list", err)
	} else if visited[resolved] {
		return files, nil
	}
	visited[resolved] = true
	entries, err := os.ReadDir(l.path)
	if err != nil {
		return nil, l.failed("list", err)
	}
	for _, entry := range entries {
		if hidden(entry.Name()) {
			continue
		}
		if files, err = l.join(entry.Name()).walk(files, visited); err != nil {
			return nil, err
		}
	}
	return files, nil
}
