//go:build !amd64

package tuple

func shortIntsQuickly([]Short, []int64) (done int) { return 0 }
