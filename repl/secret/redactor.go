package secret

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/parser/ast"
)

const (
	// shortestSecret keeps a value such as "1" from being taken for a secret wherever it appears.
	shortestSecret = 4
	// shortestFragment is the least part of a secret that is still recognised, ignoring case, when a message has truncated it.
	shortestFragment = 10
)

// Redactor remembers the values that statements took from the environment, to keep them
// out of messages that others wrote, such as the system's. It is safe for concurrent use.
type Redactor struct {
	mu        sync.Mutex
	values    []secret // the longest first, since it may contain another
	fragments map[fragment]fragmentSource
}

type secret struct{ value, variable string }

type fragment [shortestFragment]byte

// fragmentSource is the variable that a fragment is from. A commonplace fragment is hidden only together with one that is not.
type fragmentSource struct {
	variable    string
	commonplace bool
}

// commonplace matches a URL's scheme and a loopback host. Messages have such text for other reasons, as in "PostgreSQL".
var commonplace = lazy(`^(?:jdbc:)?[a-z]+://(?:(?:localhost|127\.0\.0\.1)(?::\d{1,5})?(?:/|$))?|@(?:localhost|127\.0\.0\.1)(?::\d{1,5})?(?:/|$)`)

func fragmentAt(text string) (p fragment) {
	for i, c := range []byte(text[:shortestFragment]) {
		p[i] = lowerASCII(c)
	}
	return p
}

// Watch returns lookup, remembering what it finds.
func (r *Redactor) Watch(lookup func(string) (string, bool)) func(string) (string, bool) {
	if lookup == nil {
		return nil
	}
	return func(name string) (string, bool) {
		value, ok := lookup(name)
		if len(value) >= shortestSecret {
			quoted := strconv.Quote(value)
			for _, spelling := range []string{value, quoted[1 : len(quoted)-1], strings.ReplaceAll(value, "'", "''")} {
				r.add(secret{spelling, "${env:" + name + "}"})
			}
		}
		return value, ok
	}
}

func (r *Redactor) add(found secret) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.values, found) {
		return
	}
	if r.values = append(r.values, found); r.fragments == nil {
		r.fragments = map[fragment]fragmentSource{}
	}
	slices.SortStableFunc(r.values, func(a, b secret) int { return cmp.Compare(len(b.value), len(a.value)) })
	spans := commonplace().FindAllStringIndex(found.value, -1)
	for at := 0; at+shortestFragment <= len(found.value); at++ {
		f, common := fragmentAt(found.value[at:]), slices.ContainsFunc(spans, func(s []int) bool { return s[0] <= at && at+shortestFragment <= s[1] })
		if _, known := r.fragments[f]; !known || !common {
			r.fragments[f] = fragmentSource{found.variable, common}
		}
	}
}

// leading measures the secret, or part of one, that text starts with, and names its variable.
func (r *Redactor) leading(text string) (length int, variable string) {
	for _, v := range r.values {
		if strings.HasPrefix(text, v.value) {
			return len(v.value), v.variable
		}
	}
	for at := 0; len(text)-at >= shortestFragment; at++ {
		from, ok := r.fragments[fragmentAt(text[at:])]
		if !ok {
			break
		} else if length > 0 || !from.commonplace {
			length, variable = at+shortestFragment, from.variable
		}
	}
	return length, variable
}

// replace returns text with what cover gives in place of each secret. A variable's own name stays.
func (r *Redactor) replace(text string, cover func(value, variable string) string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.values) == 0 {
		return text
	}
	var b strings.Builder
	for text != "" {
		length, variable := r.leading(text)
		if i := slices.IndexFunc(r.values, func(v secret) bool { return strings.HasPrefix(text, v.variable) }); i >= 0 {
			length, _ = b.WriteString(r.values[i].variable)
		} else if length > 0 {
			b.WriteString(cover(text[:length], variable))
		} else {
			length, _ = b.WriteString(text[:1])
		}
		text = text[length:]
	}
	return b.String()
}

// Redactf formats a message, with each variable in place of its value.
func (r *Redactor) Redactf(format string, args ...any) string {
	return r.Redact(fmt.Sprintf(format, args...))
}

// Redact returns text with each variable in place of its value.
func (r *Redactor) Redact(text string) string {
	return r.replace(text, func(_, variable string) string { return variable })
}

// mask overwrites the secrets in some SQL with stars. Everything keeps its place.
func (r *Redactor) mask(sql string) string {
	return r.replace(Mask(sql), func(value, _ string) string {
		stars := []byte(value)
		starOut(stars)
		return string(stars)
	})
}

// RedactError returns err with no secret in its message, nor in the line of SQL that it quotes. It returns nil for nil.
func (r *Redactor) RedactError(err error) error {
	at, ok := errors.AsType[*ast.Error](err)
	if err == nil {
		return nil
	} else if !ok || at.Span.Source == nil {
		return redactedError{r.Redactf("%v", err), err}
	}
	safe := ast.Error{Span: at.Span, Err: errors.New(r.Redactf("%v", at.Err))}
	safe.Span.Source = &ast.Source{Name: r.Redact(at.Span.Source.Name), Text: r.mask(at.Span.Source.Text)}
	before, after, _ := strings.Cut(err.Error(), at.Error())
	return redactedError{r.Redact(before) + safe.Error() + r.Redact(after), errors.Unwrap(at)}
}

// redactedError is a cause under a message that is safe to show.
type redactedError struct {
	message string
	cause   error
}

func (e redactedError) Error() string { return e.message }

func (e redactedError) Is(target error) bool { return errors.Is(e.cause, target) }
