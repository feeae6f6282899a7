package scan

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestMarks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		n := 1 + r.IntN(400)
		data := make([]byte, n+Padding)
		for i := range data {
			data[i] = byte(r.Uint32())
		}
		data[n-1] = '\n'
		w, class := WindowOf(data, n), Class{data[r.IntN(n)], byte(r.Uint32()), byte(r.IntN(3) * r.IntN(65))}

		marker := Marker{Class: class}
		marks, want := marker.Mark(w, n), n
		for p := n - 1; p >= 0; p-- {
			if c := data[p]; c == class.A || c == class.B || c < class.Below {
				want = p
			}
			if got := marks.Next(p); got != want {
				t.Fatalf("%v in %q: the mark after %d is %d, want %d", class, data[:n], p, got, want)
			}
		}

		blocks := (n + block - 1) / block
		native, portable := make([]byte, 8*blocks), make([]byte, 8*blocks)
		mark(native, w, blocks, class)
		markWords(portable, w, blocks, class)
		if !bytes.Equal(native, portable) {
			t.Fatalf("%v in %q: %x differs from the portable %x", class, data, native, portable)
		}
	}
}
