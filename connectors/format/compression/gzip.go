package compression

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

var (
	gzipWriters  = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	gzipReaders  = sync.Pool{New: func() any { return new(gzip.Reader) }}
	flateReaders = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func compressGzip(dst, src []byte) []byte {
	w, out := gzipWriters.Get().(*gzip.Writer), bytes.NewBuffer(dst[:0])
	defer gzipWriters.Put(w)
	w.Reset(out)
	_, _ = w.Write(src) // writing to a buffer cannot fail
	_ = w.Close()
	return out.Bytes()
}

func decompressGzip(dst, src []byte, limit int) ([]byte, error) {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	return throughReader(func(stored io.Reader) (io.Reader, error) { return r, r.Reset(stored) })(dst, src, limit)
}

func decompressDeflate(dst, src []byte, limit int) ([]byte, error) {
	r := flateReaders.Get().(io.Reader)
	defer flateReaders.Put(r)
	return throughReader(func(stored io.Reader) (io.Reader, error) { return r, r.(flate.Resetter).Reset(stored, nil) })(dst, src, limit)
}

// gzipMembers reads one gzip member after another. Unlike a gzip.Reader, it returns
// the end of each member without waiting for the next, which a pipe may be slow to bring.
type gzipMembers struct {
	stored    *bufio.Reader
	header    gzip.Reader // reads nothing else
	body      inflater
	inMember  bool
	sum, size uint32 // of the member's text so far
}

func newGzipReader(r *bufio.Reader) (io.Reader, error) { return &gzipMembers{stored: r}, nil }

func (m *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !m.inMember {
			if err := m.header.Reset(m.stored); err != nil {
				return 0, err
			}
			m.body.reset(m.stored)
			m.inMember, m.sum, m.size = true, 0, 0
		}
		n, err = m.body.Read(p)
		m.sum, m.size = crc32.Update(m.sum, crc32.IEEETable, p[:n]), m.size+uint32(n)
		if errors.Is(err, io.EOF) {
			err = m.checkTrailer()
			m.inMember, m.body.err = err != nil, err
		}
	}
	return n, err
}

func (m *gzipMembers) checkTrailer() error {
	var trailer [8]byte
	if _, err := io.ReadFull(m.stored, trailer[:]); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if binary.LittleEndian.Uint32(trailer[:]) != m.sum || binary.LittleEndian.Uint32(trailer[4:]) != m.size {
		return gzip.ErrChecksum
	}
	return nil
}
