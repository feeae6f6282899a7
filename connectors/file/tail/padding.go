package tail

import "bytes"

// Some writers set room aside by padding a file with NULs, and then fill it in place. The text ends where those begin.

const paddingBlock = 16 << 10

// unpaddedSize returns the size of a view without the NULs at its end. It reads them all.
func (v textView) unpaddedSize() int64 {
	for end, length := v.stored, int64(1); end > 0; end, length = end-length, paddingBlock {
		length = min(length, end)
		if data := bytes.TrimRight(v.storedAt(end-length, length), "\x00"); len(data) > 0 {
			return end - length + int64(len(data))
		}
	}
	return 0
}

// filledSize returns the size that a padded view has now, if it has only been filled further.
func (v textView) filledSize() int64 {
	for {
		data := bytes.TrimRight(v.storedAt(v.size, paddingBlock), "\x00")
		if len(data) == 0 {
			return v.size
		}
		v.size += int64(len(data))
	}
}

func (v textView) padded() bool { return v.size < v.stored }

// resized returns the view of the same text in a file that has changed, and has a size now.
func (v textView) resized(stored int64) textView {
	switch {
	case v.padded() && stored == v.stored:
		v.size = v.filledSize()
	case v.mayBePadded:
		v.stored = stored
		v.size = v.unpaddedSize()
	default:
		v.size, v.stored = stored, stored
	}
	return v
}
