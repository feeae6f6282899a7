package session

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/parser/ast"
)

// credentials match where SQL spells out a credential, which is their last group.
var credentials = sync.OnceValue(func() []*regexp.Regexp {
	const key = `(?:password|passwd|secret|token|credentials?|jaas|api[._-]?key|access[._-]?key|authorization|user[._-]info)`
	return []*regexp.Regexp{
		regexp.MustCompile(`(?i)(?:'[\w.-]*` + key + `[\w.-]*'\s*=|` + key + "[\\w.`\"-]*\\s*=>)" + `\s*'((?:[^']|'')*)`),
		regexp.MustCompile(`://[^/\s:@']*:([^/\s']*)@`),
		regexp.MustCompile(`(?i)[?&;'][\w.-]*` + key + `=([^&;'\s]+)`),
	}
})

// MaskCredentials overwrites with stars the passwords and the like that some SQL spells out.
// Everything keeps its place, and a lone variable, which gives nothing away, is left as it is.
func MaskCredentials(sql string) string {
	masked := []byte(sql)
	for _, pattern := range credentials() {
		for _, match := range pattern.FindAllStringSubmatchIndex(sql, -1) {
			start, end := match[2], match[3]
			if value := sql[start:end]; strings.HasPrefix(value, "${") && strings.Index(value, "}") == len(value)-1 {
				continue
			}
			for i := start; i < end; i++ {
				if masked[i] != '\n' {
					masked[i] = '*'
				}
			}
		}
	}
	return string(masked)
}

// shortestSecret keeps a value such as "1" from being taken for a secret wherever it appears.
const shortestSecret = 4

// secrets remembers the values that statements took from the environment, to keep them
// out of messages that others wrote, such as the system's. It is safe for concurrent use.
type secrets struct {
	mu     sync.Mutex
	values []secret // the longest first, since it may contain another
}

type secret struct{ value, variable string }

// watch returns lookup, remembering what it finds.
func (s *secrets) watch(lookup func(string) (string, bool)) func(string) (string, bool) {
	if lookup == nil {
		return nil
	}
	return func(name string) (string, bool) {
		value, ok := lookup(name)
		s.mu.Lock()
		defer s.mu.Unlock()
		if found := (secret{value, "${env:" + name + "}"}); len(value) >= shortestSecret && !slices.Contains(s.values, found) {
			s.values = append(s.values, found)
			slices.SortStableFunc(s.values, func(a, b secret) int { return cmp.Compare(len(b.value), len(a.value)) })
		}
		return value, ok
	}
}

// hidef formats a message, with each variable in place of its value.
func (s *secrets) hidef(format string, args ...any) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pairs []string
	for _, v := range s.values {
		pairs = append(pairs, v.variable, v.variable, v.value, v.variable)
	}
	return strings.NewReplacer(pairs...).Replace(fmt.Sprintf(format, args...))
}

// hideIn returns err with no secret in its message, nor in the line of SQL that it quotes.
func (s *secrets) hideIn(err error) error {
	at, ok := errors.AsType[*ast.Error](err)
	if !ok || at.Span.Source == nil {
		return hiddenError{s.hidef("%v", err), err}
	}
	safe := ast.Error{Span: at.Span, Err: errors.New(s.hidef("%v", at.Err))}
	safe.Span.Source = &ast.Source{Name: s.hidef("%s", at.Span.Source.Name), Text: MaskCredentials(at.Span.Source.Text)}
	before, after, _ := strings.Cut(err.Error(), at.Error())
	return hiddenError{s.hidef("%s", before) + safe.Error() + s.hidef("%s", after), errors.Unwrap(at)}
}

// hiddenError is a cause under a message that is safe to show.
type hiddenError struct {
	message string
	cause   error
}

func (e hiddenError) Error() string { return e.message }

func (e hiddenError) Is(target error) bool { return errors.Is(e.cause, target) }
