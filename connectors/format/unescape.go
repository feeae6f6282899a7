package format

import (
	"encoding/json"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendUnescapedJSON appends the text that s stands for between the quotes of a JSON string, and reports whether it is valid there.
func AppendUnescapedJSON(dst []byte, s string) (_ []byte, ok bool) {
	const unit = len(`\u0000`)
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c != '\\' && c != '"':
		case c == '"' || i+1 == len(s):
			return dst, false
		case shortEscapes[s[i+1]] != 0:
			c, i = shortEscapes[s[i+1]], i+1
		default:
			r, err := strconv.ParseUint(s[i+2:min(i+unit, len(s))], 16, 16)
			if err != nil || s[i+1] != 'u' || i+unit > len(s) || utf16.IsSurrogate(rune(r)) {
				var rest string
				err = json.Unmarshal([]byte(`"`+s[i:]+`"`), &rest)
				return append(dst, rest...), err == nil
			}
			dst, i = utf8.AppendRune(dst, rune(r)), i+unit-1
			continue
		}
		dst = append(dst, c)
	}
	return dst, true
}
