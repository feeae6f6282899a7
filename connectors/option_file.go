package connectors

import (
	"os"
	"path/filepath"

	"github.com/streamsql/streamsql/connectors/option"
)

// Path returns where a path that the user wrote leads.
func (e Env) Path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(e.Dir, written)
}

// ReadFile returns the file that an option names.
func (e Env) ReadFile(file option.Option[string], v option.Values) ([]byte, error) {
	data, err := os.ReadFile(e.Path(file.Of(v)))
	if err != nil {
		return nil, file.Errorf(v, "names a file that cannot be read: %v", Cause(err))
	}
	return data, nil
}
