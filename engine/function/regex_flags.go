package function

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function/regex"
)

// Whether a dot matches a line break when no flag says. It does in PostgreSQL, and not in DuckDB.
const dotMatchesAll, dotStopsAtLines = true, false

// withFlags returns the pattern in the second argument with PostgreSQL's and DuckDB's flags written into it.
func (c *call) withFlags(flags string, dotAll bool) *expr.Expr {
	pattern, ignoreCase, multiline := c.args[1], false, false
	for _, flag := range flags {
		switch flag {
		case 'i', 'c':
			ignoreCase = flag == 'i'
		case 's', 'p', 'm', 'n', 'w':
			dotAll, multiline = flag == 's' || flag == 'w', flag != 's' && flag != 'p'
		case 'q', 'l':
			pattern = c.call("regexp_escape", c.args[1])
		default:
			return c.fail("%s has no flag %q; use i to ignore case, n to match line by line, or q for plain text", c.function.upperName(), flag)
		}
	}
	if prefix := strings.Repeat("i", bit(ignoreCase)) + strings.Repeat("m", bit(multiline)) + strings.Repeat("s", bit(dotAll)); prefix != "" {
		return c.call("||", stringConst("(?"+prefix+")"), pattern)
	}
	return pattern
}

// flaggedPattern is withFlags for the flags in the last argument.
func (c *call) flaggedPattern(dotAll bool) *expr.Expr {
	return c.withFlags(constant[string](c, len(c.args)-1, "flags"), dotAll)
}

// withoutFlags binds an overload whose last argument is flags as the one that lacks it.
func withoutFlags(c *call) *expr.Expr {
	c.args[1] = c.flaggedPattern(dotStopsAtLines)
	return c.call(c.function.Name, c.args[:len(c.args)-1]...)
}

func search(flags string) bindFunc {
	return func(c *call) *expr.Expr { return c.call("regexp", c.args[0], c.withFlags(flags, dotMatchesAll)) }
}

func bindFullMatch(c *call) *expr.Expr {
	return c.call("regexp", c.args[0], c.call("concat", stringConst(`\A(?:`), c.flaggedPattern(dotStopsAtLines), stringConst(`)\z`)))
}

func regexpGroups(m *regex.Matcher) kernel {
	return buildArray(func(args []*column.Vector, row int, groups *column.Vector) error {
		if !m.Find(args[0].Strings[row]) {
			return errNull
		}
		for n := min(1, m.Groups()); n <= m.Groups(); n++ {
			taken, ok := m.Group(n)
			pushOrNull(groups, taken, ok)
		}
		return nil
	})
}

// bindNamedGroups binds DuckDB's REGEXP_EXTRACT(s, pattern, names).
func bindNamedGroups(c *call) *expr.Expr {
	names, pattern := c.constantTexts(2, "names"), c.flaggedPattern(dotStopsAtLines)
	if parsed, err := regexp.Compile(constant[string](c, 1, "pattern")); err == nil && parsed.NumSubexp() < len(names) {
		return c.fail("REGEXP_EXTRACT has %d names for %d groups", len(names), parsed.NumSubexp())
	}
	groups := c.call("regexp_match", c.args[0], c.call("concat", stringConst("(?-s)"), pattern))
	var fields []*expr.Expr
	for i, name := range names {
		fields = append(fields, stringConst(name), c.call("coalesce", c.call("[]", groups, intConst(int64(i+1))), stringConst("")))
	}
	return c.unlessNull(c.args[0], c.call("named_struct", fields...))
}

// bindFlaggedReplace binds PostgreSQL's REGEXP_REPLACE.
func bindFlaggedReplace(c *call) *expr.Expr {
	flags := constant[string](c, 3, "flags")
	global := strings.Contains(flags, "g")
	c.args[1] = c.withFlags(strings.ReplaceAll(flags, "g", ""), dotMatchesAll)
	if replacement := c.args[2]; c.err != nil || global && isStringLiteral(replacement) && !strings.Contains(replacement.Value.Strings[0], `\`) {
		return c.call("regexp_replace", c.args[:3]...)
	}
	return byRegex(regexpReplace(global, appendExpanded))(c)
}

// appendExpanded appends a replacement in which \1 to \9 are groups, \& and \0 the whole match, and \\ a backslash.
func appendExpanded(dst []byte, m *regex.Matcher, replacement string) ([]byte, error) {
	for {
		plain, rest, _ := strings.Cut(replacement, `\`)
		if rest == "" {
			return append(dst, replacement...), nil
		}
		dst, replacement = append(dst, plain...), rest[1:]
		switch group, err := strconv.Atoi(strings.Replace(rest[:1], "&", "0", 1)); {
		case rest[0] == '\\':
			dst = append(dst, '\\')
		case err != nil:
			dst = append(dst, '\\', rest[0])
		case group > m.Groups():
			return nil, fmt.Errorf(`the replacement has \%d, and the pattern has no such group; put a group in parentheses`, group)
		default:
			taken, _ := m.Group(group)
			if dst = append(dst, taken...); len(dst) > maxValueBytes {
				return nil, errValueBytes
			}
		}
	}
}
