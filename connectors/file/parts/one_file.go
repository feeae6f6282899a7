package parts

import (
	"errors"
	"io"
	"io/fs"
)

// writtenFile is the one file as it was last finished.
type writtenFile struct {
	Size   int64  `json:"size"`
	Footer []byte `json:"footer,omitempty"`
}

// beginFile opens an in-progress file of the one file. If an earlier run has published that, the file
// starts as a copy, so that the file stays whole. If it has been taken away, a new one begins.
func (s *Sink) beginFile() (*inProgressFile, error) {
	d := &inProgressFile{target: s.File, replaces: s.Overwrite && s.Written == nil, body: s.newTempFile()}
	earlier, err := s.openWritten()
	if err != nil {
		return nil, err
	} else if earlier == nil {
		d.body.appendToBuffer(s.Encoding.Header)
		return d, s.addOpen(d, nil)
	}
	defer earlier.Close()
	d.replaces = true
	if err := s.addOpen(d, s.Written.Footer); err != nil {
		return nil, err
	}
	rows := io.LimitReader(earlier, s.Written.Size-int64(len(s.Written.Footer)))
	_, err = io.CopyBuffer(d.body, rows, make([]byte, 1<<20))
	return d, s.failed(err)
}

// openWritten returns the file that an earlier run published, or nil if there is none.
func (s *Sink) openWritten() (io.ReadCloser, error) {
	if s.Written == nil {
		return nil, nil
	}
	switch size, err := s.visible.size(s.File); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && size != s.Written.Size:
		return nil, s.errorf("has changed since the query wrote it; move it away, and the query goes on in a new file")
	}
	f, err := s.visible.open(s.File)
	return f, s.failed(err)
}

// resumeFile checks that the query can go on with its one file, before any input is read.
func (s *Sink) resumeFile(reshaped bool) error {
	switch {
	case s.Ended:
		return nil
	case len(s.open) > 0 && reshaped:
		return s.errorf("is half written, with other columns or options; run the query as it was and stop it, then move the file away")
	case s.Written == nil:
		return s.checkOverwrite()
	case len(s.open) > 0:
		return nil
	}
	earlier, err := s.openWritten()
	if earlier == nil {
		return err
	}
	defer earlier.Close()
	if reshaped {
		return s.errorf("was written with other columns or options; move it away, and the query goes on in a new file")
	}
	return nil
}
