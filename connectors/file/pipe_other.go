//go:build !linux

package file

import (
	"io"
	"os"
)

// borrow returns a reader of r whose Close ends a waiting Read, and leaves r open.
func borrow(r io.Reader) io.ReadCloser { return relay(r) }

// openPipe waits for a writer in a goroutine, so that closing the result ends the wait.
func openPipe(path string) (io.ReadCloser, error) {
	out, in := io.Pipe()
	go func() {
		f, err := os.Open(path)
		if err == nil {
			defer f.Close()
			_, err = io.Copy(in, f)
		}
		in.CloseWithError(err)
	}()
	return out, nil
}
