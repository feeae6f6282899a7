package function

import (
	endian "encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/find"
)

// stringFunctions make one string of others.
func stringFunctions() []*Function {
	const (
		plain   = "s STRING -> STRING"
		trimmed = "s STRING, characters STRING = ' ' -> STRING"
		padded  = "s STRING, length INT, pad STRING = ' ' -> STRING"
	)
	return []*Function{{
		Name:      "||",
		Signature: "a STRING, b STRING -> STRING | a BYTES, b BYTES -> BYTES | a ARRAY, b ARRAY -> ARRAY | a ANY, b ANY -> STRING",
		Doc:       "Concatenates two strings, or two arrays. Other values are cast to STRING.",
		Example:   "'stream' || 'sql'", Want: "streamsql",
		bind: total(byOverload{buildStringRow(concat), buildStringRow(concat), alias("array_concat"), withStringArgs(buildStringRow(concat))}),
	}, {
		Name: "concat", Signature: "first ANY, more ANY... -> STRING", bind: total(withStringArgs(buildStringRow(concat))),
		Doc:     "Concatenates its arguments, or gives NULL if any is NULL.",
		Example: "CONCAT('a', '-', 'b')", Want: "a-b",
	}, {
		Name:      "concat_ws",
		Signature: "separator STRING, values ANY... -> STRING", bind: withStringArgs(seeingNulls(buildStringRow(concatSeparated))),
		Doc:     "Joins the values that are not NULL, with a separator between them.",
		Example: "CONCAT_WS('-', 'a', NULL, 'b')", Want: "a-b",
	}, {
		Name: "upper", Aliases: []string{"ucase"}, Signature: plain, bind: total(recase('a', unicode.ToUpper)),
		Doc:     "Converts to upper case.",
		Example: "UPPER('café')", Want: "CAFÉ",
	}, {
		Name: "lower", Aliases: []string{"lcase"}, Signature: plain, bind: total(recase('A', unicode.ToLower)),
		Doc:     "Converts to lower case.",
		Example: "LOWER('Apple')", Want: "apple",
	}, {
		Name: "initcap", Signature: plain, bind: buildString1(initcap),
		Doc:     "Starts each run of letters and digits in upper case, and puts the rest in lower case.",
		Example: "INITCAP('new YORK')", Want: "New York",
	}, {
		Name: "trim", Aliases: []string{"btrim"}, Signature: trimmed, bind: total(binary(strings.Trim)),
		Doc:     "Removes any of the characters from both ends. Also `TRIM([BOTH | LEADING | TRAILING] characters FROM s)`.",
		Example: "TRIM(BOTH '/' FROM '/a/b/')", Want: "a/b",
	}, {
		Name: "ltrim", Signature: trimmed, bind: total(binary(strings.TrimLeft)),
		Doc:     "Removes any of the characters from the start.",
		Example: "LTRIM('007', '0')", Want: "7",
	}, {
		Name: "rtrim", Signature: trimmed, bind: total(binary(strings.TrimRight)),
		Doc:     "Removes any of the characters from the end.",
		Example: "RTRIM('1.500', '0')", Want: "1.5",
	}, {
		Name: "substring", Aliases: []string{"substr"},
		Signature: "s STRING, from INT -> STRING | s STRING, from INT, length INT -> STRING | s STRING, pattern STRING -> STRING",
		Doc: "The characters from a position, counted from 1, or from the end if it is negative. A negative length gives NULL. " +
			"With a regular expression instead of a position, it returns the first group, or the whole match if there is no group.",
		Example: "SUBSTRING('stream' FROM 2 FOR 3)", Want: "tre",
		bind: byOverload{binary(suffixFrom), fallible3(substring), bindFunc(func(c *call) *expr.Expr {
			return c.call("[]", c.call("regexp_match", c.args...), intConst(1))
		})},
	}, {
		Name: "left", Signature: "s STRING, n INT -> STRING", bind: binary(left),
		Doc:     "The first n characters.",
		Example: "LEFT('stream', 3)", Want: "str",
	}, {
		Name: "right", Signature: "s STRING, n INT -> STRING", bind: binary(right),
		Doc:     "The last n characters.",
		Example: "RIGHT('stream', 3)", Want: "eam",
	}, {
		Name: "replace", Signature: "s STRING, old STRING, new STRING -> STRING", bind: buildString3(replace),
		Doc:     "Replaces every occurrence of a string.",
		Example: "REPLACE('a.b.c', '.', '/')", Want: "a/b/c",
	}, {
		Name: "overlay", Signature: "s STRING, new STRING, from INT -> STRING | s STRING, new STRING, from INT, length INT -> STRING",
		Doc:     "Replaces the characters from a position: as many as the new string has, unless a length is given.",
		Example: "OVERLAY('abcdef' PLACING 'xy' FROM 2 FOR 3)", Want: "axyef",
		bind: byOverload{bindFunc(func(c *call) *expr.Expr {
			return c.call("overlay", append(c.args, c.call("char_length", c.args[1]))...)
		}), buildStringRow(overlay)},
	}, {
		Name: "translate", Signature: "s STRING, from STRING, to STRING -> STRING", bind: buildString3(translate),
		Doc:     "Replaces each character of from with the one at its position in to, or removes it if there is none.",
		Example: "TRANSLATE('hello', 'elo', 'ip')", Want: "hipp",
	}, {
		Name: "reverse", Signature: plain, bind: buildString1(reverse),
		Doc:     "Reverses the characters.",
		Example: "REVERSE('abç')", Want: "çba",
	}, {
		Name: "repeat", Signature: "s STRING, times INT -> STRING",
		Doc:     "Repeats a string.",
		Example: "REPEAT('ab', 3)", Want: "ababab",
		bind: buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
			return repeat(dst, args[0].Strings[row], args[1].Ints[row])
		}),
	}, {
		Name: "lpad", Signature: padded, bind: pad(onTheLeft),
		Doc:     "Pads on the left to a length, or cuts to it. A negative length or an empty pad gives NULL.",
		Example: "LPAD('7', 3, '0')", Want: "007",
	}, {
		Name: "rpad", Signature: padded, bind: pad(onTheRight),
		Doc:     "Pads on the right to a length, or cuts to it. A negative length or an empty pad gives NULL.",
		Example: "RPAD('hi', 5, 'ab')", Want: "hiaba",
	}, {
		Name: "elt", Signature: "n INT, first T, more T... -> T",
		Doc:     "The nth of the other arguments, counted from 1, or NULL.",
		Example: "ELT(2, 'a', 'b')", Want: "b",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.call("[]", c.call("array", c.args[1:]...), c.call("nullif", c.call("greatest", c.args[0], intConst(0)), intConst(0)))
		}),
	}, {
		Name: "parse_filename", Signature: "path STRING -> STRING",
		Doc:     "The file name in a path: what follows its last slash or backslash.",
		Example: "PARSE_FILENAME('/var/log/app.log')", Want: "app.log",
		bind: total(unary(func(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] })),
	}}
}

