package function

import (
	"regexp"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function/regex"
)

func patternFunctions() []*Function {
	const escaped = `s STRING, pattern STRING, escape STRING = '\' -> BOOLEAN`
	const tested = "s STRING, pattern STRING -> BOOLEAN"
	return []*Function{{
		Name: "like", Signature: escaped, bind: patternTest(withEscape(compileLike)),
		Doc:     "Whether all of s fits a pattern in which `%` is any characters and `_` is one. The escape makes them literal.",
		Example: "'50% off' LIKE '%!%%' ESCAPE '!'", Want: "TRUE",
	}, {
		Name: "ilike", Signature: escaped,
		Doc:     "LIKE without regard to case.",
		Example: "'Timeout' ILIKE 'time%'", Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.call("like", c.call("lower", c.args[0]), c.call("lower", c.args[1]), c.call("lower", c.args[2]))
		}),
	}, {
		Name:      "similar to",
		Signature: "s STRING, pattern STRING, escape STRING = '' -> BOOLEAN", bind: patternTest(withEscape(compileSimilar)),
		Doc:     "Whether all of s fits a regular expression in which `%` and `_` mean what they do in LIKE.",
		Example: "'abc' SIMILAR TO '(a|b)_c'", Want: "TRUE",
	}, {
		Name: "regexp", Aliases: []string{"regexp_matches", "regexp_like"},
		Signature: tested + " | s STRING, pattern STRING, flags STRING -> BOOLEAN",
		Doc:       "Whether a regular expression matches anywhere in s.",
		Example:   `REGEXP('error 503', '5\d\d')`, Want: "TRUE",
		bind: byOverload{patternTest(byRegex(func(m *regex.Matcher) kernel { return unary(m.Find) })), bindFunc(withoutFlags)},
	}, {
		Name: "~", Signature: tested, bind: search(""),
		Doc:     "As REGEXP, but a dot matches a line break too, as in PostgreSQL. `!~` is its opposite.",
		Example: `'error 503' ~ '5\d\d'`, Want: "TRUE",
	}, {
		Name: "~*", Signature: tested, bind: search("i"),
		Doc:     "`~` without regard to case. `!~*` is its opposite.",
		Example: "'Timeout' ~* '^time'", Want: "TRUE",
	}, {
		Name: "regexp_full_match", Signature: "s STRING, pattern STRING, flags STRING = '' -> BOOLEAN", bind: bindFunc(bindFullMatch),
		Doc:     "Whether a regular expression matches all of s.",
		Example: `REGEXP_FULL_MATCH('error 503', '\d+')`, Want: "FALSE",
	}, {
		Name: "regexp_match", Signature: "s STRING, pattern STRING, flags STRING = '' -> ARRAY<STRING>",
		Doc:     "The text of each group in the first match, or the whole match if there are no groups. NULL if there is no match.",
		Example: `REGEXP_MATCH('took 12ms', '(\d+)(\w+)')`, Want: "[12, ms]",
		bind: bindFunc(func(c *call) *expr.Expr {
			if pattern := c.flaggedPattern(dotMatchesAll); c.err == nil {
				return byRegex(regexpGroups)(c.withArgs(c.args[0], pattern))
			}
			return null()
		}),
	}, {
		Name: "regexp_extract", Aliases: []string{"regexp_substr"},
		Signature: "s STRING, pattern STRING, group INT = 0 -> STRING | s STRING, pattern STRING, group INT, flags STRING -> STRING | " +
			"s STRING, pattern STRING, names ARRAY, flags STRING = '' -> ROW",
		Doc: "The text of a group in the first match, or NULL. Group 0 is the whole match. " +
			"With a list of names, it returns a row of the groups, with empty strings if there is no match.",
		Example: "REGEXP_EXTRACT('a=1&b=2', 'b=([^&]*)', 1)", Want: "2",
		bind: byOverload{byRegex(regexpExtract), bindFunc(withoutFlags), bindFunc(bindNamedGroups)},
	}, {
		Name:      "regexp_extract_all",
		Signature: "s STRING, pattern STRING, group INT = 1 -> ARRAY<STRING> | s STRING, pattern STRING, group INT, flags STRING -> ARRAY<STRING>",
		Doc:       "The text of a group in each match, or NULL if the pattern has no such group. Group 0 is the whole match, and is the default if the pattern has no groups.",
		Example:   `REGEXP_EXTRACT_ALL('a1 b22', '(\d+)')`, Want: "[1, 22]",
		bind: byOverload{bindFunc(bindExtractAll), bindFunc(withoutFlags)},
	}, {
		Name:      "regexp_replace",
		Signature: "s STRING, pattern STRING, new STRING -> STRING | s STRING, pattern STRING, new STRING, flags STRING -> STRING",
		Doc: "Replaces every match with the new string, taken literally. With flags, even `''`, it works as in PostgreSQL: " +
			"it replaces only the first match unless they have `g`, and `\\1` to `\\9` are groups and `\\&` the match.",
		Example: `REGEXP_REPLACE('/users/42', '\d+', ':id')`, Want: "/users/:id",
		bind: byOverload{byRegex(regexpReplace(true, appendVerbatim)), bindFunc(bindFlaggedReplace)},
	}, {
		Name: "regexp_count", Signature: "s STRING, pattern STRING -> INT", bind: byRegex(regexpCount),
		Doc:     "The number of matches.",
		Example: `REGEXP_COUNT('a1 b22', '\d')`, Want: "3",
	}, {
		Name: "regexp_instr", Signature: "s STRING, pattern STRING -> INT", bind: byRegex(regexpPosition),
		Doc:     "Where the first match starts, counted from 1, or 0 if there is none.",
		Example: `REGEXP_INSTR('ab12', '\d')`, Want: "3",
	}, {
		Name: "regexp_split_to_array", Aliases: []string{"string_split_regex", "str_split_regex"},
		Signature: "s STRING, pattern STRING -> ARRAY<STRING> | s STRING, pattern STRING, flags STRING -> ARRAY<STRING>",
		Doc:       "The pieces between matches.",
		Example:   `REGEXP_SPLIT_TO_ARRAY('to be,  or', '\W+')`, Want: "[to, be, or]",
		bind: byOverload{byRegex(regexpSplit), bindFunc(withoutFlags)},
	}, {
		Name: "regexp_escape", Signature: "s STRING -> STRING", bind: total(unary(regexp.QuoteMeta)),
		Doc:     "Escapes s, so that a regular expression matches it literally.",
		Example: "REGEXP_ESCAPE('a.b')", Want: `a\.b`,
	}}
}

