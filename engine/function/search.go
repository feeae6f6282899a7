package function

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/find"
)

// searchFunctions measure, search and split strings.
func searchFunctions() []*Function {
	const affix = "s STRING, part STRING -> BOOLEAN | s BYTES, part BYTES -> BOOLEAN"
	byteCount := unary(func(s string) int64 { return int64(len(s)) })
	return []*Function{{
		Name: "char_length", Aliases: []string{"character_length"}, Signature: "s STRING -> INT", bind: total(unary(charCount)),
		Doc:     "The number of characters.",
		Example: "CHAR_LENGTH('café')", Want: "4",
	}, {
		Name: "octet_length", Aliases: []string{"strlen"}, Signature: "s STRING -> INT | b BYTES -> INT", bind: byteCount,
		Doc:     "The number of bytes.",
		Example: "OCTET_LENGTH('café')", Want: "5",
	}, {
		Name: "length", Aliases: []string{"len"}, Signature: "s STRING -> INT | b BYTES -> INT | a ARRAY -> INT",
		Doc:     "The number of characters, bytes or elements.",
		Example: "LENGTH('café')", Want: "4",
		bind: byOverload{alias("char_length"), alias("octet_length"), alias("cardinality")},
	}, {
		Name: "position", Aliases: []string{"locate"}, Signature: "part STRING, s STRING, from INT = 1 -> INT", bind: fallible3(position),
		Doc:     "Where a string first occurs in s, counted from 1, or 0 if it does not.",
		Example: "POSITION('e' IN 'stream')", Want: "4",
	}, {
		Name: "instr", Aliases: []string{"strpos"}, Signature: "s STRING, part STRING -> INT",
		Doc:     "POSITION with its arguments in the other order.",
		Example: "INSTR('stream', 'x')", Want: "0",
		bind: bindFunc(func(c *call) *expr.Expr { return c.call("position", c.args[1], c.args[0]) }),
	}, {
		Name: "contains", Signature: "s STRING, part STRING -> BOOLEAN | a ARRAY, element ANY -> BOOLEAN",
		Doc:     "Whether a string contains a substring, or an array contains an element.",
		Example: "CONTAINS('timeout after 5s', 'timeout')", Want: "TRUE",
		bind: byOverload{binary(find.Contains), alias("array_contains")},
	}, {
		Name: "startswith", Aliases: []string{"starts_with", "prefix"}, Signature: affix, bind: total(binary(strings.HasPrefix)),
		Doc:     "Whether s starts with a string.",
		Example: "STARTS_WITH('/api/users', '/api')", Want: "TRUE",
	}, {
		Name: "endswith", Aliases: []string{"ends_with", "suffix"}, Signature: affix, bind: total(binary(strings.HasSuffix)),
		Doc:     "Whether s ends with a string.",
		Example: "ENDS_WITH('app.log', '.gz')", Want: "FALSE",
	}, {
		Name: "split", Aliases: []string{"string_split", "str_split", "string_to_array"},
		Signature: "s STRING, separator STRING -> ARRAY<STRING>", bind: total(kernel(split)),
		Doc:     "The pieces between separators, empty ones included. An empty separator gives the characters, and an empty s no pieces.",
		Example: "SPLIT('a,b,,c', ',')", Want: "[a, b, , c]",
	}, {
		Name: "split_index", Signature: "s STRING, separator STRING, n INT -> STRING", bind: total(fallible3(splitIndex)),
		Doc:     "A piece between separators, counted from 0, or NULL if there is none. An empty separator means white space.",
		Example: "SPLIT_INDEX('a/b/c', '/', 1)", Want: "b",
	}, {
		Name: "split_part", Signature: "s STRING, separator STRING, n INT -> STRING", bind: fallible3(splitPart),
		Doc:     "A piece between separators, counted from 1, or from the end if n is negative. It is empty if there is none.",
		Example: "SPLIT_PART('a/b/c', '/', -1)", Want: "c",
	}, {
		Name: "levenshtein", Aliases: []string{"editdist3"}, Signature: "a STRING, b STRING -> INT", bind: fallible2(editDistance),
		Doc:     "The edit distance: how many characters must be inserted, deleted or replaced. Each string may have up to 10,000 bytes.",
		Example: "LEVENSHTEIN('kitten', 'sitting')", Want: "3",
	}, {
		Name: "ascii", Aliases: []string{"unicode", "ord"}, Signature: "s STRING -> INT", bind: unary(firstCodePoint),
		Doc:     "The code point of the first character, or 0 if s is empty.",
		Example: "ASCII('abc')", Want: "97",
	}, {
		Name: "chr", Signature: "code INT -> STRING", bind: buildString1(chr),
		Doc:     "The character whose code point is code modulo 256. A negative code gives an empty string.",
		Example: "CHR(97)", Want: "a",
	}, {
		Name: "is_alpha", Signature: "s STRING -> BOOLEAN", bind: consistsOf(unicode.IsLetter),
		Doc:     "Whether s is one or more letters.",
		Example: "IS_ALPHA('café')", Want: "TRUE",
	}, {
		Name: "is_digit", Signature: "s STRING -> BOOLEAN", bind: consistsOf(unicode.IsDigit),
		Doc:     "Whether s is one or more digits.",
		Example: "IS_DIGIT('-1')", Want: "FALSE",
	}, {
		Name: "is_decimal", Signature: "s STRING -> BOOLEAN",
		Doc:     "Whether s is the text of a number.",
		Example: "IS_DECIMAL('-1.5e3')", Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.call("not", c.call("is null", c.tryCast(c.args[0], column.Double.Type())))
		}),
	}}
}

