package parts

import (
	"io"
	"os"
)

// destination is where finished files appear. Names start from the sink's folder. A file that is not there gives fs.ErrNotExist.
type destination interface {
	size(name string) (int64, error)
	open(name string) (io.ReadCloser, error)
	// list returns the names in a folder. Those of folders end in a slash.
	list(folder string) ([]string, error)
	// publish durably gives pending files their final names, unless an earlier attempt has. It alone describes its errors.
	publish(drafts []pendingFile) error
	// remove durably removes files, if they are there.
	remove(names []string) error
}

// localFolder is the folder that also holds the hidden files.
type localFolder struct{ *Config }

func (c localFolder) size(name string) (int64, error) {
	info, err := os.Lstat(c.path(name))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (c localFolder) open(name string) (io.ReadCloser, error) {
	f, err := os.Open(c.path(name))
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (c localFolder) list(folder string) (names []string, err error) {
	entries, err := os.ReadDir(c.path(folder))
	for _, entry := range entries {
		if names = append(names, entry.Name()); entry.IsDir() {
			names[len(names)-1] += "/"
		}
	}
	return names, err
}
