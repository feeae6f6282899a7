package checkpoint

import (
	"errors"
	"io/fs"
	"os"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
)

// spillFolder is a job's folder as an engine.SpillFolder.
type spillFolder struct{ *Job }

func (j spillFolder) Create() (int64, engine.SpillFile, error) {
	number := j.newFileNumber()
	f, err := j.open(number, os.O_CREATE)
	return number, f, err
}

func (j spillFolder) Open(number int64) (engine.SpillFile, error) {
	f, err := j.open(number, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(j.path(spillPrefix, number), "it is missing")
	}
	return f, failed(err)
}

func (j spillFolder) open(number int64, flag int) (engine.SpillFile, error) {
	path := j.path(spillPrefix, number)
	writer, err := j.disk.OpenFile(path, os.O_WRONLY|flag, fileMode)
	if err != nil {
		return nil, err
	}
	reader, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	return spillFile{writer, reader}, nil
}

// spillFile is opened twice, since a disk.File only writes.
type spillFile struct {
	disk.File
	reader *os.File
}

func (f spillFile) ReadAt(data []byte, offset int64) (int, error) {
	return f.reader.ReadAt(data, offset)
}

func (f spillFile) Close() error { return errors.Join(f.File.Close(), f.reader.Close()) }
