package compression

import (
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

func compressSnappy(dst, src []byte) []byte { return s2.EncodeSnappy(dst[:cap(dst)], src) }

func decompressSnappy(dst, src []byte, limit int) ([]byte, error) {
	size, err := snappy.DecodedLen(src)
	switch {
	case err != nil:
		return nil, err
	case size > limit:
		return nil, ErrTooLarge
	case size <= cap(dst) && decodeSnappyQuickly(dst[:size], src):
		return dst[:size], nil
	}
	return snappy.Decode(dst[:cap(dst)], src)
}
