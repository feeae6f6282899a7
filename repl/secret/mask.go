package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/xslices"
)

// credentialWords are those of which the name of a credential has one.
var credentialWords = strings.Fields("password passwd secret token credential jaas authorization keystore.key headers. " +
	"apikey api.key api_key api-key accesskey access.key access_key access-key user.info user_info user-info")

// credentials match where SQL spells out a credential, which is their last group.
var credentials = sync.OnceValue(func() []*regexp.Regexp {
	key := `(?:credentials|` + strings.Join(xslices.Map(credentialWords, regexp.QuoteMeta), "|") + `)`
	return []*regexp.Regexp{
		regexp.MustCompile(`(?i)(?:'[\w.-]*` + key + `[\w.-]*'\s*=|` + key + "[\\w.`\"-]*\\s*=>)" + `\s*'((?:[^']|'')*)`),
		regexp.MustCompile(`'url'\s*=\s*'https?://[^/']*/((?:[^']|'')*)`),                                               // a web hook's path is its key
		regexp.MustCompile(`'https?://[^?\s']*\?(?:[^\s']*&)?(?i:sig|key|auth|[\w-]*signature)=([^&\s']+)`),             // a signed link
		regexp.MustCompile(`'(?:https?|nats|tls)://([^/\s:@']+)@`),                                                      // a token in place of a user
		regexp.MustCompile(`'s3a?://[^/\s:@']*:([^\s']*)@`),                                                             // such a key may have slashes
		regexp.MustCompile(`'(?:(?:jdbc:)?postgres(?:ql)?|nats|tls|mqtts?)://[^/\s:@']*:((?:\d*[^\d\s'/,]|/)[^\s']*)@`), // and so may a password, unless it is a port
		regexp.MustCompile(`'(?:host|hostaddr|port|dbname|user)=[^']*\spassword=([^\s']+)`),                             // PostgreSQL's other form
		regexp.MustCompile(`://[^/\s:@']*:([^/\s']*)@`),
		regexp.MustCompile(`'[\w.-]+:([^/\s']+)@[\w.-]+:\d+[',]`), // before a host and port, with no scheme
		regexp.MustCompile(`(?i)[?&;'][\w.-]*` + key + `=([^&;'\s]+)`),
	}
})

// Mask overwrites with stars the passwords and the like that some SQL spells out.
// Everything keeps its place, and a lone variable, which gives nothing away, is left as it is.
func Mask(sql string) string {
	masked := []byte(sql)
	for _, span := range credentialSpans(sql) {
		if value := sql[span[0]:span[1]]; !strings.HasPrefix(value, "${") || strings.Index(value, "}") != len(value)-1 {
			starOut(masked[span[0]:span[1]])
		}
	}
	return string(masked)
}

func credentialSpans(sql string) [][2]int {
	lower := strings.ToLower(sql)
	named := slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(lower, word) })
	spans := listedCredentials(sql)
	for _, pattern := range credentials() {
		if prefix, _ := pattern.LiteralPrefix(); prefix == "" && !named {
			continue // it would take seconds over a large script
		}
		for _, match := range pattern.FindAllStringSubmatchIndex(sql, -1) {
			spans = append(spans, [2]int{match[2], match[3]})
		}
	}
	return spans
}

func starOut(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = '*'
		}
	}
}

const (
	quotedText = `'(?:[^']|'')*'?|"[^"]*"?|` + "`[^`]*`?"
	gap        = `(?:\s|--.*|/\*(?s:.*?)\*/)*`
)

var (
	// optionLists match the options of a table, and the arguments of the sources that take credentials. Each has
	// its own pattern, since one that starts with a word is found quickly.
	optionLists = sync.OnceValue(func() (lists []*regexp.Regexp) {
		for _, word := range []string{"with", "kafka", "nats", "mqtt", "http", "postgres_cdc"} {
			lists = append(lists, regexp.MustCompile(word+gap+`\((?:`+quotedText+`|--.*|[^)])*`))
		}
		return lists
	})
	// listedOption matches a name and a value, however they are quoted and whatever joins them.
	listedOption = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[(,]` + gap + `(` + quotedText + `|[\w.-]+)` + gap + `(=>|:=|=|)` + gap + `(` + quotedText + `|[^\s,]*)`)
	})
	// webHook matches an address up to its path or query, which are its key.
	webHook = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https?://[^/?]*[/?]`) })
)

// listedCredentials returns where the lists of options in some SQL hold credentials. It
// finds them in a mistyped statement too, which history keeps and an error quotes.
func listedCredentials(sql string) (spans [][2]int) {
	lower := []byte(sql) // in which everything keeps its place
	for i, c := range lower {
		lower[i] = lowerASCII(c)
	}
	for _, pattern := range optionLists() {
		for _, list := range pattern.FindAllIndex(lower, -1) {
			text := string(lower[list[0]:list[1]])
			for _, m := range listedOption().FindAllStringSubmatchIndex(text, -1) {
				from, to := secretPart(text[m[2]:m[3]], text[m[6]:m[7]])
				if isColumn := m[4] == m[5] && from == 0; from < to && !isColumn { // a bare word after a name is its type
					spans = append(spans, [2]int{list[0] + m[6] + from, list[0] + m[6] + to})
				}
			}
		}
	}
	return spans
}

// secretPart returns the part of an option's value, as it is written, that is to be hidden.
func secretPart(name, value string) (from, to int) {
	if to = len(value); to > 0 && strings.ContainsAny(value[:1], "'\"`") {
		from, to = 1, 1+len(strings.TrimSuffix(value[1:], value[:1]))
	}
	if slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(name, word) }) {
		return from, to
	}
	if public := webHook().FindString(value[from:to]); public != "" && strings.Trim(name, "'") == "url" {
		return from + len(public), to
	}
	return 0, 0
}

func lowerASCII(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
