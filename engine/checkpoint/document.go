package checkpoint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/streamsql/streamsql/engine/disk"
)

// Version is that of the format.
const Version = 1

// documentFormat is that of a small file which is replaced whole. Its first line has the kind, the version and the checksum of the rest.
type documentFormat struct {
	kind    string
	comment string // begins the first line
	version uint32
}

var checkpointDocument = documentFormat{kind: "checkpoint", version: Version}

const draftSuffix = ".new"

func (format documentFormat) heading() string {
	return format.comment + "streamsql " + format.kind + " %d %08x\n"
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

func readDocument(path string) ([]byte, error) { return checkpointDocument.read(path) }

func writeDocument(d disk.FS, path string, body []byte) error {
	return checkpointDocument.write(d, path, body)
}

// read returns what follows the first line.
func (format documentFormat) read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, failed(err)
	}
	first, body, _ := bytes.Cut(data, []byte("\n"))
	var version, sum uint32
	switch _, err := fmt.Sscanf(string(first)+"\n", format.heading(), &version, &sum); {
	case version > format.version:
		return nil, fmt.Errorf("%s has %s format %d, and this streamsql reads only up to %d; "+
			"run the newer streamsql that wrote it", path, format.kind, version, format.version)
	case err != nil || version == 0:
		return nil, damaged(path, "its first line is not a %s's", format.kind)
	case sum != checksum(body):
		return nil, damaged(path, "its checksum is wrong")
	}
	return body, nil
}

// write replaces a file durably. After an error, either version may be there.
func (format documentFormat) write(d disk.FS, path string, body []byte) error {
	f, err := d.OpenFile(path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return failed(err)
	}
	if _, err = f.Write(append(fmt.Appendf(nil, format.heading(), format.version, checksum(body)), body...)); err == nil {
		err = f.Sync()
	}
	if err = cmp.Or(err, f.Close()); err == nil {
		err = d.Rename(path+draftSuffix, path)
	}
	if err == nil {
		err = d.SyncFolder(filepath.Dir(path))
	}
	return failed(err)
}

// ErrDamaged is wrapped by the error for a file that is not as it was written.
var ErrDamaged = errors.New("the checkpoint is damaged")

func damaged(path, why string, args ...any) error {
	return fmt.Errorf("%s: %w: %s. Nothing was changed; restore the folder from a copy, or move it away to start afresh",
		path, ErrDamaged, fmt.Sprintf(why, args...))
}

// failed explains an error of the file system, if there is one.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot use the checkpoint: %w; once that is put right, run the same command to go on", err)
}
