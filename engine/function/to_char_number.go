package function

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// numberTemplate is one of PostgreSQL's templates for numbers.
type numberTemplate struct {
	parts []numberPart
	// whole and fraction count the places for digits before the point and after it.
	whole, fraction int
	// The places from firstZero to lastZero show a digit even if it is a leading or a trailing zero.
	firstZero, lastZero int
	unpadded, hasPoint  bool
	// sign is the symbol that shows the sign, or 0. signFirst is set if that comes before the last place.
	sign      byte
	signFirst bool
}

// numberPart is one of the symbols 9 . , S and M, for MI, or else text.
type numberPart struct {
	symbol byte
	text   string
}

func parseNumberTemplate(source string) (t numberTemplate, err error) {
	t.firstZero, t.lastZero = len(source), -1
	for rest := source; rest != ""; {
		part, size := numberPart{symbol: rest[0]}, 1
		keyword := strings.ToUpper(rest[:min(2, len(rest))])
		switch symbol := strings.ToUpper(rest[:1]); {
		case keyword == "FM":
			t.unpadded, rest = true, rest[2:]
			continue
		case slices.Contains([]string{"PR", "PL", "SG", "RN", "TH", "SP", "EE"}, keyword), strings.ContainsAny(symbol, "BCLV"):
			return t, fmt.Errorf("%s is not supported; use 9, 0, a point, a comma, D, G, S, MI and FM, and put text in double quotes", text.Quote(rest))
		case keyword == "MI", symbol == "S":
			part.symbol = keyword[0]
			if size += bit(keyword == "MI"); t.sign != 0 {
				return t, errors.New("the template has two signs; use one S or MI")
			}
			t.sign = part.symbol
		case symbol == "9", symbol == "0":
			if place := t.whole + t.fraction; symbol == "0" {
				t.firstZero, t.lastZero = min(t.firstZero, place), place
			}
			part.symbol, t.signFirst = '9', t.sign != 0
			t.whole, t.fraction = t.whole+bit(!t.hasPoint), t.fraction+bit(t.hasPoint)
		case symbol == ".", symbol == "D":
			if t.hasPoint {
				return t, errors.New("the template has two decimal points; put one in double quotes")
			}
			part.symbol, t.hasPoint = '.', true
		case symbol == ",", symbol == "G":
			part.symbol = ','
		default:
			part, size = numberPart{}, 0
			part.text, rest = cutTemplateText(rest)
		}
		t.parts, rest = append(t.parts, part), rest[size:]
	}
	if t.fraction > column.MaxDecimalDigits {
		return t, fmt.Errorf("the template has over %d digits after the point; use fewer", column.MaxDecimalDigits)
	}
	return t, nil
}

// digits returns what goes in each place, a space for a zero that is not shown, or # in all if the number does not fit.
func (t *numberTemplate) digits(number []byte) []byte {
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	if t.fraction > 0 || t.whole == 0 {
		whole = bytes.TrimPrefix(whole, []byte("0"))
	}
	if len(whole) > t.whole || number[0] > '9' || number[0] < '0' { // or is not finite
		return bytes.Repeat([]byte("#"), t.whole+t.fraction)
	}
	digits := slices.Concat(bytes.Repeat([]byte(" "), t.whole-len(whole)), whole, fraction)
	for place := t.firstZero; place < t.whole-len(whole); place++ {
		digits[place] = '0'
	}
	for last := len(digits) - 1; t.unpadded && last >= t.whole && last > t.lastZero && digits[last] == '0'; last-- {
		digits[last] = ' '
	}
	if t.whole > 0 && len(bytes.TrimSpace(digits)) == 0 {
		digits[t.whole-1] = '0'
	}
	return digits
}

// format appends a number, given its digits with as many after the point as the template has.
func (t *numberTemplate) format(dst, number []byte) []byte {
	number, negative := bytes.CutPrefix(number, []byte("-"))
	negative = negative && len(bytes.Trim(number, "0.")) > 0
	digits, started := t.digits(number), false
	put := func(c byte) {
		if c != ' ' || !t.unpadded {
			dst = append(dst, c)
		}
	}
	start := func() { // the sign is next to the first digit that is shown
		if !started && t.sign == 0 {
			put(" -"[bit(negative)])
		} else if !started && t.sign == 'S' && t.signFirst {
			put("+-"[bit(negative)])
		}
		started = true
	}
	for _, part := range t.parts {
		switch part.symbol {
		case '9':
			if digits[0] != ' ' {
				start()
			}
			put(digits[0])
			if digits = digits[1:]; len(digits) == 0 && t.sign == 'S' && !t.signFirst {
				put("+-"[bit(negative)])
			}
		case '.':
			start()
			put('.')
		case ',':
			put(" ,"[bit(started)])
		case 'M':
			put(" -"[bit(negative)])
		}
		dst = append(dst, part.text...)
	}
	return dst
}

func numberToChar(source string) (kernel, error) {
	t, err := parseNumberTemplate(source)
	fixed := directive{verb: 'f', precision: t.fraction}
	var number []byte
	return buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
		number = fixed.number(number[:0], args[0], row)
		return t.format(dst, number), nil
	}), err
}
