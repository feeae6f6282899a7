package option

import (
	"fmt"
	"slices"
	"strings"
)

// Given is an option as a user wrote it.
type Given struct {
	Name, Value string
	// Secret is set if the value came from the environment, and keeps it out of messages.
	Secret bool
	// Unset is set if the value lacks a variable, as a test's may. Any valid value then stands in for it.
	Unset bool
}

// Values holds options that have been checked. Its zero value gives every default.
type Values struct {
	given map[string]Given // by declared name
	keyed []Keyed
}

// Keyed is a given option whose declared name has a #.
type Keyed struct {
	Name     string // as given
	Declared string
	Key      string // what stood for the #
}

// Error is a fault in one option.
type Error struct {
	// Name is the option as it was written, or as it is declared if it is missing.
	Name string
	// Known is set if the name is at fault, and lists those that would do.
	Known   []string
	Message string
}

func (e *Error) Error() string { return e.Message }

// Bind checks given options against those that their owner declares. Its error is an *Error.
func Bind(owner string, specs []Spec, given []Given) (Values, error) {
	v := Values{given: make(map[string]Given, len(given))}
	for _, g := range given {
		if err := v.add(owner, specs, g); err != nil {
			return Values{}, err
		}
	}
	for _, s := range specs {
		if s.Required && !s.In(v) {
			return Values{}, &Error{Name: s.Name, Message: fmt.Sprintf("%s needs the option %q. %s", owner, s.Name, s.Doc)}
		}
	}
	return v, nil
}

func (v *Values) add(owner string, specs []Spec, g Given) error {
	for _, s := range specs {
		name, key, ok := s.match(g.Name)
		if !ok {
			continue
		}
		if earlier, twice := v.given[name]; twice {
			return &Error{Name: g.Name, Message: fmt.Sprintf("option %q repeats %q; keep one", g.Name, earlier.Name)}
		}
		g.Secret = g.Secret || s.Secret
		if g.Unset {
			if g.Value, ok = s.standIn(g.Value); !ok {
				return nil
			}
		}
		if !s.valid(g.Value) {
			return &Error{Name: g.Name, Message: fmt.Sprintf("option %q must be %s, not %s", g.Name, s.expects, g.Quoted())}
		}
		v.given[name] = g
		if key != "" {
			v.keyed = append(v.keyed, Keyed{g.Name, s.Name, key})
		}
		return nil
	}
	return unknown(owner, specs, g.Name)
}

func unknown(owner string, specs []Spec, name string) error {
	known := []string{}
	for _, s := range specs {
		known = append(known, s.names()...)
	}
	slices.Sort(known)
	takes := "none"
	if len(known) > 0 {
		takes = strings.Join(known, ", ")
	}
	return &Error{Name: name, Known: known, Message: fmt.Sprintf("%s has no option %q (it takes %s)", owner, name, takes)}
}

// Quoted returns the value for a message, unless it is secret or may be an address with a password.
func (g Given) Quoted() string {
	if login, _, found := strings.Cut(g.Value, "@"); g.Secret || found && strings.Contains(login, ":") {
		return "the value given"
	}
	return fmt.Sprintf("%q", g.Value)
}

// Find returns the option among some that are not yet checked, for one that decides which others are known.
func (s Spec) Find(given []Given) (Given, bool) {
	for _, g := range given {
		if s.IsCalled(g.Name) {
			return g, true
		}
	}
	return Given{}, false
}

// IsCalled reports whether a name is the option's own, or one of its aliases.
func (s Spec) IsCalled(name string) bool {
	_, _, ok := s.match(name)
	return ok
}

// In reports whether the option was given.
func (s Spec) In(v Values) bool {
	_, ok := v.given[s.Name]
	return ok
}

// Given returns the option as it was written, or else its default.
func (s Spec) Given(v Values) Given {
	if g, ok := v.given[s.Name]; ok {
		return g
	}
	return Given{Name: s.Name, Value: s.Default}
}

// Errorf returns an *Error about the option. The message continues from `option "name" `.
func (s Spec) Errorf(v Values, format string, args ...any) error {
	name := s.Given(v).Name
	return &Error{Name: name, Message: fmt.Sprintf("option %q ", name) + fmt.Sprintf(format, args...)}
}

// Keyed returns the given options whose declared names have a #, in the order given.
func (v Values) Keyed() []Keyed { return v.keyed }
