package secret

import (
	"regexp"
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
	innerPassword = lazy(`(?i)(?:password|secret|token)\s*=\s*(?:"|'')?[^\x00"'\s;&]+(?:["'\s;&]|$)`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// SpelledOut returns where some SQL spells out a credential, in place of taking it from the environment.
func SpelledOut(sql string) (from, to int, found bool) {
	const longestName, fromEnv = 300, "\x00"
	sql = envReference().ReplaceAllStringFunc(sql, func(reference string) string { return strings.Repeat(fromEnv, len(reference)) })
	for _, span := range credentialSpans(sql) {
		before, value := sql[max(0, span[0]-longestName):span[0]], sql[span[0]:span[1]]
		switch {
		case value == "", beforeHarmless().MatchString(before):
		case beforeHookPath().MatchString(before):
			found = hookKey().MatchString(value)
		default:
			found = !strings.Contains(value, fromEnv) || innerPassword().MatchString(value)
		}
		if found {
			return span[0], span[1], true
		}
	}
	return 0, 0, false
}
