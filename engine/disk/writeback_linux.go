package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

const writebackBytes = 4 << 20

func withWriteback(f *os.File) File { return writebackFile{f} }

// writebackFile sends its bytes to the device as it grows, so that Sync has little left to wait for.
type writebackFile struct{ *os.File }

func (f writebackFile) WriteAt(data []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(data, offset)
	if from, to := offset&^(writebackBytes-1), (offset+int64(n))&^(writebackBytes-1); from < to {
		_ = unix.SyncFileRange(int(f.Fd()), from, to-from, unix.SYNC_FILE_RANGE_WRITE) // Sync reports any failure to write
	}
	return n, err
}
