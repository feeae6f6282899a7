//go:build linux || darwin || freebsd

package disk

import "golang.org/x/sys/unix"

// Free returns how many more bytes this user may write in a folder.
func Free(dir string) (bytes int64, known bool) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), err == nil //nolint:unconvert // the types differ by system
}
