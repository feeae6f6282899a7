package xslices

import (
	"reflect"
	"strconv"
	"testing"
)

func TestResults(t *testing.T) {
	odd := func(n int) bool { return n%2 == 1 }
	for name, c := range map[string]struct{ got, want any }{
		"Map":            {Map([]int{1, 2}, strconv.Itoa), []string{"1", "2"}},
		"Map of none":    {Map([]int{}, strconv.Itoa), []string(nil)},
		"Filter":         {Filter([]int{1, 2, 3}, odd), []int{1, 3}},
		"Filter to none": {Filter([]int{2}, odd), []int(nil)},
		"Every":          {Every([]int{1, 2}, odd), false},
		"Every of none":  {Every(nil, odd), true},
		"Pick":           {Pick([]string{"a", "b"}, []int{1, 1, 0}), []string{"b", "b", "a"}},
		"Range":          {Range(2, 4), []int{2, 3}},
		"Range of none":  {Range(2, 2), []int(nil)},
		"Join":           {Join([]int{1, 2}, "+", strconv.Itoa), "1+2"},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s = %#v, want %#v", name, c.got, c.want)
		}
	}
}
