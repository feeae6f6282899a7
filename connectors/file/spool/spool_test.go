package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func numberedLines(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendln(text, i)
	}
	return text
}

func noSkips(t interface{ Errorf(string, ...any) }) func(int64) {
	return func(n int64) { t.Errorf("%d bytes were skipped", n) }
}

// Readers that are open lose nothing, however small the ring. A later one gets the first and the last lines, whole.
func TestReaders(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		text := numberedLines(rapid.IntRange(0, 300).Draw(t, "lines"))
		memory, disk := rapid.Int64Range(1, 200).Draw(t, "memory"), rapid.Int64Range(1, 600).Draw(t, "disk")
		out, in := io.Pipe()
		s := New(out, memory, disk)
		defer s.Close()
		var readers sync.WaitGroup
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
			r := s.Open(true, noSkips(t))
			readers.Go(func() {
				defer r.Close()
				if got, err := io.ReadAll(wrap(r)); err != nil || !bytes.Equal(got, text) {
					t.Errorf("an early reader got %q, %v", got, err)
				}
			})
		}
		_, err := io.CopyBuffer(in, struct{ io.Reader }{bytes.NewReader(text)}, make([]byte, rapid.IntRange(1, 100).Draw(t, "write")))
		in.CloseWithError(err)
		readers.Wait()

		want, fits, skipped := text, int64(len(text)) <= memory+disk, false
		if !fits {
			_, last, _ := bytes.Cut(text[int64(len(text))-disk:], []byte("\n"))
			want = append(bytes.Clone(text[:bytes.LastIndexByte(text[:memory], '\n')+1]), last...)
		}
		if got, err := io.ReadAll(s.Open(true, func(int64) { skipped = true })); err != nil || !bytes.Equal(got, want) || skipped == fits {
			t.Fatalf("a late reader got %q, %v; skipped: %v", got, err, skipped)
		}
		if whole := s.Whole(); fits != (whole != nil) {
			t.Fatalf("fits: %v; whole: %v", fits, whole)
		} else if fits {
			if err := iotest.TestReader(whole, text); err != nil {
				t.Fatal(err)
			}
		}
		if s.ring != nil {
			if info, err := s.ring.Stat(); err != nil || info.Size() > disk || info.Mode().Perm() != 0o600 {
				t.Fatalf("the file is %+v, %v", info, err)
			}
		}
	})
}

func TestClosingAReaderEndsItsWaitAndFreesTheProducer(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	out, in := io.Pipe()
	s := New(out, 8, 8)
	defer s.Close()
	r, ended := s.Open(true, noSkips(t)), make(chan error)
	go func() {
		_, err := r.Read(make([]byte, 1))
		ended <- err
	}()
	if r.Close(); !errors.Is(<-ended, os.ErrClosed) {
		t.Error("the read did not fail")
	}
	for range 10 {
		fmt.Fprintln(in, "more than the ring holds")
	}
}

func TestReaderThatDoesNotFollowEndsAtAWholeLine(t *testing.T) {
	out, in := io.Pipe()
	s := New(out, 100, 100)
	defer s.Close()
	fmt.Fprint(in, "a\nb\nhal")
	fmt.Fprint(in, "f") // which is taken only once the first write is stored
	if got, err := io.ReadAll(s.Open(false, noSkips(t))); string(got) != "a\nb\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnusableDiskFailsReadersAndNotTheProducer(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	out, in := io.Pipe()
	s := New(out, 4, 100)
	defer s.Close()
	for range 3 {
		if _, err := fmt.Fprint(in, "a\nb\nc\n"); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := io.ReadAll(s.Open(true, noSkips(t))); string(got) != "a\nb\n" || err == nil || !strings.Contains(err.Error(), "give TMPDIR another folder") {
		t.Errorf("got %q, %v", got, err)
	}
}
