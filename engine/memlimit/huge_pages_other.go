//go:build !linux

package memlimit

func adviseHugePages(_, _ uintptr) {}
