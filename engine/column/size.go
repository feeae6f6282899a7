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

// Bytes estimates the memory of a copy of the vector.
func (v *Vector) Bytes() int {
	bytes := v.Len * valueBytes
	for row, s := range v.Strings[:min(len(v.Strings), v.Len)] {
		if !v.IsNull(row) {
			bytes += len(s)
		}
	}
	for _, child := range v.Children {
		bytes += child.Bytes()
	}
	return bytes
}