// maxBuiltBytes bounds the strings that functions make much longer than their arguments.
const maxBuiltBytes = 16 << 20

var errTooLong = fmt.Errorf("the result would be longer than %d MiB; ask for a shorter one", maxBuiltBytes>>20)

// tooLong reports whether a result has outgrown its source by more than maxBuiltBytes.
func tooLong(built []byte, source string) bool { return len(built) > len(source)+maxBuiltBytes }

func withStringArgs(b binder) bindFunc {
	return func(c *call) *expr.Expr { return b.bind(c.withArgs(c.coerceAll(c.args, column.String.Type())...)) }
}

func concat(dst []byte, args []*column.Vector, row int) ([]byte, error) {
	for _, v := range args {
		if len(dst)+len(v.Strings[row]) > maxValueBytes {
			return nil, errValueBytes
		}
		dst = append(dst, v.Strings[row]...)
	}
	return dst, nil
}

func concatSeparated(dst []byte, args []*column.Vector, row int) ([]byte, error) {
	if args[0].IsNull(row) {
		return nil, errNull
	}
	separator := ""
	for _, v := range args[1:] {
		if !v.IsNull(row) && len(dst) <= maxValueBytes { // a longer result is refused anyway
			dst, separator = append(append(dst, separator...), v.Strings[row]...), args[0].Strings[row]
		}
	}
	return dst, nil
}

// recase makes UPPER or LOWER. ASCII text has the 26 letters from first on flipped eight at a time; other text goes through mapping.
func recase(first byte, mapping func(rune) rune) kernel {
	return buildString1(func(dst []byte, s string) ([]byte, error) {
		if flipped, ok := appendRecased(dst, s, first); ok {
			return flipped, nil
		}
		for _, r := range s {
			dst = utf8.AppendRune(dst, mapping(r))
		}
		return dst, nil
	})
}

