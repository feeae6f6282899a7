//go:build !windows

package disk

import (
	"cmp"
	"errors"
	"os"
)

// CreateNameless returns a private file in a folder, or in TempDir if that is empty.
// It is gone once it is closed or the process ends, even by a kill.
func CreateNameless(dir string) (*os.File, error) {
	f, err := os.CreateTemp(cmp.Or(dir, TempDir()), "streamsql-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
