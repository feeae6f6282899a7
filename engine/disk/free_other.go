//go:build !linux && !darwin && !freebsd && !windows

package disk

// Free returns how many more bytes this user may write in a folder.
func Free(string) (bytes int64, known bool) { return 0, false }
