package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// TempDir returns the folder for large temporary files. That is the system's, unless TMPDIR is unset and /tmp is itself in memory.
func TempDir() string {
	const onDisk = "/var/tmp"
	if os.Getenv("TMPDIR") == "" && inMemory(os.TempDir()) && !inMemory(onDisk) && unix.Access(onDisk, unix.W_OK|unix.X_OK) == nil {
		return onDisk
	}
	return os.TempDir()
}

func inMemory(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && (uint32(stat.Type) == unix.TMPFS_MAGIC || uint32(stat.Type) == unix.RAMFS_MAGIC)
}
