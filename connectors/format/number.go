package format

import (
	"github.com/streamsql/streamsql/connectors/format/scan"
)

// These read the commonest spellings of numbers eight digits at a time, and return where
// they stopped. They read nothing of what JSON would not allow, such as a leading zero.
// Unless the value ends just there, the caller must hand it to package text instead.

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// ReadInt reads an integer of up to 16 digits at p.
func ReadInt(w scan.Window, p int) (n int64, end int) {
	end, word, sign := p, w.Word(p), int64(1)
	if byte(word) == '-' {
		end, word, sign = p+1, w.Word(p+1), -1
	}
	count := scan.CountDigits(word)
	if count == 0 || byte(word) == '0' && count > 1 {
		return 0, p
	}
	value := scan.DigitsValue(word, count)
	if count == 8 && w.At(end+8)-'0' <= 9 {
		word = w.Word(end + 8)
		more := scan.CountDigits(word)
		value, count = value*powersOfTen[more]+scan.DigitsValue(word, more), count+more
	}
	return sign * int64(value), end + count
}

// ReadDouble reads a number at p, with up to eight digits after its point and 15 in all.
func ReadDouble(w scan.Window, p int) (f float64, end int) {
	whole, end := ReadInt(w, p)
	if end == p {
		return 0, p
	}
	digits, count := uint64(max(whole, -whole)), 0
	if word := w.Word(end + 1); w.At(end) == '.' && byte(word)-'0' <= 9 {
		count = scan.CountDigits(word)
		digits, end = digits*powersOfTen[count]+scan.DigitsValue(word, count), end+1+count
	}
	if end-p > 15 {
		return 0, p
	}
	f = float64(int64(digits)) / float64(int64(powersOfTen[count])) // of exact numbers, so rounded once
	if w.At(p) == '-' {
		f = -f
	}
	return f, end
}
