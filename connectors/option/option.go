// Package option declares the options of connectors and formats. One declaration
// gives an option's validation, its typed value and its line in the manual.
package option

import "strings"

// Spec declares an option. A # in its name stands for any text, as in fields.#.kind.
type Spec struct {
	Name    string
	Aliases []string
	// Default is parsed as a given value is. With none, the value is the type's zero.
	Default  string
	Doc      string
	Required bool
	// Secret keeps the value out of messages.
	Secret bool

	expects string // the type, in words
	valid   func(text string) bool
}

// Option is a declared option whose values are of type T.
type Option[T any] struct {
	Spec
	parse func(text string) (T, bool)
}

// New declares an option of a type of the caller's own. expects describes that
// type in a few words, as in "must be <expects>".
func New[T any](spec Spec, expects string, parse func(text string) (T, bool)) Option[T] {
	spec.expects = expects
	spec.valid = func(text string) bool {
		_, ok := parse(text)
		return ok
	}
	return Option[T]{spec, parse}
}

// Of returns the option's value, or its default.
func (o Option[T]) Of(v Values) T {
	text := o.Default
	if given, ok := v.given[o.Name]; ok {
		text = given.Value
	} else if text == "" {
		var zero T
		return zero
	}
	value, _ := o.parse(text) // Bind has checked it
	return value
}

// For returns the option whose name has key in place of #.
func (o Option[T]) For(key string) Option[T] {
	o.Name = strings.Replace(o.Name, "#", key, 1)
	return o
}

// match returns the declared name that a given one stands for, and what stands for its #.
func (s Spec) match(name string) (declared, key string, ok bool) {
	if before, after, wild := strings.Cut(s.Name, "#"); wild {
		rest, starts := strings.CutPrefix(name, before)
		key, ends := strings.CutSuffix(rest, after)
		return name, key, starts && ends && key != ""
	}
	for _, spelling := range s.names() {
		if strings.EqualFold(name, spelling) {
			return s.Name, "", true
		}
	}
	return "", "", false
}

func (s Spec) names() []string { return append([]string{s.Name}, s.Aliases...) }
