//go:build amd64 || arm64

package prefetch

// Ahead fetches the memory a little past each of two places, which need not exist.
// It is for more streams of writes than the processor can follow by itself.
//
//go:noescape
func Ahead(a, b *byte)
