package scan

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEscapedTextEndsAtTheFirstOtherStop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	escapes := [][2]string{{`\\`, `\`}, {`\"`, `"`}, {`\n`, "\n"}, {`\/`, "/"}}
	var indexer JSONIndexer
	for range 2000 {
		start := random.IntN(block)
		text, want := strings.Repeat(`"`, start), "kept"
		for range random.IntN(80) {
			plain, escape := strings.Repeat("x", random.IntN(1<<random.IntN(8))), escapes[random.IntN(len(escapes))]
			text, want = text+plain+escape[0], want+plain+escape[1]
		}
		end := len(text)
		text += []string{`"\n`, `\u0041`, `\`, "\t", ""}[random.IntN(5)] + "\n"
		w := SegmentOf(append([]byte(text), make([]byte, Padding)...), len(text))
		stops := indexer.Index(w, len(text))
		got, stop := w.AppendEscaped([]byte("kept"), stops, start)
		if skipped := w.SkipEscaped(stops, start); string(got) != want || stop != end || skipped != end {
			t.Fatalf("%q from %d: got %q up to %d, and skipped to %d; want %q up to %d", text, start, got, stop, skipped, want, end)
		}
	}
}
