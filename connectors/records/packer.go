package records

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// packer appends text as a whole archive. Archives that follow one another are one too.
type packer func(dst, text []byte) []byte

func newGzipPacker() packer {
	w := gzip.NewWriter(nil)
	return func(dst, text []byte) []byte {
		out := bytes.NewBuffer(dst)
		w.Reset(out)
		_, _ = w.Write(text) // a buffer takes all
		_ = w.Close()
		return out.Bytes()
	}
}

func newZstdPacker() packer {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)) // these are valid
	return func(dst, text []byte) []byte { return w.EncodeAll(text, dst) }
}

// Compressed returns an encoding with the compression that a path's extension stands for, if
// any. Each chunk is compressed alone, so that workers share the job and a file may end after any.
func Compressed(plain format.Encoding, path string) (format.Encoding, error) {
	c := compressionNamed(path)
	if c == nil {
		return plain, nil
	} else if c.newPacker == nil {
		return plain, fmt.Errorf("%s can be read, but not written; use .gz or .zst", c.name)
	}
	return format.Encoding{Header: c.newPacker()(nil, plain.Header), NewEncoder: func() engine.Encoder {
		var text []byte
		encode, pack := plain.NewEncoder(), c.newPacker()
		return func(dst []byte, c *column.Chunk) (_ []byte, err error) {
			if text, err = encode(text[:0], c); err != nil || len(text) == 0 {
				return dst, err
			}
			return pack(dst, text), nil
		}
	}}, nil
}
