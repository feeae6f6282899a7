package window

import (
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

// everyWindow lists the windows near zero by their definition, in the order of their ends.
func everyWindow(s Spec) (all []Window) {
	for k := int64(-200); k < 200; k++ {
		if s.Kind != Cumulate {
			all = append(all, Window{s.Offset + k*s.step(), s.Offset + k*s.step() + s.Size})
			continue
		}
		for length := s.Step; length <= s.Size; length += s.Step {
			all = append(all, Window{s.Offset + k*s.Size, s.Offset + k*s.Size + length})
		}
	}
	return all
}

func TestWindowsMatchTheirDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		between := func(low, high int64) int64 { return rapid.Int64Range(low, high).Draw(t, "n") }
		s := Spec{Kind(between(0, 2)), between(1, 9), between(1, 9), between(-12, 12)}
		if s.Kind == Cumulate {
			s.Size *= s.Step
		}
		at, closed := between(-50, 50), between(-60, 60)
		want := slices.DeleteFunc(everyWindow(s), func(w Window) bool { return !w.Holds(at) || w.End <= closed })
		if got := slices.Collect(s.Containing(at, closed)); !slices.Equal(got, want) {
			t.Fatalf("%+v: %d is in %v after %d, want %v", s, at, got, closed, want)
		}
		pane := s.Pane(at)
		for _, w := range everyWindow(s) {
			if !pane.Holds(at) || w.Holds(pane.Start) != w.Holds(pane.End-1) {
				t.Fatalf("%+v: the pane of %d is %v, which %v cuts", s, at, pane, w)
			}
		}
	})
}

func TestWallFrontierWaitsForTheRepeatedHour(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	at := func(hour, minute int) int64 { return time.Date(2026, 10, 25, hour, minute, 0, 0, time.UTC).UnixMicro() }
	// At 01:00 UTC the clocks go back from 03:00 to 02:00.
	for instant, want := range map[int64]int64{at(-1, 30): at(1, 30), at(0, 30): at(2, 0), at(1, 30): at(2, 30)} {
		if got := WallFrontier(berlin)(instant); got != want {
			t.Errorf("at %v: got %v, want %v", time.UnixMicro(instant).UTC(), time.UnixMicro(got).UTC(), time.UnixMicro(want).UTC())
		}
	}
}
