package column

// valueBytes is the most that a value takes in a vector's slice.
const valueBytes = 16

// ElementBytes estimates the slices of a nested vector's children, without the bytes of their strings.
func (v *Vector) ElementBytes() (bytes int) {
	for _, child := range v.Children {
		bytes += child.Len*valueBytes + child.ElementBytes()
	}
	return bytes
}

// Bytes estimates the memory of a copy of the vector's first rows.
func (v *Vector) Bytes(rows int) int { return v.bytesOf(0, rows) }

func (v *Vector) bytesOf(first, end int) int {
	bytes := (end - first) * valueBytes
	switch layout := v.Type.Kind.Layout(); layout {
	case Strings, Lists:
		for row := first; row < end; row++ {
			if v.IsNull(row) {
				continue
			} else if layout == Strings {
				bytes += len(v.Strings[row])
			}
			for _, child := range v.Children {
				bytes += child.bytesOf(int(v.Spans[row].Start), int(v.Spans[row].End))
			}
		}
	case Structs:
		for _, child := range v.Children {
			bytes += child.bytesOf(first, end)
		}
	}
	return bytes
}
