package disk

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// CreateNameless returns a private file in a folder, or in TempDir if that is empty.
// It is gone once it is closed or the process ends, even by a kill.
func CreateNameless(dir string) (*os.File, error) {
	path := filepath.Join(cmp.Or(dir, TempDir()), "streamsql-"+rand.Text())
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
