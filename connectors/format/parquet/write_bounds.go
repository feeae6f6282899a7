package parquet

import (
	"bytes"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"
)

// maxBoundBytes keeps long text out of the footer.
const maxBoundBytes = 256

// boundsOf returns the minimum and maximum of some values, encoded as statistics, or nil if they would be of no use.
func boundsOf(batches []leafBatch, s physicalType) (low, high []byte) {
	switch {
	case !slices.ContainsFunc(batches, func(s leafBatch) bool { return len(s.values) > 0 }):
		return nil, nil
	case s.Type == meta.Int32 || s.Type == meta.Int64:
		return integerBounds(batches, s.size)
	case s.Type == meta.Float || s.Type == meta.Double:
		return floatBounds(batches, s.size)
	case s.Type == meta.ByteArray:
		return byteBounds(batches, 0, bytes.Compare)
	case s.size == decimalBytes:
		return byteBounds(batches, s.size, compareSigned)
	}
	return nil, nil
}

func integerBounds(batches []leafBatch, size int) (low, high []byte) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range batches {
		for rest := s.values; size == 4 && len(rest) >= 4; rest = rest[4:] {
			n := int64(int32(littleEndian.Uint32(rest)))
			least, most = min(least, n), max(most, n)
		}
		for rest := s.values; size == 8 && len(rest) >= 8; rest = rest[8:] {
			n := int64(littleEndian.Uint64(rest))
			least, most = min(least, n), max(most, n)
		}
	}
	return littleEndian.AppendUint64(nil, uint64(least))[:size], littleEndian.AppendUint64(nil, uint64(most))[:size]
}

// floatBounds gives none if there is a NaN, since readers differ on where that belongs.
func floatBounds(batches []leafBatch, size int) (low, high []byte) {
	least, most := math.Inf(1), math.Inf(-1)
	for _, s := range batches {
		for rest := s.values; len(rest) > 0; rest = rest[size:] {
			var f float64
			if size == 8 {
				f = math.Float64frombits(littleEndian.Uint64(rest))
			} else {
				f = float64(math.Float32frombits(littleEndian.Uint32(rest)))
			}
			least, most = min(least, f), max(most, f)
		}
	}
	if math.IsNaN(least) {
		return nil, nil
	}
	// A bound of zero must take in both zeros.
	if least == 0 {
		least = math.Copysign(0, -1)
	}
	if most == 0 {
		most = 0
	}
	if size == 8 {
		return littleEndian.AppendUint64(nil, math.Float64bits(least)), littleEndian.AppendUint64(nil, math.Float64bits(most))
	}
	return littleEndian.AppendUint32(nil, math.Float32bits(float32(least))), littleEndian.AppendUint32(nil, math.Float32bits(float32(most)))
}

// byteBounds takes values of a fixed size or, if size is zero, values that each follow their length.
func byteBounds(batches []leafBatch, size int, compare func(a, b []byte) int) (low, high []byte) {
	for _, s := range batches {
		for rest := s.values; len(rest) > 0; {
			n := size
			if size == 0 {
				n, rest = int(littleEndian.Uint32(rest)), rest[4:]
			}
			switch value := rest[:n]; {
			case low == nil:
				low, high = value, value
			case compare(value, high) > 0:
				high = value
			case compare(value, low) < 0:
				low = value
			}
			rest = rest[n:]
		}
	}
	if max(len(low), len(high)) > maxBoundBytes {
		return nil, nil
	}
	return slices.Clone(low), slices.Clone(high)
}

// compareSigned orders big-endian integers of one length.
func compareSigned(a, b []byte) int {
	if a[0] != b[0] {
		return int(int8(a[0])) - int(int8(b[0]))
	}
	return bytes.Compare(a, b)
}