// patternTest marks a match as total if its pattern is a constant: only a bad pattern can fail, and binding has checked it.
func patternTest(b binder) bindFunc {
	return func(c *call) *expr.Expr { return totalIf(c.args[1].Op == expr.Literal, b)(c) }
}

func byRegex(build func(*regex.Matcher) kernel) bindFunc {
	return byPattern(1, func(pattern string) (kernel, error) { return compileRegex(pattern, build) })
}

func compileRegex(pattern string, build func(*regex.Matcher) kernel) (kernel, error) {
	m, err := regex.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return build(m), nil
}

func regexpExtract(m *regex.Matcher) kernel {
	return fallible3(func(s, _ string, group int64) (string, error) {
		if 0 <= group && group <= int64(m.Groups()) && m.Find(s) {
			if taken, ok := m.Group(int(group)); ok {
				return taken, nil
			}
		}
		return "", errNull
	})
}

func bindExtractAll(c *call) *expr.Expr {
	if len(c.given) == 2 && isStringLiteral(c.args[1]) {
		if m, err := regex.Compile(c.args[1].Value.Strings[0]); err == nil && m.Groups() == 0 {
			c.args[2] = c.cast(intConst(0), c.args[2].Type)
		}
	}
	return byRegex(regexpExtractAll)(c)
}

func regexpExtractAll(m *regex.Matcher) kernel {
	return buildArray(func(args []*column.Vector, row int, matches *column.Vector) error {
		group := args[2].Ints[row]
		if group < 0 || group > int64(m.Groups()) {
			return errNull
		}
		for found := m.Find(args[0].Strings[row]); found; found = m.Next() {
			taken, ok := m.Group(int(group))
			pushOrNull(matches, taken, ok)
		}
		return nil
	})
}

// regexpReplace replaces the first match, or all, by what expand appends.
func regexpReplace(all bool, expand func(dst []byte, m *regex.Matcher, replacement string) ([]byte, error)) func(*regex.Matcher) kernel {
	return func(m *regex.Matcher) kernel {
		return buildString3(func(dst []byte, s, _, replacement string) (_ []byte, err error) {
			copied := 0
			for found := m.Find(s); found; found = all && m.Next() {
				start, end := m.Bounds()
				if dst, err = expand(append(dst, s[copied:start]...), m, replacement); err != nil {
					return nil, err
				} else if tooLong(dst, s) {
					return nil, errTooLong
				}
				copied = end
			}
			return append(dst, s[copied:]...), nil
		})
	}
}

func appendVerbatim(dst []byte, _ *regex.Matcher, replacement string) ([]byte, error) {
	return append(dst, replacement...), nil
}

func regexpCount(m *regex.Matcher) kernel {
	return unary(func(s string) (n int64) {
		for found := m.Find(s); found; found = m.Next() {
			n++
		}
		return n
	})
}

func regexpPosition(m *regex.Matcher) kernel {
	return unary(func(s string) int64 {
		if !m.Find(s) {
			return 0
		}
		start, _ := m.Bounds()
		return charCount(s[:start]) + 1
	})
}

func regexpSplit(m *regex.Matcher) kernel {
	return buildArray(func(args []*column.Vector, row int, pieces *column.Vector) error {
		s, taken := args[0].Strings[row], 0
		for found := m.Find(s); found; found = m.Next() {
			if start, end := m.Bounds(); start < end || (taken < start && end < len(s)) {
				pushString(pieces, s[taken:start])
				taken = end
			}
		}
		pushString(pieces, s[taken:])
		return nil
	})
}
