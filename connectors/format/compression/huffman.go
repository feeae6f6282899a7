package compression

import "math/bits"

// huffmanTable decodes one of DEFLATE's codes (RFC 1951). It is indexed by the next bits of the input.
type huffmanTable struct {
	short [1 << shortBits]symbol
	long  []symbol // a second level, for the codes of more than shortBits
}

const (
	maxCodeBits = 15
	shortBits   = 10
	longEntries = 1 << (maxCodeBits - shortBits)
)

// symbol is an entry of a huffmanTable. From the lowest, its bytes hold the bits that it takes with
// its extra bits, then the length of its code and its flags, and then two bytes of base value.
type symbol uint32

const (
	isLiteral symbol = 1 << (12 + iota)
	isLink           // its base is where its entries begin in the second level
	isEndOfBlock
	isInvalid
)

func newSymbol(base, extraBits int) symbol { return symbol(base<<16 | extraBits) }

func (s symbol) width() uint { return uint(s & 63) }
func (s symbol) base() int   { return int(s >> 16) }

// value adds the extra bits to the base, given the input from the start of the code.
func (s symbol) value(input uint64) int {
	return s.base() + int(input&(1<<s.width()-1)>>(s>>8&15))
}

func (t *huffmanTable) lookUp(input uint64) symbol {
	s := t.short[input%(1<<shortBits)]
	if s&isLink != 0 {
		return t.long[s.base()+int(input>>shortBits%longEntries)]
	}
	return s
}

// build makes the table of the canonical code that has some lengths, and reports whether there is one.
// As in zlib, a code must be complete unless it has no symbol, or one of one bit.
func (t *huffmanTable) build(lengths []uint8, meaning func(index int) symbol) bool {
	var counts, next [maxCodeBits + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	end := 0
	for length := 1; length <= maxCodeBits; length++ {
		next[length] = end << 1
		end = next[length] + counts[length]
	}
	if used := len(lengths) - counts[0]; end != 1<<maxCodeBits && (used > 1 || used != counts[1]) {
		return false
	}
	for i := range t.short {
		t.short[i] = isInvalid | 1
	}
	t.long = t.long[:0]
	for i, length := range lengths {
		if length > 0 {
			code := int(bits.Reverse16(uint16(next[length])) >> (16 - length))
			t.add(code, length, meaning(i)+symbol(length)<<8+symbol(length))
			next[length]++
		}
	}
	return true
}

// add sets each entry whose index ends in a code.
func (t *huffmanTable) add(code int, length uint8, s symbol) {
	entries := t.short[:]
	if length > shortBits {
		link := &t.short[code%(1<<shortBits)]
		if *link&isLink == 0 {
			*link, t.long = newSymbol(len(t.long), 0)|isLink, append(t.long, make([]symbol, longEntries)...)
		}
		entries, code, length = t.long[link.base():][:longEntries], code>>shortBits, length-shortBits
	}
	for ; code < len(entries); code += 1 << length {
		entries[code] = s
	}
}

// The meanings of the three alphabets, from sections 3.2.5 and 3.2.7 of the RFC.

func literalOrLength(i int) symbol {
	switch {
	case i < 256:
		return newSymbol(i, 0) | isLiteral
	case i == 256:
		return isEndOfBlock
	case i < 265:
		return newSymbol(i-254, 0)
	case i < 285:
		extra := (i - 261) / 4
		return newSymbol(3+(4+(i-261)%4)<<extra, extra)
	case i == 285:
		return newSymbol(maxMatch, 0)
	}
	return isInvalid
}

func distance(i int) symbol {
	switch {
	case i < 4:
		return newSymbol(i+1, 0)
	case i < 30:
		return newSymbol(1+(2+i%2)<<(i/2-1), i/2-1)
	}
	return isInvalid
}

func codeLength(i int) symbol { return newSymbol(i, 0) }
