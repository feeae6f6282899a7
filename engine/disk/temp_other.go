//go:build !linux

package disk

import "os"

// TempDir returns the folder for large temporary files.
func TempDir() string { return os.TempDir() }