func initcap(dst []byte, s string) ([]byte, error) {
	inWord := false
	for _, r := range s {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(r))
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
	}
	return dst, nil
}

func left(s string, n int64) string {
	head, _ := cutChars(s, n)
	return head
}

func skipChars(s string, n int64) string {
	_, tail := cutChars(s, n)
	return tail
}

func right(s string, n int64) string { return skipChars(s, charCount(s)-max(n, 0)) }

func suffixFrom(s string, from int64) string {
	if from >= 0 {
		return skipChars(s, from-1)
	}
	from += charCount(s)
	if from < 0 {
		return ""
	}
	return skipChars(s, from)
}

func substring(s string, from, length int64) (string, error) {
	if length < 0 {
		return "", errNull
	}
	return left(suffixFrom(s, from), length), nil
}

func replace(dst []byte, s, old, replacement string) ([]byte, error) {
	if growth := len(replacement) - len(old); growth*(len(s)+1) > maxBuiltBytes && growth*strings.Count(s, old) > maxBuiltBytes {
		return nil, errTooLong
	}
	if len(old) == 1 {
		return replaceByte(dst, s, old[0], replacement), nil
	}
	before := ""
	if old == "" {
		before = replacement
	}
	for piece := range strings.SplitSeq(s, old) {
		dst, before = append(append(dst, before...), piece...), replacement
	}
	if old == "" {
		dst = append(dst, replacement...)
	}
	return dst, nil
}

func replaceByte(dst []byte, s string, old byte, replacement string) []byte {
	start := 0
	for block := 0; block < len(s); block += find.Block {
		for places := find.Places(s[block:], old); places != 0; places &= places - 1 {
			end := block + bits.TrailingZeros64(places)
			dst, start = append(dst, s[start:end]...), end+1
			if replacement != "" {
				dst = append(dst, replacement...)
			}
		}
	}
	return append(dst, s[start:]...)
}

func overlay(dst []byte, args []*column.Vector, row int) ([]byte, error) {
	s, from := args[0].Strings[row], args[2].Ints[row]
	head, tail := cutChars(s, from-1)
	if from < 1 || tail == "" {
		return append(dst, s...), nil
	}
	return append(append(append(dst, head...), args[1].Strings[row]...), skipChars(tail, args[3].Ints[row])...), nil
}

func translate(dst []byte, s, from, to string) ([]byte, error) {
	for _, r := range s {
		if i := strings.IndexRune(from, r); i < 0 {
			dst = utf8.AppendRune(dst, r)
		} else {
			dst = append(dst, left(skipChars(to, charCount(from[:i])), 1)...)
		}
	}
	return dst, nil
}

func reverse(dst []byte, s string) ([]byte, error) {
	for ; len(s) >= 8 && wordAt(s, len(s)-8)&highBits == 0; s = s[:len(s)-8] {
		dst = endian.BigEndian.AppendUint64(dst, wordAt(s, len(s)-8))
	}
	for s != "" {
		_, width := utf8.DecodeLastRuneInString(s)
		dst, s = append(dst, s[len(s)-width:]...), s[:len(s)-width]
	}
	return dst, nil
}

func repeat(dst []byte, s string, times int64) ([]byte, error) {
	if s == "" {
		return dst, nil
	}
	if times > maxBuiltBytes/int64(len(s)) {
		return nil, fmt.Errorf("%d repetitions: %w", times, errTooLong)
	}
	start, size := len(dst), len(s)*int(max(times, 0))
	dst = slices.Grow(dst, size)[:start+size]
	for done := copy(dst[start:], s); done < size; done *= 2 {
		copy(dst[start+done:], dst[start:start+done])
	}
	return dst, nil
}

// Where pad puts the filler.
const onTheLeft, onTheRight = true, false

func pad(onLeft bool) kernel {
	return buildString3(func(dst []byte, s string, length int64, filler string) ([]byte, error) {
		if length < 0 || filler == "" {
			return nil, errNull
		}
		s = left(s, length)
		if !onLeft {
			dst = append(dst, s...)
		}
		missing, each := length-charCount(s), charCount(filler)
		dst, err := repeat(dst, filler, missing/each)
		dst = append(dst, left(filler, missing%each)...)
		if onLeft {
			dst = append(dst, s...)
		}
		return dst, err
	})
}