func position(part, s string, from int64) (int64, error) {
	head, tail := cutChars(s, max(from, 1)-1)
	i := find.Index(tail, part)
	if i < 0 {
		return 0, nil
	}
	return charCount(s[:len(head)+i]) + 1, nil
}

func split(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	pieces := out.Children[0].Strings
	for _, row := range rows {
		start := len(pieces)
		if s := args[0].Strings[row]; s != "" {
			pieces = appendPieces(pieces, s, args[1].Strings[row])
		}
		out.Spans[row] = column.Span{Start: int32(start), End: int32(len(pieces))}
	}
	out.Children[0].Strings = pieces
	out.Children[0].Resize(len(pieces))
}

func splitIndex(s, separator string, n int64) (string, error) {
	if separator == "" {
		for piece := range strings.FieldsSeq(s) {
			n--
			if n == -1 {
				return piece, nil
			}
		}
	} else if piece, ok := nthPiece(s, separator, n); ok && s != "" {
		return piece, nil
	}
	return "", errNull
}

func splitPart(s, separator string, n int64) (string, error) {
	switch {
	case n < 0 && separator == "":
		n += charCount(s) + 1
	case n < 0:
		n += int64(strings.Count(s, separator)) + 2
	}
	if piece, ok := nthPiece(s, separator, max(n, 0)-1); ok {
		return piece, nil
	}
	return "", nil
}

func firstCodePoint(s string) int64 {
	for _, r := range s {
		return int64(r)
	}
	return 0
}

func chr(dst []byte, code int64) ([]byte, error) {
	if code < 0 {
		return dst, nil
	}
	return utf8.AppendRune(dst, rune(code%256)), nil
}

func consistsOf(class func(rune) bool) bindFunc {
	test := unary(func(s string) bool { return s != "" && strings.TrimLeftFunc(s, class) == "" })
	return func(c *call) *expr.Expr { return c.call("is true", fold(test.bind(c))) }
}

func editDistance(a, b string) (int64, error) {
	const maxBytes = 10_000 // since the time is the product of the lengths
	if max(len(a), len(b)) > maxBytes {
		return 0, fmt.Errorf("LEVENSHTEIN takes strings of up to %d bytes; cut them with LEFT", maxBytes)
	}
	return int64(levenshtein.ComputeDistance(a, b)), nil
}
