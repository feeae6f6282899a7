package flinksql

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/planner/plan"
)

// overlay does not use Flink's OVERLAY, which drops the rest of the string for a length of zero.
func overlay(c call) sql {
	return c.fill("CASE WHEN @2 < 1 OR @2 > CHAR_LENGTH($0) THEN $0 ELSE LEFT($0, @2 - 1) || #1 || SUBSTRING($0, @2 + @3) END")
}

// printf gives each value the type that Java's formatter wants for its code. With any other, Flink gives NULL.
func printf(c call) sql {
	args, rest := []string{c.arg(0).text}, strings.ReplaceAll(c.stringConstant(0, "format"), "%%", "")
	for i := 1; i < len(c.Args); i++ {
		_, rest, _ = strings.Cut(rest, "%")
		arg := c.arg(i)
		switch rest = strings.TrimLeft(rest, "-+, .0123456789"); {
		case strings.IndexAny(rest, "ilc") == 0:
			return c.refuse("Flink's lacks %%i, %%l and %%c; use %%d, or CHR")
		case strings.HasPrefix(rest, "s"):
			arg = c.cast(arg, column.String.Type())
		case strings.IndexAny(rest, "feEg") == 0:
			arg = c.cast(arg, column.Double.Type())
		}
		args = append(args, arg.text)
	}
	return atomic("PRINTF(" + strings.Join(args, ", ") + ")")
}

func encodeOrDecode(c call) sql {
	if strings.HasPrefix(strings.ToUpper(c.stringConstant(1, "character set")), "UTF-16") {
		return c.refuse("Flink's adds stray characters to UTF-16")
	}
	return sameName(c)
}

func position(c call) sql {
	if from, ok := c.intConstant(2); ok && from == 1 {
		return c.fill("POSITION(#0 IN #1)")
	}
	return c.fill("LOCATE($0, $1, @2)")
}

func splitPart(c call) sql {
	piece := "CASE WHEN @2 > 0 THEN SPLIT_INDEX($0, $1, @2 - 1) ELSE ARRAY_REVERSE(SPLIT($0, $1))[NULLIF(-@2, 0)] END"
	if n, ok := c.intConstant(2); ok && n > 0 {
		piece = "SPLIT_INDEX($0, $1, " + itoa(n-1) + ")"
	} else if ok && n < 0 {
		piece = "ARRAY_REVERSE(SPLIT($0, $1))[" + itoa(-n) + "]"
	}
	if c.stringConstant(1, "separator") == "" {
		return c.refuse("its separator cannot be empty")
	}
	return c.fill("CASE WHEN #0 IS NOT NULL THEN COALESCE(" + piece + ", '') END")
}

func like(c call) sql {
	escape := c.stringConstant(2, "escape")
	if !c.isConstant(1) && (escape != `\` || c.Args[1].Op == expr.Case) {
		return c.refuse("Flink cannot take a pattern from CASE, nor a computed one with ESCAPE")
	} else if !c.isConstant(1) {
		c.note("In a LIKE pattern that is not a constant, Flink takes a backslash for itself.")
		return c.fill("#0 LIKE #1").withPrecedence(plan.PrecComparison)
	}
	// Flink's fast paths mishandle escapes and line breaks, so all but the plainest patterns go as regular expressions.
	pattern := c.stringConstant(1, "pattern")
	if !strings.ContainsAny(pattern, `_\`+escape) {
		return c.fill("#0 LIKE #1").withPrecedence(plan.PrecComparison)
	}
	var source strings.Builder
	for runes := []rune(pattern); len(runes) > 0; runes = runes[1:] {
		switch r := runes[0]; {
		case string(r) == escape && len(runes) > 1 && strings.ContainsRune("%_"+escape, runes[1]):
			runes = runes[1:]
			source.WriteString(regexp.QuoteMeta(string(runes[0])))
		case r == '%':
			source.WriteString(".*")
		case r == '_':
			source.WriteString(".")
		default:
			source.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return c.fill("REGEXP($0, $a)", atomic(stringLiteral(`(?s)^`+source.String()+`\z`)))
}

func similar(c call) sql {
	if c.stringConstant(2, "escape") == "" {
		return c.fill("#0 SIMILAR TO #1").withPrecedence(plan.PrecComparison)
	}
	return c.fill("#0 SIMILAR TO #1 ESCAPE $2").withPrecedence(plan.PrecComparison)
}

// regex returns the second argument, which is a pattern, in Java's syntax.
func (c call) regex() *expr.Expr {
	if !c.isConstant(1) {
		return c.Args[1]
	}
	return expr.Const(column.String.Type(), javaRegex(strings.ToUpper(c.Name), c.stringConstant(1, "pattern")))
}

// javaRegex restates a pattern of RE2's, nearly all of whose syntax is Java's too.
func javaRegex(subject, source string) string {
	if strings.Contains(source, "[:") && strings.Contains(source, ":]") || strings.Contains(source, "(?U") || strings.Contains(source, "&&") {
		refuse(subject, "Java reads [:name:], (?U) and && in a pattern otherwise; write them out")
	}
	if parsed, err := syntax.Parse(source, syntax.Perl); err == nil {
		for _, name := range parsed.CapNames() { // Java allows fewer names, and nothing here reads them
			source = strings.NewReplacer("(?P<"+name+">", "(", "(?<"+name+">", "(").Replace(source)
		}
	}
	return source
}

func byRegex(c call) sql {
	if len(c.Args) > 3 {
		return c.refuse("Flink's replaces every match, and takes no groups")
	}
	args := slices.Clone(c.Args)
	args[1] = c.regex()
	return withIntArgs(call{c.exprWriter, c.WithArgs(args)})
}

// regexSplit puts a noncharacter in place of each match, and splits at that.
func regexSplit(c call) sql {
	if pattern, err := regexp.Compile(c.stringConstant(1, "pattern")); err != nil || pattern.MatchString("") {
		return c.refuse("its pattern must not match the empty string")
	}
	return c.fill("CASE WHEN #0 = '' THEN ARRAY[$0] ELSE SPLIT(REGEXP_REPLACE($0, $a, $b), $b) END", c.expr(c.regex()), atomic(stringLiteral("\uFFFF")))
}

func textToMap(c call) sql {
	pairs := call{c.exprWriter, c.Args[0]}
	if !pairs.IsCall("regexp_split_to_array") {
		return c.refuse("its separators must be spelled out")
	}
	return pairs.fill("STR_TO_MAP($0, $a, $b)", c.expr(pairs.regex()), c.expr(c.regex()))
}

// parseURL puts a host before a request's path, since Flink's takes only a whole URL.
func parseURL(c call) sql {
	address := c.arg(0)
	switch strings.ToUpper(c.stringConstant(1, "part")) {
	case "FILE", "PATH":
		address = c.fill("CASE WHEN STARTSWITH($0, '/') THEN 'http://host' || #0 ELSE $0 END")
	case "QUERY", "REF":
		address = c.fill("CASE WHEN REGEXP($0, '^[^/?##]+://') THEN $0 ELSE 'http://host/' || #0 END")
	}
	return atomic("PARSE_URL(" + address.text + ", " + c.list(c.Args[1:]) + ")")
}
