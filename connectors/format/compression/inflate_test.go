package compression

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// trickle gives at most so many bytes at a time, as a pipe may.
type trickle struct {
	io.Reader
	most int
}

func (r trickle) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), r.most)]) }

func inflaterOf(source *bufio.Reader) io.Reader {
	f := new(inflater)
	f.reset(source)
	return f
}

// mixedText has noise, rare bytes that get long codes, and repeats of every length and distance.
func mixedText(r *rand.Rand, size int) (text []byte) {
	for len(text) < size {
		kind, back := r.IntN(3), 1+r.IntN(1<<r.IntN(16))
		for range r.IntN(1 << r.IntN(11)) {
			switch {
			case kind == 0:
				text = append(text, byte(r.Uint32()))
			case kind == 1 || back > len(text):
				text = append(text, byte(r.ExpFloat64()*3))
			default:
				text = append(text, text[len(text)-back])
			}
		}
	}
	return text
}

func deflated(text []byte, level int) []byte {
	var out bytes.Buffer
	w := must(flate.NewWriter(&out, level))
	must(w.Write(text))
	must(0, w.Close())
	return out.Bytes()
}

// checkInflate requires the library's verdict on some bytes, and then its text and its end of the stream.
func checkInflate(t *testing.T, stored []byte, piece uint16) {
	theirSource, ourSource := bytes.NewReader(stored), bufio.NewReader(trickle{bytes.NewReader(stored), int(piece) + 1})
	want, wantErr := io.ReadAll(flate.NewReader(theirSource))
	got, err := io.ReadAll(inflaterOf(ourSource))
	if common := min(len(got), len(want)); (err == nil) != (wantErr == nil) || !bytes.Equal(got[:common], want[:common]) {
		t.Fatalf("got %d bytes and error %v, want %d and %v", len(got), err, len(want), wantErr)
	}
	if left := len(must(io.ReadAll(ourSource))); err == nil && (len(got) != len(want) || left != theirSource.Len()) {
		t.Fatalf("got %d bytes and left %d, want %d and %d", len(got), left, len(want), theirSource.Len())
	}
}

func FuzzInflate(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	for level := flate.HuffmanOnly; level <= flate.BestCompression; level++ {
		f.Add(deflated(mixedText(r, 1<<r.IntN(10)), level), uint16(r.IntN(40)))
	}
	f.Fuzz(checkInflate)
}

func TestInflateEqualsLibrary(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			stored := append(deflated(mixedText(r, 1<<r.IntN(21)), r.IntN(12)-2), "what follows"...)
			piece := uint16(r.IntN(1 << r.IntN(13)))
			checkInflate(t, stored, piece)
			checkInflate(t, stored[:r.IntN(len(stored))], piece)
			stored[r.IntN(min(len(stored), 1<<r.IntN(20)))] ^= 1 << r.IntN(8)
			checkInflate(t, stored, piece)
		})
	}
}

func TestGzipMembers(t *testing.T) {
	read := func(source io.Reader) (string, error) {
		text, err := io.ReadAll(must(Gzip.NewReader(bufio.NewReader(source))))
		return string(text), err
	}
	first := slices.Concat(Gzip.Compress(nil, []byte("one one one\n")), Gzip.Compress(nil, nil))
	var last bytes.Buffer
	w := gzip.NewWriter(&last)
	w.Name = "two.txt"
	must(w.Write([]byte("two two two\n")))
	must(0, w.Flush())
	flushed := len(first) + last.Len()
	must(0, w.Close())
	stored := slices.Concat(first, last.Bytes())

	const want = "one one one\ntwo two two\n"
	if got, err := read(bytes.NewReader(stored)); got != want || err != nil {
		t.Errorf("got %q and error %v", got, err)
	}
	if got, err := read(io.MultiReader(bytes.NewReader(stored[:flushed]), iotest.ErrReader(io.ErrNoProgress))); got != want || !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("before waiting for more than was flushed: got %q and error %v", got, err)
	}
	for end := len(first) + 1; end < len(stored); end++ {
		if _, err := read(bytes.NewReader(stored[:end])); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%d of %d bytes: got error %v", end, len(stored), err)
		}
	}
	for at := len(stored) - 8; at < len(stored); at++ {
		damaged := slices.Clone(stored)
		damaged[at]++
		if _, err := read(bytes.NewReader(damaged)); !errors.Is(err, gzip.ErrChecksum) {
			t.Errorf("a wrong byte in the trailer: got error %v", err)
		}
	}
}

func BenchmarkInflate(b *testing.B) {
	var text []byte
	for r := rand.New(rand.NewPCG(1, 0)); len(text) < 8<<20; {
		text = fmt.Appendf(text, `{"id":%d,"user":"user-%d","status":%d,"millis":%.2f}`+"\n", len(text), r.IntN(100_000), 200+100*r.IntN(4), r.ExpFloat64()*40)
	}
	stored := deflated(text, flate.BestCompression)
	for name, open := range map[string]func(*bufio.Reader) io.Reader{
		"ours": inflaterOf, "library": func(r *bufio.Reader) io.Reader { return flate.NewReader(r) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				must(io.Copy(io.Discard, open(bufio.NewReader(bytes.NewReader(stored)))))
			}
		})
	}
}
