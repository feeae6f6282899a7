package scan

import (
	"sync"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/connectors/store/remote"
)

// remoteFile is a file on a server, which is fetched ahead of its cursor.
type remoteFile struct {
	stream *remote.Stream
	// cursor may first be called in the background, since only a container's cursor knows what it will read.
	cursor func() (Cursor, error)
}

// Expect says, between ranges, which remote files are likely to be cut next, and in what order.
func (s *Scan) Expect(files []*store.Input) {
	streams := make([]*remote.Stream, len(files))
	for i, in := range files {
		streams[i] = s.remoteFile(in).stream
	}
	if s.prefetcher != nil {
		s.prefetcher.Expect(streams)
	}
}

func (s *Scan) remoteFile(in *store.Input) *remoteFile {
	if f := s.remoteFiles[in]; f != nil {
		return f
	} else if s.prefetcher == nil {
		s.prefetcher, s.remoteFiles = remote.NewPrefetcher(in.Object), map[*store.Input]*remoteFile{}
	}
	f, size := &remoteFile{cursor: sync.OnceValues(func() (Cursor, error) { return s.newCursor(in) })}, in.Size
	f.stream = s.prefetcher.Stream(in.Object.Object, func() []format.Section {
		if s.Projection.Scanner == nil {
			return wholeFile(size)
		}
		c, err := f.cursor()
		if err != nil {
			return nil // it fails in its turn
		} else if units, ok := c.(*containerCursor).units.(format.Selective); ok {
			return units.Sections()
		}
		return wholeFile(size)
	})
	s.remoteFiles[in], in.Held = f, f.stream
	return f
}

func wholeFile(size int64) (sections []format.Section) {
	for from := int64(0); from < size; from += remote.PieceBytes {
		sections = append(sections, format.Section{Ranges: []format.ByteRange{{From: from, To: min(from+remote.PieceBytes, size)}}})
	}
	return sections
}

// Forget frees what has been fetched of a file.
func (s *Scan) Forget(in *store.Input) {
	if in != nil && in.Object != nil {
		in.Object.Release()
	}
	if f := s.remoteFiles[in]; f != nil {
		f.stream.Close()
		delete(s.remoteFiles, in)
	}
}

// StopFetching abandons all remote files, so that their cursors can be closed without a wait.
func (s *Scan) StopFetching() {
	if s.prefetcher != nil {
		s.prefetcher.Close()
	}
	for in := range s.remoteFiles {
		s.Forget(in)
	}
	s.prefetcher = nil
}
