package footprint

import (
	"slices"
	"testing"

	"github.com/streamsql/streamsql/repl/setting"
)

func TestDiskWarnings(t *testing.T) {
	const room, step = 100_000, 5000
	h := &holder{label: "Aggregate by k"}
	f, d := &Footprint{holders: []*holder{h}}, &Disk{Dir: "/big", Free: func(string) (int64, bool) { return room - h.size.Disk, true }}
	var at []int64
	var first string
	for ; h.size.Disk < room; h.size.Disk += step {
		if warning, ok := f.DiskWarning(d, false, setting.Speller{}); ok {
			if at = append(at, h.size.Disk); first == "" {
				first = warning
			}
		}
	}
	if want := []int64{50_000, 80_000, 95_000}; !slices.Equal(at, want) {
		t.Errorf("it warned at %v bytes, want %v", at, want)
	}
	const want = "state takes 50 kB in /big, where only 50 kB more is free; the most is held by Aggregate by k. Group by a window " +
		"over a table with a watermark, let unused state go with --state-ttl 1h, or name a larger disk with --temp-dir DIR"
	if first != want {
		t.Errorf("got %q", first)
	}
}
