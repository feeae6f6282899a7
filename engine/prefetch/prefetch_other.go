//go:build !amd64 && !arm64

package prefetch

// Ahead does nothing on this processor.
func Ahead(_, _ *byte) {}
