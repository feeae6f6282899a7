package checkpoint

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// sinkDocuments is the engine.Documents of one output. Each is a file in the job's folder.
type sinkDocuments struct {
	job *Job
	key string // of the output
}

func (d sinkDocuments) path(name string) string {
	return filepath.Join(d.job.dir, name+"-"+shortHash(d.key))
}

func (d sinkDocuments) Load(name string) ([]byte, error) {
	data, err := readDocument(d.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (d sinkDocuments) Store(name string, data []byte) error {
	return writeDocument(d.job.disk, d.path(name), data)
}
