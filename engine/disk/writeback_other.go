//go:build !linux

package disk

import "os"

func withWriteback(f *os.File) File { return f }
