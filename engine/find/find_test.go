package find

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAgainstStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pages := make([]byte, 3<<12)
	for i := range pages {
		pages[i] = "aaab\x00\xe1"[r.IntN(6)]
	}
	text := string(pages)
	some := func(most int) string { return text[r.IntN(len(text)-most):][:r.IntN(most)] }
	for range 50_000 {
		s, part := some(200), some(2<<r.IntN(6))
		if r.IntN(2) == 0 {
			part = s[r.IntN(len(s)+1):]
		}
		if got, want := Index(s, part), strings.Index(s, part); got != want {
			t.Fatalf("%q in %q: got %d, want %d", part, s, got, want)
		}
		if rows := Candidates(nil, []string{"", s}, []int32{1}, part); len(rows) == 0 && strings.Contains(s, part) {
			t.Fatalf("%q is no candidate for %q", s, part)
		}
		var want uint64
		gap, first := r.IntN(3), text[r.IntN(100)]
		last := []byte{first, 'b', 0xe1}[gap]
		for i := range min(len(s)-gap, Block) {
			if s[i] == first && s[i+gap] == last {
				want |= 1 << i
			}
		}
		if native, portable := pairs(s, gap, first, last), pairsWords(s, gap, first, last); native != want || portable != want {
			t.Fatalf("%q, gap %d: got %b and %b, want %b", s, gap, native, portable, want)
		}
	}
}
