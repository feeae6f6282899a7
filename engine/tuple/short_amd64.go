package tuple

import "golang.org/x/sys/cpu"

// shortIntsQuickly is shortInt for the first values, and returns how many those are.
func shortIntsQuickly(dst []Short, values []int64) (done int) {
	if done = min(len(dst), len(values)) &^ 3; done == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	shortIntsAVX2(&dst[0], &values[0], done)
	return done
}

//go:noescape
func shortIntsAVX2(dst *Short, values *int64, n int)
