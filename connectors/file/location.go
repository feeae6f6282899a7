package file

import (
	"fmt"
	"path/filepath"
	"strings"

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
