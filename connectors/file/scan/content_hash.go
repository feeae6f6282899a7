package scan

import (
	"hash/crc32"
	"io"

	"github.com/zeebo/xxh3"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ContentHash recognises a range of bytes, without putting a user's data in a checkpoint.
// It is a CRC-32C, since a later run can extend that from the sum alone.
type ContentHash struct {
	From int64  `json:"from,omitempty"`
	To   int64  `json:"to"`
	Sum  uint32 `json:"sum"`
}

// HashAt returns the hash of no bytes at an offset.
func HashAt(offset int64) ContentHash { return ContentHash{From: offset, To: offset} }

func (h ContentHash) Empty() bool { return h.From == h.To }

func (h *ContentHash) Add(data []byte) {
	h.To, h.Sum = h.To+int64(len(data)), crc32.Update(h.Sum, castagnoli, data)
}

// join adds the range that follows, given only its hash. A CRC is a remainder of polynomials, so the
// sum so far is multiplied by x⁸ for each byte that follows.
func (h *ContentHash) join(next ContentHash) {
	power := uint32(1) << (31 - 8)
	for n := next.To - next.From; n > 0; n, power = n>>1, multiplyCRC(power, power) {
		if n&1 == 1 {
			h.Sum = multiplyCRC(h.Sum, power)
		}
	}
	h.To, h.Sum = next.To, h.Sum^next.Sum
}

// multiplyCRC multiplies two polynomials, whose highest bits stand for x⁰, modulo that of CRC-32C.
func multiplyCRC(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^crc32.Castagnoli*(b&1) {
		product ^= b * (a >> 31)
	}
	return product
}

// Write is Add, as an io.Writer.
func (h *ContentHash) Write(data []byte) (int, error) {
	h.Add(data)
	return len(data), nil
}

// HashRange returns the hash of a range of a file, or of as much of it as can be read.
func HashRange(file io.ReaderAt, from, to int64) ContentHash {
	h := HashAt(max(from, 0))
	_, _ = io.CopyN(&h, io.NewSectionReader(file, h.From, to-h.From), to-h.From) // a short hash equals no whole one
	return h
}

// Matches reports whether a file has the bytes, in the same place.
func (h ContentHash) Matches(file io.ReaderAt) bool { return HashRange(file, h.From, h.To) == h }

// EdgeBytes is how much of a file an EdgeHash covers.
const EdgeBytes = 1 << 10

// EdgeHash recognises the bytes just before an offset.
type EdgeHash struct {
	Length int64  `json:"n"`
	Hash   uint64 `json:"h"`
}

// edgeBefore returns the hash of up to so many of a file's bytes before an offset.
func edgeBefore(file io.ReaderAt, offset, length int64) EdgeHash {
	data := make([]byte, max(0, min(length, offset, EdgeBytes)))
	n, _ := file.ReadAt(data, offset-int64(len(data))) // a short hash equals no whole one
	if n == 0 {
		return EdgeHash{}
	}
	return EdgeHash{int64(n), xxh3.Hash(data[:n])}
}

// endsAt reports whether a file has the bytes just before an offset.
func (h EdgeHash) endsAt(file io.ReaderAt, offset int64) bool {
	return edgeBefore(file, offset, h.Length) == h
}

// CheapBytes is how much of a file is hashed again whenever there is the least doubt.
const CheapBytes = 1 << 20
