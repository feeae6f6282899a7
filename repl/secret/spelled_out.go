package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask errs on the side of hiding, which costs nothing. A refusal must be surer, so these patterns judge by what comes before a value.
var (
	// beforeHookPath ends where the path of an address begins. That is a credential if it has a long key, as a web hook's does.
	beforeHookPath = lazy(`(?i)https?://[^/?']*[/?]$`)
	hookKey        = lazy(`\w{20}|[[:xdigit:]-]{32}`)
	// beforeHarmless ends where the value of an option begins whose name only resembles a credential's.
	beforeHarmless = lazy(`(?i)(?:headers\.(?:content-[\w-]+|accept[\w-]*|user-agent)|[._-](?:source|location|file|path|url))["'` + "`" + `]?\s*(?:=>|:=|=)?\s*'$`)
	envReference   = lazy(`\$\{env:[^}]*\}`)
	// innerPassword matches one within a value that has other parts too, as a JAAS entry does.
	innerPassword = lazy(`(?i)(?:password|secret|token)\s*=\s*("[^"]*|''[^']*|[^\s;&]*)`)
	// publicPart matches an option's name and the start of its value, if that start is no secret: the scheme in
	// "Bearer …", the name of a cookie, or the user in "ann:…".
	publicPart = lazy(`(?i)(?:(?:authorization|headers\.)[^=]*=>?\s*'(?:\w+ )?(?:[\w-]+=)?|user[._-]info[^=]*=>?\s*'[^:']*:)"?\x00+"?$`)
	beforeJAAS = lazy(`(?i)jaas[^=]*=>?\s*'$`)
)

// fromEnv stands for each byte of a ${env:NAME}.
const fromEnv = "\x00"

// isFromEnv reports whether all of a value comes from the environment. One that is partly spelled out gives that part away.
func isFromEnv(value string) bool { return strings.Trim(value, fromEnv+`"'`) == "" }

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// SpelledOut returns where some SQL spells out a credential, in place of taking it from the environment.
func SpelledOut(sql string) (from, to int, found bool) {
	const longestName = 300
	sql = envReference().ReplaceAllStringFunc(sql, func(reference string) string { return strings.Repeat(fromEnv, len(reference)) })
	for _, span := range credentialSpans(sql) {
		before, value := sql[max(0, span[0]-longestName):span[0]], sql[span[0]:span[1]]
		switch {
		case value == "", beforeHarmless().MatchString(before):
		case beforeHookPath().MatchString(before):
			found = hookKey().MatchString(value)
		case beforeJAAS().MatchString(before) && strings.Contains(value, fromEnv):
			found = slices.ContainsFunc(innerPassword().FindAllStringSubmatch(value, -1), func(m []string) bool { return !isFromEnv(m[1]) })
		default:
			found = !isFromEnv(value) && !publicPart().MatchString(before+value)
		}
		if found {
			return span[0], span[1], true
		}
	}
	return 0, 0, false
}
