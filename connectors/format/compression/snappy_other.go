//go:build !amd64

package compression

func decodeSnappyQuickly(_, _ []byte) bool { return false }
