package column

import "unsafe"

// Arena holds the bytes of computed strings, which stay valid until Reset.
// Its zero value is ready to use.
type Arena struct {
	block []byte
	kept  int
}

const (
	smallestBlock = 1 << 8
	largestBlock  = 1 << 20
)

// Reset lets the arena overwrite every string that it has returned.
func (a *Arena) Reset() {
	Poison(a.block)
	a.block, a.kept = a.block[:0], 0
}

// Kept returns the bytes of the strings that it has returned since Reset.
func (a *Arena) Kept() int { return a.kept }

// Tail returns an empty slice in which to build the next string, for Keep.
func (a *Arena) Tail() []byte { return a.block[len(a.block):] }

// Keep turns what was appended to Tail into a string.
func (a *Arena) Keep(built []byte) string {
	if len(built) == 0 {
		return ""
	}
	a.kept += len(built)
	if unsafe.SliceData(built) == unsafe.SliceData(a.Tail()) && len(a.block) < cap(a.block) {
		a.block = a.block[:len(a.block)+len(built)]
	} else if len(built) < largestBlock/4 { // append outgrew the block and moved
		a.block = make([]byte, 0, min(max(2*cap(a.block), 4*len(built), smallestBlock), largestBlock))
	}
	return AsString(built)
}

// Copy returns a copy of s.
func (a *Arena) Copy(s string) string { return a.Keep(append(a.Tail(), s...)) }

// CopyBytes is Copy for bytes, which must then not be changed.
func (a *Arena) CopyBytes(b []byte) []byte { return AsBytes(a.Copy(AsString(b))) }

// AsString views bytes as a string, which is valid for as long as they do not change.
func AsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AsBytes views a string as bytes, which must not be changed.
func AsBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
