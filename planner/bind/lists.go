package bind

import "fmt"

func mapped[T, U any](items []T, f func(T) U) []U {
	var result []U
	for _, item := range items {
		result = append(result, f(item))
	}
	return result
}

func filtered[T any](items []T, keep func(T) bool) []T {
	var result []T
	for _, item := range items {
		if keep(item) {
			result = append(result, item)
		}
	}
	return result
}

// count returns "1 column" or "2 columns".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
